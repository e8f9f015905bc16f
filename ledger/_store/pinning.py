"""Change what this machine knows: pin a key, and remember the largest checkpoint under it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import msgspec

from ledger._core.checkpoint import Checkpoint
from ledger._core.keys import VerifierKey
from ledger._model.problems import Problem
from ledger._store.durable import make_folder, replace_file
from ledger._store.given_keys import read_keys
from ledger._store.home import Pin, home_file, largest_seen, pinned
from ledger._store.locks import locked
from ledger._util.arguments import KeySource
from ledger._util.errors import LedgerError
from ledger._util.words import excerpt


def pin(key: VerifierKey, *, own: bool = False) -> None:
    path = home_file("pins", key.origin, ".json")
    make_folder(path.parent, 0o700)
    replace_file(path, msgspec.json.encode(Pin(str(key), own)) + b"\n")


def unpin(origin: str) -> None:
    path = home_file("pins", origin, ".json")
    if not path.exists():
        raise LedgerError("no-pin", f"No key is pinned for {excerpt(origin)}.")
    path.unlink()


def trust(key: KeySource, *, replace: bool = False) -> list[str]:
    """Pin verifier keys, so that their ledgers verify here without `key`. Returns the keys."""
    keys: dict[str, VerifierKey] = {}
    for given in read_keys(key):
        if keys.setdefault(given.origin, given) != given:
            raise LedgerError("pin-conflict", f"Two different keys were given for {given.origin}.")
    before = {origin: pinned(origin) for origin in keys}
    for origin, old in before.items():
        if old and old.key != keys[origin] and not replace:
            message = (
                f"Another key is already pinned for {origin}: {old.key}. A ledger never changes "
                "its key. If that pin was a mistake, repeat with --replace."
            )
            raise LedgerError("pin-conflict", message)
    for origin, old in before.items():
        if not old or old.key != keys[origin]:
            pin(keys[origin])
    return list(map(str, keys.values()))


def lock_memory(key: VerifierKey) -> AbstractContextManager[Any]:
    """Held from reading `largest_seen` until `remember`, so that the memory never goes back."""
    path = home_file("seen", str(key), ".lock")
    make_folder(path.parent, 0o700)
    return locked(path, f"this machine's memory of {key.origin}")


def remember(key: VerifierKey, checkpoint: Checkpoint) -> None:
    replace_file(home_file("seen", str(key), ".checkpoint"), checkpoint.note)


def catch_up(key: VerifierKey, head: Checkpoint) -> Iterator[Problem]:
    """Remember a checkpoint that has just verified, unless a larger one was seen meanwhile."""
    try:
        with lock_memory(key):
            if (seen := largest_seen(key)) is None or seen.size < head.size:
                remember(key, head)
    except OSError as error:
        message = f"The pin could not remember this checkpoint: {error}."
        yield Problem("pin-not-updated", "warning", message)
