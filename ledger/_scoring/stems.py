"""A question without what a copy can vary for nothing: spacing, case, end marks, a counter."""

import re
import zlib
from typing import Any

_COUNTER = r"(?:(?:q|question|item|copy|variant|version|v|try|id|no)[ .:]{0,2})?#?[0-9]{1,9}"
_OPENS = re.compile(rf"[(\[]?{_COUNTER}[.):\]]\s", re.I)
_ENDS = re.compile(
    rf"(?:(?<=[?!])|(?<=\D\.)|(?=[(\[#]))\s*(?<![\w)])[(\[]?{_COUNTER}[)\].]?\Z", re.I
)
_UNSEEN = re.compile(r"[\s\u00ad\u200b-\u200f\u2060\ufeff]+")
_DIGITS = frozenset("0123456789")
_LOWER_CASE = bytes(range(256)).lower()
_EDGE = 24
# Less is a name, such as "Question 3", of something that the records do not hold.
_SHORTEST = 8


def stem_of(value: Any, digest: int = 0) -> int:
    if isinstance(value, dict):
        parts = [value[name] for name in sorted(value) if name != "id" or "role" not in value]
        return stem_of(parts, digest)
    if isinstance(value, list):
        for part in value:
            digest = stem_of(part, digest)
        return digest
    text = str(value).strip()
    if not (_DIGITS.isdisjoint(text[:12]) and _DIGITS.isdisjoint(text[-2:])):
        text = _without_counter(text)
    if not text.isascii():
        # Spaces go first, since the pattern pays for each match.
        text = _UNSEEN.sub("", text.replace(" ", "")).casefold()
    bare = text.encode("utf-8", "replace").translate(_LOWER_CASE, b" \t\r\n\v\f")
    return zlib.crc32(bare.rstrip(b".?!"), digest)


def _without_counter(text: str) -> str:
    start = opens.end() if (opens := _OPENS.match(text)) else 0
    may_end = not _DIGITS.isdisjoint(text[-2:])
    ends = _ENDS.search(text, max(start, len(text) - _EDGE)) if may_end else None
    rest = text[start : ends.start() if ends else None]
    return rest if len(rest) >= _SHORTEST else text
