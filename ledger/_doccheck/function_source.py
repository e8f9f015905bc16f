"""Finds the commands and options that Typer and Fire make of functions' parameters."""

import ast
import re
from collections.abc import Iterator

from ledger._doccheck.commands import DISCOVERERS, Command, Option
from ledger._doccheck.source import Codebase, Function, Target, keyword, last_name
from ledger._doccheck.values import UNKNOWN, text_of, value_of

_COMPLETION = ["--install-completion", "--show-completion"]
_MAX_DEPTH = 4


def parameters(function: Function) -> Iterator[tuple[ast.arg, ast.expr | None]]:
    given = function.args
    positional = [*given.posonlyargs, *given.args]
    defaults = [*[None] * (len(positional) - len(given.defaults)), *given.defaults]
    pairs = zip([*positional, *given.kwonlyargs], [*defaults, *given.kw_defaults], strict=True)
    return (pair for pair in pairs if pair[0].arg not in ("self", "cls"))


def _new(name: str) -> Command:
    return Command(name, [Option(["--help"], values=0)])


class TyperReader:
    def __init__(self, source: Codebase) -> None:
        self._source = source
        self.roots: dict[Target, Command] = {}
        if "typer" not in source.outside_packages:
            return
        for call in (call for calls in source.calls.values() for call in calls):
            called = source.follow(call.func)
            if {"typer.Typer", "typer.main.Typer"}.intersection(source.lineage(called)):
                self.roots[call] = self._app(call)
            elif called == "typer.run" and call.args:
                self.roots[call] = _new("")
                self._read(self.roots[call], source.follow(call.args[0]))
        self._groups: set[Command] = set()
        self._register()
        for app in self.roots.values():
            app.is_group = bool(app.commands) or app in self._groups
            if len(app.commands) == 1 and app not in self._groups and not app.other_commands:
                # An app of one command is that command.
                only = app.commands.popitem()[1]
                app.options += only.options
                app.has_arguments, app.other_options, app.is_group = True, only.other_options, False
        for app in self.roots.values():
            for command in app.family():
                command.options[0].flags = sorted(
                    {*command.options[0].flags, *app.options[0].flags}
                )

    def _app(self, call: ast.Call) -> Command:
        app = _new(text_of(keyword(call, "name"), self._source) or "")
        app.options.append(Option(_COMPLETION, values=None))
        self._settings(app, call)
        if callback := keyword(call, "callback"):
            self._read(app, self._source.follow(callback))
        return app

    def _settings(self, command: Command, call: ast.Call) -> None:
        if keyword(call, "cls"):
            command.possible_commands = self._source.strings
            nodes = self._source.reach(keyword(call, "cls") or call, limit=50)
            command.other_commands |= any(last_name(node) in DISCOVERERS for node in nodes)
        if given := keyword(call, "context_settings"):
            settings = value_of(given, self._source)
            if not isinstance(settings, dict) or "ignore_unknown_options" in settings:
                command.other_options = True
            elif isinstance(flags := settings.get("help_option_names"), list | tuple):
                command.options[0].flags = list(map(str, flags))

    def _app_of(self, call: ast.Call) -> Command | None:
        owner = call.func.value if isinstance(call.func, ast.Attribute) else None
        return self.roots.get(self._source.follow(owner, latest=True))

    def _register(self) -> None:
        source = self._source
        decorated: dict[ast.AST, Target] = {
            decorator: function
            for function in source.functions
            for decorator in function.decorator_list
        }
        for call in (*source.calls["command"], *source.calls["callback"], *source.calls[""]):
            if isinstance(call.func, ast.Call) and call.args:  # app.command()(function)
                decorated[call.func] = source.follow(call.args[0])
        for call in source.calls["callback"]:
            if app := self._app_of(call):
                self._groups.add(app)
                self._settings(app, call)
                self._read(app, decorated.get(call))
        for call in source.calls["command"]:
            if isinstance(call.func, ast.Attribute):
                self._command(call, decorated.get(call))
        for call in source.calls["add_typer"]:
            self._nest(call)
        # Click's own commands can be added to the group that Typer makes.
        if source.calls["add_command"] and source.calls["get_command"]:
            for app in self.roots.values():
                app.other_commands = True

    def _command(self, call: ast.Call, function: Target) -> None:
        given = keyword(call, "name") or next(iter(call.args), None)
        own = function.name.lower().replace("_", "-") if isinstance(function, Function) else ""
        command = _new((text_of(given, self._source) if given else own) or "")
        self._settings(command, call)
        self._read(command, function)
        app = self._app_of(call)
        if app and command.name:
            # A group of its own may take several names, as in "list | ls".
            app.commands |= dict.fromkeys(re.split(r" *[,|] *", command.name), command)
        for unsure in [] if app and command.name else [app] if app else self.roots.values():
            unsure.possible_commands = unsure.possible_commands | {command.name}
            unsure.other_commands |= not command.name
            self._groups.add(unsure)

    def _nest(self, call: ast.Call) -> None:
        app = self._app_of(call)
        inner = self.roots.get(self._source.follow(next(iter(call.args), None), latest=True))
        given = keyword(call, "name")
        name = text_of(given, self._source) if given else inner and inner.name
        self._groups.update(filter(None, (app, inner)))
        if app and name:
            app.commands[name] = inner or Command(name, other_options=True)
        elif app and inner and not given:
            app.commands |= inner.commands
            app.other_commands |= inner.other_commands or len(inner.options) > 2
        else:
            for unsure in [app] if app else self.roots.values():
                unsure.other_commands = True

    def _read(self, command: Command, function: Target) -> None:
        if not isinstance(function, Function):
            command.other_options = True
            return
        for own in function.decorator_list:
            wrapper = self._source.follow(getattr(own, "func", own))
            if last_name(own) not in ("command", "callback"):
                is_borrowed = isinstance(wrapper, str)
                command.other_options |= is_borrowed or "__signature__" in self._source.words
        for parameter, default in parameters(function):
            self._parameter(command, parameter, default)

    def _maker(self, call: ast.Call) -> str:
        """`Option`, under whatever name it was imported or assigned."""
        meant = self._source.follow(call.func)
        return meant.rpartition(".")[2] if isinstance(meant, str) else last_name(call)

    def _parameter(self, command: Command, parameter: ast.arg, default: ast.expr | None) -> None:
        source = self._source
        kind = source.follow(parameter.annotation)
        declaration, names = source.follow(default), []
        if isinstance(kind, ast.Subscript) and last_name(kind.value) == "Annotated":
            inner, *notes = getattr(kind.slice, "elts", [kind.slice])
            calls = [note for note in map(source.follow, notes) if isinstance(note, ast.Call)]
            kind, declaration = source.follow(inner), calls[0] if calls else None
            names = calls[0].args if calls else []
        elif isinstance(declaration, ast.Call) and self._maker(declaration) in (
            "Option",
            "Argument",
        ):
            default = keyword(declaration, "default") or next(iter(declaration.args), None)
            names = declaration.args[1:]
        elif isinstance(kind, str) and kind.endswith("Context"):
            return
        declared = self._maker(declaration) if isinstance(declaration, ast.Call) else ""
        if declared == "Argument" or (default is None and not declared):
            command.has_arguments = True
            command.other_options |= kind is None and parameter.annotation is not None
            if not declared:
                return
        texts = [text_of(name, source) for name in names]
        command.other_options |= None in texts or declared not in ("", "Option", "Argument", "Path")
        flags = [
            part.strip() for text in texts for part in (text or "").split("/") if "-" in part[:2]
        ]
        parts = list(ast.walk(kind)) if isinstance(kind, ast.Subscript | ast.BinOp) else []
        kinds = [
            kind,
            *(source.follow(part) for part in parts if isinstance(part, ast.Name | ast.Attribute)),
        ]
        option = Option(flags, value_of(default, source))
        own = parameter.arg.lower().replace("_", "-")
        is_switch = "bool" in kinds or isinstance(option.default, bool)
        if not flags and declared != "Argument":
            option.flags = [f"--{own}", f"--no-{own}"][: 1 + is_switch]
        if isinstance(declaration, ast.Call):
            is_switch |= bool(keyword(declaration, "count"))
            option.help = text_of(keyword(declaration, "help"), source) or ""
            read = value_of(keyword(declaration, "envvar"), source)
            listed = read if isinstance(read, list | tuple) else [read]
            option.variables = [name for name in listed if isinstance(name, str)]
        option.values = 0 if is_switch else None if {"tuple", "typing.Tuple"} & {*kinds} else 1
        option.choices = next(filter(None, map(self._choices, [*kinds, *parts])), None)
        command.options.append(option)

    def _choices(self, kind: Target) -> list[str] | None:
        values: list[object] = []
        if isinstance(kind, ast.Subscript) and last_name(kind.value) == "Literal":
            values = [
                value_of(own, self._source) for own in getattr(kind.slice, "elts", [kind.slice])
            ]
        elif isinstance(kind, ast.ClassDef) and any(
            "Enum" in last_name(base) for base in kind.bases
        ):
            values = [
                value_of(own.value, self._source)
                for own in kind.body
                if isinstance(own, ast.Assign)
            ]
        return None if UNKNOWN in values else list(map(str, values))


class FireReader:
    def __init__(self, source: Codebase) -> None:
        self._source = source
        self.roots: dict[Target, Command] = {}
        for call in source.calls["Fire"]:
            if source.follow(call.func) in ("fire.Fire", "fire.core.Fire"):
                given = next(iter(call.args), keyword(call, "component"))
                whole = source.scope_of[call].module.tree
                self.roots[call] = self._command("", source.follow(given) if given else whole, [])

    def _command(
        self, name: str, component: Target, shared: list[Option], depth: int = 0
    ) -> Command:
        command = Command(name, [Option(["--help", "-h"], values=0), *shared], is_loose=True)
        members: dict[str | None, Target] = {}
        if isinstance(component, ast.Call) and isinstance(
            made := self._source.follow(component.func), ast.ClassDef
        ):
            component = made
        if isinstance(component, Function):
            self._read(command, component)
        elif isinstance(component, ast.Dict):
            pairs = zip(component.keys, component.values, strict=True)
            members = {text_of(key, self._source): self._source.follow(own) for key, own in pairs}
        elif isinstance(component, ast.Module):
            scope = self._source.inner_scope[component]
            members = {own: self._source.member(scope.module, own) for own in scope.bindings}
        elif isinstance(component, ast.ClassDef):
            members = self._members(command, component)
        else:
            command.other_options = True
        command.is_group, command.other_commands = bool(members), None in members
        for own, member in members.items() if depth < _MAX_DEPTH else ():
            if own and not own.startswith("_"):
                inner = self._command(own, member, command.options[1:], depth + 1)
                inner.other_options |= command.other_options
                command.commands[own] = command.commands[own.replace("_", "-")] = inner
        return command

    def _members(self, command: Command, component: ast.ClassDef) -> dict[str | None, Target]:
        members: dict[str | None, Target] = {}
        for ancestor in reversed(self._source.lineage(component)):
            if isinstance(ancestor, ast.ClassDef):
                names = self._source.inner_scope[ancestor].bindings
                members |= {name: self._source.member(ancestor, name) for name in names}
            elif ancestor != "object":
                members[None] = None
        command.possible_commands = self._source.assigned_attributes
        if "__call__" in members:  # Fire then calls the object, with whatever else is given.
            command.other_options = command.has_arguments = True
            return {}
        if isinstance(constructor := members.get("__init__"), Function):
            self._read(command, constructor)
            command.has_arguments = False
        else:
            command.other_options = bool(component.decorator_list) or None in members
        return members

    def _read(self, command: Command, function: Function) -> None:
        command.has_arguments = True
        command.other_options = function.args.kwarg is not None
        for parameter, default in parameters(function):
            name = parameter.arg
            flags = [f"--{name}", f"--no{name}", f"-{name[0]}", f"--{name[0]}", f"-{name}"]
            command.options.append(Option(flags, value_of(default, self._source), values=None))
