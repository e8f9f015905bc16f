"""Find the run that an owner's command names, and withdraw one that has finished."""

from ledger._analysis.naming import LATEST, one_named
from ledger._model.remarks import Withdrawal
from ledger._reading.in_part import in_outline
from ledger._scoring.scored_run import ScoredRun
from ledger._store.drafts import draft
from ledger._store.handle import Handle
from ledger._store.redact import Redactor, secrets_in_environment
from ledger._store.verify import Scrutiny
from ledger._store.writer import transaction
from ledger._util.errors import LedgerError


def is_number(name: str | int) -> bool:
    return str(name).isascii() and str(name).isdigit() and len(str(name)) <= 12


def run_named(book: Handle, name: str | int) -> ScoredRun:
    """`latest` is the last one opened even if it was set aside, so a repeat takes no second run."""
    scored = in_outline(book, Scrutiny(book.verifier_key))
    scored.require_intact()
    every = is_number(name) or LATEST in map(str.strip, str(name).split(","))
    return one_named(scored.runs, name, every=every)


def number_of(book: Handle, name: str | int) -> int:
    """Of the record that opens the run. A number needs no reading, so it serves after damage."""
    if is_number(name):
        return int(name)
    run = run_named(book, name)
    return int(run.summary.corrects or run.label)


def withdraw(book: Handle, name: str | int, reason: str) -> str:
    if not reason.strip():
        raise LedgerError("bad-option", "Withdrawing a run needs a reason.")
    key, run = book._signing_key(), run_named(book, name)
    original = run.summary.corrects or run.label
    if run.summary.withdrawn or run.state == "abandoned":
        raise LedgerError("run-closed", f"Run {original} is already {run.state}.")
    if run.state == "unfinished":
        message = f"Run {original} has not finished. Abandon it, without --withdraw."
        raise LedgerError("bad-option", message)
    if run.summary.corrects and str(name) == run.label:
        message = (
            f"Run {name} is a correction of run {original}. Name that to withdraw both, or "
            "replace the correction with `ledger rescore --append`."
        )
        raise LedgerError("bad-option", message)
    body = Withdrawal(Redactor(secrets_in_environment()).settings(reason, "reason"))
    with transaction(book._folder, key) as appender:
        appender.append(draft(body), int(original))
    return original
