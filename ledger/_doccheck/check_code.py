"""Checks the names and arguments that Python in the docs uses."""

import ast
import builtins
import re
from dataclasses import replace

import griffe

from ledger._doccheck.api import Api, Missing, existing
from ledger._doccheck.api_findings import ApiFindings
from ledger._doccheck.findings import Place, nearest
from ledger._doccheck.inference import Instance, Meaning
from ledger._doccheck.likeness import PLACEHOLDER, STANDARD_NAMES, Names, has_kin, has_twin
from ledger._doccheck.signatures import REQUIRED
from ledger._doccheck.source import Function, arguments_of, imported, last_name
from ledger._doccheck.statements import Stated, Statement, compare


def _root(node: ast.expr) -> str:
    """`a` for `a.b().c`."""
    return str(re.findall(r"(?:await )?(\w*)", ast.unparse(node))[0])


class CodeCheck:
    """Follows one page's examples in order, as a reader would type them."""

    def __init__(self, api: Api, findings: ApiFindings, near: griffe.Object | None) -> None:
        self._api, self._findings, self._near = api, findings, near
        self.names: dict[str, Meaning] = {}
        self._assigned: set[str] = set()
        # Names of what other packages made.
        self._foreign: set[str] = set()
        # Names of what the project made, though its class may not be known.
        self._derived: set[str] = set()
        # The project's names that the page calls without importing them.
        self._taken_for_granted: set[str] = set()
        self._place = Place("", 0)
        self._inference = findings.inference
        # What the project's other pages always mean by a name that this one does not introduce.
        self.usual: dict[str, Instance] = {}
        # The names that any page's examples define, or take from other packages.
        self.defined: set[str] = set()
        # The classes that this page's calls suggest for its variables.
        self.receivers: dict[str, griffe.Class] = {}
        self.bound: list[tuple[str, Meaning]] = []

    def run(self, tree: ast.Module, place: Place, shown: str) -> None:
        self._place = place
        self._assigned |= {
            node.attr
            for node in ast.walk(tree)
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        }
        for node in tree.body:
            item = self._visit(node.value if isinstance(node, ast.Expr) else node)
            if shown and isinstance(item, griffe.Attribute) and item.name.isupper():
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
                self._bind(name, self._visit(value), value)
                root = _root(value)
                is_ours = root not in self._foreign and (
                    root in self.names or root in self._api.by_name or root in self.usual
                )
                (self._foreign.discard if is_ours else self._foreign.add)(name)
            case ast.AnnAssign(ast.Name(name), annotation, value):
                declared = self._annotated(annotation)
                self._bind(name, (self._visit(value) if value else None) or declared)
            case ast.withitem(value, ast.Name(name)):
                self._bind(name, self._inference.entered(self._visit(value)), value)
            case ast.For(ast.Name(name), items, body) | ast.AsyncFor(ast.Name(name), items, body):
                self._bind(name, self._inference.iterated(self._visit(items)), items)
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
                if isinstance(node, ast.Dict):
                    self._keys(node)
                for child in ast.iter_child_nodes(node):
                    self._visit(child)
        return None

    def _bind(self, name: str, meaning: Meaning, value: ast.expr | None = None) -> None:
        root = _root(value) if value else ""
        is_own = root in self._derived or bool(root and self._meaning(root))
        is_own |= root not in self.names and root in self._api.by_name and root[0].isupper()
        if is_own:
            self._foreign.discard(name)
        (self._derived.add if is_own else self._derived.discard)(name)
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
        elif isinstance(owner, griffe.Module | griffe.Class):
            found = self._api.member(owner, name)
        else:
            self._of_unknown_object(node)
            return None
        if isinstance(found, Missing):
            is_assumed = isinstance(node.value, ast.Name) and node.value.id not in self.names
            if is_assumed and isinstance(owner, griffe.Module) and self._api.is_of_a_class(name):
                return None  # An object may be named after its package.
            if isinstance(owner, Instance) and (is_assumed or not owner.is_exact):
                found = None if self._may_be_member(name) else found
            if found and name in self._assigned:
                is_renamed = not self._api.source.mentions(name) and has_twin(
                    name, self._api.names_in(found.owner)
                )
                found = found if is_renamed else None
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

    def _is_stray(self, name: str, holder: ast.expr) -> bool:
        """Used on nothing that another package made, and unknown to the whole project."""
        root, source = _root(holder), self._api.source
        return not (
            root in self._foreign
            or root in source.outside_packages
            or root in STANDARD_NAMES
            or name in STANDARD_NAMES
            or name in self.defined
            or source.mentions(name)
            or name in source.files.words_in_tests
        )

    def _of_unknown_object(self, node: ast.Attribute) -> None:
        """A member that the project lacks, named nearly as one that it has."""
        variable, name = last_name(node.value), node.attr
        if variable in self.receivers or name in self._assigned or not self._is_stray(name, node):
            return
        for item in self._api.by_name.get(variable.title().replace("_", ""), []):
            if item.is_class and has_kin(name, self._api.names_in(item)):
                self._findings.count(Missing(item, name), self._at(node))
                return
        if _root(node) in self._derived and (close := self._api.members.successor(name)):
            place = self._place.below((node.end_lineno or 1) - 1)
            message = f"No class has {name}. The nearest is {close}."
            self._findings.differs(place, "unknown-name", message, (variable, name))

    def _keys(self, node: ast.Dict) -> None:
        """A key that the project lacks, among the fields of one of its classes."""
        keys = {str(own.value): own for own in node.keys if isinstance(own, ast.Constant)}
        strays = [key for key, own in keys.items() if self._is_stray(key, own)]
        others = keys.keys() - strays
        for item in self._api.by_name.get(min(others), []) if len(strays) == 1 and others else ():
            names = self._api.names_in(item.parent) if item.parent and item.parent.is_class else []
            if others <= set(names) and (close := Names(set(names) - others).successor(strays[0])):
                message = f"Nothing reads the setting {strays[0]}. The nearest is {close}."
                self._findings.differs(self._at(keys[strays[0]]), "unknown-setting", message)
                return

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
        self._overrides(bases[0], [part for part in node.body if isinstance(part, Function)])
        inner = (getattr(part, "name", None) or getattr(part, "id", "") for part in ast.walk(node))
        return Instance(bases[0], is_exact=False, added=frozenset(inner))

    def _overrides(self, base: griffe.Class, methods: list[Function]) -> None:
        """One that the project lacks, where a like one that must be supplied is left out."""
        defined = {method.name for method in methods}
        lacking = [
            name
            for name in set(self._api.names_in(base)) - defined
            if self._inference.is_abstract(self._api.member(base, name))
        ]
        for method in methods:
            if has_kin(method.name, lacking) and not self._api.source.mentions(method.name):
                self._findings.count(Missing(base, method.name), self._at(method))

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias, (name, dotted) in zip(node.names, imported(node), strict=True):
            self.names[name] = None
            if dotted.partition(".")[0] not in self._api.packages:
                self._foreign.add(name)
            is_relative = isinstance(node, ast.ImportFrom) and node.level > 0
            if (
                is_relative
                or (PLACEHOLDER.search(alias.name) and not existing(self._api.find(dotted)))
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

    def _unimported(self, node: ast.expr) -> griffe.Object | None:
        """Examples often leave out their imports."""
        name = node.id if isinstance(node, ast.Name) else ""
        if name in self.names or name in self._api.source.outside_names or hasattr(builtins, name):
            return None
        items = [item for item in self._api.by_name.get(name, []) if not item.is_module]
        is_plain = len(items) == 1 and items[0].parent is not None and items[0].parent.is_module
        if not is_plain or "*" in self.names:
            return None
        self._taken_for_granted.add(name)
        return items[0]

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
            item = self._visit(call.func) or self._unimported(call.func)
            if item is None and isinstance(call.func, ast.Name):
                self._undefined(call.func)
        first, *_ = [*map(self._visit, arguments_of(call)), None]
        if last_name(call) in ("partial", "add_middleware") and isinstance(
            first, griffe.Class | griffe.Function
        ):
            self._keywords(call, first)
        if isinstance(item, Instance) and item.added is None:
            owner, item = item, existing(self._inference.member(item, "__call__")) or item
        if not isinstance(item, griffe.Function | griffe.Class):
            if item is None and not (self._by_receiver(call, owner)):
                self._of_unknown_function(call)
            return self._inference.result(item)
        others = self._inference.overrides(owner, item.name)
        self._keywords(call, item, is_overridden=bool(others))
        signature = self._findings.signatures.of(item)
        is_exact = not others and not any(
            ast.unparse(argument).startswith(("*", "...")) for argument in call.args
        )
        if signature and signature.most_positional is not None and is_exact:
            most = signature.most_positional - (1 if item.is_class else 0)  # less `self`
            if len(call.args) > most:
                message = f"{item.path} is given {len(call.args)} positional arguments, too many."
                message += f" Its parameters are {', '.join(signature.defaults) or 'none'}."
                self._findings.differs(self._at(call), "too-many-arguments", message)
        return self._inference.result(item, owner)

    def _keywords(
        self, call: ast.Call, item: griffe.Object, *, is_overridden: bool = False
    ) -> None:
        defaults = self._findings.signatures.defaults(item)
        passed = {given.arg for given in call.keywords}
        lacking = [name for name in defaults if defaults[name] is REQUIRED and name not in passed]
        for given in call.keywords:
            if given.arg and not (is_overridden and self._api.source.mentions(given.arg)):
                is_meant = nearest(given.arg, lacking, 0.6) is not None
                self._findings.check_parameter(item, given.arg, self._at(given), is_meant=is_meant)

    def _by_receiver(self, call: ast.Call, owner: Meaning) -> bool:
        """A method or a keyword that the source never spells, on an object that seems its own."""
        variable, name = getattr(getattr(call.func, "value", None), "id", ""), last_name(call)
        guessed, source = self.receivers.get(variable), self._api.source
        is_reported = isinstance(owner, Instance) and isinstance(
            self._inference.member(owner, name), Missing
        )
        if not guessed or is_reported or variable in self._foreign or name in self.defined:
            return False
        found = self._api.member(guessed, name)
        if (
            isinstance(found, Missing)
            and not source.mentions(name)
            and not (isinstance(owner, Instance) and owner.added)
        ):
            self._findings.count(found, self._at(call))
        for given in call.keywords if isinstance(found, griffe.Function) else ():
            if given.arg and not source.mentions(given.arg) and isinstance(found, griffe.Function):
                self._findings.check_parameter(found, given.arg, self._at(given))
        return True

    def _of_unknown_function(self, call: ast.Call) -> None:
        """A keyword that the source never spells, nearly that of a function of the same name."""
        root = _root(call.func)
        if root in self._foreign or (isinstance(call.func, ast.Name) and root in self.names):
            return
        items = self._api.by_name.get(last_name(call), [])
        others = {given.arg for given in call.keywords}
        for given in call.keywords:
            if given.arg and not self._api.source.mentions(given.arg):
                for item in items:
                    known = self._findings.signatures.defaults(item)
                    is_among_own = others and others - {given.arg} <= known.keys()
                    is_alike = has_twin(given.arg, known) or Names(known).successor(given.arg)
                    if is_alike or (is_among_own and len(others) > 2):
                        self._findings.check_parameter(item, given.arg, self._at(given))
                        break

    def _undefined(self, called: ast.Name) -> None:
        """A name that nothing defines, beside a like one of the project's."""
        name = called.id
        if name in self.names or hasattr(builtins, name) or self._api.source.mentions(name):
            return
        imports = (own for own, item in self.names.items() if isinstance(item, griffe.Object))
        close = nearest(name, imports, 0.7)
        if not close and len(self._taken_for_granted) > 1 and not PLACEHOLDER.search(name):
            close = nearest(name, self._api.callables.kin(name), 0.5)
        if close and name not in self.defined and not name.endswith(close):
            message = f"The code has no {name}. The nearest is {close}."
            self._findings.differs(self._at(called), "unknown-name", message)
