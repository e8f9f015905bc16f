"""The name of each figure, the analysis that gives it, and the options that it takes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple

from ledger._analysis.behaviours import BEHAVIOURS
from ledger._analysis.failures import CATEGORIES
from ledger._audit.write_ups.analyses import across_runs, graders, of_a_run, policies
from ledger._audit.write_ups.analyses.request import Finding, NoFigureError, Request
from ledger._audit.write_ups.figures import Fact
from ledger._scoring.rates import RATES
from ledger._scoring.scored_run import ScoredRun


class _Analysis(NamedTuple):
    find: Callable[[Request], Iterator[Finding]]
    options: Sequence[str] = ()


def _each(names: Sequence[str], analysis: _Analysis) -> dict[str, _Analysis]:
    return dict.fromkeys(names, analysis)


_OF_A_DIFFERENCE = ("difference", "p", "p_adjusted", "up", "down", "detectable", "items_needed")
_OF_A_PAIR = ("paired_items", "flips", "changed_answers", "parse_flips", "error_flips")
_PRICES = ("input_price", "output_price", "cached_input_price", "cache_write_price", "batch_factor")
FIGURES = {
    **_each(
        [*(f"{rate}.{name}" for rate in RATES for name in _OF_A_DIFFERENCE), *_OF_A_PAIR],
        _Analysis(across_runs.compared, ["against"]),
    ),
    **_each(["agreement", "answer_agreement"], _Analysis(across_runs.repeated)),
    **_each(
        ["task_score.floor", "false_confidence_rate.floor"], _Analysis(across_runs.floors, ["by"])
    ),
    **_each([f"{rate}.pooled" for rate in RATES], _Analysis(across_runs.pooled)),
    "mean_grade": _Analysis(graders.mean_grades, ["grader", "scale"]),
    **_each(
        ["kappa", "grader_agreement"], _Analysis(graders.agreed, ["grader", "against", "scale"])
    ),
    "spearman": _Analysis(across_runs.correlated),
    **_each(["suspects", "task_score.without_suspects"], _Analysis(across_runs.suspected)),
    **_each(
        [
            *("auroc", "calibration_error", "rms_calibration_error", "brier"),
            *("mean_confidence", "answer_accuracy"),
        ],
        _Analysis(of_a_run.calibrated, ["signal", "bins"]),
    ),
    "risk": _Analysis(of_a_run.calibrated, ["signal", "coverage"]),
    **_each(
        ["bin_accuracy", "bin_confidence"],
        _Analysis(of_a_run.calibrated, ["signal", "bins", "bin"]),
    ),
    **_each(
        [*of_a_run.RESOURCES, "input_tokens.known", "output_tokens.known"],
        _Analysis(of_a_run.spent),
    ),
    **_each(["cost", "cost.known", "cost_per_correct"], _Analysis(of_a_run.spent, _PRICES)),
    **_each(["failures", *(f"failures.{name}" for name in CATEGORIES)], _Analysis(of_a_run.failed)),
    **_each(
        [f"evidence.{name}" for name in (*BEHAVIOURS, "whole_group")], _Analysis(of_a_run.behaved)
    ),
    **_each(
        [
            *(f"policy.{name}" for name in (*policies.OF_A_REPLAY, *policies.OF_A_TIER)),
            *(f"model_alone.{name}" for name in policies.OF_A_REPLAY),
        ],
        _Analysis(policies.replayed, policies.OPTIONS),
    ),
}
OPTIONS = frozenset(option for analysis in FIGURES.values() for option in analysis.options)
_OF_CALIBRATION = {
    "AUROC": "auroc",
    "Calibration error": "calibration_error",
    "ECE": "calibration_error",
    "RMS calibration error": "rms_calibration_error",
    "Brier": "brier",
    "Brier score": "brier",
    "Mean confidence": "mean_confidence",
}


def headings(runs: Sequence[ScoredRun]) -> dict[str, str]:
    """By a table's label, the figure. Where no run has one, such a column holds something else."""
    found: dict[str, str] = {}
    if any(attempt.usage.signals for run in runs for attempt in run.tally.attempts()):
        found |= _OF_CALIBRATION
    if any(attempt.usage.cost is not None for run in runs for attempt in run.tally.attempts()):
        found |= {"Cost": "cost", "Cost per correct": "cost_per_correct"}
    return found


def is_of_one_run(name: str) -> bool:
    alone = (of_a_run.calibrated, of_a_run.spent, of_a_run.behaved, policies.replayed)
    return name in FIGURES and FIGURES[name].find in (*alone, across_runs.repeated)


def suggestion(name: str) -> str:
    close = get_close_matches(name[:100], FIGURES, 1, 0.75)
    return f" Did you mean {close[0]}?" if close else ""


def analysed(request: Request, part: str) -> list[tuple[ScoredRun, Fact, bool]]:
    """Each run that the figure rests on, with the figure and whether that run is confirmed."""
    analysis = FIGURES[request.name]
    if others := sorted(request.options.keys() - analysis.options):
        takes = ", ".join(f"{name}=" for name in analysis.options) or "no option"
        raise NoFigureError(f"{request.name} takes {takes}, and not {others[0]}=.")
    for run in request.runs:
        if not run.scorers:
            raise NoFigureError(f"Run {run.label} was abandoned, and has no figures.")
    found = [
        (run, _part(request.name, fact, part), _is_confirmed(run) and not fact.hidden)
        for runs, fact in analysis.find(request)
        for run in runs
    ]
    if not found:
        raise NoFigureError(f"No command gives {request.name} for these runs.")
    return found


def _part(name: str, fact: Fact, part: str) -> Fact:
    if part == "value":
        return fact
    if part not in ("low", "high", "k", "n"):
        raise NoFigureError(f"{name} has no part {part}.")
    alone = replace(fact, value=getattr(fact, part), k=None, n=None, low=None, high=None)
    if part in ("low", "high"):
        return alone
    return replace(alone, proportion=False, counted=True, unit="")


def _is_confirmed(run: ScoredRun) -> bool:
    """Analyses are of a run's first scorer."""
    scored = run.scorers[0]
    own = (score for score in run.scores if score.scorer == scored.scorer.name)
    return scored.complete and not scored.blocked and all(s.status != "incomplete" for s in own)
