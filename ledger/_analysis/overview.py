"""Fill a report with scores, measures, rankings, evidence and thresholds. Each loads on need."""

from collections.abc import Sequence

from ledger._analysis.runs import select
from ledger._analysis.score_report import ScoreReport
from ledger._scoring.scored_run import ScoredRun
from ledger._util.arguments import several
from ledger._util.errors import LedgerError


class Overview:
    """What to show beside the scores. Made first, so that a bad option is refused at once."""

    def __init__(
        self,
        by: str | None = None,
        require: Sequence[str] = (),
        runs: Sequence[str] = (),
        *,
        every_slice: bool = False,
        measures: Sequence[str] = (),
    ) -> None:
        self._by, self._every_slice, self._names = by, every_slice, runs
        self._measures, self._requirements = several(measures), []
        if self._measures:
            from ledger._analysis.measures import checked_names

            self._measures = checked_names(self._measures)
        if texts := several(require):
            from ledger._analysis.requirements import Requirement

            self._requirements = [Requirement.parse(text) for text in texts]
        elif every_slice:
            raise LedgerError("bad-option", "--every-slice goes with --require.")

    def fill(self, report: ScoreReport, runs: Sequence[ScoredRun]) -> None:
        chosen = select(runs, self._names)
        by = self._by or "shape"
        if (self._by or self._every_slice) and chosen:
            from ledger._analysis.side_by_side import require_tag

            require_tag(chosen, by)
        report.runs = [run.summary for run in runs]
        report.scores = [score for run in runs for score in run.scores]
        report.choices = [choice for run in runs for choice in run.choices]
        named = {run.label for run in chosen}
        for run in filter(self._has_measures, runs):
            from ledger._analysis.measures import measures_of, unmeasured

            asked = self._measures if run.label in named else []
            report.measures += (found := measures_of(run, asked))
            report.problems += unmeasured(run, asked, found)
        if len(chosen) > 1 or any(group.tags for run in chosen for group in run.tally.groups()):
            from ledger._analysis.side_by_side import add_side_by_side

            add_side_by_side(report, chosen, by, asked=bool(self._by))
        if len(runs) > 1:
            from ledger._analysis.retagging import retagged

            report.problems += [found for found in retagged(runs) if found.run in named]
        if len({run.model for run in chosen}) > 2:
            from ledger._analysis.suspects import add_suspects

            add_suspects(chosen, report)
        if self._requirements:
            from ledger._analysis.requirements import check_requirements

            sliced_by = by if self._every_slice else None
            report.requirements, failed = check_requirements(self._requirements, chosen, sliced_by)
            report.problems += failed

    def _has_measures(self, run: ScoredRun) -> bool:
        return bool(self._measures or run.tally.repeated) or any(
            scored.harness or scored.declines_where_all_is_answerable for scored in run.scorers
        )
