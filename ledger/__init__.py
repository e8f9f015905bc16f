"""Signed, recomputable records of AI evaluations.

The names in `__all__` are the whole public library. Every submodule is private.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _TYPE_CHECKING:
    from ledger._problems import LedgerError, Problem
    from ledger.analysis._calibration import CalibrationReport
    from ledger.analysis._compare import ComparisonReport
    from ledger.analysis._failures import FailureReport
    from ledger.analysis._hand_off import HandOff
    from ledger.analysis._overview import ScoreReport
    from ledger.analysis._policy import Answer, Policy
    from ledger.analysis._policy_fit import Costs, FitReport, PolicyReport
    from ledger.analysis._rescore import RescoreReport
    from ledger.analysis._resources import ResourceReport
    from ledger.audit._recompute import Recomputation, recompute_scores
    from ledger.audit._results import Results
    from ledger.chain._bodies import ESCALATE
    from ledger.chain._browse import Record
    from ledger.chain._home import trust
    from ledger.chain._judge import Verification
    from ledger.chain._verify import verify
    from ledger.importers._check import check
    from ledger.importers._import import ImportedRun, import_logs
    from ledger.importers._options import ImportOptions
    from ledger.running._ledger import Ledger
    from ledger.running._run import Item, Run
    from ledger.scoring._results import Score

__all__ = [
    "ESCALATE",
    "Answer",
    "CalibrationReport",
    "ComparisonReport",
    "Costs",
    "FailureReport",
    "FitReport",
    "HandOff",
    "ImportOptions",
    "ImportedRun",
    "Item",
    "Ledger",
    "LedgerError",
    "Policy",
    "PolicyReport",
    "Problem",
    "Recomputation",
    "Record",
    "RescoreReport",
    "ResourceReport",
    "Results",
    "Run",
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
    "analysis._calibration": ("CalibrationReport",),
    "analysis._compare": ("ComparisonReport",),
    "analysis._failures": ("FailureReport",),
    "analysis._hand_off": ("HandOff",),
    "analysis._overview": ("ScoreReport",),
    "analysis._policy": ("Answer", "Policy"),
    "analysis._policy_fit": ("Costs", "FitReport", "PolicyReport"),
    "analysis._rescore": ("RescoreReport",),
    "analysis._resources": ("ResourceReport",),
    "audit._recompute": ("Recomputation", "recompute_scores"),
    "audit._results": ("Results",),
    "chain._bodies": ("ESCALATE",),
    "chain._browse": ("Record",),
    "chain._home": ("trust",),
    "chain._judge": ("Verification",),
    "chain._verify": ("verify",),
    "importers._check": ("check",),
    "importers._import": ("ImportedRun", "import_logs"),
    "importers._options": ("ImportOptions",),
    "running._ledger": ("Ledger",),
    "running._run": ("Item", "Run"),
    "scoring._results": ("Score",),
}

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(_import_module(f"ledger.{module}"), name)
        raise AttributeError(f"module 'ledger' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
