"""Importing again after a kill finishes the job, as if nothing had happened."""

import threading

import pytest
from support import ROOT, codes, kill_after, row, write_table

import ledger

LOGS = ROOT / "tests/frozen/a5296a3/logs"


def table(name="table.csv", models="ab", first="1"):
    rows = [(1, first), (2, "2")]
    return write_table([row(said, n, id=n, model=m) for m in models for n, said in rows], name)


def reading(book):
    """All that a reader sees, but for the numbers of records."""
    assert codes(ledger.verify(book)) == []
    report = ledger.recompute_scores(book, accept_grades=True)
    return (
        sorted(codes(report)),
        [(run.model, run.task, run.state, run.calls) for run in report.runs],
        [(one.model, one.metric, one.slice, one.value, one.n, one.status) for one in report.scores],
    )


@pytest.mark.parametrize(
    ("files", "every"),
    [
        (lambda: [table(), table("other.jsonl", "c")], 1),
        (lambda: [LOGS / "inspect-graded.json", LOGS / "lm-eval-filters", LOGS / "kaggle"], 9),
    ],
    ids=["tables", "harnesses"],
)
def test_a_kill_after_any_record_leaves_no_trace_in_the_results(book, files, every):
    ledger.import_logs(clean := ledger.Ledger.init("clean"), files := files())
    expected, kills = reading(clean), 0
    for _ in kill_after(book, lambda: ledger.import_logs(book, files), every):
        ledger.import_logs(book, files)
        assert reading(book) == expected
        kills += 1
    assert kills > 3


def cut(book, files, records=7):
    kills = kill_after(book, lambda: ledger.import_logs(book, files))
    for _ in range(records):
        next(kills)


def states(book):
    return [state for _, _, state, _ in reading(book)[1]]


def test_a_second_kill_and_a_write_in_between(book):
    cut(book, file := table(models="a"), 4)
    ledger.Grades(book).note(0, "In between.")
    for _ in kill_after(book, lambda: ledger.import_logs(book, file), 3):
        ledger.import_logs(book, file)
        assert reading(book)[:2] == ([], [("a", "table", "finished", 2)])


def test_a_file_that_was_renamed_finishes_its_run(book):
    cut(book, file := table(models="a"))
    (run,) = ledger.import_logs(book, file.rename("renamed.csv"))
    assert (run.run, run.new, run.task, states(book)) == ("1", True, "table", ["finished"])


@pytest.mark.parametrize(
    ("name", "models", "first"),
    [("table.csv", "a", "9"), ("new.csv", "a", "9"), ("table.csv", "b", "1")],
)
def test_a_file_that_has_changed_abandons_it(book, name, models, first):
    cut(book, table(models="a"))
    ledger.import_logs(book, table(name, models, first))
    assert states(book) == ["abandoned", "finished"]


def test_other_options_abandon_it(book):
    cut(book, file := table(models="a"))
    ledger.import_logs(book, file, ledger.ImportOptions(matcher="exact"))
    assert states(book) == ["abandoned", "finished"]


def test_a_script_that_is_repeated_leaves_the_run_to_its_own_import(book):
    ledger.import_logs(book, earlier := table("earlier.csv", "a", "7"))
    cut(book, file := write_table([row("x", "y", id=n, model="a") for n in "pq"]))
    for other in (earlier, table("unrelated.csv", "z")):
        (run,) = ledger.import_logs(book, other)
        assert "interrupted-import" in [found.code for found in run.findings]
    ledger.import_logs(book, file)
    assert states(book) == ["finished"] * 3


def test_a_run_of_a_loop_is_never_taken_for_a_dead_import(book):
    with book.run(model="a", task="table", items=[ledger.Item("1", "Q?", "1")]) as run:
        ledger.import_logs(book, table(models="a"))
        run.record("1", "1")
    assert states(book) == ["finished"] * 2


def test_an_import_that_is_still_at_work_is_waited_for(book, monkeypatch):
    waiting, results, file = threading.Event(), [], table(models="a")
    monkeypatch.setattr("ledger._store.locks._QUIET_SECONDS", 0)
    monkeypatch.setattr("ledger._store.locks.log.warning", lambda *_: waiting.set())
    second = threading.Thread(target=lambda: results.extend(ledger.import_logs(book.path, file)))

    def progress(stage, *_):
        if stage == "Signing" and not second.ident:
            second.start()
            assert waiting.wait(60)

    (first,) = ledger.import_logs(book, file, progress=progress)
    second.join()
    assert (first.new, results[0].new, states(book)) == (True, False, ["finished"])
