"""A command that waits for a lock says so, and for whom."""

import json
import os
import signal
import sys
import threading
from pathlib import Path

import click
import pytest
from filelock import FileLock
from support import snapshot, start

import ledger
from ledger._store import locks


@pytest.fixture
def heard(monkeypatch):
    """What `action` says while it waits for the lock that `hold` takes."""
    monkeypatch.setattr(locks, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(locks, "_announced", set())

    def listen(hold, action):
        said, spoke = [], threading.Event()
        monkeypatch.setattr(
            locks.log, "warning", lambda text, *parts: (said.append(text % parts), spoke.set())
        )
        with hold:
            (waiter := threading.Thread(target=action)).start()
            assert spoke.wait(60)
        waiter.join()
        (message,) = said
        return message

    return listen


def test_every_lock_is_announced(filled, heard):
    ledger.new_key("witness")
    cosigned = iter(["a.txt", "b.txt"])
    actions = {
        "evals.ledger/.lock": filled.recover,
        "home/seen/*.lock": filled.recover,
        "home/indexes/*.lock": lambda: ledger.query("select 1"),
        "home/cosigned/*.lock": lambda: ledger.cosign(
            filled, name="witness", output=next(cosigned)
        ),
    }
    for pattern, action in actions.items():
        action()
        (path,) = Path().glob(pattern)
        assert f"process {os.getpid()} (" in heard(locks.locked(path, ""), action)


def test_the_holder_is_named_without_its_arguments(book, heard, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["/somewhere/\x1b[2Jtrain.py", "--key", "SECRET"])
    said = heard(locks.locked(book.path / ".lock", ""), book.recover)
    assert r"(\x1b[2Jtrain.py) since 2" in said and "SECRET" not in said


@pytest.mark.parametrize("note", [None, "", "[1]", '["\\u001b", "", "", 0]', '[1, "", "", 1e99]'])
def test_a_holder_that_does_not_say_who_it_is(book, heard, note):
    if note is not None:
        (book.path / ".lock.holder").write_text(note)
    assert heard(FileLock(book.path / ".lock"), book.recover).endswith("by another process.")


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_a_command_waits_aloud_and_ctrl_c_is_clean(book):
    before = snapshot(book.path)
    holder = click.Context(click.Command("import"), info_name="ledger import")
    with holder, locks.locked(book.path / ".lock", ""):
        patient, impatient = start("recover", "--json"), start("recover")
        for waiter in (patient, impatient):
            assert f"process {os.getpid()} (ledger import) since" in waiter.stderr.readline()
        impatient.send_signal(signal.SIGINT)
        assert impatient.communicate() == ("", "\nInterrupted.\n") and impatient.returncode == 130
    output, more = patient.communicate()
    assert json.loads(output)["ok"] and not more and snapshot(book.path) == before
