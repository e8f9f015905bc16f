"""The one way to a ledger's records: verified once, and every later read held to those bytes."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

from blake3 import blake3

from ledger._core.acceptor import Acceptance
from ledger._core.merkle import Subtree
from ledger._model.entries import Entry, entries_of
from ledger._store.segments import Readable, segment_name
from ledger._store.snapshot import Snapshot
from ledger._store.verification import Verification
from ledger._store.verify import Scrutiny, scrutinise
from ledger._util.arguments import PathLike, Progress
from ledger._util.errors import LedgerError
from ledger._util.parallel import workers

if TYPE_CHECKING:
    from ledger._store.sealed_lines import SealedLine

T = TypeVar("T")


class Extent(NamedTuple):
    """Where some sealed records lie, and the digest of the bytes that the core accepted there."""

    segment: int
    path: Readable
    offset: int
    length: int
    seqs: range
    digest: bytes
    kinds: frozenset[bytes]
    tree: list[Subtree]

    def read(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                file.seek(self.offset)
                data = file.read(self.length)
        except FileNotFoundError:
            raise changed() from None
        if blake3(data).digest() != self.digest:
            raise changed()
        return data

    def lines(self, wanted: Iterable[int]) -> "Iterator[SealedLine]":
        from ledger._store.sealed_lines import sealed_lines

        return sealed_lines(self.read(), self.segment, self.seqs.start, wanted)


def changed() -> LedgerError:
    return LedgerError("ledger-changed", "The ledger changed while it was read. Try again.")


class VerifiedLedger:
    """Each way of reading it raises LedgerError rather than give a byte that has changed since."""

    def __init__(self, proof: Acceptance, files: Snapshot, verification: Verification) -> None:
        self.key, self.head, self.manifest = proof.key, proof.head, proof.manifest
        self.source, self.verification = files.source, verification
        self.bundle, self.extents = files.bundle, list[Extent]()
        paths = {segment.first: segment.path for segment in files.segments}
        offsets = dict.fromkeys(paths, 0)
        for segment, linked in proof.sealed:
            place = (segment, paths[segment], offsets[segment], linked.length)
            kinds = frozenset(linked.kinds)
            self.extents.append(Extent(*place, linked.seqs, linked.digest, kinds, linked.tree))
            offsets[segment] += linked.length

    @classmethod
    def open(cls, ledger: PathLike | None, scrutiny: Scrutiny) -> tuple[Verification, Self | None]:
        """There is none of a ledger that failed, or that is in an unknown format."""
        result, accepted = scrutinise(ledger, scrutiny)
        return result, cls(*accepted, result) if accepted else None

    @property
    def size_in_bytes(self) -> int:
        return sum(extent.length for extent in self.extents)

    def map(
        self,
        functions: Callable[[Extent], Callable[[list[Entry]], T]],
        jobs: int | str,
        progress: Progress,
    ) -> Iterator[T]:
        """What is made of each stretch of records, in order, and in other processes if worth it.

        `functions` is asked anew for each stretch, and gives what can be pickled.
        """
        done, total = 0, self.size_in_bytes
        with workers(jobs, total) as pool:
            sent = not self.source.is_visible_to(pool)
            work = ((functions(own), own, own.read() if sent else None) for own in self.extents)
            results = pool.map(_apply, work, short=0 if sent else len(self.extents))
            for extent, result in zip(self.extents, results, strict=True):
                yield result
                progress("Reading", done := done + extent.length, total)

    def lines(self, start: int = 0, end: int | None = None) -> "Iterator[SealedLine]":
        end = self.head.size if end is None else end
        for extent in self.extents:
            if wanted := range(max(start, extent.seqs.start), min(end, extent.seqs.stop)):
                yield from extent.lines(wanted)

    def lines_of(self, kind: bytes, start: int = 0) -> "Iterator[SealedLine]":
        """Reads only the stretches that hold that kind, from the one that holds `start`."""
        for extent in self.extents:
            if kind in extent.kinds and start < extent.seqs.stop:
                yield from (line for line in extent.lines(extent.seqs) if line.kind == kind)

    def quote(self, records: Iterable[int]) -> "dict[int, SealedLine]":
        """Those of them that are sealed, in order."""
        sealed = sorted(seq for seq in set(records) if 0 <= seq < self.head.size)
        by_extent = groupby(sealed, self.extent_of)
        return {line.seq: line for extent, seqs in by_extent for line in extent.lines(seqs)}

    def place_of(self, seq: int) -> tuple[str, int]:
        """A record's file and line."""
        segment = self.extent_of(seq).segment
        return segment_name(segment), seq - segment + 1

    def extent_of(self, seq: int) -> Extent:
        return self.extents[bisect_right(self.extents, seq, key=lambda own: own.seqs.start) - 1]


def _apply(function: Callable[[list[Entry]], T], extent: Extent, sent: bytes | None) -> T:
    return function(entries_of(sent or extent.read(), extent.seqs))
