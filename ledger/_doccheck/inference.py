"""The classes of the objects that calls, attributes, loops and `with` give."""

import re
from dataclasses import dataclass, replace

import griffe

from ledger._doccheck.api import Api, Found, Missing, decorators, existing, is_wrapped

_TRANSPARENT = re.compile(
    r"(?:\w+\.)?(?:Optional|Final|ClassVar)\[(.*)\]|(.*) \| None|None \| (.*)"
)
_SEVERAL = re.compile(
    r"(?:\w+\.)*(?:[Ll]ist|Sequence|(?:Async)?(?:Iterator|Iterable|Generator|ContextManager))"
    r"\[([^,]*)(?:,.*)?\]"
)


@dataclass(frozen=True)
class Instance:
    of: griffe.Class
    # False where only a declaration says so, and it may be of any subclass.
    is_exact: bool = True
    # For a subclass that an example defines, or an object of it: the names that it adds.
    added: frozenset[str] | None = None


@dataclass(frozen=True)
class Several:
    """A list, an iterator or a context manager that gives such objects."""

    each: Instance


Meaning = griffe.Object | Instance | Several | None


class Inference:
    def __init__(self, api: Api) -> None:
        self._api = api

    def member(self, owner: Instance, name: str) -> Found:
        if name in (owner.added or ()):
            return None
        found = self._api.member(owner.of, name)
        others = [] if owner.is_exact else self._api.subclasses[owner.of.path]
        if isinstance(found, Missing) and not all(
            isinstance(self._api.member(other, name), Missing) for other in others
        ):
            return None
        return found

    def overrides(self, owner: Meaning, name: str) -> list[griffe.Object]:
        others = (
            self._api.subclasses[owner.of.path]
            if isinstance(owner, Instance) and not owner.is_exact
            else []
        )
        return [own for other in others if (own := existing(other.members.get(name)))]

    def _declared(
        self, annotation: object, near: griffe.Object, owner: Meaning
    ) -> Instance | Several | None:
        text = re.sub("['\"]", "", str(annotation))
        if inner := _TRANSPARENT.fullmatch(text):
            text = inner[1] or inner[2] or inner[3]
        if several := _SEVERAL.fullmatch(text):
            each = self._declared(several[1], near, owner)
            return Several(each) if isinstance(each, Instance) else None
        if text.rpartition(".")[2] == "Self":
            own = Instance(owner) if isinstance(owner, griffe.Class) else owner
            return own if isinstance(own, Instance) else None
        found = None if "|" in text else self._api.meaning(text.partition("[")[0], near)
        if isinstance(found, griffe.Class) and "Protocol" not in self._api.ancestry(found)[1]:
            return Instance(found, is_exact=False)
        return None

    def _body(self, function: griffe.Object) -> str:
        return self._api.text(function).partition("\n")[2]

    def result(self, called: Meaning, owner: Meaning = None) -> Instance | Several | None:
        if isinstance(called, griffe.Class):
            return Instance(called, is_exact="__new__" not in called.members)
        if isinstance(called, Instance):
            is_callable = existing(self.member(called, "__call__"))
            return called if called.added is not None and not is_callable else None
        if not isinstance(called, griffe.Function) or (is_wrapped(called) and not called.returns):
            return None
        if called.returns and (declared := self._declared(called.returns, called, owner)):
            return declared
        verb = "yield" if any("contextmanager" in own for own in decorators(called)) else "return"
        given = set(re.findall(rf"^\s*{verb} ([\w.]*\(?)", self._body(called), re.MULTILINE))
        if given in ({"self"}, {"cls("}):
            return self._declared("Self", called, owner)
        if len(given) == 1 and (made := given.pop()).endswith("(") and verb == "return":
            return self._made(made, called)
        return None

    def _made(self, call: str, near: griffe.Object) -> Instance | None:
        found = self._api.meaning(call.partition("(")[0], near)
        return Instance(found, is_exact=False) if isinstance(found, griffe.Class) else None

    def value(self, item: griffe.Object | None, owner: Meaning = None) -> Meaning:
        """What an attribute holds, if that is known, and anything else as it is."""
        if not isinstance(item, griffe.Attribute):
            return item
        if item.annotation:
            return self._declared(item.annotation, item, owner) or item
        if "property" in item.labels and isinstance(owner, Instance):
            given = set(re.findall(r"^\s*return (.*)", self._body(item), re.MULTILINE))
            return owner if given == {"self"} else item
        if isinstance(item.value, griffe.ExprCall) and re.fullmatch(
            r"[\w.]+", str(item.value.function)
        ):
            return self._made(str(item.value), item) or item
        if isinstance(item.value, griffe.ExprAttribute) and item.parent and item.parent.is_module:
            # As in `encode = _default.encode`.
            holder, _, name = str(item.value).rpartition(".")
            made = existing(self._api.meaning(holder, item))
            is_call = isinstance(getattr(made, "value", None), griffe.ExprCall)
            if is_call and isinstance(held := self.value(made), Instance):
                method = self.member(held, name)
                return method if isinstance(method, griffe.Function) else item
        if isinstance(item.value, griffe.ExprName) and item.parent:
            meant = existing(self._api.meaning(str(item.value), item))
            return meant if meant and (item.parent.is_module or meant.is_class) else item
        return item

    def iterated(self, value: Meaning) -> Instance | None:
        for name in ("__iter__", "__aiter__"):
            if isinstance(value, Instance) and (method := existing(self.member(value, name))):
                value = self.result(method, value)
        return value.each if isinstance(value, Several) else None

    def entered(self, value: Meaning) -> Meaning:
        if isinstance(value, Several):
            return value.each
        for name in ("__enter__", "__aenter__") if isinstance(value, Instance) else ():
            if isinstance(value, Instance) and (method := existing(self.member(value, name))):
                is_itself = re.search(r"^\s*return self$", self._body(method), re.MULTILINE)
                return value if is_itself else self.result(method, value)
        return (
            replace(value, is_exact=False)
            if isinstance(value, Instance) and self._enters_itself(value)
            else None
        )

    def _enters_itself(self, value: Instance) -> bool:
        bases = self._api.ancestry(value.of)[1]
        return bool(bases & {"AbstractContextManager", "AbstractAsyncContextManager"})
