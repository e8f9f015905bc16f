"""Verify a whole ledger, and score only the runs that a question is about."""

from collections.abc import Callable, Iterable, Iterator
from operator import call

from ledger._analysis.naming import named
from ledger._analysis.runs import RunNames
from ledger._formats.rulebook import harness_rules
from ledger._model.bodies import Close, Run
from ledger._model.entries import Entry
from ledger._model.problems import Problem, Report
from ledger._reading.scored_ledger import ScoredLedger
from ledger._scoring.attempts import Attempt
from ledger._scoring.scored_run import ScoredRun
from ledger._scoring.scorekeeper import Scorekeeper
from ledger._scoring.tally import Findings, Tally
from ledger._store.lineage import Lineage
from ledger._store.verify import Scrutiny
from ledger._util.arguments import PathLike, several
from ledger._util.parallel import workers
from ledger._util.words import count

# Scoring so little takes no time that anyone notices, so every run's errors may as well be shown.
_SMALL_BYTES = 2**22


def opening_of(run: ScoredRun) -> int:
    return int(run.summary.corrects or run.label)


class _Keeper(Scorekeeper):
    """It never sees the plans and calls of other runs, so what it makes of those is dropped."""

    def __init__(self, wanted: frozenset[int], *, accept_grades: bool) -> None:
        super().__init__(harness_rules, accept_grades=accept_grades)
        self._wanted = wanted

    def open_run(self, seq: int, run: Run, *, log: str | None = None) -> Tally:
        tally = super().open_run(seq, run, log=log)
        if seq not in self._wanted:
            tally.findings = Findings()
        return tally

    def _score(self, tally: Tally, close: Close | None, close_seq: int | None) -> ScoredRun:
        if tally.seq in self._wanted:
            return super()._score(tally, close, close_seq)
        # An abandoned run is given a summary, and neither scores nor doubts.
        run = super()._score(
            tally, Close("abandoned", reason=close.reason if close else None), close_seq
        )
        run.summary.state = close.status if close else "unfinished"
        return run


class PartlyScored(ScoredLedger):
    """Each run that is not `wanted` has its names and its state, but no attempts and no scores.

    Records from `since` on are all looked at, also those that belong to no run.
    """

    def __init__(
        self,
        lineage: Lineage,
        wanted: Iterable[int] = (),
        *,
        accept_grades: bool = True,
        since: int | None = None,
    ) -> None:
        self.lineage, self.wanted, self._since = lineage, frozenset(wanted), since
        super().__init__(
            lineage.source, lineage.scrutiny, accept_grades=accept_grades, verified=lineage.verified
        )
        for run in self.runs:
            run.scores = run.scores if self.has(run) else []

    def has(self, run: ScoredRun) -> bool:
        return opening_of(run) in self.wanted

    def _keeper(self, *, accept_grades: bool) -> Scorekeeper:
        return _Keeper(self.wanted, accept_grades=accept_grades)

    def _events(self) -> Iterator[list[Entry | Attempt | Problem]]:
        self._with_calls, stretches = self.lineage.of_runs(self.wanted, self._since)
        with workers(self._scrutiny.jobs, self.lineage.size_of(self.wanted)) as pool:
            yield from pool.map(call, ((self._rederiver(), entries) for entries in stretches))

    def report_into(self, report: Report, asked: Callable[[Problem], bool] | None = None) -> None:
        super().report_into(report, asked)
        others = sum(not self.has(run) for run in self.runs)
        if others and self._since is None:
            note = f"the scores of {count(others, 'other run')} (run `ledger recompute-scores`)"
            report.not_checked.insert(0, note)


def in_outline(ledger: PathLike | None, scrutiny: Scrutiny) -> PartlyScored:
    """Enough to say which run a name stands for, and what has been remarked."""
    return PartlyScored(Lineage(ledger, scrutiny))


def scored_for(
    ledger: PathLike | None,
    scrutiny: Scrutiny,
    names: RunNames,
    *,
    accept_grades: bool,
    every: bool = False,
    needs_others: Callable[[ScoredRun], bool] | None = None,
) -> ScoredLedger:
    """The runs that are named, and those set aside, which every answer tells of. Else all."""
    if not (names := several(names)):
        return ScoredLedger(ledger, scrutiny, accept_grades=accept_grades)
    lineage = Lineage(ledger, scrutiny)
    if (records := lineage.verified[1]) and records.size_in_bytes > _SMALL_BYTES:
        runs = PartlyScored(lineage).runs
        chosen = [run for name in names for run in named(runs, name, every=every)]
        aside = [run for run in runs if run.state in ("abandoned", "withdrawn") and not every]
        if len(wanted := set(map(opening_of, chosen + aside))) < len(set(map(opening_of, runs))):
            scored = PartlyScored(lineage, wanted, accept_grades=accept_grades)
            if not (needs_others and any(needs_others(scored.by_label[r.label]) for r in chosen)):
                return scored
    return ScoredLedger(
        lineage.source, scrutiny, accept_grades=accept_grades, verified=lineage.verified
    )
