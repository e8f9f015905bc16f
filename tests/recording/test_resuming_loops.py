"""A researcher's own loop goes on after an exception, Ctrl-C or a kill, and loses nothing."""

import subprocess
import sys
from dataclasses import replace

import pytest
from support import ITEMS, codes, kill_after, record_run, score, snapshot

import ledger
from ledger._model import bodies
from ledger._model.plans import Planner
from ledger._recording.first_rules import of_version_1
from ledger._recording.open_run import OpenRun
from ledger._scoring.choosing import own_scorer
from ledger._store.writer import transaction

REPLIES = {"sum": "42", "city": "Lyon", "secret": "ESCALATE"}
GRADES = {"A": "correct", "B": "wrong"}


def opened(book, items=ITEMS, **options):
    return book.run(model="m", task="t", items=items, **options)


def stop(book, error=KeyboardInterrupt, **options):
    """After one wrong reply and one failed call."""
    with pytest.raises(error) as raised, opened(book, **options) as run:
        run.record("city", "Lyon")
        run.record("sum", error="timed out")
        raise error
    return run, raised.value


def go_on(book, items=ITEMS, **options):
    """What was asked."""
    with opened(book, items, resume=True, **options) as run:
        left = run.remaining()
        for item, repeat in left:
            run.record(item, REPLIES[item.id], repeat=repeat)
    return [item.id for item, _ in left]


def states(book):
    report = ledger.recompute_scores(book, accept_grades=True)
    assert report.ok and ledger.verify(book).ok, report.problems
    return [run.state for run in report.runs]


@pytest.mark.parametrize("error", [KeyboardInterrupt, type("lower_case", (Exception,), {})])
@pytest.mark.parametrize("resume", [True, False])
def test_a_stopped_run_goes_on_and_says_how(book, error, resume):
    run, raised = stop(book, error, resume=resume)
    assert "resume=True" in raised.__notes__[0] and "run.remaining()" in raised.__notes__[0]
    assert run.remaining() == [(ITEMS[0], 1), (ITEMS[2], 1)]
    assert go_on(book, ITEMS[::-1]) == ["secret", "sum"]
    assert states(book) == ["abandoned"] * (not resume) + ["finished"]
    report = ledger.recompute_scores(book)
    assert codes(report) == ["abandoned-run", "resumed-run"] * (not resume) + ["retried-calls"]
    assert (score(report, "task_score").k, report.runs[-1].calls) == (1, 4)
    before = snapshot(book.path / "records")
    assert go_on(book) == [] and snapshot(book.path / "records") == before
    assert not list(book.path.glob(".lock-*"))


def test_recording_into_a_stopped_run_says_how_to_go_on(book):
    run, _ = stop(book)
    with pytest.raises(ledger.LedgerError, match=r"already abandoned.*resume=True"):
        run.record("sum", "42")


def test_leaving_by_sys_exit_says_how_to_go_on(book, caplog):
    stop(book, SystemExit)
    assert "resume=True" in caplog.text


def test_a_loop_that_ends_early_stays_open_until_it_is_closed(book, caplog):
    with opened(book, resume=True, repeats=2) as run:
        run.record("sum", "42", repeat=2)
    assert "5 attempts remaining" in caplog.text and (ITEMS[0], 2) not in run.remaining()
    with opened(book, resume=True, repeats=2) as again:
        again.close()
    assert again.id == run.id and again.remaining() == []


@pytest.mark.parametrize("resume", [True, False])
def test_resuming_neither_takes_back_a_reply_nor_changes_an_item(book, resume):
    stop(book, resume=resume)
    before = snapshot(book.path / "records")
    for items, options in [
        ([ITEMS[0], ITEMS[2]], {}),
        ([*ITEMS, ledger.Item("easy", "1 + 1?", "2")], {}),
        ([ITEMS[0], replace(ITEMS[1], expected="Lyon"), ITEMS[2]], {}),
        ([replace(ITEMS[0], prompt="Say 42"), *ITEMS[1:]], {}),
        ([replace(ITEMS[0], shape="other"), *ITEMS[1:]], {}),
        (ITEMS, {"repeats": 2}),
    ]:
        with pytest.raises(ledger.LedgerError) as refusal:
            go_on(book, items, **options)
        assert refusal.value.code == "plan-mismatch"
    assert snapshot(book.path / "records") == before
    with pytest.raises(ledger.LedgerError, match="first one always counts"):
        opened(book, resume=True).record("city", "Paris")


def test_other_settings_or_a_run_set_aside_on_purpose_start_anew(book, caplog):
    run, _ = stop(book, resume=True)
    assert len(go_on(book, settings={"temperature": 1})) == 3 and "not resumed" in caplog.text
    book.abandon(run.id, "stopped by me")
    assert len(go_on(book)) == 3
    book.withdraw("latest", "a mistake")
    assert len(go_on(book)) == 3


def test_a_released_program_that_starts_again_is_as_it_was(book):
    stop(book)
    record_run(book, ITEMS, "abc")
    assert states(book) == ["abandoned", "finished"]


def test_a_reply_that_was_edited_on_disk_is_not_signed_again(book):
    stop(book)
    (segment,) = book.path.glob("records/*")
    segment.write_bytes(segment.read_bytes().replace(b"Lyon", b"Rome", 1))
    with pytest.raises(ledger.LedgerError, match="damaged"):
        go_on(book)


def test_replies_from_before_a_prediction_do_not_pass_for_later_ones(book):
    stop(book)
    ledger.predict("It does well.", when="some all has task_score > 10%", groups={"all": ["m"]})
    go_on(book)
    assert "late-prediction" in codes(ledger.run_audit())


@pytest.mark.parametrize("stopped_first", [True, False])
def test_a_kill_after_any_record_loses_no_reply(book, stopped_first):
    def work():
        with opened(book, ITEMS[:2], resume=True, judge="j", grades=GRADES) as run:
            for item, _ in run.remaining():
                run.record(item, "late", judge_prompt="?", judge_reply="GRADE: A")

    if stopped_first:
        with pytest.raises(KeyError), opened(book, ITEMS[:2], judge="j", grades=GRADES) as run:
            run.record("city", "early", judge_prompt="?", judge_reply="GRADE: B")
            raise KeyError
    kills = 0
    for _ in kill_after(book, work):
        work()
        kills += 1
        report = ledger.recompute_scores(book)
        assert not codes(report, "error") and report.runs[-1].state == "finished"
        assert "unfinished-run" not in codes(report)
        last = int(report.runs[-1].run)
        replies = [record.body["text"] for record in book.records(last, kind="response")]
        assert replies == ["early" if stopped_first else "late", "late"]
    assert kills >= 14


def test_a_run_that_the_first_release_left_open_goes_on_under_its_rules(book):
    planner, key = Planner(), book._signing_key()
    for item in ITEMS:
        planner.add(item.id, [1], item.id != "secret", {"shape": item.shape})
    body = bodies.Run("m", "t", [of_version_1(own_scorer("auto", "normalised", ()))], 3)
    with transaction(book.path, key) as appender:
        OpenRun.start(appender, key, body, planner.records())
    opened(book, resume=True).record("city", "Lyon")
    with pytest.raises(ledger.LedgerError, match="'city' has changed"):
        go_on(book, [ITEMS[0], replace(ITEMS[1], expected="Lyon"), ITEMS[2]])
    assert go_on(book) == ["sum", "secret"] and states(book) == ["finished"]


LOOP = """
import sys, ledger
from support import ITEMS
with ledger.Ledger().run(model="m", task="t", items=ITEMS) as run:
    print(run.record("city", "Lyon"), flush=True)
    sys.stdin.read()
"""


def test_a_live_process_keeps_its_run_and_a_killed_one_does_not(book):
    command = [sys.executable, "-c", f"import sys; sys.path += {sys.path!r}\n{LOOP}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as loop:
        assert loop.stdout.readline().strip() == b"wrong"
        with pytest.raises(ledger.LedgerError) as refusal:
            go_on(book)
        loop.kill()
    assert refusal.value.code == "run-in-use"
    assert go_on(book) == ["sum", "secret"] and states(book) == ["finished"]
