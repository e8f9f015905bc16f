"""Checks that the environment variables in the docs are read, and have the stated defaults."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain

from ledger._doccheck.files import is_test
from ledger._doccheck.findings import DocFindings, Place, instead, nearest
from ledger._doccheck.likeness import PLACEHOLDER, Names, has_twin
from ledger._doccheck.pages import Block, Page, Passage
from ledger._doccheck.programs import Programs
from ledger._doccheck.shell import command_lines
from ledger._doccheck.snippets import PYTHON_BLOCKS
from ledger._doccheck.source import Codebase, keyword, last_name, parse
from ledger._doccheck.statements import compare, entry_subject, statements
from ledger._doccheck.values import UNKNOWN, is_environment, reads_environment, text_of, value_of
from ledger._util.errors import LedgerError
from ledger._util.settings_files import read_text

_MENTION = re.compile(r"(?<![\w./<{-])(?:\$\{?)?([A-Z][A-Z0-9]*(?:_+[A-Z0-9]+)*)(?![\w*<{/]|\.\w)")
_TOPIC = re.compile(r"\benv(?:ironment(?:al)?)?[ -]?var|^environment$|\.env\b|^env$", re.IGNORECASE)
_IN_PYTHON = re.compile(r"""environ\[["']([A-Z]\w+)["']\] *=""")
# As in `docker run -e NAME=1`, a compose file or a client's JSON.
_SET = re.compile(r"(?<![\w${.<-])([A-Z][A-Z0-9]*_[A-Z0-9_]+)[\"']?(?:=|: )")
_KEYWORD = re.compile(r"env(?:_?var(?:iable)?|_name|_key)?")
_ENTRY = re.compile(r"`?[A-Z\d]+_[A-Z\d_]+")
_OF_WORKFLOW = re.compile(r"\bvars\.([A-Z]\w+)")
_BUILT_PREFIX = re.compile(r"([A-Z][A-Z0-9_]*_)(?:[{%]|\Z)")
_COMMON_STARTS = {"MAX", "MIN", "USE", "ENABLE", "DISABLE", "API", "NUM", "DEFAULT", "LOG", "NO"}
_OF_OTHER_TOOLS = re.compile(
    r"(?:PYTHON(?!_)|PIP_|UV_|XDG_|LC_|GIT|AWS_|AZURE_|GOOGLE_|CUDA_|HF_|SSL|DJANGO_|FLASK_|CONDA_|OMP_"
    r"|DOCKER_|LD_|OPENAI_|ANTHROPIC_|TORCH_|WANDB_|REQUESTS_|CURL_|PYTEST_|TWINE_|OTEL_"
    r"|CLAUDE_|GITHUB_|NCCL_|COMPOSE_).*"
    r"|.*_PROXY|(?:NO|FORCE)_COLOR|VIRTUAL_ENV|PATH|HOME|LANG|TERM|EDITOR|PAGER|SHELL|TZ|CI|TMPDIR"
    r"|JAVA_HOME"
)


class EnvironmentCheck:
    def __init__(
        self, source: Codebase, programs: Programs, packages: set[str], pages: Sequence[Page]
    ) -> None:
        self.findings = DocFindings("docs.environment")
        self._source = source
        # Each variable that is read, with its default at each place.
        self.read: dict[str, list[object]] = defaultdict(list)
        self._groups = source.strings | {command.name for command in programs.commands}
        # Whether it reads a variable whose name it has worked out.
        self._computes_names = False
        self._find_reads()
        own = {name.upper().replace("-", "_") for name in (*programs.named, *packages)}
        self._settings_prefixes: set[str] = set()
        for settings in source.classes:
            self._read_settings(settings)
        for command in programs.commands:
            for option in command.options:
                for name in filter(str.isupper, option.variables):
                    self.read[name].append(option.default)
        texts = [passage.text for page in pages for passage in page.passages]
        texts += [block.text for page in pages for block in page.blocks]
        # A workflow's settings are not the program's environment.
        self._of_workflows = {name for text in texts for name in _OF_WORKFLOW.findall(text)}
        documented = {name for text in texts for name in _MENTION.findall(text)}
        self._undocumented = set(self.read) - documented
        self._names = Names(self.read)
        self._open: tuple[str, ...] = ()
        starts = [name.partition("_")[0] for name in self.read if "_" in name]
        shared = {s for s in starts if starts.count(s) > 1 and not _OF_OTHER_TOOLS.match(f"{s}_")}
        spelled = {*self.read, *filter(_MENTION.fullmatch, source.strings)}
        used = {name for name in own if any(read.startswith(f"{name}_") for read in spelled)}
        stems = {name.rpartition("_")[0] for name in self.read if name.count("_") > 1}
        used |= {stem for stem in stems if own.intersection(stem.split("_"))}
        shared -= {name.upper() for name in source.outside_names} | _COMMON_STARTS
        self._own_prefixes = (
            *(f"{name}_" for name in used),
            *filter(None, self._settings_prefixes),
        )
        self._prefixes = (*self._own_prefixes, *(f"{name}_" for name in shared))
        self._possible_prefixes = tuple(f"{name}_" for name in own)
        # Names that the code puts together, from a prefix and a setting's name.
        self._built = (
            *(found[1] for found in map(_BUILT_PREFIX.match, source.strings) if found),
            *(f"{name}_" for name in own & source.strings),
            *(self._possible_prefixes if self._computes_names else ()),
            *self._declared_prefixes(),
        )
        # A prefix under which the docs give mostly unread names is open to any name.
        for prefix in {*self._prefixes, *self._possible_prefixes}:
            family = {name for name in documented if name.startswith(prefix)}
            absent = sum(name not in self.read and not source.mentions(name) for name in family)
            if absent > max(4, len(family) / 2):
                self._open += (prefix,)
        self._built_endings = tuple(
            text for text in source.strings if re.fullmatch(r"(_[A-Z]+)+", text)
        )

    def _read_settings(self, settings: ast.ClassDef) -> None:
        """Pydantic reads each field of its settings from a variable."""
        source = self._source
        lineage = source.lineage(settings)
        if not any(isinstance(base, str) and base.endswith(".BaseSettings") for base in lineage):
            return
        classes = [base for base in lineage if isinstance(base, ast.ClassDef)]
        given = filter(None, (_env_prefix(node) for own in classes for node in ast.walk(own)))
        prefix = (text_of(next(given, None), source) or "").upper()
        self._settings_prefixes.add(prefix)
        for node in (node for own in classes for node in own.body):
            if isinstance(node, ast.AnnAssign):
                names = [prefix + last_name(node.target)]
                for part in ast.walk(node):
                    if isinstance(part, ast.keyword) and part.arg in (
                        "alias",
                        "validation_alias",
                        "env",
                    ):
                        names += filter(
                            None, (text_of(own, source) for own in ast.walk(part.value))
                        )
                for name in names:
                    self.read[name.upper()].append(value_of(node.value, source))

    def _declared_prefixes(self) -> Iterator[str]:
        for name in {"env_prefix", "auto_envvar_prefix", "envvar_prefix"} & self._source.words:
            for call in chain.from_iterable(self._source.calls.values()):
                if prefix := text_of(keyword(call, name), self._source):
                    yield prefix.upper()

    def _find_reads(self) -> None:
        for module in self._source.modules.values():
            if not module.tree or module.is_sample or "env" not in module.text:
                continue
            fallbacks: dict[ast.AST, ast.expr] = {}
            for node in ast.walk(module.tree):
                name, default = None, UNKNOWN
                if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
                    fallbacks[node.values[0]] = node.values[-1]
                elif isinstance(node, ast.Call) and reads_environment(node):
                    name = node.args[0]
                    default = value_of(fallbacks.get(node, node), self._source)
                elif isinstance(node, ast.Subscript) and is_environment(node.value):
                    name = node.slice
                elif isinstance(node, ast.Compare) and is_environment(node.comparators[0]):
                    name = node.left
                elif isinstance(node, ast.Call) and "env" in last_name(node).lower() and node.args:
                    name = node.args[0]
                    given = keyword(node, "default") or next(iter(node.args[1:]), None)
                    default = value_of(given, self._source)
                elif isinstance(node, ast.keyword) and _KEYWORD.fullmatch(node.arg or ""):
                    name = node.value if isinstance(node.value, ast.Constant) else None
                if name is not None and "upper" in module.text:
                    self._computes_names |= text_of(name, self._source) is None
                if (text := text_of(name, self._source)) and re.fullmatch(r"[A-Z]\w+", text):
                    self.read[text].append(default)

    @cached_property
    def _read_by_tests(self) -> set[str]:
        names = set()
        files = self._source.files
        for path in files.paths:
            if path.endswith(".py") and is_test(path):
                with suppress(LedgerError):
                    text = read_text(files.root / path)
                    tree = parse(text) if "env" in text else None
                    for node in ast.walk(tree) if tree else []:
                        if isinstance(node, ast.Call) and reads_environment(node):
                            names.add(str(getattr(node.args[0], "value", "")))
                        elif isinstance(node, ast.Subscript) and is_environment(node.value):
                            names.add(str(getattr(node.slice, "value", "")))
        return names

    def check(self, page: Page) -> None:
        # A script's own variables are set and used within the page.
        expanded = {name for own in page.blocks for name in re.findall(r"\$\{?(\w+)", own.text)}
        given: list[tuple[str, Place]] = [
            (name, line.at(name)) for line in command_lines(page) for name in line.variables
        ]
        for block in page.blocks:
            given += self._in_block(block)
        lines = {place.line: name in self.read for name, place in given}
        for name, place in dict.fromkeys(given):
            # In a run of variables that the project reads, this should be one too.
            around = [lines[at] for at in range(place.line - 8, place.line + 9) if at in lines]
            is_listed = sum(around) >= max(3, len(around) - 2)
            if name.isupper() and name not in expanded:
                self._variable(name, place, is_listed=is_listed)
        for passages in page.siblings():
            # In a list of variables that the project reads, every entry should be one.
            read = sum(self._is_spelled(entry_subject(passage) or "") for passage in passages)
            is_ours = passages[0].kind != "paragraph" and 2 * read >= len(passages)
            is_ours |= read >= max(4, 0.75 * sum(bool(_ENTRY.match(own.text)) for own in passages))
            for passage in passages:
                self._passage(passage, siblings_are_read=is_ours)

    def _is_spelled(self, name: str) -> bool:
        return name in self.read or (name.isupper() and name in self._source.strings)

    def _in_block(self, block: Block) -> Iterator[tuple[str, Place]]:
        """Outside a file of variables, only those that look like the project's."""
        for index, line in enumerate(block.text.splitlines()):
            names = [
                name
                for name in _IN_PYTHON.findall(line)
                if name.startswith(self._prefixes) or self._has_sibling(name)
            ]
            if block.language in ("env", "dotenv", "ini", "properties"):
                names += re.findall(r"^(?:export )?([A-Z][A-Z0-9_]+)=", line)
            elif block.language not in PYTHON_BLOCKS:
                names += [
                    name
                    for name in _SET.findall(line)
                    if name.startswith(self._prefixes if "-e " in line else self._own_prefixes)
                    or nearest(name, self.read, 0.9)
                    or any(
                        own[:4] == name[:4] and 0 < own.count("_") < name.count("_")
                        for own in self._names.kin(name)
                    )
                ]
            yield from ((name, block.place.below(index)) for name in names)

    def _passage(self, passage: Passage, *, siblings_are_read: bool) -> None:
        entry = entry_subject(passage)
        titles = [*passage.headings[-1:], passage.lead, *(title for title, _ in passage.cells)]
        is_listing = any(_TOPIC.search(title) for title in titles)
        in_code = {m for text, _ in passage.spans() for m in _MENTION.findall(text.split("=")[0])}
        for found in _MENTION.finditer(passage.text):
            name = found[1]
            if "_" not in name and (
                name not in in_code or (name not in self.read and name != entry)
            ):
                continue
            is_called = bool(_TOPIC.search(passage.sentence(found.start())))
            is_listed = (name == entry and siblings_are_read) or (
                passage.roles.get(name) == "envvar" and passage.kind == "heading"
            )
            is_named = is_called or is_listed or (is_listing and name == entry)
            is_alike = name.startswith(self._prefixes) and name not in self._source.words
            is_alike |= (
                name in in_code and name not in self._source.words and self._has_sibling(name)
            )
            if (
                name in self.read
                or is_named
                or (is_alike and not passage.place.file.endswith(".py"))
            ):
                self._variable(name, passage.at(found.start()), is_listed=is_listed)
        for statement in statements(passage):
            name = statement.subject.lstrip("$")
            if name in self.read:
                values = [value for value in self.read[name] if value not in (None, UNKNOWN)]
                compare(
                    self.findings, statement, values or self.read[name], f"The default of {name}"
                )

    def _variable(self, name: str, place: Place, *, is_listed: bool = False) -> None:
        about = (name.partition("_")[0], name)
        if name in self.read:
            self.findings.holds(about)
            return
        # After a renaming, the code reads a like name that the docs never give.
        is_renamed = has_twin(name, self._undocumented) or any(
            name.count("_") > 2 and _are_akin(name, own) for own in self._undocumented
        )
        is_ours = name.startswith(self._prefixes) or (
            not _OF_OTHER_TOOLS.fullmatch(name)
            and name.partition("_")[0].lower() not in self._source.outside_packages
            and (
                (is_listed and not name.endswith(("_API_KEY", "_API_BASE", "_TOKEN")))
                or name.startswith(self._possible_prefixes)
                or bool(nearest(name, self.read, 0.85))
                or any(_are_akin(name, other) for other in self._undocumented)
                or self._has_sibling(name)
                or any(
                    f"{own}{name.partition('_')[2]}" in self._undocumented
                    for own in self._own_prefixes
                )
            )
        )
        is_ours = is_ours and not PLACEHOLDER.search(name)
        is_spelled = self._source.mentions(name)
        if is_spelled and (is_listed or is_renamed):  # A file that only sets it does not read it.
            is_spelled = name in self._source.words or name in self._source.files.words_that_run
        is_foreign = not is_ours or name in self._of_workflows or is_spelled
        if is_ours and name in self._read_by_tests and not is_renamed:
            self.findings.holds()
        elif is_foreign or (self._may_be_read(name) and (self._nests("", name) or not is_renamed)):
            self.findings.undecided()
        else:
            message = f"Nothing reads the environment variable {name}.{instead(name, self.read)}"
            self.findings.differs(place, "unknown-variable", message, about)

    def _has_sibling(self, name: str) -> bool:
        start = "_".join(name.split("_")[:2]) + "_"
        return any(
            (_are_akin(name, own) and (own[:4] == name[:4] or _is_reworded(name, own)))
            or (own.startswith(start) and name.startswith(start))
            for own in self.read
        )

    def _may_be_read(self, name: str) -> bool:
        """Under a name that is put together."""
        source = self._source
        if name.endswith(self._built_endings) or name.startswith(self._open):
            return True
        for prefix in (*self._built, *self._settings_prefixes):
            if name.startswith(prefix):
                rest = name.removeprefix(prefix).strip("_")
                is_nested = "__" in rest and prefix + rest.partition("__")[0] in self.read
                parts = rest.split("__")[-1].split("_")
                if prefix in self._settings_prefixes and not (
                    is_nested or self._nests(prefix, rest)
                ):
                    continue
                # A command's name, or that of a group of settings, may stand before the setting's.
                cuts = [
                    cut
                    for cut in range(len(parts))
                    if not cut
                    or prefix in self._settings_prefixes
                    or {"-".join(parts[:cut]).lower(), "_".join(parts[:cut]).lower()} & self._groups
                ]
                is_of_group = self._nests(prefix, rest)
                endings = ("_".join(parts[cut:]) for cut in (cuts if is_of_group else cuts[:2]))
                if any(source.mentions(own) or source.mentions(own.lower()) for own in endings):
                    return True
        return False

    def _nests(self, prefix: str, rest: str) -> bool:
        return (
            any(prefix + rest[:at] in self.read for at in range(len(rest)) if rest[at] == "_")
            and "env_nested_delimiter" in self._source.words
        )


def _env_prefix(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.keyword("env_prefix", value) | ast.Assign([ast.Name("env_prefix")], value):
            return value
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            return next(
                (own for key, own in pairs if getattr(key, "value", "") == "env_prefix"), None
            )
    return None


def _is_reworded(name: str, other: str) -> bool:
    """It has all the other's words, and is more than the other behind some tool's prefix."""
    words = set(other.split("_"))
    return len(words) > 1 and words <= set(name.split("_")) and not name.endswith(other)


def _are_akin(name: str, other: str) -> bool:
    """As a variable's old name and its new one often are."""
    own, others = set(name.split("_")), set(other.split("_"))
    is_alike = len(own & others) >= max(len(own), len(others)) - 1
    is_telling = bool(own & others - {"API", "KEY", "TOKEN", "SECRET", "URL", "BASE", "ID"})
    is_telling &= len(own) > 2 or name[:4] == other[:4] or (len(others) > 2 and own < others)
    return is_alike and is_telling and not _OF_OTHER_TOOLS.fullmatch(other)
