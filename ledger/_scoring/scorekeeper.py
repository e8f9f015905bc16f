"""The one way from a run's plans, attempts and close to its scores.

Reading a ledger and writing a run feed it records. Checking a log, which has none, opens the run,
adds its plans and attempts, and ends it.
"""

from array import array
from collections import Counter

from ledger._model.bodies import Batch, Body, Close, Correction, Plan, Run
from ledger._model.entries import KINDS, REMARKS, Entry
from ledger._model.problems import Problem
from ledger._scoring.assemble import Assembler, CallRecords, decode
from ledger._scoring.attempts import Attempt
from ledger._scoring.calls import Rules, name_attempt
from ledger._scoring.rederive import rederive
from ledger._scoring.rulebook import Rulebook
from ledger._scoring.scored_run import ScoredRun
from ledger._scoring.scores import score_run
from ledger._scoring.tally import Findings, Tally
from ledger._util.words import count


class Scorekeeper:
    """Runs are known by the number of the record that opens them."""

    def __init__(self, rulebook: Rulebook, *, accept_grades: bool) -> None:
        self.findings = Findings()
        self.assembler = Assembler({}, self._route)
        self.open: dict[int, Tally] = {}
        self.ended: dict[int, ScoredRun] = {}
        self.corrections: dict[int, list[tuple[int, Correction]]] = {}
        # By record number: what each remark is about, and its body.
        self.remarks: dict[int, tuple[int | None, Body]] = {}
        self.withheld_remarks: list[int] = []
        self._rulebook, self._accept_grades = rulebook, accept_grades
        self.closed: dict[int, int] = {}
        self._imports: Counter[tuple[str, str | None, str]] = Counter()
        self.prompts, self.responses = array("q"), array("q")

    def feed(self, event: Entry | Attempt | Problem) -> None:
        """Take the next record, or what has been made of the next call's records."""
        if isinstance(event, Attempt):
            self.prompts.append(event.first)
            self.responses.append(event.response)
            self.add_attempt(event)
        elif isinstance(event, Problem):
            self.findings.add(event)
        else:
            self.assembler.feed(event)

    def _route(self, event: CallRecords | Problem | Entry) -> None:
        if isinstance(event, CallRecords):
            for found in next(rederive([event])):
                self.feed(found)
        elif isinstance(event, Problem):
            self.findings.add(event)
        elif event.kind in KINDS:
            self._add_record(event)

    def fail(self, code: str, message: str, seq: int, run: int | None = None) -> None:
        self.findings.add(
            Problem(code, "error", message, seq, run=None if run is None else str(run))
        )

    def add_plan(self, run: int, plan: Plan, seq: int | None = None) -> None:
        self.open[run].add_plan(plan, seq)

    def add_attempt(self, attempt: Attempt) -> None:
        if tally := self.open.get(attempt.run):
            tally.add_attempt(attempt)
        else:
            name, closed = name_attempt(attempt.item, attempt.repeat), self.closed.get(attempt.run)
            message = f"{name} was recorded after its run had closed in record {closed}."
            self.fail("after-close", message, attempt.response, attempt.run)

    def _add_record(self, entry: Entry) -> None:
        seq, kind, of, stored = entry
        if not stored and kind in (b"stated-grade", b"note"):
            self.withheld_remarks.append(seq)
            return
        body = decode(entry)
        if isinstance(body, Problem):
            self.findings.add(body)
        elif kind in (b"genesis", b"recovery") and of is None:
            pass
        elif kind == b"withdrawal":
            from ledger._scoring.withdrawals import withdraw

            withdraw(None if of is None else self.ended.get(of), seq, body, self.findings)
        elif kind in REMARKS:
            self.remarks[seq] = (of, body)
        elif isinstance(body, Run) and of is None:
            self.open_run(seq, body)
        elif isinstance(body, Plan) and of in self.open:
            self.add_plan(of, body, seq)
        elif isinstance(body, Batch) and of in self.open:
            pass
        elif isinstance(body, Close) and of in self.open:
            self.end_run(of, body, seq)
        else:
            from ledger._scoring.late_records import take_late

            take_late(self, entry, body)

    def open_run(self, seq: int, run: Run, *, log: str | None = None) -> Tally:
        """`log` labels a run that is in no ledger, and so has no records to point to."""
        rules = self.assembler.rules[seq] = Rules(run, self._rulebook)
        self.open[seq] = Tally(log or str(seq), None if log else seq, rules, self.findings)
        if not log and len(set(rules.names)) < len(rules.names):
            self.fail("invalid-record", "The run has two scorers of one name.", seq, seq)
        return self.open[seq]

    def end_run(self, seq: int, close: Close | None, close_seq: int | None = None) -> ScoredRun:
        tally = self.open[seq]
        if pending := [call for call in self.assembler.pending.values() if call.run == seq]:
            from ledger._scoring.unfinished_calls import finish_calls

            finish_calls(self, tally, pending, close)
        del self.open[seq]
        if close_seq is not None:
            self.closed[seq] = close_seq
        if tally.run.source and close and close.status == "finished":
            digest = (close.log or tally.run.source).sha256
            self._imports[origin := (digest, tally.run.source.part, tally.run.model)] += 1
            if self._imports[origin] > 1:
                message = "An earlier run holds the same responses, imported with other options."
                tally.report("imported-twice", "warning", message)
        self.ended[seq] = self._score(tally, close, close_seq)
        return self.ended[seq]

    def _score(self, tally: Tally, close: Close | None, close_seq: int | None) -> ScoredRun:
        return score_run(tally, close, close_seq, accept_grades=self._accept_grades)

    def finish(self) -> list[ScoredRun]:
        for seq in list(self.open):
            self.end_run(seq, None)
        for seq, call in list(self.assembler.pending.items()):
            self.fail("after-close", f"Record {seq} is a prompt for a closed run.", seq, call.run)
        runs = [run for _, run in sorted(self.ended.items())]
        if not any(run.scores for run in runs):
            abandoned = f", only {count(len(runs), 'run')} without any" if runs else ""
            message = f"The ledger holds no score to recompute{abandoned}."
            self.findings.add(Problem("no-scores", "unchecked", message))
        return runs
