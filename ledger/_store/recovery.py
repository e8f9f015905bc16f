"""Deal with what an interrupted writer left past the checkpoint. Nothing is thrown away."""

import hashlib
from pathlib import Path

from ledger._core.checkpoint import Checkpoint
from ledger._core.keys import VerifierKey
from ledger._core.record import MAX_SEGMENT_BYTES
from ledger._model.bodies import Fragment, Recovery
from ledger._store.browse import examine
from ledger._store.durable import cut_file, make_folder, replace_file, sync_folder
from ledger._store.original import left_behind
from ledger._store.positions import lines_from
from ledger._store.segments import Segment, segment_name
from ledger._store.tip import Tip, cannot_write


def recover_tail(
    folder: Path,
    segments: list[Segment],
    key: VerifierKey,
    tip: Tip,
    seen: Checkpoint | None,
) -> Recovery | None:
    """Advance `tip` over the tail's genuine records and set the rest aside.

    Returns the record that says so, for the caller to append, or None if there was no tail.
    """
    for segment in segments:
        # No writer leaves one, and setting it aside would read all of it.
        if segment.first >= tip.end.segment and segment.size > MAX_SEGMENT_BYTES:
            raise cannot_write(folder, f"{segment.name} is 50 MB or larger")
    sealed, sealed_end = tip.tree.size, tip.end
    extends_seen = not seen or seen.size < sealed or (seen.size, seen.root) == _state(tip)
    for at, line in lines_from(segments, tip.end):
        in_its_segment = at.offset > 0 or at.segment == tip.tree.size
        genuine = line.endswith(b"\n") and not isinstance(examine(line[:-1], key), str)
        if not (in_its_segment and genuine and tip.follow(at, line)):
            break
        if seen and seen.size == tip.tree.size:
            extends_seen = seen.root == tip.tree.root()
    if seen and not extends_seen:
        raise left_behind(folder, seen)

    # Fragments are named after the sealed size, so a crash in here is found and recorded later.
    prefix = f"{sealed:012d}-"
    for segment in reversed(segments):
        if segment.first > tip.end.segment:
            _set_aside(folder, segment, 0, prefix)
        elif segment.first == tip.end.segment and segment.size > tip.end.offset:
            _set_aside(folder, segment, tip.end.offset, prefix)
        elif segment.first >= sealed_end.segment and tip.tree.size > sealed:
            cut_file(folder / segment.name, segment.size)  # the dead writer may not have synced it
    fragments = [_describe(path) for path in sorted(folder.glob(f"recovered/{prefix}*"))]
    if tip.tree.size == sealed and not fragments:
        return None
    sync_folder((folder / segment_name(0)).parent)
    return Recovery(tip.tree.size - sealed, fragments)


def _state(tip: Tip) -> tuple[int, bytes]:
    return tip.tree.size, tip.tree.root()


def _set_aside(folder: Path, segment: Segment, offset: int, prefix: str) -> None:
    with segment.path.open("rb") as file:
        file.seek(offset)
        data = file.read()
    if data:
        make_folder(folder / "recovered")
        name = f"{prefix}{hashlib.sha256(data).hexdigest()[:16]}.fragment"
        replace_file(folder / "recovered" / name, data)
    cut_file(folder / segment.name, offset)


def _describe(path: Path) -> Fragment:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Fragment(f"recovered/{path.name}", path.stat().st_size, digest)
