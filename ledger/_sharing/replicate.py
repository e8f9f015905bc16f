"""Check a bundle as a stranger, offline and running nothing of it, and perhaps sign the result."""

from collections import Counter
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import msgspec

from ledger._audit import spec
from ledger._audit.attestations import Answers, Replication, attest
from ledger._audit.audit import Audit, AuditReport, Options, finished
from ledger._audit.replays import Outcome
from ledger._audit.vouched import vouched_for
from ledger._core.checkpoint import Checkpoint
from ledger._core.keys import VerifierKey
from ledger._core.manifest import MANIFEST
from ledger._model.problems import Problem
from ledger._model.values import encode
from ledger._sharing.disclosure import with_disclosed
from ledger._sharing.files import require_free
from ledger._sharing.replay.saved import problems_of, read_replays
from ledger._store import people, segments
from ledger._store.bundle_files import sha256_of
from ledger._store.durable import replace_file
from ledger._store.given_keys import read_keys
from ledger._store.location import LedgerFolder, open_folder
from ledger._store.private_keys import Passphrase
from ledger._store.signing import SigningKey, record_time
from ledger._store.unverified import unverified
from ledger._store.verification import Witnesses
from ledger._store.verified import VerifiedLedger
from ledger._store.verify import Scrutiny
from ledger._util.arguments import KeySource, PathLike, Paths, Progress, no_progress
from ledger._util.errors import LedgerError

# An attestation is read up to 1 MiB, and base64 makes its statement a third longer.
_STATEMENT_BYTES, _VOUCHED_BYTES = 640_000, 400_000
_MOST_PAGES, _MOST_POINTS, _LONGEST_NOTE = 4000, 60, 50_000
_OUTCOMES: dict[int, Outcome] = {0: "passed", 1: "failed", 3: "not-confirmed"}


class ReplicationReport(AuditReport, kw_only=True):
    answers: Answers
    # The file to which the signed result was written.
    attestation: str | None = None


def replicate(
    bundle: PathLike,
    *,
    key: KeySource | None = None,
    grader_key: KeySource | None = None,
    auditor_key: KeySource | None = None,
    since: Paths = (),
    witnesses: Witnesses | None = None,
    disclosed: Paths = (),
    suite: Paths = (),
    replays: Paths = (),
    accept_grades: bool = False,
    attest_as: str | None = None,
    output: PathLike | None = None,
    passphrase: Passphrase = None,
    strict: bool = False,
    jobs: int = 1,
    progress: Progress = no_progress,
) -> ReplicationReport:
    """Verify every signature, recompute the scores, and run the bundle's own audit.

    `suite` is your own copy of one or more suites, whose runs must have just its items.
    `replays` are results that you saved from `spot_check`, which become part of this one.
    With `attest_as`, the key of that name signs the result, whatever it is, into `output`.
    With `strict`, every page is strict and every doubt fails, whatever the audit file accepts.
    """
    published = open_folder(bundle)
    signer = _signer(published, key, attest_as, output, passphrase)
    replayed = read_replays(replays)
    scrutiny = Scrutiny(key, since, witnesses, fast=False, jobs=jobs, progress=progress)
    options = Options.checked(
        scrutiny, grader_key, auditor_key, accept_grades=accept_grades, strict=False, suite=suite
    )
    options = replace(options, demanding=strict)
    source, refused = published, list[Problem]()
    if disclosed and (records := VerifiedLedger.open(published, Scrutiny(key, jobs=jobs))[1]):
        source, refused = with_disclosed(records, disclosed)
    audit = Audit(spec.bundle_plan(source), options, AuditReport()).run()
    audit.report.problems += refused
    if replayed and audit.scored and audit.scored.verified:
        audit.report.problems += problems_of(replayed, audit.scored.records)
    else:
        replayed = {}
    found = finished(audit.report)
    report = ReplicationReport(
        **msgspec.structs.asdict(found), answers=_answers(found, accept_grades, strict=strict)
    )
    for reference in options.suites:
        report.answers.suites |= reference.digests_used()
    report.answers.replays = list(replayed.values())
    if signer and output and key:
        _sign(report, audit, published, read_keys(key), signer, Path(output))
    return report


def _signer(
    source: LedgerFolder,
    key: KeySource | None,
    name: str | None,
    output: PathLike | None,
    passphrase: Passphrase,
) -> SigningKey | None:
    if name is None and output is None:
        return None
    if name is None or output is None or key is None or not source.is_bundle:
        message = (
            "An attestation needs a bundle, the publisher's --key, your key's name and a file."
        )
        raise LedgerError("bad-option", message)
    require_free(Path(output), source)
    return people.signing_key(name, passphrase)


def _answers(report: AuditReport, accepted_grades: bool, *, strict: bool) -> Answers:
    verification = report.ledgers[0].verification if report.ledgers else unverified([])
    witnesses = {(witness.kind, witness.name): witness for witness in verification.witnesses}
    bases = Counter(
        score.basis if score.status in ("match", "mismatch", "unreported") else None
        for score in report.scores
    )
    doubts = [(problem.code, problem.doubt) for problem in report.problems if problem.doubt]
    return Answers(
        result=_OUTCOMES[report.exit_code],
        intact=verification.intact,
        complete=verification.complete,
        signed_by=verification.signed_by,
        dated_by=[
            f"{witness.name}: {witness.size} records at {witness.time}"
            for witness in witnesses.values()
        ],
        from_responses=bases["responses"],
        from_grades=bases["grades"],
        not_recomputed=bases[None],
        withheld_bodies=verification.withheld_bodies,
        accepted_grades=accepted_grades,
        problems=dict(
            Counter(problem.code for problem in report.problems if problem.severity != "warning")
        ),
        doubts=dict(Counter(code for code, doubt in doubts if doubt.stands)),
        accepted_doubts=dict(Counter(code for code, doubt in doubts if doubt.accepted)),
        strict=strict,
    )


def _note(head: Checkpoint) -> str:
    """A publisher could pad it with signatures, so that no attestation of it can be read."""
    if len(head.note) > _LONGEST_NOTE:
        own = [line for line in head.signatures if (line[0], len(line[1])) == (head.origin, 4 + 64)]
        head = replace(head, signatures=tuple(own))
    return head.note.decode()


def _sign(
    report: ReplicationReport,
    audit: Audit,
    bundle: LedgerFolder,
    keys: list[VerifierKey],
    signer: SigningKey,
    output: Path,
) -> None:
    head: Checkpoint | None
    if audit.scored and audit.scored.verified:
        manifest, head = audit.scored.verification.manifest, audit.scored.records.head
    else:
        manifest = sha256_of(bundle.folder / MANIFEST)
        head = segments.signed_checkpoint(bundle.folder / "checkpoint", *keys)
    subjects = {MANIFEST: manifest, "bundle": bundle.archive_sha256}
    pages = (audit.digests[name] for name in audit.plan.write_ups if name in audit.digests)
    unchecked = [text[:300] for text in report.not_checked[:_MOST_POINTS]]
    if more := len(report.not_checked) - len(unchecked):
        unchecked.append(f"{more:,} further points")
    said = Replication(
        keys=[report.answers.signed_by] if report.answers.signed_by else list(map(str, keys)),
        checkpoint=_note(head) if head else None,
        answers=report.answers,
        not_checked=unchecked,
        write_ups=list(dict.fromkeys(pages))[:_MOST_PAGES],
        time=record_time(),
        version=version("eval-ledger"),
    )
    room = min(_VOUCHED_BYTES, _STATEMENT_BYTES - len(encode(said)))
    said.vouched = vouched_for(report.scores, report.claims, report.choices, report.problems, room)
    envelope = attest({name: digest for name, digest in subjects.items() if digest}, said, signer)
    replace_file(output, encode(envelope) + b"\n")
    report.attestation = str(output)
