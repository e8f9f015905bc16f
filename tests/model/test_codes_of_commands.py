"""Refusals that any command can give, and those about keys, pins and damaged files."""

import multiprocessing
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from model.expect import expect, first_on_path
from support import (
    cli,
    other_key,
    read_lines,
    read_records,
    rewrite,
    row,
    write_lines,
    write_suite,
    write_table,
)

import ledger


def private_key_file():
    return Path(cli("key", "path").stdout.strip())


def test_a_run_that_is_not_there(filled):
    expect(["failures", "absent"], "no-such-run", 2, "'absent'. Runs: 1 (m on t)")


def test_an_output_that_would_replace_a_folder(filled):
    Path("rows.csv").mkdir()
    expect(["export", "-o", "rows.csv"], "file-exists", 2, "rows.csv is a folder")


def test_writing_to_a_bundle(filled):
    ledger.bundle("evals.zip")
    expect(["note", 0, "Hello", "--ledger", "evals.zip"], "read-only", 2, "cannot be written to")


def test_a_folder_that_cannot_be_made():
    Path("file").touch()
    expect(["init", "file/evals.ledger"], "io-error", 2, "file: File exists")


@pytest.mark.parametrize(
    ("failure", "code", "cause"),
    [
        ("ModuleNotFoundError", "missing-extra", "eval-ledger[openai]"),
        ("MemoryError", "out-of-memory", "Memory ran out"),
        ("RuntimeError('broken')", "internal-error", "RuntimeError('broken')"),
    ],
)
def test_a_dependency_that_fails_to_load(provider, tmp_path, failure, code, cause):
    Path("openai.py").write_text(f"raise {failure}")
    command = ["run", write_suite(), "--model", "m", "--base-url", provider.url]
    expect(command, code, 2, cause, **first_on_path(tmp_path))


def test_a_server_that_refuses_the_connection():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}/evals.zip"
        expect(["verify", url], "unreachable", 2, f"{url} could not be read")


def test_a_worker_that_is_killed():
    table = write_table([row("a" * 1000, "a", id=number) for number in range(20_000)])
    others = set(multiprocessing.active_children())

    def kill_the_workers(*_):
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()

    with pytest.raises(ledger.LedgerError, match="A worker process died") as raised:
        ledger.check(table, jobs=2, progress=kill_the_workers)
    assert raised.value.code == "worker-died"


HALF_SENT = """
import multiprocessing, threading, time
from ledger._util.pools import processes

def long_result():
    time.sleep(0.6)
    return bytes(10**7)

if __name__ == "__main__":
    with processes(2) as pool:
        # The callback holds up the reading of results, so the long one stays half sent.
        killed = threading.Event()
        pool.submit(time.sleep, 0.3).add_done_callback(lambda _: killed.wait(10))
        long = pool.submit(long_result)
        time.sleep(1.2)
        for worker in multiprocessing.active_children():
            worker.kill()
        killed.set()
        long.result()
"""


def test_a_worker_that_is_killed_while_it_sends_a_result():
    Path("half_sent.py").write_text(HALF_SENT)
    command = [sys.executable, "half_sent.py"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert "A worker process died" in ended.stderr


def test_a_private_key_that_is_gone(book):
    private_key_file().unlink()
    expect(["note", 0, "Hello"], "no-private-key", 2, "LEDGER_PRIVATE_KEY is unset")


@pytest.mark.posix
def test_a_private_key_that_others_can_read(book):
    private_key_file().chmod(0o644)
    expect(["note", 0, "Hello"], "exposed-key", 2, "Others can read")


def test_a_passphrase_that_is_lacking_or_wrong():
    cli("init", LEDGER_PASSPHRASE="right")
    note = ["note", 0, "Hello"]
    expect(note, "passphrase-needed", 2, "Set LEDGER_PASSPHRASE")
    expect(note, "bad-private-key", 2, "the passphrase is wrong", LEDGER_PASSPHRASE="wrong")


def test_the_key_of_a_strangers_ledger(book):
    expect(["key", "export"], "key-from-ledger", 0, "the ledger itself", LEDGER_HOME="stranger")


def test_a_damaged_pin(book):
    (pin,) = Path("home/pins").iterdir()
    pin.write_text("{")
    expect(["verify"], "bad-pin", 2, f"{pin.name} is damaged")


def test_removing_a_pin_that_is_not_there():
    expect(["trust", "--remove", "example.org/a"], "no-pin", 2, "'example.org/a'")


def test_a_second_key_for_one_origin(book):
    impostor = other_key(book.verifier_key.partition("+")[0]).verifier
    expect(["trust", impostor], "pin-conflict", 2, f"{book.verifier_key}.")


@pytest.mark.posix
def test_a_pin_that_cannot_remember(book, monkeypatch):
    monkeypatch.setenv("LEDGER_HOME", "reader")
    ledger.trust(book.verifier_key)
    before = set(Path("reader").iterdir())
    assert ledger.verify().ok
    for memory in set(Path("reader").iterdir()) - before:
        shutil.rmtree(memory)
        memory.symlink_to("nowhere/at/all")
    expect(["verify"], "pin-not-updated", 0, "could not remember this checkpoint")


def test_origins_that_cannot_be_used():
    expect(["init", "--origin", "my evals"], "bad-origin", 2, "'my evals' cannot be an origin")
    cli("init", "--origin", "example.org/a")
    again = ["init", "second", "--origin", "example.org/a"]
    expect(again, "origin-in-use", 2, "example.org/a is already known")


def test_folders_that_are_taken(book):
    expect(["init"], "ledger-exists", 2, "already a ledger at")
    expect(["init", "home"], "not-empty", 2, "not an empty folder")


def test_writing_to_a_ledger_that_was_replaced(filled):
    records, impostor = read_records(filled), other_key(filled.verifier_key.partition("+")[0])
    records[0]["body"]["key"] = str(impostor.verifier)
    rewrite(filled, records, impostor)
    expect(["recover"], "wrong-key", 2, "not by the key pinned here")


def test_writing_to_a_ledger_of_a_later_format(filled):
    records = read_records(filled)
    records[0]["body"]["format"] = 2
    rewrite(filled, records)
    expect(["recover"], "unknown-format", 2, "is in format 2")


def test_an_earlier_checkpoint_that_is_none(book):
    Path("earlier").write_text("Hello")
    expect(["verify", "--since", "earlier"], "bad-earlier-checkpoint", 2, "is not a checkpoint")


def test_the_key_of_a_bundle_that_is_cut_short(filled):
    ledger.bundle("evals.zip")
    Path("evals.zip").write_bytes(Path("evals.zip").read_bytes()[:-100])
    expect(["key", "export", "evals.zip"], "bad-bundle", 2, "cannot be opened")


def test_showing_a_damaged_record(filled):
    write_lines(filled, [line.replace(b"Lyon", b"Nice") for line in read_lines(filled)])
    assert expect(["show", 8], "damaged-record", 1, "not what was signed")["line"] == 9


def test_more_damage_than_is_listed(book):
    ledger.import_logs(book, write_table([row("Lyon", "Paris")] * 1003))
    write_lines(book, [line.replace(b'"Lyon"', b'"Nice"') for line in read_lines(book)])
    problem = expect(["verify"], "too-many-breakpoints", 1, "3 further breakpoints")
    assert problem["advice"] is None
