"""Comparable runs side by side, with each figure that a report shows of them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from ledger._analysis.boards import boards
from ledger._analysis.calibration import Calibration, CalibrationReport, calibrate
from ledger._analysis.compare import Agreement, agreements
from ledger._analysis.differences import lower_is_better, unlike_words
from ledger._analysis.estimates import from_measured
from ledger._analysis.measures import by_scorer, measure_named
from ledger._analysis.pairing import keyed_items
from ledger._analysis.ranking import rank
from ledger._analysis.resources import Price, Resources, resources_of
from ledger._analysis.runs import Estimate
from ledger._analysis.score_report import Floor
from ledger._analysis.settings import differing_settings
from ledger._report.distinct import GAP, told_apart
from ledger._report.page.local_paths import model_names
from ledger._report.text import safe
from ledger._scoring.rates import RATES, measure, outcome_counts, profiles
from ledger._scoring.scored_run import ScoredRun

# Of each run, in tables. It limits what is listed, and nothing that is judged.
MAX_LISTED_SLICES = 60
_LABEL_WIDTH, _LONGEST_PARTED = 36, 1000
RANKED = ("task_score", "false_confidence_rate")
Rates = dict[str, Estimate]


@dataclass
class BoardRow:
    """One run. Runs are never pooled here, so that each number has its own records."""

    run: ScoredRun
    name: str
    # Short enough for a figure or a sentence, and unlike any other of its board.
    label: str
    # `name` in three parts, of which its rivals share the first and the last.
    parted: tuple[str, str, str]
    rates: Rates
    # By `tag=value`.
    slices: dict[str, Rates]
    # Those of the tags that the report is not sliced by.
    other_slices: dict[str, Rates]
    outcomes: dict[str, int]
    resources: Resources
    calibration: Calibration | None = None
    agreement: Agreement | None = None
    floors: dict[str, Floor] = field(default_factory=dict)
    # How its settings differ from those of the board's first row.
    differences: list[str] = field(default_factory=list)

    @property
    def listed(self) -> list[str]:
        """Its slices, or the weakest of them if they are too many for a table."""
        return weakest_slices([self], RANKED, MAX_LISTED_SLICES)

    @property
    def caveats(self) -> list[str]:
        summary = self.run.summary
        scores = [score for score in self.run.scores if score.metric in RATES]
        scores = scores or list(measure_named(self.run, "task_score").values())
        first = self.run.scorers[0]
        statuses = {score.status for score in scores}
        said = {
            f"by the verdicts of {first.scorer.name}": first.harness,
            f"which may misread whether {first.misread:,} of the replies decline": first.misread,
            "unfinished": summary.state == "unfinished",
            "from stored grades or verdicts": any(score.basis == "grades" for score in scores),
            "not confirmed": statuses & {"incomplete", "not-recomputable"},
            "differs from what was claimed": "mismatch" in statuses,
            f"a correction of run {summary.corrects}": summary.corrects is not None,
        }
        return [text for text, holds in said.items() if holds]


@dataclass
class Board:
    tasks: list[str]
    by: str
    rows: list[BoardRow]
    # Empty if the runs have no such tag.
    slices: list[str]
    # How its runs are not like each other, in words. Empty if they are.
    unlike: str
    # Whether each of its runs took only some items of a run on another board.
    is_a_part: bool = False

    @property
    def measured(self) -> list[str]:
        return [metric for metric in RATES if any(row.rates[metric].n for row in self.rows)]

    @property
    def outcomes(self) -> list[str]:
        met = (
            kind for kind in self.rows[0].outcomes if any(row.outcomes[kind] for row in self.rows)
        )
        return [kind for kind in met if kind != "scored"]

    @property
    def ranked(self) -> list[str]:
        """The last of these orders the rows."""
        return [metric for metric in RANKED if metric in self.measured]


def has_rates(run: ScoredRun) -> bool:
    """Among its scores. A harness's run has that harness's figures there instead."""
    return any(score.metric in RATES for score in run.scores)


def boards_of(runs: Sequence[ScoredRun], by: str, prices: Mapping[str, Price]) -> list[Board]:
    counting = [run for run in runs if run.counts]
    alike = [list(filter(has_rates, counting)), *by_scorer(counting)]
    models = model_names(run.model for run in runs)
    found = []
    for together in (together for own in alike for together in boards(own)):
        labels = _on_a_part(together)
        whole = [run for run in together if run.label not in labels]
        found.append(_board(whole, by, prices, models))
        if parts := [run for run in together if run.label in labels]:
            found.append(replace(_board(parts, by, prices, models), is_a_part=True))
    return found


def _on_a_part(runs: list[ScoredRun]) -> set[str]:
    """Trials and repeats on at most half the items of another run of their model.

    On one board with the whole runs, they would leave none of those ranked.
    """
    uses = Counter(run.model for run in runs)
    asked = [
        (run, {attempt.question for attempt in run.tally.attempts()})
        for run in runs
        if uses[run.model] > 1
    ]
    most = {run.model: own for run, own in sorted(asked, key=lambda pair: len(pair[1]))}
    return {
        run.label
        for run, own in asked
        if own < most[run.model] and 2 * len(own) <= len(most[run.model])
    }


def _board(
    runs: list[ScoredRun], by: str, prices: Mapping[str, Price], models: Mapping[str, str]
) -> Board:
    spent = {used.run: used for used in resources_of(runs, prices)}
    uses = Counter(models[run.model] for run in runs)
    rows, short, parted = {}, short_names(uses), _parted(uses, _LABEL_WIDTH)
    for run in runs:
        model = models[run.model]
        which = f" (run\u00a0{run.label})" * (uses[model] > 1)
        start, own, end = parted[model]
        pieces = (start, own + end + which, "") if which else (start, own, end)
        names = model + which, short[model] + which, pieces
        rows[run.label] = _row(run, names, by, spent[run.label])
    for agreement in agreements(runs, {run.label: keyed_items(run) for run in runs}):
        for label in agreement.runs:
            rows[label].agreement = agreement
    unlike = ""
    for ranking in rank(runs, by, pool=False):
        labels = {standing.name: standing.runs[0] for standing in ranking.standings}
        unlike = unlike_words(ranking.unlike, ranking.same_items)
        for metric, floors in ranking.floors.items():
            for floor in floors:
                rows[labels[floor.name]].floors[metric] = floor
    ordered = sorted(rows.values(), key=_place)
    for row in ordered[1:]:
        row.differences = differing_settings(row.run.tally, ordered[0].run.tally)
    slices = sorted({name for row in ordered for name in row.slices})
    tasks = list(dict.fromkeys(run.summary.task for run in runs))
    return Board(tasks, by, ordered, slices, unlike)


def _place(row: BoardRow) -> list[float]:
    """By false confidence, and by task score where that is equal or was not measured."""
    key: list[float] = []
    for metric in reversed(RANKED):
        whole, worse = row.rates[metric], 1 if lower_is_better(metric) else -1
        floor = row.floors[metric].rate if metric in row.floors else whole
        # Of two equal values, the less certain is the worse.
        values = floor.value, floor.high if worse > 0 else floor.low, whole.value
        key += not floor.n, *(worse * round(value or 0, 9) for value in values)
    return key


def _row(
    run: ScoredRun, names: tuple[str, str, tuple[str, str, str]], by: str, resources: Resources
) -> BoardRow:
    sliced = profiles(run.tally.items(), 0)
    rates = {
        part: {metric: from_measured(measure(rate, profile)) for metric, rate in RATES.items()}
        for part, profile in sliced.items()
    }
    parts = {part: own for part, own in rates.items() if part and part.startswith(f"{by}=")}
    others = {part: own for part, own in rates.items() if part and part not in parts}
    row = BoardRow(run, *names, rates[None], parts, others, outcome_counts(sliced[None]), resources)
    calibrate([run], 10, signals := CalibrationReport())
    row.calibration = next(iter(signals.calibrations), None)
    return row


def _parted(names: Iterable[str], width: int) -> dict[str, tuple[str, str, str]]:
    """If any is longer than `width`, the whole words that all start and end with are set apart."""
    words = {name: re.split(r"([\s/\\_:-]+)", name) for name in names}
    if len(words) < 2 or not width < max(map(len, words)) < _LONGEST_PARTED:
        return {name: ("", name, "") for name in words}
    # Words and separators alternate, and each name keeps a word.
    spare = min(map(len, words.values())) - 1

    def shared(lists: Iterable[Iterable[str]], most: int) -> int:
        same = takewhile(lambda column: len(set(column)) == 1, zip(*lists, strict=False))
        return min(len(list(same)), most) // 2 * 2

    first = shared(words.values(), spare)
    last = shared(map(reversed, words.values()), spare - first)
    return {
        name: (
            "".join(own[:first]),
            "".join(own[first:][: -last or None]),
            "".join(own[len(own) - last :]),
        )
        for name, own in words.items()
    }


def short_names(names: Iterable[str], width: int = _LABEL_WIDTH) -> dict[str, str]:
    """Each keeps the part in which it differs. Those that still look alike are numbered."""
    plain = {name: safe(name) for name in names}
    # What all share goes first, so that no word is cut that could have been kept.
    cores = {
        text: GAP * bool(start) + own + GAP * bool(end)
        for text, (start, own, end) in _parted(plain.values(), width).items()
    }
    apart = told_apart(cores.values(), width)
    cut = {text: apart[core] for text, core in cores.items()}
    uses = Counter(cut[text] for text in plain.values())
    return {
        name: cut[text] + f" #{number}" * (uses[cut[text]] > 1)
        for number, (name, text) in enumerate(plain.items(), 1)
    }


def weakest_slices(rows: Sequence[BoardRow], metrics: Sequence[str], most: int) -> list[str]:
    """In order of name. Each metric has its turn, and gives the most surely bad that is left."""
    names = {name for row in rows for name in row.slices}
    if len(names) <= most:
        return sorted(names)

    def worst_first(metric: str) -> list[str]:
        def badness(name: str) -> float:
            rates = [row.slices[name][metric] for row in rows if name in row.slices]
            worse = lower_is_better(metric)
            sure = [(own.low or 0) if worse else 1 - (own.high or 0) for own in rates if own.n]
            return max(sure, default=-1)

        return sorted(sorted(names), key=badness, reverse=True)

    in_turn = (name for turn in zip(*map(worst_first, metrics), strict=True) for name in turn)
    return sorted(list(dict.fromkeys(in_turn))[:most])


def slice_name(name: str | None) -> str:
    return name.partition("=")[2] if name else "all"
