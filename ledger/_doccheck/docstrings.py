"""Docstrings as pages, and their lists of parameters against the signatures."""

import re
from collections.abc import Iterator

import griffe

from ledger._doccheck.api import Api, existing
from ledger._doccheck.api_findings import ApiFindings
from ledger._doccheck.findings import Place
from ledger._doccheck.likeness import TYPES
from ledger._doccheck.markdown_pages import read_markdown
from ledger._doccheck.pages import Block, Page, Passage
from ledger._doccheck.signatures import Signature
from ledger._doccheck.statements import statements

_GOOGLE_TITLE = re.compile(
    r"^(?=(?:Args|Arguments|Parameters|Params|Keyword Args):$)", re.MULTILINE
)
_OF_ANOTHER_TIME = re.compile(
    r"(?m)^( *)\.\. (?:deprecated|versionchanged|versionremoved|todo)::.*(?:\n++\1 .*)*+"
)
_OTHER_TITLE = re.compile(r"(?i) *(?:returns?|yields?|raises?):? *")


def _documented(api: Api) -> Iterator[tuple[griffe.Object, str, Place]]:
    for item in api.objects:
        module = api.home(item)
        if item.docstring and not (module.is_sample or api.source.files.is_excluded(module.path)):
            first = item.docstring.lineno or 1
            lines = module.text.split("\n", first + 3)[first - 1 : first + 3]
            start = item.docstring.value.partition("\n")[0]
            below = next((index for index, line in enumerate(lines) if start in line), 0)
            yield item, item.docstring.value, Place(module.path, first + below)


def docstring_pages(api: Api) -> Iterator[Page]:
    for item, text, place in _documented(api):
        session = re.compile(r"^ *>>> .*(?:\n *\S.*)*", re.MULTILINE)
        # Indented text is a section's body more often than it is code.
        prose = session.sub(lambda found: "\n" * found[0].count("\n"), text)
        prose = _OF_ANOTHER_TIME.sub(lambda found: "\n" * found[0].count("\n"), prose)
        page = read_markdown(place.file, prose, place.line, item.path)
        for found in session.finditer(text):
            below = text.count("\n", 0, found.start())
            page.blocks.append(Block(place.below(below), "pycon", found[0].removesuffix("```")))
        page.blocks.sort(key=lambda block: block.place.line)
        if any(_parameters(item, text)):
            # Those sections are read by check_parameter_lists.
            starts = re.compile(r"^(Args|Arguments|Parameters|Params):?$|^:param ", re.MULTILINE)
            end = starts.search(text)
            last = place.line + text.count("\n", 0, end.start() if end else len(text))
            page.passages = [passage for passage in page.passages if passage.place.line < last]
        yield page


def _parameters(item: griffe.Object, text: str) -> Iterator[griffe.DocstringParameter]:
    if not (item.is_function or item.is_class):
        return
    docstring = griffe.Docstring("Summary.\n\n" + _GOOGLE_TITLE.sub("\n", text))
    if ":param " in text:
        sections = griffe.parse_sphinx(docstring, warnings=False)
    elif re.search(r"^Parameters\n---", text, re.MULTILINE):
        sections = griffe.parse_numpy(docstring, warnings=False)
    elif _GOOGLE_TITLE.search(text):
        sections = griffe.parse_google(docstring, warnings=False)
    else:
        return
    for section in sections:
        if isinstance(section, griffe.DocstringSectionParameters):
            yield from section.value


def check_parameter_lists(api: Api, findings: ApiFindings) -> None:
    for item, text, place in _documented(api):
        lines = text.split("\n")
        for parameter in _parameters(item, text):
            name = parameter.name.strip("\\*`")
            entry = re.compile(
                rf"\s*(?::param\s+(?:[^:]*\s)?|(?:\w+, )*)[\\*`]*{re.escape(name)}`*\s*(?:[:(,]|$)"
            )
            below = next((index for index, line in enumerate(lines) if entry.match(line)), None)
            is_special = "*" in parameter.name or name in ("None", "self", "cls", "args", "kwargs")
            is_special |= name in ("returns", "return", "raises", "yields")
            # Under a title that was not understood, a result's type is taken for an entry.
            is_special |= any(map(_OTHER_TITLE.fullmatch, lines[max(0, (below or 0) - 2) : below]))
            if below is None or not name.isidentifier() or is_special:
                continue
            here = place.below(below)
            is_attribute = item.is_class and (
                existing(api.member(item, name)) is not None
                or name in api.home(item).strings
                # A layer's docstring often lists what it is called with.
                or any(
                    name in findings.signatures.defaults(method)
                    for method in map(existing, item.members.values())
                    if method
                )
            )
            is_attribute &= name not in findings.signatures.defaults(item)
            if is_attribute or _is_other_text(findings.signatures.of(item), name):
                findings.undecided()
            elif findings.check_parameter(item, name, here):
                kind = lines[below].partition(parameter.description.partition("\n")[0] or "\n")[0]
                words = f"{kind.partition(name)[2]}. {parameter.description}".replace("``", "`")
                words = re.sub(r":\w+:(?=`)", "", words)
                described = Passage(here, f"`{name}`: {' '.join(words.split())}", "item")
                for statement in statements(described):
                    if statement.subject == name:
                        findings.check_default([item], statement)


def _is_other_text(signature: Signature | None, name: str) -> bool:
    """A heading or a type that was taken for a name, or what a parameter of no name receives."""
    if not signature or name in signature.defaults:
        return False
    is_unnamed = not signature.defaults.keys().isdisjoint(["_", "__", f"_{name}", "kwargs"])
    is_type = name in (*TYPES, "optional") or bool(re.match(r"[A-Z]+[a-z]{2}", name))
    return bool(signature.variadic) or is_unnamed or is_type
