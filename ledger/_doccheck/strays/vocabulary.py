"""Whether the project has a name that the docs give."""

import ast
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import Literal

from ledger._doccheck.api import OF_PYDANTIC, Api
from ledger._doccheck.files import WRITTEN, is_test
from ledger._doccheck.likeness import COMMON_TOOLS, STANDARD_NAMES, Likeness
from ledger._doccheck.naming import SAMPLE_FOLDER
from ledger._doccheck.programs import Programs, takes_plugins
from ledger._doccheck.source import Function
from ledger._doccheck.strays.mentions import LONG_FLAG, Kind, Mention, is_compound, signs_if

# A name may also be nobody's in particular, as `append` and `--help` are.
Standing = Literal["own", "stray", "common"]

_COMMON_FLAGS = {
    "-h",
    "--help",
    "--help-all",
    "--version",
    "--install-completion",
    "--show-completion",
}
_OF_HYDRA = {"--config-name", "--config-path", "--config-dir", "--multirun", "--cfg"}
_OF_THE_SYSTEM = re.compile(
    r"(?:PYTHON(?!_)|PIP_|UV_|LC_|GIT_|CUDA_|SSL|CONDA_|OMP_|DOCKER_|LD_|TORCH_|CURL_|OTEL_|NCCL_"
    r"|COMPOSE_|AWS_|MONGO_INITDB_).*|.*_(?:PROXY|NUM_THREADS)|VIRTUAL_ENV|(?:JAVA|HF)_HOME|[A-Z]{,7}"
)
# A project may read these itself, or leave them to a library.
_OF_OTHER_TOOLS = re.compile(
    r"(?:XDG|AZURE|GOOGLE|HF|DJANGO|FLASK|OPENAI|ANTHROPIC|WANDB|REQUESTS|PYTEST|TWINE|CLAUDE"
    r"|GITHUB|POSTGRES|MYSQL|RABBITMQ)_.*|(?:NO|FORCE)_COLOR"
)
# Files that come with a checkout.
_CUSTOMARY = re.compile(r".*requirements|.*env\w*\.(?:ya?ml|example|sample|template)|[A-Z]{6,}\.")
_CREDENTIALS = ("_KEY", "_API_BASE", "_TOKEN", "_SECRET")
_COMPUTED_READ = re.compile(r"""(?:environ(?:\.get\(|\[)|getenv\()\s*(?!\s|["']\w+["'])""")
_SYSTEM_COMMANDS = {
    *("make", "python", "cd", "ls", "cat", "cp", "mv", "rm", "find", "sed", "awk", "echo", "set"),
    *("source", "sudo", "which", "man", "less", "tar", "time", "diff", "patch", "open", "export"),
    *("uvx", "npx", "docker-compose", "rsync", "scp", "wget", "jq", "xargs", "huggingface-cli"),
}


class Vocabulary:
    def __init__(self, api: Api, programs: Programs, variables: Collection[str]) -> None:
        self._api, self.variables = api, variables
        source = self._source = api.source
        self._files = source.files
        self.own_names = {
            name.lower().replace("-", "_") for name in (*api.packages, *programs.named)
        }
        self._flags = {flag for command in programs.commands for flag in command.flags}
        texts = [text for text in source.strings if text.startswith("-")]
        if "docopt" in source.outside_packages:  # It makes options of a help text.
            texts = [module.text for module in source.modules.values()]
        self._flags.update(flag for text in texts for flag in LONG_FLAG.findall(text))
        self._short_flags = {own for text in texts for own in re.findall(r"(?<![\w-])-\w\b", text)}
        self._computed_flags = {
            glob for own in programs.commands for glob in own.computed_flags if glob.strip("-*")
        }
        self._abbreviates = any(command.abbreviates for command in programs.commands)
        self._commands = {name for own in programs.commands for name in own.commands}
        self._commands.update(programs.named)
        scopes = [scope for scope in source.inner_scope.values() if not scope.module.is_sample]
        functions = [own.node for own in scopes if isinstance(own.node, Function | ast.Lambda)]
        self.defined = {
            *api.by_name,
            *source.assigned_attributes,
            *(own.arg for node in functions for own in (*node.args.args, *node.args.kwonlyargs)),
        }
        self._declared = self.defined.union(filter(str.isidentifier, source.strings))
        dotted = filter(re.compile(r"\w+(?:\.\w+)+").fullmatch, source.strings)
        self._declared.update(part for text in dotted for part in text.split(".")[1:-1])
        self._declared.update(
            name for scope in scopes if not scope.parent for name in scope.bindings
        )
        self._of_samples = {
            name
            for scope in source.inner_scope.values()
            if scope.module.is_sample
            for name, bindings in scope.bindings.items()
            if not all(isinstance(value, str) for _, value in bindings)
        }
        self._paths = self._files.by_name
        # Whether it writes out its options, rather than making them of fields or parameters.
        self._spells_options = True
        self.likeness, self._judge = cache(self._likeness), cache(self._standing)

    def learn_options(self, documented: set[str]) -> None:
        written = set(filter(self._is_written_out, documented))
        self._spells_options = len(written) >= sum(map(self._is_field, documented - written))

    def _likeness(self, kind: Kind, ending: str = "") -> Likeness:
        names: Iterable[str] = self._declared
        if kind == "option" and self._spells_options:
            names = self._flags
        elif kind == "variable":
            words = (*self._declared, *self.variables, *self._files.words_that_run)
            names = filter(str.isupper, words)
        elif kind == "command":
            names = self._commands or self._declared
        elif kind == "file":
            names = (stem for stem, own in map(posixpath.splitext, self._paths) if own == ending)
        return Likeness(names)

    @cached_property
    def homes(self) -> dict[str, set[str]]:
        """The files of Python that hold each word."""
        found = defaultdict(set)
        for module in self._source.modules.values():
            for word in set(re.findall(r"--[\w-]+|\w+", module.text)):
                found[word].add(module.path)
        return found

    def _is_written_out(self, flag: str) -> bool:
        forms = {flag, flag.replace("--no-", "--"), flag.replace("--no_", "--"), f"-{flag}"}
        is_named = "-" in flag[2:] and flag[2:] in self._source.strings
        return is_named or not forms.isdisjoint(self._flags)

    def _is_field(self, flag: str) -> bool:
        bare = flag.lstrip("-").replace("-", "_")
        return not self._declared.isdisjoint([bare, bare.removeprefix("no_")])

    def judge(self, mention: Mention) -> tuple[Standing, set[str]]:
        """With the signs that the project itself gives of a stray."""
        folder = posixpath.dirname(mention.place.file) if mention.kind == "file" else ""
        return self._judge(mention.name, mention.kind, folder)

    def _standing(self, name: str, kind: Kind, folder: str) -> tuple[Standing, set[str]]:
        if kind == "file":
            return self._file(name, folder)
        judges = {"option": self._option, "variable": self._variable, "command": self._command}
        standing, signs = judges.get(kind, self._name)(name)
        return standing, signs | signs_if(
            in_tests=name in self._files.words_in_tests, names_a_page=name in self._files.names
        )

    def _name(self, name: str) -> tuple[Standing, set[str]]:
        source, bare = self._source, name.lstrip("_").replace("-", "_")
        if name in STANDARD_NAMES or name in OF_PYDANTIC or name.startswith("__") or len(bare) < 3:
            return "common", set()
        if name in self._files.defined_in_tests and name not in self._declared:
            return "common", set()
        if not is_compound(name):
            if name in self._declared or name in source.attributes or f"--{name}" in self._flags:
                return "own", set()
            is_name = name in self._files.names_besides_pages or name in source.outside_names
            return "common" if is_name else "stray", signs_if(a_word=source.mentions(name))
        if name in self._files.names_besides_pages or source.mentions(name):
            return "own", self._traces(name)
        if name[0].isupper() and not self.defined.isdisjoint(_singulars(name)):
            return "common", set()
        snake = re.sub("(?<=[a-z])(?=[A-Z])", "_", bare).lower()
        forms = [bare, f"--{snake.replace('_', '-')}", name.replace("_", "-")]
        forms += [snake, snake.upper()] if not bare[0].isupper() else []
        return "stray", signs_if(
            respelled=any(map(source.mentions, forms)),
            part_of_own=name in self._parts,
            in_comments=name in self.homes,
        )

    def _traces(self, name: str) -> set[str]:
        """If the project has the word but declares no such thing, where it has it."""
        source, forms = self._source, {name, name.replace("-", "_")}
        known = (
            self._files.names_besides_pages,
            self.variables,
            source.outside_names,
            self._commands,
        )
        if any(name in names for names in (*known, self._of_samples)) or f"--{name}" in self._flags:
            return set()
        paths = {path for form in forms for path in self.homes.get(form, ())}
        is_in_core = any(not SAMPLE_FOLDER.match(path) for path in paths)
        if is_in_core and not (forms.isdisjoint(self._declared) and name not in source.strings):
            return set()
        is_in_python = not forms.isdisjoint(source.words)
        return {"trace"} | signs_if(
            trace_outside_python=not is_in_python,
            trace_in_samples=is_in_python and not is_in_core,
            trace_of_use=name in source.attributes,
            trace_in_one_file=len(paths) == 1,
        )

    @cached_property
    def _parts(self) -> set[str]:
        """Docs shorten `_tool_max_size` to `max_size`."""
        parts = (word.split("_") for word in self._source.words if len(word) < 80)
        return {"_".join(own[at:]) for own in parts for at in range(1, len(own) - 1)}

    def _option(self, flag: str) -> tuple[Standing, set[str]]:
        if flag in _COMMON_FLAGS or ("hydra" in self._source.words and flag in _OF_HYDRA):
            return "common", set()
        if (
            flag in self._short_flags
            or self._is_written_out(flag)
            or (self._is_field(flag) and not self._spells_options)
        ):
            return "own", set()
        is_abbreviated = self._abbreviates and any(own.startswith(flag) for own in self._flags)
        if is_abbreviated or any(fnmatchcase(flag, glob) for glob in self._computed_flags):
            return "common", set()
        bare = flag.lstrip("-").replace("-", "_")
        return "stray", signs_if(
            a_word=self._is_field(flag) or self._source.mentions(bare),
            no_options=not self._flags,
            borrows_options="HfArgumentParser" in self._source.words,
            spells_options=self._spells_options,
            field=self._is_field(flag),
            in_text=flag in self._source.words,
            in_scripts=flag in self._files.words_outside_python,
        )

    def _variable(self, name: str) -> tuple[Standing, set[str]]:
        source = self._source
        if name in self.variables or name in source.words or name in self._files.words_that_run:
            return "own", set()
        words = name.split("_")
        tails = ["_".join(words[at:]).strip("_") for at in range(1, len(words))]
        tails = [own for at, own in enumerate(tails) if not at or "_" in own]
        has_own_prefix = any(name.lower().startswith(f"{own}_") for own in self.own_names)
        is_computed = name.startswith(self._starts) or (has_own_prefix and self._is_automatic)
        has_known_tail = any({own, own.lower()} & self._declared for own in tails)
        is_part = "env_nested_delimiter" in source.words and any(
            "_".join(words[:at]) in self.variables for at in range(1, len(words))
        )
        is_foreign = _OF_OTHER_TOOLS.fullmatch(name) and not has_own_prefix
        if (
            is_part
            or f"_{name}" in source.words
            or name.endswith(self._ends)
            or (_OF_THE_SYSTEM.fullmatch(name) and not has_own_prefix)
        ):
            return "common", set()
        # A setting may be documented without the prefix of its variable.
        if name.lower() in self.defined and any(own.endswith(f"_{name}") for own in self.variables):
            return "common", set()
        rests = [name.removeprefix(own) for own in self._starts if name.startswith(own)]
        if is_computed and any({own, own.lower()} & self._declared for own in tails[:2] + rests):
            return "own", set()
        return "stray", signs_if(
            only_set=source.mentions(name),
            a_word=source.mentions(name.lower()),
            well_known=is_foreign,
            of_other_tool=words[0].lower() in source.outside_packages,
            credential=name.endswith(_CREDENTIALS),
            own_prefix=has_own_prefix,
            shared_prefix=words[0] in self._prefixes,
            known_tail=has_known_tail,
            computed=is_computed,
            part_of_own=name in self._parts,
        )

    @cached_property
    def _is_automatic(self) -> bool:
        """Click and others can read every option from a variable."""
        return not self._source.words.isdisjoint(["auto_envvar_prefix", "envvar_prefix"])

    @cached_property
    def _prefixes(self) -> set[str]:
        return {name.partition("_")[0] for name in self.variables if "_" in name}

    @cached_property
    def _starts(self) -> tuple[str, ...]:
        """Of the variables whose names the code puts together."""
        starts = (re.match(r"([A-Z][A-Z\d_]*_)(?:[{%]|\Z)", text) for text in self._source.strings)
        texts = (module.text for module in self._source.modules.values())
        is_computed = any("upper()" in text and _COMPUTED_READ.search(text) for text in texts)
        return (
            *(found[1] for found in starts if found and not self._is_of_settings(found[1])),
            *(f"{own.upper()}_" for own in self.own_names if own.upper() in self._source.strings),
            *(f"{own.upper()}_" for own in self.own_names if is_computed),
        )

    def _is_of_settings(self, prefix: str) -> bool:
        """All of pydantic's variables are known."""
        is_read = any(name.startswith(prefix) for name in self.variables)
        return is_read and "env_prefix" in self._source.words

    @cached_property
    def _ends(self) -> tuple[str, ...]:
        return tuple(text for text in self._source.strings if re.fullmatch(r"(_[A-Z]+){2,}", text))

    def _command(self, name: str) -> tuple[Standing, set[str]]:
        source = self._source
        if name in self._commands:
            return "own", set()
        is_spelled = name in source.strings or name.replace("-", "_") in self._api.by_name
        is_spelled |= name in self._files.names_besides_pages or (
            is_compound(name) and source.mentions(name)
        )
        if is_spelled and not self._has_subcommands:
            return "own", set()
        return "stray", signs_if(
            a_word=source.mentions(name),
            spelled=is_spelled,
            a_tool=name in COMMON_TOOLS | _SYSTEM_COMMANDS or name in sys.stdlib_module_names,
            own_prefix=any(own[:3] == name[:3] for own in self.own_names),
            in_scripts=name in self._files.words_outside_python,
            subcommands=self._has_subcommands,
            takes_plugins=takes_plugins(source),
        )

    @cached_property
    def _has_subcommands(self) -> bool:
        return any(own.replace("-", "_") not in self.own_names for own in self._commands)

    def _file(self, path: str, folder: str) -> tuple[Standing, set[str]]:
        path = path.rstrip("/")
        parent, name = posixpath.split(path)
        if self._files.find(path, ["", folder, "src", *sorted(self._api.packages)[:20]]):
            return "own", set()
        if self._files.find(path, ["", folder]) is None:
            return "common", set()
        top = path.partition("/")[0]
        is_checkout = top not in self._paths or top.lower() in self.own_names
        if is_checkout and "/" in path and self._files.exists(path.removeprefix(f"{top}/")):
            return "common", set()  # as seen from outside the checkout
        stem, ending = posixpath.splitext(path)
        # Markdown takes the underscores of `__init__` for emphasis.
        if name == "init.py" or self._files.ending_in(stem.replace(".", "/") + ending):
            return "common", set()
        return "stray", signs_if(
            moved=name in self._paths,
            quoted=name in self._quoted_names,
            in_scripts=name in self._files.build_scripts,
            bare=not parent,
            in_own_folder=parent and self._files.ending_in(parent),
            in_package=parent and any(own in self._api.packages for own in path.split("/")[:2]),
            foreign_top=parent and top not in self._paths,
            written=name.endswith(WRITTEN),
            no_ending="." not in name,
            hidden=path.startswith("."),
            deep="/" in parent and self._files.ending_in(parent),
            among_its_like=parent
            and any(
                (own, posixpath.splitext(name)[1]) in self._endings
                for own in self._files.ending_in(parent)[:20]
            ),
            of_python=name.endswith(".py"),
            under_own_top=parent and top in self._files.folders,
            of_tests=is_test(path),
            customary=_CUSTOMARY.match(name),
        )

    @cached_property
    def _endings(self) -> set[tuple[str, str]]:
        """Each folder, with each ending that it holds."""
        paths = (*self._files.paths, *self._files.folders)
        return {(posixpath.dirname(own), posixpath.splitext(own)[1]) for own in paths}

    @cached_property
    def _quoted_names(self) -> set[str]:
        texts = (text for text in self._source.strings if len(text) < 200)
        return {word for text in texts for word in re.findall(r"[\w.-]+", text)}


def _singulars(name: str) -> list[str]:
    return [name.removesuffix(ending) for ending in ("s", "es") if name.endswith(ending)]
