"""A project's Python as syntax trees, and what each name in them stands for."""

import ast
import builtins
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ledger._doccheck.files import Files, is_own, is_test
from ledger._doccheck.naming import SAMPLE_FOLDER, Naming
from ledger._doccheck.newer_python import rewritten

_MAX_SOURCE_BYTES = 2**24
_MAX_STEPS = 20

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef


@dataclass(eq=False)
class Module:
    name: str
    path: str
    text: str
    # None if it cannot be parsed; then it may hold anything.
    tree: ast.Module | None
    strings: set[str] = field(default_factory=set)

    @property
    def is_sample(self) -> bool:
        return bool(SAMPLE_FOLDER.match(self.path)) or "{{" in self.path

    @property
    def package(self) -> str:
        return self.name if self.path.endswith("__init__.py") else self.name.rpartition(".")[0]


# A string is the dotted name of something outside the project. None is unknown.
Target = ast.AST | Module | str | None


@dataclass(eq=False)
class NameScope:
    module: Module
    node: ast.AST
    parent: "NameScope | None" = None
    # Each name's values, with their lines. A string is the dotted name of an import.
    bindings: dict[str, list[tuple[int, ast.AST | str | None]]] = field(default_factory=dict)
    star_imports: list[str] = field(default_factory=list)
    # For each loop variable: the loop's whole target, and what it runs over.
    loops: dict[str, list[tuple[ast.expr, ast.expr]]] = field(default_factory=dict)

    def bind(self, name: str, line: int, value: ast.AST | str | None) -> None:
        self.bindings.setdefault(name, []).append((line, value))


def parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`, `c` and `a.b.c()`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def keyword(call: ast.AST, name: str) -> ast.expr | None:
    given = call.keywords if isinstance(call, ast.Call) else []
    return next((passed.value for passed in given if passed.arg == name), None)


def arguments_of(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(passed.value for passed in call.keywords)]


class Codebase:
    """All of the project's Python except its tests."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.modules: dict[str, Module] = {}
        self.calls: dict[str, list[ast.Call]] = defaultdict(list)
        self.functions: list[Function] = []
        self.classes: list[ast.ClassDef] = []
        # What each class's body binds in any way, by its module and name.
        self.bound_in_classes: dict[tuple[Module, str], set[str]] = defaultdict(set)
        self.attribute_values: dict[str, list[ast.expr]] = defaultdict(list)
        # The values that dictionaries and their look-ups give for each key.
        self.keyed: dict[object, list[ast.expr]] = defaultdict(list)
        self.formatted: list[ast.JoinedStr] = []
        self.attributes: set[str] = set()
        self.assigned_attributes: set[str] = set()
        # Identifiers, and the words of strings other than docstrings.
        self.words: set[str] = set()
        self.strings: set[str] = set()
        self._imports: set[str] = set()
        self.scope_of: dict[Target, NameScope] = {}
        self.inner_scope: dict[ast.AST, NameScope] = {}
        self._assigned: dict[ast.AST, ast.expr | None] = {}
        self._walked: dict[ast.AST, list[tuple[ast.AST, Target]]] = {}
        self._loops: dict[ast.AST, tuple[ast.expr, ast.expr]] = {}
        texts = dict(_texts(files))
        naming = Naming(files, filter(None, texts.values()))
        # As in Python, a package hides a module of its name.
        for path in sorted(texts, key=lambda own: not own.endswith("/__init__.py")):
            self._load(path, naming.of(path), texts[path])
        for node in self.classes:
            scope = self.inner_scope[node]
            self.bound_in_classes[scope.module, node.name].update(scope.bindings)
        own = {name.partition(".")[0] for name in self.modules}
        # The parts of the names that are imported from other projects.
        self.outside_names = {
            part
            for parts in (dotted.split(".") for dotted in self._imports)
            if parts[0] not in own
            for part in parts
        }
        self.outside_packages = {dotted.partition(".")[0] for dotted in self._imports} - own
        for text in self.strings:
            self.words.update(re.findall(r"\w+|--[\w-]+", text))

    def mentions(self, name: str) -> bool:
        """Whether the Python, or any script, template or configuration, has that word."""
        forms = {name, name.replace("-", "_")}
        return (
            not forms.isdisjoint(self.words)
            or not forms.isdisjoint(self.files.words_outside_python)
            or ("-" in name[2:] and name[0] != "-" and self.quotes(name))
        )

    def quotes(self, text: str) -> bool:
        """Whether a short string in the Python holds the text."""
        return text in self._short_strings

    @cached_property
    def _short_strings(self) -> str:
        return "\0".join(text for text in self.strings if len(text) < 200)

    def lineage(self, target: Target) -> list[ast.ClassDef | str]:
        """A class and its bases, nearest first. Those outside the project are dotted names."""
        found = [target] if isinstance(target, ast.ClassDef | str) else []
        for known in found:
            for base in known.bases if isinstance(known, ast.ClassDef) else []:
                meant = self.follow(base.value if isinstance(base, ast.Subscript) else base)
                if isinstance(meant, ast.ClassDef | str) and meant not in found:
                    found.append(meant)
        return found

    def _load(self, path: str, name: str, text: str | None) -> None:
        name = path if name in self.modules else name
        tree = None if text is None else parse(text)
        if text and not tree and (older := rewritten(text)):
            text, tree = older, parse(older)
        module = self.modules[name] = Module(name, path, text or "", tree)
        if tree:
            self._index(module, tree)
            self.strings |= module.strings
            return
        self.words.update(re.findall(r"\w+|--[\w-]+", module.text))
        if text is not None and not module.is_sample and "{{" not in path:
            self.files.cannot_read(path, "this version of Python cannot parse it.")

    def _index(self, module: Module, tree: ast.Module) -> None:
        top = self.inner_scope[tree] = NameScope(module, tree)
        waiting: list[tuple[ast.AST, NameScope]] = [(tree, top)]
        while waiting:
            node, scope = waiting.pop()
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                continue
            self._note(node, scope)
            inner = scope
            if isinstance(node, Definition | ast.Lambda):
                inner = self.inner_scope[node] = NameScope(module, node, scope)
            elif isinstance(node, ast.Name | ast.Constant):
                continue
            outside = getattr(node, "decorator_list", [])
            waiting += [
                (child, scope if child in outside else inner)
                for child in reversed(list(ast.iter_child_nodes(node)))
            ]

    def _note(self, node: ast.AST, scope: NameScope) -> None:
        if isinstance(node, ast.Name | ast.Call | ast.arg | Definition):
            self.scope_of[node] = scope
        match node:
            case ast.Name(name, context):
                self.words.add(name)
                if isinstance(context, ast.Store):
                    scope.bind(name, node.lineno, self._assigned.get(node))
                    if node in self._loops:
                        scope.loops.setdefault(name, []).append(self._loops[node])
            case ast.Constant(str(text)):
                scope.module.strings.add(text)
            case ast.Attribute(_, name, context):
                self.words.add(name)
                self.attributes.add(name)
                if isinstance(context, ast.Store):
                    self.assigned_attributes.add(name)
                    if value := self._assigned.get(node):
                        self.attribute_values[name].append(value)
            case ast.JoinedStr():
                self.formatted.append(node)
            case ast.Dict(keys, values):
                for key, item in zip(keys, values, strict=True):
                    if isinstance(key, ast.Constant):
                        self.keyed[key.value].append(item)
            case ast.Call():
                if last_name(node) in ("get", "pop", "setdefault") and len(node.args) == 2:
                    self.keyed[getattr(node.args[0], "value", None)].append(node.args[1])
                elif last_name(node) == "getattr" and len(node.args) == 3:
                    setting = str(getattr(node.args[1], "value", ""))
                    self.keyed[setting] += node.args[2:] if setting.isupper() else []
                self.calls[last_name(node)].append(node)
                self.words.update(passed.arg for passed in node.keywords if passed.arg)
            case ast.Assign(targets, value):
                self._assigned.update(dict.fromkeys(targets, value))
            case ast.For(target, items) | ast.comprehension(target, items):
                self._loops.update(dict.fromkeys(ast.walk(target), (target, items)))
            case ast.AnnAssign(target, _, value):
                self._assigned[target] = value
            case ast.arg(name):
                self.words.add(name)
                scope.bind(name, node.lineno, node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.words.add(node.name)
                scope.bind(node.name, node.lineno, node)
                if isinstance(node, ast.ClassDef):
                    self.classes.append(node)
                else:
                    self.functions.append(node)
            case ast.Import() | ast.ImportFrom():
                for name, dotted in imported(node, scope.module.package):
                    self.words.update([name, *dotted.split(".")])
                    self._imports.add(dotted)
                    if name == "*":
                        scope.star_imports.append(dotted.removesuffix(".*"))
                    elif all(dotted != known for _, known in scope.bindings.get(name, [])):
                        scope.bind(name, node.lineno, dotted)

    def expression(self, text: str, module: Module) -> ast.expr | None:
        """The text, as if it stood at the top level of the module."""
        tree = parse(f"({text})")
        if not (tree and module.tree and isinstance(tree.body[0], ast.Expr)):
            return None
        for node in ast.walk(tree):
            self.scope_of[node] = self.inner_scope[module.tree]
        return tree.body[0].value

    def follow(self, node: Target, *, latest: bool = False, steps: int = _MAX_STEPS) -> Target:
        """What a name stands for. One bound twice is unknown, unless the latest will do."""
        if steps <= 0:
            return None
        if isinstance(node, ast.Attribute):
            owner = self.follow(node.value, latest=latest, steps=steps - 1)
            return self.member(owner, node.attr, latest=latest, steps=steps - 1)
        if not isinstance(node, ast.Name):
            return node
        own = scope = self.scope_of.get(node)
        while scope and scope.parent:
            is_visible = scope is own or not isinstance(scope.node, ast.ClassDef)
            if is_visible and node.id in scope.bindings:
                break
            scope = scope.parent
        if scope is None:
            return None
        lines = [line for line, _ in scope.bindings.get(node.id, [])]
        if not lines and (not scope.star_imports or hasattr(builtins, node.id)):
            return node.id
        is_unbound = not lines or (scope is own and min(lines) > node.lineno > 1)
        if (
            is_unbound
            and len(scope.star_imports) == 1
            and scope.star_imports[0] not in self.modules
        ):
            return f"{scope.star_imports[0]}.{node.id}"
        return self._bound(
            scope, node.id, latest=latest, steps=steps, before=node.lineno if scope is own else None
        )

    def _bound(
        self, scope: NameScope, name: str, *, latest: bool, steps: int, before: int | None = None
    ) -> Target:
        bindings = scope.bindings.get(name, [])
        if latest:
            earlier = [binding for binding in bindings if before is None or binding[0] < before]
            bindings = (earlier or bindings)[-1:]
        if not bindings:
            for dotted in scope.star_imports:
                other = self.modules.get(dotted)
                if other and other.tree and name in self.inner_scope[other.tree].bindings:
                    return self.member(other, name, latest=latest, steps=steps - 1)
        if len(bindings) != 1:
            return None
        value = bindings[0][1]
        if isinstance(value, str):
            return self.named(value, scope.module, latest=latest, steps=steps - 1)
        return self.follow(value, latest=latest, steps=steps - 1)

    def member(
        self, owner: Target, name: str, *, latest: bool = False, steps: int = _MAX_STEPS
    ) -> Target:
        if steps <= 0:
            return None
        if isinstance(owner, str):
            return self.modules.get(f"{owner}.{name}") or f"{owner}.{name}"
        if isinstance(owner, ast.ClassDef):
            return self._bound(self.inner_scope[owner], name, latest=latest, steps=steps)
        if isinstance(owner, Module) and owner.tree:
            scope, path = self.inner_scope[owner.tree], f"{owner.name}.{name}"
            if any(value == path for _, value in scope.bindings.get(name, [])):
                return self.modules.get(path)
            return self._bound(scope, name, latest=latest, steps=steps) or self.modules.get(path)
        return None

    def named(
        self,
        dotted: str,
        near: Module | None = None,
        *,
        latest: bool = False,
        steps: int = _MAX_STEPS,
    ) -> Target:
        parts = dotted.split(".")
        # A script imports the files beside it.
        if near and f"{near.package}.{parts[0]}" in self.modules:
            beside = self.modules[f"{near.package}.{parts[0]}"]
            if near.package not in self.modules and beside is not near:
                parts[0] = beside.name
        for length in range(max(1, len(parts) - 1), 0, -1):
            target: Target = self.modules.get(".".join(parts[:length]))
            if target:
                for part in parts[length:]:
                    target = self.member(target, part, latest=latest, steps=steps - 1)
                return target
        return self.modules.get(dotted) or dotted

    def reach(self, start: ast.AST, limit: int = 2000) -> Iterator[ast.AST]:
        """The nodes of `start`, then those of the definitions it refers to, nearest first."""
        queue, seen = [start], {start}
        for definition in queue:
            if definition not in self._walked:
                self._walked[definition] = [
                    (
                        node,
                        self.follow(node, latest=True)
                        if isinstance(node, ast.Name | ast.Attribute)
                        else None,
                    )
                    for node in ast.walk(definition)
                    if not isinstance(node, ast.expr_context)
                ]
            for node, target in self._walked[definition]:
                yield node
                if isinstance(target, ast.AST) and target not in seen and len(queue) < limit:
                    seen.add(target)
                    queue.append(target)


def _texts(files: Files) -> Iterator[tuple[str, str | None]]:
    room = _MAX_SOURCE_BYTES
    for path, size in files.paths.items():
        if path.endswith(".py") and is_own(path) and not is_test(path):
            room -= size
            if room < 0:
                files.cannot_read(path, "the project has more than 16 MiB of Python.")
            yield path, files.read(path) if room >= 0 else None


def imported(node: ast.Import | ast.ImportFrom, package: str = "") -> Iterator[tuple[str, str]]:
    """Each name that the statement binds, and the dotted name that it stands for."""
    for alias in node.names:
        if isinstance(node, ast.Import):
            top = alias.name.partition(".")[0]
            yield (alias.asname, alias.name) if alias.asname else (top, top)
        else:
            base = package.rsplit(".", node.level - 1)[0] if node.level else ""
            dotted = ".".join(filter(None, [base, node.module, alias.name]))
            yield alias.asname or alias.name, dotted
