"""A run that is being written. What it knows, it has read back from the ledger itself.

So an interrupted commit, a recovery or another process can never make it sign a wrong close.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from ledger._problems import LedgerError, Problem
from ledger.chain import _store
from ledger.chain._bodies import Body, Close, Plan, Run
from ledger.chain._keys import SigningKey
from ledger.chain._scan import Checks, Damage, scan
from ledger.chain._store import Position
from ledger.chain._tip import cannot_write
from ledger.chain._writer import Appender, draft, transaction
from ledger.scoring._assemble import Assembler, Entry, decode
from ledger.scoring._calls import Attempt, Call, Rules, verdict_of
from ledger.scoring._tally import Findings, Tally


class OpenRun:
    def __init__(self, folder: Path, key: SigningKey, seq: int, body: Run, start: Position) -> None:
        """`start` is a place in the ledger at or before the run's first record."""
        self.seq, self.body, self.rules = seq, body, Rules(body)
        self.tally = Tally(str(seq), seq, body, Findings())
        self.close: Close | None = None
        self._folder, self._key = folder, key
        self._assembler = Assembler({seq: body}, self._take)
        self._read_to, self._next = start, seq + 1
        self._lock = threading.RLock()

    @classmethod
    def start(cls, appender: Appender, key: SigningKey, body: Run, plans: Iterable[Plan]) -> Self:
        start = appender.tip.end
        seq = appender.append(draft(body))
        for plan in plans:
            appender.append(draft(plan), seq)
        return cls(appender.folder, key, seq, body, start)

    @contextmanager
    def appending(self) -> Iterator[Appender]:
        """One commit, with `tally` up to date. Raises LedgerError if the run is closed."""
        with self._lock, transaction(self._folder, self._key) as appender:
            self._catch_up(appender)
            if self.close:
                raise LedgerError("run-closed", f"Run {self.seq} is already {self.close.status}.")
            if self._finish_cut_calls(appender):
                appender.commit()
                self._catch_up(appender)
            yield appender

    def append(self, appender: Appender, bodies: list[tuple[Body, int]]) -> int:
        """Append a call's records, as `bodies_of` gives them, and return the first one's number."""
        first = appender.size
        for record, parent in [(draft(body), parent) for body, parent in bodies]:
            appender.append(record, self.seq if parent < 0 else first + parent)
        return first

    def _catch_up(self, appender: Appender) -> None:
        checks = Checks(self._key.verifier, signatures_from=appender.size, keep_entries=True)
        for data in _store.stretches_from(self._folder, self._read_to):
            found = scan(data, checks)
            if found.body_faults or any(isinstance(piece, Damage) for piece in found.pieces):
                raise cannot_write(
                    self._folder, f"a record after the start of run {self.seq} is damaged"
                )
            for entry in found.entries:
                if entry.seq >= self._next:
                    self._next = entry.seq + 1
                    self._assembler.feed(entry)
        self._read_to = appender.tip.end

    def _take(self, seq: int, event: Entry | Attempt | Problem) -> None:
        if isinstance(event, Attempt):
            self.tally.add_attempt(event)
        elif isinstance(event, tuple) and event[2] == self.seq and event[1] in (b"plan", b"close"):
            body = decode(event)
            if isinstance(body, Plan):
                self.tally.add_plan(body, seq)
            elif isinstance(body, Close):
                self.close = body

    def _finish_cut_calls(self, appender: Appender) -> bool:
        """Give a response that recovery sealed the parse and verdict that the crash cut off."""
        cut = [call for call in self._assembler.pending.values() if call.response is not None]
        for call in cut:
            assert call.response is not None
            for one in self.rules.derive(Call(call.prompt, call.response, call.evidence)):
                name = one.parse.scorer
                if name not in call.verdicts:
                    known = call.parses.get(name)
                    parse = (
                        known[0] if known else appender.append(draft(one.parse), call.response_seq)
                    )
                    appender.append(draft(verdict_of(call.prompt, one)), parse)
        return bool(cut)
