"""Finds the commands and options that are declared with click."""

import ast
import re

from ledger._doccheck.commands import DISCOVERERS, Command, Option
from ledger._doccheck.source import Codebase, Function, Target, arguments_of, keyword, last_name
from ledger._doccheck.values import UNKNOWN, Names, pattern_of, repetitions, text_of, value_of

_LIBRARIES = ("click", "rich_click", "asyncclick", "cloup", "click_option_group")
_READY_MADE = {
    "version_option": "--version",
    "help_option": "--help",
    "confirmation_option": "--yes",
    "password_option": "--password",
}
_HARMLESS = ("functools.", "typing.", "contextlib.", "staticmethod", "classmethod")


class ClickReader:
    def __init__(self, source: Codebase) -> None:
        self._source = source
        self.commands: dict[Target, Command] = {}
        self._declarations: dict[ast.AST, ast.expr] = {}
        self._attached: set[Command] = set()
        if not any(library in source.words for library in _LIBRARIES):
            return
        for function in source.functions:
            for decorator in function.decorator_list:
                if self._declares(decorator):
                    self._add(function, decorator)
        for call in source.calls["Group"]:
            if self._click_name(call) == "Group":
                group = Command("", [Option(["--help"], values=0)], is_group=True)
                self.commands[call], self._declarations[call] = group, call
                group.other_commands = bool(call.args[1:] or keyword(call, "commands"))
        self._attach()
        for node, declaration in self._declarations.items():
            self._read_class(self.commands[node], declaration)
        self._share_help_flags()

    def _click_name(self, node: ast.AST) -> str | None:
        target = self._source.follow(node.func if isinstance(node, ast.Call) else node, latest=True)
        if isinstance(target, str) and target.partition(".")[0] in _LIBRARIES:
            return target.rpartition(".")[2]
        return None

    def _declares(self, decorator: ast.expr, steps: int = 10) -> bool:
        if self._click_name(decorator) in ("command", "group"):
            return True
        if last_name(decorator) not in ("command", "group") or not steps:
            return False
        owner = self._owner(decorator)
        if isinstance(owner, Function):
            return any(self._declares(outer, steps - 1) for outer in owner.decorator_list)
        return isinstance(owner, ast.arg) or (
            isinstance(owner, ast.Call) and self._click_name(owner) == "Group"
        )

    def _owner(self, node: ast.expr) -> Target:
        function = node.func if isinstance(node, ast.Call) else node
        if isinstance(function, ast.Attribute):
            return self._source.follow(function.value, latest=True)
        return None

    def _given_name(self, call: ast.expr, position: int) -> ast.expr | None:
        arguments = call.args[position:] if isinstance(call, ast.Call) else []
        return keyword(call, "name") or next(iter(arguments), None)

    def _add(self, function: Function, declaration: ast.expr) -> None:
        given = self._given_name(declaration, 0)
        name = text_of(given, self._source) if given else function.name.lower().replace("_", "-")
        kind = self._click_name(declaration) or last_name(declaration)
        command = Command(name or "", [Option(["--help"], values=0)], is_group=kind == "group")
        self.commands[function], self._declarations[function] = command, declaration
        for decorator in function.decorator_list:
            if decorator is not declaration:
                self._decorate(command, decorator)
        for name in ("params", "context_settings"):
            if setting := keyword(declaration, name):
                self._collect(command, setting)
        if any(passed.arg is None for passed in getattr(declaration, "keywords", [])):
            command.other_options = command.other_commands = True

    def _decorate(self, command: Command, decorator: ast.expr) -> None:
        function = decorator.func if isinstance(decorator, ast.Call) else decorator
        target = self._source.follow(function, latest=True)
        is_outside = isinstance(target, str) and not target.startswith(_HARMLESS)
        if target is None or (is_outside and not self._click_name(decorator)):
            command.other_options = True
        self._collect(command, decorator)

    def _collect(self, command: Command, start: ast.expr) -> None:
        """Options may be shared through variables, lists and functions, to any depth."""
        for node in self._source.reach(start, limit=200):
            if isinstance(node, ast.Call):
                kind = self._click_name(node) or ""
                if kind.lower() == "option" or kind in _READY_MADE or self._is_option_class(node):
                    for names in repetitions(node, self._source):
                        self._option(command, node, kind, names)
                elif kind == "argument" and node.args:
                    command.has_arguments = True
                elif not kind and "option" in last_name(node).lower():
                    command.other_options |= not isinstance(self._source.follow(node.func), ast.AST)
            if isinstance(node, ast.Dict):
                for key, value in zip(node.keys, node.values, strict=True):
                    self._setting(command, text_of(key, self._source), value)
            elif isinstance(node, ast.keyword):
                self._setting(command, node.arg, node.value)

    def _is_option_class(self, call: ast.Call) -> bool:
        target = self._source.follow(call.func)
        return isinstance(target, ast.ClassDef) and "Option" in map(self._click_name, target.bases)

    def _setting(self, command: Command, name: str | None, node: ast.expr) -> None:
        if name == "help_option_names":
            flags = value_of(node, self._source)
            if isinstance(flags, list | tuple):
                command.options[0].flags = [str(flag) for flag in flags]
        elif name in ("ignore_unknown_options", "token_normalize_func"):
            command.other_options = True
        elif name == "allow_interspersed_args":
            command.passes_rest = True

    def _option(self, command: Command, call: ast.Call, kind: str, variables: Names) -> None:
        def given(name: str, otherwise: object = None) -> object:
            node = keyword(call, name)
            return value_of(node, self._source, variables) if node else otherwise

        names: list[object] = []
        for argument in call.args[kind == "version_option" :]:
            inner = argument.value if isinstance(argument, ast.Starred) else argument
            value = value_of(inner, self._source, variables)
            names += value if isinstance(value, list | tuple) else [value]
            if value is UNKNOWN:
                command.computed_flags.update(pattern_of(inner).split("/"))
        texts = [name for name in names if isinstance(name, str)]
        flags = [part.strip() for text in texts for part in text.split("/") if "-" in part[:2]]
        if kind in _READY_MADE and not flags:
            flags = [_READY_MADE[kind]]
        is_paired = any("/" in text for text in texts)
        is_switch = bool(given("is_flag")) or is_paired or kind in _READY_MADE
        option = Option(flags, given("default", False if is_switch else None))
        count = given("nargs", 1)
        if is_switch or given("count") or keyword(call, "flag_value"):
            option.values = 0
        elif count != 1 or isinstance(keyword(call, "type"), ast.Tuple):
            option.values = None
        if given("count") and option.default is None:
            option.default = 0
        if any(passed.arg in (None, "cls", "flag_value") for passed in call.keywords):
            option.values = None
            option.default = given("default", UNKNOWN)
        option.help = text_of(keyword(call, "help"), self._source) or ""
        read = given("envvar")
        listed = read if isinstance(read, list | tuple) else [read]
        option.variables = [name for name in listed if isinstance(name, str)]
        kind_of_value = self._source.follow(keyword(call, "type"))
        if isinstance(kind_of_value, ast.Call) and self._click_name(kind_of_value) == "Choice":
            choices = value_of(next(iter(kind_of_value.args), None), self._source)
            if isinstance(choices, list | tuple):
                option.choices = [str(choice) for choice in choices]
        command.options.append(option)

    def _adopt(self, group: Command, command: Command, name: str) -> None:
        self._attached.add(command)
        group.other_commands |= not name
        group.commands[name] = command
        # Since click 8.2, these endings of a function's name are dropped.
        group.commands.setdefault(re.sub(r"-(command|cmd|group|grp)$", "", name), command)

    def _attach(self) -> None:
        for node, declaration in self._declarations.items():
            if group := self.commands.get(self._owner(declaration)):
                self._adopt(group, self.commands[node], self.commands[node].name)
        for name, calls in self._source.calls.items():
            for call in calls:
                if name == "add_command" and call.args:
                    self._add_command(call)
                elif name in ("command", "group") and call not in self._declarations.values():
                    if group := self.commands.get(self._owner(call)):
                        group.other_commands = True
                elif name not in ("invoke", "forward", "exit", "get_help", "Context"):
                    # Whatever is handed a command, as plugins are, can add to it.
                    for given in arguments_of(call):
                        if command := self.commands.get(self._source.follow(given)):
                            command.other_commands |= self._may_add_commands(call)
                if name in ("append", "extend", "insert") and isinstance(call.func, ast.Attribute):
                    changed = last_name(call.func.value) == "params"
                    if changed and (command := self.commands.get(self._owner(call.func.value))):
                        command.other_options = True

    def _may_add_commands(self, call: ast.Call) -> bool:
        function = self._source.follow(call.func)
        return not isinstance(function, Function) or any(
            isinstance(node, ast.Call)
            and last_name(node) in ("command", "group", "add_command", *DISCOVERERS)
            for node in ast.walk(function)
        )

    def _add_command(self, call: ast.Call) -> None:
        group = self.commands.get(self._owner(call))
        command = self.commands.get(self._source.follow(call.args[0], latest=True))
        given = self._given_name(call, 1)
        if group and command:
            name = text_of(given, self._source) if given else command.name
            self._adopt(group, command, name or "")
        else:
            for command in [group] if group else self.commands.values():
                command.other_commands = True

    def _read_class(self, command: Command, declaration: ast.expr) -> None:
        if listed := keyword(declaration, "commands"):
            self._adopt_unattached(command, listed)
        given = keyword(declaration, "cls")
        if not given or self._click_name(given):
            return
        custom = self._source.follow(given)
        if not isinstance(custom, ast.ClassDef) or not all(map(self._click_name, custom.bases)):
            name = text_of(keyword(declaration, "default"), self._source)
            command.fallback = command.commands.get(name or "")
            command.other_commands |= not command.fallback
            default = command.commands.get(name or "") or Command("", other_options=True)
            command.options += default.options
            command.computed_flags |= default.computed_flags
            command.other_options |= default.other_options
            return
        methods = {node.name for node in custom.body if isinstance(node, Function)}
        command.other_options |= bool(methods & {"get_params", "parse_args", "make_parser"})
        command.other_commands |= bool(methods & {"resolve_command", "parse_args"})
        self._collect(command, given)
        if methods & {"get_command", "list_commands", "add_command", "command"}:
            command.is_group = True
            self._adopt_unattached(command, declaration)

    def _adopt_unattached(self, group: Command, start: ast.expr) -> None:
        """A group that loads commands by itself has those that it names and no other group has."""
        nodes = list(self._source.reach(start, limit=50))
        group.other_commands |= any(last_name(node) in DISCOVERERS for node in nodes)
        named = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
        group.possible_commands = named
        others = (command.name for command in self.commands.values() if command is not group)
        if not named.intersection(others):
            group.other_commands |= not group.commands
        group.abbreviates = any(last_name(node) == "startswith" for node in nodes)
        for command in self.commands.values():
            is_free = command is not group and command not in self._attached
            if is_free and (command.name in named or command in map(self.commands.get, nodes)):
                self._adopt(group, command, command.name)

    def _share_help_flags(self) -> None:
        for group in self.commands.values():
            for command in group.family():
                if command.options[0].flags == ["--help"]:
                    command.options[0].flags = group.options[0].flags
