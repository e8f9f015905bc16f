"""What others hand back: the owner files it, and anyone can check an attestation."""

from dataclasses import replace
from pathlib import Path

from ledger._audit.attestations import (
    AttestationResult,
    about_this_ledger,
    open_envelope,
    result_of,
)
from ledger._core.checkpoint import MAX_CHECKPOINT_BYTES, Checkpoint
from ledger._core.manifest import MANIFEST
from ledger._model.entries import read_object
from ledger._model.problems import Problem, Report
from ledger._model.remarks import Attestation
from ledger._recording.ledger import Ledger, as_ledger
from ledger._sharing.files import read_limited
from ledger._store import segments
from ledger._store.bundle_files import sha256_of
from ledger._store.durable import make_folder, replace_file
from ledger._store.given_keys import parse_key
from ledger._store.integrity import verify
from ledger._store.location import open_folder
from ledger._store.locks import locked
from ledger._store.people import KnownKeys
from ledger._store.proofs import Tree
from ledger._store.segments import WITNESSED
from ledger._store.verified import VerifiedLedger
from ledger._store.verify import Scrutiny
from ledger._store.witness_check import read_checkpoint
from ledger._util.arguments import KeySource, PathLike
from ledger._util.errors import LedgerError, explained


class FilingReport(Report, kw_only=True):
    # "attestation" or "cosignature".
    kind: str
    # False if the ledger already had it.
    new: bool
    # How many of the ledger's records it is about.
    records: int | None
    record: int | None = None


class AttestationReport(Report, kw_only=True):
    attestation: AttestationResult | None = None


def _envelope(path: Path, data: bytes) -> Attestation:
    with explained("unreadable-input", f"{path}: it is not an attestation"):
        return read_object(data, Attestation)


def owners_ledger(book: Ledger, since: PathLike | tuple[()] = ()) -> VerifiedLedger:
    """It must be sound, writable and an extension of `since`."""
    book._require_writable()
    result, records = VerifiedLedger.open(book, Scrutiny(book.verifier_key, since))
    if not records:
        first = result.problems[0]
        raise LedgerError(first.code, f"Nothing was filed. {first.message}")
    return records


def file_statement(file: PathLike, *, ledger: PathLike | None = None) -> FilingReport:
    """File an auditor's attestation as a record, or a cosigned checkpoint under witnessed/."""
    book, path = as_ledger(ledger), Path(file)
    data = read_limited(path, MAX_CHECKPOINT_BYTES)
    if not data.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"{"):
        return _file_cosignature(book, path)
    if b'"statement"' in data and b'"payload"' not in data:
        raise LedgerError("bad-option", f"{path} holds grades. Use `ledger grades add`.")
    envelope = _envelope(path, data)
    records = owners_ledger(book)
    with explained("bad-attestation", f"{path} cannot be filed"):
        attested = open_envelope(envelope)
        about_this_ledger(attested, records.key, Tree(records))
    filed = (line for line in records.lines() if line.kind == b"attestation")
    known = next((line.seq for line in filed if line.decoded() == envelope), None)
    seq = book._append([(envelope, None)])[0] if known is None else known
    size = attested.head.size if attested.head else None
    return FilingReport(kind="attestation", new=known is None, records=size, record=seq)


def _file_cosignature(book: Ledger, path: Path) -> FilingReport:
    given = read_checkpoint(path)
    key = owners_ledger(book, path).key
    if not any(name != key.origin and len(data) > 4 + 64 for name, data in given.signatures):
        raise LedgerError("unreadable-input", f"{path} is a checkpoint without any cosignature.")
    return FilingReport(kind="cosignature", new=keep_witnessed(book, given), records=given.size)


def keep_witnessed(book: Ledger, checkpoint: Checkpoint) -> bool:
    """Add its signatures to those that are kept for its size. False if none is new."""
    target = book.path / WITNESSED / f"{checkpoint.size}.checkpoint"
    with locked(book.path / ".lock", str(book.path)):
        with explained("damaged-ledger", f"Nothing can be added to {target}"):
            kept = (
                Checkpoint.parse(note)
                if (note := segments.read_note(target))
                else replace(checkpoint, signatures=())
            )
            if kept.text != checkpoint.text:
                raise ValueError("it is of another history")
            merged = replace(
                kept, signatures=tuple(dict.fromkeys(kept.signatures + checkpoint.signatures))
            )
            Checkpoint.parse(merged.note)
        if merged != kept:
            make_folder(target.parent)
            replace_file(target, merged.note)
    return merged != kept


def check_attestation(
    file: PathLike, bundle: PathLike, *, auditor_key: KeySource | None = None
) -> AttestationReport:
    """Whether this attestation is about this very bundle, is by an auditor you know, and passed."""
    path, known, source = Path(file), KnownKeys(auditor_key, use_pins=True), open_folder(bundle)
    envelope = _envelope(path, read_limited(path, MAX_CHECKPOINT_BYTES))
    report = AttestationReport(not_checked=["that the auditor is right (run `ledger replicate`)"])
    try:
        attested = open_envelope(envelope)
        owners = [parse_key(key) for key in attested.said.keys[:100]]
        own = {MANIFEST: sha256_of(source.folder / MANIFEST), "bundle": source.archive_sha256}
        same = {
            name for name, digest in own.items() if digest and attested.subjects.get(name) == digest
        }
        # The manifest stands for the other files only while they still match it.
        about_it = bool(owners) and "bundle" in same
        if owners and not about_it and same and attested.said.answers.intact:
            found = verify(source, key=list(map(str, owners)), fast=True)
            about_it = found.exit_code != 1 and found.manifest == own[MANIFEST]
        if not about_it:
            raise ValueError(f"it is not about {source} as it is")
    except (ValueError, LedgerError) as error:
        report.problems.append(
            Problem("bad-attestation", "error", f"{path} does not hold: {error}.")
        )
        return report
    owner = next((owner for owner in owners if owner.public == attested.key.public), owners[0])
    report.attestation, problems = result_of(attested, owner, known)
    # Here it is the very thing that was asked, and not a remark beside an audit.
    failed = attested.said.answers.result == "failed"
    for problem in problems:
        is_error = problem.severity == "error" or (
            failed and problem.code == "replication-not-passed"
        )
        report.problems.append(
            Problem(problem.code, "error" if is_error else "unchecked", problem.message)
        )
    return report
