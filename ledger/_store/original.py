"""Which of a ledger's folders this machine writes to. Writing to a second one would fork it.

Whatever decides a write is done under the ledger's lock and that of the machine's memory.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ledger._core.checkpoint import Checkpoint
from ledger._core.keys import VerifierKey
from ledger._store.durable import replace_file
from ledger._store.home import home_file
from ledger._store.identity import read_identity
from ledger._store.locks import holder_file, is_held
from ledger._store.segments import first_line, list_segments, read_note, signed_checkpoint
from ledger._util.errors import LedgerError, ListedError

_MAX_NEIGHBOURS = 2000


class _Place(NamedTuple):
    folder: str
    # These two outlast a renaming.
    device: int
    inode: int
    mount: str
    # Where this was noted. A copy of LEDGER_HOME has a memory of its own, and strands nobody.
    noted_in: str


def _place_file(key: VerifierKey) -> Path:
    return home_file("seen", str(key), ".place")


def _noted(key: VerifierKey) -> _Place | None:
    path = _place_file(key)
    try:
        folder, device, inode, mount, noted_in = json.loads(path.read_bytes())
        place = _Place(os.fspath(folder), device, inode, os.fspath(mount), os.fspath(noted_in))
    except FileNotFoundError:
        return None
    except (ValueError, TypeError):
        raise LedgerError(
            "bad-pin", f"The remembered place {path} is damaged. Delete it."
        ) from None
    return None if Path(noted_in).exists() and not path.samefile(noted_in) else place


def note_original(folder: Path, key: VerifierKey) -> None:
    status, path = folder.stat(), _place_file(key)
    with suppress(LedgerError):
        noted = _noted(key)
        if noted and _is_at(noted, folder) and _is_at(noted, Path(noted.folder)):
            return
    real = folder.resolve()
    mount = next(filter(os.path.ismount, (real, *real.parents)), Path(real.anchor))
    place = _Place(str(real), status.st_dev, status.st_ino, str(mount), str(path.resolve()))
    replace_file(path, json.dumps(place).encode())


def _is_at(place: _Place, folder: Path) -> bool:
    with suppress(OSError):
        status = folder.stat()
        return (status.st_dev, status.st_ino) == (place.device, place.inode)
    return False


def _holds(folder: Path, key: VerifierKey) -> bool:
    """Even if damaged, since it may yet be mended."""
    if signed_checkpoint(folder / "checkpoint", key):
        return True
    identity = read_identity(first_line(list_segments(folder)[0]))
    return identity is not None and identity.key == key


def _is_same(folder: Path, other: Path) -> bool:
    """A network folder that is mounted twice has two devices, but shows our own lock in both."""
    if folder.samefile(other):
        return True
    ours, theirs = (read_note(holder_file(one / ".lock")) for one in (folder, other))
    return bool(ours) and ours == theirs


def _renamings(old: Path, folder: Path) -> Iterator[Path]:
    """Where `old` may be now, if it was moved beside `folder`, or one of its names was changed."""
    searches = [(parent, old.relative_to(parent).parts[1:]) for parent in old.parents]
    for parent, rest in [(folder.resolve().parent, ()), *searches]:
        with suppress(OSError), os.scandir(parent) as entries:
            yield from (Path(entry, *rest) for entry in islice(entries, _MAX_NEIGHBOURS))


def original_elsewhere(folder: Path, key: VerifierKey) -> tuple[Path, bool] | None:
    """With whether it can be read. None if `folder` is the original, or all that is left of it."""
    if not (place := _noted(key)):
        return None
    old = Path(place.folder)
    try:
        if old.is_dir() and _is_same(folder, old):
            return None
        if _holds(old, key):
            return old, True
    except OSError:
        return old, False
    if _is_at(place, folder):
        return None
    if not os.path.ismount(place.mount):
        return old, False
    renamed = (path for path in _renamings(old, folder) if _is_at(place, path))
    return next(((path, True) for path in renamed if _holds(path, key)), None)


def require_original(folder: Path, key: VerifierKey, seen: Checkpoint | None) -> None:
    """A machine that remembers no checkpoint has none to contradict."""
    if not seen or not (found := original_elsewhere(folder, key)):
        return
    original, readable = found
    said = [f"Refusing to write to {folder}: it is a copy of the ledger at {original}."]
    if not readable:
        said.append("That cannot be reached now. Is its disk mounted?")
    head = signed_checkpoint(folder / "checkpoint", key)
    if head and head.size <= seen.size and head.root != seen.root:
        said += [
            f"It does not extend the checkpoint of {seen.size:,} records this machine last saw.",
            "Write to the other one. To go on in this one instead, copy the other's files over it "
            "and run `ledger recover --adopt` on it.",
            _DISCARD,
        ]
    else:
        said += [
            "Only one of them can be written to, or their histories would part.",
            "Write to the other one. To go on in this one instead, run `ledger recover --adopt` "
            "on it. To experiment, start a ledger with `ledger init`.",
        ]
    raise ListedError("copied-ledger", *said)


_DISCARD = (
    "If the records that it lacks were a mistake, and nobody was given them, "
    "`ledger recover --adopt --discard REASON` goes on without them, and signs that it did."
)


class LeftBehindError(ListedError):
    """The folder is sound, but the key has signed records that it lacks."""


def left_behind(folder: Path, seen: Checkpoint) -> LedgerError:
    return LeftBehindError(
        "damaged-ledger",
        f"Refusing to write to {folder}: it does not extend the checkpoint of {seen.size:,} "
        "records this machine last saw.",
        "It is an older backup, or another copy was written to. Copy the newest one's files over "
        "it, or go on in a successor with `ledger init --continues`.",
        _DISCARD,
    )


def way_on(folder: Path, key: VerifierKey) -> str:
    """For an owner whose folder fails to verify, since another copy has gone on."""
    where = ""
    with suppress(LedgerError, OSError):
        if found := original_elsewhere(folder, key):
            where = f" This machine writes to the ledger at {found[0]}."
    return f"{where} `ledger recover` on this one says how to go on."


def last_signed(folder: Path, key: VerifierKey, seen: Checkpoint | None) -> Checkpoint | None:
    """What `folder` must extend to take the original's place, which may be ahead of the memory."""
    original, readable = original_elsewhere(folder, key) or (folder, False)
    if not readable:
        return seen
    if any(map(is_held, original.glob(".lock-*"))):
        message = f"A process is working on a run in {original}. Wait for it, or stop it."
        raise LedgerError("run-in-use", message)
    heads = filter(None, (seen, signed_checkpoint(original / "checkpoint", key)))
    return max(heads, key=lambda head: head.size, default=None)
