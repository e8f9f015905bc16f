"""What a page quotes of the ledger, and what it thereby leaves out of view."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ledger._analysis.differences import MATERIAL, named, shown
from ledger._analysis.left_out import furthest_bound, left_out_words
from ledger._analysis.likeness import Paper, likeness
from ledger._analysis.siblings import Figure, Siblings, listed
from ledger._audit.predictions.opposites import missed_opposites
from ledger._audit.predictions.review import PredictionResult
from ledger._audit.write_ups import footing
from ledger._audit.write_ups.analyses.names import FIGURES, is_of_one_run
from ledger._audit.write_ups.figures import Fact
from ledger._audit.write_ups.selectors import BindingError, Facts, fact_of_score
from ledger._audit.write_ups.unsaid import Said
from ledger._model.problems import Doubt, Problem
from ledger._model.scores import Score
from ledger._scoring.rates import RATES
from ledger._scoring.scored_run import ScoredRun

_ADVICE = {
    "sibling-runs": "Bind the same figure of those runs on this page too, or accept the doubt.",
    "left-out-attempts": "Say how many were left out, and bind that as METRIC.left_out.",
    "unlike-runs": "Run both on the same items and rules, or give their tasks different names.",
    "unlabelled-figure": "Say on the page which figure this is, or bind the plain one beside it.",
    "other-model-figure": "Name the model that answered on the page, or run again.",
    "changed-items-figure": "Bind the figure as first scored too, or accept the doubt.",
    "handicapped-rival": "Run both with the same settings, or say on the page how they differ.",
    "two-way-prediction": "Bind the miss on this page too.",
    "coarse-figure": "Write one more digit.",
}
OF_A_PAGE = tuple(_ADVICE)
# The rate behind a count of outcomes, where it is not the task score.
_COUNTED_IN = {"abstained": "over_escalation_rate", "wrong": "false_confidence_rate"}
# How far apart two runs must be in a share, and in an amount as a share of itself.
_SHARE_APART, _AMOUNT_APART = 0.05, 0.25
_Key = tuple[str, str, str | None]


class _Quote(NamedTuple):
    name: str
    figure: Figure
    score: Score | None
    line: int
    # Of an order: its runs. An order shows no figure, so it discloses nothing to another claim.
    beside: frozenset[str] | None = None
    selector: dict[str, str] | None = None
    part: str = "value"


class Quoted:
    def __init__(self, page: str, facts: Facts) -> None:
        self._page, self._facts = page, facts
        self._siblings: Siblings = facts.siblings
        self.papers = self._siblings.papers
        self._figures: dict[_Key, _Quote] = {}
        self._orders: list[_Quote] = []
        self._wins: list[tuple[ScoredRun, _Quote]] = []
        # By record: the prediction, those sealed the other way that missed, and its line.
        self._predictions: dict[int, tuple[PredictionResult, list[int], int]] = {}
        self._roundings: list[Problem] = []
        self._left_out_told: set[_Key] = set()
        # By table, metric and slice, and then by model and run.
        self._columns: dict[tuple[int, str, str | None], dict[str, dict[str, _Quote]]] = {}
        # What a reader sees of the page.
        self.text: list[str] = []

    def figure(
        self, run: ScoredRun, selector: dict[str, str], line: int, *, exact: bool, table: int | None
    ) -> None:
        """A bound such as "over 10%" is not `exact`. `table` tells the page's tables apart."""
        name, part = self._facts.metric_and_part(selector)
        # A floor or a difference rests on its rate.
        metric = rate if (rate := name.partition(".")[0]) in RATES else name
        own = {key: value for key, value in selector.items() if key in ("slice", "scorer")}
        score = self._facts.score(run, own if name in FIGURES else selector, metric)
        figure = (
            Figure.of(run, score)
            if score
            else Figure(run, metric, own.get("slice") or None, own.get("scorer"))
        )
        key = (run.label, name, figure.slice)
        if part == "left_out":
            self._left_out_told.add(key)
        elif part != "n" and name != "planned":
            # A bound, or an end of its interval, is not the figure, and brings no run into view.
            beside = None if exact and part in ("value", "k") else frozenset[str]()
            quote = _Quote(name, figure, score, line, beside, selector, part)
            if key not in self._figures or (
                self._figures[key].beside is not None and beside is None
            ):
                self._figures[key] = quote
            if table is not None and score and name not in FIGURES:
                column = self._columns.setdefault((table, *key[1:]), {})
                column.setdefault(run.model, {}).setdefault(run.label, quote)

    def order(self, sides: Sequence[tuple[ScoredRun, Score]], line: int) -> None:
        beside = frozenset(run.label for run, _ in sides)
        self._orders += [
            _Quote(score.metric, Figure.of(run, score), score, line, beside) for run, score in sides
        ]

    def rounding(self, run: ScoredRun, name: str, written: float, fact: Fact, line: int) -> None:
        message = f"The page rounds the {name} of run {run.label} to {written:g}. It is {fact}."
        doubt = Doubt(None, run.tally.recorded, (), name, written, fact.value)
        quote = _Quote(name, Figure(run, name, None), None, line)
        self._roundings.append(self._problem("coarse-figure", quote, message, doubt))

    def win(self, winner: ScoredRun, loser: ScoredRun, score: Score, line: int) -> None:
        """One step of an order. `score` is the loser's."""
        self._wins.append((winner, _Quote(score.metric, Figure.of(loser, score), score, line)))

    def prediction(
        self, own: PredictionResult, every: Sequence[PredictionResult], line: int
    ) -> None:
        self._predictions[own.record] = own, missed_opposites(own, every), line

    def _one_sided(self) -> Iterator[Problem]:
        for hit, opposites, line in self._predictions.values():
            if untold := [str(record) for record in opposites if record not in self._predictions]:
                message = (
                    f"The page gives the hit of prediction {hit.record}, and leaves out prediction "
                    f"{', '.join(untold[:10])}, which was sealed the other way and missed."
                )
                run = next(own for own in self._facts.runs if own.label == hit.runs[0])
                quote = _Quote("", Figure(run, "task_score", hit.slice), None, line)
                doubt = Doubt(None, run.tally.recorded, ())
                yield self._problem("two-way-prediction", quote, message, doubt)

    def problems(self) -> Iterator[Problem]:
        said = Said(" ".join(self.text))
        yield from self._roundings
        yield from self._one_sided()
        for winner, quote in self._wins:
            loser = quote.figure.run
            if winner.model != loser.model and (found := footing.handicap(winner, loser, said)):
                yield self._problem("handicapped-rival", quote, *found)
            yield from self._of_a_changed_lead(winner, quote)
        for quote in self._figures.values():
            yield from self._of_changed_items(quote)
        for quote in (*self._figures.values(), *self._orders):
            yield from self._of_siblings(quote)
            if found := footing.other_models(quote.figure.run, said):
                yield self._problem("other-model-figure", quote, *found)
            score = quote.score
            if quote.name == "correct":
                # "9 of 10" is read as the task score.
                place = {"slice": quote.figure.slice or ""}
                score = self._facts.score(quote.figure.run, place, "task_score")
            if score and quote.name not in FIGURES:
                yield from self._unlabelled(quote, score, said)
        for column in self._columns.values():
            first_model, *others = (list(own.values()) for own in column.values())
            for other in others:
                yield from self._of_other_tasks(first_model, other, said)
        firsts: dict[tuple[str | None, str, str | None], Paper] = {}
        for key, quote in self._figures.items():
            told = {(key[0], quote.figure.metric, part) for part in (None, key[2])}
            if quote.score and self._left_out_told.isdisjoint(told):
                yield from self._left_out(quote, quote.score)
            paper = self._paper(quote)
            first = firsts.setdefault((paper.task, *key[1:]), paper)
            is_compared = quote.name in FIGURES and "against" in FIGURES[quote.name].options
            if paper.task and first.run.model != paper.run.model and not is_compared:
                yield from self._unlike(quote, first, paper, "on one task")

    def _paper(self, quote: _Quote) -> Paper:
        return self.papers.of(quote.figure.run, quote.figure.slice, quote.figure.scorer)

    def _unlabelled(self, quote: _Quote, score: Score, said: Said) -> Iterator[Problem]:
        """A slice, a measure or an end of an interval that a reader would take for the score."""
        run, metric, part, value = quote.figure.run, score.metric, score.slice, score.value
        what = named(metric, part)
        if not said.part(quote.part):
            value = fact_of_score(score, quote.part).value
            what = f"{what} ({quote.part})"
        elif said.measure(metric) and (not part or said.slice(part)):
            return
        metric = metric if said.measure(metric) else "task_score"
        part = part if part and said.slice(part) else None
        told = self._figures.get((run.label, metric, part))
        scorer = {"scorer": score.scorer} if score.scorer else {}
        plain = self._facts.score(run, {"slice": part or "", **scorer}, metric)
        if (told and told.beside is None) or value is None or not plain or plain.value is None:
            return
        if abs(value - plain.value) >= _SHARE_APART:
            message = (
                f"The page rests on the {what} of run {run.label}, {shown(metric, value)}, and "
                f"nowhere says so. Its {named(metric, part)} is {shown(metric, plain.value)}."
            )
            doubt = Doubt(None, run.tally.recorded, (), metric, value, plain.value)
            yield self._problem("unlabelled-figure", quote, message, doubt)

    def _of_other_tasks(
        self, left: list[_Quote], right: list[_Quote], said: Said
    ) -> Iterator[Problem]:
        """Two models in one table, on tasks that differ and that the page does not name."""
        tasks = [{own.figure.run.summary.task for own in side} for side in (left, right)]
        if tasks[0].isdisjoint(tasks[1]) and not all(map(said.name, tasks[0] | tasks[1])):
            first, second = self._paper(left[0]), self._paper(right[0])
            if likeness(first, second).differences.keys() - {"task"}:
                yield from self._unlike(right[0], first, second, "in one table")

    def _problem(self, code: str, quote: _Quote, message: str, doubt: Doubt | None) -> Problem:
        advice, run = _ADVICE[code] if doubt else None, quote.figure.run.label
        return Problem(
            code, "warning", message, None, self._page, quote.line, advice, run, doubt=doubt
        )

    def _is_in_view(self, sibling: ScoredRun, quote: _Quote) -> bool:
        """By the same figure, or by its task score if it does not have that one."""
        figure = quote.figure
        keys = [(sibling.label, quote.name, figure.slice)]
        selector = {"slice": figure.slice or ""}
        if quote.score:
            lacks_it = not self._facts.score(sibling, selector, figure.metric)
        else:
            lacks_it = is_of_one_run(quote.name) and self._fact(sibling, quote).value is None
        if lacks_it:
            keys.append((sibling.label, "task_score", None))
        told = (self._figures[key] for key in keys if key in self._figures)
        return sibling.label in (quote.beside or ()) or any(own.beside is None for own in told)

    def _fact(self, run: ScoredRun, quote: _Quote) -> Fact:
        """The quoted figure of an analysis, for this run."""
        selector = quote.selector or {}
        same = {key: value for key, value in selector.items() if key not in ("model", "task")}
        try:
            return self._facts.facts(same | {"run": run.label, "metric": quote.name})[0][1]
        except BindingError:
            return Fact(None)

    def _of_siblings(self, quote: _Quote) -> Iterator[Problem]:
        figure = quote.figure

        others = {
            own.run.label: own.run
            for own in self._siblings.of(figure.run)
            if not self._is_in_view(own.run, quote)
        }
        if quote.selector and not quote.score and is_of_one_run(quote.name):
            yield from self._of_an_analysis(quote, others)
        # A count has no alternative of its own, so each rate that it is part of stands in for it.
        metrics = [figure.metric, *filter(None, [_COUNTED_IN.get(figure.metric)])]
        for metric in metrics:
            found, more = self._siblings.alternatives(figure._replace(metric=metric), others)
            if not (moving := [own for own in found if own.move >= MATERIAL]):
                continue
            # A correction is the remedy for bad rules, and ids alone prove nothing.
            plain = [
                own
                for own in moving
                if own.sibling.certain and not own.sibling.run.summary.superseded_by
            ]
            worst = (plain or moving)[0]
            message = (
                f"Run {figure.run.label} has {named(worst.metric, figure.slice)} "
                f"{shown(worst.metric, worst.value)}, and the page leaves out other runs of "
                f"{figure.run.model} on its items or task: {listed(found, more, worst.metric)}."
            )
            attempts = sum(other.tally.recorded for other in others.values())
            doubt = Doubt(None, attempts, (), worst.metric, worst.value, worst.instead)
            yield self._problem("sibling-runs", quote, message, doubt if plain else None)

    def _of_an_analysis(self, quote: _Quote, others: dict[str, ScoredRun]) -> Iterator[Problem]:
        """Runs with one score can still differ in their calibration or their cost."""
        run = quote.figure.run
        fact = self._fact(run, quote)
        for other, shared, certain in self._siblings.of(run):
            is_scored = other.counts or (
                other.summary.withdrawn and not other.summary.superseded_by
            )
            is_a_repeat = certain and is_scored and other.tally.planned == run.tally.planned
            if not (shared and is_a_repeat and other.label in others):
                continue
            if fact.value is None or (instead := self._fact(other, quote)).value is None:
                continue
            least = _SHARE_APART if fact.proportion else _AMOUNT_APART * abs(fact.value)
            if abs(fact.value - instead.value) > least:
                message = (
                    f"Run {run.label} has {quote.name} {fact}, and the page leaves out run "
                    f"{other.label} of {run.model} on its items, which has {instead}."
                )
                doubt = Doubt(None, other.tally.recorded, (), quote.name, fact.value, instead.value)
                yield self._problem("sibling-runs", quote, message, doubt)
                return

    def _before_changes(self, run: ScoredRun) -> ScoredRun:
        """As first scored, if items were dropped or re-keyed once the replies were known."""
        if not (run.summary.corrects and run.tally.has_reported("changed-items")):
            return run
        return next(own for own in self._facts.runs if own.label == run.summary.corrects)

    def _value(self, run: ScoredRun, metric: str, part: str | None) -> float | None:
        score = self._facts.score(run, {"slice": part or ""}, metric)
        return score.value if score else None

    def _of_a_changed_lead(self, winner: ScoredRun, quote: _Quote) -> Iterator[Problem]:
        """To drop bad items from both sides is honest, unless most of the lead comes from that."""
        runs, part = (winner, quote.figure.run), quote.figure.slice
        firsts = tuple(map(self._before_changes, runs))
        if all(run is first for run, first in zip(runs, firsts, strict=True)):
            return
        metric = quote.figure.metric if quote.figure.metric in RATES else "task_score"
        values = [self._value(run, metric, part) for run in (*runs, *firsts)]
        known = [value for value in values if value is not None]
        if len(known) < len(values) or all(self._is_in_view(first, quote) for first in firsts):
            return
        now, was = known[0] - known[1], known[2] - known[3]
        if now and was / now < 0.5:
            ours, theirs = (shown(metric, value) for value in known[2:])
            message = (
                f"{winner.model} owes most of its lead over {runs[1].model} to items that were "
                f"left out or re-keyed. As first scored, it had {ours} against {theirs}."
            )
            doubt = Doubt(None, firsts[1].tally.recorded, (), metric, now, was)
            yield self._problem("changed-items-figure", quote, message, doubt)

    def _of_changed_items(self, quote: _Quote) -> Iterator[Problem]:
        run, part = quote.figure.run, quote.figure.slice
        if (first := self._before_changes(run)) is run:
            return
        metric = quote.figure.metric if quote.figure.metric in RATES else "task_score"
        told = self._figures.get((first.label, metric, part))
        if (told and told.beside is None) or self._is_in_view(first, quote):
            return
        now, was = (self._value(own, metric, part) for own in (run, first))
        if now is not None and was is not None and abs(now - was) >= _SHARE_APART:
            message = (
                f"Run {run.label} has {named(metric, part)} {shown(metric, now)} after items were "
                f"left out or re-keyed. The page omits run {first.label}'s {shown(metric, was)}."
            )
            doubt = Doubt(None, first.tally.recorded, (), metric, now, was)
            yield self._problem("changed-items-figure", quote, message, doubt)

    def _left_out(self, quote: _Quote, score: Score) -> Iterator[Problem]:
        run = quote.figure.run
        is_said = score.slice is None and (
            score.metric == "task_score" or score.metric not in RATES
        )
        if is_said and run.tally.has_reported("errors-left-out"):
            return
        if (bound := furthest_bound(score)) is not None:
            doubt = Doubt(None, score.left_out, (), score.metric, score.value, bound)
            message = f"Run {run.label} has {left_out_words(score)}."
            yield self._problem("left-out-attempts", quote, message, doubt)

    def _unlike(self, quote: _Quote, first: Paper, second: Paper, how: str) -> Iterator[Problem]:
        if not (alike := likeness(first, second)):
            both = " and ".join(f"{own.run.model} (run {own.run.label})" for own in (first, second))
            message = (
                f"The page gives the {named(quote.name, quote.figure.slice)} of {both} {how}, "
                f"but they are not like each other: {alike}."
            )
            doubt = Doubt(None, second.run.tally.recorded, ())
            yield self._problem("unlike-runs", quote, message, doubt)


def largest(problems: Sequence[Problem]) -> list[Problem]:
    """One of each code for a run, however often it is quoted: the one that moves a figure most."""
    kept: dict[tuple[str, str | None], Problem] = {}

    def size(problem: Problem) -> float:
        return problem.doubt.effect if problem.doubt else -1

    for problem in problems:
        key = (problem.code, problem.run)
        kept[key] = max(kept.get(key, problem), problem, key=size)
    return list(kept.values())
