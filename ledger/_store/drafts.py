"""All of a record that does not depend on its place in the chain."""

import os
from binascii import hexlify
from collections.abc import Callable

from blake3 import blake3

from ledger._core.record import BODY_DOMAIN, MAX_LINE_BYTES
from ledger._model.bodies import Body
from ledger._model.entries import KINDS, MAX_BODY_BYTES
from ledger._model.values import encode
from ledger._util.errors import LedgerError

_KIND_OF = {name: kind for kind, name in KINDS.items()}

# Kind, digest, and the rest of the line after its leaf.
Draft = tuple[bytes, bytes, bytes]


def draft(body: Body) -> Draft:
    return Drafter(1)(body)


def body_of(record: Draft) -> bytes:
    return record[2][record[2].index(b'"body":') + 7 : -2]


def too_large(what: str, size: int) -> LedgerError:
    message = (
        f"its {what} would be {size / 2**20:.0f} MiB, and the limit is {MAX_LINE_BYTES >> 20} MiB"
    )
    return LedgerError("record-too-large", message)


def hasher(domain: bytes) -> Callable[[bytes], bytes]:
    """To hex. It keeps its state between calls, which is faster, so it is for one thread."""
    state = blake3()

    def hashed(data: bytes) -> bytes:
        state.reset()
        state.update(domain + data)
        return hexlify(state.digest())

    return hashed


class Drafter:
    """For one thread of one process, since it draws salts ahead."""

    def __init__(self, ahead: int = 256) -> None:
        self._ahead, self._digest = ahead, hasher(BODY_DOMAIN)
        self._salts: list[bytes] = []

    def __call__(self, body: Body) -> Draft:
        kind, stored = _KIND_OF[type(body).__name__], encode(body)
        if len(stored) > MAX_BODY_BYTES:
            raise too_large(f"{kind.decode()} record", len(stored))
        if not self._salts:
            self._salts = hexlify(os.urandom(16 * self._ahead), " ", 16).split()
        salt = self._salts.pop()
        rest = b"".join((b',"salt":"', salt, b'","body":', stored, b"}\n"))
        return kind, self._digest(salt + stored), rest
