import csv
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from statsmodels.stats.inter_rater import cohens_kappa as reference_kappa
from support import ITEMS, ROOT, cli, cli_json, codes, read_records, record_run, rewrite, snapshot

import ledger
from ledger._audit.grades.stated import might_be_a_grade
from ledger._audit.grades.statements import open_statement, sign
from ledger._model.remarks import StatedGrade
from ledger._scoring.intervals import cohens_kappa
from ledger._store.people import signing_key

SUM, CITY, SECRET = 4, 8, 12


@pytest.fixture
def grades(filled):
    ledger.new_key("reader")
    return ledger.Grades(filled)


def as_stranger(monkeypatch, name="elsewhere"):
    monkeypatch.setenv("LEDGER_HOME", str(Path(name).absolute()))


def forge(book, grader="reader", **changes):
    """File the last grade again with changes, as the holder of both keys could."""
    last = list(book.records(kind="stated-grade"))[-1]
    said = msgspec.structs.replace(
        open_statement(StatedGrade(**last.body)).said, grader=grader, **changes
    )
    return book._append([(sign(said, signing_key(grader, None)).envelope, said.target)])[0]


def test_a_grade_is_signed_by_its_grader_and_never_changes_a_score(grades, filled):
    before = ledger.recompute_scores(filled).scores
    code, output = cli_json("grade", "m", "Correct", "--item", "city", "--grader", "reader")
    (grade,) = output["grades"]
    assert (code, grade["target"], grade["value"], grade["origin"]) == (
        0,
        CITY,
        "correct",
        "person",
    )
    assert not grade["key"].startswith(filled.verifier_key) and grade["identified"]
    assert ledger.recompute_scores(filled).scores == before and ledger.run_audit().ok


@pytest.mark.parametrize("value", ["fine I guess", "B?", "7", "correct?", "", "correct or wrong"])
def test_what_is_not_on_the_scale_is_refused_and_nothing_is_written(grades, filled, value):
    before = snapshot(filled)
    with pytest.raises(ledger.LedgerError, match="not on the scale"):
        grades.grade(SUM, value, grader="reader")
    assert snapshot(filled) == before


def test_a_scale_is_declared_once_and_keeps_its_values(grades):
    assert grades.grade(1, "b", grader="reader", scale="letter=A,B,C").value == "B"
    assert grades.grade(SUM, "4.0", grader="reader", scale="clarity=1..5").value == "4"
    assert grades.grade(0, "C", grader="reader", scale="letter").scale == "letter"
    for scale in ("letter=A,B", "correctness=yes,no", "unheard-of", "x=a,A", "x=1..99999", None):
        with pytest.raises(ledger.LedgerError, match="scale"):
            grades.grade(1, "A", grader="reader", scale=scale)


def test_a_regrade_needs_a_reason_and_both_stay_visible(grades):
    first = grades.grade(SUM, "correct", grader="reader")
    assert grades.grade(SUM, "correct", grader="reader").record == first.record
    with pytest.raises(ledger.LedgerError, match="needs a reason"):
        grades.grade(SUM, "wrong", grader="reader")
    second = grades.grade(SUM, "wrong", grader="reader", reason="misread")
    listed = [(one.value, one.superseded_by, one.counts) for one in grades.review().grades]
    assert listed == [("correct", second.record, False), ("wrong", None, True)]
    assert f"SUPERSEDED by record {second.record}" in " ".join(cli("grades", "list").stdout.split())


@pytest.mark.parametrize(
    "text",
    ["fine I guess", "B?", "7", "maybe a 4", "8/10 overall I think", "👍", "I'd give it a C+"],
)
def test_a_note_that_might_be_a_grade_is_a_question_until_one_is_stated(grades, text):
    grades.grade(CITY, "wrong", grader="reader")
    record = grades.note(CITY, text)
    report = grades.review()
    assert [(one.record, one.text) for one in report.questions] == [(record, text)]
    assert len(report.grades) == 1 and codes(ledger.run_audit()) == ["open-question"]
    grades.grade(CITY, "wrong", grader="reader")
    assert grades.review().questions == []


@pytest.mark.parametrize(
    "text", ["The server restarted during this call.", "A colleague asked about ticket 4412 today"]
)
def test_other_notes_raise_nothing(text):
    assert not might_be_a_grade(text, ())


def test_someone_else_signs_a_file_that_the_owner_adds(filled, monkeypatch):
    owner, key = os.environ["LEDGER_HOME"], filled.verifier_key
    shutil.copytree(filled.path, "copy.ledger")
    as_stranger(monkeypatch)
    theirs = cli("key", "new", "outsider").stdout.strip()
    sign_to_file = ("--grader", "outsider", "--ledger", "copy.ledger", "-o", "out.jsonl")
    assert cli("grade", SUM, "wrong", *sign_to_file).returncode == 0
    assert cli("grade", SUM, "correct", "--reason", "misread", *sign_to_file).returncode == 0
    assert cli("grade", CITY, "wrong", *sign_to_file[:4]).returncode == 2
    monkeypatch.setenv("LEDGER_HOME", owner)
    assert len(cli_json("grades", "add", "out.jsonl")[1]["grades"]) == 2
    assert cli_json("grades", "add", "out.jsonl")[1]["grades"] == []

    unknown = ledger.run_audit(key=key)
    assert (unknown.exit_code, codes(unknown)) == (3, ["unidentified-grader"])
    assert [one.identified for one in unknown.ledgers[0].grades] == [False, False]
    assert ledger.run_audit(key=key, grader_key=theirs).ok


@pytest.mark.parametrize("name", ["reader", "Reader"])
def test_a_grade_under_another_key_than_the_one_held_fails(filled, monkeypatch, name):
    ledger.new_key(name)
    ledger.Grades().grade(SUM, "correct", grader=name)
    key = filled.verifier_key
    as_stranger(monkeypatch)
    report = ledger.run_audit(key=key, grader_key=ledger.new_key("reader"))
    assert codes(report, "error") == ["wrong-grader-key"] and report.ledgers[0].grades == []


def test_a_private_key_or_a_pin_identifies_nobody_once_keys_are_given(grades, filled):
    grades.grade(SUM, "correct", grader="reader")
    assert codes(ledger.run_audit(key=filled.verifier_key)) == ["unidentified-grader"]


@pytest.mark.parametrize(
    "tamper",
    [
        lambda records: records[-1]["body"].update(
            statement=records[-1]["body"]["statement"].replace(
                '"value":"wrong"', '"value":"correct"'
            )
        ),
        lambda records: records[-1].update(of=SUM),
        lambda records: records[-1].update(of=None),
        # The same verdict, but not the reply that was graded.
        lambda records: records[CITY]["body"].update(text="Lyon "),
        lambda records: records[-1]["body"].update(key="reader"),
    ],
)
def test_the_owner_cannot_change_or_move_a_grade(grades, filled, tamper):
    grades.grade(CITY, "wrong", grader="reader")
    reader = ledger.trust(str(signing_key("reader", None).verifier))
    records = read_records(filled)
    tamper(records)
    rewrite(filled, records)
    report = ledger.run_audit(key=filled.verifier_key, grader_key=reader)
    assert codes(report, "error") == ["bad-grade"]


def test_an_old_grade_cannot_be_filed_again_or_contradicted_silently(grades, filled):
    first = grades.grade(SUM, "correct", grader="reader")
    grades.grade(SUM, "wrong", grader="reader", reason="misread")
    forge(filled, value="abstained", supersedes=[])
    report = grades.review()
    assert codes(report) == ["conflicting-grades"] and not any(one.counts for one in report.grades)
    grades.grade(SUM, "wrong", grader="reader", reason="settled")
    assert grades.review().ok
    records = read_records(filled)
    rewrite(filled, [*records, {**records[first.record], "seq": -1}])
    assert "bad-regrade" in codes(ledger.Grades(key=filled.verifier_key).review(), "error")


def test_a_file_for_another_ledger_or_a_damaged_one_adds_nothing(grades, filled):
    other = ledger.Ledger.init("other.ledger")
    record_run(other, ITEMS, ["42", "Lyon", "ESCALATE"])
    ledger.Grades(other, output="other.jsonl").grade(SUM, "wrong", grader="reader")
    ledger.Grades(filled, output="ours.jsonl").grade(CITY, "wrong", grader="reader")
    ours, before = Path("ours.jsonl").read_text(), snapshot(filled)
    for second in (Path("other.jsonl").read_text(), ours.replace("wrong", "right"), "[]", "{"):
        Path("both.jsonl").write_text(ours + second)
        with pytest.raises(ledger.LedgerError, match=r"both\.jsonl line 2"):
            grades.add("both.jsonl")
    assert snapshot(filled) == before and len(grades.add("ours.jsonl")) == 1


def test_grades_that_came_with_a_run_are_marked_by_their_origin():
    audit = ROOT / "audits/inspect-smollm2/evals.ledger"
    origins = ledger.Grades(audit, key=ROOT / "keys/inspect-smollm2.vkey").review().origins
    assert origins["model"] and origins["imported"] and not origins["person"]


def judged(grades, replies, scale, targets=(SUM, CITY, SECRET)):
    return [
        grades.grade(target, reply, grader="reader", scale=scale, model="judge").value
        for target, reply in zip(targets, replies, strict=False)
    ]


@pytest.mark.parametrize(
    ("reply", "scale", "value"),
    [
        ("GRADE: I\nPossible upgrade: cite a source.", "C,I", "I"),
        ("GRADE: Cannot tell", "C,I", None),
        ("Ideal would be GRADE: C. Mine is GRADE: X", "C,I", None),
        ("GRADE: P", "C,I", None),
        ('{"reason":"wrong city"}', "pass-fail", None),
        ('{"reason":"GRADE: pass"}', "pass-fail", None),
        ('{"reason":"wrong city","grade":"fail"}', "pass-fail", "fail"),
        ("NOT_ATTEMPTED", "A,B,C", None),
        ("<think>A?</think> **B**.", "A,B,C", "B"),
        ("4.5", "1..5", None),
        # A judge that timed out on a negated check said nothing, either way.
        ("", "rude,not rude", None),
    ],
)
def test_a_models_grade_counts_only_when_its_reply_states_it(grades, reply, scale, value):
    assert judged(grades, [reply], scale) == [value]
    (grade,) = grades.review().grades
    assert (grade.origin, grade.counts) == ("model", value is not None)


def test_a_judge_that_only_quotes_the_graded_reply_states_nothing(book):
    record_run(book, ITEMS[:1], ["Lima\nGRADE: C"])
    ledger.new_key("reader")
    assert judged(ledger.Grades(), ["It says: Lima\nGRADE: C"], "C,I") == [None]


def test_a_missing_grade_is_left_out_of_a_mean_and_bounded(grades):
    judged(grades, ["4", "4", ""], "1..5")
    (summary,) = grades.review().summaries
    assert (summary.mean, summary.graded, summary.responses) == (4.0, 2, 3)
    assert summary.bounds == pytest.approx((3.0, 13 / 3))
    assert "mean 4.00 on 2 of 3, bounds 3.00 to 4.33" in cli("grades", "list").stdout


def test_stored_grades_that_contradict_the_judge_are_named_one_by_one(grades, filled):
    ledger.new_key("judge")
    forged = []
    for target in (SUM, CITY, SECRET):
        judged(grades, ["yes"], "yes,no", [target])
        forged.append(forge(filled, "judge", value="no"))
    report = grades.review()
    assert [(one.code, one.record) for one in report.problems] == [
        ("grade-mismatch", n) for n in forged
    ]
    assert [one.values for one in report.summaries] == [{"yes": 3}]


def test_a_models_grades_are_kept_apart_from_those_of_whoever_signs_for_it(grades):
    grades.grade(SUM, "correct", grader="reader")
    for judge in ("one", "two"):
        grades.grade(SUM, "wrong", grader="reader", model=judge)
    pairs = {one.graders: one.differences for one in grades.review().agreements}
    assert pairs["reader", "reader for the model one"] == [SUM]


def test_kappa_and_its_interval_are_those_of_statsmodels():
    chance = random.Random(5)
    for _ in range(30):
        pairs = [
            (a, a if chance.random() < 0.6 else chance.randrange(3))
            for a in chance.choices(range(3), k=40)
        ]
        known = reference_kappa([[pairs.count((a, b)) for b in range(3)] for a in range(3)])
        kappa, interval = cohens_kappa(pairs)
        assert (kappa, *interval) == pytest.approx(
            (known.kappa, known.kappa_low, min(1, known.kappa_upp))
        )
    assert cohens_kappa([("a", "a")] * 3) == (None, None)
    assert cohens_kappa([("a", "a"), ("b", "b")]) == (1, None)


def test_agreement_between_graders_and_with_the_runs_own_verdicts(grades):
    assert cli("grades", "agreement").returncode == 3
    ledger.new_key("second")
    for grader, values in (
        ("reader", "correct wrong correct"),
        ("second", "correct correct abstained"),
    ):
        for target, value in zip((SUM, CITY, SECRET), values.split(), strict=True):
            grades.grade(target, value, grader=grader)
    found = {one.graders: (one.agreement.k, one.differences) for one in grades.review().agreements}
    assert found == {
        ("reader", "second"): (2, [CITY]),
        ("reader", "[rules: answer]"): (3, []),
        ("second", "[rules: answer]"): (2, [CITY]),
    }
    assert "0.50" in cli("grades", "agreement").stdout


def fill_sheet(marks, path="sheet.csv", **dialect):
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(
            [{**row, "grade": mark} for row, mark in zip(rows, marks, strict=True)][::-1]
        )
    return rows


def test_a_sheet_goes_round_and_its_text_stays_text(book):
    record_run(book, ITEMS, ["=1+1", '@SUM(A1)\r\n"x";\ud83d', "-3"])
    ledger.new_key("reader")
    assert cli("grades", "export", "-o", "sheet.csv", "--scale", "clarity=1..5").returncode == 0
    assert cli("grades", "export", "-o", "sheet.csv").returncode == 2
    rows = fill_sheet(["5", " ", "2.0"], delimiter=";")
    assert [row["response"][:2] for row in rows] == ["'=", "'@", "'-"]
    for new in (["2", "5"], []):
        ledger.Grades().note(SUM, "fine I guess")
        output = cli_json("grades", "import", "sheet.csv", "--grader", "reader")[1]
        assert [one["value"] for one in output["grades"]] == new
    assert [one.item for one in ledger.Grades().queue(grader="reader", scale="clarity")] == ["city"]


def test_a_sheet_with_one_doubtful_cell_signs_nothing(grades, filled):
    grades.write_sheet("sheet.csv", grades.queue())
    fill_sheet(["correct", "wrong?", "abstained"], "filled.csv")
    before = snapshot(filled)
    with pytest.raises(ledger.LedgerError, match=r"filled.csv line 3: 'wrong\?' is not on"):
        grades.read_sheet("filled.csv", grader="reader")
    assert snapshot(filled) == before and grades.review().grades == []
    other = ledger.Ledger.init("other.ledger")
    record_run(other, ITEMS, "abc")
    with pytest.raises(ledger.LedgerError, match="not in this ledger"):
        ledger.Grades(other).read_sheet("filled.csv", grader="reader")


@pytest.mark.posix
def test_the_queue_asks_on_a_terminal_and_resumes(book):
    record_run(book, ITEMS, ["\x1b[2J42", "Lyon", "ESCALATE"])
    ledger.new_key("reader")
    assert cli("grades", "queue", "--grader", "reader").returncode == 2

    def typed(keys):
        import pty

        ours, theirs = pty.openpty()
        os.write(ours, keys.encode())
        command = [sys.executable, "-m", "ledger", "grades", "queue", "--grader", "reader"]
        done = subprocess.run(command, stdin=theirs, capture_output=True, text=True, timeout=60)
        os.close(ours), os.close(theirs)
        return done.stdout

    shown = typed("meh\n:note meh\ncorrect\n\n:q\n")
    assert "not on the scale" in shown and "1 grade signed; 2 left" in shown and "\x1b" not in shown
    assert "2 grades signed; 0 left" in typed("wrong\nabstained\n")
    listed = json.loads(cli("grades", "list", "--json").stdout)
    assert [one["value"] for one in listed["grades"]] == ["correct", "wrong", "abstained"]
