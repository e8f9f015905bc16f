"""Checks command lines and pasted help against what click and argparse declare."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from ledger._doccheck.commands import Command, Option
from ledger._doccheck.findings import DocFindings, Place, instead
from ledger._doccheck.likeness import PLACEHOLDER, Names, has_twin
from ledger._doccheck.pages import Block
from ledger._doccheck.programs import Programs
from ledger._doccheck.shell import PYTHON, CommandLine
from ledger._doccheck.source import Codebase, Module
from ledger._doccheck.statements import FLAG, Statement, compare, stated_defaults
from ledger._doccheck.values import UNKNOWN

COMMAND_WORD = re.compile(r"[a-z][a-z0-9_-]*")
_PLACEHOLDERS = {"command", "subcommand", "cmd", "options", "args", "foo", "bar"}
PLACEHOLDER_FLAGS = {"--option", "--options", "--flag", "--flags", "--foo", "--bar", "--opt"}
_COMMON_SCRIPTS = {
    "main.py",
    "app.py",
    "script.py",
    "server.py",
    "cli.py",
    "run.py",
    "__main__.py",
    "test.py",
    "example.py",
    "client.py",
}
# Every option of a program that is built with one of these is spelled in its source.
_SELF_CONTAINED = {"cleo", "cyclopts", "decli", "plumbum", "optparse", "argh", "defopt", "getopt"}
_OF_PLUGINS = {
    "entry_points",
    "iter_entry_points",
    "listdir",
    "iter_modules",
    "pluggy",
    "plugins",
    "stevedore",
    "catalogue",
    "alias",
    "aliases",
}
_HELP_TITLE = re.compile(r"\s?([A-Za-z][\w ]*):\s*|\s*╭─+ ([\w ]+) ─.*|(FLAGS)")
_HELP_OPTION = re.compile(r"\s{0,12}[│|]?[\s*]{0,4}(--?[A-Za-z](?:\S| (?! ))*)")


class UsageCheck:
    def __init__(self, source: Codebase, programs: Programs, findings: DocFindings) -> None:
        self.findings = findings
        self._source, self._programs = source, programs
        self._by_path = {module.path: module for module in source.modules.values()}
        self._by_name: dict[str, list[Module]] = defaultdict(list)
        for module in source.modules.values():
            self._by_name[posixpath.basename(module.path)].append(module)
        self._functions = " ".join(
            f"_{own.name.lower()}_" for own in (*source.functions, *source.classes)
        )
        # For each program, the words that follow its name in the docs.
        self.first_words: dict[str, set[str]] = defaultdict(set)
        # The packages and aliases that the docs tell the reader to add.
        self.installed: set[str] = set()
        # That of the page which is being checked.
        self.folder = ""

    def _script(self, path: str, entered: str) -> Module | None:
        """Only if it is certain which of the scripts of that name is meant."""
        path = posixpath.normpath(path)
        alike = [
            own
            for own in self._by_name.get(posixpath.basename(path), [])
            if f"/{own.path}".endswith(f"/{path}")
        ]
        if len(alike) == 1 and (alike[0].path == path or path not in _COMMON_SCRIPTS):
            return alike[0]
        for folder in (posixpath.join(self.folder, entered), entered, *([] if entered else [""])):
            if module := self._by_path.get(posixpath.normpath(posixpath.join(folder, path))):
                return module if folder or "/" in path or not self.folder else None
        return None

    def program(
        self, words: list[str], entered: str = ""
    ) -> tuple[Command | None, str, list[str]] | None:
        """For one of the project's programs: its command, its name, and its arguments."""
        first, *rest = words or [""]
        if PYTHON.fullmatch(first):
            while rest and rest[0] in ("-u", "-O", "-B", "-I", "-3"):
                rest = rest[1:]
            if len(rest) > 1 and rest[0] == "-m":
                modules = self._source.modules
                module = modules.get(f"{rest[1]}.__main__") or modules.get(rest[1])
                return (self._programs.of_module(module), rest[1], rest[2:]) if module else None
            first, *rest = rest or [""]
        if first in self._programs.named:
            return self._programs.named[first], first, rest
        module = self._script(first, entered) if first.endswith(".py") else None
        if not module and len(alike := self._by_name.get(first, [])) == 1:
            # A common name, such as `run.py`, is this script's if it takes most of the flags.
            command = self._programs.of_module(alike[0])
            flags = [word.partition("=")[0] for word in rest if word.startswith("--")]
            known = sum(bool(command and command.option(flag)) for flag in flags)
            module = alike[0] if known >= max(3, len(flags) / 3) else None
        return (self._programs.of_module(module), first, rest) if module else None

    def command_line(self, line: CommandLine) -> None:
        program = self.program(line.words, line.folder)
        if not program:
            self._unknown_program(line)
            return
        command, name, words = program
        is_sentence = len(words) > 2 and all(re.fullmatch(r"[\w,.:']+", word) for word in words)
        if not command or (line.is_doubtful and is_sentence and words[0] not in command.commands):
            self.findings.undecided()
            if not command:
                self._unread_program(name, words, line)
            return
        self.findings.holds()
        self._arguments(command, name, words, line)

    def _unknown_program(self, line: CommandLine) -> None:
        """One that is named as the project's are, and is given what one of them takes."""
        first, second, *_ = [*line.words, "", ""]
        named = self._programs.named
        if PYTHON.fullmatch(first) and second.endswith(".py") and "/" not in second:
            self._renamed_script(second, line)
        stem = re.split(r"[-_]", first)[0]
        if not (
            COMMAND_WORD.fullmatch(first)
            and any(stem == re.split(r"[-_]", own)[0] for own in named)
        ):
            return
        is_fitting = any(
            own
            and (
                second in own.commands
                or (second != "--help" and own.option(second.partition("=")[0]))
            )
            for own in named.values()
        )
        is_elsewhere = first in self.installed or any(
            posixpath.basename(path) == first for path in self._source.files.paths
        )
        if is_fitting and self._programs.entry_points and not is_elsewhere:
            message = f"The package installs no program {first}.{instead(first, named)}"
            self.findings.differs(line.place, "unknown-command", message)

    def _renamed_script(self, name: str, line: CommandLine) -> None:
        """No file has its name, and just one script takes its many flags."""
        flags = {word.partition("=")[0] for word in line.words if word.startswith("--")}
        if len(flags) < 4 or name[:-3] in self._source.files.names or PLACEHOLDER.search(name[:-3]):
            return
        fitting = [
            path
            for path, module in self._by_path.items()
            if "/" not in path
            and (command := self._programs.of_module(module))
            and all(map(command.option, flags))
        ]
        if len(fitting) == 1:
            message = f"There is no {name}. These are the options of {fitting[0]}."
            self.findings.differs(line.place, "unknown-command", message)

    def is_spelled_nowhere(self, flag: str) -> bool:
        bare = flag.lstrip("-")
        forms = (flag, bare, bare.removeprefix("no-"), bare.replace("-", "_").upper())
        return flag not in ("--help", "--help-all", "--version", *PLACEHOLDER_FLAGS) and not any(
            map(self._source.mentions, forms)
        )

    @property
    def spells_all_flags(self) -> bool:
        return bool(_SELF_CONTAINED & self._source.outside_packages)

    def _unread_program(self, name: str, words: list[str], line: CommandLine) -> None:
        first = "".join(words[:1])
        others = self.first_words[name] - {first}
        spelled = [own for own in others if self._is_declared(own)]
        if (
            len(spelled)
            >= (max(2, len(others) / 2) if self.spells_all_flags else max(4, len(others) * 0.8))
            and COMMAND_WORD.fullmatch(first)
            and not line.is_doubtful
        ):
            is_known = self._is_declared(first) or self._source.quotes(f"{name} {first}")
            verdict = None if is_known or first in _PLACEHOLDERS else False
            self.findings.record(
                verdict, line.place, "unknown-command", f"{name} has no command {first}."
            )
        self._stray_flags(name, words, line)

    def _is_declared(self, word: str) -> bool:
        """As a string or a function, as any command is."""
        return word in self._source.strings or f"_{word.replace('-', '_')}_" in self._functions

    def _stray_flags(self, name: str, words: list[str], line: CommandLine) -> None:
        """Those that the source never spells, beside one that it does or nearly as one."""
        given = (word for word in takewhile("--".__ne__, words) if word.startswith("--"))
        flags = [flag for word in given for flag in FLAG.findall(word)[:1]]
        strays = list(filter(self.is_spelled_nowhere, flags))
        for flag in strays:
            is_alike = len(strays) == 1 and self._declared.successor(flag.lstrip("-"))
            if is_alike or (self.spells_all_flags and name in self._programs.named):
                message = f"{name} has no option {flag}."
                self.findings.differs(line.at(flag), "unknown-option", message, (name, flag))

    @cached_property
    def _declared(self) -> Names:
        source = self._source
        fields = (name for own in source.classes for name in source.inner_scope[own].bindings)
        return Names({*fields, *(text for text in source.strings if FLAG.fullmatch(text))})

    def _arguments(self, command: Command, name: str, words: list[str], line: CommandLine) -> None:
        waiting = [word.strip("[](),") for word in reversed(words)]
        # Whether the next plain word is certainly a command's name.
        is_next = not command.has_arguments
        while waiting:
            word = waiting.pop()
            place = line.at(word.partition("=")[0])
            if word == "--":
                return
            if FLAG.match(word) and " " not in word.partition("=")[0]:
                option = self.flag(command, name, word, place)
                has_value = "=" in word or (not word.startswith("--") and len(word) > 2)
                value = word.partition("=")[2]
                if option and option.values == 1 and not has_value and waiting:
                    is_flag = FLAG.match(waiting[-1]) and " " not in waiting[-1]
                    is_quoted = any(
                        f"{mark}{waiting[-1]}" in own for own in line.lines for mark in "'\""
                    )
                    value = "" if is_flag and not is_quoted else waiting.pop()
                is_next &= option is not None and option.values is not None
                if option and option.choices and COMMAND_WORD.fullmatch(value):
                    self._choice(option, value, place)
            elif word in command.commands:
                self.findings.holds((name, word))
                command, name = command.commands[word], f"{name} {word}"
                is_next = not command.has_arguments
            elif command.fallback and not (is_next and self._reads_as_command(word, line)):
                command, is_next = command.fallback, False
            elif command.is_group and word.upper() not in ("OPTIONS", "OPTION"):
                if not command.has_arguments:
                    self.unknown_command(command, name, word, place, is_certain=is_next)
                    return
            elif command.passes_rest:
                return

    def _reads_as_command(self, word: str, line: CommandLine) -> bool:
        """And not as the default command's argument, which is a path, a URL or quoted."""
        is_quoted = any(f"{mark}{word}" in own for own in line.lines for mark in "'\"")
        is_first = line.words[1:2] == [word]
        return bool(COMMAND_WORD.fullmatch(word)) and is_first and not is_quoted

    def _choice(self, option: Option, value: str, place: Place) -> None:
        choices = option.choices or []
        if value in map(str.lower, choices):
            self.findings.holds()
        elif value.replace("_", "-") in max(option.flags, key=len) or value in ("name", "value"):
            self.findings.undecided()
        else:
            message = f"{option.flags[0]} does not take {value}. It takes {', '.join(choices)}."
            self.findings.differs(place, "wrong-choice", message)

    def unknown_command(
        self, group: Command, name: str, word: str, place: Place, *, is_certain: bool = True
    ) -> None:
        has_plugins = (
            not self._source.words.isdisjoint(_OF_PLUGINS) or word in self._source.files.names
        )
        is_possible = (
            (
                group.other_commands
                and (
                    self._is_declared(word) or (has_plugins and not has_twin(word, group.commands))
                )
            )
            or word in group.possible_commands
            or word in _PLACEHOLDERS
            or PLACEHOLDER.search(word)
            or (group.possible_commands and group.abbreviates)
            or not COMMAND_WORD.fullmatch(word)
        )
        message = f"{name} has no command {word}.{instead(word, group.commands)}"
        self.findings.record(
            False if is_certain and not is_possible else None,
            place,
            "unknown-command",
            message,
            (name, word),
        )

    def flag(
        self, command: Command, name: str, word: str, place: Place, *, is_typed: bool = True
    ) -> Option | None:
        flag = "".join(FLAG.findall(word)[:1])
        option = command.option(flag)
        if not option and is_typed and not flag.startswith("--"):
            # Short options may be joined to each other and to a value.
            option = command.option(flag[:2])
        if not option and is_typed and command.abbreviates and flag.startswith("--"):
            longer = next((known for known in command.flags if known.startswith(flag)), "")
            option = command.option(longer)
        if option:
            self.findings.holds((name, flag))
        elif (
            (command.may_have(flag) and not self._is_renamed(command, flag))
            or flag in PLACEHOLDER_FLAGS
            or self._is_handled_by_hand(flag)
        ):
            self.findings.undecided()
        else:
            message = f"{name} has no option {flag}.{instead(flag, command.flags)}"
            self.findings.differs(place, "unknown-option", message, (name, flag))
        return option

    def _is_renamed(self, command: Command, flag: str) -> bool:
        own = (known.lstrip("-") for known in command.flags)
        return (
            self.is_spelled_nowhere(flag)
            and not command.computes(flag)
            and (command.spells_flags or has_twin(flag.lstrip("-"), own))
        )

    def _is_handled_by_hand(self, flag: str) -> bool:
        return flag.endswith("-") or (
            flag in self._source.strings
            and "argv" in self._source.words
            and not any(command.option(flag) for command in self._programs.commands)
        )

    def named_command(self, text: str) -> tuple[Command, str] | None:
        """The command that a heading, a span or a usage line starts with."""
        program = self.program(text.replace("`", "").split())
        if not (program and program[0]):
            return None
        command, name = program[0], program[1]
        for word in program[2]:
            if word in command.commands:
                command, name = command.commands[word], f"{name} {word}"
            elif command.is_group and COMMAND_WORD.fullmatch(word):
                return None
        return command, name

    def command_above(self, headings: Sequence[str]) -> tuple[Command, str] | None:
        for heading in reversed(headings):
            if named := self.named_command(heading):
                return named
            bare = re.fullmatch(r"(?:The )?`?([a-z][\w-]*)`?(?: (?:sub)?command)?", heading)
            alike = [known for known in self._programs.commands if bare and known.name == bare[1]]
            if len(alike) == 1:
                return alike[0], alike[0].name
        return None

    def pasted_help(self, block: Block) -> None:
        lines = block.text.splitlines()
        named, section = None, ""
        for index, line in enumerate(lines):
            place = block.place.below(index)
            usage = re.match(r"\s*usage:\s*(.*)", line, re.IGNORECASE)
            # A command's description may have a usage of its own.
            if usage and not (named and section != "asked" and line.startswith("  ")):
                text = usage[1] or "".join(lines[index + 1 : index + 2])
                named, section = named if section == "asked" else self._usage(text, place), "usage"
            elif line == "SYNOPSIS":  # as Fire prints it
                named = self.named_command("".join(lines[index + 1 : index + 2]))
            elif title := _HELP_TITLE.fullmatch(line):
                section = "".join(title.groups("")).lower()
                if not named and index == 0 and section.endswith(("options", "arguments")):
                    named = self.command_above(block.headings) or self._only_program()
            elif line.startswith("$ "):
                asks_for_help = line.rstrip().endswith((" --help", " -h"))
                named, section = self.named_command(line[2:]) if asks_for_help else None, "asked"
            elif not line.strip() and section == "usage":
                section = ""
            if not named:
                continue
            if section == "usage":
                for flag in re.findall(r"\[(--?[A-Za-z][\w-]*)", line):
                    self.flag(*named, flag, place)
                for listed in re.findall(r"\{([\w,-]+)\} \.\.\.", line):
                    for name in set(listed.split(",")) - set(named[0].commands):
                        if named[0].is_group:
                            self.unknown_command(*named, name, place)
            elif (option := _HELP_OPTION.match(line)) and section:
                self._help_option(named, option[1], _entry(lines, index), place)
            elif section.endswith("commands") and (
                word := re.match(r"(?:  |│ )([a-z][\w-]*)(  |$)", line)
            ):
                if word[1] in named[0].commands:
                    self.findings.holds()
                else:
                    self.unknown_command(*named, word[1], place)

    def _only_program(self) -> tuple[Command, str] | None:
        if len(self._programs.commands) == 1 == len(self._programs.named):
            return self.named_command(next(iter(self._programs.named)))
        return None

    def _usage(self, text: str, place: Place) -> tuple[Command, str] | None:
        words = re.split(r"[\[{<]|\s-|\s[A-Z]", text)[0].split()
        if words and not self.program(words) and len(self._programs.named) == 1:
            # Help that was made by a test runner, or from a module, shows the function's name.
            name, command = next(iter(self._programs.named.items()))
            if command and command.name == words[0] and not words[0].endswith(".py"):
                words[0] = name
        program = self.program(words)
        if program and program[0]:
            self._arguments(program[0], program[1], program[2], CommandLine(place, [], []))
        return self.named_command(" ".join(words))

    def _help_option(self, named: tuple[Command, str], flags: str, text: str, place: Place) -> None:
        declared = re.findall(r"(?:^|[,/] ?)(--?[A-Za-z][\w-]*)", flags)
        options = [self.flag(*named, flag, place, is_typed=False) for flag in declared]
        for found, value in stated_defaults(text):
            if option := next(filter(None, options), None):
                here = place.below(text.count("\n", 0, found.start()))
                self.default(Statement(declared[0], value, here), [option])

    def default(self, statement: Statement, options: Sequence[Option]) -> None:
        values = [option.default for option in options]
        stated = statement.value.text
        for option in options:
            # Where the code works its default out later, its help says what that is.
            described = [value.text for _, value in stated_defaults(option.help)]
            if stated in described and not isinstance(option.default, int | float | str):
                values = [stated]
            elif len(options) == 1 and option.default in (None, UNKNOWN) and len(described) == 1:
                values = [float(described[0])] if described[0].isdecimal() else values
            elif option.values == 0 and (
                statement.subject.startswith("--no-")
                or any(stated.lstrip("-") == flag.lstrip("-") for flag in option.flags)
            ):
                values = []
        compare(self.findings, statement, values, f"The default of {statement.subject}")


def _entry(lines: list[str], index: int) -> str:
    """One option's help, over all its lines."""
    entry = [lines[index]]
    for line in lines[index + 1 : index + 30]:
        if not re.match(r" {5}|│ {5}", line) or _HELP_OPTION.match(line):
            break
        entry.append(line.strip("│ "))
    return "\n".join(entry)
