"""Start a ledger, alone or as the successor of another."""

import os
import re
import shutil
from pathlib import Path

from ledger._core.keys import ORIGIN, VerifierKey
from ledger._core.merkle import Frontier
from ledger._core.record import FORMAT_VERSION
from ledger._model.bodies import Predecessor
from ledger._store import home, pinning, private_keys
from ledger._store.drafts import draft
from ledger._store.durable import make_folder, replace_file
from ledger._store.identity import read_identity
from ledger._store.original import note_original
from ledger._store.private_keys import Passphrase
from ledger._store.segments import (
    first_line,
    list_segments,
    named_origin,
    read_note,
    segment_name,
    signed_checkpoint,
)
from ledger._store.signing import SigningKey, name_predecessor, new_genesis
from ledger._store.tip import Tip
from ledger._store.writer import Appender, both_locks
from ledger._util.errors import LedgerError
from ledger._util.parallel import Workers
from ledger._util.paths import without_litter
from ledger._util.words import excerpt

_GIT_FILES = {
    ".gitattributes": b"# Signatures cover exact bytes: never convert line ends.\n* -text\n",
    ".gitignore": b".cache/\n.lock*\n.*.tmp\n",
}


def create(
    folder: Path, origin: str | None, continues: Path | None, passphrase: Passphrase
) -> SigningKey:
    _require_empty(folder)
    if origin is None:
        origin = f"eval-ledger/{os.urandom(10).hex()}"
    elif not re.fullmatch(ORIGIN, origin):
        message = (
            f"{excerpt(origin)} cannot be an origin. Use up to 200 letters, digits and ._~:@/=- "
            "as in example.org/evals/2026."
        )
        raise LedgerError("bad-origin", message)
    if home.pinned(origin):
        message = (
            f"A ledger named {origin} is already known here. Each ledger needs its own origin."
        )
        raise LedgerError("origin-in-use", message)
    old = own_key(continues) if continues else None
    if old and old.origin == origin:
        raise LedgerError("origin-in-use", "A successor needs an origin of its own.")
    supplied = private_keys.key_in_environment(origin, passphrase)
    if supplied and old and supplied.verifier.public == old.public:
        supplied = None  # that one is there to endorse its successor
    key = supplied or SigningKey.from_seed(origin, os.urandom(32))
    predecessor = _predecessor(continues, old, key, passphrase) if continues and old else None

    make_folder(home.home(), 0o700)
    make_folder(folder)
    with both_locks(folder, key):
        _require_empty(folder)
        try:
            if not supplied:
                private_keys.save(key, private_keys.given_passphrase(passphrase))
            for name, content in _GIT_FILES.items():
                replace_file(folder / name, content)
            make_folder(folder / "records")
            (folder / segment_name(0)).unlink(missing_ok=True)
            appender = Appender(folder, key, Tip(Frontier(), []), Workers())
            appender.append(draft(new_genesis(key.verifier, predecessor)))
            appender.commit()
            note_original(folder, key.verifier)
            pinning.pin(key.verifier, own=True)
        except BaseException:
            _undo(folder, key.verifier)
            raise
    return key


def own_key(folder: Path) -> VerifierKey:
    """The key that a ledger names for itself, or its pin's if record 0 is damaged."""
    identity = read_identity(first_line(list_segments(folder)[0]))
    note = read_note(folder / "checkpoint") or b""
    origin = identity.key.origin if identity else named_origin(note)
    anchor = home.pinned(origin)
    if identity and anchor and anchor.key != identity.key:
        message = f"{folder} is signed by {identity.key}, not by the key pinned here: {anchor.key}."
        raise LedgerError("wrong-key", message)
    if identity and identity.format != FORMAT_VERSION:
        message = f"{folder} is in format {identity.format}. Upgrade eval-ledger."
        raise LedgerError("unknown-format", message)
    if not (known := identity or anchor):
        message = f"Record 0 of {folder} is damaged or missing, and no pin names its key."
        raise LedgerError("damaged-ledger", message)
    return known.key


def _require_empty(folder: Path) -> None:
    """Empty, or holding only what an `init` leaves that is killed before its commit."""
    if folder.exists() and not folder.is_dir():
        raise LedgerError("not-empty", f"{folder} exists and is not a folder.")
    segments, strays = list_segments(folder)
    stored = sum(segment.size for segment in segments)
    if (folder / "checkpoint").exists() or strays or stored > len(first_line(segments)):
        raise LedgerError("ledger-exists", f"There is already a ledger at {folder}.")
    names = {path.name for path in without_litter(folder.glob("*")) if path.suffix != ".tmp"}
    # An init takes the lock before it writes anything.
    if names and (
        ".lock" not in names or names - {".lock", ".lock.holder", "records", *_GIT_FILES}
    ):
        raise LedgerError("not-empty", f"{folder} exists and is not an empty folder.")


def _predecessor(
    folder: Path, old: VerifierKey, new: SigningKey, passphrase: Passphrase
) -> Predecessor:
    known = (home.largest_seen(old), signed_checkpoint(folder / "checkpoint", old))
    if not (heads := [head for head in known if head]):
        message = f"{folder} has no valid checkpoint, and none is remembered, so none can be named."
        raise LedgerError("damaged-ledger", message)
    try:
        endorser = private_keys.load(old, passphrase)
    except LedgerError as error:
        if error.code != "no-private-key":
            raise
        endorser = None
    return name_predecessor(new.verifier, old, max(heads, key=lambda head: head.size), endorser)


def _undo(folder: Path, key: VerifierKey) -> None:
    for name in ("records", ".cache"):
        shutil.rmtree(folder / name, ignore_errors=True)
    files = [folder / name for name in ("checkpoint", *_GIT_FILES)]
    for path in (*files, private_keys.key_path(key), home.home_file("pins", key.origin, ".json")):
        if path.exists():
            path.unlink()
