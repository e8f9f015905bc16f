"""Which bytes a model may have written, for a server to record a reply's text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ledger._sharing.replay.exchange import CannotReplayError, Exchange

# Servers strip white space from both ends of a reply; this much of it is looked for.
_MOST_STRIPPED = 24
# What a server takes off the front: white space, reasoning, or a fence around JSON.
_REASONING = r"(?s:.*</think>)"
_FENCE = r"\s*```(?:json)?"
_LETTERS = re.compile("[0-9A-Za-z]")


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise CannotReplayError("it or its prompt is not valid Unicode") from None


@dataclass(frozen=True)
class Spelling:
    text: bytes
    stops: tuple[bytes, ...] = ()
    # Where in `text` any reasoning ends, and where the reply starts, past white space or a fence.
    thought: int = 0
    start: int = 0
    # The recorded tokens, each with its log-probability, by where it starts in `text`.
    recorded: dict[int, tuple[bytes, float]] = field(default_factory=dict)
    # Whether the recorded tokens are those of some other text.
    contradicted: bool = False

    def offset(self, written: bytes) -> int:
        """How far into the text these bytes reach."""
        return len(written if self.text[:1].isspace() else written.lstrip())

    def state(self, written: bytes) -> Literal["open", "whole", "stopped"] | None:
        """None if no server would record the text for a reply that starts so."""
        reached = self.offset(written)
        body = written[len(written) - reached :]
        if len(written) - reached > _MOST_STRIPPED or body[: len(self.text)] != self.text[:reached]:
            return None
        if reached < len(self.text):
            return "open"
        tail = body[len(self.text) :] if self.text else written
        spaces = len(tail) - len(tail.lstrip())
        rests = [tail[at:] for at in range(min(spaces, _MOST_STRIPPED) + 1)]
        if any(rest.startswith(self.stops) for rest in rests):
            return "stopped"
        if not rests[-1]:
            return "whole"
        return "open" if any(s.startswith(rest) for s in self.stops for rest in rests) else None


def spelling_of(exchange: Exchange, assumed: str = "") -> Spelling:
    """`assumed` is taken to have come before the text, if no recorded tokens say what did."""
    text, tokens = exchange.response.text or "", exchange.response.logprobs
    joined = "".join(token for token, _ in tokens)
    removable = rf"{_REASONING}?(?:{_FENCE})?" if exchange.decoding.schema else f"{_REASONING}?"
    removed = re.match(rf"{removable}\s*", joined)
    lead = removed[0] if removed and not joined.startswith(text) else ""
    lead = (lead if joined.startswith(text, len(lead)) else "") if tokens else assumed
    if exchange.response.extra.get("reasoning") and "</think>" not in lead + text:
        raise CannotReplayError("its reasoning was set apart, and is not among its recorded tokens")
    whole = utf8(lead + text)
    return Spelling(
        whole,
        tuple(map(utf8, exchange.decoding.stops)),
        whole.rfind(b"</think>") + len(b"</think>") if b"</think>" in whole else 0,
        len(whole) - len(utf8(text).lstrip()),
        _placed(tokens, whole),
        bool(tokens) and not _letters(joined).startswith(_letters(lead + text)),
    )


def _letters(text: str) -> str:
    """Servers have many ways to write a token that is part of a character."""
    return "".join(_LETTERS.findall(re.sub(r"bytes:|\\x[0-9a-f]{2}|<0x[0-9A-F]{2}>", "", text)))


def _placed(tokens: Sequence[tuple[str, float]], text: bytes) -> dict[int, tuple[bytes, float]]:
    """As far as they spell the text, passing over characters that were split between tokens."""
    placed: dict[int, tuple[bytes, float]] = {}
    at, is_split = 0, False
    for token, logprob in tokens:
        piece = token.encode("utf-8", "replace")
        if not piece or "\ufffd" in token or token.startswith(("bytes:", "\\x", "<0x")):
            is_split = True
            continue
        if is_split or not text.startswith(piece, at):
            skipped = re.compile(rb" ?[\x80-\xff]*").match(text, at)
            end = skipped.end() if skipped else at
            found = text.find(piece, at, end + len(piece))
            if found < 0:
                if piece.isspace():
                    continue
                break
            # This token may stand for the whole character, of which it wrote the last bytes.
            at, is_split = found, False
            if not piece.isascii():
                at += len(piece)
                continue
        placed[at] = piece, logprob
        at += len(piece)
    return placed
