"""An auditor's signed result of a replication: an in-toto statement in a DSSE envelope."""

import base64
from dataclasses import dataclass

import msgspec

from ledger._audit.replays import Outcome, Replay
from ledger._audit.vouched import Vouched
from ledger._core.bodies import body_fault
from ledger._core.checkpoint import Checkpoint
from ledger._core.keys import VerifierKey
from ledger._model.entries import decode_as
from ledger._model.examination import Examination
from ledger._model.problems import Problem
from ledger._model.remarks import Attestation, EnvelopeSignature
from ledger._model.values import encode
from ledger._reading.scored_ledger import ScoredLedger
from ledger._store.people import KnownKeys
from ledger._store.proofs import Tree
from ledger._store.signing import SigningKey

_PAYLOAD_TYPE = "application/vnd.in-toto+json"
_STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
_PREDICATE_TYPE = "urn:eval-ledger:replication:1"


class Answers(msgspec.Struct, kw_only=True):
    """What a replication showed, each question apart. None means that it could not tell."""

    result: Outcome
    intact: bool | None
    complete: bool | None
    signed_by: str | None
    # Outside parties, each with how many records it vouches for and when.
    dated_by: list[str]
    # Numbers of scores.
    from_responses: int
    from_grades: int
    not_recomputed: int
    withheld_bodies: int
    accepted_grades: bool
    # The number of problems, by code.
    problems: dict[str, int]
    # The same of doubts, never with their evidence. None if the release did not look for any.
    doubts: dict[str, int] | None = None
    accepted_doubts: dict[str, int] | None = None
    # Whether the auditor demanded strict pages, and no doubt whether accepted or not.
    strict: bool = False
    # By name, the digest of each suite of which the auditor gave their own copy.
    suites: dict[str, str] = {}
    # The auditor's own replays under open weights.
    replays: list[Replay] = []


class Replication(msgspec.Struct, kw_only=True):
    # The verifier keys that the auditor trusted, and the bundle's signed checkpoint if it had one.
    keys: list[str]
    checkpoint: str | None
    answers: Answers
    not_checked: list[str]
    # The SHA-256 of each write-up.
    write_ups: list[str]
    # By the auditor's clock.
    time: str
    version: str
    # None in the attestations of earlier releases.
    vouched: Vouched | None = None


class Resource(msgspec.Struct):
    name: str
    digest: dict[str, str]


class _Statement(msgspec.Struct, rename={"type": "_type", "predicate_type": "predicateType"}):
    type: str
    subject: list[Resource]
    predicate_type: str
    predicate: Replication


class AttestationResult(msgspec.Struct, kw_only=True):
    record: int | None = None
    auditor: str
    key: str
    # True only if the verifier holds that key for the auditor, and it is not the publisher's.
    independent: bool
    result: Outcome
    time: str
    # How many records the auditor saw, and the SHA-256 of the manifest and of the archive.
    records: int | None
    manifest: str | None
    bundle: str | None
    answers: Answers
    vouched: Vouched | None = None


@dataclass(frozen=True)
class Attested:
    """What `key` really signed. Whose key that is, and what it is true of, is open."""

    key: VerifierKey
    subjects: dict[str, str | None]
    said: Replication
    head: Checkpoint | None


def _signed_bytes(payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    return b"DSSEv1 %d %s %d %s" % (
        len(_PAYLOAD_TYPE),
        _PAYLOAD_TYPE.encode(),
        len(payload),
        payload,
    )


def attest(subjects: dict[str, str], said: Replication, key: SigningKey) -> Attestation:
    resources = [Resource(name, {"sha256": digest}) for name, digest in subjects.items()]
    payload = encode(_Statement(_STATEMENT_TYPE, resources, _PREDICATE_TYPE, said))
    signature = base64.b64encode(key.sign(_signed_bytes(payload))).decode()
    return Attestation(
        _PAYLOAD_TYPE,
        base64.b64encode(payload).decode(),
        [EnvelopeSignature(str(key.verifier), signature)],
    )


def _decoded(text: str) -> bytes:
    # DSSE allows both alphabets.
    return base64.b64decode(text.replace("-", "+").replace("_", "/"), validate=True)


def open_envelope(envelope: Attestation) -> Attested:
    """Raises ValueError with the cause."""
    try:
        key = VerifierKey.parse(envelope.signatures[0].keyid)
    except ValueError:
        raise ValueError("its keyid is not a usable verifier key") from None
    payload, signature = _decoded(envelope.payload), _decoded(envelope.signatures[0].sig)
    if envelope.payload_type != _PAYLOAD_TYPE or not key.verifies(
        signature, _signed_bytes(payload)
    ):
        raise ValueError("its key did not sign it as an in-toto statement")
    if body_fault(payload):
        raise ValueError("its statement is not one unambiguous JSON object")
    statement = decode_as(payload, _Statement)
    if (statement.type, statement.predicate_type) != (_STATEMENT_TYPE, _PREDICATE_TYPE):
        raise ValueError("it is not a statement about a replication")
    said = statement.predicate
    head = (
        None
        if said.checkpoint is None
        else Checkpoint.parse(said.checkpoint.encode("utf-8", "replace"))
    )
    return Attested(
        key,
        {subject.name: subject.digest.get("sha256") for subject in statement.subject},
        said,
        head,
    )


def about_this_ledger(attested: Attested, key: VerifierKey, tree: Tree) -> None:
    """Raises ValueError unless it is about this ledger, as it once was."""
    head, passed = attested.head, attested.said.answers.result != "failed"
    if str(key) not in attested.said.keys:
        raise ValueError("it is about another ledger")
    # A replication may have failed just because the bundle was of another history.
    if passed and not (head and tree.extends(head)):
        raise ValueError(
            "the records that its auditor saw are not the first records of this ledger"
        )


def result_of(
    attested: Attested, owner: VerifierKey, known: KnownKeys
) -> tuple[AttestationResult, list[Problem]]:
    key, said = attested.key, attested.said
    standing = known.standing(key)
    result = AttestationResult(
        auditor=key.origin,
        key=str(key),
        independent=standing == "identified" and key.public != owner.public,
        result=said.answers.result,
        time=said.time,
        records=attested.head.size if attested.head else None,
        manifest=attested.subjects.get("manifest.json"),
        bundle=attested.subjects.get("bundle"),
        answers=said.answers,
        vouched=said.vouched,
    )
    problems = []
    if standing == "impostor":
        held = known.named(key.origin)[0]
        message = f"The attestation is signed by {key}, but you hold {held} for that auditor."
        problems.append(Problem("wrong-auditor-key", "error", message))
    elif not result.independent:
        whose = "is the publisher's own" if key.public == owner.public else "is unknown here"
        message = f"The attestation by {key.origin} is not counted as independent: its key {whose}."
        problems.append(Problem("unknown-auditor", "warning", message))
    if result.result != "passed":
        codes = ", ".join(list(said.answers.problems)[:8])
        ended = "failed" if result.result == "failed" else "was not confirmed"
        message = f"{key.origin} attests that a replication {ended}: {codes}."
        problems.append(Problem("replication-not-passed", "warning", message))
    return result, problems


def check_attestations(
    scored: ScoredLedger, known: KnownKeys, write_ups: set[str], examination: Examination
) -> list[AttestationResult]:
    """`write_ups` is the SHA-256 of each write-up as it is now."""
    tree, results = Tree(scored.records), []
    for seq, _, envelope in scored.remarks(Attestation):
        examination.examined += 1
        try:
            attested = open_envelope(envelope)
            about_this_ledger(attested, scored.records.key, tree)
        except ValueError as error:
            message = f"The attestation in record {seq} does not hold: {error}."
            examination.problems.append(scored.problem("bad-attestation", "error", message, seq))
            continue
        result, problems = result_of(attested, scored.records.key, known)
        if write_ups - set(attested.said.write_ups):
            message = (
                f"The attestation by {result.auditor} is not of the write-ups as they are now."
            )
            problems.append(Problem("write-up-not-attested", "warning", message))
        examination.problems += [
            scored.problem(problem.code, problem.severity, problem.message, seq)
            for problem in problems
        ]
        result.record = seq
        results.append(result)
    return results
