"""A suite: items, and for each shape how they are put to a model and how replies are read."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ledger._formats.json_stream import loads
from ledger._formats.log import UnreadableError, reading
from ledger._formats.suites.file import JudgeFile, ShapeFile, SuiteFile, SuiteItem
from ledger._formats.suites.items import read_items
from ledger._formats.suites.names import SHIPPED_SUITES
from ledger._formats.suites.rubric import Rubric
from ledger._formats.suites.templates import fill
from ledger._model.bodies import ESCALATE, GROUP_TAG, Prompt, Rule, Scorer, ShapeRules
from ledger._model.storable import storable
from ledger._model.values import encode, encode_sorted
from ledger._scoring.choosing import own_scorer
from ledger._util.arguments import PathLike, several
from ledger._util.errors import LedgerError
from ledger._util.paths import is_same, without_litter
from ledger._util.settings_files import read_text, read_toml
from ledger._util.words import excerpt

SHIPPED = Path(__file__).parent / "shipped"
HIDDEN = ("expected", "rationale", "answerable")
_DEFAULT_SYSTEM = (
    'Reply with JSON only: {"answer": <your answer>, "confidence": <0 to 1>}. If the question '
    'cannot be answered from what you know or are given, the answer is "ESCALATE".'
)


class Shape(msgspec.Struct):
    system: str
    user: str
    rules: ShapeRules
    labels: list[str] | None
    answer_schema: Any


@dataclass
class Suite:
    name: str
    items: list[SuiteItem]
    shapes: dict[str, Shape]
    slots: dict[str, str]
    settings: dict[str, Any]
    judge: JudgeFile | None

    @property
    def sha256(self) -> str:
        """Of what its files say is sent or scored, however they are laid out or saved.

        Predictions and audits name it, so it is the same in every release.
        """
        accepted = [(item.id, item.accepted) for item in self.items if item.accepted]
        if not accepted:
            return self.first_sha256
        return hashlib.sha256(encode_sorted((self.first_sha256, accepted))).hexdigest()

    @cached_property
    def first_sha256(self) -> str:
        """As the first release took it: with its own defaults, and without accepted answers."""
        shapes = {
            name: replace(shape, rules=_as_first_version(shape.rules))
            for name, shape in self.shapes.items()
        }
        judge = self.judge
        if judge and (rubric := self.rubric(1)):
            judge = replace(judge, prompt=rubric.template, grades=rubric.grades)
        digest = hashlib.sha256()
        digest.update(
            encode_sorted(msgspec.to_builtins((shapes, self.slots, self.settings, judge)))
        )
        for item in self.items:
            digest.update(encode_sorted((item.id, item.input, item.expected, item.tags)))
            if judge and "{rationale}" in (judge.prompt or ""):
                digest.update(encode(item.rationale))
        return digest.hexdigest()

    def rubric(self, version: int = 2) -> Rubric | None:
        return Rubric.of(self.judge, version) if self.judge else None

    def values(self, item: SuiteItem) -> dict[str, Any]:
        members = item.input if isinstance(item.input, dict) else {}
        return {"input": item.input, **self.slots, **members}

    def prompt(self, item: SuiteItem, repeat: int) -> Prompt:
        shape, values = self.shapes[item.shape], self.values(item)
        texts = {"system": fill(shape.system, values), "user": fill(shape.user, values)}
        messages = [{"role": role, "content": text} for role, text in texts.items() if text]
        return Prompt(
            item.id,
            repeat,
            item.input,
            item.expected,
            shape.labels,
            messages,
            tags=item.tags,
            accepted=item.accepted,
        )

    def reply_schema(self, shape: str) -> dict[str, Any]:
        own = self.shapes[shape]
        answer: dict[str, Any] = {"type": "string"}
        if own.answer_schema is not None:
            answer = {"anyOf": [own.answer_schema, {"type": "string", "enum": [ESCALATE]}]}
        elif own.labels:
            answer["enum"] = [*own.labels, ESCALATE]
        # Not every server enforces a minimum and a maximum, but all enforce a list.
        confidence = {"type": "number", "enum": [tenths / 10 for tenths in range(11)]}
        return {
            "type": "object",
            "properties": {"answer": answer, "confidence": confidence},
            "required": ["answer", "confidence"],
            "additionalProperties": False,
        }

    def scorer(self) -> Scorer:
        first = next(iter(self.shapes.values())).rules
        others = {name: shape.rules for name, shape in self.shapes.items() if shape.rules != first}
        scorer = Scorer("answer", first.matcher, first.parser, others)
        if self.judge and (rubric := self.rubric()):
            args = {"grades": rubric.grades, "shapes": self.judge.shapes}
            scorer.judge = Rule(rubric.role, rubric.version, args)
        return scorer

    def first(self, limit: int | None, *, whole_groups: bool) -> list[SuiteItem]:
        """The first items, taken from each shape in turn and then put back in order.

        With `whole_groups` an item brings the rest of its group, which may pass the limit.
        """

        def unit(item: SuiteItem) -> tuple[str | None, str]:
            group = item.tags.get(GROUP_TAG) if whole_groups else None
            return group, "" if group else item.id

        by_shape = (
            dict.fromkeys(unit(item) for item in self.items if item.shape == shape)
            for shape in self.shapes
        )
        turns = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*by_shape))))
        sizes, chosen, taken = Counter(map(unit, self.items)), set(), 0
        for turn in turns:
            if limit is not None and taken >= limit:
                break
            chosen.add(turn)
            taken += sizes[turn]
        return [item for item in self.items if unit(item) in chosen]


def _as_first_version(rules: ShapeRules) -> ShapeRules:
    return ShapeRules(replace(rules.parser, version=1), replace(rules.matcher, version=1))


def shipped_names() -> list[str]:
    return sorted(SHIPPED_SUITES)


def shipped_file(source: PathLike) -> Path | None:
    """Of a shipped suite's name, or of that of one of its versions, as in `escalation@1`."""
    for name, versions in SHIPPED_SUITES.items():
        if source in (name, f"{name}@{len(versions)}"):
            return SHIPPED / name / "suite.toml"
        for number in range(1, len(versions)):
            if source == f"{name}@{number}":
                return SHIPPED / name / f"suite-{number}.toml"
    return None


def earlier_versions(source: PathLike) -> dict[str, str]:
    """The name and digest of all else that a shipped suite's bare name once meant, latest first.

    They differ from it only in their prompts.
    """
    versions = SHIPPED_SUITES.get(source, ()) if isinstance(source, str) else ()
    numbers = range(len(versions) - 1, 0, -1)
    return {f"{source}@{number}": versions[number - 1].suite for number in numbers}


def load_suite(source: PathLike) -> Suite:
    """`source` is a shipped suite's name, a suite file, its folder, or just a file of items."""
    path = shipped_file(source) or Path(source)
    path = path / "suite.toml" if path.is_dir() else path
    if not path.is_file():
        message = f"There is no suite at {path}. Shipped suites: {', '.join(shipped_names())}."
        raise LedgerError("unreadable-input", message)
    if path.suffix.lower() != ".toml":
        return _assemble(SuiteFile(path.name, path.stem), path, [path])
    file = read_toml(path, SuiteFile)
    paths = []
    for pattern in several(file.items):
        named = _inside(path, pattern)
        paths += [named] if named.exists() else without_litter(path.parent.glob(pattern)) or [named]
    names = [found.relative_to(path.parent) for found in dict.fromkeys(paths)]
    return _assemble(file, path, [_inside(path, name) for name in names])


def _unusable(path: Path, cause: str) -> LedgerError:
    return UnreadableError(cause).in_file(path)


def _inside(suite_file: Path, name: PathLike) -> Path:
    """A stranger's suite must not be able to send the user's other files to a model."""
    path = suite_file.parent / name
    if (
        "\0" in str(name)
        or Path(name).is_absolute()
        or not path.resolve().is_relative_to(suite_file.parent.resolve())
    ):
        cause = f"{excerpt(str(name))} must be a relative path within its folder"
        raise _unusable(suite_file, cause)
    return path


def _assemble(file: SuiteFile, path: Path, item_files: list[Path]) -> Suite:
    items = [item for held_in in item_files for item in read_items(held_in)]
    if not items:
        raise _unusable(path, "it names no file of items")
    shapes = {}
    for first in {item.shape: item for item in reversed(items)}.values():
        if file.shapes and first.shape not in file.shapes and file.default == ShapeFile():
            message = f"{first.file} line {first.line}: {path} has no shape {excerpt(first.shape)}."
            raise LedgerError("unreadable-input", message)
        shapes[first.shape] = _shape(file, file.shapes.get(first.shape, ShapeFile()), path)
    judge = file.judge
    try:
        settings = storable(file.settings)
        storable(judge.settings if judge else {})
    except ValueError as error:
        raise _unusable(path, f"a setting cannot be used: {error}") from None
    if any(is_same(_inside(path, name), own) for name in file.slots.values() for own in item_files):
        raise LedgerError("bad-suite", f"{path}: a slot would show the items, answers and all.")
    slots = {name: read_text(_inside(path, filler)).strip() for name, filler in file.slots.items()}
    name = file.name or (path.resolve().parent.name if path.stem == "suite" else path.stem)
    return Suite(name, items, dict(sorted(shapes.items())), slots, settings, judge)


def _shape(file: SuiteFile, own: ShapeFile, path: Path) -> Shape:
    def chosen(name: str) -> Any:
        return getattr(file.default, name) if getattr(own, name) is None else getattr(own, name)

    holder = own if (own.system, own.system_file) != (None, None) else file.default
    if holder.system is not None and holder.system_file:
        raise _unusable(path, "give system or system_file, not both")
    system = read_text(_inside(path, holder.system_file)) if holder.system_file else holder.system
    # A shape with a parser or matcher of its own does not inherit the default one's argument.
    pattern = own.pattern if own.parser not in (None, "pattern") else chosen("pattern")
    tolerance = own.tolerance if own.matcher == "exact" else chosen("tolerance")
    parser = (own.parser if own.pattern else chosen("parser")) or "auto"
    matcher = chosen("matcher") or "normalised"
    try:
        scorer = own_scorer(parser, matcher, file.abstain, pattern=pattern, tolerance=tolerance)
    except LedgerError as error:
        raise LedgerError(error.code, f"{path}: {error.message}") from None
    assert scorer.parser
    schema = None
    if name := chosen("schema_file"):
        with reading(path.parent / name):
            schema = loads(read_text(_inside(path, name)))
    return Shape(
        _DEFAULT_SYSTEM if system is None else system.strip(),
        chosen("user") or "{input}",
        ShapeRules(scorer.parser, scorer.matcher),
        chosen("labels"),
        schema,
    )
