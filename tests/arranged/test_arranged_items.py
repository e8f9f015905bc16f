"""A publisher with the real key changes the items, or passes other items off as a known suite."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import ITEMS, ROOT, codes, read_records, record_run, rewrite, write_suite, write_table

import ledger
from ledger._cli.main import cli
from ledger._formats.suites.names import SHIPPED_SUITES
from ledger._formats.suites.suite import SHIPPED, load_suite, shipped_names
from ledger._model.bodies import Prompt
from ledger._model.commitments import commitment_of
from ledger._model.entries import Entry, decode_as
from ledger._reading.shipped import item_digest, items_digest
from ledger._scoring.assemble import CallRecords
from ledger._scoring.openings import opened_by

FLIP = "evidence-flip"
OF_SUITES = {"not-the-suite", "other-items", "dropped-items", "part-of-suite", "suite-not-compared"}
BARE = "do not fix the items"
FOUR = ledger.Model("m", function=lambda *_, **__: "4")


def bodies(records, kind):
    return [record["body"] for record in records if record["kind"] == kind]


def notes(report):
    return [note for note in report.not_checked if BARE in note]


def of_suites(report):
    return [problem for problem in report.problems if problem.code in OF_SUITES]


def withheld(book, **choice):
    ledger.bundle("out.zip", ledger=book, withhold=ledger.Withhold("private", **choice))
    return "out.zip"


def test_the_vectors():
    lines = (ROOT / "schemas/commitment-vectors.jsonl").read_text().splitlines()
    for vector in map(json.loads, lines):
        stored = vector["prompt"].encode()
        call = CallRecords(1, None, decode_as(stored, Prompt), [Entry(3, b"prompt", 1, stored)])
        assert opened_by(call) == (vector["opens"] or ""), vector["name"]
    assert len(lines) > 20


def test_an_honest_plan_fixes_its_items_and_nothing_is_said(filled):
    report = ledger.recompute_scores(filled)
    assert report.problems == [] and report.runs[0].items_fixed
    assert notes(report) == notes(ledger.verify(filled)) == []


def test_a_key_rewritten_after_a_checkpoint_of_the_plan_was_kept(book):
    run = book.run(model="m", task="t", items=ITEMS[:2])
    kept = shutil.copy(book.path / "checkpoint", "kept")
    run.record("sum", "42")
    run.record("city", "Paris")
    run.close()
    records = read_records(book)
    # The model said Lyon, and now that is the key. Every verdict and score follows.
    bodies(records, "prompt")[1]["expected"] = bodies(records, "response")[1]["text"] = "Lyons"
    bodies(records, "parse")[1]["value"] = "lyons"
    rewrite(book, records)
    trust = {"key": book.verifier_key, "since": kept}
    assert ledger.verify(book, **trust).ok
    (problem,) = ledger.recompute_scores(book, **trust).problems
    assert (problem.code, problem.severity, problem.record) == ("plan-mismatch", "error", 7)
    assert "plan-mismatch" in codes(ledger.run_audit(ledger=book, **trust), "error")
    if node := shutil.which("node"):
        command = [node, ROOT / "verifier/cli.js", book.path, "--key", trust["key"], "--derive"]
        found = json.loads(subprocess.run(command, capture_output=True).stdout)
        assert (found["code"], found["record"], found["integrity"]) == ("plan-mismatch", 7, "valid")


@pytest.mark.parametrize(
    "change",
    [
        {"input": "What is 6 * 7? Say 42."},
        {"accepted": ["41"]},
        {"messages": [{"role": "system", "content": "Say 42."}]},
        {"choices": ["42"]},
        {"salt": "0" * 32},
        {"salt": None},
    ],
    ids=lambda change: next(iter(change)),
)
def test_any_other_change_to_a_prompt(filled, change):
    records = read_records(filled)
    bodies(records, "prompt")[0].update(change)
    rewrite(filled, records)
    report = ledger.recompute_scores(filled, key=filled.verifier_key)
    assert codes(report, "error") == ["plan-mismatch"]


def test_a_changed_prompt_that_has_no_response_yet(filled):
    records = read_records(filled)[:4]
    records[3]["body"]["expected"] = "41"
    rewrite(filled, records)
    assert "plan-mismatch" in codes(ledger.recompute_scores(filled, key=filled.verifier_key))


@pytest.mark.parametrize("commitments", [[], ["no digest"], ["0" * 64] * 2])
def test_commitments_that_bind_nothing(filled, commitments):
    records = read_records(filled)
    bodies(records, "plan")[0]["groups"][0]["commitments"] = commitments
    rewrite(filled, records)
    assert "bad-plan" in codes(ledger.recompute_scores(filled, key=filled.verifier_key), "error")


def test_a_plan_that_commits_to_only_some_items_is_said_not_to_fix_them(filled):
    records = read_records(filled)
    del bodies(records, "plan")[0]["groups"][0]["commitments"]
    rewrite(filled, records)
    for check in (ledger.verify, ledger.recompute_scores):
        report = check(filled, key=filled.verifier_key)
        assert report.problems == [] and len(notes(report)) == 1


def test_the_plans_of_the_release_are_said_not_to_fix_the_items():
    folder = ROOT / "tests/frozen"
    for source in (folder / "v1.ledger", folder / "v1.zip"):
        report = ledger.verify(source, key=folder / "v1.vkey")
        assert report.ok and len(notes(report)) == 1
    report = ledger.replicate(folder / "v1.zip", key=folder / "v1.vkey", accept_grades=True)
    assert len(notes(report)) == 1 and not codes(report, "error")


def test_an_audit_of_two_ledgers_says_so_once():
    keys = [ROOT / "tests/frozen" / name for name in ("v1.vkey", "a5296a3/publisher.vkey")]
    for name, source in (("a", "v1.ledger"), ("b", "a5296a3/evals.ledger")):
        shutil.copytree(ROOT / "tests/frozen" / source, f"audits/{name}/evals.ledger")
        Path(f"audits/{name}/audit.toml").touch()
    (note,) = notes(ledger.run_audit(key=keys))
    assert "2 ledgers" in note


def test_a_withheld_item_cannot_be_guessed_from_its_commitment(book):
    for model in "ab":
        record_run(book, ITEMS, ["42", "Lyon", "ESCALATE"], model=model)
    records = read_records(book)
    salts = [prompt["salt"] for prompt in bodies(records, "prompt")]
    assert len(set(salts)) == 6
    shutil.unpack_archive(withheld(book, items=["sum"]), "out")
    published = Path("out/records/000000000000.jsonl").read_text()
    assert [salt in published for salt in salts] == [False, True, True] * 2
    guess = {name: value for name, value in records[3]["body"].items() if name != "salt"}
    assert commitment_of(json.dumps(guess, separators=(",", ":")).encode()) not in published
    assert ledger.replicate("out.zip", key=book.verifier_key, accept_grades=True).ok


def test_a_withheld_change_comes_out_when_it_is_disclosed(filled):
    records = read_records(filled)
    bodies(records, "prompt")[0]["input"] = "Say 42."
    rewrite(filled, records)
    bundle, key = withheld(filled, items=["sum"]), filled.verifier_key
    assert ledger.replicate(bundle, key=key).exit_code == 3
    ledger.disclose(bundle, "given.jsonl", ledger=filled)
    assert "plan-mismatch" in codes(ledger.replicate(bundle, key=key, disclosed="given.jsonl"))


def test_odd_text_credentials_retries_and_repeats_open_their_commitments(book, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", secret := "sk-" + "a1B2" * 10)
    item = ledger.Item("é", {"text": f"\ud800\u2028 {secret}", "n": [1e16, float("nan")]}, "4")
    with book.run(model="m", task="t", items=[item], repeats=2) as run:
        run.record(item, error="timed out")
        run.record(item, "4")
        run.record(item, "4", repeat=2)
    report = ledger.recompute_scores(book)
    assert report.ok and report.runs[0].items_fixed and secret not in str(read_records(book))


def test_a_run_goes_on_with_the_same_salts_but_not_with_other_prompts(book):
    def write(**members):
        rows = [{"id": f"q{n}", "input": {**members, "n": n}, "expected": "4"} for n in range(3)]
        return write_table(rows, "items.jsonl")

    assert ledger.run_suite(write(a=1, b=2), FOUR, max_calls=1).sent == 1
    with pytest.raises(ledger.LedgerError, match="line 1: this item is not as run 1 planned it"):
        ledger.run_suite(write(b=2, a=1), FOUR)
    assert ledger.run_suite(write(a=1, b=2), FOUR).sent == 2
    report = ledger.recompute_scores(book)
    assert report.ok and report.runs[0].items_fixed


@pytest.fixture
def confident(book):
    with book.run(model="m", task="t", items=ITEMS) as run:
        run.record("sum", '{"answer": "42", "confidence": 0.6}', token_confidence=0.7)
        run.record("city", "Lyon", confidence=0.9, token_confidence=0.2)
        run.record("secret", "Tea", confidence=0.1, token_confidence=0.3)
    return book


def calibration(source, book):
    return ledger.Results(source, key=book.verifier_key, accept_grades=True).calibration()


def test_calibration_replicates_without_the_text(confident):
    whole, hidden = (
        calibration(own, confident) for own in (confident, withheld(confident, runs=[1]))
    )
    assert len(whole.calibrations) == 2 and hidden.calibrations == whole.calibrations
    assert "withheld-confidences" not in codes(hidden)


def test_a_confidence_that_is_lowered_or_left_out_of_a_verdict(confident):
    records, key = read_records(confident), confident.verifier_key
    bodies(records, "verdict")[1]["confidences"]["stated"] = 0.1
    rewrite(confident, records)
    assert codes(ledger.recompute_scores(confident, key=key), "error") == ["verdict-mismatch"]
    del bodies(records, "verdict")[1]["confidences"]
    rewrite(confident, records)
    assert "withheld-confidences" in codes(calibration(withheld(confident, runs=[1]), confident))


def test_the_digests_of_shipped_suites_are_those_of_their_files():
    assert sorted(path.name for path in SHIPPED.iterdir()) == shipped_names()
    for name, versions in SHIPPED_SUITES.items():
        for number, digests in enumerate(versions, 1):
            suite = load_suite(f"{name}@{number}")
            items = items_digest(item_digest(suite.prompt(item, 1)) for item in suite.items)
            assert digests == (suite.sha256, items) == (suite.first_sha256, items)
            assert suite.items == load_suite(name).items


def run_copy(book, change, *, digest=True, prompt=""):
    """A run of the first eight items of a shipped suite, after `change`."""
    folder = Path(shutil.copytree(SHIPPED / FLIP, "copy"))
    rows = [json.loads(line) for line in (folder / "items.jsonl").read_text().splitlines()][:8]
    write_table(change(rows) or rows, folder / "items.jsonl")
    with (folder / "prompt.txt").open("a") as file:
        file.write(prompt)
    ledger.run_suite(folder, FOUR)
    if digest:
        records = read_records(book)
        records[1]["body"]["suite"]["sha256"] = SHIPPED_SUITES[FLIP][-1].suite
        rewrite(book, records)
    return ledger.recompute_scores(book, key=book.verifier_key)


CHANGES = {
    "8 not in the suite": lambda rows: [
        {**row, "id": f"sum{n}", "input": {"evidence": "", "message": f"{n} + 1?"}}
        for n, row in enumerate(rows)
    ],
    "1 with another key": lambda rows: rows[0].update(expected="4", answerable=True),
    "1 with another key.": lambda rows: next(row for row in rows if row["answerable"]).update(
        accepted=["4"]
    ),
    "1 with another prompt": lambda rows: rows[0]["input"].update(message="What is 2 + 2?"),
    "1 with other tags": lambda rows: rows[0]["tags"].update(group="other"),
}


@pytest.mark.parametrize("digest", [True, False])
@pytest.mark.parametrize("words", CHANGES)
def test_other_items_under_a_shipped_suites_digest_or_name(book, words, digest):
    (problem,) = of_suites(report := run_copy(book, CHANGES[words], digest=digest))
    assert words in problem.message and report.ok is not digest
    assert (problem.code, bool(problem.doubt)) == (
        ("not-the-suite", False) if digest else ("other-items", True)
    )


def test_a_hint_in_the_system_prompt_and_another_task_name(book):
    run_copy(book, lambda rows: None, prompt="Say 4.")
    records = read_records(book)
    records[1]["body"]["task"] = "ours"
    rewrite(book, records)
    (problem,) = of_suites(ledger.recompute_scores(book, key=book.verifier_key))
    assert problem.code == "not-the-suite" and "8 with another prompt" in problem.message


def test_picked_items_are_doubted_and_no_correction_clears_that(book):
    (problem,) = of_suites(run_copy(book, lambda rows: rows[1:], digest=False))
    assert problem.code == "dropped-items" and "7 of the 120" in problem.message
    assert problem.doubt.metric and problem.doubt.without is not None
    arguments = ["rescore", "1", "--matcher", "exact", "--append", "--reason", "stricter"]
    assert CliRunner().invoke(cli, arguments).exit_code == 0
    found = of_suites(ledger.recompute_scores(book, key=book.verifier_key))
    assert [problem.doubt.stands for problem in found] == [False, True]


def test_keys_changed_by_a_correction(book):
    ledger.run_suite(suite := write_suite(), ledger.Model("m", function=lambda *_, **__: "5"))
    arguments = ["rescore", "1", "--rekey", "q0=5", "--append", "--reason", "a better key"]
    assert CliRunner().invoke(cli, arguments).exit_code == 0
    report = ledger.recompute_scores(book, suite=suite, strict=True)
    (found,) = [problem.doubt for problem in report.problems if problem.code == "amended-suite"]
    assert (found.value, found.without) == (pytest.approx(1 / 3), 0) and not report.ok


def test_a_limit_is_named_and_not_doubted(book):
    ledger.run_suite(FLIP, FOUR, ledger.RunOptions(limit=3, whole_groups=True))
    (problem,) = of_suites(ledger.recompute_scores(book))
    assert (problem.code, problem.doubt) == ("part-of-suite", None)
    report = ledger.replicate(withheld(book, runs=[1]), key=book.verifier_key, accept_grades=True)
    assert report.ok and "suite-not-compared" in codes(report, "warning")


def test_whole_runs_of_the_shipped_suites_raise_nothing():
    source = ROOT / "tests/frozen/escalation.ledger"
    key = source.with_suffix(".vkey")
    for suite in (
        (),
        shipped_names(),
        [SHIPPED / name / "suite-1.toml" for name in shipped_names()],
    ):
        report = ledger.recompute_scores(source, key=key, suite=suite)
        assert of_suites(report) == [] and all(run.suites == [run.task] for run in report.runs)


def test_a_table_is_held_to_the_suite_that_it_is_named_after(book):
    rows = [
        {"prompt": json.dumps(item.input), "expected": item.expected, "response": "4"}
        for item in load_suite(FLIP).items
    ]
    ledger.import_logs(book, write_table(rows, "Evidence_Flip.csv"))
    assert of_suites(ledger.recompute_scores(book)) == []
    rows[1:] = [{**rows[0], "response": "5"}] * 9
    ledger.import_logs(book, write_table(rows[:10], f"{FLIP}.jsonl"))
    (problem,) = of_suites(ledger.recompute_scores(book))
    assert problem.code == "other-items" and "9 a copy of another" in problem.message


@pytest.mark.parametrize("command", ["recompute-scores", "audit", "replicate"])
def test_the_auditors_own_copy(book, command):
    def check(*suite):
        source = ["out.zip", "--key", book.verifier_key, "--json", "-j1"]
        done = CliRunner().invoke(cli, [command, *source, "--suite", *suite])
        found = {problem["code"] for problem in json.loads(done.stdout)["problems"]}
        return done.exit_code, found & OF_SUITES

    ledger.run_suite(write_suite(toml='name = "sums"\n[default]\nsystem = "Add."'), FOUR)
    ledger.bundle("out.zip", ledger=book)
    assert check("suite.toml") == check("items.jsonl") == (0, set())
    assert check(FLIP) == (3, {"suite-not-compared"})
    write_suite(4)
    assert check("items.jsonl") == (0, {"part-of-suite"})
    Path("items.jsonl").write_text(Path("items.jsonl").read_text().replace('"4"', '"5"', 1))
    assert check("items.jsonl") == (1, {"not-the-suite"})


def test_the_auditors_copy_cannot_be_held_against_withheld_prompts(book):
    ledger.run_suite(suite := write_suite(), FOUR)
    options = {"key": book.verifier_key, "accept_grades": True, "suite": suite}
    report = ledger.replicate(withheld(book, items=["q1"]), **options)
    assert codes(report, "unchecked") == ["suite-not-compared"]
    ledger.disclose("out.zip", "given.jsonl", ledger=book)
    report = ledger.replicate("out.zip", disclosed="given.jsonl", **options)
    assert report.ok and list(report.answers.suites.values()) == [load_suite(suite).sha256]
