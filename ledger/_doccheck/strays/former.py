"""Whether an earlier version of the project declared a stray, which is then no other project's."""

import posixpath
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from ledger._doccheck.findings import Place
from ledger._doccheck.git_history import MAX_LINE, History, Version
from ledger._doccheck.strays.mentions import Kind

# How a line declares a name, the surest way first. Parsing every version would take too long.
_IN_PYTHON = {
    "defined": re.compile(r"^\s*(?:async )?(?:def|class) (\w+)"),
    "field": re.compile(r"^(?:\s*self\.|\s*(?=[A-Z_\d]+ |\w+: \S)|(?=\w+ ?=))(\w+) ?[:=]"),
    "quoted": re.compile(r"""["'/](-{0,2}[A-Za-z_][\w-]*(?:\.[a-z]{2,5})?)(?=["']|/-)"""),
    "assigned": re.compile(r"^\s+(\w+)(?:=.*,| = [\w.]*[A-Z]\w*\(.*|,)$"),
}
_IN_SETTINGS = {"key": re.compile(r"^\s*([\w-]+):(?: |$)")}
_PROGRAM = re.compile(r"""^[\s"']*([\w.-]+)["']? *= *["']?[\w.]+:[\w.]+[\s"',]*$""")
_PARAMETER = re.compile(r"[(,] ?\*{0,2}(\w+)(?=[:=,)])")
_WAYS = ("program", *_IN_PYTHON, *_IN_SETTINGS)
_MAX_ALIKE, _SEVERAL = 100, 3


@dataclass(frozen=True)
class Once:
    way: str
    version: Version


def _declared(line: str, path: str) -> Iterator[tuple[str, str]]:
    """Each name with the way in which the line declares it."""
    start = line.lstrip()
    if not start.startswith(("#", ">>>")):
        forms = _IN_PYTHON if path.endswith(".py") else _IN_SETTINGS
        for way, form in () if posixpath.basename(path) == "setup.py" else forms.items():
            yield from ((way, name) for name in form.findall(line))
        yield from (("program", name) for name in _PROGRAM.findall(line))
        if start.startswith(("def ", "async def ")):
            yield from (("field", name) for name in _PARAMETER.findall(line))


class Former:
    def __init__(self, history: History, outside_packages: set[str]) -> None:
        self._history = history
        self._dependencies = outside_packages - sys.stdlib_module_names
        removals = Counter(
            version.replaced for path, version in history.gone_paths.items() if path.endswith(".py")
        )
        # The ages of the commits that put a dependency in the place of several modules.
        self._extractions = {
            age
            for age in map(history.imports.get, self._dependencies)
            if age is not None and removals[age] >= _SEVERAL
        }

    @cached_property
    def _names(self) -> dict[str, dict[str, Version]]:
        """By each way: the names that no present line declares in it."""
        found: dict[str, dict[str, Version]] = {way: {} for way in _WAYS}
        for line, version in self._history.gone.items():
            for way, name in _declared(line, version.path):
                found[way].setdefault(name, version)
        for path, lines in self._history.sources.items() if self._history.gone else ():
            for line in lines:
                for way, name in _declared(line[:MAX_LINE], path):
                    found[way].pop(name, None)
        return found

    @cached_property
    def _paths(self) -> dict[str, dict[str, Version]]:
        """Files and folders, by their last part."""
        found: dict[str, dict[str, Version]] = defaultdict(dict)
        for path, version in self._history.gone_paths.items():
            for own in (path, *map(str, PurePosixPath(path).parents[:-1])):
                found[posixpath.basename(own)].setdefault(own, version)
        return found

    def of(self, name: str, kind: Kind, place: Place) -> Once | None:
        """The surest way in which the project had it while the line was on the page.

        A line that was written after the name had gone means something else by it.
        """
        for way, version in self._ways(name, kind):
            if self._history.is_older(place, version):
                return None if kind != "file" and self._was_moved(version) else Once(way, version)
        return None

    def _was_moved(self, version: Version) -> bool:
        """Whether it may have become part of a dependency, which then still has its names."""
        is_of_dependency = not self._dependencies.isdisjoint(version.path.split("/")[:-1])
        is_gone = version.path in self._history.gone_paths
        return version.replaced in self._extractions or (is_of_dependency and is_gone)

    def _ways(self, name: str, kind: Kind) -> Iterator[tuple[str, Version]]:
        if kind == "file":
            path, name = name.rstrip("/"), posixpath.basename(name.rstrip("/"))
            for own, version in islice(self._paths.get(name, {}).items(), _MAX_ALIKE):
                if f"/{own}".endswith(f"/{path}"):
                    yield "file" if own == path else "file_within", version
        for way, names in self._names.items():
            if name in names and (kind != "file" or "." in name):
                yield way, names[name]
        # Options, commands and variables are also made of parameters, functions and fields.
        spelled = name.lstrip("-").replace("-", "_").lower()
        spellings = [spelled, *spelled.split("_", 1)[1:] * (kind == "variable")]
        for names in map(self._names.__getitem__, ("defined", "field", "quoted")):
            for own in spellings if kind not in ("name", "file") or "-" in name else ():
                if own in names:
                    yield "respelled", names[own]
