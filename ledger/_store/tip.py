"""Find where a ledger ends, at a cost that does not grow with its length.

The cache holds the Merkle frontier before the last record, and where that record lies. It is
believed only if frontier and record together reproduce the root that the checkpoint signs.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ledger._core.checkpoint import Checkpoint
from ledger._core.keys import VerifierKey
from ledger._core.merkle import Frontier, Subtree, leaf_hashes, subtrees
from ledger._core.record import LINE, NO_PREVIOUS, record_id
from ledger._store.browse import examine
from ledger._store.durable import replace_file
from ledger._store.original import left_behind
from ledger._store.positions import Position, lines_from
from ledger._store.segments import Segment
from ledger._util.errors import LedgerError


@dataclass
class Tip:
    """The last record of a chain, and the tree over all of it."""

    tree: Frontier
    before_last: list[Subtree]
    last_id: bytes = NO_PREVIOUS
    last_at: Position = Position(0, 0)  # noqa: RUF009 - a tuple
    end: Position = Position(0, 0)  # noqa: RUF009

    def advance(
        self, leaves: list[bytes], last_id: bytes, last_at: Position, length: int
    ) -> list[Subtree]:
        """Returns the subtrees of `leaves`."""
        self.tree.extend(parts := subtrees(self.tree.size, leaves[:-1]))
        self.before_last = list(self.tree.parts)
        self.tree.extend([(0, leaves[-1])])
        self.last_id, self.last_at = last_id, last_at
        self.end = Position(last_at.segment, last_at.offset + length)
        return [*parts, (0, leaves[-1])]

    def follow(self, at: Position, line: bytes) -> bool:
        """Advance over `line` if its header is the next in the chain."""
        match = LINE.match(line.removesuffix(b"\n"))
        if not match or (int(match["seq"]), match["prev"]) != (self.tree.size, self.last_id):
            return False
        self.advance(leaf_hashes([match["leaf"]]), record_id(match["header"]), at, len(line))
        return True


class _Cached(msgspec.Struct):
    before_last: list[Subtree]
    last_at: Position


def cannot_write(folder: Path, cause: str) -> LedgerError:
    message = (
        f"Refusing to write to {folder}: {cause}. `ledger verify` shows the damage. Restore a "
        "good copy, or go on in a successor with `ledger init --continues`."
    )
    return LedgerError("damaged-ledger", message)


def find_tip(
    folder: Path,
    segments: list[Segment],
    key: VerifierKey,
    head: Checkpoint,
    seen: Checkpoint | None,
) -> Tip:
    """The tip that `head` seals, which must extend `seen` if that is the smaller."""
    earlier = seen if seen and seen.size < head.size else None
    tip = (None if earlier else _from_cache(folder, segments, head)) or _rebuild(
        folder, segments, head, earlier
    )
    _, line = next(lines_from(segments, tip.last_at))
    if not line.endswith(b"\n") or isinstance(examine(line[:-1], key), str):
        raise cannot_write(folder, "its last record is damaged")
    return tip


def save_tip(folder: Path, tip: Tip) -> None:
    save_cache(folder, "frontier", _Cached(tip.before_last, tip.last_at))


def save_cache(folder: Path, name: str, value: msgspec.Struct) -> None:
    # A cache that is lost or torn is rebuilt, so neither a sync nor a failure matters.
    with suppress(OSError):
        (folder / ".cache").mkdir(exist_ok=True)
        replace_file(folder / ".cache" / name, msgspec.msgpack.encode(value), sync=False)


def _from_cache(folder: Path, segments: list[Segment], head: Checkpoint) -> Tip | None:
    try:
        cached = msgspec.msgpack.decode((folder / ".cache/frontier").read_bytes(), type=_Cached)
        at, line = next(lines_from(segments, cached.last_at))
    except (OSError, ValueError, OverflowError, msgspec.MsgspecError, StopIteration):
        return None
    match = LINE.match(line)
    # The root alone would also accept a frontier that groups the same hashes wrongly.
    heights = [bit for bit in reversed(range(40)) if (head.size - 1) >> bit & 1]
    if not match or [height for height, _ in cached.before_last] != heights:
        return None
    tip = Tip(Frontier(cached.before_last), [], match["prev"])
    return tip if tip.follow(at, line) and tip.tree.root() == head.root else None


def _rebuild(
    folder: Path, segments: list[Segment], head: Checkpoint, earlier: Checkpoint | None
) -> Tip:
    tip = Tip(Frontier(), [])
    for at, line in lines_from(segments, Position(0, 0)):
        if not tip.follow(at, line):
            raise cannot_write(folder, f"record {tip.tree.size} is damaged or missing")
        if earlier and tip.tree.size == earlier.size and tip.tree.root() != earlier.root:
            raise left_behind(folder, earlier)
        if tip.tree.size == head.size:
            if tip.tree.root() != head.root:
                raise cannot_write(folder, "its records are not the ones its checkpoint seals")
            return tip
    raise cannot_write(folder, f"it is cut, with {tip.tree.size} of {head.size} sealed records")
