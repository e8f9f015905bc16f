"""Reads Markdown, with what MDX, MyST and MkDocs add to it."""

import re
from dataclasses import replace
from html import unescape
from html.parser import HTMLParser
from itertools import chain, repeat

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from ledger._doccheck.findings import Place
from ledger._doccheck.html_tables import html_rows
from ledger._doccheck.pages import (
    NAME_IN_BOLD,
    UNMARKED,
    Block,
    Comment,
    Kind,
    Outline,
    Page,
    Passage,
)
from ledger._doccheck.rst_pages import RstReader
from ledger._util.markdown import PageTooLargeError, directives, parser

_MAX_DEPTH = 4
_ROLE = re.compile(r"(?::([a-z:]{2,20}):|\{([a-z:]{2,20})\})$")
_ADMONITION = re.compile(r"(?:!!!|\?\?\?\+?|===|:::) ")
_NOTES = ("note", "tip", "warning", "important", "hint", "caution", "admonition", "seealso")
_AUTODOC = re.compile(
    r"(?::::(?: *(?=\w+\.)| +(?=\w+$))|\[\[autodoc\]\] +)([\w.]+) *$", re.MULTILINE
)
_SNIPPET = re.compile(
    r"""^ *(?:--8<-- +["']([\w./-]+\.\w+)[:"']|\{[!*]>? *([\w./-]+\.\w+)[ !])""", re.MULTILINE
)
# A bot keeps this list, whose anchors are never meant to lead anywhere.
_CONTRIBUTORS = re.compile(r"<!-- ALL-CONTRIBUTORS-\w+:START.*?(?::END -->|\Z)", re.DOTALL)
_PREFORMATTED = re.compile(r"\s*<pre>(?:<code>)?([^<]*)")
_CROSS_REFERENCE = re.compile(r"\]\[([A-Za-z_]\w*(?:\.\w+)+)\]")
# Such indented text belongs to a definition, and is no code.
_ENTRY = re.compile(r"[-*] +(?:\*\*|`)")
_JSX = re.compile(
    r"""(?:</?[A-Za-z][\w.]*+(?:[^<>"{]|"[^"]*+"|\{(?:[^{}]|\{[^{}]*+\})*+\})*+> *)++$"""
    r"|\{/\*.*?\*/\} *$|<!--.*?--> *$|(?:import|export) (?:[^\n]|\n(?!\n))*+",
    re.MULTILINE | re.DOTALL,
)
_PROMISE = re.compile(r"(?i)coming soon|\((?:planned|todo|tbd)\)")


def _jsx(state: StateBlock, first: int, last: int, silent: bool) -> bool:
    """Lines of MDX that hold only tags, a comment or JavaScript. Markdown goes on between them."""
    start = state.bMarks[first] + state.tShift[first]
    found = _JSX.match(state.src, start, min(start + 5000, state.eMarks[last - 1]))
    is_script = bool(found) and state.src[start] in "ie"
    if not found or (is_script and (silent or state.tShift[first])):
        return False
    if not silent:
        state.line = first + found[0].rstrip("\n").count("\n") + 1
        token = state.push("html_block", "", 0)
        token.map, token.content = [first, state.line], "" if is_script else found[0]
    return True


def _mdx_parser() -> MarkdownIt:
    mdx = parser().disable(["code", "html_block"])
    mdx.block.ruler.before("table", "jsx", _jsx, {"alt": ["paragraph", "blockquote", "list"]})
    return mdx


_PARSER, _MDX_PARSER = parser(), _mdx_parser()


def read_markdown(file: str, text: str, first_line: int = 1, owner: str | None = None) -> Page:
    page = Page(file, owner=owner)
    if front_matter := re.match(r"---\n[\w#].*?\n---\n", text, re.DOTALL):
        page.slugs = re.findall(r"(?m)^(?:id|slug|permalink): .*?([\w-]+)\W*$", front_matter[0])
        text = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]
    text = _CONTRIBUTORS.sub(lambda found: "\n" * found[0].count("\n"), text, count=2)
    if file.endswith(".mdx"):
        text = re.sub(r"\{/\*( *ledger:[^\n*]*)\*/\}", r"<!--\1-->", text)
    try:
        _Reader(page).read(text, first_line)
    except PageTooLargeError as error:
        page.fault = str(error)
    return page


class _Tags(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.attributes: list[tuple[int, str, str]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.attributes += [(self.getpos()[0] - 1, name, value) for name, value in attrs if value]


class _Reader(Outline):
    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._parser = _MDX_PARSER if page.file.endswith(".mdx") else _PARSER
        self._waiting: list[Comment] = []
        self._last_block: Block | None = None
        self._ignores_next = False
        self._in_admonition = False
        self._html_columns: list[str] = []

    def read(self, text: str, first_line: int, depth: int = 0) -> None:
        tokens = self._parser.parse(text)
        leads: list[str] = []
        columns: list[str] = []
        row: list[Token] = []
        for index, token in enumerate(tokens):
            line = first_line + (token.map[0] if token.map else 0)
            if token.map and token.type != "html_block":
                self._begin(token, range(line, first_line + token.map[1]))
            if token.type in ("bullet_list_open", "ordered_list_open"):
                leads.append(self.lead)
            elif token.type in ("bullet_list_close", "ordered_list_close"):
                leads.pop()
                self.lead = ""
            elif token.type == "html_block":
                self._html_block(token.content, line)
            elif (
                token.type == "code_block"
                and (self._is_body(token) or _ENTRY.match(token.content))
                and depth < _MAX_DEPTH
            ):
                self.read(token.content, line, depth + 1)
            elif token.info.startswith("{") and token.type == "fence" and depth < _MAX_DEPTH:
                self._directive(token, line, depth)
            elif token.type in ("fence", "code_block"):
                self._block(token, line + (token.type == "fence"))
            elif token.type == "tr_close":
                line = first_line + (row[0].map or [0])[0]
                if tokens[index - 1].type == "th_close":
                    columns = [cell.content.strip("*_` ").lower() for cell in row]
                else:
                    passage = self._passage(row, line)
                    passage.kind, passage.lead = "row", self.lead
                    passage.cells = list(zip(columns, passage.text.split("\t"), strict=False))
                row = []
            elif token.type == "inline" and tokens[index - 1].type in ("th_open", "td_open"):
                row.append(token)
            elif token.type == "inline" and tokens[index - 1].type == "heading_open":
                self._heading(token, int(tokens[index - 1].tag[1]), line)
            elif token.type == "inline":
                is_item = index > 1 and tokens[index - 2].type == "list_item_open"
                passage = self._passage([token], line)
                passage.is_quoted = index > 1 and tokens[index - 2].type == "blockquote_open"
                if is_item:
                    passage.kind, passage.lead = "item", leads[-1]
                self.lead = passage.text
                self._in_admonition = bool(_ADMONITION.match(token.content))
                self._site_markup(token.content, line)
                if not re.fullmatch(r"[\w ]{0,20}(output|prints|gives)s?:?", passage.text, re.I):
                    self._last_block = None

    def _is_body(self, indented: Token) -> bool:
        """Of an admonition or a tab, and so not code."""
        return self._in_admonition or "```" in indented.content

    def _directive(self, token: Token, line: int, depth: int) -> None:
        name, _, argument = token.info[1:].partition("}")
        if name in _NOTES:
            self.read(token.content, line + 1, depth + 1)
        elif name == "eval-rst":
            RstReader(self).read(token.content, line + 1)
        elif re.fullmatch(
            r"toctree|(literal)?include|image|figure|auto\w+|currentmodule|envvar", name
        ):
            RstReader(self).directive(name, argument.strip(), token.content.split("\n"), line)
        else:
            self._block(token, line + 1)

    def _site_markup(self, text: str, line: int) -> None:
        for found in _AUTODOC.finditer(text):
            self.documents(line + text.count("\n", 0, found.start()), 7, found[1])
        for found in _CROSS_REFERENCE.finditer(text):
            reference = self.start(line + text.count("\n", 0, found.start()))
            reference.text, reference.roles[found[1]] = f"`{found[1]}`", "obj"
            self.add(reference)
        self._snippets(text, line)
        self.page.labels.update(re.findall(r"^\(([^()\n]+)\)=", text, re.MULTILINE))
        self.page.is_generated |= bool(re.match(r"--8<--|\{[!%{]|::: mkdocs", text))

    def _snippets(self, text: str, line: int) -> None:
        for found in _SNIPPET.finditer(text):
            place = self.place(line + text.count("\n", 0, found.start()))
            self.page.targets.append((place, "snippet", found[1] or found[2]))

    def _begin(self, token: Token, lines: range) -> None:
        if self._ignores_next:
            self.ignored, self._ignores_next = lines, False
        if token.type not in ("fence", "code_block"):
            self._waiting = []

    def _heading(self, token: Token, level: int, line: int) -> None:
        self.close(level)
        self.open(level, self._passage([token], line, "heading"))
        self._last_block, self._in_admonition = None, False

    def _block(self, token: Token, line: int) -> None:
        info = token.info.lower().replace(".sourcecode", "")  # as pandoc writes it
        language = re.findall(r"^[{. ]*(?:code(?:-block|-cell)?\} *)?([\w+-]*)", info)
        block = self.block(line, language[0], token.content)
        self._snippets(token.content, line)
        self.page.is_generated |= "exec=" in info
        for comment in self._waiting:
            comment.block = block
        if self._last_block and not self._waiting:
            self._last_block.following = block
        self._waiting, self._last_block = [], block

    def _html_block(self, html: str, line: int) -> None:
        comments = self._html(html, line)
        self._html_content(html, line)
        self._waiting += comments
        ignores = any(comment.directive.verb == "ignore" for comment in comments)
        # Markdown counts the text after a comment that starts a line as part of the comment's HTML.
        rest = html.rpartition("-->")[2]
        if comments and rest.strip():
            last = line + html.count("\n", 0, len(html) - len(rest))
            if ignores:
                self.ignored = range(last, last + 1)
            self._passage(_PARSER.parseInline(rest.strip()), last)
        elif ignores:
            self._ignores_next = True

    def _html_content(self, html: str, line: int) -> None:
        if self._ignores_next and re.search(r"<(?:pre|tr)\b|</table", html):
            self.ignored = range(line, line + html.count("\n") + 1)
            # An empty line parts one table into several blocks.
            self._ignores_next = not re.search("<pre|</table", html)
        if shown := _PREFORMATTED.match(html):
            self.block(line, "", unescape(shown[1]))
        for row in html_rows(html) if "<tr" in html else ():
            if row.is_of_titles:
                self._html_columns = [cell.strip("` ").lower() for cell in row.cells]
            else:
                passage = self.start(line + row.line, "row")
                passage.text, passage.lead = "\t".join(row.cells), self.lead
                passage.cells = list(
                    zip(chain(self._html_columns, repeat("")), row.cells, strict=False)
                )
                self.add(passage)
        if "</table" in html:
            self._html_columns = []

    def _html(self, html: str, line: int) -> list[Comment]:
        comments, own_line, counted = [], line, 0
        for found in directives(html):
            own_line += html.count("\n", counted, found.start)
            counted = found.start
            comments.append(Comment(Place(self.page.file, own_line), found))
        self.page.comments += comments
        titles = re.findall(r"<h[1-6][^<>]*>((?:(?!</?h[1-6]).){1,500})</h", html, re.DOTALL)
        self.page.titles += [re.sub(r"<[^<>]*>", "", title).strip() for title in titles]
        tags = _Tags()
        tags.feed(html.replace("<![", "<!-"))  # A malformed marked section would raise.
        for below, name, value in tags.attributes:
            if name in ("href", "src") and not value.startswith("{"):
                self.page.links.append((self.place(line + below), value))
            elif name in ("id", "name"):
                self.page.anchors.add(value)
        return comments

    def _passage(self, inlines: list[Token], line: int, kind: Kind = "paragraph") -> Passage:
        if any(
            found.verb == "ignore"
            for inline in inlines
            for child in inline.children or []
            if child.type == "html_inline"
            for found in directives(child.content)
        ):
            self.ignored = range(line, line + inlines[0].content.count("\n") + 1)
        passage = self.start(line, kind)
        passage.text = "\t".join(self._text(inline, passage) for inline in inlines)
        self.add(passage, is_overlong=any("overlong" in inline.meta for inline in inlines))
        return passage

    def _text(self, inline: Token, passage: Passage) -> str:
        pieces: list[str] = []
        line, cursor = passage.place.line, 0
        linked = away = struck = bold = False
        is_promise = bool(_PROMISE.search(inline.content))
        for child in inline.children or []:
            piece = ""
            if child.type == "text":
                piece = child.content.replace("`", "'")
                if bold and not linked and NAME_IN_BOLD.fullmatch(piece[:300]):
                    piece = f"`{piece}`"
                elif passage.kind != "heading" and not linked and "<code>" not in inline.content:
                    is_joined = next(filter(None, reversed(pieces)), " ")[-1].isalnum()
                    piece = UNMARKED.sub(r"`\1`", ("." if is_joined else " ") + piece)[1:]
            elif child.type in ("softbreak", "hardbreak"):
                piece = "\n"
            elif child.type == "code_inline":
                # The parser turns a span's line breaks into spaces, which would shift later lines.
                start = inline.content.find(child.markup, cursor) + len(child.markup)
                end = max(start, inline.content.find(child.markup, start))
                cursor = end + len(child.markup)
                breaks = inline.content.count("\n", start, end)
                code = re.sub(r"^(?:#!|:::)\w+ ", "", child.content.replace("`", "'"))
                piece = f"`{code}`"
                if pieces and (role := _ROLE.search(pieces[-1][-30:])):
                    pieces[-1] = pieces[-1].removesuffix(role[0])
                    piece = self.role(passage, line, role[1] or role[2], code)
                piece += "\n" * breaks
            elif child.type in ("link_open", "image"):
                target = str(child.attrs.get("href") or child.attrs.get("src") or "")
                # A badge is often given an anchor only so that a click leads nowhere.
                is_badge = target.startswith("#") and f")]({target})" in inline.content
                if not is_badge and inline.content != f"[]({target})":  # The second marks a place.
                    place = (
                        replace(self.place(line), binding=False) if is_promise else self.place(line)
                    )
                    self.page.links.append((place, target))
                linked = child.type == "link_open"
                away = linked and "://" in target[:2000]
            elif child.type == "link_close":
                linked = away = False
            elif child.type in ("strong_open", "strong_close"):
                bold = child.type == "strong_open"
            elif child.type in ("s_open", "s_close"):
                struck = child.type == "s_open"
            elif child.type == "html_inline":
                self._html(child.content, line)
                piece = "`" if child.content in ("<code>", "</code>") else ""
                piece += "\n" * child.content.count("\n")
            if away and child.content:
                passage.linked_away.add(child.content)
            line += piece.count("\n")
            pieces.append("\n" * piece.count("\n") if struck else piece.replace("\t", " "))
        return "".join(pieces)
