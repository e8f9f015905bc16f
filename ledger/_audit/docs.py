"""The audit of a project's docs alone."""

from pathlib import Path

from ledger._audit.audit import Audit, AuditReport, Options, finished
from ledger._audit.spec import Plan, Spec
from ledger._doccheck.baseline import Baseline
from ledger._doccheck.settings import DocsSettings
from ledger._store.people import KnownKeys
from ledger._store.verify import Scrutiny
from ledger._util.arguments import PathLike
from ledger._util.errors import LedgerError


def audit_docs(
    project: PathLike = ".",
    *,
    execute: bool = False,
    baseline: PathLike | None = None,
    update_baseline: bool = False,
) -> AuditReport:
    """Check a Python project's pages and docstrings against its source, without importing it.

    With `execute`, also run its marked examples and the tests that its docs name. `baseline` is a
    file of accepted findings; `update_baseline` writes the first, and later only removes from it.
    """
    if not Path(project).is_dir():
        raise LedgerError("unreadable-input", f"{project}: there is no such folder.")
    if baseline is not None:
        Baseline(Path(baseline), update=update_baseline)  # A bad file is refused before any work.
    elif update_baseline:
        raise LedgerError("bad-option", "--update-baseline needs --baseline FILE.")
    docs = DocsSettings(baseline=None if baseline is None else str(Path(baseline).absolute()))
    plan = Plan(None, Spec(required=["docs"], docs=docs), None, {}, Path(project))
    nobody = KnownKeys(None, use_pins=False)
    options = Options(Scrutiny(), nobody, nobody, execute=execute, update_baseline=update_baseline)
    return finished(Audit(plan, options, AuditReport()).run().report)
