"""The defaults that a name has anywhere in the source, for text that does not say whose it is."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain, pairwise

from ledger._doccheck.commands import Option
from ledger._doccheck.function_source import parameters
from ledger._doccheck.source import Codebase, keyword, last_name
from ledger._doccheck.values import UNKNOWN, value_of

# A name that has more is too common for one to be meant.
_MAX_VALUES = 20


class Declared:
    def __init__(
        self, source: Codebase, options: Sequence[Option], variables: Mapping[str, Sequence[object]]
    ) -> None:
        self._source, self._variables = source, variables
        self._options: dict[str, list[Option]] = defaultdict(list)
        for option in dict.fromkeys(options):
            for flag in option.flags:
                self._options[_plain(flag)].append(option)
        self.of, self.possible = cache(self._of), cache(self._possible)

    def options(self, name: str) -> list[Option]:
        return self._options.get(_plain(name), [])

    @cached_property
    def _declared(self) -> dict[str, list[ast.expr]]:
        """Of parameters, fields and settings."""
        source = self._source
        found: dict[str, list[ast.expr]] = defaultdict(list)
        for function in source.functions:
            for parameter, default in parameters(function):
                if default and not source.scope_of[function].module.is_sample:
                    found[parameter.arg].append(default)
        for owner in source.classes:
            for name, bindings in source.inner_scope[owner].bindings.items():
                if not source.scope_of[owner].module.is_sample:
                    found[name] += [own for _, own in bindings if isinstance(own, ast.expr)]
        # As in `define("port", default=80)`, whatever the library.
        for call in chain.from_iterable(source.calls.values()):
            key = getattr(next(iter(call.args), None), "value", None)
            if isinstance(key, str) and (default := keyword(call, "default")):
                found[key].append(default)
        return found

    @cached_property
    def _assigned(self) -> dict[tuple[str, bool], list[ast.expr]]:
        """By name, and whether that is a module's."""
        found: dict[tuple[str, bool], list[ast.expr]] = defaultdict(list)
        for scope in self._source.inner_scope.values():
            is_top = not scope.parent
            for name, bindings in () if scope.module.is_sample else scope.bindings.items():
                plain = without_default(name)
                found[plain, is_top] += [own for _, own in bindings if isinstance(own, ast.expr)]
        return found

    @cached_property
    def _beside(self) -> dict[object, list[ast.expr]]:
        """What follows a name in a call, as in `Setting("port", 80)`."""
        found: dict[object, list[ast.expr]] = defaultdict(list)
        for call in chain.from_iterable(self._source.calls.values()):
            for key, value in pairwise(call.args):
                is_flag = str(getattr(value, "value", "")).startswith("-")
                if isinstance(key, ast.Constant) and not is_flag:
                    found[key.value].append(value)
        return found

    @cached_property
    def _fallbacks(self) -> dict[str, list[ast.expr]]:
        """As in `config.getint("server", "port", 80)`."""
        found: dict[str, list[ast.expr]] = defaultdict(list)
        for name, calls in self._source.calls.items():
            for call in calls if name.startswith("get") else ():
                given = [*call.args, *filter(None, [keyword(call, "fallback")])]
                if len(given) == 3 and isinstance(key := getattr(given[1], "value", None), str):
                    found[_plain(key)].append(given[2])
        return found

    def _of(self, name: str) -> list[object]:
        """From the first kind of declaration that has the name."""
        source, plain = self._source, _plain(name)
        values = [*self._variables.get(name, []), *(own.default for own in self.options(name))]
        is_marked = name.startswith("-") or name in self._variables
        nodes = [] if is_marked else self._declared.get(name, [])
        for others in (
            self._declared.get(plain, []),
            self._assigned.get((plain.removeprefix("default_"), True), []),
            source.keyed.get(name, []) + source.keyed.get(name.lstrip("-"), []),
            self._fallbacks.get(plain, []),
        ):
            values += [value_of(node, source) for node in nodes]
            nodes = others if all(own in (None, UNKNOWN) for own in values) else []
        return _distinct(values + [value_of(node, source) for node in nodes])

    def _possible(self, name: str) -> list[object]:
        """Other values that it is given, any of which may be what takes the place of None."""
        source, plain = self._source, _plain(name)
        if any(own not in (None, UNKNOWN) for own in self.of(name)) and name.startswith("-"):
            return []
        nodes = [
            node
            for own in {name, plain, f"_{plain}"}
            for found in (self._declared, self._beside, source.keyed, source.attribute_values)
            for node in found.get(own, [])
        ]
        nodes += [own for top in (True, False) for own in self._assigned.get((plain, top), [])]
        values = (value_of(part, source) for node in nodes for part in _alternatives(node))
        return _distinct(own for own in values if own is not UNKNOWN)


def _distinct(values: Iterable[object]) -> list[object]:
    distinct = list({repr(own): own for own in values}.values())
    return distinct if len(distinct) <= _MAX_VALUES else [UNKNOWN]


def _plain(name: str) -> str:
    return name.strip("-_").replace("-", "_").lower()


def without_default(name: str) -> str:
    """`max_size` for `DEFAULT_MAX_SIZE` and `--max-size`."""
    return _plain(name).removeprefix("default_").removesuffix("_default")


def _alternatives(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.BoolOp(_, values):
            return values
        case ast.IfExp(_, first, second):
            return [first, second]
        case ast.Call(_, [_, fallback]) if last_name(node) in ("get", "pop"):
            return [fallback]
    return [node]
