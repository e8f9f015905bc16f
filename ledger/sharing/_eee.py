"""Runs as Every Eval Ever files."""

from collections.abc import Sequence
from pathlib import Path

from ledger.analysis._runs import ScoredRun
from ledger.reading._load import Loaded, Loader


def write_eee(folder: Path, loader: Loader, loaded: Loaded, runs: Sequence[ScoredRun]) -> int:
    raise NotImplementedError
