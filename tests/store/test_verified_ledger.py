"""Every reader verifies once, and never shows or scores bytes that changed afterwards."""

import shutil
from pathlib import Path

import pytest
from support import read_lines, write_lines

import ledger
from ledger._cli.main import main
from ledger._store import snapshot, verify
from ledger._store.proofs import Tree
from ledger._store.verified import VerifiedLedger

READERS = [
    ["recompute-scores"],
    ["audit"],
    ["compare"],
    ["failures", "--full"],
    ["rescore", "--matcher", "exact"],
    ["resources"],
    ["calibration"],
    ["grades", "list"],
    ["narrate"],
    ["export", "-o", "out.csv"],
    ["query", "select response from calls"],
    ["spot-check", "--nonce", "mine", "--sheet", "out.csv"],
    ["prove", "4", "-o", "out.json"],
    ["report", "-o", "out.html"],
]


@pytest.fixture
def corrected(filled):
    ledger.Results(filled).rescore("m", parser="whole", append_reason="other rules")
    return filled


@pytest.fixture
def cli(monkeypatch, capsys):
    """In this process, where the core can be watched."""

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["ledger", *arguments])
        monkeypatch.setattr("ledger._util.parallel.tune_process", lambda: None)
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run


def after_acceptance(monkeypatch, then):
    accept = snapshot.accept

    def accept_then(*arguments, **options):
        proof = accept(*arguments, **options)
        then()
        return proof

    monkeypatch.setattr(snapshot, "accept", accept_then)


def change_a_reply(book):
    write_lines(book, [line.replace(b"Lyon", b"EVIL") for line in read_lines(book)])


@pytest.mark.parametrize("command", READERS, ids=lambda command: command[0])
def test_a_corrected_ledger_is_verified_once(corrected, monkeypatch, cli, command):
    accepted = []
    after_acceptance(monkeypatch, lambda: accepted.append(True))
    for _ in range(2 if command[0] == "query" else 1):
        accepted.clear()
        code, output = cli(*command)
        assert code in (0, 3) and accepted == [True], output


@pytest.mark.parametrize(
    "command", [*READERS, ["bundle", "-o", "out.zip"]], ids=lambda command: command[0]
)
def test_a_change_straight_after_verifying_is_refused(corrected, monkeypatch, cli, command):
    after_acceptance(monkeypatch, lambda: change_a_reply(corrected))
    code, output = cli(*command)
    assert code in (1, 2) and "changed while it was read" in " ".join(output.split()), output
    assert "EVIL" not in output and not list(Path().glob("out.*"))


@pytest.mark.parametrize(
    "change", [change_a_reply, lambda book: shutil.rmtree(book.path / "records")]
)
def test_each_way_of_reading_refuses_a_later_change(filled, change):
    _, records = VerifiedLedger.open(filled, verify.Scrutiny())
    assert [line.stored + b"\n" for line in records.lines()] == [
        line.rstrip(b"\n") + b"\n" for line in read_lines(filled)
    ]
    change(filled)
    for read in (
        lambda: list(records.lines()),
        lambda: records.quote([4]),
        lambda: Tree(records).path(4),
        lambda: list(records.map(lambda _: list, 1, lambda *_: None)),
    ):
        with pytest.raises(ledger.LedgerError, match="changed while it was read"):
            read()


def test_records_appended_later_are_not_read(filled):
    _, records = VerifiedLedger.open(filled, verify.Scrutiny())
    ledger.Grades(filled).note(1, "later")
    assert [line.seq for line in records.lines()] == list(range(16))
    assert list(records.quote([15, 16])) == [15]


@pytest.fixture
def unpacked(filled):
    Path("post.md").write_text("It scored 50% <!-- ledger: figure task_score model=m -->.\n")
    ledger.bundle("evals.zip")
    shutil.unpack_archive("evals.zip", "unpacked")
    assert ledger.replicate("unpacked").ok
    return Path("unpacked")


def test_a_write_up_changed_after_verifying_is_not_checked(unpacked, monkeypatch):
    page = unpacked / "files/post.md"
    after_acceptance(monkeypatch, lambda: page.write_text(page.read_text() + "It is the best.\n"))
    report = ledger.replicate(unpacked)
    assert report.exit_code == 1 and "changed while it was read" in report.problems[0].message


def test_an_audit_planned_from_another_manifest_does_not_count(unpacked, monkeypatch):
    manifest = unpacked / "manifest.json"
    genuine = manifest.read_bytes()
    manifest.write_bytes(genuine.replace(b'"write_ups"', b'"forgotten"'))
    monkeypatch.setattr(
        verify,
        "Snapshot",
        lambda *given: manifest.write_bytes(genuine) and snapshot.Snapshot(*given),
    )
    report = ledger.replicate(unpacked)
    assert report.exit_code == 1 and "changed while it was read" in report.problems[0].message
