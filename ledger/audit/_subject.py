"""A ledger as the audit's checks see it: verified, scored, and with its records open to quoting."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ledger._problems import LedgerError, Problem, Severity
from ledger.analysis._runs import ScoredRun
from ledger.audit.grades._recorded import mark_origin
from ledger.chain import _store
from ledger.chain._browse import Quoted, quote_records
from ledger.chain._genesis import read_identity
from ledger.chain._keys import VerifierKey
from ledger.chain._opened import Opened
from ledger.reading._load import Loaded, Loader
from ledger.scoring._attempts import Attempt


@dataclass
class Subject:
    source: Opened
    loaded: Loaded

    @classmethod
    def read(cls, loader: Loader) -> "Subject":
        return cls(loader.source, loader.load(mark_origin))

    @property
    def folder(self) -> Path:
        return self.source.folder

    def require_intact(self) -> "Subject":
        if not self.loaded.verified:
            message = f"{self.source} does not verify. `ledger verify` says why."
            raise LedgerError("damaged-ledger", message)
        return self

    @cached_property
    def key(self) -> VerifierKey:
        if trusted := self.loaded.verification.signed_by:
            return VerifierKey.parse(trusted)
        if not (identity := read_identity(_store.first_line(_store.list_segments(self.folder)[0]))):
            raise LedgerError("ledger-changed", "The ledger changed while it was read. Try again.")
        return identity.key

    @cached_property
    def runs(self) -> dict[str, ScoredRun]:
        return {run.label: run for run in self.loaded.runs}

    @cached_property
    def attempts(self) -> dict[int, tuple[ScoredRun, Attempt]]:
        """By the number of its response, each attempt that counts, in its run as first recorded."""
        return {
            attempt.response: (run, attempt)
            for run in self.loaded.runs
            if not run.summary.corrects
            for attempt in run.tally.attempts()
        }

    def quote(self, records: Iterable[int]) -> dict[int, Quoted]:
        return quote_records(self.folder, self.key, records)

    def problem(self, code: str, severity: Severity, message: str, record: int) -> Problem:
        return self.loaded.reader.located(Problem(code, severity, message, record))
