"""Finds the environment variables that the code reads, and checks their stated defaults."""

import ast
import re
from collections import defaultdict

from ledger._doccheck.findings import DocFindings
from ledger._doccheck.pages import Page
from ledger._doccheck.programs import Programs
from ledger._doccheck.shell import command_lines
from ledger._doccheck.source import Codebase, keyword, last_name
from ledger._doccheck.statements import compare, statements
from ledger._doccheck.values import UNKNOWN, is_environment, reads_environment, text_of, value_of

_KEYWORD = re.compile(r"env(?:_?var(?:iable)?|_name|_key)?")


class EnvironmentCheck:
    def __init__(self, source: Codebase, programs: Programs) -> None:
        self.findings = DocFindings("docs.environment")
        self._source = source
        # Each variable that is read, with its default at each place.
        self.read: dict[str, list[object]] = defaultdict(list)
        self._find_reads()
        for settings in source.classes:
            self._read_settings(settings)
        for command in programs.commands:
            for option in command.options:
                for name in filter(str.isupper, option.variables):
                    self.read[name].append(option.default)

    def _read_settings(self, settings: ast.ClassDef) -> None:
        """Pydantic reads each field of its settings from a variable."""
        source = self._source
        lineage = source.lineage(settings)
        if not any(isinstance(base, str) and base.endswith(".BaseSettings") for base in lineage):
            return
        classes = [base for base in lineage if isinstance(base, ast.ClassDef)]
        given = filter(None, (_env_prefix(node) for own in classes for node in ast.walk(own)))
        prefix = (text_of(next(given, None), source) or "").upper()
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
                if (text := text_of(name, self._source)) and re.fullmatch(r"[A-Z]\w+", text):
                    self.read[text].append(default)

    def check(self, page: Page) -> None:
        names = [name for line in command_lines(page) for name in line.variables]
        for passage in page.passages:
            names += [word for text, _ in passage.spans() for word in re.findall(r"\w+", text)]
            for statement in statements(passage):
                if read := self.read.get(name := statement.subject.lstrip("$")):
                    values = [value for value in read if value not in (None, UNKNOWN)]
                    compare(self.findings, statement, values or read, f"The default of {name}")
        for _ in filter(self.read.__contains__, names):
            self.findings.holds()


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
