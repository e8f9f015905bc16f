"""What the project's packaging declares: its names, programs and extras."""

import ast
import configparser
import posixpath
import re
from typing import Any

from ledger._doccheck.files import is_own, is_test
from ledger._doccheck.source import Codebase, Module, keyword, last_name
from ledger._doccheck.values import text_of, value_of
from ledger._util.settings_files import parse_toml

_ENTRY_POINT = re.compile(r"^\s*([\w.-]+)\s*=\s*([\w.]+\s*:\s*[\w.]+)", re.MULTILINE)
_SCRIPT_TABLES = (
    "project.scripts",
    "project.gui-scripts",
    "tool.poetry.scripts",
    "tool.flit.scripts",
)
_EXTRA_TABLES = ("project.optional-dependencies", "tool.poetry.extras")
_GROUP_TABLES = ("dependency-groups", "tool.poetry.group", "tool.pdm.dev-dependencies")


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _table(settings: Any, path: str) -> dict[str, Any]:
    for key in path.split("."):
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings if isinstance(settings, dict) else {}


class Packaging:
    """Of every package in the repository, by its folder."""

    def __init__(self, source: Codebase) -> None:
        self._source, self._files = source, source.files
        self._scripts: list[str] = []
        self.folders: dict[str, str] = {}
        # "*" stands for extras that are computed.
        self.extras: dict[str, set[str]] = {}
        # The extras and groups of examples that are packages of their own.
        self.of_examples: set[str] = set()
        self.groups = {"dev", "main"}
        modules = {module.path: module for module in source.modules.values()}
        for path in sorted(self._files.paths, key=lambda path: -path.count("/")):
            folder, name = posixpath.split(path)
            is_sample = re.search(r"(?:^|/)(?:examples?|samples|templates?|docs)/|\{\{", path)
            if not is_own(path) or is_test(path):
                continue
            if is_sample:
                if name == "pyproject.toml":
                    self.of_examples.update(
                        re.findall(r"(?m)^([\w-]+) *= *\[", self._files.read(path) or "")
                    )
            elif name == "pyproject.toml":
                self._pyproject(path, folder)
            elif name == "setup.cfg":
                self._setup_cfg(path, folder)
            elif name == "setup.py" and path in modules:
                self._setup_py(modules[path], folder)
        # Each installed name, with its `module:function`.
        self.entry_points = {
            name: "".join(target.split())
            for name, target in _ENTRY_POINT.findall("\n".join(self._scripts))
        }

    def _declare(self, folder: str, name: object, extras: Any) -> None:
        self.extras.setdefault(folder, set()).update(normalised(str(own)) for own in extras)
        if isinstance(name, str) and name:
            self.folders[normalised(name)] = folder

    def _pyproject(self, path: str, folder: str) -> None:
        try:
            settings = parse_toml(self._files.read(path) or "")
        except ValueError as error:
            self._files.cannot_read(path, f"{error}.")
            self._declare(folder, None, "*")
            return
        for table in _SCRIPT_TABLES:
            self._scripts += [f"{name}={own}" for name, own in _table(settings, table).items()]
        self.groups.update(
            normalised(own) for table in _GROUP_TABLES for own in _table(settings, table)
        )
        project = _table(settings, "project") or _table(settings, "tool.poetry")
        extras = [own for table in _EXTRA_TABLES for own in _table(settings, table)]
        is_computed = "optional-dependencies" in str(
            project.get("dynamic")
        ) or "metadata" in _table(settings, "tool.flit")
        if project:
            self._declare(folder, project.get("name"), extras + ["*"] * is_computed)

    def _setup_cfg(self, path: str, folder: str) -> None:
        sections = configparser.ConfigParser(interpolation=None)
        try:
            sections.read_string(self._files.read(path) or "")
        except configparser.Error:
            self._declare(folder, None, "*")
            return
        for prefix in ("options.", ""):  # setuptools, then pbr
            self._scripts.append(
                sections.get(f"{prefix}entry_points", "console_scripts", fallback="")
            )
        tables = filter(sections.has_section, ("options.extras_require", "extras"))
        extras = [name for table in tables for name in sections.options(table)]
        if extras or sections.has_option("metadata", "name"):
            self._declare(folder, sections.get("metadata", "name", fallback=None), extras)

    def _setup_py(self, setup: Module, folder: str) -> None:
        source = self._source
        for node in ast.walk(setup.tree) if setup.tree else []:
            given: list[ast.expr | None] = [keyword(node, "console_scripts")]
            if isinstance(node, ast.Dict):
                pairs = zip(node.keys, node.values, strict=True)
                given = [own for key, own in pairs if text_of(key, source) == "console_scripts"]
            for scripts in (value_of(expression, source) for expression in given):
                self._scripts += map(
                    str, scripts if isinstance(scripts, list | tuple) else [scripts]
                )
            if sections := text_of(keyword(node, "entry_points"), source):
                self._scripts.append(sections.partition("[console_scripts]")[2].partition("[")[0])
            if isinstance(node, ast.Call) and last_name(node) == "setup":
                extras = keyword(node, "extras_require")
                names = setup.strings if "extras" in setup.text else set()
                if isinstance(extras, ast.Dict):
                    names = {text_of(key, source) or "*" for key in extras.keys}
                elif isinstance(source.follow(extras), ast.Call | ast.DictComp):
                    names = {"*"}
                name = text_of(keyword(node, "name"), source) or self._only_package(folder)
                self._declare(folder, name, names)

    def _only_package(self, folder: str) -> str | None:
        names = {
            name
            for name, module in self._source.modules.items()
            if module.path == posixpath.join(folder, name, "__init__.py") and not module.is_sample
        }
        return names.pop() if len(names) == 1 else None
