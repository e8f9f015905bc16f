"""Holds one statement at a time against the project's objects."""

import ast

import griffe

from ledger._doccheck.api import Api, Found, Missing, existing
from ledger._doccheck.findings import DocFindings, Place, instead
from ledger._doccheck.inference import Inference
from ledger._doccheck.likeness import PLACEHOLDER
from ledger._doccheck.signatures import REQUIRED, Signatures
from ledger._doccheck.statements import Stated, Statement, compare
from ledger._doccheck.values import UNKNOWN


class ApiFindings(DocFindings):
    def __init__(self, api: Api) -> None:
        super().__init__("docs.api")
        self.api = api
        self.signatures, self.inference = Signatures(api), Inference(api)

    def count(self, found: Found, place: Place, owner: str = "") -> griffe.Object | None:
        """`owner` is where the text says that it is, which need not be where it is defined."""
        if isinstance(found, Missing) and not PLACEHOLDER.search(found.name):
            others = instead(found.name, self.api.names_in(found.owner))
            message = f"{found.owner.path} has no {found.name}.{others}"
            self.differs(place, "unknown-name", message, (found.owner.path, found.name))
        elif item := existing(found):
            self.holds((owner or item.path.rpartition(".")[0], item.name))
        else:
            self.undecided()
        return existing(found)

    def check_parameter(self, item: griffe.Object, name: str, place: Place) -> bool:
        signature = self.signatures.of(item)
        if signature and (name in signature.defaults or name in signature.variadic):
            self.holds((f"{item.path}()", name))
            return True
        if not signature or not signature.refuses(name, self.api.source):
            self.undecided()
        else:
            names = signature.defaults.keys() - {"self", "cls"}
            message = f"{item.path} has no parameter {name}.{instead(name, names)}"
            self.differs(place, "unknown-parameter", message, (f"{item.path}()", name))
        return False

    def check_default(self, items: list[griffe.Object], statement: Statement) -> None:
        name = statement.subject
        values = [known[name] for known in map(self.signatures.defaults, items) if name in known]
        # It may be given as a constant or as a member of an enumeration.
        text = statement.value.text
        named = map(self.api.value, self.api.by_name.get(text, []) if text.isupper() else [])
        if any(own is not UNKNOWN and own in values for own in named):
            values.append(text)
        what = f"The default of {name}" + (f" in {items[0].path}" if len(items) == 1 else "")
        compare(self, statement, [] if REQUIRED in values else values, what)

    def check_signature(self, item: griffe.Object, arguments: ast.arguments, place: Place) -> None:
        positional = [*arguments.posonlyargs, *arguments.args]
        missing: list[ast.expr | None] = [None] * (len(positional) - len(arguments.defaults))
        defaults = [*missing, *arguments.defaults, *arguments.kw_defaults]
        parameters = [*positional, *arguments.kwonlyargs]
        signature = self.signatures.of(item)
        known = signature.defaults if signature else {}
        names = {parameter.arg for parameter in parameters} - {"self", "cls"}
        if len(names) > 1 and names.isdisjoint(known):
            self.undecided()  # It may be that of a callback which has the same name.
            return
        for parameter, default in zip(parameters, defaults, strict=True):
            name, here = parameter.arg, place.below(parameter.lineno - 1)
            is_positional = parameter in positional and not (default or parameter.annotation)
            is_one_of_many = not default and signature and signature.most_positional is None
            if name not in known and (is_one_of_many or is_positional):
                self.undecided()  # In `move(key)`, the name may only stand for what is passed.
                continue
            if (
                name not in ("self", "cls", "metaclass")
                and self.check_parameter(item, name, here)
                and default
            ):
                stated = Stated(ast.unparse(default))
                is_literal = not isinstance(default, ast.Name | ast.Attribute | ast.Call)
                self.check_default([item], Statement(name, stated, here, is_literal))
