"""Questions to a ledger. Each is answered from records that are verified and rescored for it."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec

from ledger._analysis import compare as _compare, policy_fit
from ledger._analysis.boards import boards
from ledger._analysis.calibration import BINS, CalibrationReport, calibrate
from ledger._analysis.failures import CATEGORIES, FailureReport, collect
from ledger._analysis.leaderboard import Leaderboard, fill
from ledger._analysis.likeness import Paper
from ledger._analysis.naming import one_named
from ledger._analysis.policy import Policy
from ledger._analysis.rescore import RescoreReport
from ledger._analysis.resources import Price, ResourceReport, resources_of
from ledger._analysis.retagging import retagged
from ledger._analysis.runs import RunNames
from ledger._analysis.side_by_side import require_tag
from ledger._model.bodies import Rule
from ledger._model.problems import Problem, Report
from ledger._reading.amendments import amendments_of
from ledger._reading.analysable import runs_to_analyse
from ledger._reading.correct import Judges, Rescoring, originals_of
from ledger._reading.in_part import scored_for
from ledger._reading.item_changes import ItemChanges
from ledger._reading.rule_changes import RuleChanges
from ledger._reading.run_list import RunList, list_runs
from ledger._reading.scored_ledger import ScoredLedger
from ledger._scoring.scored_run import ScoredRun
from ledger._store.handle import as_handle
from ledger._store.location import LedgerFolder, open_folder
from ledger._store.verify import Scrutiny
from ledger._util.arguments import KeySource, PathLike, Progress, no_progress, several
from ledger._util.errors import LedgerError, explained
from ledger._util.scalars import plain, scalar
from ledger._util.settings_files import read_toml
from ledger._util.words import excerpt

R = TypeVar("R", bound=Report)
Prices = PathLike | Mapping[str, Mapping[str, float]]

SET_ASIDE = ("abandoned-run", "withdrawn-run")
_PRICE_EXAMPLE = (
    ' Give each model a table, as in ["my-model"], with input and output per million tokens.'
)


def read_prices(prices: Prices | None) -> dict[str, Price]:
    if isinstance(prices, str | os.PathLike):
        return read_toml(Path(prices), dict[str, Price], _PRICE_EXAMPLE)
    with explained("bad-option", "The prices cannot be read", msgspec.ValidationError):
        return msgspec.convert(_plain_prices(prices or {}), dict[str, Price])


def _plain_prices(given: object) -> object:
    if not isinstance(given, Mapping):
        return scalar(given)
    return {plain(name): _plain_prices(value) for name, value in given.items()}


def about(runs: Sequence[ScoredRun]) -> Callable[[Problem], bool]:
    """Leaves out the remarks on other runs. That one was set aside is always said."""
    labels = {None, *(run.label for run in runs)}
    return lambda problem: problem.run in labels or problem.code in SET_ASIDE


def _tagged(runs: list[ScoredRun], by: str | None) -> list[ScoredRun]:
    if by is not None and runs:
        require_tag(runs, by)
    return runs


class Results:
    """The results in a ledger, read as by `recompute_scores`.

    If that finds an error, a report holds the error and nothing else, unless runs are named and
    the error is only in what other runs claim. In a large ledger those are then not scored at all,
    and `not_checked` says so. A run with several scorers is analysed under its first.
    """

    def __init__(
        self,
        ledger: PathLike | None = None,
        *,
        key: KeySource | None = None,
        accept_grades: bool = False,
        jobs: int = 1,
        progress: Progress = no_progress,
    ) -> None:
        self._ledger, self._accept_grades = ledger, accept_grades
        self._scrutiny = Scrutiny(key, jobs=jobs, progress=progress)

    @cached_property
    def _source(self) -> LedgerFolder:
        """Fetched or unpacked once, however many questions are asked."""
        return open_folder(self._ledger)

    def _answer(
        self,
        report: R,
        names: RunNames,
        analyse: Callable[[list[ScoredRun], ScoredLedger], None],
        needs_others: Callable[[ScoredRun], bool] | None = None,
    ) -> R:
        scored = scored_for(
            self._source,
            self._scrutiny,
            names,
            accept_grades=self._accept_grades,
            needs_others=needs_others,
        )
        chosen = runs_to_analyse(scored, names)
        if chosen or scored.sound:
            analyse(chosen, scored)
        scored.report_into(report, about(chosen))
        return report

    def runs(self, runs: RunNames = ()) -> RunList:
        """Every run with its state, or those that the names fit, whether they count or not."""
        scored = scored_for(
            self._source, self._scrutiny, runs, accept_grades=self._accept_grades, every=True
        )
        return list_runs(scored, runs)

    def leaderboard(self, runs: RunNames = (), *, by: str | None = None) -> Leaderboard:
        """A row for each run, ranked only among runs that are like it, and who really beats whom.

        With the tag `by`, each of its slices gets a board too.
        """
        report = Leaderboard()

        def analyse(chosen: list[ScoredRun], scored: ScoredLedger) -> None:
            report.set_aside = [run.label for run in scored.runs if not runs and not run.counts]
            fill(report, _tagged(chosen, by), by)
            report.problems += retagged(scored.runs)

        # A run's tags are held against those of every other.
        return self._answer(report, runs, analyse, lambda run: bool(Paper(run).tags))

    def compare(self, runs: RunNames = (), *, by: str | None = None) -> _compare.ComparisonReport:
        """Every two of the runs, paired by item, and the agreement of each model's repeats.

        With the tag `by`, each of its slices is compared too. Among over 50 runs, unless they are
        named, each is compared only with the best that is like it; see `pairs_left_out`.
        """
        report = _compare.ComparisonReport()

        def analyse(chosen: list[ScoredRun], _: ScoredLedger) -> None:
            chosen = _tagged(chosen, by)
            _compare.compare([chosen] if runs else boards(chosen), report, by, every=bool(runs))

        if left_out := self._answer(report, runs, analyse).pairs_left_out:
            note = f"{left_out:,} other pairs (name the runs, or their task, to compare every two)"
            report.not_checked.insert(0, note)
        return report

    def failures(
        self, runs: RunNames = (), *, categories: Sequence[str] = (), item: str | None = None
    ) -> FailureReport:
        """Every unsuccessful attempt, or those of some categories or one item, with its text."""
        categories = several(categories)
        if unknown := set(categories) - set(CATEGORIES):
            known = ", ".join(CATEGORIES)
            raise LedgerError("bad-option", f"{excerpt(min(unknown))} is not one of: {known}.")
        report = FailureReport()

        def analyse(chosen: list[ScoredRun], scored: ScoredLedger) -> None:
            if item is not None and not any(
                planned.id == item for run in chosen for planned in run.tally.items()
            ):
                raise LedgerError("bad-option", f"No chosen run has an item {excerpt(item)}.")
            collect(chosen, scored.each_call, categories, item, report)

        return self._answer(report, runs, analyse)

    def resources(self, runs: RunNames = (), *, prices: Prices | None = None) -> ResourceReport:
        """Tokens, cost and time. `prices` (TOML or a mapping) serves where no cost is recorded."""
        table, report = read_prices(prices), ResourceReport()

        def analyse(chosen: list[ScoredRun], _: ScoredLedger) -> None:
            report.resources = resources_of(chosen, table)
            unpriced = {
                used.model for used in report.resources if used.cost.value is None
            } - table.keys()
            if prices is not None and unpriced:
                message = f"The prices name no model {', '.join(map(excerpt, sorted(unpriced)))}."
                report.problems.append(Problem("no-price", "warning", message))

        self._answer(report, runs, analyse).not_checked.insert(0, "what any judge model used")
        return report

    def calibration(
        self, runs: RunNames = (), *, bins: int = BINS, by: str | None = None
    ) -> CalibrationReport:
        """Each confidence signal that the runs have, against whether their answers were right.

        With the tag `by`, each of its slices is measured too.
        """
        if not 1 <= bins <= 1000:
            raise LedgerError("bad-option", "bins must be from 1 to 1,000.")
        report = CalibrationReport()
        return self._answer(
            report, runs, lambda chosen, _: calibrate(_tagged(chosen, by), bins, report, by)
        )

    def rescore(
        self,
        runs: RunNames = (),
        *,
        parser: str | None = None,
        matcher: str | None = None,
        abstain: Sequence[str] | None = None,
        errors: str | None = None,
        by: str = "shape",
        append_reason: str | None = None,
        pattern: str | None = None,
        tolerance: str | float | None = None,
        judge: Judges | None = None,
        leave_out: Sequence[str] = (),
        rekey: Mapping[str, str] | None = None,
    ) -> RescoreReport:
        """Score the stored responses under other rules; what is not given stays as it was.

        `errors` is what a failed call counts as: "left-out", "wrong" or "abstained". With
        `append_reason`, the owner signs the result as a correction. No model is called but a
        `judge`, which is a `ledger.Judge`. There are no scores until it has seen every reply.
        `leave_out` names items to drop, and `rekey` gives items another expected answer.
        """
        changes = RuleChanges(
            parser=parser,
            matcher=matcher,
            abstain=abstain,
            errors=errors,
            pattern=pattern,
            tolerance=tolerance,
        )
        items = ItemChanges(leave_out, rekey)
        rescoring = Rescoring(changes, items, by, append_reason, RescoreReport())
        judges: dict[str, Rule] = {}
        if judge is not None and not (judges := self._judge(judge, runs, rescoring)):
            rescoring.drop_outdated()
            return rescoring.report

        def analyse(chosen: list[ScoredRun], scored: ScoredLedger) -> None:
            before, after = rescoring.score(scored, chosen, judges)
            if append_reason is not None:
                rescoring.sign(as_handle(self._ledger), scored, before, after)

        report = self._answer(rescoring.report, list(judges) or runs, analyse)
        rescoring.drop_outdated()
        return report

    def _judge(self, judge: Judges, runs: RunNames, rescoring: Rescoring) -> dict[str, Rule]:
        if not isinstance(judge, Judges):
            raise LedgerError("bad-option", "Give the judge as ledger.Judge(model).")
        if rescoring.changes.of_matcher:
            raise LedgerError("bad-option", "A judge decides in place of a matcher or tolerance.")
        book, judges = as_handle(self._ledger), dict[str, Rule]()

        def ask(chosen: list[ScoredRun], scored: ScoredLedger) -> None:
            rescoring.check(chosen)
            rescoring.items.concerned(chosen, originals_of(scored, chosen))
            if rescoring.items.keys or any(amendments_of(run).keys for run in chosen):
                message = (
                    "A judge is shown the keys as run. First sign a correction that leaves the "
                    "re-keyed items out, with --leave-out and without --judge."
                )
                raise LedgerError("bad-option", message)
            judges.update(judge._ask(book, scored, chosen, rescoring, self._scrutiny.progress))

        with judge._alone(book):
            self._answer(rescoring.report, runs, ask)
        if judges:
            # The ledger is read again, with the judge's replies. What they cost is not found again.
            of_cost = ("over-estimate", "uncounted-calls")
            rescoring.report.problems = [p for p in rescoring.report.problems if p.code in of_cost]
        return judges

    def test_policy(
        self, policy: Policy, runs: RunNames = (), *, costs: policy_fit.Costs | None = None
    ) -> policy_fit.PolicyReport:
        """Replay `policy` over each item's first attempt."""
        report = policy_fit.PolicyReport()

        def analyse(chosen: list[ScoredRun], scored: ScoredLedger) -> None:
            found = policy_fit.cases_of(chosen, policy, scored.each_call)
            for run, cases in zip(chosen, found, strict=True):
                report.problems += policy_fit.cautions(policy, run, cases, fitted=False)
                report.replays.append(policy_fit.replay(policy, run, cases, costs))

        return self._answer(report, runs, analyse)

    def fit_policy(
        self,
        run: str | int | None = None,
        *,
        target: float,
        policy: Policy | None = None,
        confidence: float = policy_fit.CONFIDENCE,
        hold_out: float = policy_fit.HOLD_OUT,
        seed: int = 0,
        costs: policy_fit.Costs | None = None,
    ) -> policy_fit.FitReport:
        """The lowest thresholds that keep missed escalations and wrong answers under `target`.

        `policy` supplies the signal, the tiers and the rules; its thresholds are replaced.
        """
        for name, value in (("target", target), ("confidence", confidence), ("hold-out", hold_out)):
            if not 1e-9 < value < 1:
                raise LedgerError("bad-option", f"The {name} must lie between 0 and 1, as in 0.1.")
        base, report = (
            policy or Policy(),
            policy_fit.FitReport(target=target, confidence=confidence),
        )

        def analyse(chosen: list[ScoredRun], scored: ScoredLedger) -> None:
            if run is not None:
                chosen = [one_named(scored.runs, run)]
            if len(chosen) != 1:
                known = ", ".join(f"{run.label} ({run.model})" for run in chosen[:20]) or "none"
                raise LedgerError("bad-option", f"A policy is fitted on one run. Runs: {known}.")
            (cases,) = policy_fit.cases_of(chosen, base, scored.each_call)
            split = policy_fit.split(cases, hold_out, seed)
            policy_fit.fit(base, chosen[0], split, costs, report)

        return self._answer(report, () if run is None else run, analyse)
