"""Verify a ledger for one question, without checking again what is byte for byte as it was.

Every byte is still hashed, and the core still holds the whole chain to the signed checkpoint.
Commands that vouch for a ledger, such as `verify` and `audit`, never come this way.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from blake3 import blake3

from ledger._core.acceptor import Acceptance, Placed
from ledger._core.checkpoint import Checkpoint
from ledger._core.keys import VerifierKey
from ledger._core.lines import Linked, Piece, Terms, check_stretch
from ledger._core.refusal import Refusal
from ledger._store.location import LedgerFolder
from ledger._store.remembered import Stretch, recall, remember
from ledger._store.segments import Segment, stretches
from ledger._store.snapshot import Place, Snapshot
from ledger._store.verify import Scrutiny
from ledger._util.arguments import Progress
from ledger._util.parallel import Workers

# A body may hold the same words, which only adds a parent that is none.
_PARENT = re.compile(rb'","of":([0-9]{1,12}),"digest":"')


def _check(data: bytes, terms: Terms) -> tuple[list[Piece], set[int]]:
    return check_stretch(data, terms), set(map(int, _PARENT.findall(data)))


def _is_unchanged(segment: Segment, stretch: Stretch) -> bool:
    if stretch.offset + stretch.length > segment.size:
        return False
    with segment.path.open("rb") as file:
        file.seek(stretch.offset)
        return blake3(file.read(stretch.length)).digest() == stretch.digest


class Recollection(Snapshot):
    def __init__(self, source: LedgerFolder, progress: Progress) -> None:
        super().__init__(source, progress)
        # Once it is accepted: each sealed stretch, by its first record.
        self.stretches: dict[int, Stretch] = {}
        self._key = None if source.is_copy or self.bundle else self.identity and self.identity.key
        held = {segment.first: segment for segment in self.segments}
        self.unchanged = [
            stretch
            for stretch in (recall(self._key) if self._key else ())
            if stretch.segment in held and _is_unchanged(held[stretch.segment], stretch)
        ]

    @property
    def size(self) -> int:
        return max(0, super().size - sum(stretch.length for stretch in self.unchanged))

    def accepted(
        self, key: VerifierKey | None, earlier: list[Checkpoint], pool: Workers, *, fast: bool
    ) -> Acceptance:
        proof = None
        if self.unchanged and key == self._key:
            with suppress(Refusal):
                proof = super().accepted(key, earlier, pool, fast=fast)
        if not proof:
            # What is remembered is never the ground for a refusal.
            self.unchanged = []
            proof = super().accepted(key, earlier, pool, fast=fast)
        if key and key == self._key:
            known = {0, *(stretch.start for stretch in self.unchanged)}
            remember(key, (own for start, own in self.stretches.items() if start not in known))
        return proof

    def check(self, terms: Terms, pool: Workers) -> Iterator[Placed]:
        steps = [step for segment in self.capped for step in self._steps(segment, terms)]
        self.unchanged, self.stretches = [own for own in steps if isinstance(own, Stretch)], {}
        rest = [step for step in steps if not isinstance(step, Stretch)]
        checked, offsets = self.map(partial(_check, terms=terms), pool, rest), dict[int, int]()
        for step in steps:
            if isinstance(step, Stretch):
                segment, pieces, parents = step.segment, list[Piece]([step.linked]), {*step.parents}
            else:
                segment, (pieces, parents) = step[0].first, next(checked)[1]
            for piece in pieces:
                if isinstance(piece, Linked) and piece.seqs.stop <= terms.signatures_from:
                    offset = offsets.get(segment, 0)
                    self.stretches[piece.seqs.start] = _stretch(segment, offset, piece, parents)
                    offsets[segment] = offset + piece.length
                yield segment, piece

    def _steps(self, segment: Segment, terms: Terms) -> Iterator[Stretch | Place]:
        """All of a segment, in order: what need not be checked, and where the rest lies."""
        done = 0
        for own in self.unchanged:
            whole = not any(own.start < mark < own.stop for mark in terms.marks)
            sealed = own.stop <= terms.signatures_from
            if own.segment == segment.first and own.offset >= done and whole and sealed:
                before = stretches(replace(segment, size=own.offset), done)
                yield from ((segment, start, end) for start, end in before)
                yield own
                done = own.offset + own.length
        yield from ((segment, start, end) for start, end in stretches(segment, done))


def _stretch(segment: int, offset: int, piece: Linked, parents: set[int]) -> Stretch:
    start, stop = piece.seqs.start, piece.seqs.stop
    chain = (start, stop, piece.prev, piece.last_id, piece.tree)
    earlier = [seq for seq in parents if seq < start]
    return Stretch(segment, offset, piece.length, piece.digest, *chain, dict(piece.kinds), earlier)


@dataclass(frozen=True)
class Recalling(Scrutiny):
    def snapshot(self, source: LedgerFolder) -> Recollection:
        return Recollection(source, self.progress)
