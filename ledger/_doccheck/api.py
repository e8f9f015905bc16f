"""The project's modules, classes and functions as griffe reads them, and what they accept."""

import builtins
import logging
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import griffe

from ledger._doccheck.likeness import has_twin
from ledger._doccheck.source import Codebase, Module, last_name
from ledger._doccheck.values import UNKNOWN, value_of

# Without a handler, what griffe logs about unusual code would be printed.
logging.getLogger("griffe").addHandler(logging.NullHandler())

_MAX_STEPS = 12
BARE_BASES = {"ABC", "Generic", "Protocol", "object"}
FIELD_DECORATORS = {"dataclass", "define", "frozen", "mutable"}
SIGNATURE_KEEPERS = {
    *("staticmethod", "classmethod", "abstractmethod", "contextmanager", "asynccontextmanager"),
    *("cache", "lru_cache", "final", "override", "total_ordering", "runtime_checkable", "unique"),
    *FIELD_DECORATORS,
}
OF_PYDANTIC = {
    *("dict", "json", "copy", "construct", "validate", "schema", "schema_json", "from_orm"),
    *("parse_obj", "parse_raw", "parse_file", "update_forward_refs", "Config"),
    *("model_config", "model_fields", "model_fields_set", "model_computed_fields", "model_extra"),
    *("model_construct", "model_copy", "model_dump", "model_dump_json", "model_json_schema"),
    *("model_validate", "model_validate_json", "model_validate_strings", "model_rebuild"),
    *("model_post_init", "model_parametrized_name", "settings_customise_sources"),
}
_BASE_MEMBERS: dict[str, Collection[str]] = {
    "Enum": {"name", "value"},
    "NamedTuple": {*dir(tuple), "_asdict", "_replace", "_fields", "_make"},
    **dict.fromkeys(("IntEnum", "IntFlag", "Flag"), frozenset({"name", "value", *dir(int)})),
    "StrEnum": {"name", "value", *dir(str)},
    **dict.fromkeys(("BaseModel", "BaseSettings"), OF_PYDANTIC),
    "TypedDict": set(dir(dict)),
    **{name: set[str]() for name in (*BARE_BASES, "Struct")},
    **{name: set(dir(kind)) for name, kind in vars(builtins).items() if isinstance(kind, type)},
}
_MEMBER_WRITERS = re.compile(r"setattr|__slots__|__dict__|namedtuple|locals\(|vars\(")
_NAMESPACE_WRITERS = re.compile(
    r"globals\(\)|sys\.modules\[|__path__ *[+=]"
    r"|(?:locals|vars)\(\)(?:\[|\.update)|= *(?:locals|vars)\(\)"
)


@dataclass(frozen=True)
class Missing:
    owner: griffe.Object
    name: str


# None is what cannot be decided.
Found = griffe.Object | Missing | None


def existing(found: Found | griffe.Alias) -> griffe.Object | None:
    return found if isinstance(found, griffe.Object) else None


def short_name(expression: str | griffe.Expr) -> str:
    return str(expression).partition("[")[0].partition("(")[0].rpartition(".")[2]


def decorators(item: griffe.Function | griffe.Class) -> set[str]:
    return {short_name(decorator.value) for decorator in item.decorators}


def is_member(item: griffe.Object) -> bool:
    """Of a class."""
    return item.parent is not None and item.parent.is_class


def is_wrapped(item: griffe.Function | griffe.Class) -> bool:
    return not decorators(item) <= SIGNATURE_KEEPERS


class Api:
    """Griffe's loader is not used, because it follows links and `.pth` files."""

    def __init__(self, source: Codebase) -> None:
        self.source = source
        self.modules: dict[str, griffe.Module] = {}
        self.objects: list[griffe.Object] = []
        self.by_name: dict[str, list[griffe.Object]] = defaultdict(list)
        for name in sorted(source.modules):
            self._visit(source.modules[name])
        for item in self.objects:
            if not self.home(item).is_sample:
                self.by_name[item.name].append(item)
        # Modules that import from each other lead to one name in very many ways.
        self.find = cache(self._find)
        self._ancestries: dict[str, tuple[list[griffe.Class], set[str]]] = {}
        self.packages = {
            name.partition(".")[0]
            for name, module in source.modules.items()
            if not module.is_sample and name not in ("setup", "noxfile", "tasks", "fabfile")
        }

    def _package(self, name: str) -> griffe.Module | None:
        if name and name not in self.modules:
            parent, _, own = name.rpartition(".")
            self.modules[name] = griffe.Module(own, filepath=[], parent=self._package(parent))
        return self.modules.get(name)

    def _visit(self, module: Module) -> None:
        parent, _, own = module.name.rpartition(".")
        if module.tree:
            try:
                with warnings.catch_warnings(action="ignore"):
                    visited = griffe.visit(
                        own,
                        Path(module.path),
                        module.text,
                        parent=self._package(parent),
                        extensions=griffe.Extensions(),
                        modules_collection=griffe.ModulesCollection(),
                    )
            except Exception as error:  # Griffe raises many kinds on unusual code.
                self.source.files.cannot_read(module.path, f"griffe failed with {error!r:.80}.")
            else:
                self.modules[module.name] = visited
                self.objects += _descendants(visited)
        self._package(module.name)

    def home(self, item: griffe.Object) -> Module:
        return self.source.modules[item.module.path]

    def text(self, item: griffe.Object) -> str:
        lines = self.home(item).text.split("\n")
        return "\n".join(lines[(item.lineno or 1) - 1 : item.endlineno])

    @cached_property
    def subclasses(self) -> dict[str, list[griffe.Class]]:
        below = defaultdict(list)
        for item in self.objects:
            if isinstance(item, griffe.Class):
                for ancestor in self.ancestry(item)[0][1:]:
                    below[ancestor.path].append(item)
        return below

    def _find(self, dotted: str, steps: int = _MAX_STEPS) -> Found:
        top, *names = dotted.split(".")
        found: Found = self.modules.get(top)
        for index, name in enumerate(names):
            if not isinstance(found, griffe.Object):
                break
            # A function often has the name of the module that holds it.
            inner = self.modules.get(f"{found.path}.{name}")
            if inner and index + 1 < len(names):
                deeper = self.member(inner, names[index + 1], steps)
                if not isinstance(deeper, Missing) or self.member(found, name, steps - 1) is inner:
                    found = inner
                    continue
            found = self.member(found, name, steps)
        return found

    def member(self, owner: griffe.Object, name: str, steps: int = _MAX_STEPS) -> Found:
        if steps <= 0:
            return None
        if isinstance(owner, griffe.Module):
            return self._module_member(owner, name, steps)
        if isinstance(owner, griffe.Class):
            return self._class_member(owner, name)
        return None

    def _module_member(self, owner: griffe.Module, name: str, steps: int) -> Found:
        certain = True
        queue = [owner]
        for module in queue:
            if isinstance(own := module.members.get(name), griffe.Alias):
                return existing(self.find(own.target_path, steps - 1))
            if own is not None:
                return own
            certain &= self._lacks(module, name)
            for key, member in module.members.items():
                if key.endswith("/*") and isinstance(member, griffe.Alias):
                    starred = self.modules.get(member.target_path)
                    certain &= starred is not None
                    if starred is not None and starred not in queue:
                        queue.append(starred)
        # A name that is imported with `*` hides a submodule of that name.
        for module in queue:
            if inner := self.modules.get(f"{module.path}.{name}"):
                return inner
        return Missing(owner, name) if certain else None

    def _lacks(self, owner: griffe.Module, name: str) -> bool:
        module = self.source.modules.get(owner.path)
        if not module:
            # Other distributions may add to a folder without `__init__.py`, under other names.
            is_file = name in self.source.files.names or name in self.source.outside_names
            is_inner = owner.parent is not None and owner.name not in ("plugins", "ext", "contrib")
            return not is_file and (is_inner or has_twin(name, self.names_in(owner)))
        if not module.tree or isinstance(owner.filepath, list):
            return False
        if name in self.source.inner_scope[module.tree].bindings or name in module.strings:
            return False
        if "__name__" in module.text and re.search(rf"(?m)[(,]\s*{re.escape(name)}=", module.text):
            return False  # A helper that is told the module's name may add this one to it.
        if name.startswith("__") and name not in ("__version__", "__main__"):
            return False
        if name == "_version":  # A build writes it.
            return False
        is_dynamic = self._may_supply(owner, name) or _NAMESPACE_WRITERS.search(module.text)
        is_lazy = "__getattr__" in owner.members or "Lazy" in module.text
        is_added = not is_lazy and (self.source.mentions(name) or "__all__." in module.text)
        if is_dynamic and (is_added or not self._exports_are_visible(owner, module)):
            return False
        stem = f"{module.path.rpartition('/')[0]}/{name}"
        files = self.source.files
        is_unread = module.path.endswith("__init__.py") and (
            files.exists(f"{stem}.py") is not False
            or stem in files.folders
            or any(path.startswith(f"{stem}.") for path in files.paths if ".md" not in path)
        )
        stub = f"{module.path}i"
        if stub in files.paths and re.search(rf"\b{re.escape(name)}\b", files.read(stub) or ""):
            return False
        return not is_unread and f"global {name}" not in module.text

    def _may_supply(self, owner: griffe.Module, name: str) -> bool:
        """Most modules' `__getattr__` keeps a few old names, and refuses the rest."""
        hook = owner.members.get("__getattr__")
        if not isinstance(hook, griffe.Function):
            return hook is not None
        text = self.text(hook)
        return "raise AttributeError" not in text or "try:" in text or self.source.mentions(name)

    def _exports_are_visible(self, owner: griffe.Module, module: Module) -> bool:
        """A module that lists its names, and names each one's home, is only loading them lazily."""
        exports = value_of(self.source.member(module, "__all__"), self.source)
        return isinstance(exports, list | tuple) and all(
            str(name) in owner.members or str(name) in self.by_name for name in exports
        )

    def ancestry(self, item: griffe.Class) -> tuple[list[griffe.Class], set[str]]:
        """The class with its bases in the project, and the names of its other bases."""
        if item.path in self._ancestries:
            return self._ancestries[item.path]
        classes, outside = self._ancestries[item.path] = [item], set()
        above: list[griffe.Class] = []
        for base in item.bases:
            found = self.meaning(str(base).partition("[")[0], item)
            is_doubled = self._is_also_imported(short_name(base), item)
            if not isinstance(found, griffe.Class) or found is item or is_doubled:
                # A call makes a class whose members are not known.
                outside.add(short_name(base) + "()" * isinstance(base, griffe.ExprCall))
            else:
                above += self.ancestry(found)[0]
                outside |= self.ancestry(found)[1]
        # As in Python, a shared base comes after all that derive from it.
        classes += [own for own in dict.fromkeys(reversed(above)) if own is not item][::-1]
        return classes, outside

    def _is_also_imported(self, name: str, near: griffe.Object) -> bool:
        """As when an empty class stands in for that of a missing dependency."""
        tree = self.home(near).tree
        bindings = self.source.inner_scope[tree].bindings.get(name, []) if tree else []
        return len({isinstance(value, str) for _, value in bindings}) > 1

    def meaning(self, dotted: str, near: griffe.Object) -> Found:
        return self.find(f"{near.module.path}.{dotted}")

    def _class_member(self, owner: griffe.Class, name: str) -> Found:
        classes, outside = self.ancestry(owner)
        for ancestor in classes:
            if name in ancestor.members:
                return existing(ancestor.members[name])
        if (
            name.startswith("__")
            or name in self.source.assigned_attributes
            or any(name in _BASE_MEMBERS.get(base, [name]) for base in outside)
            or any(self._is_dynamic(ancestor, name) for ancestor in classes)
        ):
            return None
        return Missing(owner, name)

    @cached_property
    def _extended(self) -> set[str]:
        """The names of what `setattr` is given, anywhere."""
        return {last_name(call.args[0]) for call in self.source.calls["setattr"] if call.args}

    def _is_dynamic(self, item: griffe.Class, name: str) -> bool:
        module, body = self.home(item), self.text(item)
        is_filled = "setattr(self" in body and "__setstate__" not in body
        is_filled |= "setattr(cls" in body and "__init_subclass__" in body
        is_written_to = is_wrapped(item) or any(
            sign in body for sign in ("setattr(", "__dict__", "metaclass=")
        )
        return (
            name in self.source.bound_in_classes[module, item.name]
            or (name in module.strings and bool(_MEMBER_WRITERS.search(module.text)))
            or any(
                sign in body for sign in ("__getattr", ".__class__ = ", '"allow"', "Extra.allow")
            )
            or bool(re.search(r"metaclass=(?![\w.]*ABCMeta)", body))
            or item.name in self._extended
            or (is_written_to and (name in self.source.words or is_filled))
        )

    def is_of_a_class(self, name: str) -> bool:
        return any(map(is_member, self.by_name.get(name, [])))

    def names_in(self, owner: griffe.Object) -> list[str]:
        owners = self.ancestry(owner)[0] if isinstance(owner, griffe.Class) else [owner]
        names = [name for holder in owners for name in holder.members]
        if owner.is_module:
            inner = (name for name in self.modules if name.startswith(f"{owner.path}."))
            names += [name.removeprefix(f"{owner.path}.") for name in inner]
        names += [str(name) for name in getattr(owner, "exports", None) or []]
        return [name for name in names if name.isidentifier() and not name.startswith("_")]

    def value(self, item: Found) -> object:
        if not isinstance(item, griffe.Attribute) or item.name in self.source.assigned_attributes:
            return UNKNOWN
        return value_of(self.source.named(item.path), self.source)


def _descendants(item: griffe.Object) -> Iterator[griffe.Object]:
    yield item
    if not isinstance(item, griffe.Function):
        for member in item.members.values():
            if isinstance(member, griffe.Object):
                yield from _descendants(member)
