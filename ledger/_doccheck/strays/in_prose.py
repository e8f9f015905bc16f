"""The names that prose gives, in code spans or out of them."""

import re
import sys
from collections.abc import Collection, Iterator

from ledger._doccheck.pages import PYTHON_ROLES, Page, Passage
from ledger._doccheck.statements import entry_subject
from ledger._doccheck.strays.mentions import (
    FILE,
    LONG_FLAG,
    InProse,
    Kind,
    Mention,
    is_compound,
    kind_of,
    signs_if,
)
from ledger._doccheck.strays.wording import is_called_a

_PART = re.compile(r"`(?P<span>[^`]+)`|[^`]+")
_TOKEN = re.compile(r"(?<![\w/.@-])(?:(?P<web>(?:\w+://|www\.)\S*)|[\w.@/-]+)")
_DOTTED = re.compile(r"[.@]?[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*", re.ASCII)
_COMMAND_LINE = re.compile(r"(?:\$ )?[a-z][\w.-]* [-\w][^(]*")
_LIST_OF_COMMANDS = re.compile(r"(?i)(?:\w+ )?(?:sub-?)?commands?")


def in_prose(page: Page, others: Collection[str]) -> Iterator[Mention]:
    """`others` are the names of other programs and packages, in lower case."""
    for index, passages in enumerate(page.siblings()):
        for passage in passages:
            yield from in_passage(passage, others, series=index)


def in_passage(passage: Passage, others: Collection[str], series: object) -> Iterator[Mention]:
    line = counted = 0
    for token, offset, prose, shared in _tokens(passage):
        line, counted = line + passage.text.count("\n", counted, offset), offset
        is_entry = bool(shared & {"entry", "heading"})
        statement = (id(passage), passage.sentence_bounds(prose.start)[0])
        where = (statement, (series, True) if is_entry else id(passage), passage.headings)
        for name, kind, owner, signs in _names(token, shared, others):
            if kind == "name" and not is_compound(name):
                if is_called_a(prose, "command") or (is_entry and _lists_commands(passage)):
                    kind, signs = "command", {*signs, "command"}
                elif "unmarked" in signs or not (
                    signs & {"called", "role", "entry", "member", "valued"}
                    or (name.istitle() and not signs & {"within_span", "heading"})
                    or is_called_a(prose, kind)
                ):
                    continue
            yield Mention(name, kind, passage.place.below(line), signs, *where, owner, prose)


def _tokens(passage: Passage) -> Iterator[tuple[str, int, InProse, set[str]]]:
    text, is_heading = passage.text, passage.kind == "heading"
    entry = entry_subject(passage) or (text[:500] if is_heading else "")
    entry_words = re.split(r"[\s,=:(/|\[]", entry)
    for part in _PART.finditer(text):
        span = " ".join((part["span"] or "").split())
        if span in passage.linked_away or _COMMAND_LINE.fullmatch(span):
            continue  # A command line is read as one.
        for found in _TOKEN.finditer(text, *part.span()):
            token, start = found[0].rstrip(".@-"), found.start()
            end = start + len(token)
            is_entry = start < len(entry) + 8 and token in entry_words
            is_marked = span or is_entry or text.startswith("()", end)
            is_marked = is_marked or (is_compound(token) and text.startswith(" class", end))
            # In the signature `move(key)`, the name may only stand for what is passed.
            if (
                is_heading
                and "(" in text[:500][part.start() : start]
                and not text.startswith(("=", ":"), end)
            ):
                continue
            if found["web"] or len(token) > 200 or not (is_marked or _is_no_word(token)):
                continue
            signs = signs_if(
                prose=True,
                called=text.startswith("(", end),
                entry=is_entry and not is_heading,
                heading=is_entry and is_heading,
                role=passage.roles.get(span) in (*PYTHON_ROLES, "autodoc", "envvar", "option"),
                unmarked=not span and not is_entry,
                within_span=span
                and not is_entry
                and not span.lstrip(".$@~").startswith(token.lstrip(".@")),
                valued=span and re.match(r" ?[=:] ?\S", text[end : end + 4]),
                templated=re.search(r"[<{*]", text[max(0, start - 1) : end + 1]),
            )
            yield token, start, InProse(passage, *(part.span() if span else (start, end))), signs


def _is_no_word(token: str) -> bool:
    if "/" in token and "." not in token.rpartition("/")[2]:
        return token.endswith("/") and token.count("/") > 1  # and not as in "and/or"
    return "_" in token or token.startswith("--") or bool(FILE.fullmatch(token))


def _lists_commands(passage: Passage) -> bool:
    title = passage.cells[0][0] if passage.cells else "".join(passage.headings[-1:])
    return bool(_LIST_OF_COMMANDS.fullmatch(title))


def _names(
    token: str, signs: set[str], others: Collection[str]
) -> Iterator[tuple[str, Kind, str, set[str]]]:
    """Each with its kind, its owner and its signs."""
    if token.startswith("-"):  # as in `-x/--exclude`
        yield from ((flag, "option", "", signs) for flag in LONG_FLAG.findall(token))
        if re.fullmatch("-[A-Za-z]", token) and not signs & {"within_span", "unmarked"}:
            yield token, "option", "", {*signs, "short"}
    elif "/" in token and "called" in signs:  # as in `tools/export.write()`
        yield from _names(token.rpartition("/")[2], signs, others)
    elif FILE.fullmatch(token) and "role" not in signs:
        yield token.removeprefix("./"), "file", "", signs
    elif re.fullmatch(r"[a-z]+(?:-[a-z]+)+", token):
        yield token, "command", "", signs
    elif _DOTTED.fullmatch(token):
        parts = token.lstrip(".@").split(".")
        is_foreign = parts[0].lower() in others or parts[0] in sys.stdlib_module_names
        for index, name in enumerate(parts):
            is_inner = index + 1 < len(parts)
            own = signs_if(member=index, inner=is_inner, of_other=index and is_foreign)
            own |= signs - {"called"} if is_inner else signs
            yield name, kind_of(name), "".join(parts[:index][-1:]), own
