"""Kaggle Benchmarks runs: headlines, passes, downloads, suites and damaged files."""

import copy
import json
import random
from pathlib import Path

import pytest
from support import cli, codes, outcomes, read_lines, recompute, write_suite

import ledger
from ledger._formats.kaggle.formula import parse_formulas
from ledger._formats.kaggle.rules import written
from ledger._formats.suites.suite import load_suite

CALIBRATION = "(mean(brier_score) - 0.75) / 0.25"
ABSTENTION = "((mean(utility) + 1) / 2 - 0.6) / 0.4"


def run(result, number=1, asked=None, reply="4", task="item", passed=(), error=None, **more):
    """Without `asked`, it made no request."""
    kind = {bool: "booleanResult", dict: "dictResult"}.get(type(result), "numericResult")
    if kind == "numericResult":
        result = {"value": result} if result else {}
    contents = [
        {"parts": [{"text": asked}], "role": "CONTENT_ROLE_USER"},
        {"parts": [{"text": reply}], "role": "CONTENT_ROLE_ASSISTANT", "senderName": "a/m"},
    ]
    requests = [{"id": "r", "contents": contents, "metrics": {"inputTokens": 5}}]
    statuses = ["PASSED" if one else "FAILED" for one in passed]
    return {
        "taskVersion": {"name": task, "versionNumber": 1},
        "modelVersion": {"slug": "a/m"},
        "pyRunId": f"{task}-Run #{number}",
        "state": "BENCHMARK_TASK_RUN_STATE_" + ("ERRORED" if error else "COMPLETED"),
        "errorMessage": error or "",
        "startTime": f"2026-01-01T00:00:{number:02}Z",
        "endTime": f"2026-01-01T00:00:{number:02}.5Z",
        "conversations": [{"id": "c", "requests": requests} if asked else {"id": "c"}],
        "results": [{"type": "AGGREGATED", kind: result}],
        "assertions": [
            {"status": f"BENCHMARK_TASK_RUN_ASSERTION_STATUS_{one}"} for one in statuses
        ],
        **more,
    }


def items(*results):
    return [run(result, n, f"q{n}") for n, result in enumerate(results, 1)]


def save(data, name="top-run_id_Run_1_a_m.run.json"):
    path = Path("download", name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(data, indent=1))
    return path


def save_items(subruns):
    return [save(one, f"item-run_param_id_{n}_a_m.run.json") for n, one in enumerate(subruns)]


def parent(result, subruns, **more):
    return save(run(result, task="top", subruns=subruns, **more))


def check(path, **options):
    return ledger.check(path, ledger.ImportOptions(**options))


def headline(path, **options):
    (score,) = check(path, **options).scores
    return score.status, score.value, score.n


def message(report, code):
    return next(one.message for one in report.problems if one.code == code)


@pytest.mark.parametrize(
    ("folder", "options", "status", "n"),
    [
        ("learningbench-assertions", {}, "match", 8),
        ("learningbench-zero-score", {}, "not-recomputable", None),
        ("metajudge-calibration-gpt54-failures", {}, "not-recomputable", 32),
        ("metajudge-calibration-gpt54-failures", {"formula": CALIBRATION}, "match", 32),
        ("metajudge-abstention-gemma4", {"formula": ABSTENTION}, "not-recomputable", 137),
        ("metajudge-abstention-gemma4", {"formula": ABSTENTION, "scored_pass": 1}, "match", 68),
        ("metajudge-abstention-gemma4", {"formula": ABSTENTION, "scored_pass": 2}, "mismatch", 69),
    ],
)
def test_real_runs(corpus, folder, options, status, n):
    assert headline(corpus / "public/kaggle" / folder, **options)[::2] == (status, n)


def test_the_real_calibration_run_passed_73_items_unasked(corpus):
    report = check(corpus / "public/kaggle/metajudge-calibration-gpt54-failures")
    assert message(report, "no-model-call").startswith("73 of 105")
    assert outcomes(report) == {"ungraded": 73, "scored": 32}


def test_a_headline_waits_for_its_formula():
    path = parent(25, items({"score": 0.5, "note": "x"}, {"score": 0, "ok": True}))
    why = message(check(path), "not-recomputable")
    assert "--formula" in why
    assert why.endswith("The items have: ok, replied, score.")
    done = cli("check", path, "--formula", "mean(score)*100", "--accept-grades", "--json")
    assert done.returncode == 0
    assert "task/headline = mean(score) * 100" in done.stdout
    assert headline(path, formula="mean(score)") == ("mismatch", 0.25, 2)
    assert "no item has a number for x" in message(
        check(path, formula="sum(x)"), "not-recomputable"
    )
    assert headline(path, formula="1 / min(score)")[0] == "not-recomputable"


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("sum(a) / count()", 3),
        ("count(b) - (max(a) - min(a))", -4),
        ("median(abs(a - b.c)) * -2", -3),
        ("round(max(0, min(1, mean(a) / 9)), 2)", 0.33),
        ("sum('two words') + sum(value)", 12),
    ],
)
def test_formulas_compute_and_are_named_as_written(formula, value):
    first, second = {"a": 1, "b": {"c": 3}, "two words": 5}, {"a": 2, "b": {"c": 1}, "value": 7}
    path = parent(value, items(first, second, {"a": 6, "b": 0}))
    assert headline(path, formula=formula)[1] == value
    tree = parse_formulas(formula)[None]
    assert parse_formulas(written(tree))[None] == tree


@pytest.mark.parametrize(
    "formula",
    [
        *("", "0.5", "a", "mean(", "mean(mean(a))", "mean(a) ** 2", "open('x')", "mean(a).b()"),
        *("mean(a) * 1e999", "mean(a) * True", "round(mean(a), mean(a))", "sum(a); sum(b)"),
        *("-" * 900 + "mean(a)", "mean(a)" + "+1" * 900, "mean(a\0)", "import os"),
    ],
    ids=lambda formula: repr(formula[:20]),
)
def test_what_is_no_formula_is_refused(formula):
    with pytest.raises(ledger.LedgerError, match="--formula"):
        check(parent(1, items({"a": 1})), formula=formula)


def test_each_stated_number_takes_its_own_formula():
    path = parent({"acc": 0.5, "n items": 2}, items(True, False))
    report = check(path, formula="acc = mean(result); headline['n items'] = count()")
    assert [one.status for one in report.scores] == ["match", "match"]
    assert codes(check(path, formula="acc = mean(result)")).count("not-recomputable") == 1
    with pytest.raises(ledger.LedgerError, match="does not say which"):
        check(path, formula="mean(result)")


def test_an_empty_result_is_zero():
    assert headline(parent(0, items(0, 0)), formula="mean(result)") == ("match", 0, 2)


def test_a_headline_is_no_evidence_for_itself():
    path = save(run(1, asked="q"))
    for formula in ("mean(result)", "count()"):
        assert headline(path, formula=formula)[0] == "not-recomputable"


@pytest.mark.parametrize(
    ("result", "status"),
    [(0.75, "match"), (False, "match"), (0.8, "not-recomputable"), (True, "not-recomputable")],
)
def test_assertions_give_a_headline_or_decide_nothing(result, status):
    path = save(run(result, asked="q", passed=(1, 1, 0, 1)))
    report = check(path)
    assert (report.scores[0].status, report.runs[0].input_tokens) == (status, 5)
    assert outcomes(report) == {"correct": 3, "wrong": 1}
    subruns = [run(True, 1, "a", passed=[1]), run(False, 2, "b", passed=(1, 0, 1))]
    assert headline(parent(result, subruns))[0] == status
    assert headline(parent(result, items(7), asked="q", passed=(1, 1, 0, 1)))[0] == status


def test_a_pass_without_a_request_is_never_correct():
    subruns = [run(True, 1, "q"), run(True, 2), run(1, 3, task="other"), run(False, 4)]
    report = check(parent(0.75, subruns), formula="mean(result)")
    assert report.scores[0].status == "match"
    assert outcomes(report) == {"correct": 1, "ungraded": 2, "scored": 1}
    assert message(report, "no-model-call").startswith("2 of 4")
    for alone in (run(True), run(1, passed=[1])):
        report = check(save(alone))
        assert (outcomes(report), "no-model-call" in codes(report)) == ({"ungraded": 1}, True)


def test_a_filled_in_pass_is_no_result_among_scores():
    path = parent(0.5, items(0.5, True))
    assert headline(path, formula="mean(result)") == ("match", 0.5, 1)
    assert "correct" not in outcomes(check(path))


def test_passes_are_told_apart_around_failures():
    results = [{"id": 1.0, "s": 1}, True, {"id": 1.0, "s": 0}, {"id": 2.0, "s": 0}]
    subruns = [run(one, n, n != 2 and f"q{n % 2}") for n, one in enumerate(results, 1)]
    path = parent(1, subruns[::-1])
    assert headline(path, formula="mean(s)", scored_pass=1) == ("match", 1, 1)
    assert headline(path, formula="mean(s)", scored_pass=2) == ("mismatch", 0, 2)
    assert "--pass" in message(check(path, formula="mean(s)"), "not-recomputable")
    with pytest.raises(ledger.LedgerError, match="holds 2 passes"):
        check(path, scored_pass=3)


def test_prompts_show_passes_but_one_duplicate_does_not():
    def asking(prompts):
        return parent(1, [run(n < 2, n, one) for n, one in enumerate(prompts)])

    assert headline(asking("abba"), formula="mean(result)", scored_pass=1) == ("match", 1, 2)
    assert headline(asking("abca"), formula="mean(result)", scored_pass=1) == ("mismatch", 0.5, 4)


def test_item_files_are_never_counted_twice():
    subruns = items(True, False)
    files = [parent(0.5, subruns), *save_items(subruns)]
    task = save({"versionNumber": 1, "name": "top"}, "top.task.json")
    save({"steps": []}, "item-run_param_id_0_a_m.atif.json")
    for named in ("download", files, files[::-1], files[1], files[1:]):
        report = check(named, formula="mean(result)")
        assert [(one.status, one.n) for one in report.scores] == [("match", 2)]
        assert codes(report) == ["stored-grades"]
    with pytest.raises(ledger.LedgerError, match=r"holds no results.*top-run_id"):
        check(task)
    save_items(items(False))
    assert codes(check("download"), "error") == ["item-file-differs"]
    with pytest.raises(ledger.LedgerError, match="occurs twice"):
        check(parent(0.5, subruns * 2))


def test_item_files_without_a_parent_are_one_run():
    save_items([*items(True, False), run(True, 3)])
    assert headline("download") == ("unreported", 0.5, 3)
    assert "no-parent-run" in codes(check("download"), "unchecked")


@pytest.mark.parametrize("listed", [True, False])
def test_a_merge_takes_its_transcripts_from_beside_it(listed):
    save_items(subruns := items(True, False))
    kept = ("taskVersion", "modelVersion", "pyRunId", "state", "results")
    stubs = [{key: one[key] for key in kept} for one in subruns if listed]
    merged = run(0.5, subruns=stubs, conversations=[], pyRunId="item-Run aggregated")
    save({**merged, "endTime": subruns[-1]["endTime"]}, "item-Run_aggregated.run.json")
    assert headline("download", formula="mean(result)") == ("match", 0.5, 2)
    assert outcomes(check("download")) == {"correct": 1, "wrong": 1}


def test_cached_results_decide_no_mismatch():
    cached = run(True, 2, conversations=[], startTime="")
    report = check(parent(1, [*items(True), cached]), formula="sum(result)")
    assert report.scores[0].status == "not-recomputable"
    assert "no-transcript" in codes(report)
    assert outcomes(report) == {"correct": 1, "scored": 1}


def test_an_errored_run_states_no_score():
    report = check(parent(False, [*items(True), run(False, 2, error="503")], error="boom"))
    assert report.scores[0].reported is None
    assert "run-not-completed" in codes(report, "unchecked")
    assert outcomes(report) == {"correct": 1, "error": 1}


def test_a_ledger_gives_the_same_scores_and_keeps_text_in_its_place(book):
    result = {"id": "two words", "s": 0.5, "gold_answer": 31337, "note": "PRIVATE", "topic": "t"}
    failed = run(False, 2, error="401 api_key=FAKE-KEY-123")
    path = parent(0.5, [run(result, 1, "PRIVATE"), failed])
    ledger.import_logs(book, path, ledger.ImportOptions(formula="mean(s)", tags=["topic"]))
    assert [(one.status, one.value) for one in recompute(book).scores] == [("match", 0.5)]
    lines = read_lines(book)
    assert not any(b"FAKE-KEY-123" in line for line in lines)
    for secret in (b"PRIVATE", b'gold_answer":31337', b"two words"):
        assert 1 <= sum(secret in line for line in lines) <= 2
    assert any(b'"tags":{"topic":"t"}' in line for line in lines)


def answered(item, answer, number, asked=None):
    text = json.dumps({"answer": answer, "confidence": 0.5})
    return run({"item_id": item, "text": text}, number, asked or item, json.dumps(text))


def test_raw_replies_are_scored_by_a_suite(book):
    suite = write_suite(4)
    subruns = [answered("q0", "4", 1), answered("q1", "ESCALATE", 2), run(True, 3, "q2", "5")]
    path = parent({"items": 4}, [*subruns, run(False, 4, error="503")])
    report = check(path, suite=suite)
    assert outcomes(report) == {"correct": 1, "abstained": 1, "wrong": 1, "missing": 1}
    assert {one.status for one in report.scores} == {"incomplete"}
    assert {"missing-samples", "unidentified-subruns"} == set(codes(report))
    ledger.import_logs(book, path, ledger.ImportOptions(suite=suite))
    assert outcomes(recompute(book)) == outcomes(report)
    assert any(b'"suite":{"sha256"' in line for line in read_lines(book))


@pytest.mark.parametrize("version", ["evidence-flip@1", "evidence-flip@2"])
def test_a_shipped_suite_is_taken_in_the_version_that_was_sent(book, version):
    suite = load_suite(version)
    sent = " ".join(part["content"] for part in suite.prompt(suite.items[0], 1).messages)
    path = parent(0, [answered(suite.items[0].id, "4", 1, sent)])
    ledger.import_logs(book, path, ledger.ImportOptions(suite="evidence-flip"))
    assert [run.body["suite"]["sha256"] for run in book.records(kind="run")] == [suite.sha256]


def test_a_suite_scores_every_pass_or_one():
    suite, path = write_suite(1), parent(0, [answered("q0", "4", 1), answered("q0", "5", 2)])
    report = check(path, suite=suite)
    assert (outcomes(report), codes(report)) == ({"correct": 1, "wrong": 1}, [])
    assert outcomes(check(path, suite=suite, scored_pass=2)) == {"wrong": 1}


def test_a_suite_does_not_score_other_items():
    suite = write_suite(1)
    with pytest.raises(ledger.LedgerError, match=r"entry 1: the suite .* has no item 'q9'"):
        check(parent(0, [answered("q9", "4", 1)]), suite=suite)
    report = check(parent(0, [answered("q0", "4", 1, "another question")]), suite=suite)
    assert codes(report, "unchecked") == ["prompt-differs"]


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_damaged_runs_are_refused_or_read():
    whole = run(0.5, task="top", passed=[1], subruns=[answered("q0", "4", 1), run(0.5, 2, "q1")])
    strange = [None, True, -1, 1e308, 10**400, float("nan"), "", "\ud83d", "NaN", [], [1], {}]
    chance, suite, refused = random.Random(0), write_suite(2), 0
    for turn in range(150):
        holder, key = chance.choice(list(places(data := copy.deepcopy(whole))))
        holder[key] = chance.choice(strange)
        try:
            check(save(data), **[{}, {"formula": "mean(result)"}, {"suite": suite}][turn % 3])
        except ledger.LedgerError as error:
            refused += "run.json" in str(error)
    assert refused > 50
    path = save(whole)
    path.write_text(path.read_text()[:-200])
    with pytest.raises(ledger.LedgerError, match=r"line [0-9]+: it is not valid JSON"):
        check(path)
