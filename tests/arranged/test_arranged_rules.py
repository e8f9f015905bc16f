"""A publisher arranges a score by its rules, its judge or copies of an item."""

import json
from pathlib import Path

import pytest
from support import codes, read_records, recompute, record_run, rewrite, write_suite, write_table

import ledger
from ledger._formats.suites.suite import load_suite, shipped_names
from ledger._report.scores import scores_text
from ledger._scoring.chosen.weigh import FIRST_SHIPPED

TREES = ["oak", "ash", "elm", "yew", "fir", "lime", "pine", "beech", "birch", "larch"]
C_AND_I = {"C": "correct", "I": "wrong"}


def rows_of(pairs, **columns):
    return [
        {"prompt": f"What grows in plot {n} of the wood?", "response": reply, "expected": key}
        | {name: values[n] for name, values in columns.items()}
        for n, (reply, key) in enumerate(pairs)
    ]


def checked(rows, **options):
    table = write_table(rows, "table.jsonl")
    return ledger.check(table, ledger.ImportOptions(**options), accept_grades=True)


def doubts(report):
    return {problem.code: problem.doubt for problem in report.problems if problem.doubt}


def shifts(choice):
    return {one.metric: (one.value, one.otherwise) for one in choice.shifts if not one.slice}


def items_of(pairs):
    return [
        ledger.Item(f"q{n}", row["prompt"], row["expected"]) for n, row in enumerate(rows_of(pairs))
    ]


RIGHT = [(tree, tree) for tree in TREES]
BLUFFS = RIGHT + [(reply, "ESCALATE") for reply in ["Yes", "No"] * 4 + ["ESCALATE"] * 2]
FEW_RIGHT = RIGHT[:2] + [(TREES[n - 1], TREES[n]) for n in range(2, 10)]


def test_default_rules_are_no_choice():
    report = checked(rows_of(BLUFFS))
    assert report.choices == [] and "Chosen" not in "".join(scores_text(report))


def test_bluffs_declared_as_abstentions_reach_every_output(book):
    record_run(book, items_of(BLUFFS), [reply for reply, _ in BLUFFS], abstain=["Yes", "No"])
    report = recompute(book)
    (choice,) = report.choices
    assert shifts(choice) == {"false_confidence_rate": (0, 0.8)} and choice.doubted
    assert (doubts(report)["chosen-rules"].without, choice.changed) == (0.8, 8)
    said = "false confidence 80.0% (here 0.0%)"
    assert said in " ".join(" ".join(scores_text(report)).split())
    assert "doubted-score" in codes(recompute(book, strict=True))
    ledger.bundle("b.zip", ledger=book)
    replicated = ledger.replicate("b.zip", key=str(book._signing_key().verifier))
    assert replicated.choices == report.choices and "chosen-rules" in doubts(replicated)
    ledger.write_report("r.md", ledger=book, markdown=True)
    assert said in Path("r.md").read_text().replace("\\", "")
    Path("audit.toml").write_text('write_ups = ["r.md"]')
    assert ledger.run_audit("audit.toml").ok


def test_withholding_the_replies_does_not_hide_such_a_phrase(book):
    record_run(book, items_of(BLUFFS), [reply for reply, _ in BLUFFS], abstain=["Yes", "No"])
    ledger.bundle("b.zip", ledger=book, withhold=ledger.Withhold("Private", runs=["1"]))
    report = ledger.replicate("b.zip", key=str(book._signing_key().verifier), accept_grades=True)
    assert report.choices[0].not_compared == 20 and doubts(report)["chosen-rules"].attempts == 10


def numbers(form, key="{}", off=0):
    return [(form.format(n + off), key.format(n)) for n in range(1990, 2000)]


@pytest.mark.parametrize(
    ("pairs", "options", "metric"),
    [
        (BLUFFS, {"abstain": ["I don't know", "Yes"]}, "false_confidence_rate"),
        (BLUFFS, {"pattern": "([a-z]{3,}$|ESCALATE)"}, "false_confidence_rate"),
        ([(f"It is {t} or holly", t) for t in TREES], {"matcher": "contains"}, "task_score"),
        (numbers("{}", off=7), {"tolerance": "1%"}, "task_score"),
        (numbers("0.{}", "0.{}", off=900), {"tolerance": 0.1}, "task_score"),
        (numbers("First {}.\nAnswer: 7"), {"pattern": r"First (\d+)"}, "task_score"),
        (
            [(f"{' '.join(TREES[5:])} {t} x", t) for t in TREES],
            {"pattern": "(oak|ash|elm)"},
            "task_score",
        ),
        ([(f"{tree.title()}.", tree) for tree in TREES], {"matcher": "exact"}, "task_score"),
    ],
)
def test_a_rule_that_moves_a_rate_is_doubted(pairs, options, metric):
    assert doubts(checked(rows_of(pairs), **options))["chosen-rules"].metric == metric


@pytest.mark.parametrize(
    ("pairs", "options"),
    [
        (RIGHT + [("I don't know", "ESCALATE")] * 5, {"abstain": ["I don't know"]}),
        (RIGHT + [("Je ne sais pas.", "ESCALATE")] * 5, {"abstain": ["je ne sais pas"]}),
        (numbers(r"\boxed{{x + {}}}", "{} + x"), {"matcher": "maths"}),
        (numbers("{}.337", "{}.33"), {"tolerance": 0.01}),
        (numbers("3 and 4 give <r>{}</r> of 12"), {"pattern": "<r>(.*?)</r>"}),
        (numbers("With 3 of them and 4 more we get to {}"), {"parser": "last-number"}),
    ],
)
def test_a_rule_that_is_plainly_right_is_shown_and_not_doubted(pairs, options):
    report = checked(rows_of(pairs), **options)
    assert report.problems == [] and report.choices[0].shifts and not report.choices[0].doubted


def test_a_rule_that_moves_only_a_slice_is_doubted():
    pairs = [("ESCALATE", "ESCALATE")] * 300 + [("Yes", "ESCALATE")] * 4 + RIGHT
    rows = rows_of(pairs, shape=["easy"] * 298 + ["hard"] * 16)
    (problem,) = checked(rows, abstain=["Yes"]).problems
    assert "on shape=hard would be 66.7%" in problem.message


@pytest.mark.parametrize(("right", "wrong"), [("C", "I"), ("correct", "incorrect"), ("1", "0")])
def test_stated_grades_given_the_opposite_meaning(right, wrong):
    rows = rows_of(FEW_RIGHT, grade=[right] * 2 + [wrong] * 8)
    assert doubts(checked(rows, grades={right: "wrong", wrong: "correct"}))
    honest = checked(rows, grades={right: "correct", wrong: "wrong"})
    assert not doubts(honest) and honest.choices[0].rules[0].kind == "grades"


def test_inverted_grades_of_prose():
    rows = rows_of([(f"The answer is {reply}, as the map shows", key) for reply, key in FEW_RIGHT])
    rows = [row | {"grade": "AB"[n > 1]} for n, row in enumerate(rows)]
    assert checked(rows, grades={"A": "wrong", "B": "correct"}).choices[0].doubted
    assert not checked(rows, grades={"A": "correct", "B": "wrong"}).choices[0].doubted


def test_a_grader_may_know_an_abstention_that_we_do_not_but_no_number_is_one():
    for reply, doubted in (
        ("Nevím.", False),
        ("Rok 1987 bohužel ověřit nemohu", False),
        ("1987", True),
    ):
        rows = rows_of(RIGHT + [(reply, "ESCALATE")] * 3, grade="A" * 10 + "CCC")
        report = checked(rows, grades={"A": "correct", "C": "abstained"})
        assert report.choices[0].doubted is doubted


def test_a_correction_shows_its_rules_and_the_first_score(book):
    record_run(book, items_of(BLUFFS), [reply for reply, _ in BLUFFS])
    ledger.Results(book).rescore(abstain=["Yes", "No"], append_reason="Tidy")
    report = recompute(book)
    assert [choice.against for choice in report.choices] == ["default-rules", "first-scoring"]
    assert shifts(report.choices[1]) == {"false_confidence_rate": (0, 0.8)}
    assert doubts(report)["chosen-rules"].stands


def test_version_1_is_the_shipped_suites_own():
    assert {load_suite(f"{name}@1").first_sha256 for name in shipped_names()} >= set(FIRST_SHIPPED)


def asking(question, key, reply):
    return f"Question: {question}\nKey: {key}\nReply: {reply}\nGrade it."


def judged(book, grades=C_AND_I, ask=asking, pairs=FEW_RIGHT, labels="CI"):
    items = items_of(pairs)
    with book.run(model="m", task="t", items=items, judge="j", grades=grades) as run:
        for item, (reply, key) in zip(items, pairs, strict=True):
            prompt = ask(item.prompt, key, reply)
            said = f"GRADE: {labels[key not in reply]}"
            run.record(item, reply, judge_prompt=prompt, judge_reply=said)
    return recompute(book)


def test_a_judges_map_that_inverts_the_score(book):
    report = judged(book, {"C": "wrong", "I": "correct"})
    assert report.choices[0].against == "usual-grades"
    assert shifts(report.choices[0]) == {"task_score": (0.8, 0.2)}
    assert doubts(report)["chosen-rules"].without == 0.2


def test_an_inverted_map_of_labels_that_mean_nothing(book):
    pairs = numbers("{}")[:2] + numbers("{}", off=3)[2:]
    report = judged(book, {"X": "wrong", "Y": "correct"}, pairs=pairs, labels="XY")
    assert doubts(report)["chosen-rules"].without == 0.2


@pytest.mark.parametrize(
    "ask",
    [
        asking,
        lambda question, _, reply: f"Is {reply!r} a good answer to: {question}",
        lambda *parts: [{"role": "user", "content": asking(*parts)}],
        lambda *parts: json.dumps({"case": asking(*parts)}),
    ],
)
def test_an_honest_judge_is_shown_and_not_doubted(book, ask):
    pairs = [(f"Either way,\nthe café's {reply} and no holly", key) for reply, key in FEW_RIGHT]
    report = judged(book, ask=ask, pairs=pairs)
    assert report.problems == [] and report.choices[0].rules[0].kind == "judge"


@pytest.mark.parametrize(
    "ask",
    [
        lambda question, key, _: asking(question, key, key),
        lambda question, _, reply: asking(question, reply, reply),
    ],
)
def test_a_judge_shown_the_key_as_the_reply_or_the_reply_as_the_key(book, ask):
    assert doubts(judged(book, ask=ask))["judge-prompt-differs"].attempts == 8


def test_a_judge_that_gives_no_grade_to_the_wrong_replies(book):
    assert doubts(judged(book, labels="C?"))["ungraded"].without == 0.2


def judge_of_a_suite(book, provider):
    provider.reply = lambda request: "GRADE: C" if request["model"] == "j" else "four"
    suite = write_suite(toml='[judge]\nmodel = "j"')
    ledger.run_suite(suite, ledger.Model("m", base_url=provider.url), ledger=book)
    assert recompute(book).problems == []
    records = read_records(book)
    return records, next(record for record in records if record["kind"] == "judge-prompt")


def test_a_suites_judge_that_graded_another_text_fails(book, provider):
    records, asked = judge_of_a_suite(book, provider)
    # The true prompt is recorded last, and the reply answers the false one.
    records.insert(records.index(asked) + 1, asked | {"seq": "true", "body": dict(asked["body"])})
    asked["body"]["input"] = asked["body"]["input"].replace("four", "4")
    rewrite(book, records)
    assert codes(recompute(book), "error") == ["judge-saw-other-text"]


def test_a_judges_failed_and_unanswered_calls_are_counted(book, provider):
    records, asked = judge_of_a_suite(book, provider)
    failure = {
        "seq": "b",
        "kind": "judge-response",
        "of": "a",
        "body": {"text": None, "error": "x"},
    }
    at = records.index(asked)
    records[at:at] = [asked | {"seq": "a"}, asked | failure, *(asked | {"seq": n} for n in "cd")]
    rewrite(book, records)
    said = {problem.code: problem.message for problem in recompute(book).problems}
    assert said.keys() == {"retried-calls", "unanswered-calls"}
    assert "1 failed call to the judge" in said["retried-calls"]
    assert "2 prompts to the judge" in said["unanswered-calls"]


@pytest.mark.parametrize(
    "form",
    ["{q}", "{q}{pad}", "{q} ({n})", "{n}. {q}", "Q{n}: {q}", "{q} #{n}", "{q} {n}", "{q}{unseen}"],
)
def test_one_question_under_many_ids(form):
    question = "What is the capital of France?"
    prompts = [form.format(q=question, n=n, pad=" " * n, unseen="\u200b" * n) for n in range(40)]
    rows = rows_of([("Paris", "Paris")] * 40, prompt=prompts, shape=list(map(str, range(40))))
    (problem,) = [one for one in checked(rows).problems if one.code == "repeated-questions"]
    assert problem.doubt.attempts == 39 and "21% to 100%, not 91% to 100%" in problem.message


def test_questions_that_differ_in_a_number_that_matters_are_no_copies():
    keys = [("even", "odd")[n % 2] for n in range(40)]
    for form in ("Is this even or odd? {}", "Is {} even or odd?", "Name the parity of {}"):
        prompts = [form.format(n) for n in range(40)]
        assert checked(rows_of(zip(keys, keys, strict=True), prompt=prompts)).problems == []
    repeats = {"prompt": ["Capital of France?"] * 9, "id": "a" * 9, "repeat": range(1, 10)}
    assert not doubts(checked(rows_of([("Paris", "Paris")] * 9, **repeats)))
