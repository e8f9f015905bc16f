"""What differs on Windows, simulated: our own code is told that it runs there."""

import importlib
import os
import shutil
import signal
import sys
import zipfile
from pathlib import Path

import pytest
from support import ITEMS, cli, codes, record_run, row, verify, write_table

import ledger
from ledger._scoring import patterns
from ledger._store import durable
from ledger._util import paths, pools

pytestmark = pytest.mark.posix
CLOSED = "#!/bin/sh\ngrep -q SECRET; [ $? = 1 ] && exit 0; exit 2\n"
ASKING = [
    *("_audit.guards", "_doccheck.check_examples", "_scoring.patterns", "_store.durable"),
    *("_store.private_keys", "_util.open_files", "_util.paths", "_util.pools", "_util.processes"),
    "_util.shells",
]


class _Windows:
    platform = "win32"

    def __getattr__(self, name):
        return getattr(sys, name)


@pytest.fixture
def windows(monkeypatch):
    for name in ASKING:
        monkeypatch.setattr(importlib.import_module(f"ledger.{name}"), "sys", _Windows())
    for name in ("setitimer", "SIGALRM", "SIGVTALRM"):
        monkeypatch.delattr(signal, name)
    for name in ("fork", "killpg"):
        monkeypatch.delattr(os, name)
    monkeypatch.setitem(sys.modules, "resource", None)


def guard(script=CLOSED, command="./scan", needs="[]"):
    files = f'rejects = ["bad"]\naccepts = ["good"]\nneeds = {needs}'
    Path("audit.toml").write_text(f'[[guard]]\nname = "scan"\ncommand = "{command}"\n{files}')
    for name, text in {"scan": script, "bad": "SECRET", "good": "plain"}.items():
        Path(name).write_text(text)
    return ledger.run_audit(execute=True)


def test_the_main_path_needs_nothing_of_posix(windows):
    book = ledger.Ledger.init()
    write_table([row("é", "é")], "a[1].csv")
    write_table([row("b", "c")], "b.csv")
    assert len(ledger.import_logs(book, "*.csv")) == 2
    assert len(ledger.check("a[1].c?v").runs) == 1
    assert ledger.run_audit().ok and ledger.bundle("evals.zip").ok
    assert ledger.replicate("evals.zip", key=book.verifier_key).ok
    assert patterns.search("a(.)", "\r\na\x1a") == ("a\x1a", "\x1a")


@pytest.mark.parametrize("first", ["#!/bin/sh", "#!/usr/bin/env sh", "#!/usr/bin/env -S sh -u"])
def test_a_script_is_started_by_its_first_line(windows, first):
    # It is not executable, so that this system does not read the line for us.
    assert guard(CLOSED.replace("#!/bin/sh", first)).ok
    assert codes(guard(f"{first}\nexit 0")) == ["guard-missed"]


@pytest.mark.parametrize("command", ["./scan", "bash scan"])
@pytest.mark.parametrize("on_windows", [True, False])
def test_a_guard_without_its_shell_is_not_checked(request, monkeypatch, command, on_windows):
    Path("System32").mkdir()
    if on_windows:
        request.getfixturevalue("windows")
        Path("System32/bash").symlink_to(shutil.which("false"))
    monkeypatch.setenv("PATH", str(Path("System32").absolute()))
    report = guard("#!/usr/bin/env bash\nexit 1", command)
    assert (report.exit_code, codes(report)) == (3, ["guard-not-tried"])
    assert "needs bash" in report.problems[0].message


def test_without_links_only_the_try_that_needs_them_is_left_out(windows, monkeypatch):
    def refuse(*_, **__):
        raise OSError(22, "A required privilege is not held by the client")

    monkeypatch.setattr(Path, "symlink_to", refuse)
    report = guard(needs='["grep"]')
    assert codes(report) == ["guard-not-tried"] and "privilege" in report.problems[0].message
    fails_open = guard("#!/bin/sh\ngrep -q SECRET && exit 1; exit 0", needs='["grep"]')
    assert codes(fails_open, "error") == ["guard-fails-open"]


def test_a_crash_is_no_rejection(monkeypatch):
    from ledger._util.processes import Finished

    def crash_on_bad(*arguments):
        return Finished(0xC0000005 if arguments[-1] == b"SECRET" else 0, "")

    monkeypatch.setattr("ledger._audit.guards.run_command", crash_on_bad)
    assert codes(guard()) == ["guard-not-run"]


def test_shell_examples_are_not_checked_and_python_ones_are(windows):
    Path("pyproject.toml").write_text("")
    Path("shell.md").write_text("<!-- ledger: run -->\n```console\n$ echo a\na\n```\n")
    Path("python.md").write_text("<!-- ledger: run -->\n```pycon\n>>> 1 + 1\n3\n```\n")
    found = {own.code: own.file for own in ledger.audit_docs(execute=True).problems}
    assert (found["example-not-run"], found["wrong-output"]) == ("shell.md", "python.md")


@pytest.mark.parametrize("refusals", [3, 99])
def test_a_commit_waits_for_a_reader_of_the_checkpoint(windows, filled, monkeypatch, refusals):
    replace, left = Path.replace, iter(range(refusals))

    def held_open(path, target):
        if target.name == "checkpoint" and next(left, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", held_open)
    monkeypatch.setattr(durable, "_PAUSES", [0] * 9)
    if refusals == 3:
        ledger.Grades().note(1, "words")
    else:
        with pytest.raises(PermissionError):
            ledger.Grades().note(1, "words")
    result = verify(filled)
    assert result.ok and result.records == 16 + (refusals == 3)


@pytest.mark.parametrize("name", ["files/aux.md", "files/NUL/a.md", "checkpoint."])
def test_a_bundle_with_a_name_that_cannot_be_made_is_unreadable(windows, name):
    with zipfile.ZipFile("b.zip", "w") as packed:
        packed.writestr(name, "a")
    with pytest.raises(ledger.LedgerError, match="cannot hold"):
        ledger.verify("b.zip")


def test_a_zipped_log_with_a_colon_is_not_lost_in_a_stream(windows):
    with zipfile.ZipFile("logs.zip", "w") as packed:
        for name in ("plain.csv", "results-12:30.csv"):
            packed.write(write_table([row(name, "a")]), name)
    report = ledger.check("logs.zip")
    assert len(report.runs) == 1 and not report.ok
    assert any("Windows allows no such name" in own.message for own in report.problems)


def test_no_more_workers_are_asked_for_than_windows_allows(windows, monkeypatch):
    def executor(size, *_, **__):
        raise OverflowError(size)

    monkeypatch.setattr(pools, "ProcessPoolExecutor", executor)
    with pytest.raises(OverflowError, match=r"^61$"), pools.processes(128):
        pass


def test_a_file_on_another_drive_has_a_name(monkeypatch):
    import ntpath

    monkeypatch.setattr(os.path, "relpath", ntpath.relpath)
    assert paths.relative_name(Path("D:/logs/a.json"), Path("C:/work")) == "D:/logs/a.json"


def test_a_code_page_loses_no_data(book):
    record_run(book, ITEMS, ["四十二", "b", "c"])
    done = cli("query", "select '四十二' as a", "--csv", PYTHONIOENCODING="cp1252")
    assert done.stdout.split() == ["a", "四十二"]
