"""All of a record that does not depend on its place in the chain."""

import os
from binascii import hexlify
from collections.abc import Sequence

from ledger._problems import LedgerError
from ledger.chain import _json
from ledger.chain._bodies import KIND_OF, Body
from ledger.chain._record import MAX_BODY_BYTES, MAX_LINE_BYTES, body_digest

# Kind, digest, and the rest of the line after its leaf.
Draft = tuple[bytes, bytes, bytes]


def draft(body: Body) -> Draft:
    return drafts([body])[0]


def drafts(bodies: Sequence[Body]) -> list[Draft]:
    salts = hexlify(os.urandom(16 * len(bodies)), " ", 16).split()
    made = []
    for body, salt in zip(bodies, salts, strict=True):
        kind, stored = KIND_OF[type(body)], _json.encode(body)
        if len(stored) > MAX_BODY_BYTES:
            message = (
                f"its {kind.decode()} record would be {len(stored) / 2**20:.0f} MiB, "
                f"and the limit is {MAX_LINE_BYTES >> 20} MiB"
            )
            raise LedgerError("record-too-large", message)
        rest = b"".join((b',"salt":"', salt, b'","body":', stored, b"}\n"))
        made.append((kind, body_digest(salt, stored), rest))
    return made
