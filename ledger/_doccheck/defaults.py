"""The defaults that a name has anywhere in the source, for text that does not say whose it is."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise

from ledger._doccheck.commands import Option
from ledger._doccheck.function_source import parameters
from ledger._doccheck.source import Codebase, keyword, last_name
from ledger._doccheck.values import UNKNOWN, value_of


class Defaults:
    def __init__(self, source: Codebase, options: Sequence[Option]) -> None:
        self._source, self._options = source, options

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
    def _assigned(self) -> dict[str, list[ast.expr]]:
        found: dict[str, list[ast.expr]] = defaultdict(list)
        for scope in self._source.inner_scope.values():
            for name, bindings in scope.bindings.items():
                plain = name.lower().strip("_").removeprefix("default_").removesuffix("_default")
                found[plain] += [own for _, own in bindings if isinstance(own, ast.expr)]
        return found

    @cached_property
    def _beside(self) -> dict[object, list[ast.expr]]:
        """What follows a name in a call, as in `Setting("port", 80)`."""
        found: dict[object, list[ast.expr]] = defaultdict(list)
        for call in chain.from_iterable(self._source.calls.values()):
            for key, value in pairwise(call.args):
                if isinstance(key, ast.Constant):
                    found[key.value].append(value)
        return found

    def of(self, name: str) -> list[object]:
        """Without None, which hands the choice on to one of the others."""
        source, flags = self._source, {f"--{name}", f"--{name.replace('_', '-')}"}
        values = [option.default for option in self._options if flags.intersection(option.flags)]
        values += [value_of(node, source) for node in self._declared.get(name, [])]
        if name.isupper():  # A setting's variable, given without its prefix.
            values += [value_of(node, source) for node in self._declared.get(name.lower(), [])]
        keyed = [value_of(node, source) for node in source.keyed.get(name, [])]
        # A dictionary with a plain word for a key, or text for a value, is seldom one of defaults.
        values += [own for own in keyed if "_" in name and isinstance(own, int | float | list)]
        values += [own for own in keyed if name.isupper() and isinstance(own, str)]
        return [value for value in values if value is not None]

    def possible(self, name: str) -> Iterator[object]:
        """Other values that it is given, any of which may be what takes the place of None."""
        source = self._source
        nodes = [
            *self._declared.get(name, []),
            *self._beside.get(name, []),
            *source.keyed.get(name, []),
            *source.attribute_values.get(name, []),
            *source.attribute_values.get(f"_{name}", []),
            *self._assigned.get(name.lower(), []),
        ]
        for node in nodes:
            for part in _alternatives(node):
                if (value := value_of(part, source)) is not UNKNOWN:
                    yield value


def _alternatives(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.BoolOp(_, values):
            return values
        case ast.IfExp(_, first, second):
            return [first, second]
        case ast.Call(_, [_, fallback]) if last_name(node) in ("get", "pop"):
            return [fallback]
    return [node]
