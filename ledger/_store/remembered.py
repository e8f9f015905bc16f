"""The stretches of a ledger that this machine wrote or accepted, each with its bytes' digest.

They are kept beside the pins, never in the ledger. A line that is lost or torn costs only time.
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from blake3 import blake3

from ledger._core.keys import VerifierKey
from ledger._core.lines import Linked
from ledger._core.merkle import Subtree
from ledger._store import home

# A shorter one is checked again in less time than it takes to remember it.
WORTH_REMEMBERING = 2**16


class Stretch(msgspec.Struct, array_like=True):
    segment: int
    offset: int
    length: int
    digest: bytes
    start: int
    stop: int
    prev: bytes
    last_id: bytes
    tree: list[Subtree]
    kinds: dict[bytes, int]
    # At least the records before it from which one of its own derives.
    parents: list[int]

    @property
    def linked(self) -> Linked:
        chain = (range(self.start, self.stop), self.prev, self.last_id, self.tree)
        return Linked(*chain, Counter(self.kinds), 0, self.length, self.digest, None)


def _file(key: VerifierKey) -> Path:
    return home.home_file("stretches", str(key), ".txt")


def _checksum(key: VerifierKey, line: bytes) -> bytes:
    return blake3(str(key).encode() + line).hexdigest().encode()


def remember(key: VerifierKey, stretches: Iterable[Stretch]) -> None:
    worth = (own for own in stretches if own.length >= WORTH_REMEMBERING)
    lines = [b"\n%s %s" % (_checksum(key, own), own) for own in map(msgspec.json.encode, worth)]
    with suppress(OSError):
        if lines:
            _file(key).parent.mkdir(0o700, parents=True, exist_ok=True)
            with _file(key).open("ab") as file:
                file.write(b"".join(lines))


def recall(key: VerifierKey) -> list[Stretch]:
    """In the order of their places, and of those at one place, the latest."""
    found, decode = {}, msgspec.json.Decoder(Stretch).decode
    with suppress(OSError, msgspec.MsgspecError), _file(key).open("rb") as file:
        for checksum, _, line in (own.rstrip().partition(b" ") for own in file):
            if checksum == _checksum(key, line):
                stretch = decode(line)
                found[stretch.segment, stretch.offset] = stretch
    return [found[place] for place in sorted(found)]
