"""Draw a sample that the publisher could not foresee, and regrade, rerun or replay it."""

import hashlib
import heapq
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from ledger._analysis.estimates import estimate
from ledger._analysis.runs import Estimate, RunNames, select
from ledger._audit.grades import scales
from ledger._audit.grades.sheet import SheetRow, read_sheet, sheet_bytes
from ledger._audit.grades.targets import for_grading
from ledger._audit.replays import Departure, Replay
from ledger._core.checkpoint import Checkpoint
from ledger._model.bodies import Prompt, Response
from ledger._model.problems import Problem, Report
from ledger._model.values import encode
from ledger._reading.scored_ledger import ScoredLedger
from ledger._recording.connecting import connect
from ledger._recording.endpoints.endpoint import ChatRequest, Model
from ledger._recording.job import ask_once
from ledger._scoring.attempts import Attempt
from ledger._scoring.calls import Call
from ledger._scoring.scored_run import ScoredRun
from ledger._sharing.files import require_free
from ledger._sharing.grader_errors import CorrectedScore, corrected_scores
from ledger._sharing.replay import sample as replaying
from ledger._store.durable import replace_file
from ledger._store.proofs import Tree
from ledger._store.verified import VerifiedLedger
from ledger._store.verify import Scrutiny
from ledger._util.arguments import KeySource, PathLike, Progress, no_progress
from ledger._util.errors import LedgerError, within
from ledger._util.words import count, excerpt

# The ledger is the publisher's, so only settings that shape a reply are taken from it.
_SETTINGS = ("temperature", "top_p", "top_k", "seed", "max_tokens", "max_completion_tokens", "stop")
_ROLES = ("system", "developer", "user", "assistant")
_NOT_YET_GRADED = (
    "the verdicts. Grade every row as correct, wrong or abstained, and repeat this command with "
    "--grades in place of --sheet, for the false passes, the false fails and the corrected score"
)
_GRADES_ON_TRUST = (
    "that the sheet's grades are right, and that the nonce and size were chosen without regard to "
    "the result"
)
_BEYOND_A_REPLAY = (
    "that a reply was not the best of several that were sampled, or edited to a token that was "
    "nearly as likely; that the recorded prompts, schemas and stop strings are fair"
)


class Drawn(msgspec.Struct, kw_only=True):
    record: int
    run: str
    item: str
    repeat: int
    outcome: str
    # What the auditor's grade or the new reply gives; None, with `why_not`, if neither decides.
    second_outcome: str | None = None
    second_response: str | None = None
    why_not: str | None = None
    # With `weights`. A reply that is `unknown` may have a departure too, which `why_not` excuses.
    fit: Literal["fits", "departs", "unknown"] | None = None
    departure: Departure | None = None


class SpotCheckReport(Report, kw_only=True):
    nonce: str
    # The three lines of the checkpoint that the draw is bound to, and how many it was drawn from.
    checkpoint: str | None = None
    attempts: int = 0
    sample: list[Drawn] = []
    agreement: Estimate | None = None
    # With `grades`: each rate of each run and slice that has a graded reply.
    corrected: list[CorrectedScore] = []
    replay: Replay | None = None


def spot_check(
    ledger: PathLike | None,
    runs: RunNames = (),
    *,
    nonce: str,
    size: int = 30,
    sheet: PathLike | None = None,
    grades: PathLike | None = None,
    model: Model | None = None,
    weights: PathLike | None = None,
    save: PathLike | None = None,
    key: KeySource | None = None,
    jobs: int = 1,
    progress: Progress = no_progress,
) -> SpotCheckReport:
    """The same checkpoint, runs and nonce always give the same sample.

    `sheet` writes it as a grading sheet, and `grades` reads that back and corrects the scores for
    the grader's errors. `model` is asked again. `weights` is a folder or a name on the Hugging Face
    hub, under which the replies are replayed; `save` keeps that result for `replicate` to attest.
    """
    uses = sum(given is not None for given in (sheet, grades, model, weights))
    if not nonce.strip() or size < 1 or uses > 1:
        message = (
            "Give a nonce, a size of 1 or more, and at most one of a sheet, grades, a model and "
            "weights."
        )
        raise LedgerError("bad-option", message)
    if weights == "" or (save is not None and weights is None):
        raise LedgerError("bad-option", "A replay needs --weights, with a folder or a name.")
    if weights is not None:
        replaying.require_extra()
    if sheet is not None and Path(sheet).exists():
        raise LedgerError("file-exists", f"{sheet} exists, and may hold someone's grades.")
    scored = ScoredLedger(ledger, Scrutiny(key, jobs=jobs, progress=progress), accept_grades=True)
    report = SpotCheckReport(nonce=nonce)
    if scored.sound:
        chosen = select(scored.runs, runs)
        if save is not None:
            require_free(Path(save), scored.records.source)
        if weights is not None and not runs:
            _require_one_model(chosen)
        rows = [] if grades is None else read_sheet(Path(grades), "utf-8")
        head = _head_at_draw(scored.records, rows, grades)
        drawn = _draw(chosen, head, nonce, size, report)
        visible = [attempt.response for _, attempt in drawn if not attempt.withheld]
        if not drawn:
            report.problems.append(
                Problem("nothing-to-compare", "unchecked", "There is no reply to draw.")
            )
        elif sheet is not None:
            responses = for_grading(scored, visible)
            replace_file(Path(sheet), sheet_bytes(responses, scales.CORRECTNESS, head.size))
        elif grades is not None:
            given = _outcomes_by_grade(scored, drawn, rows, grades)
            _regrade(drawn, given, report)
            for run in chosen:
                report.corrected += corrected_scores(run, given, head.size)
        elif model:
            _run_again(scored, drawn, model, report, progress)
        elif weights is not None:
            _replay(scored.records, chosen, drawn, os.fspath(weights), report, progress)
    scored.report_into(report, lambda own: own.run is None or own.code == "not-replayed")
    if report.replay:
        tested = ("that a model really", "that imported logs were unedited")
        others = (note for note in report.not_checked if not note.startswith(tested))
        report.not_checked = [_BEYOND_A_REPLAY, *others]
        if save is not None:
            replace_file(Path(save), encode(report.replay) + b"\n")
    elif report.corrected:
        report.not_checked.insert(0, _GRADES_ON_TRUST)
    elif report.sample and sheet is not None:
        report.not_checked.insert(0, _NOT_YET_GRADED)
    elif report.sample and grades is not None:
        report.not_checked.insert(0, "a corrected score, since no rate counts a graded reply")
    return report


_Sample = list[tuple[ScoredRun, Attempt]]


def _head_at_draw(
    records: VerifiedLedger, rows: Sequence[SheetRow], path: PathLike | None
) -> Checkpoint:
    """A ledger may grow while its sample is graded, if only by the filing of those grades."""
    head, stated = records.head, [row for row in rows if row.drawn_at]
    if not stated:
        return head
    text = stated[0].drawn_at
    for row in stated:
        if row.drawn_at != text or not re.fullmatch("[1-9][0-9]{0,11}", text):
            cause = f"Its drawn_at, {excerpt(row.drawn_at)}, is not as one spot check wrote it."
            raise LedgerError("unreadable-input", f"{path} line {row.line}: {cause}")
    if (size := int(text)) > head.size:
        cause = f"It was drawn from {count(size, 'record')}, and this ledger has {head.size:,}."
        raise LedgerError("no-such-record", f"{path}: {cause}")
    return head if size == head.size else Checkpoint(head.origin, size, Tree(records).root(size))


def _draw(
    runs: Sequence[ScoredRun], head: Checkpoint, nonce: str, size: int, report: SpotCheckReport
) -> _Sample:
    """Withheld attempts are drawn too, so that withholding cannot steer the sample."""
    seed = b"eval-ledger/1 sample\n" + head.text + nonce.encode("utf-8", "surrogateescape")
    attempts = {
        attempt.response: (run, attempt)
        for run in runs
        for attempt in run.tally.attempts()
        if not attempt.failed and attempt.response < head.size
    }
    first = heapq.nsmallest(
        size, attempts, lambda seq: hashlib.sha256(b"%s\n%d" % (seed, seq)).digest()
    )
    drawn = [attempts[seq] for seq in first]
    report.checkpoint, report.attempts = head.text.decode(), len(attempts)
    report.sample = [
        Drawn(
            record=attempt.response,
            run=run.label,
            item=attempt.item,
            repeat=attempt.repeat,
            outcome=attempt.results[0].outcome,
            why_not="it is withheld" if attempt.withheld else None,
        )
        for run, attempt in drawn
    ]
    return drawn


def _outcomes_by_grade(
    scored: ScoredLedger, drawn: _Sample, rows: Sequence[SheetRow], path: PathLike
) -> dict[int, str | None]:
    """For each drawn response. A row outside the sample is refused: it might be hand-picked."""
    ids = {
        seq: line.id
        for seq, line in scored.records.quote(attempt.response for _, attempt in drawn).items()
    }
    given: dict[int, str] = {}
    for row in rows:
        with within(f"{path} line {row.line}"):
            if not ids.get(row.target, "").startswith(row.id_start):
                raise LedgerError(
                    "no-such-record",
                    "Its target is not in this sample. Give the nonce, size and runs that you gave "
                    "with --sheet. Replies that were chosen in another way cannot be used.",
                )
            value = scales.value_of(row.grade, scales.CORRECTNESS)
            if given.setdefault(row.target, value) != value:
                raise LedgerError(
                    "unreadable-input", "An earlier line gives its target another grade."
                )
    outcomes: dict[int, str | None] = {}
    for _, attempt in drawn:
        grade = given.get(attempt.response)
        declined = grade == "correct" and not attempt.answerable
        outcomes[attempt.response] = "abstained" if declined else grade
    return outcomes


def _regrade(drawn: _Sample, given: dict[int, str | None], report: SpotCheckReport) -> None:
    for pick, (_, attempt) in zip(report.sample, drawn, strict=True):
        if not (grade := given[pick.record]):
            pick.why_not = pick.why_not or "it has no grade in the sheet"
        elif pick.outcome in ("ungraded", "scored"):
            pick.why_not = "its verdict is neither right nor wrong"
        # A reply that could not be read counts against the model, as a wrong one does.
        elif grade == "wrong" and attempt.answerable and pick.outcome in ("unparsed", "truncated"):
            pick.second_outcome = pick.outcome
        else:
            pick.second_outcome = grade
    _conclude(report, _advice_on_stopping([grade is not None for grade in given.values()]))


def _advice_on_stopping(graded: list[bool]) -> str | None:
    """The first rows of a sample are a sample too, but only the grader knows why they stopped."""
    done = sum(graded)
    if not 0 < done < len(graded) or not all(graded[:done]):
        return None
    return (
        f"Grade the rest. Or give --size {done}, if what you saw had no part in your stopping "
        "there."
    )


def _run_again(
    scored: ScoredLedger, drawn: _Sample, model: Model, report: SpotCheckReport, progress: Progress
) -> None:
    if len({run.model for run, _ in drawn}) > 1:
        raise LedgerError(
            "bad-option", "The sample is of several models. Name the run or model to ask again."
        )
    endpoint, stopped = connect(model), None
    prompts = scored.records.quote(attempt.first for _, attempt in drawn)
    for done, (pick, (run, attempt)) in enumerate(zip(report.sample, drawn, strict=True), 1):
        scorer, prompt = run.tally.run.scorers[0], prompts[attempt.first].decoded()
        request = None if attempt.withheld else _request(run, prompt)
        if scorer.judge and scorer.judge.name == "grade":
            pick.why_not = "its verdict needs the run's judge"
        elif request and _is_derivable(run, prompt, attempt) and not stopped:
            reply = ask_once(endpoint, request)
            stopped = reply.response.error if reply.then == "stop" else None
            outcome = run.tally.rules.derive(Call(prompt, reply.response))[0].result.outcome
            pick.second_response, pick.why_not = reply.response.text, reply.response.error
            pick.second_outcome = None if reply.response.error else outcome
        else:
            pick.why_not = pick.why_not or stopped or "its prompt or its rules cannot be used again"
        progress("Asking again", done, len(drawn))
    if any(run.tally.run.source for run, _ in drawn):
        message = "The run was imported, so its harness may have sent more than its inputs."
        report.problems.append(Problem("prompts-differ", "warning", message))
    _conclude(report)


def _require_one_model(runs: Sequence[ScoredRun]) -> None:
    if len(models := list(dict.fromkeys(run.model for run in runs))) > 1:
        named = ", ".join(excerpt(model) for model in models[:5]) + ", ..." * (len(models) > 5)
        message = f"The ledger has several models: {named}. Choose one, or its runs, with --run."
        raise LedgerError("bad-option", message)


def _replay(
    records: VerifiedLedger,
    runs: Sequence[ScoredRun],
    drawn: _Sample,
    name: str,
    report: SpotCheckReport,
    progress: Progress,
) -> None:
    weights, digest = replaying.load(name, progress)
    traces = replaying.traces_of(records, drawn, weights, progress)
    found = [replaying.replayed(trace) for trace in traces]
    for pick, own in zip(report.sample, found, strict=True):
        pick.fit, pick.departure = own.finding.fit, own.departure
        pick.why_not = own.finding.why if pick.fit == "unknown" else None
    report.replay = Replay(
        # A folder's place on this machine is nobody else's business.
        weights=Path(name).resolve().name if Path(name).is_dir() else name,
        sha256=digest,
        precision=weights.precision,
        checkpoint=records.head.text.decode(),
        runs=[run.label for run in runs],
        models=list(dict.fromkeys(run.model for run in runs)),
        nonce=report.nonce,
        replies=report.attempts,
        drawn=len(drawn),
    )
    report.problems += replaying.conclude(report.replay, drawn, traces, found)


def _is_derivable(run: ScoredRun, prompt: Prompt, attempt: Attempt) -> bool:
    """Tried before a call is paid for."""
    derived = run.tally.rules.derive(Call(prompt, Response("a reply")))[0]
    return not derived.not_recomputable and derived.parse.status != "not-parsed"


def _request(run: ScoredRun, prompt: Prompt) -> ChatRequest | None:
    asked: Any = prompt.messages or prompt.input
    messages = [{"role": "user", "content": asked}] if isinstance(asked, str) else asked
    if (
        not isinstance(messages, list)
        or not messages
        or not all(
            isinstance(message, dict)
            and message.get("role") in _ROLES
            and isinstance(message.get("content"), str)
            for message in messages
        )
    ):
        return None
    recorded = run.tally.run.settings if prompt.settings is None else prompt.settings
    settings = {name: recorded[name] for name in _SETTINGS if recorded.get(name) is not None}
    suite = run.tally.run.suite
    schema = suite.schemas.get(prompt.tags.get("shape", "")) if suite else None
    plain = [{"role": message["role"], "content": message["content"]} for message in messages]
    return ChatRequest(plain, settings, schema if isinstance(schema, dict) else None)


def _conclude(report: SpotCheckReport, advice: str | None = None) -> None:
    compared = [pick for pick in report.sample if pick.second_outcome is not None]
    same, undecided = (
        sum(pick.outcome == pick.second_outcome for pick in compared),
        len(report.sample) - len(compared),
    )
    report.agreement = estimate(same, len(compared), undecided)
    if undecided:
        why = next(pick.why_not for pick in report.sample if pick.second_outcome is None)
        drawn = count(len(report.sample), "drawn attempt")
        message = f"{undecided:,} of {drawn} could not be compared (first: {why})."
        report.problems.append(Problem("not-compared", "unchecked", message, advice=advice))
    if same < len(compared):
        message = (
            f"{len(compared) - same:,} of {count(len(compared), 'attempt')} came out otherwise."
        )
        report.problems.append(Problem("spot-check-differs", "warning", message))
