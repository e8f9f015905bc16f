"""Finds the commands and options that are declared with argparse."""

import ast
import re
from collections.abc import Iterator

from ledger._doccheck.commands import Command, Option
from ledger._doccheck.source import Codebase, Function, Target, arguments_of, keyword, last_name
from ledger._doccheck.values import UNKNOWN, Names, pattern_of, repetitions, text_of, value_of

_SAME_PARSER = ("add_argument_group", "add_mutually_exclusive_group", "add_subparsers")
_SWITCHES = {
    "store_true": False,
    "store_false": True,
    **dict.fromkeys(("count", "store_const", "append_const", "help", "version")),
}
_ONLY_READERS = r"print|isinstance|partial|(auto)?complete|(parse|print|format)_\w+"
_OF_DATACLASSES = ("transformers.HfArgumentParser", "transformers.hf_argparser.HfArgumentParser")
_OF_CONFIGARGPARSE = ("configargparse.ArgumentParser", "configargparse.ArgParser")
_MAX_STEPS = 8


class ArgparseReader:
    def __init__(self, source: Codebase) -> None:
        self._source = source
        self._defined = {function.name for function in source.functions}
        setters = source.calls["set_defaults"]
        self._preset = {passed.arg for setter in setters for passed in setter.keywords}
        self._known: dict[Target, list[Command]] = {}
        self.commands: dict[ast.AST, Command] = {
            call: self._new(call, text_of(keyword(call, "prog"), source) or "")
            for calls in source.calls.values()
            for call in calls
            if self._is_parser_class(source.follow(call.func))
        }
        self.roots = dict(self.commands)
        if not self.commands:
            return
        for call in source.calls["add_parser"]:
            name = text_of(next(iter(call.args), keyword(call, "name")), source)
            self.commands[call] = self._new(call, name or "")
        for call in source.calls["add_parser"]:
            self._attach(call)
        for call in self._adders():
            for variables in repetitions(call, source):
                self._add_argument(call, variables)
        self._note_other_uses()
        for node, command in self.commands.items():
            self._inherit(node, command)

    def _adders(self) -> Iterator[ast.Call]:
        """The calls of `add_argument`, under whatever name it has been given."""
        source = self._source
        yield from source.calls["add_argument"]
        for scope in source.inner_scope.values():
            for name, bindings in scope.bindings.items():
                if any(getattr(own, "attr", "") == "add_argument" for _, own in bindings):
                    calls = source.calls.get(name, [])
                    yield from (call for call in calls if source.scope_of[call] is scope)

    def _is_parser_class(self, target: Target, steps: int = _MAX_STEPS) -> bool:
        if isinstance(target, ast.ClassDef) and steps:
            bases = (self._source.follow(base) for base in target.bases)
            return any(self._is_parser_class(base, steps - 1) for base in bases)
        return target in ("argparse.ArgumentParser", *_OF_DATACLASSES, *_OF_CONFIGARGPARSE)

    def _new(self, call: ast.Call, name: str) -> Command:
        command = Command(name)
        command.abbreviates = value_of(keyword(call, "allow_abbrev"), self._source) is not False
        command.other_options = bool(keyword(call, "prefix_chars"))
        if value_of(keyword(call, "add_help"), self._source) is not False:
            command.options.append(Option(["-h", "--help"], values=0))
        if last_name(call) == "HfArgumentParser" and (given := arguments_of(call)):
            listed = self._source.follow(given[0])
            for own in listed.elts if isinstance(listed, ast.List | ast.Tuple) else given[:1]:
                self._add_fields(command, self._source.lineage(self._source.follow(own)))
        return command

    def _add_fields(self, command: Command, lineage: list[ast.ClassDef | str]) -> None:
        classes = [own for own in lineage if isinstance(own, ast.ClassDef)]
        command.other_options |= not classes or classes != lineage
        for node in (node for own in classes for node in own.body):
            if isinstance(node, ast.AnnAssign):
                names = (last_name(node.target), f"no_{last_name(node.target)}")
                flags = [f"--{own}" for name in names for own in (name, name.replace("_", "-"))]
                command.options.append(Option(flags, value_of(node.value, self._source), None))
                command.other_options |= "aliases" in ast.unparse(node)

    def _receivers(self, call: ast.Call, steps: int = _MAX_STEPS) -> list[Command]:
        return self._parsers(call.func.value, steps) if isinstance(call.func, ast.Attribute) else []

    def _parsers(self, node: ast.AST, steps: int = _MAX_STEPS) -> list[Command]:
        """Those that an expression may stand for; none if that cannot be told."""
        if node not in self._known and steps:
            self._known[node] = []
            self._known[node] = list(dict.fromkeys(self._trace(node, steps - 1)))
        return self._known.get(node, [])

    def _trace(self, node: ast.AST, steps: int) -> list[Command]:
        target = self._source.follow(node, latest=True)
        origins: list[ast.expr] = []
        if isinstance(target, ast.Call):
            if target in self.commands:
                return [self.commands[target]]
            if last_name(target) in _SAME_PARSER:
                return self._receivers(target, steps)
            function = self._source.follow(target.func)
            if isinstance(function, Function):
                returns = (inner for inner in ast.walk(function) if isinstance(inner, ast.Return))
                origins = [ending.value for ending in returns if ending.value]
        elif isinstance(target, ast.arg):
            origins = self._passed_as(target)
        elif isinstance(node, ast.Attribute):
            origins = self._source.attribute_values.get(node.attr, [])
        elif isinstance(node, ast.Name):
            origins = self._looped_over(node)
        return [parser for origin in origins for parser in self._parsers(origin, steps)]

    def _looped_over(self, name: ast.Name) -> list[ast.expr]:
        for loop in ast.walk(self._source.scope_of[name].node):
            if isinstance(loop, ast.For) and last_name(loop.target) == name.id:
                items = self._source.follow(loop.iter)
                if name in ast.walk(loop) and isinstance(items, ast.List | ast.Tuple):
                    return items.elts
        return []

    def _passed_as(self, parameter: ast.arg) -> list[ast.expr]:
        function = self._source.scope_of[parameter].node
        if not isinstance(function, Function):
            return []
        names = [
            argument.arg for argument in function.args.args if argument.arg not in ("self", "cls")
        ]
        position = names.index(parameter.arg) if parameter.arg in names else len(names)
        given: list[ast.expr | None] = []
        for call in self._source.calls.get(function.name, []):
            if self._source.follow(call.func) in (function, None):
                given += [keyword(call, parameter.arg), *call.args[position : position + 1]]
        return [argument for argument in given if argument]

    def _attach(self, call: ast.Call) -> None:
        command = self.commands[call]
        aliases = value_of(keyword(call, "aliases") or ast.List([]), self._source)
        parents = self._receivers(call)
        for parent in parents or self.roots.values():
            parent.is_group = True
            parent.other_commands |= not command.name or aliases is UNKNOWN or not parents
            for name in [command.name, *(aliases if isinstance(aliases, list | tuple) else [])]:
                parent.commands[str(name)] = command

    def _add_argument(self, call: ast.Call, variables: Names) -> None:
        values = [value_of(argument, self._source, variables) for argument in call.args]
        names = [value if isinstance(value, str) else None for value in values]
        pairs = zip(call.args, names, strict=True)
        computed = {pattern_of(given) for given, name in pairs if name is None}
        parsers = self._receivers(call)
        option = self._option(call, [name for name in names if name and name.startswith("-")])
        if not parsers and len(self.commands) > 1:
            # Its parser is not known, so it may be an option of any.
            option.default, option.values, option.choices = UNKNOWN, None, None
        for parser in parsers or self.commands.values():
            parser.computed_flags |= computed
            if option.flags:
                parser.options.append(option)
            elif names and names[0] and parsers:
                parser.has_arguments = True
                parser.passes_rest |= self._word(call, "nargs") in ("REMAINDER", "...")

    def _word(self, call: ast.Call, name: str) -> str | None:
        """An argument that is given as a string, or as one of argparse's names."""
        given = keyword(call, name)
        return (text_of(given, self._source) or last_name(given)) if given else None

    def _option(self, call: ast.Call, flags: list[str]) -> Option:
        option = Option(flags, None, help=text_of(keyword(call, "help"), self._source) or "")
        kind = self._word(call, "action")
        if kind in _SWITCHES:
            option.values, option.default = 0, _SWITCHES[kind]
        elif kind == "BooleanOptionalAction":
            option.values = 0
            option.flags = flags + [f"--no-{flag[2:]}" for flag in flags if flag.startswith("--")]
        elif keyword(call, "nargs") or kind not in (None, "store", "append"):
            option.values = None
        if default := keyword(call, "default"):
            option.default = value_of(default, self._source)
            if isinstance(read := self._source.follow(default), ast.Call) and read.args:
                option.variables = [text_of(read.args[0], self._source) or ""]
        option.variables += filter(None, [text_of(keyword(call, "env_var"), self._source)])
        if any(passed.arg is None for passed in call.keywords):
            option.values = None
            option.default = option.default if default else UNKNOWN
        name = text_of(keyword(call, "dest"), self._source) or max(flags, key=len, default="")
        if name.lstrip("-").replace("-", "_") in self._preset:
            option.default = UNKNOWN
        choices = value_of(keyword(call, "choices"), self._source)
        if isinstance(choices, list | tuple | set) and not keyword(call, "type"):
            option.choices = sorted(map(str, choices))
        return option

    def _note_other_uses(self) -> None:
        for name, calls in self._source.calls.items():
            for call in calls:
                if name in ("parse_known_args", "parse_known_intermixed_args"):
                    for parser in self._receivers(call) or self.roots.values():
                        for command in parser.family():
                            command.other_options = True
                elif name == "add_subparsers":
                    for parser in self._receivers(call):
                        parser.is_group = True
                        parser.other_commands |= not parser.commands
                elif not re.fullmatch(_ONLY_READERS, name):
                    self._note_escape(call)

    def _note_escape(self, call: ast.Call) -> None:
        """Code outside the project that is handed a parser can add to it."""
        is_own = last_name(call) in self._defined or last_name(call) in self._preset
        if is_own or isinstance(self._source.follow(call.func), ast.AST):
            return
        for given in arguments_of(call):
            made_by = self._source.follow(given, latest=True)
            if isinstance(given, ast.Name) and isinstance(made_by, ast.Call):
                for parser in self._parsers(given):
                    parser.other_options = parser.other_commands = True

    def _inherit(self, call: ast.AST, command: Command) -> None:
        if given := keyword(call, "parents"):
            listed = self._source.follow(given)
            for item in listed.elts if isinstance(listed, ast.List | ast.Tuple) else [given]:
                parents = self._parsers(item)
                command.other_options |= not parents or any(p.other_options for p in parents)
                for parent in parents:
                    command.options = list(dict.fromkeys(command.options + parent.options))
                    command.has_arguments |= parent.has_arguments
                    command.computed_flags |= parent.computed_flags
