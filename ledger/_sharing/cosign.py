"""Cosign a ledger's checkpoint, but never two that contradict each other."""

import hashlib
import time
from dataclasses import replace
from pathlib import Path

from ledger._model.problems import Problem, Report
from ledger._sharing.files import require_free
from ledger._store import home, people, segments
from ledger._store.durable import make_folder, replace_file
from ledger._store.integrity import SCORES_NOT_CHECKED
from ledger._store.location import open_folder
from ledger._store.locks import locked
from ledger._store.private_keys import Passphrase
from ledger._store.verification import Verification
from ledger._store.verified import VerifiedLedger, changed
from ledger._store.verify import Scrutiny
from ledger._util.arguments import KeySource, PathLike, Progress, no_progress
from ledger._util.errors import LedgerError

_CONTRADICTIONS = ("history-rewritten", "rolled-back")


class CosignReport(Report, kw_only=True):
    verification: Verification
    # The key that verifiers give to --cosigner.
    cosigner: str
    # None if it refused.
    path: str | None = None
    # After a fork or a step back: the checkpoint that was cosigned last, and the one on offer.
    evidence: list[str] = []


def cosign(
    ledger: PathLike | None,
    *,
    name: str,
    output: PathLike,
    key: KeySource | None = None,
    passphrase: Passphrase = None,
    jobs: int = 1,
    progress: Progress = no_progress,
) -> CosignReport:
    """Verify every record, and that they extend the last checkpoint cosigned here; then cosign."""
    source, signer = open_folder(ledger), people.signing_key(name, passphrase)
    require_free(Path(output), source)
    note = segments.read_note(source.folder / "checkpoint") or b""
    # By origin, so that a new key cannot start a ledger's history again.
    last = home.home_file(
        "cosigned", f"{segments.named_origin(note)}+{signer.verifier}", ".checkpoint"
    )
    make_folder(last.parent, 0o700)
    with locked(last.with_suffix(".lock"), f"what {name} last cosigned of {source}"):
        scrutiny = Scrutiny(key, [last] * last.exists(), fast=False, jobs=jobs, progress=progress)
        result, records = VerifiedLedger.open(source, scrutiny)
        result.not_checked.insert(0, SCORES_NOT_CHECKED)
        report = CosignReport(verification=result, cosigner=str(signer.cosigner))
        report.problems = [found for found in result.problems if found.code != "unsealed-tail"]
        report.not_checked = ["the scores, or anything else that the records say"]
        if last.exists() and any(found.code in _CONTRADICTIONS for found in result.problems):
            report.evidence = _keep_evidence(last, note)
        if not report.ok or not records:
            return report
        owner, head = records.key, records.head
        if head.origin != segments.named_origin(note):
            raise changed()
        if owner.public == signer.verifier.public:
            raise LedgerError("bad-option", "A ledger's own key cannot cosign it.")
        if not last.exists():
            message = "This is the first checkpoint cosigned here, so there was none to hold it to."
            report.problems.append(Problem("first-cosignature", "warning", message))
        head = replace(
            head,
            signatures=tuple(
                signature for signature in head.signatures if signature[0] == head.origin
            ),
        )
        # Remembered first: a cosignature must never be out that this machine could contradict.
        replace_file(last, head.note)
    replace_file(Path(output), signer.cosign(head, int(time.time())).note)
    report.path = str(output)
    return report


def _keep_evidence(last: Path, offered: bytes) -> list[str]:
    notes = {"cosigned.checkpoint": last.read_bytes(), "offered.checkpoint": offered}
    name = f"{last.stem}-{hashlib.sha256(b''.join(notes.values())).hexdigest()[:12]}"
    make_folder(folder := home.home() / "evidence" / name, 0o700)
    for file, note in notes.items():
        replace_file(folder / file, note)
    return [str(folder / file) for file in notes]
