"""A page as passages of prose, code blocks, links and comments."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ledger._doccheck.findings import Place
from ledger._util.markdown import Directive

Kind = Literal["heading", "paragraph", "item", "row"]
SPAN = re.compile(r"`([^`]+)`")

MAX_PASSAGE = 20_000
PYTHON_ROLES = {"class", "func", "meth", "attr", "mod", "exc", "data", "const", "obj", "deco"}
_NOT_NOW = re.compile(
    r"\b(?:(?:was|were|been|be|is|are|now) (?:removed|dropped|replaced)|removed in|renamed"
    r"|(?:was|were|been) (?:moved|extracted|merged|split)"
    r"|deprecated|no longer|formerly|previously(?! (?!named|called)\w+ed\b)"
    r"|(?:it|this|that) used to|used to be|not yet"
    r"|(?:older|earlier|previous|future) (?:versions?|releases?)|there (?:is|are)(?: \w+ly)? no"
    r"|(?:has|have) no|(?<!you )(?<!which )(?:does not|doesn't|do not|don't)"
    r" (?:exist|have|support|accept|allow|take)"
    r"|legacy|in v\d|(?:before|until|prior to) (?:version |v)?\d+\.\d|planned|hypothetical"
    r"|(?<![\w/.-])v\d+ (?:will|adds|brings|introduces|promotes)"
    r"|coming soon|yet to come|(?:is|are) absent"
    r"|decide whether|(?-i:TODO)|there will)\b|❌|^\[ \]|\((?:deleted|removed)\)",
    re.IGNORECASE,
)
# What follows these is named only to be set aside.
_SET_ASIDE = re.compile(
    r"(?:\b(?:instead of|rather than|unlike|in place of|replac(?:es|ing)|removed|dropped|old|no)"
    r"|[(,] ?not)(?:\s+(?:the(?:\s+\w+)?|an?|using|calling))?"
    r"\s+(?:`[^`]*`(?:,|,?\s+(?:and|or))\s+)*$",
    re.IGNORECASE,
)
_SUPERSEDED = re.compile(
    r"\b(?:deprecated|no longer|formerly|previously(?=[,:])|used to be|hypothetical|were removed"
    r"|was removed|before (?:the )?(?:version |v)\d+"
    r"|(?:older|earlier|previous|future) (?:versions?|releases?))\b"
    r"|\b(?:Type|Attribute|Import)Error\b|(?:not|n't) work\b"
    r"|^\W*(?:before|old|instead of|wrong|bad|incorrect)(?: \w+| \(.*\))?\W*$",
    re.IGNORECASE,
)
# What follows an example of a mistake.
_FAILS = re.compile(
    r"(?i)(?:this |that |which )?(?:(?:will|would) (?:raise|fail|not work)|raises |fails)"
)
_COUNTER_EXAMPLE = re.compile(
    r"# ?(?:❌|(?:before|old|bad|wrong|incorrect|deprecated|don't)(?: \w+)? ?(?:[:(-]|$))",
    re.IGNORECASE | re.MULTILINE,
)
_FILE_TITLE = re.compile(r"# (?:File: )?(?:[\w-]+/)*(\w+)\.py\b")
_RAISES = re.compile(r"#.*\b(?:Type|Attribute|Import)Error\b")
# What writers often leave out of a code span: flags, constants and paths.
UNMARKED = re.compile(
    r"(?<![^\s(])(--[a-z][\w-]*[a-z0-9]|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+"
    r"|(?:(?<=[Ss]ee )|(?<= in ))(?:[\w-]+/)+[\w-]+\.[a-z]{2,4})"
    r"(?=[,.:;)]*(?:\s|$))"
)
# Some pages set names in bold, as others do in code spans.
NAME_IN_BOLD = re.compile(r"[A-Za-z]\w*(?:[._]\w+)+(?:\(.*\))?|\.?\w+\(.*\)")
_SENTENCE_END = re.compile(r"`[^`]*`|(?<!\b[Ee]\.g)(?<!\bi\.e)(?<!\bvs)([.!?;])(?=\s)")


@dataclass
class Passage:
    """Text without markup, except that code spans keep their backticks."""

    place: Place
    text: str
    kind: Kind
    # The headings above it, outermost first.
    headings: tuple[str, ...] = ()
    # What introduces a list or a table.
    lead: str = ""
    # For a row: each column's title in lower case, and its text.
    cells: list[tuple[str, str]] = field(default_factory=list)
    # The text of its links to other sites.
    linked_away: set[str] = field(default_factory=set)
    is_quoted: bool = False
    # For the spans that markup says are of some kind: "class", "envvar", "autodoc" and so on.
    roles: dict[str, str] = field(default_factory=dict)
    # The module that the page has declared its names to be in.
    module: str = ""
    # The code that stands directly before it.
    block_above: str = ""

    @cached_property
    def _sentence_ends(self) -> list[int]:
        ends = [found.end() for found in _SENTENCE_END.finditer(self.text) if found[1]]
        return [*ends, len(self.text)]

    def sentence_bounds(self, offset: int) -> tuple[int, int]:
        index = min(bisect_left(self._sentence_ends, offset + 1), len(self._sentence_ends) - 1)
        start = self._sentence_ends[index - 1] if index else 0
        return max(start, offset - 1000), min(self._sentence_ends[index], offset + 1000)

    def sentence(self, offset: int) -> str:
        return " ".join(self.text[slice(*self.sentence_bounds(offset))].split())

    def before(self, offset: int, length: int) -> str:
        return self.text[max(0, offset - length) : offset]

    def at(self, offset: int) -> Place:
        binding = self.place.binding and not _NOT_NOW.search(self.sentence(offset))
        binding = binding and not _SET_ASIDE.search(self.before(offset, 120))
        return Place(self.place.file, self.place.line + self.text.count("\n", 0, offset), binding)

    def spans(self) -> Iterator[tuple[str, int]]:
        for found in SPAN.finditer(self.text):
            yield " ".join(found[1].split()), found.start()


@dataclass(eq=False)
class Block:
    """`place` is that of the first line of code."""

    place: Place
    language: str
    text: str
    headings: tuple[str, ...] = ()
    # The block that follows with nothing between, or only a label such as "Output:".
    following: "Block | None" = None
    lead: str = ""


@dataclass
class Comment:
    place: Place
    directive: Directive
    # The code block that comes next, if that is what comes next.
    block: Block | None = None


@dataclass(eq=False)
class Page:
    file: str
    passages: list[Passage] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    links: list[tuple[Place, str]] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    anchors: set[str] = field(default_factory=set)
    # Sphinx's labels, and each `ref`, `doc` or `file` that a role or directive leads to.
    labels: set[str] = field(default_factory=set)
    targets: list[tuple[Place, str, str]] = field(default_factory=list)
    # Under which its front matter asks a site to serve it.
    slugs: list[str] = field(default_factory=list)
    # Each heading's line, level and text.
    sections: list[tuple[int, int, str]] = field(default_factory=list)
    # Whether a build adds text, and so anchors, to it.
    is_generated: bool = False
    # Why some or all of it was not read.
    fault: str | None = None
    # For a docstring, the dotted name of what it describes.
    owner: str | None = None

    def comments_with(self, verb: str) -> list[Comment]:
        return [comment for comment in self.comments if comment.directive.verb == verb]

    def modules_shown(self) -> set[str]:
        """The names of those whose path heads a block."""
        return {title[1] for own in self.blocks if (title := _FILE_TITLE.match(own.text))}

    def siblings(self) -> Iterator[list[Passage]]:
        """The passages, in runs that belong to one list, table or section."""
        runs: dict[object, list[Passage]] = {}
        for own in self.passages:
            # Headings of one depth are a list too, with the entries' text between them.
            key = len(own.headings) if own.kind == "heading" else (own.kind, own.headings, own.lead)
            runs.setdefault(key, []).append(own)
        return iter(runs.values())


class Outline:
    """Adds to a page what a reader of any markup finds, in order."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.headings: dict[int, str] = {}
        self.lead = ""
        self.module = ""
        self.ignored = range(0)

    def place(self, line: int) -> Place:
        return Place(self.page.file, line, line not in self.ignored)

    def start(self, line: int, kind: Kind = "paragraph") -> Passage:
        titles = tuple(self.headings.values())
        return Passage(self.place(line), "", kind, titles, module=self.module)

    def add(self, passage: Passage, *, is_overlong: bool = False) -> None:
        if is_overlong or len(passage.text) > MAX_PASSAGE:
            line = passage.place.line
            cause = f"the paragraph on line {line} has more than {MAX_PASSAGE:,} characters"
            self.page.fault = self.page.fault or cause
        else:
            self.page.passages.append(passage)
        for block in self.page.blocks[-1:]:
            is_near = passage.place.line <= block.place.line + block.text.count("\n") + 4
            if is_near and _FAILS.match(passage.text):
                block.place = Place(self.page.file, block.place.line, binding=False)
            if is_near and block.headings == passage.headings:
                passage.block_above = block.text

    def close(self, level: int) -> None:
        self.headings = {above: text for above, text in self.headings.items() if above < level}

    def open(self, level: int, title: Passage) -> None:
        self.headings[level], self.lead = title.text[:500], ""
        self.page.titles.append(title.text)
        self.page.sections.append((title.place.line, level, title.text[:500]))

    def block(self, line: int, language: str, text: str) -> Block:
        block = Block(self.place(line), language, text, tuple(self.headings.values()))
        block.lead, self.lead = self.lead[-300:], ""
        last_sentence = re.split(r"(?<=[.!?])\s+(?=[A-Z])", block.lead)[-1]
        is_settings = language in ("toml", "yaml", "yml", "ini")
        is_mistake = _COUNTER_EXAMPLE.search(text) or (_RAISES.search(text) and not is_settings)
        if _SUPERSEDED.search(last_sentence) or is_mistake:
            block.place = Place(self.page.file, line, binding=False)
        self.page.blocks.append(block)
        return block

    def role(self, passage: Passage, line: int, role: str, text: str) -> str:
        """Notes a Sphinx role, and gives what stands for it in the passage."""
        role = role.removeprefix("py:").removeprefix("std:")
        title, bracket, target = " ".join(text.split()).removesuffix(">").rpartition("<")
        target = (target if bracket else " ".join(text.split())).lstrip("~")
        if role in ("ref", "doc", "download"):
            self.page.targets.append((self.place(line), role.replace("download", "file"), target))
            return title.strip() or "this"
        if role in (*PYTHON_ROLES, "envvar") and not target.startswith("!"):
            passage.roles[target] = role
            return f"`{target}`"
        is_code = role in ("", "code", "file", "option", "command", "program", "samp", "literal")
        return f"`{text}`" if is_code else title or text

    def documents(self, line: int, level: int, name: str, role: str = "autodoc") -> None:
        """A directive that describes an object, and so is the heading of what follows."""
        self.close(level)
        title = self.start(line, "heading")
        title.text, title.roles[" ".join(name.split())] = f"`{name}`", role
        self.add(title)
        self.headings[level], self.lead = title.text, ""
