"""The audit file, and what is audited where there is none."""

import glob
import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec

from ledger._problems import LedgerError, excerpt
from ledger._settings_files import read_toml
from ledger.analysis._requirements import Requirement
from ledger.audit.write_ups._pages import speaks_to_a_ledger
from ledger.chain import _store
from ledger.chain._store import PathLike
from ledger.documentation._settings import DocsSettings

Seconds = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
Files = Annotated[list[str], msgspec.Meta(min_length=1)]
_Need = Annotated[str, msgspec.Meta(pattern=r"^(?:(?:env|python):\w+|\w[\w.+-]*)\Z")]
_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__")
_PYTHON_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg")


class Guard(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    command: str | list[str]
    rejects: Files
    accepts: Files
    # Programs, python:MODULE and env:VARIABLE. Stated even if empty, so that it is not forgotten.
    needs: list[_Need]
    reject_status: list[Annotated[int, msgspec.Meta(ge=1, le=255)]] = []
    timeout: Seconds = 60

    def __post_init__(self) -> None:
        if not (shlex.split(self.command) if isinstance(self.command, str) else self.command):
            raise ValueError("a guard needs a command")


class Spec(msgspec.Struct, forbid_unknown_fields=True):
    ledger: str | None = None
    write_ups: list[str] | None = None
    # Thresholds, as for --require.
    require: list[str] = []
    # Checks that fail if they find nothing to examine.
    required: list[str] = []
    project: str | None = None
    docs: DocsSettings | None = None
    guard: list[Guard] = []
    timeout: Seconds = 3600


@dataclass
class Plan:
    """One audit, with every path resolved. `file` is None where the defaults apply."""

    file: Path | None
    spec: Spec
    ledger: Path | None
    write_ups: dict[str, Path]
    project: Path | None

    @property
    def folder(self) -> Path:
        return self.file.parent if self.file else Path()


def shown(path: Path) -> str:
    try:
        return Path(os.path.relpath(path)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def matching_files(folder: Path, patterns: Sequence[str]) -> list[Path]:
    found: list[Path] = []
    for pattern in patterns:
        names = (
            [pattern]
            if (folder / pattern).is_file()
            else sorted(
                glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
            )
        )
        if not (files := [folder / name for name in names if (folder / name).is_file()]):
            raise LedgerError(
                "unreadable-input", f"No file in {folder} matches {excerpt(pattern)}."
            )
        found += files
    return list(dict.fromkeys(found))


def bound_pages(folder: Path) -> Iterator[Path]:
    """The Markdown under `folder` that has a comment for a ledger."""
    for root, folders, files in os.walk(folder):
        if "pyvenv.cfg" in files:
            folders.clear()
        folders[:] = sorted(one for one in folders if one[0] != "." and one not in _NOT_SEARCHED)
        for path in (Path(root, name) for name in sorted(files)):
            if path.suffix.lower() in (".md", ".markdown") and path.is_file():
                yield from [path] * speaks_to_a_ledger(path)


def audit_files(spec: PathLike | None) -> list[Path]:
    if spec is None:
        return sorted([*Path("audits").glob("*.toml"), *Path("audits").glob("*/audit.toml")])
    path = Path(spec)
    named = (
        path,
        path / "audit.toml",
        Path("audits", f"{spec}.toml"),
        "audits" / path / "audit.toml",
    )
    if found := next((one for one in named if one.is_file()), None):
        return [found]
    hint = " For a ledger, use --ledger." if _store.is_ledger(path) else ""
    raise LedgerError("unreadable-input", f"There is no audit file at {path}.{hint}")


def plan_of(file: Path, ledger: PathLike | None) -> Plan:
    spec, folder = read_toml(file, Spec), file.parent
    try:
        for text in spec.require:
            Requirement.parse(text)
        for guard in spec.guard:
            if both := {*matching_files(folder, guard.rejects)} & {
                *matching_files(folder, guard.accepts)
            }:
                raise LedgerError("bad-option", f"{min(both)} is to be both rejected and accepted.")
        listed = None if spec.write_ups is None else matching_files(folder, spec.write_ups)
    except LedgerError as error:
        raise LedgerError(error.code, f"{file}: {error}") from None
    root = next((one.parent for one in file.absolute().parents[:2] if one.name == "audits"), folder)
    if ledger is None and spec.ledger is not None:
        ledger = folder / spec.ledger
    elif ledger is None and _store.is_ledger(folder / "evals.ledger"):
        ledger = folder / "evals.ledger"
    needs_ledger = spec.write_ups or spec.require or not (spec.project or spec.docs or spec.guard)
    found = _store.existing_ledger(ledger) if needs_ledger or _has_ledger(ledger) else None
    if listed is None:
        listed = list(bound_pages(folder if file.name == "audit.toml" else root)) if found else []
    project = folder / spec.project if spec.project else root if spec.docs else None
    return Plan(file, spec, found, {shown(path): path for path in listed}, project)


def _has_ledger(named: PathLike | None) -> bool:
    return named is not None or bool(os.environ.get("LEDGER_DIR")) or _store.locate(None).exists()


def default_plan(ledger: PathLike | None) -> Plan:
    pages = {shown(path): path for path in bound_pages(Path())}
    is_project = any(Path(name).is_file() for name in _PYTHON_PROJECT)
    needs_ledger = pages or not is_project
    found = _store.existing_ledger(ledger) if needs_ledger or _has_ledger(ledger) else None
    return Plan(None, Spec(), found, pages, Path() if is_project else None)
