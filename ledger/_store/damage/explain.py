"""Go on past the first fault of a refused ledger, and name each breakpoint."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from msgspec.structs import replace

from ledger._core.checkpoint import Checkpoint
from ledger._core.genesis import Continuation, check_genesis
from ledger._core.manifest import (
    MANIFEST,
    SIGNATURE,
    UNLISTED,
    Bundle,
    Manifest,
    Ranges,
    open_manifest,
)
from ledger._core.merkle import Frontier
from ledger._core.record import FORMAT_VERSION, MAX_SEGMENT_BYTES
from ledger._core.refusal import Refusal
from ledger._model.problems import Problem
from ledger._store import verification
from ledger._store.damage.order import Ordering, put_in_order
from ledger._store.damage.scan import Checks, Damage, Scan, Span, scan
from ledger._store.identity import Anchor, choose_anchor
from ledger._store.segments import segment_name
from ledger._store.snapshot import Snapshot
from ledger._store.tail import empty_last_segment
from ledger._store.unverified import no_trusted_key, unknown_format
from ledger._store.verification import MAX_LISTED, Verification, advised
from ledger._util.parallel import Workers
from ledger._util.words import count


def explain(
    files: Snapshot,
    anchors: Sequence[Anchor],
    since: Sequence[Checkpoint],
    pool: Workers,
    *,
    fast: bool,
) -> Verification:
    """Its caller fails the ledger whatever is found here."""
    result = _Explainer(files, anchors, since, fast=fast).run(pool)
    if result.signatures == "checkpoint" and result.intact is False:
        # Hashes show that something is wrong; only signatures show which record.
        again = _Explainer(files, anchors, since, fast=False).run(pool)
        return again if again.exit_code == 1 else result
    return result


class _Explainer:
    def __init__(
        self, files: Snapshot, anchors: Sequence[Anchor], since: Sequence[Checkpoint], *, fast: bool
    ) -> None:
        self._files, self._identity = files, files.identity
        self._problems: list[Problem] = []
        self._crlf: list[tuple[str, int]] = []
        self._pieces: list[Span | Damage] = []
        self._body_faults: list[Damage] = []
        self._kinds: Counter[bytes] = Counter()
        self._file, self._lines, self._withheld = "", 0, 0
        self.checkpoint = self._parse_checkpoint(files.note)
        self.anchor = self._choose_anchor(anchors)
        holder = self.anchor or self._identity
        self.key = holder.key if holder else None
        if self.checkpoint and self.key and not self.checkpoint.signed_by(self.key):
            message = "The checkpoint is not signed by the ledger's key."
            self.report("bad-checkpoint", message, "checkpoint")
            self.checkpoint = None
        self._earlier = self._signed_earlier(since)
        self._empty_segments = self._report_layout()
        self._manifest = self._read_manifest()
        heads = [head for _, head in self._earlier] + ([self.checkpoint] if self.checkpoint else [])
        self.checks = Checks(
            self.key,
            self.checkpoint.size if fast and self.checkpoint else 0,
            self._manifest.ranges() if self._manifest else Ranges(),
            frozenset(head.size for head in heads),
        )

    def run(self, pool: Workers) -> Verification:
        for segment, found in self._files.map(partial(scan, checks=self.checks), pool):
            self._add(segment.name, found)
        result = self._conclude()
        if self._files.bundle and self._manifest:
            _explain_bundle(self._files.bundle, self._manifest, result)
        return result

    def report(self, code: str, message: str, file: str | None = None) -> None:
        self._problems.append(Problem(code, "error", message, file=file))

    def _parse_checkpoint(self, note: bytes | None) -> Checkpoint | None:
        if note is None:
            message = "The checkpoint is missing, so nothing says how many records there should be."
            self.report("missing-checkpoint", message, "checkpoint")
            return None
        try:
            checkpoint = Checkpoint.parse(note.replace(b"\r\n", b"\n"))
        except ValueError as error:
            self.report("bad-checkpoint", f"The checkpoint is damaged: {error}.", "checkpoint")
            return None
        if b"\r\n" in note:
            self._crlf.append(("checkpoint", 1))
        return checkpoint

    def _choose_anchor(self, anchors: Sequence[Anchor]) -> Anchor | None:
        anchor = choose_anchor(anchors, self._identity, self._files.note)
        if not anchors:
            self._problems.append(no_trusted_key())
        elif not anchor and self._identity:
            # Going on under the ledger's own key gives one finding rather than one for each record.
            own, trusted = self._identity.key, ", ".join(str(anchor.key) for anchor in anchors)
            message = f"The ledger is signed by {own}, not by the key you trust: {trusted}."
            self._problems.append(Problem("wrong-key", "error", message, 0, segment_name(0), 1))
        return anchor

    def _signed_earlier(self, since: Sequence[Checkpoint]) -> list[tuple[str, Checkpoint]]:
        earlier = []
        if self.anchor and self.anchor.seen:
            earlier.append(("the checkpoint that your pin remembers", self.anchor.seen))
        for head in since:
            if self.key and head.signed_by(self.key):
                earlier.append(("an earlier checkpoint", head))
            else:
                message = f"The earlier checkpoint, of {head.origin}, is not signed by this key."
                self.report("bad-earlier-checkpoint", message)
        return earlier

    def _report_layout(self) -> set[str]:
        """Gives the empty segments, which are no finding of their own if records are lost there."""
        for name in self._files.strays:
            self.report("stray-file", "This file is not a segment of the ledger.", name)
        sealed, segments = self.checkpoint.size if self.checkpoint else 0, self._files.segments
        empty = set()
        for segment in segments:
            if segment.size > MAX_SEGMENT_BYTES:
                self.report("oversized-segment", "This segment is 50 MB or larger.", segment.name)
            elif segment.size == 0 and segment is segments[-1] and segment.first >= sealed > 0:
                self._problems.append(empty_last_segment(segment.name))
            elif segment.size == 0:
                empty.add(segment.name)
        return empty

    def _read_manifest(self) -> Manifest | None:
        if not (self._files.bundle and self.key and self.checkpoint):
            return None
        try:
            return open_manifest(self._files.bundle, self.key, self.checkpoint)
        except Refusal as cause:
            self.report("bad-manifest", f"The bundle's manifest does not hold: {cause}.", MANIFEST)
            return None

    def _add(self, file: str, scan: Scan) -> None:
        if file != self._file:
            self._file, self._lines = file, 0
        for piece in (*scan.pieces, *scan.body_faults):
            piece.file, piece.line = file, piece.line + self._lines + 1
        if scan.first_crlf_line is not None and not (self._crlf and self._crlf[-1][0] == file):
            self._crlf.append((file, self._lines + scan.first_crlf_line + 1))
        if scan.pieces:
            joined = bool(self._pieces) and self._join(self._pieces[-1], scan.pieces[0])
            self._pieces += scan.pieces[joined:]
        self._body_faults += scan.body_faults
        self._kinds += scan.kinds
        self._withheld += scan.withheld
        self._lines += scan.lines

    def _join(self, last: Span | Damage, first: Span | Damage) -> bool:
        """Undo the cut between two stretches, so that where it fell changes nothing."""
        if isinstance(last, Damage) and isinstance(first, Damage):
            return last.absorb(first)
        if (
            isinstance(last, Span)
            and isinstance(first, Span)
            and (last.file, last.end, last.last_id) == (first.file, first.first, first.prev)
            and first.first not in self.checks.marks
        ):
            last.count, last.last_id = last.count + first.count, first.last_id
            last.tree += first.tree
            return True
        return False

    def _conclude(self) -> Verification:
        sealed = self.checkpoint.size if self.checkpoint else None
        ordering = put_in_order(self._pieces, sealed)
        self._problems += ordering.problems
        self._report_lines()
        lost = {segment_name(p.record or 0) for p in ordering.problems if p.severity == "error"}
        for name in sorted(self._empty_segments - lost):
            self.report("stray-file", "This segment is empty.", name)
        continues = self._check_genesis()
        roots = self._roots()
        root_holds = self._check_root(roots, ordering)
        consistent = [head.size for name, head in self._earlier if self._extends(name, head, roots)]
        problems = _numbered(self._problems)
        failed = {problem.code for problem in problems if problem.severity == "error"}
        unknown = any(problem.code == "unknown-format" for problem in problems)
        # Without a trusted key, consistent files show nothing: anyone can make those.
        vouched = True if self.anchor and not unknown else None
        lacking = ordering.absent or "rolled-back" in failed
        damaged = failed - {"wrong-key", "rolled-back", "bad-earlier-checkpoint"}
        return Verification(
            problems=problems,
            origin=self.key.origin if self.key else None,
            records=sealed,
            records_in_place=ordering.in_place
            - sum(sealed is None or (fault.seq or 0) < sealed for fault in self._body_faults),
            intact=False if damaged else vouched,
            complete=False if lacking else vouched if root_holds else None,
            signed_by=str(self.key)
            if self.anchor and (self.checkpoint or ordering.in_place)
            else None,
            trusted_through=self.anchor.through if self.anchor else None,
            signatures="none"
            if not self.key
            else "checkpoint"
            if self.checks.signatures_from
            else "all",
            consistent_with=sorted(set(consistent)),
            continues=continues,
            withheld_bodies=self._withheld,
        )

    def _report_lines(self) -> None:
        for fault in self._body_faults:
            message = f"Record {fault.seq} is damaged: {fault.cause}."
            self._problems.append(
                Problem(fault.code, "error", message, fault.seq, fault.file, fault.line)
            )
        if self._crlf:
            file, line = min(self._crlf, key=lambda place: place[0] == "checkpoint")
            message = f"Line ends were changed from LF to CRLF in {count(len(self._crlf), 'file')}."
            self._problems.append(Problem("line-ends-changed", "error", message, None, file, line))
        self._problems += verification.unknown_kinds(self._kinds)

    def _check_genesis(self) -> Continuation | None:
        def refuse(cause: str) -> None:
            message = f"Record 0 does not open a ledger: {cause}."
            self._problems.append(Problem("bad-genesis", "error", message, 0, segment_name(0), 1))

        identity = self._identity
        damaged = any(problem.severity == "error" for problem in self._problems)
        if damaged and not identity:
            return None  # the damage to record 0 has its own breakpoint
        if not identity or identity.key != self.key:
            if not any(problem.record == 0 for problem in self._problems):
                refuse("it does not name the format, the origin and the key that signed it")
        elif self._kinds[b"genesis"] > 1 and not damaged:
            refuse("a later record claims to open it too")
        elif identity.format != FORMAT_VERSION:
            self._problems.append(unknown_format(identity.format))
        else:
            try:
                return check_genesis(identity.body, identity.key).continues
            except Refusal as refusal:
                refuse(refusal.cause)
        return None

    def _roots(self) -> dict[int, bytes]:
        """The root at each marked size that the undamaged start of the ledger reaches."""
        tree = Frontier()
        roots = {}
        for span in self._pieces:
            if not isinstance(span, Span) or span.first != tree.size:
                break
            tree.extend(span.tree)
            if tree.size in self.checks.marks:
                roots[tree.size] = tree.root()
        return roots

    def _check_root(self, roots: dict[int, bytes], ordering: Ordering) -> bool:
        if not self.checkpoint or self.checkpoint.size not in roots:
            return False
        holds = roots[self.checkpoint.size] == self.checkpoint.root
        if not holds and not any(problem.code == "broken-link" for problem in ordering.problems):
            message = "The checkpoint seals other records than these, and the key signed both."
            self.report("root-mismatch", message, "checkpoint")
        return holds

    def _way_on(self, head: Checkpoint) -> str:
        own = self.anchor if self.anchor and self.anchor.through == "own-pin" else None
        if not own or head is not own.seen or self._files.bundle:
            return ""
        from ledger._store.original import way_on

        return way_on(self._files.source.folder, own.key)

    def _extends(self, name: str, head: Checkpoint, roots: dict[int, bytes]) -> bool:
        if self.checkpoint and head.size > self.checkpoint.size:
            sizes = f"{count(self.checkpoint.size, 'record')}, but {name} has {head.size:,}"
            self.report(
                "rolled-back", f"This ledger seals {sizes}.{self._way_on(head)}", "checkpoint"
            )
            return False
        same_head = self.checkpoint and self.checkpoint.text == head.text
        if head.size in roots and roots[head.size] != head.root and not same_head:
            message = f"The first {count(head.size, 'record')} are not those that {name} seals."
            self.report("history-rewritten", message + self._way_on(head), "checkpoint")
        return roots.get(head.size) == head.root


def _numbered(problems: list[Problem]) -> list[Problem]:
    """Errors first, as breakpoints in the order of their records; each with its advice."""
    errors = [problem for problem in problems if problem.severity == "error"]
    errors.sort(key=lambda problem: (problem.record is None, problem.record or 0))
    listed = [replace(error, breakpoint=n) for n, error in enumerate(errors[:MAX_LISTED], 1)]
    if len(errors) > len(listed):
        message = f"{count(len(errors) - len(listed), 'further breakpoint')} found, and not listed."
        listed.append(Problem("too-many-breakpoints", "error", message))
    listed += [problem for problem in problems if problem.severity != "error"]
    return list(map(advised, listed))


def _explain_bundle(bundle: Bundle, manifest: Manifest, result: Verification) -> None:
    result.manifest = hashlib.sha256(bundle.manifest or b"").hexdigest()
    result.withheld = manifest.withheld
    if bundle.packed and any(problem.code == "unsealed-tail" for problem in result.problems):
        message = "The bundle holds records past its checkpoint."
        result.problems.append(Problem("bad-bundle", "error", message))
    # Damage to a record has its own breakpoint, which says more than its file's digest can.
    located = {problem.file for problem in result.problems if problem.severity == "error"}
    found = islice(_file_problems(bundle, manifest), MAX_LISTED)
    if altered := [advised(problem) for problem in found if problem.file not in located]:
        result.problems += altered
        result.intact = False


def _file_problems(bundle: Bundle, manifest: Manifest) -> Iterator[Problem]:
    for name, digest in manifest.files.items():
        if (found := bundle.sha256_of(name)) != digest:
            state = "is not the file" if found else "is missing, but is a file"
            message = f"{name} {state} that the manifest lists."
            yield Problem("altered-file", "error", message, file=name)
    for name in bundle.names():
        excused = name in (MANIFEST, SIGNATURE) or (not bundle.packed and UNLISTED.search(name))
        if name not in manifest.files and not excused:
            yield Problem("unlisted-file", "error", f"{name} is not in the manifest.", file=name)
