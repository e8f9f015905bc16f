"""What the project's functions and classes accept."""

import ast
import re
from collections import Counter
from dataclasses import dataclass, field

import griffe

from ledger._doccheck.api import (
    BARE_BASES,
    FIELD_DECORATORS,
    SIGNATURE_KEEPERS,
    Api,
    decorators,
    existing,
    is_wrapped,
    short_name,
)
from ledger._doccheck.source import Codebase, parse
from ledger._doccheck.values import UNKNOWN, value_of

_FIELD_BASES = {"NamedTuple", "Struct", "TypedDict"}
_OPEN_MODELS = ('"allow"', "'allow'", "Extra.allow", "alias_generator")


@dataclass
class Signature:
    # Each parameter's default: a value, UNKNOWN, or REQUIRED.
    defaults: dict[str, object] = field(default_factory=dict)
    variadic: set[str] = field(default_factory=set)
    most_positional: int | None = None
    takes_other_keywords: bool = False
    # If other keywords reach only the project's own code: those that it takes or looks up.
    passed_on: set[str] | None = None
    # Whether they are fields, which only a string can give another name.
    is_of_fields: bool = False

    def refuses(self, name: str, source: Codebase) -> bool:
        """Of a name that is none of its parameters."""
        if not self.takes_other_keywords:
            return True
        if self.passed_on is None or name.startswith("_"):
            return False
        return name not in (source.strings if self.is_of_fields else self.passed_on)


REQUIRED = object()


class Signatures:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._signatures: dict[str, Signature | None] = {}

    def _default(self, expression: str | griffe.Expr | None, near: griffe.Object) -> object:
        if expression is None:
            return REQUIRED
        return value_of(
            self._api.source.expression(str(expression), self._api.home(near)), self._api.source
        )

    def of(self, item: griffe.Object) -> Signature | None:
        if item.path not in self._signatures:
            self._signatures[item.path] = None
            self._signatures[item.path] = self._read_signature(item)
        return self._signatures[item.path]

    def defaults(self, item: griffe.Object) -> dict[str, object]:
        """By parameter. Empty where the signature is not known."""
        return (self.of(item) or Signature()).defaults

    def _parameters(self, function: griffe.Function) -> Signature:
        kinds, signature = griffe.ParameterKind, Signature()
        for parameter in function.parameters:
            if parameter.kind in (kinds.var_keyword, kinds.var_positional):
                signature.variadic.add(parameter.name)
            else:
                signature.defaults[parameter.name] = self._default(parameter.default, function)
        has = Counter(parameter.kind for parameter in function.parameters)
        signature.takes_other_keywords = kinds.var_keyword in has or is_wrapped(function)
        if kinds.var_positional not in has and not is_wrapped(function):
            signature.most_positional = len(signature.defaults) - has[kinds.keyword_only]
        wrappers = [self._wrapper(own, function) for own in function.decorators]
        if None not in wrappers:
            has_others = kinds.var_keyword in has
            signature.passed_on = self._passed_on(function) if has_others else set()
        for wrapper in filter(None, wrappers):
            if signature.passed_on is not None:
                signature.passed_on |= set(re.findall(r"\w+", wrapper))
        return signature

    def _wrapper(self, decorator: griffe.Decorator, near: griffe.Object) -> str | None:
        """The text that names any keywords which it adds. None if it may add others."""
        name = str(decorator.value).partition("(")[0]
        if short_name(name) in SIGNATURE_KEEPERS:
            return ""
        found = existing(self._api.meaning(name, near))
        is_made_command = any(word in name for word in ("command", "click", "task"))
        return (
            f"{decorator.value} {self._api.text(found)}" if found and not is_made_command else None
        )

    def _passed_on(self, function: griffe.Function) -> set[str] | None:
        """Only if its `**kwargs` are looked up by name, or handed to such functions."""
        name, text = list(function.parameters)[-1].name, self._api.text(function)
        tree = parse("if 1:\n" * text.startswith((" ", "\t")) + text)
        nodes = list(ast.walk(tree)) if tree else []
        uses = sum(isinstance(node, ast.Name) and node.id == name for node in nodes)
        names: set[str] = set()
        kept = 0
        for node in nodes:
            match node:
                case (
                    ast.Call(
                        ast.Attribute(ast.Name(used), "get" | "pop" | "setdefault"),
                        [ast.Constant(key), *_],
                    )
                    | ast.Subscript(ast.Name(used), ast.Constant(key))
                    | ast.Compare(ast.Constant(key), _, [ast.Name(used)])
                ) if used == name:
                    kept += 1
                    names.add(str(key))
                case ast.Call(called, _, [*_, ast.keyword(None, ast.Name(used))]) if used == name:
                    receivers = self._receivers(ast.unparse(called), function)
                    for own in [*map(self.of, receivers)] or [None]:
                        if not own or (own.takes_other_keywords and own.passed_on is None):
                            return None
                        names.update(own.defaults, own.passed_on or ())
                        if own.is_of_fields and own.takes_other_keywords:
                            names |= self._api.source.strings
                    kept += 1
        return names if 0 < uses == kept else None

    def _receivers(self, called: str, caller: griffe.Function) -> list[griffe.Object]:
        """With those of subclasses, which `self` and `cls` may be."""
        found = self._receiver(called, caller)
        top, _, name = called.partition(".")
        if not (found and top in ("self", "cls") and isinstance(caller.parent, griffe.Class)):
            return [found] if found else []
        below = self._api.subclasses[caller.parent.path]
        others = (existing(own.members.get(name)) if name else own for own in below)
        return [found, *filter(None, others)]

    def _receiver(self, called: str, caller: griffe.Function) -> griffe.Object | None:
        owner, _, name = called.rpartition(".")
        if isinstance(caller.parent, griffe.Class) and called == "cls":
            return caller.parent
        if isinstance(caller.parent, griffe.Class) and owner in ("self", "cls", "super()"):
            classes = self._api.ancestry(caller.parent)[0][owner == "super()" :]
            if name == "__init__" and classes:
                return classes[0]
            return next(
                (existing(own.members[name]) for own in classes if name in own.members), None
            )
        return existing(self._api.meaning(called, caller))

    def _field_default(self, member: griffe.Attribute, near: griffe.Object) -> object:
        if member.value is not None:
            return self._default(member.value, near)
        held = self._api.source.expression(str(member.annotation), self._api.home(near))
        fields = (node for node in ast.walk(held or ast.Pass()) if isinstance(node, ast.Call))
        return next((value_of(node, self._api.source) for node in fields), UNKNOWN)

    def _read_signature(self, item: griffe.Object) -> Signature | None:
        if not isinstance(item, griffe.Class):
            return self._parameters(item) if isinstance(item, griffe.Function) else None
        classes, outside = self._api.ancestry(item)
        fields: dict[str, object] = {}
        has_fields = bool(outside & {*_FIELD_BASES, "BaseModel", "BaseSettings"})
        is_open = bool(outside - _FIELD_BASES - BARE_BASES)
        for ancestor in classes:
            is_open |= is_wrapped(ancestor) or "__new__" in ancestor.members
            has_fields |= bool(decorators(ancestor) & FIELD_DECORATORS)
            constructor = ancestor.members.get("__init__")
            if isinstance(constructor, griffe.Function) and not (
                has_fields and ancestor is not item
            ):
                signature = self._parameters(constructor)
                signature.takes_other_keywords |= is_wrapped(ancestor) or (
                    ancestor is not item and is_open
                )
                if is_open and (ancestor is not item or is_wrapped(ancestor)):
                    signature.passed_on = None
                return signature
            for name, member in ancestor.members.items():
                if isinstance(member, griffe.Attribute) and "property" not in member.labels:
                    for spelling in (name.lstrip("_"), name):
                        fields.setdefault(spelling, self._field_default(member, ancestor))
        keeps = not outside - _FIELD_BASES - BARE_BASES - {"BaseModel", "BaseSettings"} and not any(
            sign in self._api.home(ancestor).text for ancestor in classes for sign in _OPEN_MODELS
        )
        keeps &= not any("__new__" in ancestor.members for ancestor in classes)
        signature = Signature(
            fields,
            takes_other_keywords=is_open,
            passed_on=set() if keeps else None,
            is_of_fields=True,
        )
        return signature if has_fields else None
