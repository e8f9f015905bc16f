"""A question about one run scores that run, and answers as if every run had been scored."""

import json
import shutil
from collections import Counter
from pathlib import Path

import msgspec
import pytest
from support import (
    FIRST_SEGMENT,
    codes,
    imported,
    read_lines,
    read_records,
    record_run,
    rewrite,
    write_lines,
)

import ledger
from ledger._core import lines
from ledger._reading import in_part
from ledger._scoring.tally import Tally
from ledger._store import home, remembered, segments

ITEMS = [ledger.Item(f"q{n}", f"What is {n} + 0?", str(n)) for n in range(6)]
REPLIES = ["0", "1", "2", "It is 3.", "9", "Which one?"]


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    monkeypatch.setattr(in_part, "_SMALL_BYTES", 0)
    monkeypatch.setattr(remembered, "WORTH_REMEMBERING", 1)
    monkeypatch.setattr(segments, "STRETCH_BYTES", 3000)


@pytest.fixture
def three(book):
    for model in "abc":
        record_run(book, ITEMS, REPLIES, model)
    return book


@pytest.fixture
def scored(monkeypatch):
    """By model, the attempts that have been scored."""
    seen, add = Counter(), Tally.add_attempt

    def counting(tally, attempt):
        seen[tally.run.model] += type(tally) is Tally
        add(tally, attempt)

    monkeypatch.setattr(Tally, "add_attempt", counting)
    return seen


@pytest.fixture
def checked(monkeypatch):
    """The records that the core has checked one by one."""
    seen, check = [], lines.check_linked

    def counting(data, terms):
        seen.extend((linked := check(data, terms)).seqs)
        return linked

    monkeypatch.setattr(lines, "check_linked", counting)
    return seen


def number(book, kind, place):
    return [record["seq"] for record in read_records(book) if record["kind"] == kind][place]


def test_each_question_scores_only_its_own_run(three, scored):
    ledger.new_key("reader")
    results, response = ledger.Results(three), number(three, "response", 8)
    for ask, attempts in [
        (lambda: ledger.Grades(three).note(0, "words"), 0),
        (lambda: ledger.Grades(three).note("b", "words"), 0),
        (lambda: ledger.Grades(three).note(response, "words"), 6),
        (lambda: ledger.Grades(three).grade("b", "wrong", item="q4", grader="reader"), 6),
        (lambda: ledger.Grades(three).queue("b"), 6),
        (lambda: ledger.prove(response, "proof.json", ledger=three), 6),
        (lambda: ledger.export("rows.csv", runs=["b"], ledger=three), 6),
        (lambda: results.failures("b"), 6),
        (lambda: results.runs("b"), 6),
        (lambda: results.leaderboard("b"), 6),
        (lambda: three.withdraw("b", "by mistake"), 0),
    ]:
        scored.clear()
        ask()
        assert +scored == +Counter(b=attempts)


def test_answers_are_those_from_scoring_every_run(book, provider, monkeypatch):
    for model in ("plain", "corrected", "judged", "withdrawn"):
        record_run(book, ITEMS, REPLIES, model)
    one, other = (book.run(model=model, task="t", items=ITEMS) for model in ("one", "other"))
    with one, other:
        for item, reply in zip(ITEMS, REPLIES, strict=True):
            one.record(item, reply)
            other.record(item, "0")
    book.run(model="open", task="t", items=ITEMS).record(ITEMS[1], "7")
    book.run(model="abandoned", task="t", items=ITEMS).record(ITEMS[0], "0")
    book.abandon("abandoned", "no time")
    book.withdraw("withdrawn", "by mistake")
    results, provider.reply = ledger.Results(book), lambda _: "GRADE: C"
    results.rescore("corrected", leave_out=["q0"], rekey={"q4": "9"}, append_reason="keys")
    judge = ledger.Judge(ledger.Model("j", base_url=provider.url), concurrency=1)
    assert results.rescore("judged", judge=judge, append_reason="free text").ok

    def answers():
        for name in ("1", "corrected", "judged", "other", "open"):
            for report in (
                results.failures(name),
                results.runs(name),
                results.compare([name, "one"]),
            ):
                yield msgspec.structs.replace(report, not_checked=[])

    in_parts = list(answers())
    assert "of 7 other runs" in results.failures("plain").not_checked[0]
    monkeypatch.setattr(in_part, "_SMALL_BYTES", 2**30)
    assert in_parts == list(answers())


@pytest.mark.parametrize(
    ("copied", "code"), [(slice(3, 7), "after-close"), (slice(4, 5), "second-response")]
)
def test_a_late_record_of_the_run_is_found_among_those_of_others(three, copied, code):
    records = read_records(three)
    renumbered = {record["seq"]: 1000 + record["seq"] for record in records[copied]}
    late = [
        {**own, "seq": renumbered[own["seq"]], "of": renumbered.get(own["of"], own["of"])}
        for own in records[copied]
    ]
    rewrite(three, [*records[:-9], *late, *records[-9:]])
    results = ledger.Results(three, key=three.verifier_key)
    for _ in ("checked", "remembered"):
        report = results.failures("a")
        assert (codes(report, "error"), report.failures) == ([code], [])


def test_words_of_a_header_in_a_body_are_no_record(three):
    posing = {"a": "b", "kind": "withdrawal", "of": 1, "digest": "0"}
    imported(three, [{"prompt": "Q?", "response": "x", "expected": "y", "more": posing}])
    assert b',"kind":"withdrawal","of":1' in (three.path / FIRST_SEGMENT).read_bytes()
    three.withdraw("latest", "odd")
    assert [run.state for run in ledger.Results(three).runs("a").runs] == ["finished"]


def test_what_was_written_or_verified_here_is_not_checked_twice(three, checked, monkeypatch):
    size = len(read_lines(three))
    report = ledger.Results(three).failures("b")
    assert checked == [0] and f"second time, {size - 1} records" in report.not_checked[-1]
    monkeypatch.setenv("LEDGER_HOME", str(Path("stranger").absolute()))
    results = ledger.Results(three, key=three.verifier_key)
    for most in (size, 10):
        checked.clear()
        assert results.failures("b").failures == report.failures
        assert most - 10 < len(checked) <= most
    for vouch in (ledger.verify, ledger.recompute_scores):
        checked.clear()
        assert vouch(three, key=three.verifier_key).ok and checked == list(range(size))


def test_damage_anywhere_stops_every_question(three):
    sound = read_lines(three)
    for at, line in list(enumerate(sound))[1::13]:
        flipped = line[: (place := at * 37 % len(line))] + b"~" + line[place + 1 :]
        for instead in ([flipped], [], [line, line], [line[:-1]]):
            write_lines(three, [*sound[:at], *instead, *sound[at + 1 :]])
            report = ledger.Results(three).failures("b")
            assert (report.exit_code, report.failures) == (1, [])
    write_lines(three, [*sound[:-3], sound[-3].replace(b"salt", b"Salt"), *sound[-2:]])
    assert ledger.query("select 1", ledger=three).exit_code == 1
    for ask in (ledger.Grades(three).note, lambda *given: ledger.prove(*given, ledger=three)):
        with pytest.raises(ledger.LedgerError, match="does not verify"):
            ask(4, "words")


def test_what_is_remembered_serves_no_other_history_and_no_other_key(three):
    checkpoint = (three.path / "checkpoint").read_bytes()
    stranger = ledger.Ledger.init("other.ledger").verifier_key
    assert ledger.Results(three, key=stranger).failures("b").exit_code == 1
    shutil.copytree(three.path, "before")
    rewrite(three, [{**own, "time": "2020-01-01T00:00:00.000Z"} for own in read_records(three)])
    assert (three.path / "checkpoint").read_bytes() != checkpoint
    shutil.copy(three.path / "checkpoint", "before")
    assert ledger.Results("before", key=three.verifier_key).failures("b").exit_code == 1


def test_a_spoilt_memory_costs_only_time(three):
    sound = ledger.Results(three).failures("b").failures
    (file,) = (home.home() / "stretches").iterdir()
    kept, key = file.read_bytes(), three._own_key()
    for spoilt in (kept[:-40], kept.replace(b"[0,", b"[1,"), b"\xff\0" * 99):
        file.write_bytes(spoilt)
        assert ledger.Results(three).failures("b").failures == sound
    file.write_bytes(kept)
    wrong = [msgspec.structs.replace(own, last_id=b"0" * 64) for own in remembered.recall(key)]
    remembered.remember(key, wrong)
    assert ledger.Results(three).failures("b").failures == sound
    shutil.rmtree(file.parent)
    file.parent.touch()
    assert ledger.Grades(three).note(0, "words")


def test_the_index_takes_only_the_runs_that_changed(three, scored):
    def tables():
        names = ("runs", "scores", "verdicts", "calls")
        found = [ledger.query(f"select * from {name}", ledger=three).rows for name in names]
        return [sorted(map(json.dumps, rows)) for rows in found]

    tables()
    for change, expected in [
        (lambda: ledger.Grades(three).note(4, "words"), {}),
        (lambda: record_run(three, ITEMS, REPLIES, "d"), {"d": 6}),
        (
            lambda: ledger.Results(three).rescore("a", rekey={"q4": "9"}, append_reason="k"),
            {"a": 6},
        ),
        (lambda: three.withdraw("a", "by mistake"), {"a": 6}),
        (lambda: three.run(model="e", task="t", items=ITEMS).record(ITEMS[0], "0"), {"e": 1}),
        (lambda: three.abandon("e", "no time"), {"e": 1}),
    ]:
        change()
        scored.clear()
        updated = tables()
        assert +scored == expected
    shutil.rmtree(home.home() / "indexes")
    assert updated == tables()
    records = read_records(three)
    rewrite(three, [*records, {**records[4], "seq": 1000, "of": None}])
    assert codes(ledger.query("select 1", ledger=three)) == ["orphan-record"]


def test_grades_that_go_from_run_to_run_score_each_at_most_twice(three, scored):
    ledger.new_key("reader")
    grades = ledger.Grades(three)
    for item in ITEMS[:3]:
        for model in "abc":
            assert grades.grade(model, "wrong", item=item.id, grader="reader").item == item.id
    assert scored == {"a": 12, "b": 6, "c": 6}
