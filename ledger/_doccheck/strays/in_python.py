"""The members, keywords, keys and undefined names in a page's Python."""

import ast
import re
import sys
from collections.abc import Collection, Hashable, Iterator
from difflib import get_close_matches
from heapq import nsmallest
from itertools import pairwise

from ledger._doccheck.api import Api
from ledger._doccheck.function_source import parameters
from ledger._doccheck.likeness import STANDARD_NAMES
from ledger._doccheck.pages import Block, Page
from ledger._doccheck.snippets import is_stub, snippets
from ledger._doccheck.source import Function, imported, last_name
from ledger._doccheck.strays.mentions import Mention, is_compound, kind_of, signs_if
from ledger._doccheck.values import is_environment, reads_environment

# A name, where it stands, its signs, its statement and its owner.
_Use = tuple[str, ast.AST, set[str], Hashable, str]


def _root(node: ast.AST) -> str:
    """`a` for `a.b()[0].c`."""
    while inner := getattr(node, "func", None) or getattr(node, "value", None):
        if not isinstance(inner, ast.AST):
            break
        node = inner
    return getattr(node, "id", "")


class PythonMentions:
    """Follows only whether a variable came from the project or from another package."""

    def __init__(self, api: Api, defined: Collection[str]) -> None:
        self._api, self._packages, self._defined = api, api.packages, defined
        self._installed = nsmallest(
            20, (own for own in api.packages if api.modules[own].is_init_module)
        )
        self._outside = api.source.outside_packages | sys.stdlib_module_names
        self._of_libraries = api.source.outside_names - STANDARD_NAMES
        self._origins: dict[str, str] = {}
        # What the examples of any page define, or take from other packages.
        self.introduced: set[str] = set()
        self.variables_read: set[str] = set()
        # Each page, with each function and attribute that its examples make.
        self.made: set[tuple[str, str]] = set()

    def of(self, page: Page) -> Iterator[Mention]:
        self._origins = {}
        self._set_on_self: set[str] = set()
        self._written = page.modules_shown() - self._api.source.files.names
        for block in page.blocks:
            for tree, place, _ in snippets(block):
                called = {id(getattr(node, "func", None)) for node in ast.walk(tree)}
                for node in _in_order(tree):
                    self._bind(node)
                    if made := _made_by(node):
                        self.made.add((page.file, made))
                    is_variable = isinstance(node, ast.Name) and node.id.islower()
                    if is_variable and id(node) not in called:
                        continue  # The reader is to supply it.
                    for name, at, signs, statement, owner in self._uses(node, block):
                        signs |= signs_if(python=True, called=id(node) in called)
                        here = place.below(_line(at) - 1)
                        where = (statement, id(block), block.headings, owner)
                        yield Mention(name, kind_of(name), here, signs, *where)

    def _origin(self, node: ast.AST) -> str:
        root = _root(node)
        if root in self._origins:
            return self._origins[root]
        is_own = root in self._packages or (root in self._defined and is_compound(root))
        return "of_own" if is_own else "of_unknown"

    def _gives_other(self, node: ast.AST) -> bool:
        """Whether it calls a function that is declared to return another package's object."""
        called = self._api.by_name.get(last_name(node), []) if isinstance(node, ast.Call) else []
        kinds = {re.split(r"\W", str(getattr(own, "returns", None)))[0] for own in called}
        return bool(kinds) and kinds <= self._of_libraries

    def _in_place_of_own(self, node: ast.Import | ast.ImportFrom) -> set[str]:
        """The signs that a package which the project never imports is meant as its own."""
        top = next(imported(node))[1].partition(".")[0]
        if top in self._packages or top in self._outside or _is_relative(node):
            return set()
        names = [own.name for own in node.names] if isinstance(node, ast.ImportFrom) else []
        return signs_if(
            gives_own=names and all(own in self._defined and not own.islower() for own in names),
            like_package=get_close_matches(top[:80], self._installed, 1, 0.8),
        )

    def _bind(self, node: ast.AST) -> None:
        match node:
            case ast.Assign([ast.Name(name)]) | ast.Name(name, ast.Store()) if name.isupper():
                self._origins[name] = "of_unknown"  # A setting, unless an example reads it.
            case ast.Name(name, ast.Load()) if name.isupper() and name in self._origins:
                self.introduced.add(name)
            case ast.Call(_, [ast.Constant(str(name)), *_]) if reads_environment(node):
                self.variables_read.add(name)
            case ast.Subscript(owner, ast.Constant(str(name)), ast.Load()) if is_environment(owner):
                self.variables_read.add(name)
            case ast.Import() | ast.ImportFrom():
                is_meant = bool(self._in_place_of_own(node))
                other = "of_unknown" if _is_relative(node) else "of_other"
                for name, dotted in imported(node):
                    is_own = is_meant or dotted.partition(".")[0] in self._packages
                    self._origins[name] = "of_own" if is_own else other
                    self.introduced.update([] if is_own else [name, *dotted.split(".")])
            case (
                ast.Assign([ast.Name(name)], value)
                | ast.AnnAssign(ast.Name(name), value)
                | ast.withitem(value, ast.Name(name))
                | ast.For(ast.Name(name), value)
                | ast.arg(name, ast.expr() as value)
            ):
                is_other = not _root(value) or self._gives_other(value)
                self._origins[name] = "of_other" if is_other else self._origin(value)
                self.introduced.add(name)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                bases = getattr(node, "bases", [])
                origin = self._origin(bases[0]) if bases else "of_reader"
                self._origins[node.name] = origin
                self._origins.update({"self": origin} if isinstance(node, ast.ClassDef) else {})
                self.introduced.add(node.name)
            case ast.Name(name, ast.Store()) | ast.arg(name):
                self._origins.setdefault(name, "of_unknown")
                self.introduced.add(name)
            case ast.Attribute(ast.Name("self"), name, ast.Store()):
                self.introduced.add(name)
                self._set_on_self.add(name)

    def _uses(self, node: ast.AST, block: Block) -> Iterator[_Use]:
        match node:
            case ast.Import() | ast.ImportFrom(level=0):
                for alias, (_, dotted) in zip(node.names, imported(node), strict=True):
                    parts = dotted.removesuffix(".*").split(".")
                    if parts[0] in self._packages and self._written.isdisjoint(parts):
                        for outer, name in pairwise(parts):
                            yield name, alias, {"imported", "member", "of_own"}, outer, outer
                if signs := self._in_place_of_own(node):
                    yield next(imported(node))[1].partition(".")[0], node, signs, id(node), ""
            case ast.Attribute(ast.Name("self"), name) if (
                name in self._set_on_self and name not in self._defined
            ):
                pass  # The example's class has it.
            case ast.Attribute(owner, name, context):
                signs = signs_if(
                    member=True,
                    assigned=isinstance(context, ast.Store),
                    of_self=_root(node) == "self",
                )
                holder = last_name(owner) or _root(owner)
                yield name, node, {*signs, self._origin(owner)}, holder, holder
            case ast.Name(name, ast.Load()) if name not in self._origins:
                yield name, node, {"undefined"}, id(block), ""
            case ast.Assign([ast.Name(name)]) if name.isupper() and not node.col_offset:
                yield name, node, {"setting"}, id(block), ""
            case ast.Subscript(owner, ast.Constant(str(name)) as key) if is_environment(owner):
                yield name, key, {"environment"}, id(block), ""
            case ast.Subscript(owner, ast.Constant(str(name)) as key) if is_compound(name):
                signs = {"key", "subscript", self._origin(owner)}
                yield from [(name, key, signs, last_name(owner), "")] if name.isidentifier() else []
            case ast.FunctionDef() | ast.AsyncFunctionDef() if (
                is_stub(node) and not node.col_offset
            ):
                yield node.name, node, {"stub"}, id(block), ""
                for own, _ in parameters(node):
                    yield own.arg, own, {"stub", "keyword"}, id(node), node.name
            case ast.Call(_, [ast.Constant(str(name)) as key, *_]) if reads_environment(node):
                yield name, key, {"environment"}, id(block), ""
            case ast.Call(called, _, keywords):
                for given in keywords:
                    signs = {"keyword", self._origin(called)}
                    yield from (
                        [(given.arg, given, signs, id(node), last_name(called))]
                        if given.arg
                        else []
                    )
            case ast.Dict(keys):
                for given_key in keys:
                    if isinstance(given_key, ast.Constant) and str(given_key.value).isidentifier():
                        yield str(given_key.value), given_key, {"key"}, id(node), ""
            case ast.ClassDef(_, [base, *_], _, body):
                for part in body:
                    target = part.targets[0] if isinstance(part, ast.Assign) else part
                    name = part.name if isinstance(part, Function) else getattr(target, "id", "")
                    signs = {"override", self._origin(base)}
                    yield from [(name, part, signs, id(node), last_name(base))] if name else []


def _made_by(node: ast.AST) -> str | None:
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) if not is_stub(node):
            return name
        case ast.Attribute(ast.Name("self"), name, ast.Store()):
            return name
    return None


def _is_relative(node: ast.Import | ast.ImportFrom) -> bool:
    return isinstance(node, ast.ImportFrom) and node.level > 0


def _line(node: ast.AST) -> int:
    return int(getattr(node, "end_lineno" if isinstance(node, ast.Attribute) else "lineno", 1))


def _in_order(tree: ast.AST) -> Iterator[ast.AST]:
    waiting = [tree]
    while waiting:
        yield (node := waiting.pop())
        children = list(ast.iter_child_nodes(node))
        # A comprehension binds its variables after it has used them.
        waiting += children if hasattr(node, "generators") else reversed(children)
