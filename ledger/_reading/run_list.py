"""The runs of a ledger, each with its state."""

from collections import Counter

import msgspec

from ledger._analysis.naming import named
from ledger._analysis.runs import RunNames
from ledger._model.problems import Report
from ledger._model.scores import RunState
from ledger._reading.scored_ledger import ScoredLedger
from ledger._util.arguments import several


class ListedRun(msgspec.Struct, kw_only=True):
    run: str
    model: str
    task: str
    label: str | None
    state: RunState
    # Why it was abandoned or withdrawn, or else why this correction was made.
    reason: str | None
    # The time of its first record, by the author's clock.
    time: str
    source: str | None
    planned: int
    recorded: int
    corrects: str | None
    superseded_by: str | None
    # How many findings of each kind `recompute_scores` has for it.
    failures: int
    unchecked: int
    doubts: int


class RunList(Report, kw_only=True):
    """Runs in the order of their numbers. There are none unless the ledger verified."""

    runs: list[ListedRun] = []


def list_runs(scored: ScoredLedger, names: RunNames) -> RunList:
    report, runs = RunList(), scored.runs
    if scored.verified and (names := several(names)):
        wanted = {run.label for name in names for run in named(runs, name, every=True)}
        runs = [run for run in runs if run.label in wanted]
    found = Counter(
        (problem.run, "doubt" if problem.doubt and problem.doubt.stands else problem.severity)
        for problem in scored.findings()
    )
    opening = scored.records.quote([int(run.label) for run in runs]) if runs else {}
    for run in sorted(runs, key=lambda run: int(run.label)):
        summary = run.summary
        listed = ListedRun(
            run=run.label,
            model=run.model,
            task=summary.task,
            label=summary.label,
            state=run.state,
            reason=summary.withdrawn or summary.reason,
            time=opening[int(run.label)].time,
            source=summary.source,
            planned=summary.planned,
            recorded=run.tally.recorded,
            corrects=summary.corrects,
            superseded_by=summary.superseded_by,
            failures=found[run.label, "error"],
            unchecked=found[run.label, "unchecked"],
            doubts=found[run.label, "doubt"],
        )
        report.runs.append(listed)
    scored.report_into(report, lambda problem: not problem.run and problem.code != "no-scores")
    return report
