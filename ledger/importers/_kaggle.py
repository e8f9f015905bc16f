"""Kaggle Benchmarks."""

from ledger.importers._format import Format

FORMAT = Format("Kaggle Benchmarks", lambda found: False, lambda *_: iter(()), frozenset())
