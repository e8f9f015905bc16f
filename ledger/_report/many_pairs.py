"""A comparison on one screen: the answer, and a line for each pair, real differences first."""

from collections.abc import Sequence

from ledger._analysis.compare import Comparison, ComparisonReport, Difference
from ledger._analysis.differences import lower_is_better, named
from ledger._analysis.words import RATE_NAMES
from ledger._report.comparison import comparison_lines, is_measured, points, real_differences
from ledger._report.distinct import cut_names
from ledger._report.findings import findings_within
from ledger._report.numbers import rate_cell
from ledger._report.tables import aligned, without_empty
from ledger._report.text import SCREEN_LINES, closing_lines, listed, opening_lines, spaced, wrap
from ledger._util.words import count

_SUCCESS = "from verified records and recomputed verdicts"
_LEGEND = (
    "Second minus first, in points [95% interval]; * real, by McNemar's test with Holm's "
    "correction. For more, name two runs or add --verbose."
)
_WITH_THE_BEST = "Among so many, each run is compared only with the best run that is like it."
_FEWEST_ROWS = 8
_MOST_NAMED = 8
_MOST_REPEATS = 3
_Row = tuple[Comparison, str | None, list[Difference]]


def comparison_text(report: ComparisonReport, *, verbose: bool) -> list[str]:
    pairs, foot = report.comparisons, closing_lines(report, _SUCCESS, verbose=verbose)
    head = wrap(_answer(pairs)) if pairs else []
    if report.pairs_left_out:
        head += wrap(_WITH_THE_BEST, rest="")
    doubted = any(own.doubt and own.doubt.stands for own in report.problems)
    head += opening_lines(report, None) if report.exit_code or doubted else [""] * bool(head)
    room = SCREEN_LINES - len(head) - len(foot)
    # A pair takes several lines, so many need not be written to know that they do not fit.
    if verbose or len(pairs) < SCREEN_LINES:
        body = comparison_lines(report)
        found = spaced(listed(report.problems, name_runs=True, every=verbose))
        if verbose or len(pairs) < 2 or len(body) + len(found) <= room:
            return [*head, *body, *found, *foot]
    return [*head, *_summary(report, room), *foot]


def _answer(pairs: Sequence[Comparison]) -> str:
    unlike = sum(bool(pair.unlike) for pair in pairs)
    if pairs[1:]:
        runs = count(len({run for pair in pairs for run in pair.runs}), "run")
        real = sum(bool(real_differences(pair)) for pair in pairs)
        apart = f" In {unlike:,} the runs are NOT LIKE WITH LIKE." * bool(unlike)
        return f"{runs}: a difference is real in {real:,} of {count(len(pairs), 'pair')}.{apart}"
    (pair,) = pairs
    if unlike:
        return (
            f"Runs {' and '.join(pair.runs)} are NOT LIKE WITH LIKE, so neither is called better."
        )
    better: dict[int, list[str]] = {}
    for part, found in real_differences(pair):
        second = ((found.value or 0) > 0) != lower_is_better(found.metric)
        better.setdefault(int(second), []).append(named(found.metric, part))
    said = (
        f"Run {pair.runs[at]} ({pair.models[at]}) is really better in {', '.join(own)}."
        for at, own in better.items()
    )
    return (
        " ".join(said)
        or f"No difference between runs {' and '.join(pair.runs)} is shown to be real."
    )


def _summary(report: ComparisonReport, room: int) -> list[str]:
    rows: list[_Row] = [
        (pair, part, own)
        for pair in report.comparisons
        for part, own in ((None, pair.differences), *pair.slices.items())
    ]
    rows.sort(key=_prominence)
    models = {
        run: model
        for own in report.comparisons
        for run, model in zip(own.runs, own.models, strict=True)
    }
    names = cut_names(models.values(), 80)
    key = aligned([[f"run {run}", names[model]] for run, model in models.items()], "")
    if len(key) > _MOST_NAMED:
        key = ["`ledger results` gives each run's model, and its place."]
    under = [*wrap(_LEGEND, rest=""), "", *spaced(_repeats(report))]
    # Less the table's heading and the line before it.
    room -= len(key) + len(under) + 2
    found = findings_within(report.problems, room - min(len(rows), _FEWEST_ROWS))
    room = max(room - len(found), _FEWEST_ROWS)
    shown = rows if len(rows) <= room else rows[: room - 1]
    table = _table(shown)
    if rest := rows[len(shown) :]:
        real = sum(any(own.separated for own in row[2]) for row in rest)
        table.append(f"... and {len(rest):,} more, of which {real:,} have a real difference.")
    return [*key, "", *table, *under, *found]


def _prominence(row: _Row) -> tuple[bool, bool, float]:
    pair, _, found = row
    real = [abs(own.value or 0) for own in found if own.separated]
    return bool(pair.unlike), not real, -max(real, default=0)


def _table(rows: Sequence[_Row]) -> list[str]:
    parts = cut_names((part or "all" for _, part, _ in rows), 16)
    sliced = any(pair.slices for pair, _, _ in rows)
    cells = [
        [
            *pair.runs,
            parts[part or "all"] if sliced else "-",
            *map(_cell, found),
            "UNLIKE" * bool(pair.unlike),
        ]
        for pair, part, found in rows
    ]
    return aligned(
        without_empty([["first", "second", "slice", *RATE_NAMES.values(), ""], *cells]), ""
    )


def _cell(found: Difference) -> str:
    if found.value is None:
        return "one run only" if is_measured(found) else "not measured"
    mark = " *" if found.separated else "" if found.n else " unpaired"
    return f"{points(found.value)} [{points(found.low)}, {points(found.high)}]{mark}"


def _repeats(report: ComparisonReport) -> list[str]:
    least = sorted(report.agreements, key=lambda own: own.agreement.value or 0)[:_MOST_REPEATS]
    names = cut_names((own.model for own in report.agreements), 28)
    lines = [
        f"Repeats of {names[own.model]} (run {own.runs[0]}) agree on {rate_cell(own.agreement)}."
        for own in least
    ]
    more = len(report.agreements) - len(least)
    return lines + [f"... and {more:,} more with repeats, none of which agree less."] * bool(more)
