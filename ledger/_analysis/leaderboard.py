"""A row for each run, in groups of runs that are like each other, and who really beats whom."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

import msgspec

from ledger._analysis.alike import alike_groups
from ledger._analysis.boards import boards
from ledger._analysis.differences import lower_is_better
from ledger._analysis.estimates import rate_in
from ledger._analysis.likeness import Papers, likeness
from ledger._analysis.measures import by_scorer
from ledger._analysis.pairing import ItemKey, item_value, keyed_by_content, keyed_items, slice_of
from ledger._analysis.runs import Estimate
from ledger._model.problems import Problem, Report
from ledger._model.scores import RunSummary, Score
from ledger._scoring.rates import RATES, profiles
from ledger._scoring.scored_run import ScoredRun
from ledger._scoring.statistics import holm, mcnemar

_RANKED_BY = ("task_score", "false_confidence_rate")
_NO_DIFFERENCE = 1e-12
# For each value that a run has on some items, those items as the bits of a number.
_Levels = dict[float, int]


class Placing(msgspec.Struct, kw_only=True):
    """One run. It has no `place` if it is unfinished, set aside or lacks the ranking rate."""

    run: str
    model: str
    place: int | None = None
    # Only those that were measured. None are, where a harness does not pass or fail a reply.
    rates: dict[str, Estimate]
    # By rate, the runs that it is better than, by McNemar's test with Holm's correction.
    beats: dict[str, list[str]] = {}


class Board(msgspec.Struct, kw_only=True):
    """Runs with the same items, keys, tags, rules and task, best first."""

    task: str
    slice: str | None
    ranked_by: str | None
    rows: list[Placing]
    # How they differ from an earlier board that a reader might take for the same test.
    apart: str | None = None
    # Pairs of runs with no item that can be paired, so that nothing was tested.
    untested_pairs: int = 0


class Leaderboard(Report, kw_only=True):
    boards: list[Board] = []
    # Of the runs on the boards.
    runs: list[RunSummary] = []
    scores: list[Score] = []
    # Runs that no longer count, where none were named.
    set_aside: list[str] = []


class _Test(msgspec.Struct):
    metric: str
    p: float
    # The winner and the loser, if the test, the paired mean and the two rates point one way.
    order: tuple[Placing, Placing] | None


def fill(report: Leaderboard, runs: Sequence[ScoredRun], by: str | None) -> None:
    report.runs = [run.summary for run in runs]
    report.scores = [score for run in runs for score in run.scores]
    # Verdicts of different scorers do not mean the same, whatever their rules look like.
    kinds = {run.label: kind for kind, own in enumerate(by_scorer(runs), 1) for run in own}
    kinds |= {run.label: 0 for run in runs if any(own.metric in RATES for own in run.scores)}
    tests: list[_Test] = []
    for group, apart in _alike(runs, kinds, by):
        sliced = {
            run.label: profiles(run.tally.items(), 0) if run.label in kinds else {} for run in group
        }
        parts = {part for own in sliced.values() for part in own if part}
        for part in (None, *sorted(own for own in parts if by and own.startswith(f"{by}="))):
            rows = []
            for run in group:
                profile = sliced[run.label].get(part)
                rates = {metric: rate_in(profile, metric) for metric in RATES} if profile else {}
                measured = {metric: rate for metric, rate in rates.items() if rate.n}
                rows.append(Placing(run=run.label, model=run.model, rates=measured))
            board = Board(task=_task_of(group), slice=part, ranked_by=None, rows=rows)
            board.apart = None if part else apart
            tests += _rank(board, group)
            report.boards.append(board)
    for test, adjusted in zip(tests, holm([test.p for test in tests]), strict=True):
        if adjusted < 0.05 and test.order:
            test.order[0].beats.setdefault(test.metric, []).append(test.order[1].run)
    if report.set_aside and not runs:
        message = "The ledger has no run that counts."
        report.problems.append(Problem("nothing-measured", "unchecked", message))


def _task_of(group: Sequence[ScoredRun]) -> str:
    """Tables that were given no task go by their files' names, which may all differ."""
    first, *others = dict.fromkeys(run.summary.task for run in group)
    return f"the items of {first}" if others else first


def _alike(
    runs: Sequence[ScoredRun], kinds: dict[str, int], by: str | None
) -> Iterator[tuple[list[ScoredRun], str | None]]:
    papers = Papers()
    for near in boards(runs):
        groups = alike_groups(near, papers, by, kinds)
        yield groups[0], None
        for group in groups[1:]:
            found = likeness(papers.of(groups[0][0]), papers.of(group[0]), by)
            why = str(found) or "they differ in their scorer, or in the runs that they are like"
            yield group, f"not ranked with run {groups[0][0].label}: {why}"


def _rank(board: Board, group: Sequence[ScoredRun]) -> list[_Test]:
    whole = [
        (row, run)
        for row, run in zip(board.rows, group, strict=True)
        if run.summary.state == "finished" and run.counts
    ]
    measured = {metric for row, _ in whole for metric in row.rates}
    if not (metric := next((own for own in _RANKED_BY if own in measured), None)):
        return []
    board.ranked_by, sign = metric, 1 if lower_is_better(metric) else -1
    ranked = [(row, run) for row, run in whole if metric in row.rates]
    ranked.sort(key=lambda pair: sign * (pair[0].rates[metric].value or 0))
    places: dict[float | None, int] = {}
    for place, (row, _) in enumerate(ranked, 1):
        row.place = places.setdefault(row.rates[metric].value, place)
    board.rows = [row for row, _ in ranked] + [row for row in board.rows if row.place is None]
    if len(ranked) < 2:
        return []
    tests, levels = [], _levels([run for _, run in ranked], board.slice)
    for (first, _), (second, _) in combinations(ranked, 2):
        found = [
            test
            for name in RATES
            if (
                test := _test(
                    name, first, second, levels[name][first.run], levels[name][second.run]
                )
            )
        ]
        board.untested_pairs += not found
        tests += found
    return tests


def _levels(runs: Sequence[ScoredRun], part: str | None) -> dict[str, dict[str, _Levels]]:
    """As bits, so that every two of hundreds of runs can be tested."""
    by_content = any(run.tally.run.row_ids for run in runs)
    places: dict[ItemKey, int] = {}
    levels: dict[str, dict[str, _Levels]] = {metric: {} for metric in RATES}
    for run in runs:
        keyed = keyed_by_content(run.tally.items()) if by_content else keyed_items(run)
        items = [
            (places.setdefault(key, len(places)), item)
            for key, item in keyed.items()
            if part is None or slice_of(item, part.partition("=")[0]) == part
        ]
        for metric, rate in RATES.items():
            bits: dict[float, bytearray] = defaultdict(lambda: bytearray(len(places) // 8 + 1))
            for place, item in items:
                if (value := item_value(rate, item)) is not None:
                    bits[value][place // 8] |= 1 << place % 8
            levels[metric][run.label] = {
                value: int.from_bytes(own, "little") for value, own in bits.items()
            }
    return levels


_mcnemar = cache(mcnemar)


def _test(
    metric: str, first: Placing, second: Placing, own: _Levels, other: _Levels
) -> _Test | None:
    """The test of `ledger compare`. None if no item is counted in both."""
    changes = [
        (after - before, items)
        for before, left in own.items()
        for after, right in other.items()
        if (items := (left & right).bit_count())
    ]
    if not changes:
        return None
    up, down = (sum(items for change, items in changes if way * change > 0) for way in (1, -1))
    way = 1 if up > down else -1
    whole = (second.rates[metric].value or 0) - (first.rates[metric].value or 0)
    paired = sum(change * items for change, items in changes)
    order = (second, first) if (way > 0) != lower_is_better(metric) else (first, second)
    agree = way * paired >= _NO_DIFFERENCE and way * whole >= -_NO_DIFFERENCE
    return _Test(metric, _mcnemar(up, down), order if agree else None)
