"""Compare runs item by item, and tell a changed answer from a reply that could not be read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from math import comb
from typing import Literal

import msgspec

from ledger._analysis.alike import alike_groups
from ledger._analysis.differences import named
from ledger._analysis.estimates import estimate, from_measured, rate_in
from ledger._analysis.likeness import Likeness, Papers, likeness
from ledger._analysis.measures import is_pass_or_fail
from ledger._analysis.pairing import (
    ItemKey,
    Pair,
    content_of,
    differences,
    keyed_by_content,
    keyed_items,
    pairs_of,
    slice_of,
)
from ledger._analysis.runs import Estimate
from ledger._analysis.settings import differing_settings
from ledger._model.problems import Problem, Report
from ledger._scoring.attempts import Attempt
from ledger._scoring.intervals import paired_interval, power_of, unpaired_interval
from ledger._scoring.rates import RATES, Profile, measure, profiles
from ledger._scoring.scored_run import ScoredRun
from ledger._scoring.statistics import holm, mcnemar
from ledger._scoring.tally import PlannedItem
from ledger._util.words import count, excerpt

_NO_DIFFERENCE = 1e-12
# In runs. The pairs of so many are few enough to read, and so are those of any small board.
_EVERY_PAIR_UP_TO, _SMALL_BOARD = 50, 10
_Sliced = dict[str | None, Profile]
# Other items and keys are told with the pairs that they leave.
_UNLIKE = {"rules": "rules-differ", "tags": "tags-differ", "task": "tasks-differ"}
Cause = Literal["answer", "truncated", "unparsed", "error", "grading"]
_UNREADABLE: dict[str, Cause] = {
    "error": "error",
    "truncated": "truncated",
    "unparsed": "unparsed",
    "ungraded": "grading",
}


class Difference(msgspec.Struct, kw_only=True):
    """Second run minus first. Where no items pair, `n` is 0 and the interval is an unpaired one."""

    metric: str
    first: Estimate
    second: Estimate
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    up: int = 0
    down: int = 0
    # The exact McNemar test, and Holm's correction over every test in the report.
    p: float | None = None
    p_adjusted: float | None = None
    # Only where the test, the paired mean and the two rates all point one way.
    separated: bool = False
    # At level 5% and power 80%. None where no difference could be detected, or there is none.
    detectable: float | None = None
    items_needed: int | None = None


class Flip(msgspec.Struct):
    item: str
    cause: Cause
    first: list[str]
    second: list[str]


class Comparison(msgspec.Struct, kw_only=True):
    runs: tuple[str, str]
    models: tuple[str, str]
    paired_items: int
    differences: list[Difference]
    # Items whose outcome differs, and their number by cause.
    flips: list[Flip]
    changed_answers: int
    parse_flips: int
    error_flips: int
    # How the runs differ, by aspect: items, keys, tags, rules or task. Empty if they are alike.
    unlike: dict[str, str] = {}
    # With a tag to slice by, the differences in each slice, by `tag=value`.
    slices: dict[str, list[Difference]] = {}


class Agreement(msgspec.Struct, kw_only=True):
    """How often repeats of one model give one answer. Items that never got one are left out."""

    model: str
    runs: list[str]
    agreement: Estimate
    # Among the items on which every repeat could be read, or answers differed.
    answer_agreement: Estimate
    changed_answers: int
    parse_flips: int
    error_flips: int
    changed_items: list[str]
    not_separated_from: list[str] = []


class ComparisonReport(Report, kw_only=True):
    comparisons: list[Comparison] = []
    agreements: list[Agreement] = []
    # Among many runs that were not named, the pairs that were not compared.
    pairs_left_out: int = 0


def compare(
    boards: Sequence[Sequence[ScoredRun]],
    report: ComparisonReport,
    by: str | None = None,
    *,
    every: bool = True,
) -> None:
    """Compare every two runs of each board, and with the tag `by`, each of its slices too.

    Without `every`, where that makes too many pairs, a large board's runs meet only their best.
    """
    papers, untested = Papers(), 0
    every = every or sum(comb(len(board), 2) for board in boards) <= comb(_EVERY_PAIR_UP_TO, 2)
    for board in boards:
        keyed = {run.label: keyed_items(run) for run in board}
        sliced = {run.label: profiles(run.tally.items(), 0) for run in board}
        for run in board:
            if not is_pass_or_fail(run.scorers[0]):
                message = "Its scorer does not pass or fail a reply, so its rates say nothing."
                report.problems.append(Problem("not-measured", "warning", message, run=run.label))
        if every or len(board) <= _SMALL_BOARD:
            chosen = list(combinations(board, 2))
        else:
            chosen = _against_the_best(board, alike_groups(board, papers, by, {}), sliced)
            report.pairs_left_out += (left_out := comb(len(board), 2) - len(chosen))
            # The best was picked by its result, so the correction allows for every pair.
            untested += left_out * _tests_in_a_pair(sliced.values(), by)
        for first, second in chosen:
            left, right = keyed[first.label], keyed[second.label]
            pairs = pairs_of(left, right)
            alike = likeness(papers.of(first), papers.of(second), by)
            own = sliced[first.label], sliced[second.label]
            report.comparisons.append(_comparison(first, second, pairs, own, by))
            report.comparisons[-1].unlike = {
                str(aspect): said for aspect, said in alike.differences.items()
            }
            report.problems += _cautions(first, second, pairs, {key[0] for key in right}, alike)
        report.agreements += agreements(board, keyed)
    tested = [
        (pair, part, difference)
        for pair in report.comparisons
        for part, found in ((None, pair.differences), *pair.slices.items())
        for difference in found
        if difference.p is not None
    ]
    for (pair, part, difference), adjusted in zip(
        tested, holm([difference.p or 0.0 for *_, difference in tested], untested), strict=True
    ):
        difference.p_adjusted = adjusted
        if adjusted < 0.05 and (conflict := _conflict(pair, part, difference)):
            report.problems.append(conflict)
        else:
            difference.separated = adjusted < 0.05
    if not report.comparisons and not report.agreements:
        message = "There is nothing to compare: name two runs, or one that has repeats."
        report.problems.append(Problem("nothing-to-compare", "unchecked", message))


def _against_the_best(
    board: Sequence[ScoredRun], groups: list[list[ScoredRun]], sliced: Mapping[str, _Sliced]
) -> list[tuple[ScoredRun, ScoredRun]]:
    """Each run with the best of its group, and each group's best with that of the first."""

    def merit(run: ScoredRun) -> tuple[bool, float, float]:
        whole = sliced[run.label][None]
        score, bluffs = (rate_in(whole, own) for own in ("task_score", "false_confidence_rate"))
        return run.state == "finished", score.value or 0, -(bluffs.value or 0)

    places = {run.label: place for place, run in enumerate(board)}
    best = [places[max(group, key=merit).label] for group in groups]
    pairs = [(best[0], other) for other in best]
    pairs += [
        (own, places[run.label]) for own, group in zip(best, groups, strict=True) for run in group
    ]
    return [(board[a], board[b]) for a, b in sorted(map(sorted, pairs)) if a != b]


def _tests_in_a_pair(sliced: Iterable[_Sliced], by: str | None) -> int:
    """At most: one for each rate that some run has, in the whole and in each slice."""
    return len(
        {
            (part, metric)
            for own in sliced
            for part, profile in own.items()
            if part is None or (by and part.startswith(f"{by}="))
            for metric, rate in RATES.items()
            if measure(rate, profile).n
        }
    )


def _conflict(pair: Comparison, part: str | None, found: Difference) -> Problem | None:
    """The test counts items, whatever the size of their change, and only those that pair."""
    way = 1 if found.up > found.down else -1
    whole = (found.second.value or 0) - (found.first.value or 0)
    if way * (found.value or 0) < _NO_DIFFERENCE:
        why = "its mean over them is not, since the others differ by more"
    elif way * whole < -_NO_DIFFERENCE:
        why = "its rate is the lower one, since the runs do not count the same items"
    else:
        return None
    message = (
        f"Runs {pair.runs[0]} and {pair.runs[1]}, {named(found.metric, part)}: run "
        f"{pair.runs[way > 0]} is higher on {max(found.up, found.down):,} of the "
        f"{found.up + found.down:,} items that differ, but {why}. No order is claimed."
    )
    return Problem("test-and-means-differ", "warning", message)


def _differences(pairs: list[Pair], wholes: Sequence[Profile]) -> list[Difference]:
    found = []
    for metric, rate in RATES.items():
        before, after = (from_measured(measure(rate, whole)) for whole in wholes)
        difference = Difference(metric=metric, first=before, second=after)
        if changes := list(differences(rate, pairs)):
            difference.n, difference.value = len(changes), sum(changes) / len(changes)
            difference.low, difference.high = paired_interval(changes)
            difference.up, difference.down = (
                sum(x > 0 for x in changes),
                sum(x < 0 for x in changes),
            )
            difference.p = mcnemar(difference.up, difference.down)
            difference.detectable, difference.items_needed = power_of(changes)
        elif before.n and after.n:
            difference.value = after.k / after.n - before.k / before.n
            difference.low, difference.high = unpaired_interval(
                after.k, after.n, before.k, before.n
            )
        found.append(difference)
    return found


def _comparison(
    first: ScoredRun,
    second: ScoredRun,
    pairs: list[Pair],
    sliced: Sequence[_Sliced],
    by: str | None,
) -> Comparison:
    flips = [flip for pair in pairs if (flip := flip_of(*pair))]
    causes = Counter(flip.cause for flip in flips)
    parts = {part for own in sliced for part in own if by and part and part.startswith(f"{by}=")}
    within: dict[str, list[Pair]] = {part: [] for part in sorted(parts)}
    for pair in pairs if by else ():
        # An item that the two runs tag differently is in neither's slice.
        if (part := slice_of(pair[0], by or "")) == slice_of(pair[1], by or "") and part in within:
            within[part].append(pair)
    return Comparison(
        runs=(first.label, second.label),
        models=(first.model, second.model),
        paired_items=len(pairs),
        differences=_differences(pairs, [own[None] for own in sliced]),
        slices={
            part: _differences(paired, [own.get(part, Counter()) for own in sliced])
            for part, paired in within.items()
        },
        flips=flips,
        changed_answers=causes["answer"],
        parse_flips=causes["truncated"] + causes["unparsed"],
        error_flips=causes["error"],
    )


def _outcomes(attempts: list[Attempt]) -> list[str]:
    return [attempt.outcome for attempt in attempts]


def _cause(attempts: list[Attempt]) -> Cause | None:
    """Why attempts at one item disagree, if they do. A changed answer outweighs the rest."""
    outcomes = _outcomes(attempts)
    if len({attempt.answer for attempt in attempts if attempt.outcome not in _UNREADABLE}) > 1:
        return "answer"
    if len(set(outcomes)) == 1:
        return None
    return next((cause for outcome, cause in _UNREADABLE.items() if outcome in outcomes), "grading")


def flip_of(first: PlannedItem, second: PlannedItem) -> Flip | None:
    left, right = _outcomes(first.attempts), _outcomes(second.attempts)
    if left == right or _shares(left) == _shares(right):
        return None
    return Flip(first.id, _cause(first.attempts + second.attempts) or "grading", left, right)


def _shares(outcomes: list[str]) -> dict[str, float]:
    return {outcome: number / len(outcomes) for outcome, number in Counter(outcomes).items()}


def agreements(
    board: Sequence[ScoredRun], keyed: dict[str, dict[ItemKey, PlannedItem]]
) -> list[Agreement]:
    found = []
    by_model: dict[str, dict[object, ScoredRun]] = {}
    for run in board:
        # The same replies, imported again with other options, are no repeat.
        by_model.setdefault(run.model, {})[_replies_of(run)] = run
    for own in (list(runs.values()) for runs in by_model.values()):
        if agreement := _agreement(own, [keyed[run.label] for run in own]):
            found.append(agreement)
    for first, other in combinations(found, 2):
        if first.agreement.overlaps(other.agreement):
            first.not_separated_from.append(other.model)
            other.not_separated_from.append(first.model)
    return found


def _replies_of(run: ScoredRun) -> object:
    source = run.tally.run.source
    return (source.sha256, source.part) if source and source.sha256 else run.label


def _agreement(runs: list[ScoredRun], keyed: list[dict[ItemKey, PlannedItem]]) -> Agreement | None:
    attempts: dict[ItemKey, list[Attempt]] = {}
    for items in keyed:
        for key, item in items.items():
            attempts.setdefault(key, []).extend(item.attempts)
    repeated = [found for found in attempts.values() if len(found) > 1]
    if not repeated:
        return None
    answered = [found for found in repeated if set(_outcomes(found)) - _UNREADABLE.keys()]
    by_cause = [(_cause(found), found[0].item) for found in answered]
    causes = Counter(cause for cause, _ in by_cause)
    same = causes[None] + causes["grading"]
    return Agreement(
        model=runs[0].model,
        runs=[run.label for run in runs],
        agreement=estimate(same, len(answered), len(repeated) - len(answered)),
        answer_agreement=estimate(same, same + causes["answer"]),
        changed_answers=causes["answer"],
        parse_flips=causes["truncated"] + causes["unparsed"],
        error_flips=causes["error"],
        changed_items=[item for cause, item in by_cause if cause == "answer"],
    )


def _cautions(
    first: ScoredRun,
    second: ScoredRun,
    pairs: list[tuple[PlannedItem, PlannedItem]],
    second_ids: set[str],
    alike: Likeness,
) -> Iterator[Problem]:
    left, right = first.tally.run, second.tally.run
    both = f"Runs {first.label} and {second.label}"
    if settings := differing_settings(first.tally, second.tally):
        more = f"; and {len(settings) - 5} more" if len(settings) > 5 else ""
        yield Problem("settings-differ", "warning", f"{both}: {'; '.join(settings[:5])}{more}.")
    for aspect, said in alike.differences.items():
        if code := _UNLIKE.get(aspect):
            yield Problem(code, "warning", f"{both}: {said}.")
    if reworded := sum(a.attempts[0].wording != b.attempts[0].wording for a, b in pairs):
        message = f"{both} put {count(reworded, 'paired item')} to the model in different words."
        yield Problem("prompts-differ", "warning", message)
    if left.row_ids or right.row_ids:
        yield from _unpaired_rows(both, (first, second), len(pairs))
        return
    paired = {item.id for item, _ in pairs}
    ids = [item.id for item in first.tally.items() if item.attempts]
    if changed := [item for item in ids if item in second_ids and item not in paired]:
        message = (
            f"{both} have another prompt or expected answer under {count(len(changed), 'id')} "
            f"(first: {excerpt(changed[0], 40)}); these are not paired."
        )
        yield Problem("prompts-differ", "warning", message)
    if alone := len(second_ids.symmetric_difference(ids)):
        message = f"{both}: {count(alone, 'item')} in only one of them; these are not paired."
        yield Problem("items-differ", "warning", message)
    if not pairs:
        yield Problem("not-paired", "unchecked", f"{both} have no item in common.")


def _unpaired_rows(both: str, runs: tuple[ScoredRun, ScoredRun], paired: int) -> Iterator[Problem]:
    items = [[item for item in run.tally.items() if item.attempts] for run in runs]
    unique = sum(len(keyed_by_content(own)) for own in items)
    hidden = sum(content_of(item) is None for own in items for item in own)
    causes = {
        "in only one of them": unique - 2 * paired,
        "whose question is repeated or not stated": sum(map(len, items)) - unique - hidden,
        "whose text is withheld": hidden,
    }
    left_out = "; ".join(f"{count(rows, 'row')} {why}" for why, rows in causes.items() if rows)
    how = "Rows without ids pair by prompt and expected answer"
    if not paired:
        message = f"{both} cannot be paired. {how}, and they have {left_out or 'no rows'}."
        yield Problem("not-paired", "unchecked", message)
    elif left_out:
        yield Problem("items-differ", "warning", f"{both}: {how}. Not paired: {left_out}.")
