"""What differs on macOS, on whichever system the tests run."""

import errno
import os
import shutil
import sys
import threading
import zipfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from formats import test_lm_eval as lm_eval
from support import ITEMS, ROOT, codes, record_run, row, verify, write_suite, write_table

import ledger
from ledger._store import archive, durable, writer
from ledger._util import parallel

APPLE_DOUBLE = b"\0\5\26\7\0\2\0\0Mac OS X        \0\2\xff"


def litter(top):
    for path in [Path(top), *Path(top).rglob("*")]:
        if path != Path(top):
            path.with_name(f"._{path.name}").write_bytes(APPLE_DOUBLE)
        for name in (".DS_Store", "Thumbs.db", "desktop.ini") if path.is_dir() else ():
            (path / name).write_bytes(b"\0\0\0\1Bud1\xff")


@contextmanager
def room_for(files):
    """The real limit, so many files above those that the tests already hold."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + files, before[1]))  # noqa: PTH208
    try:
        yield resource
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_a_log_of_more_files_than_can_be_open(book):
    tasks = {f"t{n}": lm_eval.graded(1, 2) for n in range(40)}
    figures = dict.fromkeys([*tasks, "all"], lm_eval.figures(0.5))
    lm_eval.write(tasks, figures, group_subtasks={"all": [*tasks]})
    with room_for(24):
        report = ledger.check("out")
        assert report.ok and report.runs[0].planned == 80
        assert len(ledger.import_logs(book, "out")) == 1


def test_more_logs_runs_and_segments_than_files_can_be_open(book, monkeypatch):
    monkeypatch.setattr(writer, "MAX_SEGMENT_BYTES", 4000)
    logs = [write_table([row("a", "a", model=f"m{n}")], f"{n}.csv") for n in range(40)]
    with room_for(24):
        assert len(ledger.import_logs(book, logs)) == 40
        assert len([*book.path.glob("records/*")]) > 40
        assert ledger.bundle("evals.zip").ok
        assert ledger.replicate("evals.zip", key=book.verifier_key).ok
        assert ledger.query("select count(*) from runs").rows[0][0] == 40
        assert ledger.export("rows.csv").rows == 40


@pytest.mark.parametrize("may_raise", [True, False])
def test_more_calls_at_once_than_files_can_be_open(book, monkeypatch, may_raise):
    def refuse(*_):
        raise ValueError("not allowed to raise maximum limit")

    suite = write_suite(90)
    with room_for(70) as resource, monkeypatch.context() as patch:
        if not may_raise:
            patch.setattr(resource, "setrlimit", refuse)
        ledger.run_suite(suite, ledger.Model("m", function=lambda _: "4"), concurrency=256)
    assert ledger.recompute_scores(book).runs[0].counts[0].outcomes["correct"] == 90
    # A call's prompt is recorded as it is sent.
    kinds = [record.kind for record in book.records()]
    at_once = kinds[: kinds.index("response")].count("prompt")
    assert at_once == 90 if may_raise else 1 < at_once < 70 / 2


@pytest.mark.parametrize("fault", [None, errno.ENOTSUP, errno.EINVAL, errno.ENOTTY, errno.EIO])
def test_a_full_sync_falls_back_only_where_there_is_none(monkeypatch, fault):
    calls = []

    def fcntl(_, command):
        calls.append(command)
        if fault:
            raise OSError(fault, os.strerror(fault))

    monkeypatch.setattr(durable, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=fcntl, F_FULLFSYNC="full"))
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("plain"))
    if fault == errno.EIO:
        with pytest.raises(OSError):
            durable.replace_file(Path("file"), b"x")
        assert calls == ["full"] and not Path("file").exists()
    else:
        durable.sync_file(0)
        assert calls == (["full", "plain"] if fault else ["full"])


def test_finders_files_change_nothing_in_a_project():
    Path("evals.ledger").mkdir()
    litter("evals.ledger")
    book = ledger.Ledger.init()
    record_run(book, ITEMS, "abc")
    ledger.new_key("witness")
    cosigner = ledger.cosign(book, name="witness", output="said", key=book.verifier_key).cosigner
    ledger.file_statement("said")
    for folder in ("audits", "items", "pages"):
        Path(folder).mkdir()
    Path("audits/a.toml").write_text('ledger = "../evals.ledger"\nwrite_ups = ["../pages/*"]')
    Path("pages/a.md").write_text("0%<!-- ledger: figure model=m metric=task_score -->")
    write_table([{"id": "q", "input": "Q", "expected": "4"}], "items/a.jsonl")
    Path("suite.toml").write_text('items = "items/*"')

    def seen():
        witnessed = verify(book, witnesses=ledger.Witnesses(cosigners=cosigner))
        audit = ledger.run_audit()
        assert witnessed.ok and audit.ok, audit.problems
        ledger.bundle("evals.zip")
        return audit, ledger.check_suite("suite.toml").sha256, Path("evals.zip").read_bytes()

    before = seen()
    litter(".")
    assert seen() == before and ledger.new_key("another")
    record_run(book, ITEMS, "abc", model="next")
    assert verify(book).ok


@pytest.mark.parametrize("harness", ["evalscope-1.16", "lighteval-0.13", "lm-eval"])
def test_finders_files_change_nothing_among_logs(harness):
    if harness == "lm-eval":
        lm_eval.write({"t": lm_eval.graded(1, 2)}, {"t": lm_eval.figures(0.5)})
    else:
        shutil.copytree(ROOT / "tests/formats/made" / harness, "out")
    named = ["out", *Path("out").rglob("samples_*")]
    before = [ledger.check(path) for path in named]
    litter("out")
    for path, clean in zip(named, before, strict=True):
        report = ledger.check(path)
        assert report.scores and (report.scores, report.problems) == (clean.scores, clean.problems)


def test_a_bundle_that_finder_zipped_again_says_what_to_do(filled):
    ledger.bundle("evals.zip")
    with zipfile.ZipFile("evals.zip", "a") as packed:
        packed.writestr("__MACOSX/records/._000000000000.jsonl", APPLE_DOUBLE)
        packed.extractall("open")
    (problem,) = ledger.verify("evals.zip").problems
    assert problem.code == "bad-bundle" and "unpack it" in problem.message
    assert ledger.verify("open").ok
    Path("open/__MACOSX/records/000000000016.jsonl").write_text("{}\n")
    assert codes(ledger.verify("open")) == ["unlisted-file"]


@pytest.mark.posix
def test_no_output_replaces_a_ledgers_file_under_another_spelling(filled, monkeypatch):
    if not Path("EVALS.ledger").exists():
        Path("EVALS.ledger").symlink_to("evals.ledger")
        monkeypatch.setattr(Path, "resolve", Path.absolute)
    with pytest.raises(ledger.LedgerError, match="part of the ledger"):
        ledger.export("EVALS.ledger/checkpoint", format="csv")


def test_no_slot_shows_the_answers_under_another_spelling():
    suite = write_suite(toml='[slots]\nextra = "ITEMS.jsonl"')
    if not Path("ITEMS.jsonl").exists():
        Path("ITEMS.jsonl").hardlink_to("items.jsonl")
    with pytest.raises(ledger.LedgerError, match="answers and all"):
        ledger.check_suite(suite)


def test_folders_that_become_one_are_not_taken_for_tampering(monkeypatch):
    with zipfile.ZipFile("b.zip", "w") as packed:
        packed.writestr("files/docs/a.md", "a")
        packed.writestr("files/Docs/b.md", "b")
    extract = archive._extract
    monkeypatch.setattr(
        archive,
        "_extract",
        lambda packed, entry, path: extract(packed, entry, Path(str(path).replace("Docs", "docs"))),
    )
    with pytest.raises(ledger.LedgerError, match=r"cannot hold .*Docs/b\.md"):
        ledger.verify("b.zip")


def test_spawned_workers_give_the_same_results(book, monkeypatch):
    monkeypatch.setattr(parallel, "_BYTES_WORTH_A_WORKER", 1)
    # With another thread alive, Linux spawns too.
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    table = write_table([row(f"Answer: {n % 3}", "1", id=n) for n in range(30)])
    ledger.import_logs(book, table, jobs=2)
    report = ledger.recompute_scores(book, jobs=2)
    assert report.ok and report.scores == ledger.recompute_scores(book).scores
