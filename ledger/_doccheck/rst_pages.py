"""Reads reStructuredText. No directive is run, so nothing is included, fetched or passed on raw."""

import re
import textwrap
from copy import copy
from functools import cache
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states

from ledger._doccheck.pages import (
    MAX_PASSAGE,
    NAME_IN_BOLD,
    UNMARKED,
    Comment,
    Kind,
    Outline,
    Page,
    Passage,
)
from ledger._util.markdown import directives

_MAX_LINES = 50_000
_MAX_DEPTH = 8
# With `;;` for its `::`, docutils keeps a directive as a comment, whole.
_OPENING = re.compile(r"^([ |*+-]*\.\. +)(\|[^|\n]+\| +)?(\w[\w:.+-]*?) ?::(?= |$)", re.MULTILINE)
_DIRECTIVE = re.compile(r"([\w:.+-]+);;(.*)")
# The fields that say something other than a name.
_OF_SPHINX = re.compile(r"(?:r?type|returns?|yields?|raises?|except(?:ion)?|meta)\b|\S+ ")
_CODE = ("code", "code-block", "sourcecode", "code-tab", "doctest", "testcode", "ipython", "prompt")
_NOT_PROSE = (
    "raw",
    "math",
    "testsetup",
    "testcleanup",
    "testoutput",
    "graphviz",
    "mermaid",
    "replace",
)
_OF_ANOTHER_TIME = ("deprecated", "versionchanged", "versionremoved", "todo")
_OBJECTS = {
    "function": "func",
    "decorator": "deco",
    **dict.fromkeys(("method", "classmethod", "staticmethod"), "meth"),
    **dict.fromkeys(("attribute", "property"), "attr"),
    **dict.fromkeys(("class", "exception"), "class"),
    **dict.fromkeys(("data", "confval"), "data"),
    **dict.fromkeys(("option", "cmdoption"), "option"),
    "envvar": "envvar",
}
# With those that common extensions add.
_OF_AUTODOC = (
    *("module", "enum", "flag", "namedtuple", "protocol", "typeddict", "interface"),
    *("pydantic_model", "pydantic_settings"),
)


def read_rst(file: str, text: str) -> Page:
    page = Page(file)
    if text.count("\n") > _MAX_LINES:
        page.fault = f"it has more than {_MAX_LINES:,} lines"
    elif any(len(piece) > MAX_PASSAGE and _is_prose(piece) for piece in re.split(r"\n *\n", text)):
        page.fault = f"a paragraph has more than {MAX_PASSAGE:,} characters"
    else:
        RstReader(Outline(page)).read(text, 1)
    return page


def _is_prose(piece: str) -> bool:
    """A table or a list is parsed in small parts, and a directive is kept whole."""
    return not re.match(r"\s*([+=]-*=*[+= ]|[*-] |\.\. |<)", piece) or len(piece) > 10 * MAX_PASSAGE


@cache
def _settings() -> Any:
    settings = frontend.get_default_settings(Parser)
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = 5
    settings.line_length_limit = 10 * MAX_PASSAGE
    return settings


def _role(raw: str, text: str, role: str, _line: int) -> tuple[list[nodes.Node], list[nodes.Node]]:
    return [nodes.inline(raw, utils.unescape(text), role=role)], []


def _first_text(cell: nodes.Element) -> nodes.Element:
    """A cell's first paragraph, or the name that a directive there describes."""
    first = next(iter(cell.children), None)
    described = _DIRECTIVE.match(first.astext()) if isinstance(first, nodes.comment) else None
    if described and described[1] in _OBJECTS:
        name = described[2].strip()
        return nodes.paragraph(name, "", nodes.literal("", name))
    return next(cell.findall(nodes.paragraph), nodes.paragraph())


def _role_of(directive: str, argument: str) -> str | None:
    """For a directive that describes something: what kind of thing, which may be unknown."""
    if directive.startswith("auto") and directive[4:] in (*_OBJECTS, *_OF_AUTODOC):
        return "autodoc"
    is_of_setting = re.search(r"describe|conf|setting", directive) and re.match(
        r"[\w.-]+", argument
    )
    return _OBJECTS.get(directive, "" if is_of_setting else None)


class RstReader:
    def __init__(self, outline: Outline, depth: int = 0) -> None:
        self._outline, self._page, self._depth = outline, outline.page, depth
        self._lines: list[str] = []
        self._first = self._cursor = 0
        self._ignores_next = False
        self._waiting: list[Comment] = []

    def read(self, text: str, first_line: int) -> None:
        if document := self._parse(text, first_line):
            self._children(document, 0)

    def _parse(self, text: str, first_line: int) -> nodes.document | None:
        if self._depth > _MAX_DEPTH:
            self._page.fault = f"its directives are nested more than {_MAX_DEPTH} deep"
            return None
        text = _OPENING.sub(lambda at: f"{at[1]}{at[3]};;".ljust(len(at[0])), text.expandtabs())
        self._lines, self._first = text.split("\n"), first_line
        inliner: Any = states.Inliner()
        inliner.interpreted = _role
        document = utils.new_document(self._page.file, copy(_settings()))
        try:
            Parser(inliner=inliner).parse(text, document)
        except Exception as error:  # Docutils raises many kinds on malformed text.
            self._page.fault = f"docutils failed with {error!r:.80}"
            return None
        return document

    def _line(self, node: nodes.Element) -> int:
        """The next line that holds its text. Docutils gives some nodes no line, or their last."""
        start = (node.rawsource or node.astext()).strip().partition("\n")[0].strip()
        for index in range(self._cursor, min(len(self._lines), self._cursor + 2000)):
            if start in self._lines[index]:
                self._cursor = index
                break
        return self._first + self._cursor

    def _pass(self, node: nodes.Element) -> int:
        line = self._line(node)
        self._cursor += (node.rawsource or node.astext()).strip().count("\n") + 1
        return line

    def _children(self, parent: nodes.Element, level: int) -> None:
        for node in parent.children:
            if isinstance(node, nodes.Element):
                ignores, self._ignores_next = self._ignores_next, False
                if ignores:
                    self._outline.ignored = range(self._first + self._cursor, _MAX_LINES)
                self._node(node, level)
                if ignores:
                    self._outline.ignored = range(0)

    def _node(self, node: nodes.Element, level: int) -> None:
        outline = self._outline
        if isinstance(node, nodes.section):
            self._children(node, level + 1)
        elif isinstance(node, nodes.title):
            outline.close(level + 10 * self._depth)
            outline.open(level + 10 * self._depth, self._passage([node], "heading"))
        elif isinstance(node, nodes.comment):
            self._comment(node)
        elif isinstance(node, nodes.literal_block | nodes.doctest_block):
            self._block(self._pass(node), "", node.astext())
        elif isinstance(node, nodes.paragraph | nodes.line):
            outline.lead = self._passage([node]).text
        elif isinstance(node, nodes.target):
            self._page.labels.update(node["names"])
            if "refuri" in node:
                self._page.links.append((outline.place(self._line(node)), node["refuri"]))
        elif isinstance(node, nodes.table):
            self._table([list(row.findall(nodes.entry)) for row in node.findall(nodes.row)])
        elif isinstance(node, nodes.Sequential | nodes.option_list):
            lead = outline.lead
            for item in node.children:
                self._item(item, lead, level)
            outline.lead = ""
        elif isinstance(node, nodes.system_message):
            if "Malformed table" in node.astext():
                self._rows(node.children[-1].astext())
        else:
            self._children(node, level)

    def _rows(self, table: str) -> None:
        """A table whose columns are out of line is read as a list of its lines."""
        for row in table.split("\n"):
            passage = self._outline.start(self._pass(nodes.paragraph(row)), "item")
            passage.text = re.sub(r"^\W*?(`[^`]+`)", r"\1:", row.replace("``", "`"))
            self._outline.add(passage)

    def _item(self, item: Any, lead: str, level: int) -> None:
        """A term, a field or an option is joined to the first paragraph that describes it."""
        kind: Kind = "item"
        body = item if isinstance(item, nodes.list_item) else item[-1]
        first = [body.pop(0)] if len(body) and isinstance(body[0], nodes.paragraph) else []
        if isinstance(item, nodes.option_list_item):
            flags = ", ".join(f"`{flag.astext()}`" for flag in item.findall(nodes.option_string))
            first.insert(
                0,
                nodes.paragraph(
                    next(item.findall(nodes.option_string)).astext(), "", nodes.raw("", flags)
                ),
            )
        elif isinstance(item, nodes.field) and item[0].astext().startswith(("param ", "arg ")):
            name, lead = item[0].astext().split()[-1], "Parameters:"
            first.insert(0, nodes.paragraph(item[0].astext(), "", nodes.literal("", name)))
        elif isinstance(item, nodes.field) and _OF_SPHINX.match(item[0].astext()):
            kind = "paragraph"
        elif isinstance(item, nodes.definition_list_item | nodes.field):
            first.insert(
                0,
                nodes.paragraph(
                    item[0].astext().split()[0] if item[0].astext().split() else "",
                    "",
                    *item[0].children,
                ),
            )
        if first:
            passage = self._passage(first, kind, ": ")
            passage.lead, self._outline.lead = lead, passage.text
        entry, described = self._outline.lead if first else "", len(self._page.passages)
        self._children(body, level)
        # A definition's further paragraphs are about its term too.
        for own in (
            self._page.passages[described:] if isinstance(item, nodes.definition_list_item) else ()
        ):
            own.lead = own.lead or entry

    def _table(self, rows: list[list[Any]]) -> None:
        columns = [cell.astext().strip().lower() for cell in rows[0]] if rows else []
        for row in rows:
            cells = list(map(_first_text, row))
            passage = self._passage(cells, "row", "\t")
            passage.lead = self._outline.lead
            passage.cells = list(
                zip(columns, map(str.strip, passage.text.split("\t")), strict=False)
            )

    def _passage(self, parts: list[Any], kind: Kind = "paragraph", joint: str = "") -> Passage:
        passage = self._outline.start(self._line(parts[0]) if parts else self._first, kind)
        last = start = passage.place.line
        for index, part in enumerate(parts):
            line = self._line(part)
            passage.text += joint * bool(index) + "\n" * (line - last)
            text = self._text(part, passage, line)
            # The cells of a drawn table stand side by side.
            passage.text += text.replace("\n", " ") if kind == "row" else text
            last = start + passage.text.count("\n")
        self._cursor = last - self._first + 1
        self._outline.add(passage)
        self._waiting = []
        return passage

    def _text(self, parent: nodes.Element, passage: Passage, line: int) -> str:
        text = ""
        for node in parent.children:
            here, piece = line + text.count("\n"), node.astext()
            breaks = piece.count("\n")
            if isinstance(node, nodes.Text):
                piece = piece.replace("`", "'")
                piece = piece if passage.kind == "heading" else UNMARKED.sub(r"`\1`", piece)
            elif isinstance(node, nodes.literal) or (
                isinstance(node, nodes.strong) and NAME_IN_BOLD.fullmatch(piece[:300])
            ):
                piece = "`" + piece.replace("`", "'") + "`"
            elif isinstance(node, nodes.inline):
                piece = self._outline.role(passage, here, node.get("role", ""), piece)
            elif isinstance(node, nodes.reference):
                breaks = node.rawsource.count("\n")
                if "refuri" in node:
                    self._page.links.append((self._outline.place(here), node["refuri"]))
            text += piece + "\n" * (breaks - piece.count("\n"))
        return text

    def _block(self, line: int, language: str, text: str) -> None:
        block = self._outline.block(line, language, text + "\n")
        for comment in self._waiting:
            comment.block = block
        self._waiting = []

    def _comment(self, node: nodes.comment) -> None:
        text, line = node.astext(), self._pass(node)
        first, *body = text.split("\n")
        if found := _DIRECTIVE.match(first):
            self.directive(found[1].lower().removeprefix("py:"), found[2].strip(), body, line)
        for directive in directives(f"<!-- {first} -->") if first.startswith("ledger:") else []:
            self._waiting.append(Comment(self._outline.place(line), directive))
            self._page.comments.append(self._waiting[-1])
            self._ignores_next = directive.verb == "ignore"

    def directive(self, name: str, argument: str, body: list[str], line: int) -> None:
        outline, level = self._outline, 10 * self._depth + 9
        if not argument and body and name.startswith("auto") and re.fullmatch(r" *[\w.]+", body[0]):
            argument, body, line = body[0].strip(), body[1:], line + 1
        while body and argument.count("(") > argument.count(")") and name not in _CODE:
            argument, body = argument.removesuffix("\\") + "\n" + body[0].strip(), body[1:]
        start, line = line, line + argument.count("\n")
        options: dict[str, tuple[int, str]] = {}
        while len(options) < len(body) and (
            option := re.match(r" *:([\w-]+):(?: |$)(.*)", body[len(options)])
        ):
            if option[1] in options:
                break
            options[option[1]] = (line + 1 + len(options), option[2])
        text, below = textwrap.dedent("\n".join(body[len(options) :])), line + 1 + len(options)
        self._page.labels.update(value for key, (_, value) in options.items() if key == "name")
        inner = RstReader(outline, self._depth + 1)
        if name in _CODE:
            skipped = len(text) - len(text.lstrip("\n"))
            language = (
                argument.lower().partition(" ")[0]
                if name in _CODE[:4]
                else "sh"
                if name == "prompt"
                else "py"
            )
            self._block(below + skipped, language, text[skipped:])
        elif name in ("module", "currentmodule"):
            outline.module = ""
            if argument != "None":
                outline.documents(line, level, argument, "mod")
                outline.module = argument
        elif name in ("include", "literalinclude", "image", "figure"):
            self._page.targets.append((outline.place(line), "file", argument))
            self._page.is_generated |= name == "include"
        elif name in ("toctree", "autosummary"):
            self._entries(name, text, below)
        elif name == "list-table":
            table: Any = inner._parse(text, below)
            rows = [row for part in table or [] for row in part if isinstance(row, nodes.list_item)]
            inner._table([list(row.children[0].children) for row in rows if row.children])
        elif (role := _role_of(name, argument)) is not None:
            module = outline.module
            outline.module = options.get("module", (line, module))[1]
            outline.documents(start, level, argument, role)
            outline.module = module
            here, members = options.get("members", (line, ""))
            for member in re.findall(r"\w+", members):
                outline.documents(here, level + 1, f"{argument.partition('(')[0]}.{member}")
            if name == "automodule":
                outline.module = argument
            outline.close(level + 1)
            for here, value in filter(None, map(options.get, ("default", "value"))):
                RstReader(outline, self._depth + 1).read(f"Default: {value}", here)
            inner.read(text, below)
            outline.close(level)
        elif name in ("click", "argparse", "typer", "autoprogram"):
            self._page.is_generated = True
            parts = [options[key] for key in ("module", "func", "ref") if key in options]
            dotted = argument.replace(":", ".").removesuffix("()") or ".".join(
                part.strip() for _, part in parts
            )
            if re.fullmatch(r"\w+(?:\.\w+)+", dotted):
                outline.documents(parts[0][0] if parts else line, level, dotted)
                outline.close(level)
            inner.read(text, below)
        elif name not in (*_NOT_PROSE, *_OF_ANOTHER_TIME):
            inner.read(argument + "\n" * (below - line) + text, start)

    def _entries(self, name: str, text: str, first_line: int) -> None:
        for line, entry in enumerate(map(str.strip, text.split("\n")), first_line):
            if entry and name == "autosummary":
                self._outline.documents(line, 10 * self._depth + 9, entry.lstrip("~"))
            elif entry and entry != "self" and not entry.startswith(("..", "---")):
                target = entry.rpartition("<")[2].removesuffix(">")
                self._page.targets.append((self._outline.place(line), "doc", target))
