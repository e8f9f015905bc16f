"""Tokens, cost and time. What was not recorded stays unknown: it never counts as 0."""

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated

import msgspec

from ledger._analysis.boards import boards
from ledger._analysis.estimates import rate_in, whole_profile
from ledger._analysis.runs import Estimate
from ledger._model.problems import Report
from ledger._scoring.attempts import Attempt, Usage
from ledger._scoring.rates import outcome_counts
from ledger._scoring.scored_run import ScoredRun

_Amount = Annotated[float, msgspec.Meta(ge=0, le=1e12)]
# OpenAI and Anthropic both halve their prices.
BATCH_FACTOR = 0.5
_NO_PARTS = (None, None, None, False)


class Price(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """For a million tokens. Reasoning is output; the cache costs as other input unless given."""

    input: _Amount
    output: _Amount
    cached_input: _Amount | None = None
    cache_write: _Amount | None = None
    # The share of all these that a call in a batch costs.
    batch_factor: Annotated[float, msgspec.Meta(ge=0, le=1)] = BATCH_FACTOR

    def of(self, given: int, made: int, *, cached: int = 0, written: int = 0) -> float:
        cost = made * self.output
        for tokens, price in ((cached, self.cached_input), (written, self.cache_write)):
            if price is not None:
                cost += min(tokens, given) * price
                given -= min(tokens, given)
        return (given * self.input + cost) / 1e6

    def at_most(self, given: int, made: int) -> float:
        dearest = max(self.input, self.cached_input or 0, self.cache_write or 0)
        return (given * dearest + made * self.output) / 1e6


class Total(msgspec.Struct):
    """`value` is None unless every call gives its part; `at_least` adds up those that do."""

    value: float | None
    at_least: float
    unknown_calls: int


class Resources(msgspec.Struct, kw_only=True):
    run: str
    model: str
    task: str
    # Retried calls included.
    calls: int
    correct: int
    task_score: Estimate
    false_confidence_rate: Estimate
    input_tokens: Total
    output_tokens: Total
    cost: Total
    cost_per_correct: float | None
    tokens_per_correct: float | None
    # Of single calls, in seconds. The run's own time is shorter than their sum if they overlap.
    latency_median: float | None
    latency_p95: float | None
    timed_calls: int
    run_seconds: float | None
    # Planned attempts that brought no whole reply. They come cheap, so a run with any is not rated.
    failed_attempts: int = 0
    # Among comparable runs, for each attempt: 100 times the fewest tokens over this run's.
    efficiency_index: float | None = None
    # Whether no comparable run scores as well for less, or better for the same.
    on_token_frontier: bool | None = None
    on_cost_frontier: bool | None = None
    # Its tokens bought nothing to score, so it is not rated either.
    nothing_measured: bool = False
    # Those that calls state: among the output, and read from or written to a cache among the input.
    reasoning_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    batched_calls: int = 0
    # The share of the listed prices at which those calls were counted, if any was.
    batch_factor: float | None = None

    @property
    def is_rated(self) -> bool:
        return not (self.failed_attempts or self.nothing_measured)


class ResourceReport(Report, kw_only=True):
    resources: list[Resources] = []


def _total(parts: Iterable[float | None], unanswered: int) -> Total:
    given = [*parts, *[None] * unanswered]
    known = [value for value in given if value is not None]
    total = sum(known) if all(type(value) is int for value in known) else math.fsum(known)
    unknown = len(given) - len(known)
    return Total(total if known and not unknown else None, total, unknown)


def cost_of(call: Usage, price: Price | None) -> float | None:
    given, made = call.input_tokens, call.output_tokens
    if call.cost is not None or not price or given is None or made is None:
        return call.cost
    _, cached, written, batched = call.parts or _NO_PARTS
    cost = price.of(given, made, cached=cached or 0, written=written or 0)
    return cost * price.batch_factor if batched else cost


def _tokens(given: Total, made: Total) -> float | None:
    return None if given.value is None or made.value is None else given.value + made.value


def _measure_run(run: ScoredRun, price: Price | None) -> Resources:
    calls = [attempt.usage for attempt in (*run.tally.attempts(), *run.tally.retried)]
    whole, unanswered = whole_profile(run), run.tally.unanswered_calls
    correct = outcome_counts(whole)["correct"]
    given = _total((call.input_tokens for call in calls), unanswered)
    made = _total((call.output_tokens for call in calls), unanswered)
    cost = _total((cost_of(call, price) for call in calls), unanswered)
    times = sorted(call.seconds for call in calls if call.seconds is not None)
    parts = [call.parts for call in calls if call.parts]
    reasoning, cached, written, batched = (sum(own[at] or 0 for own in parts) for at in range(4))
    is_discounted = any(call.parts and call.parts[3] and call.cost is None for call in calls)
    return Resources(
        run=run.label,
        model=run.model,
        task=run.summary.task,
        calls=run.summary.calls,
        correct=correct,
        task_score=rate_in(whole, "task_score"),
        false_confidence_rate=rate_in(whole, "false_confidence_rate"),
        input_tokens=given,
        output_tokens=made,
        cost=cost,
        cost_per_correct=_per(cost.value, correct),
        tokens_per_correct=_per(_tokens(given, made), correct),
        latency_median=statistics.median(times) if times else None,
        latency_p95=times[math.ceil(0.95 * len(times)) - 1] if times else None,
        timed_calls=len(times),
        run_seconds=run.seconds,
        failed_attempts=run.tally.planned - sum(map(_got_a_reply, run.tally.attempts())),
        # A harness counts empty replies as wrong, and that is not reported as nothing measured.
        nothing_measured=run.tally.has_reported("nothing-measured")
        or all(map(_said_nothing, run.tally.attempts())),
        reasoning_tokens=reasoning,
        cached_tokens=cached,
        cache_write_tokens=written,
        batched_calls=batched,
        batch_factor=price.batch_factor if price and is_discounted else None,
    )


def _said_nothing(attempt: Attempt) -> bool:
    symptoms = attempt.usage.symptoms
    is_blank = symptoms and (symptoms.empty or symptoms.only_reasoning)
    return bool(is_blank) and attempt.outcome in ("wrong", "unparsed", "truncated")


def _got_a_reply(attempt: Attempt) -> bool:
    broken_off = attempt.usage.symptoms and attempt.usage.symptoms.broken_off
    return not (attempt.failed or broken_off or attempt.outcome == "error")


def _per(amount: float | None, number: int) -> float | None:
    return amount / number if number and amount is not None else None


def _frontier(spending: list[float | None], rows: list[Resources]) -> list[bool | None]:
    """For each run whose spending and score are known: whether no other beats it."""
    points = {
        index: (spent, row.task_score.value)
        for index, (spent, row) in enumerate(zip(spending, rows, strict=True))
        if spent is not None and row.task_score.value is not None
    }

    def unbeaten(spent: float, score: float) -> bool:
        return not any(
            x <= spent and y >= score and (x, y) != (spent, score) for x, y in points.values()
        )

    return [unbeaten(*points[index]) if index in points else None for index in range(len(rows))]


def resources_of(runs: Sequence[ScoredRun], prices: Mapping[str, Price]) -> list[Resources]:
    found = []
    for board in boards(runs):
        rows = [_measure_run(run, prices.get(run.model)) for run in board]
        sized = [
            (row, run.tally.recorded if row.is_rated else 0)
            for row, run in zip(rows, board, strict=True)
        ]
        tokens = [_per(_tokens(row.input_tokens, row.output_tokens), size) for row, size in sized]
        costs = [_per(row.cost.value, size) for row, size in sized]
        fewest = min(filter(None, tokens), default=0.0)
        for row, spent, on_tokens, on_cost in zip(
            rows, tokens, _frontier(tokens, rows), _frontier(costs, rows), strict=True
        ):
            row.efficiency_index = 100 * fewest / spent if spent else None
            row.on_token_frontier, row.on_cost_frontier = on_tokens, on_cost
        found += rows
    return found
