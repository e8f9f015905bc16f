"""The programs that a project installs or holds as scripts, and the command line of each."""

import ast
from dataclasses import replace
from typing import Any

from ledger._doccheck.argparse_source import ArgparseReader
from ledger._doccheck.click_source import ClickReader
from ledger._doccheck.commands import Command
from ledger._doccheck.function_source import FireReader, TyperReader
from ledger._doccheck.packaging import Packaging
from ledger._doccheck.source import Codebase, Module, Target, last_name
from ledger._doccheck.values import UNKNOWN

_STARTERS = (ast.If, ast.Expr, ast.Raise)
# These make options of what other packages declare.
_OTHER_PARSERS = {"TrlParser", "hydra", "LightningCLI", "tyro", "absl", "FLAGS"}
_OF_PLUGINS = {
    *("entry_points", "iter_entry_points", "iter_modules", "listdir"),
    *("pluggy", "plugins", "stevedore", "catalogue", "alias", "aliases"),
}


def takes_plugins(source: Codebase) -> bool:
    """Or lets its user name commands."""
    return not source.words.isdisjoint(_OF_PLUGINS)


class Programs:
    def __init__(self, source: Codebase, packaging: Packaging) -> None:
        self._source = source
        click, argparse = ClickReader(source), ArgparseReader(source)
        fire = FireReader(source).roots
        made = TyperReader(source).roots | fire
        self._roots: dict[Any, Command] = click.commands | made | argparse.roots
        self._parsers = {*argparse.roots.values(), *fire.values()}
        self._started: dict[Target, Command | None] = {}
        self.commands = list(
            dict.fromkeys(
                command
                for node, root in (click.commands | made | argparse.commands).items()
                if not source.scope_of[node].module.is_sample
                for command in (root.family() if node in made else [root])
            )
        )
        self.entry_points = packaging.entry_points
        # None for a program whose command line is declared in a way that is not read.
        self.named: dict[str, Command | None] = {
            name: self._started_by(source.named(target.replace(":", "."), latest=True))
            for name, target in self.entry_points.items()
        }
        if not self.named:
            self._name_scripts()

    def _name_scripts(self) -> None:
        for module in self._source.modules.values():
            if not module.is_sample and (command := self.of_module(module)):
                if module.name.endswith(".__main__"):
                    self.named.setdefault(module.package, command)
                if command in self._parsers and command.name and "." not in command.name:
                    self.named.setdefault(command.name, command)

    def of_module(self, module: Module) -> Command | None:
        """What runs when the module is run."""
        if module not in self._started:
            body = module.tree.body if module.tree else []
            starts = (
                ast.Module([node for node in body if isinstance(node, kinds)], [])
                for kinds in (ast.If, _STARTERS, (*_STARTERS, ast.Assign, ast.Try, ast.With))
            )
            self._started[module] = next(filter(None, map(self._started_by, starts)), None)
        return self._started[module]

    def _started_by(self, start: Target) -> Command | None:
        if not isinstance(start, ast.AST):
            return None
        found: list[Command] = []
        for node in self._source.reach(start, limit=300):
            if (
                isinstance(node, ast.Name | ast.Attribute)
                and last_name(node) in _OTHER_PARSERS
                and not found
            ):
                return None
            if (command := self._roots.get(node)) and command not in found:
                if command not in self._parsers:
                    if found:
                        break
                    return command
                found.append(command)
        if len(found) < 2:
            return next(iter(found), None)
        # The others are its parents, read a few options before it, or are chosen at run time.
        main = max(found, key=lambda parser: (len(parser.commands), len(parser.options)))
        options = [own for parser in found if parser is not main for own in parser.options]
        return replace(
            main,
            options=main.options + [replace(own, choices=None, default=UNKNOWN) for own in options],
            other_options=main.other_options
            or (main.is_loose and any(own.other_options for own in found)),
            has_arguments=main.has_arguments and not main.is_group,
        )
