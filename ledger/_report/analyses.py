"""Failures, resources and calibration as text."""

from collections.abc import Callable
from itertools import groupby
from operator import attrgetter

from ledger._analysis.calibration import Calibration, CalibrationReport, point_at
from ledger._analysis.failures import Failure, FailureReport
from ledger._analysis.resources import ResourceReport, Resources, Total
from ledger._analysis.words import percent
from ledger._report.amounts import amount, percent_cell
from ledger._report.distinct import cut_names
from ledger._report.numbers import rate_cell
from ledger._report.tables import shorten, table, without_empty
from ledger._report.text import wrap
from ledger._scoring.text import as_text
from ledger._util.words import count


def failure_lines(report: FailureReport, limit: int, *, full: bool) -> list[str]:
    lines = []
    for run in report.counts:
        failed = {name: number for name, number in run.categories.items() if number}
        total = f"{sum(failed.values()):,} of {count(run.attempts, 'attempt')}"
        lines += wrap(f"Run {run.run} ({run.model}): {total} did not succeed")
        lines += [*table([[name, f"{number:,}"] for name, number in failed.items()]), ""]
    shown = report.failures[:limit]
    if full and shown:
        lines += [line for failure in shown for line in _opened(failure)]
    elif shown:
        rows = [
            [
                failure.run,
                shorten(failure.item, 18),
                failure.category,
                shorten(as_text(failure.expected or ""), 18),
                shorten(as_text(failure.error or failure.answer or failure.response or ""), 28),
            ]
            for failure in shown
        ]
        lines += table([["run", "item", "category", "expected", "got"], *rows], "")
        lines += ["Open one with --item ID, or all with --full.", ""]
    elif any(any(run.categories.values()) for run in report.counts) and not report.failures:
        lines += ["None of them is among those asked for.", ""]
    more = len(report.failures) - len(shown)
    return lines + ([f"{more:,} more; raise --limit or use --json.", ""] if more else [])


def _opened(failure: Failure) -> list[str]:
    records = ", records {} and {}".format(*failure.records) if failure.records else ""
    lines = wrap(f"Run {failure.run}, item {failure.item}, repeat {failure.repeat}{records}")
    prompt = failure.prompt
    if isinstance(prompt, list) and all(
        isinstance(message, dict) and "content" in message for message in prompt
    ):
        prompt = "\n".join(
            f"[{message.get('role')}] {as_text(message['content'])}" for message in prompt
        )
    parts = {"prompt": prompt, "response": failure.response, "error": failure.error}
    parts |= {"answer": failure.answer, "expected": failure.expected}
    for name, value in parts.items():
        for number, line in enumerate(as_text(value).split("\n") if value is not None else ()):
            lines += wrap(line, f"  {'' if number else name:<9}| ", " " * 11 + "| ")
    return [*lines, f"  verdict  {failure.outcome}: {failure.category}", ""]


def _total(total: Total) -> str:
    return amount(total.value, f">= {amount(total.at_least)}" if total.at_least else "unknown")


def _per_correct(used: Resources, value: float | None) -> str:
    return amount(value, "unknown" if used.correct else "none correct")


def _efficiency(used: Resources) -> str:
    if used.efficiency_index is None:
        return "unknown" if used.is_rated else "not rated"
    return f"{used.efficiency_index:.1f}"


def _frontier(used: Resources) -> str:
    if not used.is_rated:
        return "not rated"
    on = {"tokens": used.on_token_frontier, "cost": used.on_cost_frontier}
    known = any(value is not None for value in on.values())
    return ", ".join(name for name, value in on.items() if value) or ("no" if known else "unknown")


def _parts(used: Resources) -> str:
    priced = "" if used.batch_factor is None else f" at {used.batch_factor:g} of the listed prices"
    parts = (
        (used.reasoning_tokens, "reasoning token", ""),
        (used.cached_tokens, "input token", " read from a cache"),
        (used.cache_write_tokens, "input token", " written to a cache"),
        (used.batched_calls, "call", f" in batches{priced}"),
    )
    return ", ".join(count(number, noun) + rest for number, noun, rest in parts if number)


def resource_lines(report: ResourceReport) -> list[str]:
    views: dict[str, Callable[[Resources], list[str]]] = {
        "calls|input tokens|output tokens|tokens/correct|efficiency": lambda used: [
            f"{used.calls:,}",
            _total(used.input_tokens),
            _total(used.output_tokens),
            _per_correct(used, used.tokens_per_correct),
            _efficiency(used),
        ],
        "task score|false conf.|cost|cost/correct|frontier": lambda used: [
            percent_cell(used.task_score),
            percent_cell(used.false_confidence_rate),
            _total(used.cost),
            _per_correct(used, used.cost_per_correct),
            _frontier(used),
        ],
        "median call, s|95th percentile, s|calls timed|whole run, s": lambda used: [
            amount(used.latency_median),
            amount(used.latency_p95),
            f"{used.timed_calls:,}",
            amount(used.run_seconds),
        ],
    }
    lines = []
    names = cut_names((used.model for used in report.resources), 24)
    for header, cells in views.items() if report.resources else ():
        rows = [[used.run, names[used.model], *cells(used)] for used in report.resources]
        lines += [*table(without_empty([["run", "model", *header.split("|")], *rows]), ""), ""]
    for used in report.resources:
        if parts := _parts(used):
            lines += wrap(f"Run {used.run} includes {parts}.")
        if used.failed_attempts:
            failed = f"{count(used.failed_attempts, 'attempt')} failed or never ran"
            lines += wrap(f"Run {used.run} is not rated: {failed}, which would make it look cheap.")
        elif used.nothing_measured:
            lines += wrap(f"Run {used.run} is not rated: its replies gave nothing to score.")
    legend = (
        "Efficiency is 100 times the fewest tokens per attempt among comparable runs, over this "
        "run's. A run is on a frontier if none scores as well for less. "
        ">= marks a total that some calls lack."
    )
    return lines + ([*wrap(legend, rest=""), ""] if lines else [])


def _auroc(calibration: Calibration) -> str:
    if calibration.auroc is None:
        return "not measured"
    return f"{calibration.auroc:.3f} [{calibration.auroc_low:.3f}, {calibration.auroc_high:.3f}]"


def _risk_at(calibration: Calibration, coverage: float) -> str:
    point = point_at(calibration, coverage)
    return f"{percent(point.risk)}% of top {point.coverage:.0%}"


def _calibration_column(found: Calibration) -> dict[str, str]:
    errors = f"{found.calibration_error:.4f}, RMS {found.rms_calibration_error:.4f}"
    return {
        "": found.signal,
        "answers": f"{found.n:,} of {found.n + found.without_signal:,}",
        "right": f"{percent(found.accuracy)}%",
        "mean confidence": f"{percent(found.mean_confidence)}%",
        "Brier score": f"{found.brier:.4f}",
        "calibration error": errors,
        "AUROC": _auroc(found),
        **{f"risk at {share:.0%}": _risk_at(found, share) for share in (0.25, 0.5, 0.75, 1)},
    }


def calibration_lines(report: CalibrationReport) -> list[str]:
    lines = []
    for (run, model), grouped in groupby(report.calibrations, attrgetter("run", "model")):
        own = list(grouped)
        columns = list(map(_calibration_column, own))
        rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
        lines += [*wrap(f"Run {run} ({model})"), *table(rows), ""]
        bins = [
            [
                calibration.signal,
                f"{row.low:.2f} to {row.high:.2f}",
                f"{percent(row.confidence)}%",
                rate_cell(row.accuracy),
            ]
            for calibration in own
            for row in calibration.reliability
        ]
        lines += [*table([["signal", "confidence", "mean", "right"], *bins]), ""]
        lines += _slice_lines([found for found in report.slices if found.run == run])
    return lines


def _slice_lines(slices: list[Calibration]) -> list[str]:
    names = cut_names((found.slice or "" for found in slices), 24)
    rows = [
        [
            names[found.slice or ""],
            found.signal,
            f"{found.n:,}",
            f"{percent(found.accuracy)}%",
            f"{percent(found.mean_confidence)}%",
            f"{found.brier:.3f}",
            f"{found.calibration_error:.3f}",
            _auroc(found),
        ]
        for found in slices
    ]
    header = ["", "signal", "n", "right", "confidence", "Brier", "error", "AUROC"]
    return [*table([header, *rows]), ""] if rows else []
