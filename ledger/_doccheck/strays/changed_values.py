"""The literals that have changed in lines of source which are otherwise the same."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from posixpath import basename

from ledger._doccheck.findings import Place
from ledger._doccheck.git_history import MAX_LINE, History, Version
from ledger._doccheck.statements import Stated, literal_value, matches
from ledger._doccheck.strays.declared import without_default
from ledger._doccheck.values import UNKNOWN

_LITERAL = re.compile(r"""("[^"]*"|'[^']*'|(?<![\w.])-?\d[\d_.e-]*|\bTrue\b|\bFalse\b)""")
_SETTING = re.compile(r"([\w-]+ *[:=] *)(\S+)")
# What stands before a value: `name = `, `name: int = `, `"name": ` or `"name", `.
_NAMED = re.compile(r"""([A-Za-z_][\w-]*)(?:: [^=,]+?|["']\]?)? *[=:,] *(?:Field\()?$""")
# What is declared with `default=`: a field or an option.
_DECLARED = re.compile(r"""^\s*(\w+)(?:: .*)? = |["']-{0,2}([A-Za-z][\w-]+)["']""")
_MAX_LITERALS, _MAX_VERSIONS, _MAX_OF_NAME = 8, 8, 50


@dataclass(frozen=True)
class Change:
    old: object
    new: object
    # One that has the old value.
    version: Version


class ChangedValues:
    def __init__(self, history: History) -> None:
        self._history = history
        had: dict[tuple[str, ...], dict[str, Version]] = defaultdict(dict)
        for line, version in history.gone.items():
            for before, literal, after in _slots(line, version.path):
                if len(literals := had[basename(version.path), before, after]) < _MAX_VERSIONS:
                    literals.setdefault(literal, version)
        self._by_name: dict[str, list[Change]] = defaultdict(list)
        # A file keeps its name when it is moved.
        changed = {slot[0] for slot in had}
        for path, lines in history.sources.items():
            for index, line in enumerate(lines if basename(path) in changed else ()):
                for before, new, after in _slots(line[:MAX_LINE], path):
                    for old, version in had.get((basename(path), before, after), {}).items():
                        change = Change(_value(old), _value(new), version)
                        self._add(change, _names(before, lines[max(0, index - 5) : index]))

    def _add(self, change: Change, names: list[str]) -> None:
        for name in map(without_default, names) if change.old != change.new else ():
            if len(self._by_name[name]) < _MAX_OF_NAME:
                self._by_name[name].append(change)

    def of(self, name: str, stated: Stated, place: Place) -> Change | None:
        """One that took the stated value from the name, after the statement was written."""
        for change in self._by_name.get(without_default(name), []):
            is_of_value = matches(stated, change.old) and not matches(stated, change.new)
            if is_of_value and self._history.is_older(place, change.version):
                return change
        return None


def _slots(line: str, path: str) -> Iterator[tuple[str, str, str]]:
    """Each literal, between what stands before and after it."""
    line = line.partition(" #")[0].strip()
    if path.endswith(".py"):
        parts = _LITERAL.split(line)
        for at in range(1, min(len(parts), 2 * _MAX_LITERALS), 2):
            if parts[at - 1].rstrip().endswith(("=", ":", ",", "Field(")):
                yield "".join(parts[:at]), parts[at], "".join(parts[at + 1 :])
    elif setting := _SETTING.fullmatch(line):
        yield setting[1], setting[2], ""


def _names(before: str, above: Sequence[str]) -> list[str]:
    named = _NAMED.search(before[-100:])
    if not named or named[1] != "default":
        return [named[1]] if named else []
    for line in (before, *reversed(above)):
        if not re.match(r"\s*\w+=", line) and (found := _DECLARED.findall(line[:MAX_LINE])):
            return [field or option for field, option in found[:3]]
    return []


def _value(literal: str) -> object:
    value = literal_value(literal.title() if literal in ("true", "false") else literal)
    return literal if value is UNKNOWN else value
