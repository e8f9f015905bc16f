"""What the project's functions and classes accept."""

import ast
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
from ledger._doccheck.source import parse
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
    # Whether other keywords are of use only to the project's own code, which must then name them.
    keeps_keywords: bool = False
    # Whether they are fields, which only a string can give another name.
    is_of_fields: bool = False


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
        is_made_command = any(
            word in str(own.value)
            for own in function.decorators
            for word in ("command", "click", "task")
        )
        signature.keeps_keywords = (
            not is_made_command
            and (kinds.var_keyword not in has or self._keeps_keywords(function))
            and all(self._is_ours(own, function) for own in function.decorators)
        )
        return signature

    def _is_ours(self, decorator: griffe.Decorator, near: griffe.Object) -> bool:
        name = str(decorator.value).partition("(")[0]
        return short_name(name) in SIGNATURE_KEEPERS or bool(
            existing(self._api.meaning(name, near))
        )

    def _keeps_keywords(self, function: griffe.Function) -> bool:
        """Whether its `**kwargs` are only looked up by name, or handed to such functions."""
        name = list(function.parameters)[-1].name
        lines = self._api.home(function).text.split("\n")[
            (function.lineno or 1) - 1 : function.endlineno
        ]
        tree = parse("if 1:\n" * lines[0].startswith((" ", "\t")) + "\n".join(lines))
        nodes = list(ast.walk(tree)) if tree else []
        uses = sum(isinstance(node, ast.Name) and node.id == name for node in nodes)
        kept = 0
        for node in nodes:
            match node:
                case (
                    ast.Call(
                        ast.Attribute(ast.Name(used), "get" | "pop" | "setdefault"),
                        [ast.Constant(), *_],
                    )
                    | ast.Subscript(ast.Name(used), ast.Constant())
                    | ast.Compare(ast.Constant(), _, [ast.Name(used)])
                ):
                    kept += used == name
                case ast.Call(called, _, [*_, ast.keyword(None, ast.Name(used))]) if used == name:
                    receiver = self._receiver(ast.unparse(called), function)
                    signature = self.of(receiver) if receiver else None
                    kept += signature is not None and signature.keeps_keywords
        return 0 < uses == kept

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
                signature.keeps_keywords &= ancestor is item or not is_open
                return signature
            for name, member in ancestor.members.items():
                if isinstance(member, griffe.Attribute) and "property" not in member.labels:
                    fields.setdefault(name.lstrip("_"), self._field_default(member, ancestor))
        keeps = not outside - _FIELD_BASES - BARE_BASES - {"BaseModel", "BaseSettings"} and not any(
            sign in self._api.home(ancestor).text for ancestor in classes for sign in _OPEN_MODELS
        )
        signature = Signature(
            fields, takes_other_keywords=is_open, keeps_keywords=keeps, is_of_fields=True
        )
        return signature if has_fields else None
