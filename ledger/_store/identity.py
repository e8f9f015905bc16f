"""What a ledger says of its own key, and which trusted key it is therefore held to."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from ledger._core.bodies import body_fault, read_as
from ledger._core.checkpoint import Checkpoint
from ledger._core.genesis import Genesis
from ledger._core.keys import VerifierKey
from ledger._core.lines import Terms, check_linked
from ledger._core.record import LINE
from ledger._core.refusal import Refusal


class Anchor(NamedTuple):
    """A key that the verifier trusts, with the largest checkpoint it has seen under that key."""

    key: VerifierKey
    through: Literal["key", "pin", "own-pin"]
    seen: Checkpoint | None = None

    def is_behind(self, head: Checkpoint) -> bool:
        """Only a pin remembers."""
        return self.through != "key" and (not self.seen or self.seen.size < head.size)


class Identity(NamedTuple):
    """Never a reason to trust the ledger."""

    key: VerifierKey
    format: int
    body: bytes


def read_identity(line: bytes) -> Identity | None:
    """None unless `line` is a record 0 that is sound in itself, under the key that it names."""
    line = line.removesuffix(b"\n").removesuffix(b"\r")
    parts = LINE.match(line)
    if not parts or parts.group("seq", "kind") != (b"0", b"genesis"):
        return None
    if body_fault(body := line[parts.end() : -1]):
        return None
    try:
        genesis = read_as(body, Genesis)
        key = VerifierKey.parse(genesis.key)
    except ValueError:
        return None
    try:
        check_linked(line + b"\n", Terms(key))
    except Refusal as refusal:
        # That is the last check, and what is wrong with a predecessor does not hide the key.
        if refusal.code != "bad-genesis":
            return None
    return Identity(key, genesis.format, body) if genesis.origin == key.origin else None


def choose_anchor(
    anchors: Sequence[Anchor], identity: Identity | None, note: bytes | None
) -> Anchor | None:
    """None if there is none, or the ledger is plainly under some other key."""
    fitting = [anchor for anchor in anchors if identity and anchor.key == identity.key]
    with suppress(Refusal):
        head = Checkpoint.parse((note or b"").replace(b"\r\n", b"\n"))
        fitting += [anchor for anchor in anchors if head.signed_by(anchor.key)]
    return next(iter(fitting if identity else fitting or anchors), None)
