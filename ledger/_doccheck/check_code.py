"""Checks the names and arguments that Python in the docs uses."""

import ast
import builtins
import re
from collections.abc import Sequence
from dataclasses import replace

import griffe

from ledger._doccheck.api import Api, Missing, existing
from ledger._doccheck.api_findings import ApiFindings
from ledger._doccheck.findings import Place
from ledger._doccheck.inference import Instance, Meaning
from ledger._doccheck.likeness import MADE_UP, PLACEHOLDER, STANDARD_NAMES
from ledger._doccheck.source import Function, arguments_of, imported, last_name
from ledger._doccheck.statements import Stated, Statement, compare


class CodeCheck:
    """Follows one page's examples in order, as a reader would type them."""

    def __init__(self, api: Api, findings: ApiFindings, near: griffe.Object | None) -> None:
        self._api, self._findings, self._near = api, findings, near
        self.names: dict[str, Meaning] = {}
        self._assigned: set[str] = set()
        self._place = Place("", 0)
        self._inference = findings.inference
        # What the project's other pages always mean by a name that this one does not introduce.
        self.usual: dict[str, Instance] = {}
        self.bound: list[tuple[str, Meaning]] = []
        # The modules that the page has the reader write.
        self.written: set[str] = set()

    def run(self, tree: ast.Module, place: Place, shown: str) -> None:
        self._place = place
        self._assigned |= {
            node.attr
            for node in ast.walk(tree)
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        }
        # The example's own subclass may be what the project then hands out.
        classes = (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef) and node.bases)
        self._assigned |= {
            own.name for node in classes for own in node.body if isinstance(own, Function)
        }
        for node in tree.body:
            item = self._visit(node.value if isinstance(node, ast.Expr) else node)
            # A doctest may have changed it.
            is_shown = shown and not self._near
            if is_shown and isinstance(item, griffe.Attribute) and item.name.isupper():
                statement = Statement(item.name, Stated(shown), place.below(1))
                compare(self._findings, statement, [self._api.value(item)], item.name)

    def new_section(self) -> None:
        """Its examples may mean another object by the same name, without showing it."""
        for name, meaning in self.names.items():
            if isinstance(meaning, Instance):
                self.names[name] = replace(meaning, is_exact=False)

    def _at(self, node: ast.AST) -> Place:
        return self._place.below(getattr(node, "lineno", 1) - 1)

    def _visit(self, node: ast.AST) -> Meaning:
        match node:
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.Name(name, ast.Load()):
                return self._meaning(name)
            case ast.Name(name):
                self.names[name] = None
            case ast.Attribute(value):
                return self._attribute(node, self._visit(value))
            case ast.Call():
                return self._call(node)
            case ast.Await(value):
                return self._visit(value)
            case ast.Assign([ast.Name(name)], value) | ast.NamedExpr(ast.Name(name), value):
                self._bind(name, self._visit(value))
            case ast.AnnAssign(ast.Name(name), annotation, value):
                declared = self._annotated(annotation)
                self._bind(name, (self._visit(value) if value else None) or declared)
            case ast.withitem(value, ast.Name(name)):
                self._bind(name, self._inference.entered(self._visit(value)))
            case ast.For(ast.Name(name), items, body) | ast.AsyncFor(ast.Name(name), items, body):
                self._bind(name, self._inference.iterated(self._visit(items)))
                for statement in body:
                    self._visit(statement)
            case ast.ExceptHandler(kind, str(name), body) if kind:
                self._bind(name, self._annotated(kind))
                for statement in body:
                    self._visit(statement)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.Lambda():
                self._definition(node)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                for child in reversed(list(ast.iter_child_nodes(node))):
                    self._visit(child)
            case _:
                for child in ast.iter_child_nodes(node):
                    self._visit(child)
        return None

    def _bind(self, name: str, meaning: Meaning) -> None:
        self.names[name] = meaning
        self.bound.append((name, meaning))

    def _annotated(self, annotation: ast.expr | None) -> Instance | None:
        kind = self._visit(annotation) if annotation else None
        if isinstance(kind, Instance) and kind.added is not None:
            return kind
        return Instance(kind, is_exact=False) if isinstance(kind, griffe.Class) else None

    def _attribute(self, node: ast.Attribute, owner: Meaning) -> Meaning:
        name, found = node.attr, None
        if isinstance(owner, Instance):
            found = self._inference.member(owner, name)
            # After `kiln = Kiln()`, a later example may mean the package again.
            if isinstance(found, Missing) and isinstance(node.value, ast.Name):
                found = existing(self._api.find(f"{node.value.id}.{name}")) or found
        elif isinstance(owner, griffe.Module | griffe.Class):
            found = self._api.member(owner, name)
        else:
            return None
        if isinstance(found, Missing):
            is_assumed = isinstance(node.value, ast.Name) and node.value.id not in self.names
            if is_assumed and isinstance(owner, griffe.Module) and self._api.is_of_a_class(name):
                return None  # An object may be named after its package.
            if isinstance(owner, Instance) and (is_assumed or not owner.is_exact):
                found = None if self._may_be_member(name) else found
            found = None if name in self._assigned else found
        holder = owner.of if isinstance(owner, Instance) else owner
        place = self._place.below((node.end_lineno or 1) - 1)
        return self._inference.value(self._findings.count(found, place, holder.path), owner)

    def _may_be_member(self, name: str) -> bool:
        source = self._api.source
        return (
            self._api.is_of_a_class(name)
            or name in source.assigned_attributes
            or name in source.attributes
            or name in source.strings
        )

    def _meaning(self, name: str) -> Meaning:
        if name in self.names:
            return self.names[name]
        if name in self.usual:
            return self.usual[name]
        if self._near and isinstance(found := self._api.meaning(name, self._near), griffe.Object):
            return found
        module = self._api.modules.get(name)
        return module if module and name in self._api.packages and module.is_init_module else None

    def _definition(self, node: Function | ast.ClassDef | ast.Lambda) -> None:
        outer, meaning = dict(self.names), None
        if isinstance(node, ast.ClassDef):
            self.names["self"] = meaning = self._subclass(node)
            parts: list[ast.AST] = [*node.decorator_list, *node.keywords, *node.body]
        else:
            for inner in ast.walk(node.args):
                if isinstance(inner, ast.arg) and (inner.arg != "self" or "self" not in outer):
                    self._bind(inner.arg, self._annotated(inner.annotation))
            parts = [
                *node.args.defaults,
                *(part for part in ast.iter_child_nodes(node) if part is not node.args),
            ]
        for child in parts:
            self._visit(child)
        self.names = outer
        if not isinstance(node, ast.Lambda):
            self._bind(node.name, None if getattr(node, "decorator_list", None) else meaning)

    def _subclass(self, node: ast.ClassDef) -> Instance | None:
        bases = [self._visit(base) for base in node.bases]
        is_outline = any(
            isinstance(part, ast.Expr) and ast.unparse(part) == "..." for part in node.body
        )
        if len(bases) != 1 or not isinstance(bases[0], griffe.Class) or is_outline:
            return None
        inner = (getattr(part, "name", None) or getattr(part, "id", "") for part in ast.walk(node))
        return Instance(bases[0], is_exact=False, added=frozenset(inner))

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias, (name, dotted) in zip(node.names, imported(node), strict=True):
            self.names[name] = None
            self._misspelled_package(dotted, self._at(alias))
            is_relative = isinstance(node, ast.ImportFrom) and node.level > 0
            is_made_up = PLACEHOLDER.search(alias.name) or self.written & set(dotted.split("."))
            if (
                is_relative
                or (is_made_up and not existing(self._api.find(dotted)))
                or dotted.partition(".")[0] not in self._api.packages
            ):
                continue
            full = alias.name if isinstance(node, ast.Import) else dotted.removesuffix(".*")
            item = self._findings.count(
                self._api.find(full), self._at(alias), full.rpartition(".")[0]
            )
            if item and name == "*":
                del self.names[name]
                for member in self._api.names_in(item):
                    self.names[member] = self._inference.value(
                        existing(self._api.member(item, member))
                    )
            elif item:
                self.names[name] = (
                    self._inference.value(item) if full == dotted else self._api.modules[dotted]
                )

    def _misspelled_package(self, dotted: str, place: Place) -> None:
        """It is the project's own but for case and underscores."""
        name, source = dotted.partition(".")[0], self._api.source
        if name in self._api.modules or name in source.words or name in STANDARD_NAMES:
            return
        for own in sorted(self._api.packages - {name}):
            if own.replace("_", "").lower() == name.replace("_", "").lower():
                self._findings.differs(place, "unknown-name", f"The package is {own}, not {name}.")

    def _unimported(self, call: ast.Call) -> griffe.Object | None:
        """Examples often leave out their imports."""
        name = call.func.id if isinstance(call.func, ast.Name) else ""
        if name in self.names or name in self._api.source.outside_names or hasattr(builtins, name):
            return None
        items = [item for item in self._api.by_name.get(name, []) if not item.is_module]
        is_plain = len(items) == 1 and items[0].parent is not None and items[0].parent.is_module
        if not is_plain or "*" in self.names:
            return None
        # A common word, such as `setup`, is the project's only if a keyword fits too.
        known = self._findings.signatures.defaults(items[0])
        is_word = name.isalpha() and name.islower()
        fits = not call.keywords or any(given.arg in known for given in call.keywords)
        return items[0] if fits or not is_word else None

    def _call(self, call: ast.Call) -> Meaning:
        owner: Meaning = None
        if (
            last_name(call) == "__init__"
            and last_name(getattr(call.func, "value", call)) == "super"
            and isinstance(own := self.names.get("self"), Instance)
        ):
            for given in filter(lambda passed: passed.arg, call.keywords):
                self._findings.check_parameter(own.of, given.arg or "", self._at(given))
        if isinstance(call.func, ast.Attribute):
            owner = self._visit(call.func.value)
            item = self._attribute(call.func, owner)
        elif call.args and last_name(call.args[0]) == "self" and "self" not in self.names:
            return None  # Outside a class, this is a method's signature and no call.
        else:
            item = self._visit(call.func) or self._unimported(call)
        first, *_ = [*map(self._visit, arguments_of(call)), None]
        if last_name(call) in ("partial", "add_middleware") and isinstance(
            first, griffe.Class | griffe.Function
        ):
            self._keywords(call, first)
        if isinstance(item, Instance) and item.added is None:
            owner, item = item, existing(self._inference.member(item, "__call__")) or item
        if not isinstance(item, griffe.Function | griffe.Class):
            return self._inference.result(item)
        others = self._inference.overrides(owner, item.name)
        self._keywords(call, item, others)
        signature = self._findings.signatures.of(item)
        is_exact = not others and not any(
            ast.unparse(argument).startswith(("*", "...")) for argument in call.args
        )
        is_exact &= not re.fullmatch(r"[a-z]+\(\d\)", ast.unparse(call))  # a manual page
        if signature and signature.most_positional is not None and is_exact:
            most = signature.most_positional - (1 if item.is_class else 0)  # less `self`
            if len(call.args) > most:
                message = f"{item.path} is given {len(call.args)} positional arguments, too many."
                message += f" Its parameters are {', '.join(signature.defaults) or 'none'}."
                self._findings.differs(self._at(call), "too-many-arguments", message)
        return self._inference.result(item, owner)

    def _keywords(
        self, call: ast.Call, item: griffe.Object, overrides: Sequence[griffe.Object] = ()
    ) -> None:
        others = list(filter(None, map(self._findings.signatures.of, overrides)))
        for given in call.keywords:
            name = given.arg or ""
            is_theirs = any(name in own.defaults or own.takes_other_keywords for own in others)
            if name and not (is_theirs or MADE_UP.search(name)):
                self._findings.check_parameter(item, name, self._at(given))
