"""Whether one name was probably another before a renaming."""

import asyncio
import builtins
import collections.abc
import datetime
import functools
import keyword
import os
import pathlib
import re
import sys
import typing
import unittest.mock
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ledger._doccheck.findings import nearest

BUILT_IN = {*dir(builtins), *sys.stdlib_module_names, *dir(str), *dir(dict), *dir(list), *dir(set)}
STANDARD_NAMES = {
    *BUILT_IN,
    *keyword.kwlist,
    *(
        name
        for module in (
            asyncio,
            collections.abc,
            datetime,
            functools,
            os,
            pathlib,
            typing,
            unittest.mock.Mock,
            unittest.TestCase,
        )
        for name in dir(module)
    ),
}
COMMON_TOOLS = {
    *("pip", "pipx", "uv", "git", "docker", "pytest", "tox", "nox", "poetry", "conda", "npm"),
    *("curl", "ruff", "mypy", "black", "flake8", "pre-commit", "gunicorn", "ssh", "grep", "brew"),
    *("requests", "unittest", "github", "rsync", "twine", "pyinstaller", "auditwheel", "isort"),
}
TYPES = ("str", "int", "float", "bool", "dict", "list", "tuple", "callable")
# What only a made-up name has.
MADE_UP = re.compile(
    r"(?i:(?:^|[_/-])(?:my|your|some|something|foo|baz|foobar|xxx|xyz|name_of)(?:[_./-]|$))|XYZ|XXX|NNN"
    r"|(?:^|/)(?:My|Your|Some|Foo)[A-Z][a-z]|(?:^|/)(?:my|your)(?!sql|py|st)[a-z]+(?:\.|$)"
    r"|(?:^|/)(?:example|script|module|file|test)_name\.|test_specific|_Some[A-Z]"
)
PLACEHOLDER = re.compile(
    MADE_UP.pattern + r"|(?i:(?:^|[_-])(?:bar|example|xx?)(?:[_-]|$))"
    r"|^(?:Example|First|Second|Another|Other)[A-Z]|[a-z]Name$|^(?:plugin|module|package)_name$"
    r"|^(?:new|old)_(?:module|location|name|feature|command|script|plugin)$"
    r"|^(?:(?:sub)?command|cmd|opt(?:ions?)?|flags?|args|other|key)$|^(?:param|arg)_?\d$"
    r"|(?i:(?:snake|camel|pascal|kebab)_?case$)"
)

# A word that more names have says nothing of two of them.
_MAX_SHARING = 60


def stems(name: str) -> list[str]:
    words = re.findall(r"[A-Z]?[a-z\d]+|[A-Z\d]+(?![a-z])", name[:200])
    return [word.lower().rstrip("s")[:4] or word for word in words]


def _stems(name: str) -> frozenset[str]:
    return frozenset(stems(name))


class Likeness:
    """Finds, among many names, those that share words or nearly all letters with a given one."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_stems: dict[frozenset[str], list[str]] = defaultdict(list)
        self._by_letters: dict[str, list[str]] = defaultdict(list)
        self._names = set(names)
        for name in sorted(self._names):
            for part in _parts(_stems(name)):
                self._by_stems[part].append(name)
            for spelling in _misspellings(name):
                self._by_letters[spelling].append(name)

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def frequency(self, stem: str) -> int:
        return len(self._by_stems.get(frozenset([stem]), []))

    def of(self, name: str) -> Iterator[tuple[str, int]]:
        """Each with a grade: 1 for a shared word, up to 5 for a slip of one letter."""
        stems = _stems(name)
        slips = {own for key in _misspellings(name) for own in self._by_letters.get(key, [])}
        sharing = (self._by_stems.get(part, []) for part in _parts(stems))
        for other in slips.union(*(own for own in sharing if len(own) <= _MAX_SHARING)) - {name}:
            others = _stems(other)
            shared, most = len(stems & others), max(len(stems), len(others))
            if other in slips:
                yield other, 5
            elif shared == most:
                yield other, 4
            else:
                yield other, 1 if shared < most - 1 else 3 if shared > 1 else 2


def _parts(stems: frozenset[str]) -> set[frozenset[str]]:
    """Each word, all of them, and all but one."""
    return {stems, *(stems - {own} for own in stems), *(frozenset([own]) for own in stems)} - {
        frozenset()
    }


def _misspellings(name: str) -> set[str]:
    letters = re.sub(r"[\W_]", "", name[:60].lower())
    shorter = (letters[:at] + letters[at + 1 :] for at in range(len(letters)))
    return {letters, *shorter} if len(letters) > 5 else {letters}


def has_twin(name: str, names: Iterable[str]) -> bool:
    """Whether one of the names is spelled nearly so, or so but for a word more or less."""
    others, stems = set(names) - {name}, _stems(name)
    return len(name) > 4 and (
        nearest(name, others, 0.8) is not None
        or any(len(own) > 3 and len(stems ^ _stems(own)) == 1 for own in others)
    )
