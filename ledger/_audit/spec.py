"""The audit file, and what is audited where there is none."""

import glob
import hashlib
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import msgspec

from ledger._analysis.requirements import Requirement
from ledger._audit.acceptances import Acceptance
from ledger._audit.carried import listed_pages, unchecked_files
from ledger._audit.write_ups.pages import speaks_to_a_ledger
from ledger._core.acceptor import LITTER
from ledger._core.manifest import MANIFEST, SIGNATURE, Manifest, unverified
from ledger._core.record import MAX_SEGMENT_BYTES
from ledger._doccheck.settings import DocsSettings
from ledger._model.problems import Problem
from ledger._store import segments
from ledger._store.bundle_files import sha256_of
from ledger._store.location import LedgerFolder, has_manifest, is_url, open_folder
from ledger._util.arguments import PathLike
from ledger._util.errors import LedgerError, within
from ledger._util.paths import relative_name, without_litter
from ledger._util.settings_files import read_toml
from ledger._util.words import excerpt

Seconds = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
Files = Annotated[list[str], msgspec.Meta(min_length=1)]
_Need = Annotated[str, msgspec.Meta(pattern=r"^(?:(?:env|python):\w+|\w[\w.+-]*)\Z")]
_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__")
# Hidden folders whose pages a code host shows.
_SHOWN = (".github", ".gitlab")
_PAGES = (".md", ".markdown", ".mdx", ".qmd", ".rmd")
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
    accept: list[Acceptance] = []


@dataclass
class Plan:
    """One audit, with every path resolved. `file` is None where the defaults apply."""

    file: Path | None
    spec: Spec
    ledger: LedgerFolder | None
    write_ups: dict[str, Path]
    project: Path | None
    # What a bundle asks for that a replication cannot do.
    problems: list[Problem] = field(default_factory=list)
    # The SHA-256 of each file of a bundle that was read, unverified, to make this plan.
    taken_from: dict[str, str] = field(default_factory=dict)
    # The write-ups that an audit file lists, each of which must bind something.
    listed: frozenset[str] = frozenset()

    @property
    def folder(self) -> Path:
        return self.file.parent if self.file else Path()


def shown(path: Path) -> str:
    return relative_name(path)


def matching_files(folder: Path, patterns: Sequence[str]) -> list[Path]:
    found: list[Path] = []
    for pattern in patterns:
        names = (
            [pattern]
            if (folder / pattern).is_file()
            else sorted(
                Path(name).as_posix()
                for name in glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
                if not LITTER.fullmatch(Path(name).name)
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
        if "pyvenv.cfg" in files or SIGNATURE in files:
            folders.clear()
        folders[:] = sorted(
            folder_name
            for folder_name in folders
            if (folder_name[0] != "." or folder_name in _SHOWN) and folder_name not in _NOT_SEARCHED
        )
        for path in without_litter(Path(root, name) for name in files):
            if path.suffix.lower() in _PAGES and path.is_file():
                yield from [path] * speaks_to_a_ledger(path)


def _audit_files_in(root: Path) -> list[Path]:
    patterns = ("audit.toml", "audits/*.toml", "audits/*/audit.toml")
    return without_litter(path for pattern in patterns for path in root.glob(pattern))


def _of_other_ledgers(root: Path, own: LedgerFolder) -> set[Path]:
    """The pages that the audit files under `root` hold to other ledgers."""
    pages: set[Path] = set()
    for file in _audit_files_in(root):
        with suppress(LedgerError):
            spec, folder = read_toml(file, Spec), file.parent
            ledger = folder / (spec.ledger or "evals.ledger")
            if not ledger.exists() or ledger.resolve() == Path(own.name).resolve():
                continue
            if spec.write_ups is not None:
                pages.update(matching_files(folder, spec.write_ups))
            elif file.name == "audit.toml" and folder != root:
                pages.update(bound_pages(folder))
    return {path.resolve() for path in pages}


def audit_files(spec: PathLike | None) -> list[Path]:
    if spec is None:
        return _audit_files_in(Path())
    path = Path(spec)
    named = (
        path,
        path / "audit.toml",
        Path("audits", f"{spec}.toml"),
        "audits" / path / "audit.toml",
    )
    if path.suffix.lower() in _PAGES:
        message = f"{path} is a page. `ledger audit` finds it by itself, or through an audit file."
        raise LedgerError("bad-option", message)
    if found := next((path for path in named if path.is_file()), None):
        return [found]
    hint = " For a ledger, use --ledger." if segments.is_ledger(path) else ""
    raise LedgerError("unreadable-input", f"There is no audit file at {path}.{hint}")


def plan_of(file: Path, ledger: PathLike | None) -> Plan:
    spec, folder = read_toml(file, Spec), file.parent
    with within(file):
        for text in spec.require:
            Requirement.parse(text)
        for guard in spec.guard:
            if both := {*matching_files(folder, guard.rejects)} & {
                *matching_files(folder, guard.accepts)
            }:
                raise LedgerError("bad-option", f"{min(both)} is to be both rejected and accepted.")
        listed = None if spec.write_ups is None else matching_files(folder, spec.write_ups)
    root = next(
        (path.parent for path in file.absolute().parents[:2] if path.name == "audits"), folder
    )
    if ledger is None and spec.ledger is not None:
        ledger = folder / spec.ledger
    elif ledger is None and segments.is_ledger(folder / "evals.ledger"):
        ledger = folder / "evals.ledger"
    of_a_ledger = spec.write_ups or spec.require or spec.accept
    needs_ledger = of_a_ledger or not (spec.project or spec.docs or spec.guard)
    found = open_folder(ledger) if needs_ledger or _has_ledger(ledger) else None
    names = frozenset(map(shown, listed or ()))
    if listed is None and found:
        taken = _of_other_ledgers(root, found)
        pages = bound_pages(folder if file.name == "audit.toml" else root)
        listed = [path for path in pages if path.resolve() not in taken]
    project = folder / spec.project if spec.project else root if spec.docs else None
    return Plan(
        file, spec, found, {shown(path): path for path in listed or ()}, project, listed=names
    )


def _has_ledger(named: PathLike | None) -> bool:
    return named is not None or bool(os.environ.get("LEDGER_DIR")) or segments.locate(None).exists()


def default_plan(ledger: PathLike | None) -> Plan:
    pages = {shown(path): path for path in bound_pages(Path())}
    is_project = any(Path(name).is_file() for name in _PYTHON_PROJECT)
    needs_ledger = pages or not is_project
    found = open_folder(ledger) if needs_ledger or _has_ledger(ledger) else None
    return Plan(None, Spec(), found, pages, Path() if is_project else None)


def plan_for_ledger(spec: PathLike | None, ledger: PathLike | None) -> Plan:
    """The one audit that is about a ledger: `spec`, or the audit file here that names it."""
    if spec is not None:
        plan = plan_of(audit_files(spec)[0], ledger)
        plan.ledger = plan.ledger or open_folder(ledger)
        return plan
    source, files = open_folder(ledger), audit_files(None)
    own = []
    for file in files:
        try:
            plan = plan_of(file, None)
        except LedgerError as error:
            # It names no ledger, and there is none at the default place: it may mean this one.
            if error.code != "no-ledger":
                raise
            plan = plan_of(file, source)
        if plan.ledger and plan.ledger.folder.resolve() == source.folder.resolve():
            own.append(plan)
    # Another file may point at it, to check a page that quotes it. That is not its own audit.
    home = source.folder.resolve().parent
    unnamed = [plan for plan in own if not plan.spec.ledger]
    if any(plan.file and plan.file.resolve().parent == home for plan in unnamed):
        own = unnamed
    if len(own) > 1:
        names = ", ".join(shown(plan.file) for plan in own if plan.file)
        message = f"Several audit files are about this ledger: {names}. Name one with --audit."
        raise LedgerError("bad-option", message)
    pages = {} if files else {shown(path): path for path in bound_pages(Path())}
    return own[0] if own else Plan(None, Spec(), source, pages, None)


def names_a_bundle(spec: PathLike) -> bool:
    from ledger._store.archive import is_archive

    path = Path(spec)
    return is_url(spec) or (path.is_file() and is_archive(path)) or has_manifest(path)


def bundle_plan(source: LedgerFolder) -> Plan:
    """A bundle's own audit. Its files count only once the manifest that lists them has verified."""
    plan, folder = Plan(None, Spec(), source, {}, None), source.folder
    manifest = Manifest("", {})
    data = segments.read_start(folder / MANIFEST, MAX_SEGMENT_BYTES) or b""
    if source.is_bundle:
        plan.taken_from[MANIFEST] = hashlib.sha256(data).hexdigest()
    with suppress(ValueError):
        manifest = unverified(data)
    listed = [name for name in manifest.write_ups if name in manifest.files]
    plan.write_ups = {name: folder / name for name in listed}
    if manifest.audit in manifest.files:
        _add_audit_file(plan, manifest, folder)
    plan.problems += unchecked_files(folder, manifest, plan.write_ups)
    return plan


def _add_audit_file(plan: Plan, manifest: Manifest, folder: Path) -> None:
    assert manifest.audit
    plan.taken_from[manifest.audit] = sha256_of(folder / manifest.audit) or ""
    if not plan.taken_from[manifest.audit]:
        return
    try:
        stated = read_toml(folder / manifest.audit, Spec)
        for text in stated.require:
            Requirement.parse(text)
    except LedgerError as error:
        message = str(error).replace(f"{folder}/", "")
        plan.problems.append(Problem("bad-audit-file", "error", message, file=manifest.audit))
        return
    listed, absent = listed_pages(manifest, stated.write_ups or ())
    plan.write_ups |= {name: folder / name for name in listed}
    plan.listed = frozenset(listed)
    plan.problems += absent
    required = [name for name in stated.required if not name.startswith("docs")]
    plan.spec = Spec(
        write_ups=stated.write_ups, require=stated.require, required=required, accept=stated.accept
    )
    if stated.project or stated.docs or stated.guard:
        message = "The audit file also checks a project's docs or guards, which no bundle holds."
        plan.problems.append(Problem("not-in-bundle", "warning", message, file=manifest.audit))
