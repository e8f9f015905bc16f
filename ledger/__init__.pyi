from ._analysis.calibration import CalibrationReport as CalibrationReport
from ._analysis.compare import ComparisonReport as ComparisonReport
from ._analysis.failures import FailureReport as FailureReport
from ._analysis.hand_off import HandOff as HandOff
from ._analysis.leaderboard import Leaderboard as Leaderboard
from ._analysis.policy import Answer as Answer, Policy as Policy
from ._analysis.policy_fit import (
    Costs as Costs,
    FitReport as FitReport,
    PolicyReport as PolicyReport,
)
from ._analysis.rescore import RescoreReport as RescoreReport
from ._analysis.resources import ResourceReport as ResourceReport
from ._analysis.score_report import ScoreReport as ScoreReport
from ._analysis.sentences import SentenceCheck as SentenceCheck, check_sentence as check_sentence
from ._audit.audit import AuditReport as AuditReport, run_audit as run_audit
from ._audit.docs import audit_docs as audit_docs
from ._audit.grades.grades import Grades as Grades
from ._audit.grades.types import Grade as Grade, GradeReport as GradeReport, Ungraded as Ungraded
from ._audit.narrate import NarrationReport as NarrationReport, narrate as narrate
from ._audit.predictions.predict import PredictionReport as PredictionReport, predict as predict
from ._formats.options import ImportOptions as ImportOptions
from ._formats.plugins import Table as Table
from ._model.bodies import ESCALATE as ESCALATE
from ._model.problems import Problem as Problem
from ._model.scores import Score as Score
from ._reading.check import check as check
from ._reading.recompute import Recomputation as Recomputation, recompute_scores as recompute_scores
from ._reading.results import Results as Results
from ._reading.run_list import RunList as RunList
from ._recording.batches import collect as collect, submit as submit
from ._recording.endpoints.endpoint import Model as Model
from ._recording.importing import ImportedRun as ImportedRun, import_logs as import_logs
from ._recording.items import Item as Item
from ._recording.job import RunOptions as RunOptions
from ._recording.judging import Judge as Judge
from ._recording.ledger import Ledger as Ledger
from ._recording.run import Run as Run
from ._recording.run_suite import run_suite as run_suite
from ._recording.status import RunReport as RunReport
from ._recording.suite_check import SuiteReport as SuiteReport, check_suite as check_suite
from ._report.page.write import PageReport as PageReport, write_report as write_report
from ._sharing.bundle import BundleReport as BundleReport, bundle as bundle
from ._sharing.cosign import CosignReport as CosignReport, cosign as cosign
from ._sharing.disclosure import disclose as disclose
from ._sharing.export import ExportReport as ExportReport, export as export
from ._sharing.filing import (
    AttestationReport as AttestationReport,
    FilingReport as FilingReport,
    check_attestation as check_attestation,
    file_statement as file_statement,
)
from ._sharing.prove import ProofReport as ProofReport, check_proof as check_proof, prove as prove
from ._sharing.query import QueryReport as QueryReport, query as query
from ._sharing.replicate import ReplicationReport as ReplicationReport, replicate as replicate
from ._sharing.spot_check import SpotCheckReport as SpotCheckReport, spot_check as spot_check
from ._sharing.timestamp import TimestampReport as TimestampReport, timestamp as timestamp
from ._sharing.withholding import Withhold as Withhold
from ._store.browse import Record as Record
from ._store.integrity import verify as verify
from ._store.people import new_key as new_key
from ._store.pinning import trust as trust
from ._store.verification import Verification as Verification, Witnesses as Witnesses
from ._util.errors import LedgerError as LedgerError

__version__: str
