"""How Markdown is read, and the comments in it that speak to `ledger audit`."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

DOCS_VERBS = ("run", "test", "ignore")
WRITE_UP_VERBS = ("figure", "table", "grade", "prediction", "order", "strict", "unbound")

# A forgotten colon must not leave a figure unchecked.
_OPENING = re.compile(
    rf"<!--\s*+ledger(?:\s*+:|\s++(?=(?:{'|'.join(WRITE_UP_VERBS)})\b))", re.IGNORECASE
)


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
    found, position = [], 0
    while (opening := _OPENING.search(html, position)) and (
        end := html.find("-->", opening.end())
    ) > 0:
        verb, arguments = [*html[opening.end() : end].split(maxsplit=1), "", ""][:2]
        position = end + 3
        found.append(Directive(verb.lower(), arguments.strip(), opening.start(), position))
    return found
