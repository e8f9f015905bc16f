"""The defaults that a page states, each with the names whose default it may be."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from ledger._doccheck.check_usage import help_entry
from ledger._doccheck.findings import Place
from ledger._doccheck.pages import SPAN, Block, Page, Passage
from ledger._doccheck.snippets import PYTHON_BLOCKS
from ledger._doccheck.statements import (
    FLAG,
    Stated,
    Statement,
    entry_subject,
    read_value,
    stated_defaults,
    statements,
)
from ledger._doccheck.strays.mentions import signs_if

_MAX_SUBJECTS = 12
_ASSIGNED = re.compile(r"(-{0,2}[A-Za-z_][\w.-]*)(?:: [^=]+)? ?==? ?(\S+)")
_PARAMETER = re.compile(
    r"\b(\w+)(?:: [^=,]+)? ?= ?(-?[\d.]+|True|False|'[^']*'|\"[^\"]*\")(?=[,)\]])"
)
_DECLARED = re.compile(r"(\w+) ?: [^=]+(?:= |, default=)(\S+)")
_DECLARATION = re.compile(
    r"""\s+(\w+): [\w\[\], |.]+ = (-?[\d._]+|True|False|'[^']*'|"[^"]*"),?\s*(?:#.*)?"""
)
_IN_OTHER_LANGUAGES = (
    "默认值?|預設值?|デフォルト値?|기본값|по умолчанию|padrão|par défaut|por defecto"
)
# Forms that leave more doubt of whose default it is than those of `stated_defaults`.
_MARKED = re.compile(
    r"(?i)(?P<before>`[^`]+`)\s*\((?:the )?default\)|^(?P<item>`\w+=[^`]+`).{,200}\(default\)"
    r"|\bdefault,? \(?(?P<assigned>`\w+ ?=[^`]+`)"
    rf"|(?:{_IN_OTHER_LANGUAGES})[\s:：为是は—-]*(?P<translated>`[^`]+`|\d[\d.]*+(?!\w))"
)
_KEY = re.compile(r"[\s#\"']*+(?!Default)(?:export |-e )?([A-Za-z_][\w.-]*)[\"']? *[=:]")


@dataclass
class Claim:
    value: Stated
    place: Place
    # Each with where the page has it, the likeliest first.
    subjects: list[tuple[str, str]]
    signs: set[str]
    sentence: str
    series: Hashable

    @property
    def key(self) -> tuple[str, int, str]:
        return self.value.key(self.place)


def claims(page: Page) -> Iterator[Claim]:
    for index, passages in enumerate(page.siblings()):
        for passage in passages:
            stated = list(statements(passage))
            for statement in stated:
                yield _claim(passage, statement, index)
            yield from _in_signature(passage, index)
            taken = {own.value.text for own in stated}
            for found in _MARKED.finditer(passage.text):
                group = str(found.lastgroup)
                value = read_value(passage.text[found.start(group) :][:400])
                if value and value.text not in taken:
                    marked = Statement("", value, passage.at(found.start()), False, found.start())
                    claim = _claim(passage, marked, index)
                    yield replace(claim, signs={*claim.signs, f"marked_{group}"})
            for text, offset in passage.spans():
                if declared := _DECLARED.fullmatch(text[:300]):
                    value, subjects = Stated(declared[2]), [(declared[1], "signature")]
                    if all(own.value.text != text for own in stated):
                        yield Claim(value, passage.at(offset), subjects, set(), "", index)
    for block in page.blocks:
        yield from _in_block(block) if "default" in block.text.lower() else ()
        yield from _in_declarations(block)


def _in_declarations(block: Block) -> Iterator[Claim]:
    """The fields of a class, or the parameters of a signature, that has a line for each."""
    for index, line in enumerate(
        block.text.splitlines() if block.language in PYTHON_BLOCKS else []
    ):
        if found := _DECLARATION.fullmatch(line[:300]):
            subjects = [(found[1], "declaration")]
            yield Claim(Stated(found[2]), block.place.below(index), subjects, set(), "", id(block))


def _in_signature(passage: Passage, series: int) -> Iterator[Claim]:
    """One that heads a section or an entry."""
    signature = re.match(r"`(?:[\w.]+ )?[\w.]+\((.{,2000})", passage.text, re.DOTALL)
    if signature and (passage.kind == "heading" or re.fullmatch(r"`[^`]*`", passage.text)):
        for found in _PARAMETER.finditer(passage.text, *signature.span(1)):
            place, subjects = passage.at(found.start()), [(found[1], "signature")]
            yield Claim(Stated(found[2]), place, subjects, set(), "", series)


def _claim(passage: Passage, statement: Statement, series: int) -> Claim:
    value, offset = statement.value, statement.offset
    given = [(statement.subject, "named" if statement.certain else "guessed")]
    if value.literal and (assigned := _ASSIGNED.fullmatch(value.text)):
        given, value = [(assigned[1], "assigned")], Stated(assigned[2], True, value.after)
    first, last = passage.sentence_bounds(offset)
    spans = [own for own in SPAN.finditer(passage.text) if own[1] != statement.value.text]
    spans.sort(key=lambda own: abs(own.start() - offset))
    lead = Passage(passage.place, passage.lead, "paragraph")
    start = re.match(r"`([^`]+)`", passage.text)
    given += [
        (entry_subject(passage) or (start[1] if start and start[1] != value.text else ""), "entry")
    ]
    given += [(own[1], "sentence") for own in spans if first <= own.start() < last]
    given += [(entry_subject(lead) or "", "lead")]
    given += [(title, "heading") for title in _titled("".join(passage.headings[-1:]))]
    if not (statement.subject and statement.certain):
        given += [(own[1], "passage") for own in spans[:_MAX_SUBJECTS]]
    given += [(own, "noun") for own in _nouns(passage.text[first:last])]
    subjects = [(name, how) for text, how in given for name in _names(text)]
    signs = signs_if(row=passage.cells, constant=statement.subject.startswith("="))
    return Claim(value, statement.place, subjects, signs, passage.text[first:last], series)


def _titled(heading: str) -> list[str]:
    return SPAN.findall(heading) or [
        heading.replace(" ", "_").lower()
        if re.fullmatch(r"[A-Z][a-z]+( \w+)*", heading)
        else heading
    ]


def _nouns(sentence: str) -> list[str]:
    """As in "the default read timeout"."""
    found = re.search(r"(?i)\bdefault,?\s+(?:the\s+)?([a-z]+)(?:\s+([a-z]+))?", sentence)
    one, two = found.groups("") if found else ("", "")
    return [name for name in (f"{one}_{two}", two, one) if len(name) > 3]


def _names(text: str) -> list[str]:
    if text.startswith("-"):
        return sorted(FLAG.findall(text), key=len, reverse=True)[:1]
    found = re.fullmatch(r"[=$*]*(?:[\w-]+\.)*([A-Za-z_][\w-]+)(?:\s*[:=(].*)?", text, re.DOTALL)
    return [found[1]] if found else []


def _in_block(block: Block) -> Iterator[Claim]:
    """In pasted help, and in the comment on a setting."""
    lines = [line[:300] for line in block.text.splitlines()]
    for index, line in enumerate(lines):
        key, text = _KEY.match(line), line.partition("#")[2]
        if re.match(r"[\s│|*]*--?[A-Za-z]", line):
            flags = re.split(r"  ", line.lstrip("│|* \t"))[0]
            subjects, text = [(own, "help") for own in _names(flags)], help_entry(lines, index)
        else:
            subjects = [(own, "comment") for own in _names(key[1] if key else "")]
        for found, value in stated_defaults(text) if subjects else ():
            place = block.place.below(index + text.count("\n", 0, found.start()))
            yield Claim(value, place, subjects, set(), text, id(block))
