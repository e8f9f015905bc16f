"""Calibration, resources, failures and behaviour by evidence."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ledger._analysis.behaviours import behaviour_tag
from ledger._analysis.calibration import BINS, Calibration, CalibrationReport, calibrate, point_at
from ledger._analysis.evidence import evidence_behaviour
from ledger._analysis.failures import FailureReport, collect
from ledger._analysis.resources import BATCH_FACTOR, Price, Resources, Total, resources_of
from ledger._analysis.runs import select
from ledger._audit.write_ups.analyses.request import (
    Finding,
    NoFigureError,
    Request,
    count_fact,
    labels,
    rate_fact,
    withholds,
)
from ledger._audit.write_ups.figures import Fact, Unit
from ledger._model.problems import Doubt, Problem
from ledger._scoring.scored_run import ScoredRun
from ledger._scoring.signals import Signals
from ledger._util.words import count, excerpt

# A smaller change in a share would not alter what a reader concludes.
MATTERS = 0.02
# The share of answers that may lack a confidence, as where a few replies forget to state one.
_FEW = 0.1
RESOURCES: dict[str, Unit] = {
    "cost": "money",
    "cost_per_correct": "money",
    "input_tokens": "tokens",
    "output_tokens": "tokens",
    "tokens_per_correct": "tokens",
    "latency_median": "seconds",
    "latency_p95": "seconds",
    "run_seconds": "seconds",
    "efficiency_index": "amount",
    "calls": "",
}


def signal_of(request: Request) -> str | None:
    if (signal := request.options.get("signal")) not in (None, *Signals._fields):
        known = ", ".join(Signals._fields)
        raise NoFigureError(f"signal= is one of {known}, not {excerpt(signal)}.")
    return signal


def lacks_confidences(run: ScoredRun, signal: str | None) -> bool:
    """Whether an answer is withheld, and its confidence with it."""
    return any(
        all(getattr(attempt.usage.signals, name, None) is None for name in names)
        for names in [[signal] if signal else Signals._fields]
        for attempt in run.tally.attempts()
        if attempt.withheld and attempt.outcome in ("correct", "wrong")
    )


def with_other_options(
    request: Request, run: ScoredRun, fact: Fact, usual: Fact, options: str
) -> Fact:
    """With a doubt, if options that the reader cannot see are what gives the figure."""
    if fact.value is None or (usual.value is not None and abs(fact.value - usual.value) < MATTERS):
        return fact
    message = f"With {options}, {request.name} is {fact}; by default it is {usual}."
    doubt = Doubt(None, 0, (), request.name, fact.value, usual.value)
    problem = Problem("figure-by-options", "warning", message, run=run.label, doubt=doubt)
    return replace(fact, cautions=(*fact.cautions, problem))


def _calibrations(request: Request, run: ScoredRun, bins: int) -> dict[str, Calibration]:
    def analyse() -> dict[str, Calibration]:
        calibrate([run], bins, report := CalibrationReport())
        return {found.signal: found for found in report.calibrations}

    return request.once(("calibration", run.label, bins), analyse)


def calibrated(request: Request) -> Iterator[Finding]:
    signal, bins = signal_of(request), request.whole_number("bins", 1, 1000, BINS)
    for run in request.runs:
        by_signal = _calibrations(request, run, bins)
        if len(by_signal) > 1 and not signal:
            known = " and ".join(by_signal)
            raise NoFigureError(f"Run {run.label} has the signals {known}. Name one with signal=.")
        found = by_signal.get(signal or next(iter(by_signal), ""))
        if lacks_confidences(run, found.signal if found else signal):
            yield [run], Fact(None, hidden=True)
        elif not found:
            yield [run], Fact(None)
        else:
            fact = _of_calibration(request, found)
            if bins != BINS and request.name.endswith("calibration_error"):
                usual = _of_calibration(request, _calibrations(request, run, BINS)[found.signal])
                fact = with_other_options(request, run, fact, usual, f"bins={bins}")
            yield [run], replace(fact, cautions=(*fact.cautions, *_partial(found)))


def _partial(found: Calibration) -> Iterator[Problem]:
    answers = found.n + found.without_signal
    if found.without_signal > _FEW * answers:
        message = (
            f"Its calibration is that of {found.n:,} of {count(answers, 'answer')}: the others "
            f"have no {found.signal} confidence."
        )
        doubt = Doubt(None, found.without_signal, ())
        yield Problem("figure-of-a-part", "warning", message, run=found.run, doubt=doubt)


def _of_calibration(request: Request, found: Calibration) -> Fact:
    name = request.name
    if name == "auroc":
        return Fact(
            found.auroc, None, found.n, found.auroc_low, found.auroc_high, True, unit="index"
        )
    if name == "risk":
        return Fact(point_at(found, request.number("coverage", 0, 1)).risk, proportion=True)
    if name.startswith("bin_"):
        at = request.number("bin", 0, 1)
        row = next((row for row in found.reliability if abs(row.low - at) < 0.005), None)
        if not row:
            starts = ", ".join(f"{row.low:.2f}" for row in found.reliability[:20])
            raise NoFigureError(f"bin= is where a bin with answers starts: {starts}.")
        if name == "bin_accuracy":
            return rate_fact(row.accuracy)
        return Fact(row.confidence, n=row.accuracy.n, proportion=True)
    if name == "answer_accuracy":
        return Fact(found.accuracy, round(found.accuracy * found.n), found.n, proportion=True)
    unit: Unit = "" if name == "mean_confidence" else "index"
    return Fact(getattr(found, name), n=found.n, proportion=True, unit=unit)


def spent(request: Request) -> Iterator[Finding]:
    price = None
    if request.options:
        given = request.number("input_price", 0, 1e12)
        price = Price(
            given,
            request.number("output_price", 0, 1e12),
            request.number("cached_input_price", 0, 1e12, given),
            request.number("cache_write_price", 0, 1e12, given),
            request.number("batch_factor", 0, 1, BATCH_FACTOR),
        )
    name, _, part = request.name.partition(".")
    for run in request.runs:
        # The index is relative to every comparable run, whichever the comment selects.
        among = select(request.every_run, ()) if name == "efficiency_index" else [run]
        key = ("resources", labels(among), price)
        rows = request.once(key, partial(resources_of, among, {run.model: price} if price else {}))
        used = next((row for row in rows if row.run == run.label), None)
        value = getattr(used, name, None)
        if isinstance(value, Total):
            value = value.at_least if part else value.value
        hidden = name not in ("calls", "run_seconds") and any(map(withholds, among))
        cautions = (
            tuple(_cheapened(used)) if used and RESOURCES[name] in ("money", "tokens") else ()
        )
        yield [run], Fact(value, unit=RESOURCES[name], hidden=hidden, cautions=cautions)


def _cheapened(used: Resources) -> Iterator[Problem]:
    if used.failed_attempts > _FEW * used.calls:
        failed = count(used.failed_attempts, "attempt")
        message = f"{failed} failed or never ran, which makes the run look cheap."
        doubt = Doubt(None, used.failed_attempts, ())
        yield Problem("figure-of-a-part", "warning", message, run=used.run, doubt=doubt)


def failed(request: Request) -> Iterator[Finding]:
    def analyse() -> FailureReport:
        collect(request.runs, request.each_call, (), None, report := FailureReport())
        return FailureReport(counts=report.counts)

    category = request.name.partition(".")[2]
    report = request.once(("failures", labels(request.runs)), analyse)
    for run, counts in zip(request.runs, report.counts, strict=True):
        number = counts.categories[category] if category else sum(counts.categories.values())
        hidden = bool(category) and withholds(run)
        yield [run], replace(count_fact(number, counts.attempts), hidden=hidden)


def behaved(request: Request) -> Iterator[Finding]:
    for run in request.runs:
        if tag := behaviour_tag(run):
            found = request.once(("evidence", run.label), partial(evidence_behaviour, run, tag))
            rates = {own.behaviour: own.right for own in found.behaviours}
            rates["whole_group"] = found.groups_followed
            if rate := rates.get(request.name.partition(".")[2]):
                yield [run], rate_fact(rate)
