"""How Markdown is read, and the comments in it that speak to `ledger audit`."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

DOCS_VERBS = ("run", "test", "ignore")
WRITE_UP_VERBS = ("figure", "table", "grade", "prediction", "order", "strict", "unbound")

_DIRECTIVE = re.compile(r"<!--\s*ledger\s*:\s*(\S*?)(?:\s+(.*?))?\s*-->", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Directive:
    """`<!-- ledger: VERB ARGUMENTS -->`, with its place in the text that held it."""

    verb: str
    arguments: str
    start: int
    end: int


def parser() -> MarkdownIt:
    """CommonMark, with GitHub's tables and strike-through."""
    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def directives(html: str) -> list[Directive]:
    """Those in the content of an HTML token. Code that shows a comment is not such a token."""
    return [
        Directive(found[1].lower(), found[2] or "", *found.span())
        for found in _DIRECTIVE.finditer(html)
    ]
