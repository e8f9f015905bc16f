"""Signed, recomputable records of AI evaluations.

The names in `__all__` are the whole public library. Every submodule is private.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _TYPE_CHECKING:
    from ledger._problems import LedgerError, Problem
    from ledger.audit._recompute import Recomputation, recompute_scores
    from ledger.chain._bodies import ESCALATE
    from ledger.chain._browse import Record
    from ledger.chain._genesis import Continuation
    from ledger.chain._home import trust
    from ledger.chain._judge import Verification
    from ledger.chain._verify import verify
    from ledger.importers._check import check
    from ledger.importers._import import ImportedRun, import_logs
    from ledger.importers._options import ImportOptions
    from ledger.running._ledger import Ledger
    from ledger.running._run import Item, Run
    from ledger.scoring._results import Counts, RunSummary, Score, ScoreReport

__all__ = [
    "ESCALATE",
    "Continuation",
    "Counts",
    "ImportOptions",
    "ImportedRun",
    "Item",
    "Ledger",
    "LedgerError",
    "Problem",
    "Recomputation",
    "Record",
    "Run",
    "RunSummary",
    "Score",
    "ScoreReport",
    "Verification",
    "check",
    "import_logs",
    "recompute_scores",
    "trust",
    "verify",
]

# Loaded on first use, so that the command starts quickly.
_HOMES = {
    "_problems": ("LedgerError", "Problem"),
    "audit._recompute": ("Recomputation", "recompute_scores"),
    "chain._bodies": ("ESCALATE",),
    "chain._browse": ("Record",),
    "chain._genesis": ("Continuation",),
    "chain._home": ("trust",),
    "chain._judge": ("Verification",),
    "chain._verify": ("verify",),
    "importers._check": ("check",),
    "importers._import": ("ImportedRun", "import_logs"),
    "importers._options": ("ImportOptions",),
    "running._ledger": ("Ledger",),
    "running._run": ("Item", "Run"),
    "scoring._results": ("Counts", "RunSummary", "Score", "ScoreReport"),
}

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(_import_module(f"ledger.{module}"), name)
        raise AttributeError(f"module 'ledger' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
