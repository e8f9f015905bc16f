"""Where each attempt of a run stands, as its records tell it, and the report on that."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from ledger._analysis.overview import Overview
from ledger._analysis.score_report import ScoreReport
from ledger._model.bodies import Batch, JudgeResponse
from ledger._model.problems import Problem
from ledger._recording.batch_size import next_size
from ledger._recording.open_run import OpenRun
from ledger._scoring.assemble import CallRecords, decode
from ledger._scoring.to_record import closing_record
from ledger._store.drafts import draft
from ledger._util.errors import LedgerError
from ledger._util.words import count, excerpt

AttemptKey = tuple[str, int]


class AttemptName(msgspec.Struct, frozen=True):
    item: str
    repeat: int


class RunReport(ScoreReport, kw_only=True):
    """What one command did, and where the run stands. Scores come once it is finished."""

    run: str | None = None
    state: Literal["finished", "open", "not-started"] = "not-started"
    planned: int = 0
    answered: int = 0
    # Calls that this command made, a judge's included.
    sent: int = 0
    unsent: int = 0
    in_batch: int = 0
    batch: str | None = None
    # Definite failures, which are sent again on resuming.
    failed: list[AttemptName] = []
    # Calls that may have been paid for, which are sent again only on request.
    unknown: list[AttemptName] = []
    # Of a dry run: a rough count, and the most that could be generated and paid.
    estimated_input_tokens: int | None = None
    most_output_tokens: int | None = None
    estimated_cost: float | None = None


@dataclass
class RunStatus:
    settled: set[AttemptKey] = field(default_factory=set)
    failed: set[AttemptKey] = field(default_factory=set)
    unknown: set[AttemptKey] = field(default_factory=set)
    in_batch: set[AttemptKey] = field(default_factory=set)
    # Responses that still need their judge. Those whose judge's call is in doubt are also unknown.
    to_judge: dict[AttemptKey, CallRecords] = field(default_factory=dict)
    rejected: set[str] = field(default_factory=set)
    # The batch that is out, and the numbers of its prompts.
    batch: tuple[Batch, range] | None = None

    def held(self, *, resend_unknown: bool) -> set[AttemptKey]:
        """Attempts for which nothing may be sent, to the model or to its judge."""
        return self.settled | self.in_batch | (set() if resend_unknown else self.unknown)


def status_of(run: OpenRun) -> RunStatus:
    status = RunStatus()
    latest: dict[AttemptKey, int] = {}
    for response in run.errors.values():
        status.rejected.update(response.rejected)
    for attempt in run.tally.attempts():
        key = (attempt.item, attempt.repeat)
        latest[key] = attempt.first
        if attempt.settled:
            status.settled.add(key)
        elif (error := run.errors.get(attempt.response)) and error.outcome_unknown:
            status.unknown.add(key)
        else:
            status.failed.add(key)
    if run.batches and run.batches[-1][1].state in ("sending", "accepted"):
        batch = run.batches[-1][1]
        seq = next(seq for seq, noted in run.batches if noted.token == batch.token)
        status.batch = (batch, range(seq + 1, seq + 1 + batch.prompts))
    for seq, call in run.pending.items():
        key = (call.prompt.item, call.prompt.repeat)
        if key in status.settled or seq < latest.get(key, -1):
            continue
        status.failed.discard(key)
        status.unknown.discard(key)
        if call.response is not None:
            status.to_judge[key] = call
        if status.batch and seq in status.batch[1] and call.response is None:
            status.in_batch.add(key)
        elif call.response is None or any(
            evidence.judge_in_doubt for evidence in call.evidence.values()
        ):
            status.unknown.add(key)
    return status


def close_if_done(run: OpenRun, seconds: float | None, *, force: bool = False) -> None:
    with run.appending() as appender:
        if force:
            if status_of(run).batch:
                message = (
                    f"Run {run.seq} has a batch out, which the provider does not say is lost. "
                    "Collect it first."
                )
                raise LedgerError("batch-out", message)
            run.give_verdicts(appender, awaiting_judge=True)
        if force or len(status_of(run).settled) == run.body.planned:
            appender.append(draft(closing_record(run.tally, seconds=seconds)), run.seq)
    run.refresh()


def _names(keys: set[AttemptKey]) -> list[AttemptName]:
    return [AttemptName(*key) for key in sorted(keys)]


def _listed(keys: set[AttemptKey]) -> str:
    names = [
        excerpt(item, 40) + f" (repeat {repeat})" * (repeat != 1)
        for item, repeat in sorted(keys)[:60]
    ]
    return ", ".join(names) + (", ..." if len(keys) > len(names) else "")


def fill_report(report: RunReport, run: OpenRun) -> RunReport:
    status = status_of(run)
    report.run, report.planned = str(run.seq), run.body.planned
    report.answered = len(status.settled)
    report.state = "finished" if run.scored else "open"
    report.failed, report.unknown = _names(status.failed), _names(status.unknown)
    report.in_batch = len(status.in_batch)
    report.batch = status.batch[0].id if status.batch else report.batch
    begun = (
        status.settled | status.failed | status.unknown | status.in_batch | status.to_judge.keys()
    )
    report.unsent = report.planned - len(begun)
    report.not_checked = ["the rest of the ledger; `ledger recompute-scores` checks all of it"]
    if run.scored:
        Overview().fill(report, [run.scored])
        if run.corrected_by:
            message = (
                f"These are its scores as run; run {run.corrected_by} has since corrected them."
            )
            run.tally.report("corrected-run", "warning", message)
            report.runs[0].superseded_by = str(run.corrected_by)
            for score in report.scores:
                score.superseded_by = str(run.corrected_by)
        else:
            _note_older_rules(run)
        report.problems += run.tally.findings.problems()
    else:
        for code, message, advice in _still_to_do(run, status, report.unsent):
            report.problems.append(Problem(code, "unchecked", message, advice=advice))
    return report


def _note_older_rules(run: OpenRun) -> None:
    scorer = run.body.scorers[0]
    if scorer.parser and scorer.parser.version == 1:
        graded = scorer.judge and scorer.judge.name == "grade"
        command = f"ledger rescore {run.seq}" + (" --judge MODEL" if graded else "")
        run.tally.report(
            "older-rules",
            "warning",
            "An earlier release began this run, so it keeps version 1 of the scoring rules.",
            advice=f"`{command}` reads its replies by version 2.",
        )


def _still_to_do(run: OpenRun, status: RunStatus, unsent: int) -> Iterator[tuple[str, str, str]]:
    """The code, message and advice for each thing that keeps the run open."""
    if status.unknown:
        message = (
            f"{count(len(status.unknown), 'call')} may or may not have been answered and paid for: "
        )
        advice = "Add --resend-unknown to send them again, or --close to finish without them."
        yield "unknown-calls", message + _listed(status.unknown) + ".", advice
    if status.failed:
        errors = [
            run.errors[attempt.response].error
            for attempt in run.tally.attempts()
            if (attempt.item, attempt.repeat) in status.failed
        ]
        message = f"{count(len(status.failed), 'call')} failed: {_listed(status.failed)}."
        message += f" Last error: {excerpt(errors[-1], 300)}"
        advice = "Repeat the command to send them again, or add --close."
        if run.batches:
            advice = "`ledger submit` or `run` sends them again; `run --close` goes without."
        if run.batches and (size := next_size(run)).is_halved:
            advice += f" The next batch holds at most {count(size.calls, 'call')}."
        elif not status.settled:
            advice += (
                " If the model's name or address is wrong, correcting it starts another run: "
                f"end this one with `ledger abandon {run.seq} --reason TEXT`."
            )
        yield "failed-calls", message, advice
    if status.batch:
        message = f"{count(len(status.in_batch), 'call')} in a batch."
        yield "batch-out", message, "Run `ledger collect`."
    go_on = "`ledger run` with the same options goes on from here."
    if to_judge := status.to_judge.keys() - status.unknown:
        message, advice = f"{count(len(to_judge), 'reply', 'replies')} still to be judged.", go_on
        if failures := _judges_errors(status.to_judge[key] for key in to_judge):
            message += (
                f" {count(len(failures), 'call')} to the judge failed. "
                f"Last error: {excerpt(failures[-1], 300)}"
            )
            advice += (
                " To change the judge and keep the replies, add --close, and then use "
                f"`ledger rescore {run.seq} --judge MODEL`."
            )
        yield "unfinished-run", message, advice
    if unsent:
        if run.batches:
            go_on = "They go with the next `ledger submit`, or with `ledger run`."
        yield "unfinished-run", f"{count(unsent, 'attempt')} not sent yet.", go_on


def _judges_errors(calls: Iterable[CallRecords]) -> list[str]:
    """Of each call whose judge's latest reply is an error, in the order of their recording."""
    latest = {
        call.response_seq: entry
        for call in calls
        for entry in call.entries
        if entry.kind == b"judge-response"
    }
    replies = map(decode, sorted(latest.values(), key=lambda entry: entry.seq))
    return [reply.error for reply in replies if isinstance(reply, JudgeResponse) and reply.error]
