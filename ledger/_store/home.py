"""What this machine knows: the keys it trusts, and the largest checkpoint seen under each."""

import hashlib
import os
import re
from pathlib import Path

import msgspec

from ledger._core.checkpoint import Checkpoint
from ledger._core.keys import VerifierKey
from ledger._store.identity import Anchor
from ledger._store.segments import signed_checkpoint
from ledger._util.errors import LedgerError


class Pin(msgspec.Struct):
    key: str
    own: bool = False


def home() -> Path:
    if folder := os.environ.get("LEDGER_HOME"):
        return Path(folder).expanduser()
    import platformdirs

    return platformdirs.user_config_path("eval-ledger", appauthor=False)


def home_file(folder: str, name: str, suffix: str) -> Path:
    """A file named after an origin or key, safely on any file system."""
    readable = re.sub(r"[^A-Za-z0-9-]+", "_", name.partition("+")[0])[:60]
    return home() / folder / f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:24]}{suffix}"


def _read_pin(path: Path) -> Anchor:
    try:
        pin = msgspec.json.decode(path.read_bytes(), type=Pin)
        key = VerifierKey.parse(pin.key)
    except (ValueError, msgspec.MsgspecError):
        message = f"The pin {path} is damaged. Delete it and run `ledger trust` again."
        raise LedgerError("bad-pin", message) from None
    return Anchor(key, "own-pin" if pin.own else "pin", largest_seen(key))


def pinned(origin: str) -> Anchor | None:
    path = home_file("pins", origin, ".json")
    return _read_pin(path) if path.exists() else None


def all_pins() -> list[Anchor]:
    return [_read_pin(path) for path in sorted((home() / "pins").glob("[!.]*.json"))]


def largest_seen(key: VerifierKey) -> Checkpoint | None:
    path = home_file("seen", str(key), ".checkpoint")
    if not path.is_file():
        return None
    if not (seen := signed_checkpoint(path, key)):
        raise LedgerError("bad-pin", f"The remembered checkpoint {path} is damaged. Delete it.")
    return seen
