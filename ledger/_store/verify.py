"""Put a ledger before the core under the key that the verifier trusts, and report its answer."""

import hashlib
from collections import Counter
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from ledger._core.acceptor import Acceptance
from ledger._core.checkpoint import Checkpoint
from ledger._core.lines import Linked
from ledger._core.record import FORMAT_VERSION
from ledger._core.refusal import Refusal
from ledger._model.problems import Problem
from ledger._store import segments, verification
from ledger._store.identity import Anchor, choose_anchor, read_identity
from ledger._store.location import LedgerFolder, open_folder
from ledger._store.snapshot import Snapshot
from ledger._store.verification import Verification, Witnesses, advised
from ledger._util.arguments import KeySource, PathLike, Paths, Progress, no_progress, paths_of
from ledger._util.parallel import workers
from ledger._util.words import count

if TYPE_CHECKING:
    from ledger._store.witness_check import WitnessCheck

NEVER_CHECKED = [
    "that a model really gave these replies",
    "that no run or grade was kept out of the ledger",
    "that imported logs were unedited before import",
    "record times, which the author's clock alone vouches for",
]


@dataclass(frozen=True)
class Scrutiny:
    """Whom the verifier trusts, what it holds the ledger to, and with what means."""

    key: KeySource | None = None
    since: Paths = ()
    witnesses: Witnesses | None = None
    _: KW_ONLY
    fast: bool = True
    # Or the address of a Dask scheduler.
    jobs: int | str = 1
    progress: Progress = no_progress

    def open(self, ledger: PathLike | None) -> LedgerFolder:
        return open_folder(ledger, leave_records=isinstance(self.jobs, str))

    def snapshot(self, source: LedgerFolder) -> Snapshot:
        return Snapshot(source, self.progress)

    def witness_check(self) -> "WitnessCheck | None":
        """None if there is nothing to hold a history to. Raises LedgerError if that is unusable."""
        asked = self.witnesses or Witnesses()
        if not paths_of(self.since) and asked == Witnesses():
            return None
        from ledger._store.witness_check import WitnessCheck

        return WitnessCheck(self.since, asked)


def scrutinise(
    ledger: PathLike | None, scrutiny: Scrutiny
) -> tuple[Verification, tuple[Acceptance, Snapshot] | None]:
    """With the core's proof and the files that it is about, if their records may be read."""
    witnesses = scrutiny.witness_check()
    source = scrutiny.open(ledger)
    since = list(witnesses.hear(source.folder)) if witnesses else []
    # Pins first: a writer at work can then only make the ledger look newer than they remember.
    anchors = _anchors(source, scrutiny.key)
    if source.fault:
        from ledger._store.unverified import unverified

        problem = Problem("bad-bundle", "error", f"The bundle cannot be opened: {source.fault}.")
        return unverified([advised(problem)], intact=False), None
    files = scrutiny.snapshot(source)
    anchor = choose_anchor(anchors, files.identity, files.note)
    # With no key to trust, the ledger is still held to its own, and the result says so.
    holder = anchor or (anchors[0] if anchors else files.identity)
    key = holder.key if holder else None
    earlier = [anchor.seen, *since] if anchor and anchor.seen else since
    with workers(scrutiny.jobs, files.size) as pool:
        try:
            proof = files.accepted(key, earlier, pool, fast=scrutiny.fast)
            result = _accepted(proof, files, anchor, earlier, scrutiny)
        except Refusal as refusal:
            from ledger._store.damage.explain import explain
            from ledger._store.damage.uphold import uphold

            proof, result = None, explain(files, anchors, since, pool, fast=scrutiny.fast)
            if result.exit_code != 1:
                uphold(refusal, result)
    if witnesses:
        witnesses.conclude(result, key)
    result.not_checked = _not_checked(result, has_earlier=bool(since))
    if not proof or result.exit_code == 1:
        return result, None
    if anchor and anchor.is_behind(proof.head):
        from ledger._store.pinning import catch_up

        result.problems += catch_up(anchor.key, proof.head)
    return result, (proof, files) if proof.opening.format == FORMAT_VERSION else None


def _accepted(
    proof: Acceptance,
    files: Snapshot,
    anchor: Anchor | None,
    earlier: list[Checkpoint],
    scrutiny: Scrutiny,
) -> Verification:
    linked = [piece for _, piece in (*proof.sealed, *proof.tail) if isinstance(piece, Linked)]
    problems = []
    if not anchor:
        from ledger._store.unverified import no_trusted_key

        problems.append(no_trusted_key())
    if proof.tail:
        from ledger._store.tail import tail_problems

        problems += tail_problems(proof)
    kinds = Counter[bytes]()
    for piece in linked:
        kinds.update(piece.kinds)
    problems += verification.unknown_kinds(kinds)
    if not (known := proof.opening.format == FORMAT_VERSION):
        from ledger._store.unverified import unknown_format

        problems.append(unknown_format(proof.opening.format))
    # Without a trusted key, consistent files show nothing: anyone can make those.
    vouched = True if anchor and known else None
    manifest = files.bundle.manifest if files.bundle else None
    return Verification(
        problems=list(map(advised, problems)),
        origin=proof.key.origin,
        records=proof.head.size,
        records_in_place=proof.head.size,
        intact=vouched,
        complete=vouched,
        signed_by=str(proof.key) if anchor else None,
        trusted_through=anchor.through if anchor else None,
        signatures="checkpoint" if scrutiny.fast else "all",
        consistent_with=sorted({head.size for head in earlier}),
        continues=proof.opening.continues,
        manifest=hashlib.sha256(manifest).hexdigest() if manifest else None,
        withheld_bodies=sum(piece.withheld for piece in linked),
        withheld=proof.manifest.withheld if proof.manifest else [],
    )


def _anchors(source: LedgerFolder, key: KeySource | None) -> list[Anchor]:
    if key is not None:
        from ledger._store.given_keys import read_keys

        return [Anchor(given, "key") for given in read_keys(key)]
    from ledger._store import home

    identity = read_identity(segments.first_line(source.segments()[0]))
    origins = [identity.key.origin] if identity else []
    origins.append(segments.named_origin(segments.read_note(source.folder / "checkpoint") or b""))
    return [anchor for origin in dict.fromkeys(origins) if (anchor := home.pinned(origin))]


def _not_checked(result: Verification, *, has_earlier: bool) -> list[str]:
    notes = []
    if result.signatures == "checkpoint":
        notes.append("each record's own signature (the checkpoint's signature covers them all)")
    if not has_earlier and not result.consistent_with:
        notes.append("that the owner never rewrote history (give --since an earlier checkpoint)")
    notes.append("that no newer checkpoint exists")
    if result.withheld_bodies:
        notes.append(f"the content of {count(result.withheld_bodies, 'withheld record')}")
    if result.continues:
        notes.append(f"the records and key of the predecessor, {result.continues.origin}")
    return notes + NEVER_CHECKED
