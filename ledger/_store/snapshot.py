"""A ledger's files as they were first seen, for the core to judge a stretch at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ledger._core.acceptor import Acceptance, Placed, accept
from ledger._core.checkpoint import Checkpoint
from ledger._core.keys import VerifierKey
from ledger._core.lines import Terms, check_stretch
from ledger._core.manifest import Bundle
from ledger._core.record import MAX_SEGMENT_BYTES
from ledger._core.refusal import Refusal
from ledger._store import segments
from ledger._store.identity import read_identity
from ledger._store.location import LedgerFolder
from ledger._store.segments import Readable, Segment
from ledger._util.arguments import Progress
from ledger._util.parallel import Workers

T = TypeVar("T")
Place = tuple[Segment, int, int]


class Snapshot:
    def __init__(self, source: LedgerFolder, progress: Progress) -> None:
        self.source, self._progress = source, progress
        # In this order, a writer at work can only add to what the checkpoint seals.
        self.note = segments.read_note(source.folder / "checkpoint")
        self.segments, self.strays = source.segments()
        # A segment past the limit is refused anyway, and might have no end.
        self.capped = [replace(own, size=min(own.size, MAX_SEGMENT_BYTES)) for own in self.segments]
        self.identity = read_identity(segments.first_line(self.segments))
        self.bundle: Bundle | None = None
        if source.is_bundle:
            from ledger._store.bundle_files import bundle_at

            packed = source.published.archive_sha256 is not None
            self.bundle = bundle_at(source.published.folder, packed=packed)

    @property
    def size(self) -> int:
        return sum(segment.size for segment in self.segments)

    def accepted(
        self, key: VerifierKey | None, earlier: list[Checkpoint], pool: Workers, *, fast: bool
    ) -> Acceptance:
        """Raises the core's Refusal."""
        if key is None:
            raise Refusal("bad-genesis", "it names no key")
        strays = dict.fromkeys(name.removeprefix("records/") for name in self.strays)
        sizes = strays | {segment.path.name: segment.size for segment in self.segments}
        check = partial(self.check, pool=pool)
        return accept(key, self.note, sizes, check, earlier=earlier, bundle=self.bundle, fast=fast)

    def check(self, terms: Terms, pool: Workers) -> Iterator[Placed]:
        for segment, pieces in self.map(partial(check_stretch, terms=terms), pool):
            yield from ((segment.first, piece) for piece in pieces)

    def map(
        self, function: Callable[[bytes], T], pool: Workers, plan: list[Place] | None = None
    ) -> Iterator[tuple[Segment, T]]:
        """What a picklable `function` makes of each stretch, or of those in `plan`, in order."""
        if plan is None:
            plan = [(own, *stretch) for own in self.capped for stretch in segments.stretches(own)]
        places = ((segment.path, start, end) for segment, start, end in plan)
        if not self.source.is_visible_to(pool):
            results = pool.map(function, ((segments.read_stretch(*place),) for place in places))
        else:
            results = pool.map(_read, ((function, *own) for own in places), short=len(plan))
        done, total = 0, sum(end - start for _, start, end in plan)
        for (segment, start, end), result in zip(plan, results, strict=True):
            yield segment, result
            done += end - start
            self._progress("Verifying", done, total)


def _read(function: Callable[[bytes], T], path: Readable, start: int, end: int) -> T:
    return function(segments.read_stretch(path, start, end))
