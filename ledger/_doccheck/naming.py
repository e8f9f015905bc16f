"""The name under which each of a project's Python files is imported."""

import re
from collections import Counter
from collections.abc import Iterable

from ledger._doccheck.files import Files

SAMPLE_FOLDER = re.compile(r"(?:docs?|docs_src|examples?(?:_\w+)?|samples|demo)/")
_IMPORT = re.compile(r"^[ \t]*(?:from|import) (\w+)\.?(\w*)", re.MULTILINE)


class Naming:
    def __init__(self, files: Files, texts: Iterable[str]) -> None:
        self._files = files
        imports = [pair for text in texts for pair in _IMPORT.findall(text)]
        self._pairs, self._tops = set(imports), Counter(top for top, _ in imports)

    def of(self, path: str) -> str:
        parts = path.removesuffix(".py").split("/")
        start = 0 if SAMPLE_FOLDER.match(path) else self._start(parts)
        return ".".join(parts[start:]).removesuffix(".__init__")

    def _start(self, parts: list[str]) -> int:
        packages = [
            depth
            for depth in range(len(parts) - 1)
            if "/".join([*parts[: depth + 1], "__init__.py"]) in self._files.paths
        ]
        roots = [
            depth + 1
            for depth, part in enumerate(parts[:-1])
            if part == "src" or (part == "lib" and not depth)
        ]
        start = min(packages[:1] + roots[:1], default=0)
        # A folder without `__init__.py` is a package too, if the project imports from it.
        wider = (
            depth
            for depth in range(start)
            if (parts[depth], parts[depth + 1]) in self._pairs
            and self._tops[parts[depth]] > self._tops[parts[start]]
        )
        return next(wider, start)
