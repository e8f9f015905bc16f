"""Which other tokens any server that holds a reply to a schema would have let the model write.

Servers agree on the values that a schema allows, and differ on white space, escapes and the
spelling of numbers. A token counts as a rival only if it says something else, in a layout that this
reply shows to be allowed.
"""

import re
from bisect import bisect_right
from collections.abc import Collection
from typing import NamedTuple

_LEXEME = re.compile(rb'"(?:[^"\\]|\\.)*(?:"|\\?\Z)|[^\s{}\[\],:"]+', re.DOTALL)
_NUMERIC = re.compile(rb"[-+.0-9eE]*")
_SPACE = re.compile(rb"\s*")
_COLON = re.compile(rb"\s*:")
_LAID_OUT = re.compile(rb"\s|[:,].")
# The most that llama.cpp lets a model write in a row.
_MOST_DIGITS = 15


class Lexeme(NamedTuple):
    start: int
    end: int
    is_key: bool


class JsonRivals:
    def __init__(self, text: bytes, literals: Collection[bytes]) -> None:
        """`literals` are the numbers that the schema lists, as it spells them."""
        self._text, self._literals = text, literals
        self.lexemes = [
            Lexeme(*found.span(), bool(_COLON.match(text, found.end())))
            for found in _LEXEME.finditer(text)
        ]

    def counts(self, rival: bytes, at: int) -> bool:
        """For a token that the schema allows after the first `at` bytes."""
        text = self._text
        if text.startswith(rival, at):
            return False
        start, end, _ = self._lexeme_before(at)
        if text[start : start + 1] == b'"' and start < at < end:
            inside, _, after = rival.partition(b'"')
            if b"\\" in inside or b"\x7f" in inside or b"\\" in text[max(start, at - 5) : at]:
                return False
            if not text.startswith(inside + b'"', at):
                return not _LAID_OUT.search(after) or rival[len(inside) :] in text
            return self._counts_between(after, at + len(inside) + 1)
        if start < at <= end and _NUMERIC.fullmatch(text, start, end):
            digits = _matched(_NUMERIC, rival, 0)
            if not self._may_spell(text[start:at] + digits, text[start:end], digits != rival):
                return False
            if rival.isspace():
                return at < end and text.startswith(rival, end)
        return self._counts_between(rival, at)

    def _lexeme_before(self, at: int) -> Lexeme:
        index = bisect_right(self.lexemes, at - 1, key=lambda lexeme: lexeme.start)
        return self.lexemes[index - 1] if index else Lexeme(0, 0, False)

    def _may_spell(self, number: bytes, recorded: bytes, is_ended: bool) -> bool:
        if recorded not in self._literals:
            return len(number) <= _MOST_DIGITS
        return any(own == number if is_ended else own.startswith(number) for own in self._literals)

    def _counts_between(self, rival: bytes, at: int) -> bool:
        text, content = self._text, rival.lstrip()
        space, own_space = rival[: len(rival) - len(content)], _matched(_SPACE, text, at)
        upcoming = b"".join(text[at : at + 200].split())
        if upcoming.startswith(b"".join(content.split())):
            return False
        # After a value no server demands white space. Elsewhere one may.
        may_be_tight = not space and text[at - 1 : at] not in b"{[:, \t\r\n"
        if space != own_space and not may_be_tight:
            return False
        return not _LAID_OUT.search(content) or content in text


def _matched(pattern: re.Pattern[bytes], text: bytes, at: int) -> bytes:
    found = pattern.match(text, at)
    return found[0] if found else b""
