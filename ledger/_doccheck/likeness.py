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
from collections import defaultdict
from collections.abc import Iterable

from ledger._doccheck.findings import nearest

BUILT_IN = {*dir(builtins), *sys.stdlib_module_names, *dir(str), *dir(dict), *dir(list), *dir(set)}
STANDARD_NAMES = {
    *BUILT_IN,
    *keyword.kwlist,
    *(
        name
        for module in (asyncio, collections.abc, datetime, functools, os, pathlib, typing)
        for name in dir(module)
    ),
}
# Sharing only these says nothing of two names.
_COMMON_WORDS = {
    *("get", "set", "add", "from", "with", "load", "save", "create", "run", "name", "data", "type"),
    *("file", "path", "list", "max", "min", "num", "use", "read", "write", "model", "text", "size"),
}
PLACEHOLDER = re.compile(
    r"(?i:(?:^|[_-])(?:my|your|some|foo|bar|baz|example|xxx?|xyz|x)(?:[_-]|$))"
    r"|^(?:My|Your|Some|Foo|Example|First|Second|Another|Other)[A-Z]"
    r"|^(?:my|your)[a-z]+$|[a-z]Name$"
    r"|^(?:new|old)_(?:module|location|name|feature|command)$"
    r"|(?i:(?:snake|camel|pascal|kebab)_?case$)"
)


def words_of(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[A-Z]?[a-z\d]+|[A-Z\d]+(?![a-z])", name[:200]))


class Names:
    """Finds, among many names, those that differ from a given one in a single word."""

    def __init__(self, names: Iterable[str]) -> None:
        self._whole: dict[tuple[str, ...], set[str]] = defaultdict(set)
        self._shortened: dict[tuple[str, ...], set[tuple[int, str]]] = defaultdict(set)
        self._reordered: dict[frozenset[str], set[str]] = defaultdict(set)
        for name in names:
            words = words_of(name)
            self._whole[words].add(name)
            self._reordered[frozenset(words)].add(name)
            for at in range(len(words)) if words[1:] else ():
                self._shortened[words[:at] + words[at + 1 :]].add((at, name))

    def kin(self, name: str) -> set[str]:
        """With a word added, left out, replaced or moved."""
        words = words_of(name)
        found = {own for _, own in self._shortened.get(words, ())}
        found |= self._reordered.get(frozenset(words), set())
        for at in range(len(words)) if words[1:] else ():
            rest = words[:at] + words[at + 1 :]
            found |= self._whole.get(rest, set())
            found |= {own for place, own in self._shortened.get(rest, ()) if place == at}
        return found - {name}

    def successor(self, name: str) -> str | None:
        """The likeliest of those of its kin that share a telling word with it, or two words."""
        words = set(words_of(name))
        alike = (
            own
            for own in self.kin(name)
            for shared in [{word for word in words.intersection(words_of(own)) if len(word) > 2}]
            if len(shared) > 1 or shared - _COMMON_WORDS
        )
        return (
            None
            if len(words) < 2 or "__" in name or PLACEHOLDER.search(name)
            else nearest(name, alike, 0.5)
        )


def has_twin(name: str, names: Iterable[str]) -> bool:
    """Whether one of the names is spelled nearly so, or so but for a word more or less."""
    others, length = set(names) - {name}, len(words_of(name))
    return len(name) > 4 and (
        nearest(name, others, 0.8) is not None
        or any(len(own) > 3 and len(words_of(own)) != length for own in Names(others).kin(name))
    )


def has_kin(name: str, names: Iterable[str]) -> bool:
    """Whether one of the names is its twin, or differs from it in one word."""
    others = set(names)
    return has_twin(name, others) or bool(Names(others).kin(name))
