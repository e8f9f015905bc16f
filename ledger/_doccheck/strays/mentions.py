"""A name as a page gives it, with what the text around it shows."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

from ledger._doccheck.findings import Place
from ledger._doccheck.git_history import Version
from ledger._doccheck.pages import Passage

Kind = Literal["name", "option", "variable", "file", "command", "default"]

_ENDINGS = "py|md|rst|toml|txt|cfg|ini|ya?ml|jsonl?|sh|ipynb|csv|tsv|env|lock|js|html|bash|ps1"
_ENDINGS += "|config|conf|example|sample|template|bat"
FILE = re.compile(rf"(?:[\w.@-]+/)*[\w.-]*\w\.(?:{_ENDINGS})|(?:[\w.@-]+/)+[\w.@-]*", re.ASCII)
LONG_FLAG = re.compile(r"(?<![\w-])(?:--[A-Za-z][\w-]*[A-Za-z\d]|-[a-z]+(?:_[a-z\d]+)+)", re.ASCII)
_VARIABLE = re.compile(r"[A-Z][A-Z\d]*(?:_+[A-Z\d]+)+|[A-Z]{8,}")
_COMPOUND = re.compile(
    r"_?[A-Za-z][A-Za-z\d]*(?:_+[A-Za-z\d]+)+|(?:[A-Z]+[a-z\d]+){2,}[A-Z]*"
    r"|[A-Z]{2,}[a-z]{3,}|[a-z]{2,}\d[a-z]{2,}"
)


@dataclass(slots=True)
class InProse:
    """Where a name stands, or the code span that holds it."""

    passage: Passage
    start: int
    end: int


@dataclass(slots=True)
class Mention:
    name: str
    kind: Kind
    place: Place
    signs: set[str]
    # Shared by the names of one sentence, command line or call, or by the members of one object.
    statement: Hashable = None
    # Shared by the entries of one list or table, or by the names in one block.
    series: Hashable = None
    headings: tuple[str, ...] = ()
    # The program that is given it, the function that is called with it, or what it is a member of.
    owner: str = ""
    prose: InProse | None = None
    # The lines of a block that describe it.
    described: str = ""

    @property
    def text(self) -> str:
        """The words around it."""
        if not self.prose:
            return self.described
        return self.prose.passage.text[max(0, self.prose.start - 200) : self.prose.start + 300]


@dataclass
class Stray:
    mention: Mention
    place: Place
    # 1 for a sign that holds, and the logarithm of a count. None at all if it was not weighed.
    signs: dict[str, float]
    # What the code has in its place.
    nearest: str | None = None
    # An earlier version that has it.
    version: Version | None = None


def is_compound(name: str) -> bool:
    """Of several words, and so no word of the language."""
    return bool(_COMPOUND.fullmatch(name)) or "-" in name.strip("-")


def kind_of(name: str) -> Kind:
    if name.startswith("-"):
        return "option"
    return "variable" if _VARIABLE.fullmatch(name) else "name"


def signs_if(**signs: object) -> set[str]:
    return {name for name, holds in signs.items() if holds}
