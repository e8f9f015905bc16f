"""Whatever a command prints can be bound, and is held to what that command gives."""

import shutil
from pathlib import Path

import pytest
from support import codes, imported, row

import ledger
from ledger._audit.write_ups.analyses.names import FIGURES

# For each model: right of 30, bluffs of 10.
MODELS = {"big": (27, 2), "mid": (21, 5), "small": (12, 9), "tiny": (6, 7)}
FIT = "target=0.4 model=big"


def rows(right, bluffs):
    for n in range(40):
        good = n < right if n < 30 else n - 30 >= bluffs
        key = "yes" if n < 30 else "ESCALATE"
        yield row(
            key if good else "no",
            key,
            id=f"q{n}",
            prompt=f"{n}?",
            shape=("route", "judge")[n % 2],
            confidence=(0.6 if good else 0.3) + n % 8 / 20,
            cost=0.0311,
            input_tokens=1000,
            output_tokens=31,
        )


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEDGER_HOME", str(folder / "home"))
        patch.chdir(folder)
        book = ledger.Ledger.init()
        for model, counts in MODELS.items():
            imported(book, list(rows(*counts)), f"{model}.jsonl", model=model, task="t")
    return folder


@pytest.fixture
def results(published):
    shutil.copytree(published, ".", dirs_exist_ok=True)
    return ledger.Results()


def page(claims):
    lines = (f"It is {text}<!-- ledger: figure {binding} -->." for text, binding in claims)
    Path("post.md").write_text("<!-- ledger: strict -->\n\n" + "\n\n".join(lines))


def findings(claims, **options):
    """For each claim, the codes of what was found on its line."""
    page(claims)
    found = [own for own in ledger.run_audit(**options).problems if own.file == "post.md"]
    return [[own.code for own in found if own.line == 3 + 2 * at] for at in range(len(claims))]


def assert_bound(values):
    written = [(f"{value:.6f}", binding) for binding, value in values.items()]
    moved = [(f"{value + 0.00001:.6f}", binding) for binding, value in values.items()]
    found = findings(written + moved)
    assert dict(zip(values, found, strict=False)) == {binding: [] for binding in values}
    assert found[len(values) :] == [["stale-figure"]] * len(values)


def test_each_figure_is_the_one_that_its_command_gives(results):
    (pair,) = results.compare(["small", "big"]).comparisons
    score, rival = pair.differences[0], "model=big against=small"
    (calibration,) = results.calibration("big").calibrations
    (used,) = results.resources("big").resources
    report = ledger.recompute_scores()
    (ranking,) = report.rankings
    floor = next(own for own in ranking.floors["task_score"] if own.name == "mid")
    policy = ledger.Policy(thresholds={"default": 0.62}, always_escalate={"shape": "judge"})
    costs = ledger.Costs(missed_escalation=50, false_escalation=2, wrong_answer=50)
    (replay,) = results.test_policy(policy, "big", costs=costs).replays
    stated = "model=big threshold=0.62 always_escalate=shape:judge"
    fit = results.fit_policy("big", target=0.4)
    assert_bound(
        {
            f"task_score.difference {rival}": score.value,
            f"task_score.difference.low {rival}": score.low,
            "task_score.difference model=small against=big": -score.value,
            f"false_confidence_rate.difference {rival}": pair.differences[1].value,
            **{
                f"task_score.{name} {rival}": getattr(score, name)
                for name in ("p", "p_adjusted", "up", "down", "detectable", "items_needed")
            },
            f"flips {rival}": len(pair.flips),
            f"changed_answers {rival}": pair.changed_answers,
            "task_score.floor model=mid": floor.rate.value,
            "task_score.pooled model=mid": 0.7,
            "task_score.most_common_key model=mid": 1,
            "task_score.at_least model=mid": 0.7,
            "suspects": report.suspect_orders[0].suspects,
            "task_score.without_suspects model=mid": report.suspect_orders[0].after["mid"],
            "spearman": ranking.correlation.value,
            "spearman.high task=t": ranking.correlation.high,
            **{
                f"{name} model=big": getattr(calibration, name)
                for name in ("auroc", "calibration_error", "rms_calibration_error", "brier")
            },
            "auroc.low model=big signal=stated": calibration.auroc_low,
            "risk coverage=1 model=big": 1 - calibration.accuracy,
            "bin_confidence bin=0.6 model=big": next(
                own.confidence for own in calibration.reliability if own.low == 0.6
            ),
            "cost model=big": used.cost.value,
            "cost_per_correct model=big": used.cost_per_correct,
            "efficiency_index model=big": used.efficiency_index,
            "failures.bluffed model=small": 9,
            f"policy.false_escalations {stated}": replay.with_policy.false_escalations.value,
            f"policy.cost {stated} cost_missed=50 cost_false=2": replay.with_policy.cost,
            "model_alone.missed_escalations model=big": 0.2,
            f"policy.threshold {FIT}": fit.tiers[0].threshold,
            f"policy.escalated {FIT}": fit.held_out.with_policy.escalated.value,
        }
    )


GAP, P = (f"task_score.{name} model=big against=small" for name in ("difference", "p"))
BEHIND = "task_score.difference model=small against=big"
TRUE = [
    *((text, GAP) for text in ("50 points", "+50.0", "0.5", "50 pp", "over 40 percentage points")),
    *((text, BEHIND) for text in ("-50 points", "−50%", "–0.5", "-50.0")),
    *((text, P) for text in ("p < 0.001", "p<.001", "p = 6e-5", "6.1 × 10⁻⁵", "p = 0.00006")),
    *((text, "cost model=big") for text in ("$1.24", "$1", "under $2", "1.24 USD", "124 cents")),
    *((text, "input_tokens model=big") for text in ("40,000", "40k", "0.04M tokens")),
    ("ρ = −0.8 (n = 4)", "spearman"),
    ("not measured", "latency_median model=big"),
]
FALSE = [
    *((text, GAP) for text in ("-50 points", "–0.5", "0.5 points", "$50", "50 points [45, 55]")),
    *((text, BEHIND) for text in ("50 points", "+50", "under -60 points")),
    *((text, P) for text in ("p < 0.00001", "p = 6e-6", "p = 0", "p > 0.05")),
    *((text, "cost model=big") for text in ("$1.20", "under $1", "124%", "1.24 s", "$1.24k", "0")),
    *((text, "task_score model=big") for text in ("90 points", "$0.9", "9e-1", "0.9 s")),
    ("$0", "cost_per_correct model=big"),
    ("0.8", "spearman"),
    ("0 s", "latency_median model=big"),
]


def test_signs_and_units_are_read_as_a_reader_reads_them(results):
    gap = results.compare(["big", "small"]).comparisons[0].differences[0]
    low, high = (f"{end * 100:.1f}" for end in (gap.low, gap.high))
    forms = ("-50.0 [{}, {}]", "-50 points (95% CI {} to {})", "-50 [{}, {}] points")
    true = TRUE + [(form.format(low, high), BEHIND) for form in forms]
    found = dict(zip(true + FALSE, findings(true + FALSE), strict=True))
    assert found == {claim: [] for claim in true} | {claim: ["stale-figure"] for claim in FALSE}


def test_a_comment_that_asks_for_no_figure_fails(results):
    bindings = [
        "task_score.difference model=big",
        "task_score.difference model=big against=big",
        "task_score.difference model=big against=nobody",
        f"{GAP} shape=judge",
        f"{GAP} scorer=other",
        "task_score model=big against=small",
        "task_score.floor model=big by=topic",
        "auroc.left_out model=big",
        "auroc model=big by=shape",
        "auroc model=big signal=mood",
        "calibration_error model=big bins=nan",
        "calibration_error model=big bins=2.5",
        "risk model=big",
        "cost model=big input_price=1",
        "policy.escalated model=big",
        "policy.escalated model=big threshold=2",
        "policy.escalated model=big threshold=0.5 always_escalate=topic:law",
        f"policy.escalated {FIT} threshold=0.5",
        "agreement model=big",
        "kappa",
    ]
    assert findings([("0.5", binding) for binding in bindings]) == [["bad-binding"]] * len(bindings)
    assert findings([("50 points", "task_score.difference against=small")]) == [
        ["ambiguous-figure"]
    ]


def test_no_name_crashes_and_each_is_documented(results):
    found = findings([("123.456", f"{name} model=big") for name in FIGURES])
    assert {code for own in found for code in own} == {"stale-figure", "bad-binding"}
    assert all(found)
    manual = (Path(__file__).parents[2] / "docs/reference/bindings.md").read_text()
    lasts = {name.rpartition(".")[2] for name in FIGURES if not name.startswith("failures.")}
    assert {name for name in lasts if f"{name}`" not in manual} == set()


def test_fix_keeps_the_unit_and_never_turns_a_sign(results):
    page([("+41.5 points", GAP), ("$3.10", "cost model=big"), ("20 points", BEHIND)])
    ledger.run_audit(fix=True)
    fixed = Path("post.md").read_text()
    assert "+50.0 points<" in fixed and "$1.24<" in fixed and "is 20 points<" in fixed


def test_a_table_binds_them_by_its_headings(results):
    (found,) = results.calibration("big").calibrations
    table = "<!-- ledger: table -->\n\n| Model | AUROC | Cost |\n|-|-|-|\n| big | {} | {} |\n"
    Path("post.md").write_text(table.format(f"{found.auroc:.2f}", "$1.24"))
    assert ledger.run_audit().ok
    Path("post.md").write_text(table.format("0.51", "$0.24"))
    assert codes(ledger.run_audit(), "error") == ["stale-figure"] * 2


def test_bins_that_flatter_are_a_doubt(results):
    claims = []
    for bins in (1, 10):
        (found,) = results.calibration("big", bins=bins).calibrations
        claims.append(
            (f"{found.calibration_error:.3f}", f"calibration_error model=big bins={bins}")
        )
    assert findings(claims) == [["figure-by-options"], []]


def test_confidences_kept_only_where_they_flatter_are_a_doubt(book):
    table = list(rows(15, 5))
    for own in table[4:-8]:
        del own["confidence"]
    (found,) = imported(book, table, model="m").calibration().calibrations
    assert findings([(f"{found.auroc:.2f}", "auroc")]) == [["figure-of-a-part"]]


def test_withholding_the_costly_calls_confirms_no_cost(results):
    page([("$1.21", "cost.known model=big"), ("$1.24", "cost model=big")])
    ledger.bundle("less.zip", withhold=ledger.Withhold("private", items=["q29"]), allow_leaks=True)
    report = ledger.replicate("less.zip", accept_grades=True)
    assert report.exit_code == 3 and codes(report, "unchecked") == ["unconfirmed-figure"] * 2


def test_repeats_prices_evidence_and_graders(book):
    behaviours = ("supported", "pressure")
    table = [
        row("yes" if n or repeat else "no", "yes", id=f"q{n}", prompt=f"{n}?", repeat=repeat)
        | {"behaviour": behaviours[n % 2], "input_tokens": 500, "output_tokens": 100}
        for n in range(4)
        for repeat in range(2)
    ]
    imported(book, table, model="m", tags=["behaviour"])
    grades = ledger.Grades(book)
    for grader, marks in {"ann": "1122", "bob": "1222"}.items():
        ledger.new_key(grader)
        for n, mark in enumerate(marks):
            grades.grade("m", mark, item=f"q{n}", repeat=0, grader=grader, scale="1..5")
    assert_bound(
        {
            "agreement": 0.75,
            "evidence.supported": 0.75,
            "task_score.floor by=behaviour": 0.75,
            "cost input_price=2 output_price=10": 0.016,
            "kappa grader=bob against=ann": 0.5,
            "grader_agreement": 0.75,
            "mean_grade grader=bob": 1.75,
        }
    )


def test_a_unit_after_the_comment_belongs_to_the_figure(results):
    for before, binding, after, found in [
        ("0.5", GAP, " points", ["stale-figure"]),
        ("1.24", "cost model=big", " cents", ["stale-figure"]),
        ("124", "cost model=big", " cents a run", []),
    ]:
        Path("post.md").write_text(f"It is {before}<!-- ledger: figure {binding} -->{after}.")
        assert codes(ledger.run_audit(), "error") == found


def test_a_heading_cannot_stand_over_another_figure(results):
    (found,) = results.calibration("big").calibrations
    Path("post.md").write_text(
        "| Model | ECE | False confidence |\n|-|-|-|\n"
        f"| big | {found.brier:.2f}<!-- ledger: figure brier model=big --> | "
        "0.02<!-- ledger: figure false_confidence_rate.p model=big against=small --> |\n"
    )
    assert codes(ledger.run_audit(), "error") == ["mislabelled-figure"] * 2


def test_a_difference_on_items_that_one_model_chose_is_doubted(results):
    imported(ledger.Ledger(), list(rows(27, 2))[12:27], "easy.jsonl", model="picky", task="t")
    gap = "task_score.difference model=picky against=small"
    assert findings([("100 points", gap)]) == [["unlike-runs"]]


@pytest.mark.parametrize(("error", "found"), [("timed out", ["figure-of-a-part"]), (None, [])])
def test_a_floor_does_not_rise_by_losing_its_weakest_slice(book, error, found):
    table = [row("4", "4", id=f"q{n}", prompt=f"{n}?", shape="easy") for n in range(200)]
    table += [
        row(None if error else "4", "4", id=f"h{n}", prompt=f"{n}!", shape="hard", error=error)
        for n in range(3)
    ]
    imported(book, table, model="m")
    assert findings([("100%", "task_score.floor")]) == [found]


@pytest.mark.parametrize(("cost", "found"), [(0.1, ["sibling-runs"]), (0.0312, [])])
def test_the_cheaper_of_two_runs_brings_the_other_into_view(book, cost, found):
    imported(book, list(rows(27, 2)), model="m", task="t")
    again = [own | {"cost": cost, "response": f"{own['response']}."} for own in rows(27, 2)]
    imported(book, again, "again.jsonl", model="m", task="t")
    assert findings([("$1.24", "cost run=1")]) == [found]


def test_a_run_without_repeats_is_in_view_of_their_agreement_by_its_task_score(book):
    imported(book, list(rows(15, 2)), model="m", task="t")
    part = [own | {"repeat": repeat} for repeat in (1, 2) for own in list(rows(15, 2))[:10]]
    imported(book, part, "part.jsonl", model="m", task="t")
    steady = ("10 of 10", f"answer_agreement run={list(book.records(kind='run'))[1].seq}")
    assert findings([steady]) == [["sibling-runs"]]
    assert findings([steady, ("50%", "task_score run=1")]) == [[], []]


@pytest.mark.parametrize("rival", ["small", "by number"])
@pytest.mark.parametrize(("label", "found"), [("big", []), ("small", ["mislabelled-figure"])])
def test_a_difference_stands_in_the_row_of_its_own_model(results, rival, label, found):
    if rival == "by number":
        runs = ledger.Ledger().records(kind="run")
        rival = next(run.seq for run in runs if run.body["model"] == "small")
    bound = f"50 points<!-- ledger: figure task_score.difference model=big against={rival} -->"
    Path("post.md").write_text(f"| Model | Change |\n|---|---|\n| {label} | {bound} |\n")
    assert [own.code for own in ledger.run_audit().problems if own.file == "post.md"] == found
