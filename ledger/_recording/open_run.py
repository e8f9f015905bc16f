"""A run that is being written. What it knows, it has read back from the ledger itself.

So an interrupted commit, a recovery or another process can never make it sign a wrong close.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import msgspec

from ledger._core.lines import Terms
from ledger._core.refusal import Refusal
from ledger._formats.rulebook import harness_rules
from ledger._model.bodies import Batch, JudgeResponse, Plan, Response, Run
from ledger._model.entries import Entry
from ledger._scoring.assemble import decode
from ledger._scoring.calls import Call, verdict_of
from ledger._scoring.scored_run import ScoredRun
from ledger._scoring.scorekeeper import Scorekeeper
from ledger._scoring.to_record import bodies_of
from ledger._scoring.verdicts import Derivation
from ledger._store import segments
from ledger._store.browse import accepted_entries, read_records
from ledger._store.drafts import draft
from ledger._store.positions import Position, stretches_from
from ledger._store.signing import SigningKey
from ledger._store.tip import cannot_write
from ledger._store.writer import Appender, transaction
from ledger._util.errors import LedgerError


class OpenRun:
    def __init__(self, folder: Path, key: SigningKey, seq: int, body: Run, start: Position) -> None:
        """`start` is a place in the ledger at or before the run's first record."""
        self._keeper = Scorekeeper(harness_rules, accept_grades=False)
        self.seq, self.body, self.tally = seq, body, self._keeper.open_run(seq, body)
        self.rules = self.tally.rules
        # Calls that lack a response or a verdict, by the number of their prompt.
        self.pending = self._keeper.assembler.pending
        # Responses that hold an error, by their number.
        self.errors: dict[int, Response] = {}
        self.batches: list[tuple[int, Batch]] = []
        # The judge's, without their text.
        self.judge_replies: list[JudgeResponse] = []
        self.corrected_by: int | None = None
        self._folder, self._key = folder, key
        self._read_to, self._next = start, seq + 1
        self._lock = threading.RLock()

    @classmethod
    def start(cls, appender: Appender, key: SigningKey, body: Run, plans: Iterable[Plan]) -> Self:
        start = appender.tip.end
        seq = appender.append(draft(body))
        for plan in plans:
            appender.append(draft(plan), seq)
        return cls(appender.folder, key, seq, body, start)

    @classmethod
    def resume(cls, appender: Appender, key: SigningKey, seq: int) -> Self:
        """The run that record `seq` opened, read up to the present."""
        folder = appender.folder
        record = next(read_records(folder, key.verifier, appender.size, seq, None), None)
        if not record or (record.seq, record.kind) != (seq, "run") or record.body is None:
            raise cannot_write(folder, f"record {seq} is damaged")
        segment = max(
            segment.first for segment in segments.list_segments(folder)[0] if segment.first <= seq
        )
        run = cls(folder, key, seq, msgspec.convert(record.body, Run), Position(segment, 0))
        run._catch_up(appender)
        return run

    @property
    def scored(self) -> ScoredRun | None:
        """None while the run is open."""
        return self._keeper.ended.get(self.seq)

    def refresh(self) -> None:
        with self._lock, transaction(self._folder, self._key) as appender:
            self._catch_up(appender)

    @contextmanager
    def appending(self) -> Iterator[Appender]:
        """A locked ledger, with `tally` up to date. Raises LedgerError if the run is closed."""
        with self._lock, transaction(self._folder, self._key) as appender:
            self._catch_up(appender)
            if self.scored:
                message = f"Run {self.seq} is already {self.scored.summary.state}."
                raise LedgerError("run-closed", message)
            self.give_verdicts(appender)
            yield appender

    def append(self, appender: Appender, call: Call, derived: list[Derivation]) -> None:
        bodies, distances = bodies_of(call, derived)
        appender.extend_run(self.seq, list(map(draft, bodies)), distances)

    def _catch_up(self, appender: Appender) -> None:
        if self._read_to == appender.tip.end:
            return
        terms = Terms(self._key.verifier, signatures_from=appender.size)
        for data in filter(None, stretches_from(self._folder, self._read_to)):
            try:
                entries = accepted_entries(data, terms)
            except Refusal:
                cause = f"a record after the start of run {self.seq} is damaged"
                raise cannot_write(self._folder, cause) from None
            for entry in entries:
                if entry.seq >= self._next:
                    self._next = entry.seq + 1
                    if entry.of == self.seq or self._keeper.assembler.awaits(entry):
                        self._take(entry)
        self._read_to = appender.tip.end

    def _take(self, entry: Entry) -> None:
        body = decode(entry) if entry.kind in (b"response", b"judge-response", b"batch") else None
        if isinstance(body, Response) and body.error is not None:
            self.errors[entry.seq] = body
        elif isinstance(body, JudgeResponse):
            self.judge_replies.append(msgspec.structs.replace(body, text=None))
        elif isinstance(body, Batch):
            self.batches.append((entry.seq, body))
        elif entry.kind == b"correction":
            self.corrected_by = entry.seq
        elif entry.kind == b"close":
            # The scorekeeper stops waiting for these, but they may still have been paid for.
            self.pending = dict(self.pending)
        self._keeper.feed(entry)

    def give_verdicts(self, appender: Appender, *, awaiting_judge: bool = False) -> None:
        """Commit, then give each response that lacks them its parse and verdict, and commit those.

        A response that still needs its judge gets them only with `awaiting_judge`.
        """
        appender.commit()
        self._catch_up(appender)
        for call in self.pending.values():
            if call.response is None:
                continue
            for derivation in self.rules.derive(Call(call.prompt, call.response, call.evidence)):
                name = derivation.parse.scorer
                known = call.parses.get(name)
                if name not in call.verdicts and (
                    known or awaiting_judge or not derivation.awaits_judge
                ):
                    parse = (
                        known[0]
                        if known
                        else appender.append(draft(derivation.parse), call.response_seq)
                    )
                    verdict = verdict_of(call.prompt, derivation, call.response)
                    appender.append(draft(verdict), parse)
        appender.commit()
        self._catch_up(appender)
