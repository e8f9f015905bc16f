"""Checks drawings of the project's own folders, as `tree` prints them."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ledger._doccheck.check_paths import PathCheck
from ledger._doccheck.files import WRITTEN
from ledger._doccheck.findings import Place
from ledger._doccheck.likeness import PLACEHOLDER
from ledger._doccheck.pages import Block, Page, Passage
from ledger._doccheck.source import Codebase

_BRANCH = re.compile(r"([\s│┃|]*)(?:[├└┣┗][─━-]*|[|`+\\]--+) ?[^\w.<{\[*(]{0,4}(\S*)(.*)")
_NAME = re.compile(r"[\w.-]*\w(?:/[\w.-]*\w){0,9}/?", re.ASCII)
_WRITTEN = (*WRITTEN, ".toml")
_NOT_YET = re.compile(r"(?i)\b(?:generat|creat|optional|your?\b|new\b|add\b|future|if\b|e\.g)")
_MAX_DEPTH, _MAX_BASES = 20, 20
_ENOUGH = 3


@dataclass
class _Entry:
    # From the tree's top.
    path: str
    place: Place
    remark: str


def _trees(block: Block) -> Iterator[tuple[str, list[_Entry]]]:
    """Each with the name at its top."""
    top, entries, above = "", list[_Entry](), list[tuple[int, str]]()
    for index, line in enumerate(block.text.splitlines()):
        if branch := _BRANCH.match(line[:300]):
            column, name = len(branch[1]), branch[2].rstrip("/")
            above = [*(own for own in above[:_MAX_DEPTH] if own[0] < column), (column, name)]
            if _NAME.fullmatch(path := "/".join(own for _, own in above)):
                entries.append(_Entry(path, block.place.below(index), branch[3]))
        elif re.match(r"\s*[^\s│┃|#]", line):
            yield from [(top, entries)] if entries else []
            top, entries, above = line.split()[0].rstrip("/"), [], []
    yield from [(top, entries)] if entries else []


class TreeCheck:
    def __init__(self, source: Codebase, paths: PathCheck) -> None:
        self._source, self._files = source, source.files
        self._paths, self._findings = paths, paths.findings

    def check(self, page: Page) -> None:
        for block in page.blocks if page.owner is None else []:
            if _NOT_YET.search(" ".join([*block.headings[-1:], block.lead])):
                continue
            for top, entries in _trees(block):
                if (base := self._base(page, top, entries)) is not None:
                    self._compare(base, entries)

    def _base(self, page: Page, top: str, entries: list[_Entry]) -> str | None:
        """The folder that holds most of the entries. None if it is not evidently this project's."""
        if PLACEHOLDER.search(top) or top.startswith(("~", "$")):
            return None
        named = [own for own in self._files.ending_in(top) if own in self._files.folders]
        held = {
            base: [own.path for own in entries if self._files.exists(f"{base}/{own.path}")]
            for base in (*named[:_MAX_BASES], posixpath.dirname(page.file) or ".", ".")
        }
        base = max(held, key=lambda own: len(held[own]))
        # Any project has a README and a folder of tests, so those show nothing.
        telling = [path for path in held[base] if base in named or "/" in path]
        return base if len(telling) >= _ENOUGH and 2 * len(held[base]) > len(entries) else None

    def _compare(self, base: str, entries: list[_Entry]) -> None:
        paths = [posixpath.normpath(f"{base}/{own.path}") for own in entries]
        of_sources = {posixpath.dirname(path) for path in paths if path.endswith(_WRITTEN)}
        for entry, path in zip(entries, paths, strict=True):
            folder, name = posixpath.split(path)
            if exists := self._files.exists(path):
                self._findings.holds()
            elif (
                exists is None
                or (folder or ".") not in self._files.folders
                or not (path.endswith(_WRITTEN) or path in of_sources)
                or PLACEHOLDER.search(name)
                or _NOT_YET.search(entry.remark)
                or self._source.quotes(name)
            ):
                self._findings.undecided()
            else:
                place = Passage(entry.place, entry.remark, "item").at(0)
                message = f"There is no {path}.{self._paths.hint_for(path)}"
                self._findings.differs(place, "missing-path", message)
                self._findings.missing.add((place.file, name))
