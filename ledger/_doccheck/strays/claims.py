"""The defaults that a page states, each with the names whose default it may be."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from ledger._doccheck.check_usage import help_entry
from ledger._doccheck.findings import Place
from ledger._doccheck.pages import SPAN, Block, Page, Passage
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
_DEFAULT = re.compile(r"`[^`]*`|\b(defaults?)\b", re.IGNORECASE)
_LITERAL = re.compile(
    r"`[^`]+`|\"[^\"]+\"|(?<!\w)'[^' ]+'|(?<![\w.-])(?:\d+(?:\.\d+)*|[Tt]rue|[Ff]alse)(?![\w-])"
)
_MARKS_BEFORE = re.compile(r"\s*(?:\(|is |, )(?:the |by )?$")
_ASSIGNED = re.compile(r"(-{0,2}[A-Za-z_][\w.-]*) ?= ?(\S+)")
_PARAMETER = re.compile(
    r"\b(\w+)(?:: [^=,]+)? ?= ?(-?[\d.]+|True|False|'[^']*'|\"[^\"]*\")(?=[,)\]])"
)
_KEY = re.compile(r"[\s#\"']*(?:export |-e )?([A-Za-z_][\w.-]*)[\"']? *[=:]")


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
                yield _claim(passage, statement, set(), index)
            yield from _in_signature(passage, index)
            taken = {passage.sentence_bounds(own.offset) for own in stated}
            for found in _DEFAULT.finditer(passage.text):
                if found[1] and passage.sentence_bounds(found.start()) not in taken:
                    taken.add(passage.sentence_bounds(found.start()))
                    yield from _loosely_stated(passage, found, index)
    for block in page.blocks:
        yield from _in_block(block) if "default" in block.text.lower() else ()


def _in_signature(passage: Passage, series: int) -> Iterator[Claim]:
    """One that heads a section or an entry."""
    signature = re.match(r"`(?:[\w.]+ )?[\w.]+\((.{,2000})", passage.text, re.DOTALL)
    if signature and (passage.kind == "heading" or re.fullmatch(r"`[^`]*`", passage.text)):
        for found in _PARAMETER.finditer(passage.text, *signature.span(1)):
            place, subjects = passage.at(found.start()), [(found[1], "signature")]
            yield Claim(Stated(found[2]), place, subjects, set(), "", series)


def _loosely_stated(passage: Passage, default: re.Match[str], series: int) -> Iterator[Claim]:
    """A value in a sentence that speaks of a default in no set form."""
    text = passage.text
    literals = list(_LITERAL.finditer(text, *passage.sentence_bounds(default.start())))
    before = [own for own in literals if own.start() < default.start()][-1:]
    marked = [own for own in before if _MARKS_BEFORE.match(text, own.end(), default.start())]
    after = [own for own in literals if own.start() > default.start()]
    values = [own for own in after if not re.fullmatch(r"`(--[\w-]+|\w+[_(][\w()]+)`", own[0])]
    for found in (marked or values or before)[:1]:
        if value := read_value(text[found.start() : found.start() + 400]):
            between = text[default.end() : found.start()]
            signs = signs_if(
                loose=True,
                marked=marked,
                value_first=not (marked or values),
                far=len(between.split()) > 6,
                linked=re.search(r"\b(?:is|to|of|uses?|at|on)\s+(?:\w+\s+)?$|[:=]\s*$", between),
                several=len(values) > 1,
            )
            statement = Statement("", value, passage.at(found.start()), offset=found.start())
            yield _claim(passage, statement, signs, series)


def _claim(passage: Passage, statement: Statement, signs: set[str], series: int) -> Claim:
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
    given += [(own[1], "passage") for own in spans[:_MAX_SUBJECTS]]
    given += [(own, "noun") for own in _nouns(passage.text[first:last], value.text)]
    subjects = [(name, how) for text, how in given for name in _names(text)]
    signs |= signs_if(row=passage.cells, constant=statement.subject.startswith("="))
    return Claim(value, statement.place, subjects, signs, passage.text[first:last], series)


def _titled(heading: str) -> list[str]:
    return SPAN.findall(heading) or [
        heading.replace(" ", "_").lower()
        if re.fullmatch(r"[A-Z][a-z]+( \w+)*", heading)
        else heading
    ]


def _nouns(sentence: str, value: str) -> list[str]:
    """As in "the default read timeout" and "on port 80"."""
    forms = (
        r"(?i)default,? (?:the )?([a-z]+)(?: ([a-z]+))?",
        rf"([a-z]+) ([a-z]+) \W?{re.escape(value)}",
    )
    found = filter(None, (re.search(form, " ".join(sentence.split())) for form in forms))
    pairs = [own.groups("") for own in found]
    return [name for one, two in pairs for name in (f"{one}_{two}", two, one) if len(name) > 3]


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
