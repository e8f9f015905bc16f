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
    from ledger.analysis._sentences import SentenceCheck, check_sentence
    from ledger.audit._audit import AuditReport, audit_docs, run_audit
    from ledger.audit.grades._grades import Grades
    from ledger.audit.grades._types import Grade, GradeReport, Ungraded
    from ledger.audit.predictions._predict import PredictionReport, predict
    from ledger.chain._bodies import ESCALATE
    from ledger.chain._browse import Record
    from ledger.chain._home import trust
    from ledger.chain._judge import Verification
    from ledger.chain._people import new_key
    from ledger.chain._verify import verify
    from ledger.chain._witnesses import Witnesses
    from ledger.importers._check import check
    from ledger.importers._import import ImportedRun, import_logs
    from ledger.importers._options import ImportOptions
    from ledger.importers._plugins import Table
    from ledger.reading._recompute import Recomputation, recompute_scores
    from ledger.reading._results import Results
    from ledger.recording._ledger import Ledger
    from ledger.recording._run import Item, Run
    from ledger.report.page._write import PageReport, write_report
    from ledger.running._batches import collect, submit
    from ledger.running._endpoint import Model
    from ledger.running._job import RunOptions
    from ledger.running._narrate import NarrationReport, narrate
    from ledger.running._run_suite import run_suite
    from ledger.running._spot_check import SpotCheckReport, spot_check
    from ledger.running._status import RunReport
    from ledger.running._suite_check import SuiteReport, check_suite
    from ledger.scoring._results import Score
    from ledger.sharing._bundle import BundleReport, bundle
    from ledger.sharing._cosign import CosignReport, cosign
    from ledger.sharing._disclosure import disclose
    from ledger.sharing._export import ExportReport, export
    from ledger.sharing._filing import (
        AttestationReport,
        FilingReport,
        check_attestation,
        file_statement,
    )
    from ledger.sharing._prove import ProofReport, check_proof, prove
    from ledger.sharing._query import QueryReport, query
    from ledger.sharing._replicate import ReplicationReport, replicate
    from ledger.sharing._timestamp import TimestampReport, timestamp
    from ledger.sharing._withholding import Withhold

__all__ = [
    "ESCALATE",
    "Answer",
    "AttestationReport",
    "AuditReport",
    "BundleReport",
    "CalibrationReport",
    "ComparisonReport",
    "CosignReport",
    "Costs",
    "ExportReport",
    "FailureReport",
    "FilingReport",
    "FitReport",
    "Grade",
    "GradeReport",
    "Grades",
    "HandOff",
    "ImportOptions",
    "ImportedRun",
    "Item",
    "Ledger",
    "LedgerError",
    "Model",
    "NarrationReport",
    "PageReport",
    "Policy",
    "PolicyReport",
    "PredictionReport",
    "Problem",
    "ProofReport",
    "QueryReport",
    "Recomputation",
    "Record",
    "ReplicationReport",
    "RescoreReport",
    "ResourceReport",
    "Results",
    "Run",
    "RunOptions",
    "RunReport",
    "Score",
    "ScoreReport",
    "SentenceCheck",
    "SpotCheckReport",
    "SuiteReport",
    "Table",
    "TimestampReport",
    "Ungraded",
    "Verification",
    "Withhold",
    "Witnesses",
    "audit_docs",
    "bundle",
    "check",
    "check_attestation",
    "check_proof",
    "check_sentence",
    "check_suite",
    "collect",
    "cosign",
    "disclose",
    "export",
    "file_statement",
    "import_logs",
    "narrate",
    "new_key",
    "predict",
    "prove",
    "query",
    "recompute_scores",
    "replicate",
    "run_audit",
    "run_suite",
    "spot_check",
    "submit",
    "timestamp",
    "trust",
    "verify",
    "write_report",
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
    "analysis._sentences": ("SentenceCheck", "check_sentence"),
    "audit._audit": ("AuditReport", "audit_docs", "run_audit"),
    "audit.grades._grades": ("Grades",),
    "audit.grades._types": ("Grade", "GradeReport", "Ungraded"),
    "audit.predictions._predict": ("PredictionReport", "predict"),
    "chain._bodies": ("ESCALATE",),
    "chain._browse": ("Record",),
    "chain._home": ("trust",),
    "chain._judge": ("Verification",),
    "chain._people": ("new_key",),
    "chain._verify": ("verify",),
    "chain._witnesses": ("Witnesses",),
    "importers._check": ("check",),
    "importers._import": ("ImportedRun", "import_logs"),
    "importers._options": ("ImportOptions",),
    "importers._plugins": ("Table",),
    "reading._recompute": ("Recomputation", "recompute_scores"),
    "reading._results": ("Results",),
    "recording._ledger": ("Ledger",),
    "recording._run": ("Item", "Run"),
    "report.page._write": ("write_report", "PageReport"),
    "running._batches": ("collect", "submit"),
    "running._endpoint": ("Model",),
    "running._job": ("RunOptions",),
    "running._narrate": ("NarrationReport", "narrate"),
    "running._run_suite": ("run_suite",),
    "running._spot_check": ("spot_check", "SpotCheckReport"),
    "running._status": ("RunReport",),
    "running._suite_check": ("SuiteReport", "check_suite"),
    "scoring._results": ("Score",),
    "sharing._bundle": ("bundle", "BundleReport"),
    "sharing._cosign": ("cosign", "CosignReport"),
    "sharing._disclosure": ("disclose",),
    "sharing._export": ("ExportReport", "export"),
    "sharing._filing": ("file_statement", "check_attestation", "AttestationReport", "FilingReport"),
    "sharing._prove": ("prove", "check_proof", "ProofReport"),
    "sharing._query": ("QueryReport", "query"),
    "sharing._replicate": ("replicate", "ReplicationReport"),
    "sharing._timestamp": ("timestamp", "TimestampReport"),
    "sharing._withholding": ("Withhold",),
}

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(_import_module(f"ledger.{module}"), name)
        if name == "__version__":
            return _import_module("importlib.metadata").version("eval-ledger")
        raise AttributeError(f"module 'ledger' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
