"""The Python in a code block, in as large pieces as can be parsed."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator
from dataclasses import replace
from weakref import WeakKeyDictionary

from ledger._doccheck.findings import Place
from ledger._doccheck.pages import Block
from ledger._doccheck.shell import PLAIN
from ledger._doccheck.source import Function, parse

PYTHON_BLOCKS = (
    "python",
    "py",
    "python3",
    "py3",
    "pycon",
    "python-repl",
    "ipython",
    "ipython3",
    "doctest",
)
_MAX_REPAIRS = 20
_IMPORT = re.compile(r"^(?:from [\w.]+ import |import [\w.]+(?: as \w+)?$)", re.MULTILINE)
_EXAMPLE = re.compile(r"^ *>>> (.*(?:\n *\.\.\.(?: .*)?$)*)((?:\n(?! *>>>) *\S.*)*)", re.MULTILINE)
# What writers put for something left out: `f(a=1, ...)`, `f(<your key>)`.
_OMISSION = re.compile(r"(?<=,)(\s*)(?:\.\.\.|…),?(?=\s*(?:[)}]|\w+=|#))")
_PLACEHOLDER = re.compile(r"(?<=[=(, ])<[A-Za-z][\w -]*>|…")


Snippet = tuple[ast.Module, Place, str]
_FOUND: WeakKeyDictionary[Block, list[Snippet]] = WeakKeyDictionary()


def snippets(block: Block) -> list[Snippet]:
    """Each piece of Python, with the output that is shown for it."""
    if block not in _FOUND:
        _FOUND[block] = list(_in_block(block))
    return _FOUND[block]


def is_stub(function: Function) -> bool:
    """It has no body, and so states a signature."""
    return not function.decorator_list and all(
        isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
        for child in function.body
    )


def _in_block(block: Block) -> Iterator[Snippet]:
    if block.language not in (*PYTHON_BLOCKS, *PLAIN, "console", "shell", "bash", "diff"):
        return
    block = replace(block, text=_with_usual_prompts(block))
    examples = list(_EXAMPLE.finditer(block.text))
    line = position = 0
    for example in examples:
        line += block.text.count("\n", position, example.start())
        position, shown = example.start(), example[2].strip()
        code = re.sub(r"\n *\.\.\. ?", "\n", example[1])
        # Writers often leave out the dots before a statement's further lines.
        below = [] if parse(code) else example[2].split("\n")[1:_MAX_REPAIRS]
        longer = (parse("\n".join([code, *below[: at + 1]])) for at in range(len(below)))
        tree = next(filter(None, longer), None) or _repaired(code)
        if tree and not shown.startswith("Traceback"):
            yield tree, block.place.below(line), shown
    if examples:
        return
    text = textwrap.dedent(block.text).rstrip()
    if re.match(r"(async )?def ", text) and (tree := parse(text.removesuffix(":") + ": ...")):
        yield tree, block.place, ""
    elif block.language in PYTHON_BLOCKS or re.search(_IMPORT, text):
        if tree := _repaired(text):
            yield tree, block.place, ""
    elif block.language in PLAIN and re.search(r"\w\(|=|import ", text) and (tree := parse(text)):
        yield tree, block.place, ""


def _with_usual_prompts(block: Block) -> str:
    text = re.sub(r"(?m)^( *)In \[\d+\]: ", r"\1>>> ", block.text)
    text = re.sub(r"(?m)^ *\.\.\.: ", "... ", text)
    if block.language == "diff":
        return re.sub(r"(?m)^(?:-.*|\+)", "", text)
    # Some writers put the prompt before what the code prints.
    if block.language in PYTHON_BLOCKS and re.match(r"\s*(?:from [\w.]+ )?import ", text):
        return re.sub(r"(?m)^ *>>>.*", "", text)
    return text


def _repaired(text: str) -> ast.Module | None:
    """Without the lines that are not Python. The others keep their numbers."""
    if tree := parse(text):
        return tree
    original = _PLACEHOLDER.sub("...", _OMISSION.sub(r"\1", text)).split("\n")
    lines = original.copy()
    for _ in range(_MAX_REPAIRS):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse("\n".join(lines))
        except SyntaxError as error:
            index = min(error.lineno or 1, len(lines)) - 1
            if "expected an indented block" in error.msg:
                index = max(
                    (
                        at
                        for at in range(index + 1)
                        if lines[at].rstrip().endswith(":")
                        and (at < index or not "".join(lines[at + 1 :]).strip())
                    ),
                    default=index,
                )
                lines[index] += " ..."
            elif "unexpected indent" in error.msg:
                lines[index] = lines[index].lstrip()
            else:
                lines[index] = ""
        except (ValueError, RecursionError, MemoryError):
            return None
    single = (line.strip() for line in original)
    return parse(
        "\n".join(line if not line.endswith(",") and parse(line) else "" for line in single)
    )
