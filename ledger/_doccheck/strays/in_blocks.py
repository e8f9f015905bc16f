"""The names in blocks that are not run: settings, pasted help, lists, and comments."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import pairwise

from ledger._doccheck.check_usage import help_entry
from ledger._doccheck.pages import Block, Page, Passage
from ledger._doccheck.shell import PLAIN, SHELLS
from ledger._doccheck.snippets import PYTHON_BLOCKS, snippets
from ledger._doccheck.strays.in_prose import in_passage
from ledger._doccheck.strays.mentions import LONG_FLAG, Mention, kind_of, signs_if

_MAX_LINE = 300
# Shown files are fragments with omissions, which a parser refuses; only their keys are needed.
_KEY = re.compile(r"( *(?:- +)?)[\"']?([A-Za-z_][\w-]*)[\"']? *(?:=|:(?= |$)) *(.*)")
_TABLE = re.compile(r" *\[+([\w.:\"' -]+)\]+ *(?:#.*)?")
_SETTINGS = ("toml", "ini", "cfg", "yaml", "yml", "json", "jsonc", "env", "dotenv", "properties")
_OF_OTHER_TOOLS = re.compile(
    r"^\s*-? *(?:jobs|steps|uses|services|apiVersion|repos?|hooks|image|stages|\"mcpServers\"):",
    re.MULTILINE,
)
_HELP_ENTRY = re.compile(
    r"[\s│|*]*((?:-\w+(?: \S+)?, )?--\S+(?: \S+)?(?:, --?\S+(?: \S+)?)?)(?:  |$)"
)
_LEADING = re.compile(r" *([a-z]+(?:_[a-z\d]+)+)(?: *[:=(]| +#)")
_DOTTED = re.compile(r"(?:-m |: |= ?)[\"']?(\w+(?:\.\w+)+)[\"']?(?:$|[ ,])")
_QUOTED_DOTTED = re.compile(r"[\"'](\w+(?:\.\w+)+(?::\w+)?)[\"']")
_QUOTED_PATH = re.compile(r"[(=] ?[\"'](?:\.{1,2}/)*((?:[\w-]+/)+[\w-]+\.[a-z]{2,5})[\"']")
_LISTED_FILE = re.compile(r" +([\w/-]+\.py)(?:  | #|$)")
_CLASS = re.compile(r"[:=] *[\"']?((?:[A-Z]+[a-z\d]+){2,6})[\"']?(?:$|[,} ])")
_ARGUMENTS = re.compile(r'\bargs"?:|^ *(?:- )?"?--\S*$')
_UNSET = re.compile(r" *# ?(?:export )?([A-Z][A-Z\d]*_\w+)=")


def in_blocks(page: Page, own: Collection[str], others: Collection[str]) -> Iterator[Mention]:
    """`own` are the project's names for itself, and `others` those of other tools."""
    for block in page.blocks:
        first = block.text.lstrip().partition("\n")[0]
        if block.language in _SETTINGS or (_TABLE.fullmatch(first) and "=" in block.text):
            yield from _keys(block, own)
        is_read = block.language not in (*PLAIN, *PYTHON_BLOCKS, *SHELLS) or (
            bool(snippets(block)) and "->" not in block.text
        )
        lines = [own[:_MAX_LINE] for own in block.text.splitlines()]
        for index, line in enumerate(lines):
            place, where = block.place.below(index), (id(block), id(block), block.headings)
            for name, signs in _starting(line, is_read=is_read):
                described = help_entry(lines, index)
                yield Mention(name, kind_of(name), place, signs, *where, described=described)
            if listed := block.language in PLAIN and _LISTED_FILE.match(line):
                yield Mention(listed[1], "file", place, {"leading"}, *where)
            dotted = _QUOTED_DOTTED.search(line)
            dotted = dotted or (None if block.language in PYTHON_BLOCKS else _DOTTED.search(line))
            parts = re.split("[.:]", dotted[1]) if dotted else [""]
            if value := block.language in (*_SETTINGS, "jsonnet") and _CLASS.search(line):
                yield Mention(value[1], "name", place, {"quoted"}, *where)
            for outer, name in pairwise(parts if parts[0] in own else ()):
                signs = {"imported", "member", "of_own", "quoted"}
                yield Mention(name, kind_of(name), place, signs, *where, outer)
            if path := block.language in PYTHON_BLOCKS and _QUOTED_PATH.search(line):
                yield Mention(path[1], "file", place, {"in_example"}, *where)
            if comment := re.search(r"(?:^| )# (.*)", line):
                passage = Passage(place, comment[1], "paragraph", block.headings)
                for mention in in_passage(passage, others, None):
                    signs, statement = {*mention.signs, "comment"}, (id(block), index)
                    yield replace(mention, signs=signs, statement=statement, series=id(block))


def _starting(line: str, *, is_read: bool) -> Iterator[tuple[str, set[str]]]:
    """What a line gives first. `is_read` is true if the block is parsed, or in another language."""
    if entry := _HELP_ENTRY.match(line):
        yield from ((flag, {"help"}) for flag in LONG_FLAG.findall(entry[1]))
    elif unset := _UNSET.match(line):
        yield unset[1], {"environment", "comment"}
    elif _ARGUMENTS.search(line):
        yield from ((flag, {"quoted"}) for flag in LONG_FLAG.findall(line))
    elif not is_read and (leading := _LEADING.match(line)):
        yield leading[1], {"leading"}


def _keys(block: Block, own: Collection[str]) -> Iterator[Mention]:
    is_foreign = bool(_OF_OTHER_TOOLS.search(block.text))
    table, above, text_below = "", list[tuple[int, str]](), None
    for index, line in enumerate(block.text.splitlines()):
        if text_below is not None and (not line.strip() or line.startswith(" " * text_below)):
            continue
        text_below = None
        if title := _TABLE.fullmatch(line):
            table, above = title[1], []
            tool, *inner = re.sub(r"^tool[.:]", "", table).split(".")
            for name in inner[:1] if tool.lower().replace("-", "_") in own else ():
                signs = {"setting", "of_own", "holder"}
                yield Mention(
                    name, "name", block.place.below(index), signs, tool, id(block), block.headings
                )
        elif key := _KEY.match(line):
            above = [holder for holder in above if holder[0] < len(key[1])]
            tool = re.sub(r"^tool[.:]", "", table).lower().replace("-", "_")
            is_of_tool = table.startswith(("tool.", "project", "build-"))
            kind = kind_of(key[2])
            signs = signs_if(
                setting=True,
                environment=kind == "variable",
                of_own=tool in own,
                own_table=tool in own,
                of_other=is_of_tool and tool.partition(".")[0] not in own,
                keys_of_other=is_foreign,
                json=block.language.startswith("json"),
                holder=not key[3].strip("{[ "),
            )
            statement = (id(block), table, *(name for _, name in above))
            place = block.place.below(index)
            yield Mention(key[2], kind, place, signs, statement, id(block), block.headings)
            above.append((len(key[1]), key[2]))
            text_below = len(key[1]) + 1 if key[3].startswith(("|", ">")) else None
