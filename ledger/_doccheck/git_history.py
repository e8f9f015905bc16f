"""The files and the lines of source that a project has had in git, and no longer has."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from ledger._doccheck.files import PAGES, Files, is_own, is_test
from ledger._doccheck.findings import Place
from ledger._doccheck.git import GitError, committed, git
from ledger._doccheck.naming import SAMPLE_FOLDER

MAX_LINE = 300
_MAX_COMMITS, _MAX_BYTES, _MAX_FILE_BYTES = 2000, 2**26, 2**20
_SOURCE = (".py", ".toml", ".cfg", ".ini", ".yaml", ".yml")
_PAST_THE_LIMIT = "the rest is past the limit"
_IMPORT = re.compile(r"\n[ \t]*(?:from|import) (\w+)")
_CHANGE = re.compile(r":(\d+) \d+ (\w+) \w+ \w+\0([^\0]*)\0|(\w+)\0")


@dataclass(frozen=True)
class Version:
    """Of one file. Ages count commits back from the last, which is 0."""

    path: str
    blob: str
    # The newest that has it.
    commit: str
    # That of the commit which made it.
    age: int
    # That of the commit which changed or removed it, or -1 if none has.
    replaced: int


@dataclass
class History:
    commits: int = 0
    # Why some or all of it was not read.
    gap: str | None = None
    # Lines and paths, each with the newest version that has it.
    gone: dict[str, Version] = field(default_factory=dict)
    gone_paths: dict[str, Version] = field(default_factory=dict)
    # The lines of each page and file of source, as it is now.
    sources: dict[str, list[str]] = field(default_factory=dict)
    pages: dict[str, list[str]] = field(default_factory=dict)
    # For each line of a page, the age of the oldest commit that has it.
    ages: dict[str, int] = field(default_factory=dict)
    # Likewise for each package that the source has imported.
    imports: dict[str, int] = field(default_factory=dict)

    def is_older(self, place: Place, version: Version) -> bool:
        """Whether the line was written before the version was replaced."""
        line = self.pages.get(place.file, [])[place.line - 1 : place.line]
        return self.ages.get("".join(line).strip(), -1) > version.replaced


def read_history(files: Files, pages: Collection[str]) -> History:
    try:
        return _read(files, pages)
    except GitError as error:
        return History(gap=str(error))


def _is_source(path: str) -> bool:
    is_aside = is_test(path) or SAMPLE_FOLDER.match(path) or "site-packages/" in path
    return path.endswith(_SOURCE) and is_own(path) and not is_aside


def _read(files: Files, pages: Collection[str]) -> History:
    root = files.root
    # Along first parents, each version is replaced by exactly one commit.
    listing = ("rev-list", "--first-parent", f"--max-count={_MAX_COMMITS + 1}", "HEAD", "--", ".")
    commits = git(root, *listing).decode().split()
    if not commits:
        return History(gap="no commit has the project")
    history = History(min(len(commits), _MAX_COMMITS))
    history.sources, history.pages = (
        {path: text.split("\n") for path, text in files.texts(paths, _MAX_FILE_BYTES)}
        for paths in (filter(_is_source, files.paths), pages)
    )
    wanted = []
    for version in sorted(_versions(root, commits), key=lambda own: own.replaced):
        path = version.path
        # A file that is there, and was not read, has lost no line.
        if is_gone := path in history.gone_paths or files.exists(path) is False:
            history.gone_paths.setdefault(path, version)
        is_read = path in history.sources or path in history.pages
        if is_read or (is_gone and (_is_source(path) or path.lower().endswith(PAGES))):
            wanted.append(version)
    history.gap = _add_lines(root, wanted, history)
    if len(commits) > _MAX_COMMITS:
        history.gap = _PAST_THE_LIMIT
    if git(root, "rev-parse", "--is-shallow-repository").strip() == b"true":
        history.gap = "the clone is shallow"
    return history


def _versions(root: Path, commits: list[str]) -> Iterator[Version]:
    """Undoes one commit after another."""
    options = ("--stdin", "-r", "-z", "--relative", "--no-renames", "--diff-filter=ADMT")
    pairs = (f"{commit} {parent}" for commit, parent in pairwise(commits))
    changes = os.fsdecode(git(root, "diff-tree", *options, lines=pairs))
    ages, age = {commit: age for age, commit in enumerate(commits)}, 0
    held = {path: (blob, -1) for path, blob in committed(root).items()}

    def version(path: str, age: int) -> Version:
        blob, replaced = held.pop(path)
        return Version(path, blob, commits[replaced + 1], age, replaced)

    for mode, blob, path, heading in _CHANGE.findall(changes):
        age = ages.get(heading, age)
        if path in held:
            yield version(path, age)
        if mode.startswith("100"):  # It was a plain file.
            held[path] = blob, age
    yield from [version(path, len(commits) - 1) for path in list(held)]


def _add_lines(root: Path, versions: list[Version], history: History) -> str | None:
    """Gives the cause if some are left unread."""
    blobs = dict.fromkeys(version.blob for version in versions)
    listed = git(root, "cat-file", "--batch-check", lines=blobs).decode()
    sizes, room = {}, _MAX_BYTES
    for blob, size in re.findall(r"(\w+) blob (\d+)", listed):
        if int(size) <= _MAX_FILE_BYTES and (room := room - int(size)) >= 0:
            sizes[blob] = int(size)
    of_blob = defaultdict(list)
    for version in versions:
        of_blob[version.blob].append(version)
    present = {line for lines in history.sources.values() for line in lines}
    contents, end = git(root, "cat-file", "--batch", lines=sizes), -1
    for blob, size in sizes.items():
        start = contents.index(b"\n", end + 1) + 1
        end, newest = start + size, of_blob[blob][0]
        text = contents[start:end].decode("utf-8-sig", "replace")
        lines, age = re.split("\r\n?|\n", text), max(version.age for version in of_blob[blob])
        if newest.path.lower().endswith(PAGES):
            for line in filter(None, map(str.strip, lines)):
                history.ages[line] = max(age, history.ages.get(line, 0))
        else:
            for package in _IMPORT.findall(f"\n{text}"):
                history.imports[package] = max(age, history.imports.get(package, 0))
            for line in lines:
                if line not in present and len(line) <= MAX_LINE:
                    history.gone.setdefault(line, newest)
    if " missing" in listed:
        return "the repository lacks some files"
    return _PAST_THE_LIMIT if room < 0 else None
