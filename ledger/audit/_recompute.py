"""Verify a ledger and, in the same pass, derive every parse result, verdict and score again."""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

from msgspec.structs import replace

from ledger._parallel import Progress, no_progress
from ledger._problems import Problem, count
from ledger.chain._bodies import KINDS, Close, Plan, Run
from ledger.chain._home import KeySource
from ledger.chain._judge import Verification
from ledger.chain._record import segment_name
from ledger.chain._store import PathLike
from ledger.chain._verify import Digester, verify_and_read
from ledger.scoring._assemble import Assembler, Entry, assemble_stretch, decode, second_response
from ledger.scoring._calls import Attempt, Rules, name_attempt
from ledger.scoring._results import RunSummary, Score, ScoreReport
from ledger.scoring._scores import score_run
from ledger.scoring._tally import Findings, Tally

# Calls of older open runs are still checked, in the main process.
_RUNS_SENT_TO_WORKERS = 16


class Recomputation(ScoreReport, kw_only=True):
    """The scores of a ledger. There are none unless its records passed `verification`."""

    verification: Verification


def recompute_scores(
    ledger: PathLike | None = None,
    *,
    key: KeySource | None = None,
    since: PathLike | Sequence[PathLike] = (),
    accept_grades: bool = False,
    jobs: int = 1,
    progress: Progress = no_progress,
) -> Recomputation:
    """Verify the ledger's hashes and checkpoint, then derive its scores from the raw responses.

    A score that rests on stored grades counts as not checked, unless `accept_grades`.
    """
    reader = RunReader(accept_grades)
    verification = verify_and_read(ledger, key, since, True, jobs, progress, reader)
    # What is not understood is harmless to the chain, but it might bear on the scores.
    problems = [
        replace(problem, severity="unchecked") if problem.code == "unknown-kind" else problem
        for problem in verification.problems
    ]
    report = Recomputation(verification=verification, problems=problems)
    if verification.exit_code == 1 or any(one.code == "unknown-format" for one in problems):
        report.not_checked = ["any score, since the ledger did not verify"]
        return report
    reader.finish(report)
    report.not_checked = ["that the expected answers are right", *verification.not_checked]
    return report


class RunReader:
    """The ordered merge: runs, plans and closes, and the calls that no worker could finish."""

    def __init__(self, accept_grades: bool) -> None:
        self._accept_grades = accept_grades
        self._findings = Findings()
        self._assembler = Assembler({}, self._route)
        self._open: dict[int, Tally] = {}
        self._closed: dict[int, int] = {}
        self._scored: dict[int, tuple[RunSummary, list[Score]]] = {}
        self._imports: Counter[tuple[str, str]] = Counter()
        self._prompts, self._responses = array("q"), array("q")
        self._segments: list[int] = []

    def digester(self) -> Digester:
        latest = islice(reversed(self._open.items()), _RUNS_SENT_TO_WORKERS)
        return partial(assemble_stretch, {seq: tally.run for seq, tally in latest})

    def take(self, digested: Any, first_seq: int) -> None:
        if first_seq not in self._segments[-1:]:
            self._segments.append(first_seq)
        for event in digested:
            if isinstance(event, tuple):
                self._assembler.feed(event)
            else:
                self._route(0, event)

    def _route(self, _: int, event: Entry | Attempt | Problem) -> None:
        if isinstance(event, Attempt):
            self._add_attempt(event)
        elif isinstance(event, Problem):
            self._findings.add(event)
        elif event[1] in KINDS:
            self._add_record(event)

    def _fail(self, code: str, message: str, seq: int, run: int | None = None) -> None:
        self._findings.add(
            Problem(code, "error", message, seq, run=None if run is None else str(run))
        )

    def _add_attempt(self, attempt: Attempt) -> None:
        self._prompts.append(attempt.first)
        self._responses.append(attempt.response)
        if tally := self._open.get(attempt.run):
            tally.add_attempt(attempt)
        else:
            name, closed = name_attempt(attempt.item, attempt.repeat), self._closed.get(attempt.run)
            message = f"{name} was recorded after its run had closed in record {closed}."
            self._fail("after-close", message, attempt.response, attempt.run)

    def _add_record(self, entry: Entry) -> None:
        seq, kind, of, _ = entry
        body = decode(entry)
        if isinstance(body, Problem):
            self._findings.add(body)
        elif kind in (b"genesis", b"recovery") and of is None:
            pass
        elif isinstance(body, Run) and of is None:
            self._open_run(seq, body)
        elif isinstance(body, Plan) and of in self._open:
            self._open[of].add_plan(body, seq)
        elif isinstance(body, Close) and of in self._open:
            self._end_run(of, body, seq)
        elif isinstance(body, Plan | Close) and of in self._closed:
            message = f"Record {seq} changes a run that closed in record {self._closed[of]}."
            self._fail("after-close", message, seq, of)
        elif (
            kind == b"response"
            and self._findings.has_room("second-response")
            and (
                self._findings.has_room("orphan-record") and of is not None and of in self._prompts
            )
        ):
            self._findings.add(second_response(seq, self._responses[self._prompts.index(of)]))
        else:
            parent = "nothing" if of is None else f"record {of}"
            message = (
                f"Record {seq}, a {kind.decode()}, derives from {parent}, where it has no place."
            )
            self._fail("orphan-record", message, seq)

    def _open_run(self, seq: int, run: Run) -> None:
        rules = self._assembler.rules[seq] = Rules(run)
        self._open[seq] = Tally(str(seq), seq, run, self._findings)
        if len(set(rules.names)) < len(rules.names):
            self._fail("invalid-record", "The run has two scorers of one name.", seq, seq)

    def _end_run(self, seq: int, close: Close | None, close_seq: int | None) -> None:
        tally = self._open[seq]
        pending = [call for call in self._assembler.pending.values() if call.run == seq]
        for call in sorted(pending, key=lambda call: call.response is None):
            if call.response is None:
                tally.add_unanswered(call.prompt, call.entries[0][0])
            elif close and close.status == "finished":
                name = name_attempt(call.prompt.item, call.prompt.repeat)
                message = f"{name} has a response but, when its run closed, no verdict."
                self._fail("missing-verdict", message, call.response_seq, seq)
            self._assembler.finish(call)
        del self._open[seq]
        if close_seq is not None:
            self._closed[seq] = close_seq
        if tally.run.source and close and close.status == "finished":
            self._imports[origin := (tally.run.source.sha256, tally.run.model)] += 1
            if self._imports[origin] > 1:
                message = "An earlier run holds the same responses, imported with other options."
                tally.report("imported-twice", "warning", message)
        self._scored[seq] = score_run(tally, close, close_seq, self._accept_grades)

    def finish(self, report: ScoreReport) -> None:
        for seq in list(self._open):
            self._end_run(seq, None, None)
        for seq, call in list(self._assembler.pending.items()):
            self._fail("after-close", f"Record {seq} is a prompt for a closed run.", seq, call.run)
        for _, (summary, scores) in sorted(self._scored.items()):
            report.runs.append(summary)
            report.scores += scores
        report.problems += map(self._located, self._findings.problems())
        if not report.scores:
            abandoned = (
                f", only {count(len(report.runs), 'run')} without any" if report.runs else ""
            )
            message = f"The ledger holds no score to recompute{abandoned}."
            report.problems.append(Problem("no-scores", "unchecked", message))

    def _located(self, problem: Problem) -> Problem:
        if problem.record is None:
            return problem
        first = self._segments[bisect_right(self._segments, problem.record) - 1]
        return replace(problem, file=segment_name(first), line=problem.record - first + 1)
