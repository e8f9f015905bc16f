"""The files of a project. Links are never followed, so nothing outside it is read."""

import os
import posixpath
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from ledger._doccheck.git import GitError, committed
from ledger._model.problems import Problem
from ledger._util.errors import LedgerError
from ledger._util.settings_files import read_text

_MAX_FILES = 200_000
_MAX_SEARCHED_BYTES = 2**25
_NEVER_ENTERED = {
    *(".git", ".hg", ".tox", ".nox", ".eggs", ".mypy_cache", ".ruff_cache", ".pytest_cache"),
    *("node_modules", "site-packages", "__pycache__"),
}
_TEST_FOLDER = re.compile(r"tests?|fixtures|test[-_]?data|tests?-\w+|tests_\w+|\w+[-_]tests")
_COPIED_FOLDERS = {"vendor", "_vendor", "vendored", "third_party"}
PAGES = (".md", ".markdown", ".mdx", ".rst")
_PROSE: tuple[str, ...] = (*PAGES, ".txt", ".html", "pkg-info")
_PROSE += (".1", ".5", ".7", ".8")  # manual pages
# These tell the reader what to set, and read nothing.
_SAMPLES = (".env.example", ".env.sample", ".env.template")
_DATA = (
    ".ipynb",
    ".svg",
    ".png",
    ".jpg",
    ".gif",
    ".csv",
    ".jsonl",
    ".lock",
    ".po",
    ".log",
    ".sarif",
)
# People write these. Other files may be made by a run, or supplied by the reader.
WRITTEN = (".py", ".sh", ".md", ".rst", ".ipynb")
_BUILD_SCRIPT = re.compile(r"(?:Makefile|\.sh|workflows/.*|tox\.ini|readthedocs\.ya?ml)$")
_SETTINGS = re.compile(r"\.(?:ya?ml|json|toml|ini|cfg|env)$|Dockerfile")
_WORD = r"--[\w-]+|\w+"
# It spells the very names that the source lacks.
_BASELINE = re.compile(r'\s*\{\s*"accepted"')


def patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    """Git passes over a malformed pattern, and so does this."""
    valid = []
    for line in lines:
        with suppress(ValueError, re.error):
            _spec([line])
            valid.append(line)
    return _spec(valid)


def _spec(lines: list[str]) -> GitIgnoreSpec:
    # A pattern such as `[[a]` makes `re` warn.
    with warnings.catch_warnings(action="ignore"):
        return GitIgnoreSpec.from_lines(lines)


def is_test(path: str) -> bool:
    *folders, name = path.split("/")
    return any(map(_TEST_FOLDER.fullmatch, folders)) or bool(
        re.fullmatch(r"(test_.*|.*_test|conftest)\.py", name)
    )


def _is_other_source(path: str) -> bool:
    return not path.lower().endswith((".py", *_PROSE, *_SAMPLES, *_DATA)) and not is_test(path)


def is_own(path: str) -> bool:
    """Not hidden, built or copied from another project."""
    parts = path.split("/")
    return not (
        any(part.startswith(".") for part in parts)
        or _COPIED_FOLDERS.intersection(parts[:-1])
        or path.startswith(("build/lib", "dist/"))
    )


class Files:
    """Paths are relative to the root, in POSIX form."""

    def __init__(self, root: Path, excluded: GitIgnoreSpec) -> None:
        self.root = root
        self.is_excluded = excluded.match_file
        self.paths: dict[str, int] = {}
        self.folders = {"."}
        self.unreadable: list[Problem] = []
        self.skipped_folders: list[str] = []
        # With the reason for each.
        self.skipped_files: dict[str, str] = {}
        self._unentered: set[str] = set()
        self._ignores: dict[str, GitIgnoreSpec] = {}
        # In a folder that is entered, no pattern hides a file that git has.
        self._committed: Collection[str] = ()
        with suppress(GitError):
            self._committed = committed(root)
        waiting = [""]
        while waiting:
            waiting += self._list(waiting.pop())
            if len(self.paths) + len(self.folders) > _MAX_FILES:
                raise LedgerError("unreadable-input", f"{root}: more than {_MAX_FILES:,} files.")
        self.paths = dict(sorted(self.paths.items()))

    def _list(self, folder: str) -> list[str]:
        try:
            entries = {entry.name: entry for entry in os.scandir(self.root / folder)}
        except OSError as error:
            self.cannot_read(folder or ".", f"{error.strerror}.")
            self._unentered.add(folder.rstrip("/"))
            return []
        if folder and ("pyvenv.cfg" in entries or "conda-meta" in entries):
            self.skipped_folders.append(folder.rstrip("/"))
            self._unentered.add(folder.rstrip("/"))
            return []
        if folder and not entries:  # as a submodule is, until it is fetched
            self._unentered.add(folder.rstrip("/"))
        if ".gitignore" in entries and entries[".gitignore"].is_file(follow_symlinks=False):
            self._ignores[folder] = patterns((self.read(f"{folder}.gitignore") or "").splitlines())
        inner = []
        for name, entry in entries.items():
            path = folder + name
            if entry.is_dir(follow_symlinks=False):
                if name in _NEVER_ENTERED or self.is_ignored(f"{path}/"):
                    self._unentered.add(path)
                    if name not in (".git", "__pycache__"):
                        self.skipped_folders.append(path)
                else:
                    self.folders.add(path)
                    inner.append(f"{path}/")
            elif name.startswith("._"):  # Finder's notes on the file of that name
                continue
            elif entry.is_file(follow_symlinks=False) and (
                path in self._committed or not self.is_ignored(path)
            ):
                self.paths[path] = entry.stat().st_size
            else:
                self._unentered.add(path)
                is_file = entry.is_file(follow_symlinks=False)
                self.skipped_files[path] = "git-ignored" if is_file else "a link or a special file"
        return inner

    def is_ignored(self, path: str) -> bool:
        for folder, spec in reversed(self._ignores.items()):
            if path.startswith(folder):
                verdict = spec.check_file(path.removeprefix(folder)).include
                if verdict is not None:
                    return verdict
        return False

    def exists(self, path: str) -> bool | None:
        """None for a path outside the project, behind a link, or that a build may make."""
        path = posixpath.normpath(path)
        if path in self.paths or path in self.folders or path in self._unentered:
            return True
        if path.startswith(("/", "../")) or path == ".." or len(path) > 1000:
            return None
        hidden = any(str(parent) in self._unentered for parent in PurePosixPath(path).parents)
        return None if hidden or self.is_ignored(path) or self.is_ignored(f"{path}/") else False

    def ending_in(self, path: str) -> list[str]:
        """The files and folders whose last parts are the path."""
        alike = self.by_name.get(posixpath.basename(path), [])
        return [own for own in alike if f"/{own}".endswith(f"/{path}")]

    def find(self, path: str, bases: Iterable[str]) -> bool | None:
        """As `exists`, for a path that may start in any of the bases or leave out its start."""
        verdicts = {self.exists(posixpath.join(base, path)) for base in bases}
        if True in verdicts or self.ending_in(path.rstrip("/")):
            return True
        return None if None in verdicts else False

    def read(self, path: str) -> str | None:
        try:
            return read_text(self.root / path)
        except LedgerError as error:
            self.cannot_read(path, error.message.removeprefix(f"{self.root / path}: "))
            return None

    def cannot_read(self, path: str, cause: str) -> None:
        message = f"{path} was not checked: {cause}"
        if not self.is_excluded(path):
            self.unreadable.append(
                Problem("unreadable-file", "unchecked", message, file=path, line=1)
            )

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """Files and folders, by their last part."""
        found = defaultdict(list)
        for path in (*self.paths, *sorted(self.folders)):
            found[posixpath.basename(path)].append(path)
        return dict(found)

    @cached_property
    def names(self) -> set[str]:
        """Of files and folders, without their endings."""
        return {posixpath.basename(path).partition(".")[0] for path in (*self.paths, *self.folders)}

    @cached_property
    def names_besides_pages(self) -> set[str]:
        """A page may be named after what the project has lost, or after another project."""
        paths = (path for path in (*self.paths, *self.folders) if not path.endswith(_PROSE))
        return {posixpath.basename(path).partition(".")[0] for path in paths}

    @cached_property
    def build_scripts(self) -> set[str]:
        """The names of files that makefiles, shell scripts and workflows mention."""
        return self._words(filter(_BUILD_SCRIPT.search, self.paths), r"[\w.-]+")

    @cached_property
    def words_outside_python(self) -> set[str]:
        """Of scripts, templates and configuration, which may define what Python does not."""
        paths = list(filter(_is_other_source, self.paths))
        return self._words(paths) | self._words(paths, r"(?m)^ *(\w+-[\w-]+) *[=:]")

    @cached_property
    def words_that_run(self) -> set[str]:
        """Of those, the words of programs, and the variables that configuration expands."""
        others = {path for path in self.paths if _is_other_source(path)}
        settings = set(filter(_SETTINGS.search, others))
        return self._words(others - settings) | self._words(settings, r"\$\{?(?:env:)?(\w+)")

    @cached_property
    def _tests(self) -> list[str]:
        python = (path for path in self.paths if path.endswith(".py"))
        return [path for path in python if is_test(path) or not is_own(path)]

    @cached_property
    def words_in_tests(self) -> set[str]:
        return self._words(self._tests)

    @cached_property
    def defined_in_tests(self) -> set[str]:
        """Their fakes, fixtures and helpers."""
        return self._words(self._tests, r"(?m)^(?:class|def|async def) (\w+)")

    def texts(self, paths: Iterable[str], most_bytes: int = 2**18) -> Iterator[tuple[str, str]]:
        """Of the smallest, as far as they are readable and worth searching."""
        room = _MAX_SEARCHED_BYTES
        for path in sorted(paths, key=lambda own: (self.paths[own], own)):
            room -= self.paths[path]
            if room > 0 and self.paths[path] < most_bytes:
                with suppress(LedgerError):
                    if not _BASELINE.match(text := read_text(self.root / path)):
                        yield path, text

    def _words(self, paths: Iterable[str], form: str = _WORD) -> set[str]:
        return {word for _, text in self.texts(paths) for word in re.findall(form, text)}
