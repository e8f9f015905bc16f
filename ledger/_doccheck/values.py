"""The values that source code spells out, found without running it."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any, Final

from ledger._doccheck.source import Codebase, Target, keyword, last_name

UNKNOWN: Final = object()
Names = dict[str, object]

_MAX_NODES = 500
_MAX_SIZE = 10_000
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
}
_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    "int": int,
    "float": float,
    "str": str,
    "list": list,
    "tuple": tuple,
    "frozenset": frozenset,
    "sorted": sorted,
    "reversed": lambda items: list(reversed(items)),
    "pathlib.Path": str,
}
FIELD_MAKERS = ("field", "Field", "ib", "attrib")


def is_environment(node: ast.AST) -> bool:
    return last_name(node) in ("environ", "env") and not isinstance(node, ast.Call)


def reads_environment(call: ast.Call) -> bool:
    return bool(call.args) and (
        last_name(call) == "getenv"
        or (
            isinstance(call.func, ast.Attribute)
            and call.func.attr in ("get", "pop", "setdefault")
            and is_environment(call.func.value)
        )
    )


def value_of(node: Target, source: Codebase, names: Names | None = None) -> object:
    """UNKNOWN unless certain. What is read from the environment has its default."""
    try:
        return _Evaluation(source, names or {}).of(node)
    except (ArithmeticError, TypeError, ValueError, RecursionError):
        return UNKNOWN


def text_of(node: Target, source: Codebase) -> str | None:
    value = value_of(node, source)
    return value if isinstance(value, str) else None


def repetitions(call: ast.Call, source: Codebase) -> list[Names]:
    """For a call in a loop, the values that its variables have each time."""
    scope = source.scope_of[call]
    for name in (node for given in call.args for node in ast.walk(given)):
        if not isinstance(name, ast.Name):
            continue
        loops = [loop for loop in scope.loops.get(name.id, []) if loop[0].lineno <= call.lineno]
        for target, items in loops[-1:] or scope.loops.get(name.id, [])[:1]:
            values = value_of(items, source)
            if isinstance(values, list | tuple | dict) and values:
                return [_unpacked(target, value) for value in values]
    return [{}]


def pattern_of(node: ast.expr) -> str:
    """A glob for the strings that an expression may give."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(map(pattern_of, parts))
        case ast.BinOp(left, ast.Add(), right):
            return pattern_of(left) + pattern_of(right)
        case ast.BinOp(ast.Constant(str(text)), ast.Mod()):
            return re.sub(r"%(\(\w+\))?\w", "*", text)
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format")):
            return re.sub(r"\{[^{}]*\}", "*", text)
    return "*"


def _unpacked(target: ast.expr, value: object) -> Names:
    if isinstance(target, ast.Tuple) and isinstance(value, list | tuple):
        return dict(zip(map(last_name, target.elts), value, strict=False))
    return {last_name(target): value}


class _Evaluation:
    """Raises ValueError where the value is not certain."""

    def __init__(self, source: Codebase, names: Names) -> None:
        self._source, self._names = source, names
        self._room = _MAX_NODES

    def of(self, node: Target) -> Any:
        self._room -= 1
        if self._room < 0:
            raise ValueError
        if isinstance(node, ast.Name) and node.id in self._names:
            return self._names[node.id]
        match self._source.follow(node):
            case ast.Constant(int(number)) if number.bit_length() > 256:
                raise ValueError
            case ast.Constant(value) if value is not ...:
                return value
            case ast.UnaryOp(ast.USub(), operand):
                return -self.of(operand)
            case ast.List(items):
                return [self.of(item) for item in items]
            case ast.Tuple(items):
                return tuple(self.of(item) for item in items)
            case ast.Set(items):
                return {self.of(item) for item in items}
            case ast.Dict(keys, values):
                return {self.of(key): self.of(item) for key, item in zip(keys, values, strict=True)}
            case ast.JoinedStr(parts):
                return self._joined([self.of(part) for part in parts])
            case ast.FormattedValue(inner, -1, None) if isinstance(
                shown := self.of(inner), str | int
            ):
                return str(shown)
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                return self._arithmetic(self.of(left), sign, self.of(right))
            case ast.BoolOp(ast.Or(), [first, second]):
                return self.of(first) or self.of(second)
            case ast.Call() as call:
                return self._call(call)
        raise ValueError

    def _joined(self, parts: list[str]) -> str:
        if sum(map(len, parts)) > _MAX_SIZE:
            raise ValueError
        return "".join(parts)

    def _arithmetic(self, left: Any, sign: ast.operator, right: Any) -> object:
        if isinstance(sign, ast.Add) and isinstance(left, str):
            return self._joined([left, right])
        limit = 128 if isinstance(sign, ast.Pow | ast.LShift) else 2**128
        if abs(left) > 2**128 or abs(right) > limit:
            raise ValueError
        return self.of(ast.Constant(_ARITHMETIC[type(sign)](left, right)))

    def _call(self, call: ast.Call) -> object:
        if reads_environment(call):
            default = call.args[1] if len(call.args) > 1 else keyword(call, "default")
            return self.of(default) if default else None
        function = self._source.follow(call.func)
        if last_name(call) in FIELD_MAKERS or function in ("typer.Option", "typer.Argument"):
            return self.of(keyword(call, "default") or next(iter(call.args), None))
        if last_name(call).endswith("Field") and keyword(call, "default"):
            return self.of(keyword(call, "default"))
        if isinstance(call.func, ast.Attribute) and call.func.attr in ("items", "keys", "values"):
            return list(getattr(dict, call.func.attr)(self.of(call.func.value)))
        if isinstance(function, str) and function in _CONVERSIONS and len(call.args) == 1:
            given = self.of(call.args[0])
            if function != "str" or isinstance(given, str | int | float):
                return _CONVERSIONS[function](given)
        raise ValueError
