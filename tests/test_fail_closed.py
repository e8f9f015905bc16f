"""Ways to a false "OK" that no vector can show: they need a pin, a race or a fault of our own."""

import shutil
import zipfile
from pathlib import Path

import pytest
from support import (
    ITEMS,
    codes,
    read_lines,
    read_records,
    recompute,
    record_run,
    rewrite,
    snapshot,
    verify,
    write_lines,
)

import ledger
from ledger.reading._reader import RunReader


def test_the_library_checks_every_signature_unless_asked_not_to(filled):
    assert verify(filled).signatures == "all"
    assert verify(filled, fast=True).signatures == "checkpoint"


def test_a_pin_learns_nothing_from_a_ledger_that_fails(filled, monkeypatch):
    shutil.copytree(filled.path, "older")
    record_run(filled, ITEMS, "abc")
    write_lines(filled, read_lines(filled)[:-1])
    key = filled.verifier_key
    monkeypatch.setenv("LEDGER_HOME", "auditor")
    ledger.trust(key)
    assert not ledger.verify(filled.path).ok
    assert ledger.verify("older").ok


def test_a_history_rewritten_between_two_passes_is_not_mixed_in(filled):
    records = read_records(filled)
    records[-1]["time"] = "2001-01-01T00:00:00.000Z"
    results = ledger.Results(
        filled, key=filled.verifier_key, progress=lambda *_: rewrite(filled, records)
    )
    with pytest.raises(ledger.LedgerError, match="changed while it was read"):
        results.rescore("m", parser="whole")


def test_a_fault_in_scoring_is_not_swallowed(filled, monkeypatch):
    monkeypatch.setattr(RunReader, "take", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        recompute(filled)


def test_a_writer_does_not_build_on_a_changed_line_end(filled):
    *lines, last = read_lines(filled)
    write_lines(filled, [*lines, last.replace(b"\n", b"\r\n")])
    shutil.rmtree(filled.path / ".cache")
    before = snapshot(filled.path / "records")
    with pytest.raises(ledger.LedgerError):
        record_run(filled, ITEMS, "abc")
    assert snapshot(filled.path / "records") == before


@pytest.fixture
def bundled(filled):
    Path("post.md").write_text("It scores 50%<!-- ledger: figure task_score model=m -->.\n")
    ledger.bundle("evals.zip")
    return filled.verifier_key


def test_a_bundle_with_an_altered_page_is_not_intact(bundled):
    shutil.unpack_archive("evals.zip", "open")
    Path("open/files/post.md").write_text("It scores 99%.\n")
    result = ledger.verify("open", key=bundled)
    assert (codes(result), result.intact) == (["altered-file"], False)


@pytest.mark.parametrize(("suffix", "flags"), [("\0.md", 0), ("", 1)], ids=["NUL", "encrypted"])
def test_an_entry_that_zip_tools_read_differently_is_refused(bundled, suffix, flags):
    with zipfile.ZipFile("evals.zip") as source, zipfile.ZipFile("odd.zip", "w") as archive:
        for name in source.namelist():
            entry = zipfile.ZipInfo(name)
            entry.filename += suffix
            archive.writestr(entry, source.read(name))
            entry.flag_bits |= flags
    result = ledger.verify("odd.zip", key=bundled)
    assert (codes(result), result.intact) == (["bad-bundle"], False)
