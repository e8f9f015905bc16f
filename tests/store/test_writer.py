import errno
import hashlib
import itertools
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import (
    FIRST_SEGMENT,
    ITEMS,
    cli,
    codes,
    read_lines,
    record_run,
    row,
    snapshot,
    verify,
    write_lines,
    write_table,
)

import ledger
from ledger._store import bulk_signing, positions, writer as _writer
from ledger._store.bulk_signing import bulk_signer
from ledger._store.signing import SigningKey


def crash_during(book, action):
    """Leave the records of `action` on disk, but not its commit."""
    note = (book.path / "checkpoint").read_bytes()
    shutil.copytree("home/seen", "seen-before")
    action()
    (book.path / "checkpoint").write_bytes(note)
    shutil.rmtree("home/seen")
    Path("seen-before").rename("home/seen")


def test_an_unsealed_tail_is_not_scored_and_the_next_writer_seals_it(filled):
    crash_during(filled, lambda: record_run(filled, ITEMS, "abc", model="late"))
    torn = read_lines(filled)[-1][:-30]
    write_lines(filled, [*read_lines(filled)[:-1], torn])
    report = ledger.recompute_scores(filled)
    assert (report.exit_code, codes(report)) == (3, ["unsealed-tail"])
    assert [run.model for run in report.runs] == ["m"] and report.verification.intact

    assert filled.recover() and not filled.recover()
    (recovery,) = filled.records(kind="recovery")
    assert recovery.body["sealed"] == 14
    assert (filled.path / recovery.body["fragments"][0]["file"]).read_bytes() == torn
    assert ledger.verify(filled).ok
    assert codes(ledger.recompute_scores(filled)) == ["unfinished-run"]

    assert cli("abandon", "16", "--reason", "power cut").returncode == 0
    done = cli("recompute-scores")
    assert done.returncode == 0 and "power cut" in done.stdout
    assert cli("abandon", "16", "--reason", "again").returncode == 2


def test_recovery_never_seals_a_record_that_the_key_did_not_sign(filled):
    crash_during(filled, lambda: record_run(filled, ITEMS, "abc"))
    lines = read_lines(filled)
    lines[20] = lines[20].replace(b'"time":"2', b'"time":"1')
    write_lines(filled, lines)
    filled.recover()
    (recovery,) = filled.records(kind="recovery")
    assert recovery.body["sealed"] == 4 and verify(filled).ok
    assert (filled.path / recovery.body["fragments"][0]["file"]).read_bytes() == b"".join(
        lines[20:]
    )


@pytest.mark.parametrize("cached", [True, False])
@pytest.mark.parametrize(
    "damage",
    [
        lambda x: x[:-1],
        lambda x: [*x[:-1], x[-1][:-1]],
        lambda x: [*x[:-1], x[-1].replace(b"fin", b"fun")],
        lambda x: [*x[:-1], x[-1].replace(b"\n", b"\r\n")],
    ],
)
def test_a_cut_ledger_or_a_damaged_last_record_is_refused(filled, damage, cached):
    if not cached:
        shutil.rmtree(filled.path / ".cache")
    write_lines(filled, damage(read_lines(filled)))
    before = snapshot(filled.path)
    with pytest.raises(ledger.LedgerError, match="--continues"):
        record_run(filled, ITEMS, "abc")
    assert snapshot(filled.path) == before


def test_a_writer_never_forks_its_own_history(filled):
    shutil.copytree(filled.path, "copy")
    record_run(filled, ITEMS, "abc")
    with pytest.raises(ledger.LedgerError, match="does not extend"):
        record_run(ledger.Ledger("copy"), ITEMS, "xyz")


@pytest.mark.parametrize("content", [b"", b"\xff" * 50, None])
def test_a_bad_or_stale_cache_is_rebuilt(filled, content):
    stale = (filled.path / ".cache/frontier").read_bytes()
    record_run(filled, ITEMS, "abc")
    for name in ("frontier", "runs"):
        (filled.path / ".cache" / name).write_bytes(stale if content is None else content)
    ledger.import_logs(filled, write_table([row("a", "a")]))
    assert ledger.recompute_scores(filled).ok


def test_an_append_reads_only_the_end_of_the_ledger(book, monkeypatch):
    ledger.import_logs(book, write_table([row(n, n) for n in range(1, 500)]))
    read = []
    lines, stretch = positions.lines_of, positions.read_stretch
    monkeypatch.setattr(
        positions, "lines_of", lambda file: (read.append(x) or x for x in lines(file))
    )
    monkeypatch.setattr(positions, "read_stretch", lambda *x: read.append(stretch(*x)) or read[-1])
    ledger.import_logs(book, write_table([row("a", "a")], "small.csv"))
    assert 0 < sum(map(len, read)) < 20_000 < (book.path / FIRST_SEGMENT).stat().st_size / 10


def test_an_io_error_at_any_sync_or_rename_leaves_all_or_nothing(book, monkeypatch):
    monkeypatch.setattr(_writer, "MAX_SEGMENT_BYTES", 2500)
    for failing in itertools.count():
        table = write_table([row(failing, n) for n in range(3)])
        size, calls = verify(book).records, itertools.count()

        def faulty(real, calls=calls, failing=failing):
            def call(*arguments):
                if next(calls) == failing:
                    raise OSError(errno.ENOSPC, "No space left on device")
                return real(*arguments)

            return call

        with monkeypatch.context() as patch, pytest.MonkeyPatch.context() as quiet:
            quiet.setattr("warnings.warn", lambda *a, **k: None)
            patch.setattr(os, "fsync", faulty(os.fsync))
            patch.setattr(Path, "replace", faulty(Path.replace))
            try:
                allowed = (size + 15,) * len(ledger.import_logs(book, table))
            except OSError:
                allowed = (size, size + 15)
        result = ledger.verify(book)
        assert result.ok and result.records in allowed, failing
        if next(calls) <= failing:
            break
    assert failing > 6


WRITER = """
import sys, ledger
items = [ledger.Item(str(n), "q", "a") for n in range(int(sys.argv[1]))]
with ledger.Ledger().run(model=sys.argv[2], task="t", items=items) as run:
    for item in items:
        run.record(item, "a")
        print(item.id, flush=True)
"""


def start_writer(attempts, model):
    return subprocess.Popen(
        [sys.executable, "-c", WRITER, str(attempts), model], stdout=subprocess.PIPE
    )


def test_writers_in_several_processes_wait_for_each_other(book):
    writers = [start_writer(15, f"m{n}") for n in range(4)]
    for writer in writers:
        writer.communicate()
    report = ledger.recompute_scores(book)
    assert report.ok and [run.calls for run in report.runs] == [15] * 4
    assert ledger.verify(book).ok


def test_threads_may_share_a_run(book):
    items = [ledger.Item(str(n), "q", "a") for n in range(20)]
    with book.run(model="m", task="t", items=items) as run, ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda item: run.record(item, "a"), items)) == {"correct"}
    assert ledger.recompute_scores(book).ok


@pytest.mark.posix
def test_whatever_was_acknowledged_survives_a_kill(book):
    for wait in (1, 4, 9):
        with start_writer(5000, f"m{wait}") as writer:
            for _ in range(wait):
                writer.stdout.readline()
            writer.send_signal(signal.SIGKILL)
            acknowledged = wait + len(writer.stdout.readlines())
        report = ledger.recompute_scores(book)
        assert report.exit_code == 3 and report.runs[-1].calls >= acknowledged
    book.recover()
    assert ledger.verify(book).ok


def test_an_interrupted_import_is_finished_and_counts_nothing_twice(book):
    table = write_table([row(n, n) for n in range(1, 11)])
    crash_during(book, lambda: ledger.import_logs(book, table))
    write_lines(book, read_lines(book)[:21])
    assert ledger.import_logs(book, table)[0].new
    report = ledger.recompute_scores(book)
    assert report.ok and [run.state for run in report.runs] == ["finished"]
    assert [one.n for one in report.scores if one.metric == "task_score"] == [10]


def test_a_run_knows_what_a_commit_that_seemed_to_fail_has_stored(book, monkeypatch):
    with book.run(model="m", task="t", items=ITEMS[:1]) as run:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(_writer, "save_tip", lambda *_: signal.default_int_handler(0, None))
            run.record("sum", "42")
        with pytest.raises(ledger.LedgerError, match="first one always counts"):
            run.record("sum", "43")
    assert ledger.recompute_scores(book).ok


@pytest.mark.parametrize("lost", [1, 2])
def test_a_run_finishes_a_call_that_a_crash_cut(book, lost):
    with book.run(model="m", task="t", items=ITEMS[:1]) as run:
        crash_during(book, lambda: run.record("sum", "42"))
        write_lines(book, read_lines(book)[:-lost])
    assert ledger.recompute_scores(book).ok


def test_init_can_be_repeated_after_a_kill(book):
    (book.path / "checkpoint").unlink()
    shutil.rmtree(book.path / ".cache")
    assert ledger.verify(ledger.Ledger.init()).ok


def test_the_bulk_signer_gives_the_signatures_of_libsodium():
    for size in range(100):
        key = SigningKey.from_seed("origin", hashlib.sha256(bytes(size)).digest())
        assert bulk_signer(key)(b"m" * size) == key.sign(b"m" * size)


def test_a_commit_that_changes_signer_on_its_way_verifies(book, monkeypatch):
    signers = []
    monkeypatch.setattr(_writer, "_BULK_RECORDS", 20)
    monkeypatch.setattr(_writer, "_BATCH_RECORDS", 1)
    monkeypatch.setattr(
        bulk_signing, "bulk_signer", lambda key: signers.append(key) or bulk_signer(key)
    )
    ledger.import_logs(book, write_table([row("a", "a", id=n) for n in range(10)]))
    report = ledger.verify(book)
    assert signers and report.ok and report.signatures == "all"
