"""The one way from a ledger to its scored runs: verify once, then score what was verified."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from ledger._formats.rulebook import harness_rules
from ledger._formats.suites.names import shipped_suites_of
from ledger._model.bodies import Body
from ledger._model.entries import JUDGINGS, Entry
from ledger._model.problems import Problem, Report, Severity, exit_code
from ledger._scoring.attempts import Attempt
from ledger._scoring.rederive import rederive_stretch
from ledger._scoring.scored_run import ScoredRun, TakeCall
from ledger._scoring.scorekeeper import Scorekeeper
from ledger._store.verification import Verification
from ledger._store.verified import VerifiedLedger
from ledger._store.verify import Scrutiny
from ledger._util.arguments import PathLike
from ledger._util.errors import LedgerError
from ledger._util.words import count

if TYPE_CHECKING:
    from ledger._reading.suite_items import Reference

B = TypeVar("B", bound=Body)
ITEMS_NOT_FIXED = "that no item changed after planning"
REMARKS_NOT_CHECKED = "stated grades, predictions and narrations (run `ledger audit`)"
# Calls of older open runs are still checked, in the main process.
_RUNS_SENT_TO_WORKERS = 16


class ScoredLedger:
    """It has no runs, remarks or findings unless the ledger verified."""

    def __init__(
        self,
        ledger: PathLike | None,
        scrutiny: Scrutiny,
        *,
        accept_grades: bool,
        verified: tuple[Verification, VerifiedLedger | None] | None = None,
        suites: "Sequence[Reference]" = (),
    ) -> None:
        """`verified` is what `VerifiedLedger.open` gave, if the caller had to look at it first."""
        self.source, self._scrutiny = scrutiny.open(ledger), scrutiny
        self.verification, self._records = verified or VerifiedLedger.open(self.source, scrutiny)
        # What is not understood is harmless to the chain, but it might bear on the scores.
        self.problems = [
            replace(problem, severity="unchecked") if problem.code == "unknown-kind" else problem
            for problem in self.verification.problems
        ]
        self.keeper = self._keeper(accept_grades=accept_grades)
        self.runs: list[ScoredRun] = []
        self.of_judgings: list[Entry] = []
        if self._records:
            self._with_calls = self._records
            for events in self._events():
                for event in events:
                    if isinstance(event, Entry) and event.kind in JUDGINGS:
                        self.of_judgings.append(event)
                    else:
                        self.keeper.feed(event)
            self.runs = self.keeper.finish()
        if self.keeper.corrections or self.of_judgings:
            from ledger._reading.corrections import corrected_runs

            self.runs += corrected_runs(
                self.keeper, self.each_call, self.of_judgings, accept_grades=accept_grades
            )
        self._given_suites = bool(suites)
        if self._records and (suites or any(shipped_suites_of(r.tally.run) for r in self.runs)):
            from ledger._reading.shipped import are_as_shipped

            if suites or not are_as_shipped(self._with_calls, self.runs):
                from ledger._reading.suite_claims import check_suites

                check_suites(self._with_calls, self.runs, suites, self.keeper.findings)

    def _keeper(self, *, accept_grades: bool) -> Scorekeeper:
        return Scorekeeper(harness_rules, accept_grades=accept_grades)

    def _events(self) -> Iterator[list[Entry | Attempt | Problem]]:
        jobs, progress = self._scrutiny.jobs, self._scrutiny.progress
        if jobs == 1:
            return self.records.map(lambda _: self._rederiver(), jobs, progress)
        from ledger._reading.runs_ahead import RunsAhead

        return self.records.map(RunsAhead(_RUNS_SENT_TO_WORKERS).rederiver, jobs, progress)

    def _rederiver(self) -> Callable[[list[Entry]], list[Entry | Attempt | Problem]]:
        latest = islice(reversed(self.keeper.open.items()), _RUNS_SENT_TO_WORKERS)
        return partial(rederive_stretch, harness_rules, {seq: tally.run for seq, tally in latest})

    @property
    def verified(self) -> bool:
        return self._records is not None

    @property
    def records(self) -> VerifiedLedger:
        return self.require_intact()

    def require_intact(self) -> VerifiedLedger:
        if self._records is None:
            why = (one.message for one in self.verification.problems if one.code == "rolled-back")
            message = f"{self.source} does not verify. {next(why, '`ledger verify` says why.')}"
            raise LedgerError("damaged-ledger", message)
        return self._records

    @cached_property
    def sound(self) -> bool:
        """Whether it verified and its scores follow, so that anything may be built on them."""
        return self.verified and exit_code(self.findings()) != 1

    @cached_property
    def by_label(self) -> dict[str, ScoredRun]:
        return {run.label: run for run in self.runs}

    @cached_property
    def attempts(self) -> dict[int, tuple[ScoredRun, Attempt]]:
        """By the number of its response, each attempt that counts, in its run as first recorded."""
        return {
            attempt.response: (run, attempt)
            for run in self.runs
            if not run.summary.corrects
            for attempt in run.tally.attempts()
        }

    def remarks(self, kind: type[B]) -> Iterator[tuple[int, int | None, B]]:
        """Each remark of a kind, with its number and that of the record it is about."""
        for seq, (of, body) in self.keeper.remarks.items():
            if isinstance(body, kind):
                yield seq, of, body

    def findings(self) -> list[Problem]:
        """What scoring found, and whatever analyses have added since."""
        found = list(map(self.located, self.keeper.findings.problems()))
        if not self.keeper.corrections:
            return found
        from ledger._reading.strict import with_superseded

        return with_superseded(found, self.runs)

    def located(self, problem: Problem) -> Problem:
        if problem.record is None:
            return problem
        file, line = self.records.place_of(problem.record)
        return replace(problem, file=file, line=line)

    def problem(self, code: str, severity: Severity, message: str, record: int) -> Problem:
        return self.located(Problem(code, severity, message, record))

    def not_checked_of_items(self) -> list[str]:
        notes = ["that the expected answers are right"]
        runs = [run.summary for run in self.runs if run.scores and not run.summary.corrects]
        if bare := sum(not run.items_fixed for run in runs):
            plans = f"the plans of {bare:,} of {count(len(runs), 'run')}"
            notes.append(f"{ITEMS_NOT_FIXED}: {plans} do not fix the items")
        if self._given_suites and (others := sum(not run.suites for run in runs)):
            notes.append(f"the items of {count(others, 'run')} of no suite that you gave")
        return notes

    def report_into(self, report: Report, asked: Callable[[Problem], bool] | None = None) -> None:
        """Every error, and whatever else was `asked` about. Call it last: analyses add some."""
        found = (*self.problems, *self.findings(), *report.problems)
        report.problems = [
            problem
            for problem in found
            if problem.severity == "error" or not asked or asked(problem)
        ]
        report.not_checked = (
            [*self.not_checked_of_items(), *self.verification.not_checked]
            if self.verified
            else ["any score, since the ledger did not verify"]
        )
        if self.keeper.remarks:
            report.not_checked.insert(0, REMARKS_NOT_CHECKED)

    def each_call(self, chosen: Iterable[tuple[ScoredRun, Attempt]], take: TakeCall) -> None:
        """Give `take` the text of each, in the order of the records; none of one withheld."""
        from ledger._reading.calls import hand_over_calls

        rules = self.keeper.assembler.rules
        hand_over_calls(self.records, self._scrutiny.progress, rules, chosen, take)
