"""One attempt with its inclusion proofs, which the public key alone is enough to check."""

import json
from pathlib import Path
from typing import Any

import msgspec

from ledger._audit.grades.targets import find_target, runs_to_find
from ledger._core.checkpoint import Checkpoint
from ledger._core.keys import VerifierKey
from ledger._core.proof import check_inclusion
from ledger._core.refusal import Refusal
from ledger._formats.rulebook import harness_rules
from ledger._model.bodies import Run
from ledger._model.entries import Entry, read_object
from ledger._model.problems import Problem, Report
from ledger._reading.in_part import PartlyScored, in_outline
from ledger._scoring.assemble import decode
from ledger._scoring.attempts import Attempt
from ledger._scoring.rederive import rederive_stretch
from ledger._sharing.files import read_limited, require_free
from ledger._sharing.withholding import OF_A_CALL
from ledger._store import home
from ledger._store.browse import examine
from ledger._store.durable import replace_file
from ledger._store.given_keys import read_keys
from ledger._store.location import open_folder
from ledger._store.proofs import Tree, proof_text
from ledger._store.verify import Scrutiny
from ledger._util.arguments import KeySource, PathLike
from ledger._util.errors import LedgerError, explained

_MAX_BYTES = 2**28
_NOT_CHECKED = [
    "that this is the attempt that counts, that its run was not corrected, or any score",
    "that a model really gave this reply, or that the expected answer is right",
]


class ProvenAttempt(msgspec.Struct, kw_only=True):
    run: str
    model: str
    task: str
    item: str
    repeat: int
    prompt: Any
    expected: Any
    response: str | None
    error: str | None
    # By scorer.
    outcomes: dict[str, str]
    # Answers that are as right as `expected`.
    accepted: list[Any] = []


class ProofReport(Report, kw_only=True):
    """`attempt` is None unless every proof holds."""

    signed_by: str | None = None
    # The size of the checkpoint that seals `records`.
    size: int | None = None
    records: list[int] = []
    attempt: ProvenAttempt | None = None


class _Proof(msgspec.Struct):
    line: str
    proof: str


class _Proofs(msgspec.Struct):
    proofs: list[_Proof]


def prove(
    target: str | int,
    output: PathLike,
    *,
    item: str | None = None,
    repeat: int | None = None,
    ledger: PathLike | None = None,
    key: KeySource | None = None,
) -> ProofReport:
    """Write an attempt's records and its run's first. `target` is as for a grade."""
    source = open_folder(ledger)
    require_free(Path(output), source)
    outline = in_outline(source, Scrutiny(key))
    records = outline.records
    scored = PartlyScored(outline.lineage, runs_to_find(outline, target, item))
    _, attempt = scored.attempts.get(find_target(scored, target, item, repeat), (None, None))
    if not attempt or attempt.withheld:
        message = "Name a response, or a run and --item, that is not withheld."
        raise LedgerError("no-such-record", message)
    tree, wanted = Tree(records), {attempt.first}
    for line in records.lines(attempt.first, attempt.last + 1):
        wanted |= {line.seq} if line.of in wanted and line.kind in OF_A_CALL else set()
    proofs = [
        {"line": line.stored.decode(), "proof": proof_text(tree, seq)}
        for seq, line in records.quote({attempt.run, *wanted}).items()
    ]
    replace_file(Path(output), json.dumps({"proofs": proofs}, indent=1).encode() + b"\n")
    report = check_proof(output, key=str(records.key))
    report.problems[:0] = [
        problem for problem in scored.problems if problem.code == "no-trusted-key"
    ]
    return report


def check_proof(file: PathLike, *, key: KeySource | None = None) -> ProofReport:
    """Check each record and its proof, and derive the attempt's verdicts again from its reply."""
    proofs, report = _read(Path(file)), ProofReport(not_checked=list(_NOT_CHECKED))
    origin = proofs[0].proof.partition("\n\n")[2].partition("\n")[0][:200]
    pin = home.pinned(origin) if key is None and origin.isascii() else None
    if not (keys := read_keys(key) if key is not None else [pin.key] if pin else []):
        message = "No trusted key, so nothing was checked. Give the publisher's with --key."
        return ProofReport(problems=[Problem("no-trusted-key", "unchecked", message)])
    try:
        signer, head, entries = _sealed(proofs, keys)
    except ValueError as error:
        report.problems.append(Problem("bad-proof", "error", f"The proof does not hold: {error}."))
        return report
    report.signed_by, report.size, report.records = (
        str(signer),
        head.size,
        [entry.seq for entry in entries],
    )
    events = rederive_stretch(harness_rules, {}, entries)
    report.problems += [event for event in events if isinstance(event, Problem)]
    attempts = [event for event in events if isinstance(event, Attempt)]
    unplaced = [event for event in events if isinstance(event, tuple)]
    if (
        len(attempts) != 1
        or unplaced != entries[:1]
        or not isinstance(run := decode(entries[0]), Run)
    ):
        message = "Its records are sealed, but are not just one run's first and one whole attempt."
        report.problems.append(Problem("bad-proof", "error", message))
    elif report.exit_code != 1:
        report.attempt = _described(run, attempts[0], entries, report)
    return report


def _read(path: Path) -> list[_Proof]:
    with explained("unreadable-input", f"{path} is not a file of proofs"):
        if proofs := read_object(read_limited(path, _MAX_BYTES), _Proofs).proofs:
            return proofs
        raise ValueError("it lists none")


def _sealed(
    proofs: list[_Proof], keys: list[VerifierKey]
) -> tuple[VerifierKey, Checkpoint, list[Entry]]:
    claimed = Checkpoint.parse(proofs[0].proof.partition("\n\n")[2].encode("utf-8", "replace"))
    key = next(filter(claimed.signed_by, keys), keys[0])
    found = [_proven(proof, key) for proof in proofs]
    # Records from two histories could be put together into an attempt that is in neither.
    if any(head.text != claimed.text for _, head in found):
        raise ValueError("its records are of different checkpoints")
    return key, claimed, sorted({entry for entry, _ in found})


def _proven(proof: _Proof, key: VerifierKey) -> tuple[Entry, Checkpoint]:
    line = proof.line.encode("utf-8", "surrogatepass")
    entry = examine(line, key) if b"\n" not in line else "it is not one line"
    try:
        head = check_inclusion(line, proof.proof, key)
    except Refusal as refusal:
        if refusal.code in ("bad-proof", "bad-checkpoint"):
            raise
        raise ValueError(f"its record is damaged: {entry}") from None
    assert isinstance(entry, Entry)
    return entry, head


def _described(
    run: Run, attempt: Attempt, entries: list[Entry], report: ProofReport
) -> ProvenAttempt:
    prompt, response = map(decode, entries[1:3])
    notes = {note.partition(":")[0] for result in attempt.results for note in result.notes}
    if notes & {"stored-grades", "not-recomputable"}:
        message = "Its verdict rests on a stored grade, and was not derived from the reply."
        report.problems.append(Problem("stored-grades", "unchecked", message))
    return ProvenAttempt(
        run=str(attempt.run),
        model=run.model,
        task=run.task,
        item=attempt.item,
        repeat=attempt.repeat,
        prompt=prompt.messages or prompt.input,
        expected=prompt.expected,
        accepted=prompt.accepted,
        response=response.text,
        error=response.error,
        outcomes={
            scorer.name: own.outcome
            for scorer, own in zip(run.scorers, attempt.results, strict=True)
        },
    )
