"""Checks command lines and pasted help against what click and argparse declare."""

import posixpath
import re
from collections.abc import Sequence

from ledger._doccheck.commands import Command, Option
from ledger._doccheck.findings import DocFindings, Place, instead
from ledger._doccheck.likeness import COMMON_TOOLS, PLACEHOLDER
from ledger._doccheck.pages import Block, Page
from ledger._doccheck.programs import Programs, takes_plugins
from ledger._doccheck.shell import PYTHON, CommandLine
from ledger._doccheck.source import Codebase, Module
from ledger._doccheck.statements import FLAG, Statement, compare, stated_defaults
from ledger._doccheck.values import UNKNOWN

COMMAND_WORD = re.compile(r"[a-z][a-z0-9_-]*")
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
_HANDLING_FILES = {*COMMON_TOOLS, "cat", "cp", "mv", "rm", "cd", "man", "import", "from"} - {
    "uv",
    "pipx",
}
_ANY_VALUE = re.compile(PLACEHOLDER.pattern + "|^(?:name|value)$")
_HELP_TITLE = re.compile(r"\s?([A-Za-z][\w ]*):\s*|\s*╭─+ ([\w ]+) ─.*|(FLAGS)")
_HELP_OPTION = re.compile(r"\s{0,12}[│|]?[\s*]{0,4}(--?[A-Za-z](?:\S| (?! ))*)")


class UsageCheck:
    def __init__(self, source: Codebase, programs: Programs, findings: DocFindings) -> None:
        self.findings = findings
        self._source, self._programs = source, programs
        self._by_path = {module.path: module for module in source.modules.values()}
        # As a default, if the user gives none.
        self._inserts_command = any("argv.insert(" in own.text for own in source.modules.values())
        # That of the page which is being checked.
        self.folder = ""

    def _scripts(self, path: str) -> list[Module]:
        found = map(self._by_path.get, self._source.files.ending_in(path))
        return list(filter(None, found))

    def _script(self, path: str, entered: str) -> Module | None:
        """Only if it is certain which of the scripts of that name is meant."""
        path = posixpath.normpath(path)
        alike = self._scripts(path)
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
        if (name := first.removeprefix("./")) in self._programs.named:
            return self._programs.named[name], name, rest
        module = self._script(first, entered) if first.endswith(".py") else None
        if not module and "/" not in first and len(alike := self._scripts(first)) == 1:
            # A common name, such as `run.py`, is this script's if it takes most of the flags.
            command = self._programs.of_module(alike[0])
            flags = [word.partition("=")[0] for word in rest if word.startswith("--")]
            known = sum(bool(command and command.option(flag)) for flag in flags)
            module = alike[0] if known >= max(3, len(flags) / 3) else None
        return (self._programs.of_module(module), first, rest) if module else None

    def command_line(self, line: CommandLine) -> None:
        program = self.program(line.words, line.folder)
        if not program:
            return
        command, name, words = program
        is_sentence = len(words) > 2 and all(re.fullmatch(r"[\w,.:']+", word) for word in words)
        if not command or (line.is_doubtful and is_sentence and words[0] not in command.commands):
            self.findings.undecided()
            return
        self.findings.holds()
        self._arguments(command, name, words, line)

    def own_arguments(
        self, page: Page, line: CommandLine
    ) -> tuple[Command | None, list[str]] | None:
        """If the line runs a program or script of the project's: its command, and what follows."""
        self.folder = posixpath.dirname(page.file)
        if program := self.program(line.words, line.folder):
            command, _, words = program
            while command and words and words[0] in command.commands:
                command, words = command.commands[words[0]], words[1:]
            return command, words
        first = "".join(line.words[:1])
        if first == "pytest" and "pytest_addoption" in self._source.words:
            return None, line.words[1:]
        # Another program may start it, as `celery` does `flower`.
        for index, word in enumerate(line.words if first not in _HANDLING_FILES else []):
            is_script = word.endswith(".py") and self._scripts(posixpath.basename(word))
            is_named = word in self._programs.named or word in self._source.modules
            is_started = index == 1 or line.words[index - 1] in ("--", "uvx", "run", "-m")
            if is_script or (is_named and is_started and first not in COMMON_TOOLS):
                return None, line.words[index + 1 :]
        return None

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
                has_value = "=" in word or bool(
                    option and not word.startswith("--") and word not in option.flags
                )
                value = word.partition("=")[2]
                if option and option.values == 1 and not has_value and waiting:
                    is_flag = FLAG.match(waiting[-1]) and " " not in waiting[-1]
                    is_quoted = any(
                        f"{mark}{waiting[-1]}" in own for own in line.lines for mark in "'\""
                    )
                    value = "" if is_flag and not is_quoted else waiting.pop()
                is_next &= option is not None and option.values is not None
                is_placeholder = f"[{value}]" in line.words
                if (
                    option
                    and option.choices
                    and COMMAND_WORD.fullmatch(value)
                    and not is_placeholder
                ):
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
        elif value.replace("_", "-") in max(option.flags, key=len) or _ANY_VALUE.search(value):
            self.findings.undecided()
        else:
            message = f"{option.flags[0]} does not take {value}. It takes {', '.join(choices)}."
            self.findings.differs(place, "wrong-choice", message)

    def unknown_command(
        self, group: Command, name: str, word: str, place: Place, *, is_certain: bool = True
    ) -> None:
        # One that is added at run time is named somewhere, unless a plugin brings it.
        is_named = self._source.mentions(word) or word in self._source.files.names
        is_possible = (
            (group.other_commands and (is_named or takes_plugins(self._source)))
            or word in group.possible_commands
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
        option = command.option(word.partition("=")[0]) or command.option(flag)
        if not option and is_typed and not flag.startswith("--"):
            # Short options may be joined to each other and to a value.
            option = command.option(flag[:2])
        if not option and is_typed and command.abbreviates and flag.startswith("--"):
            longer = next((known for known in command.flags if known.startswith(flag)), "")
            option = command.option(longer)
        if option:
            self.findings.holds((name, flag))
        elif (
            command.may_have(flag)
            or PLACEHOLDER.search(flag[2:])
            or self._is_handled_by_hand(flag)
            or (self._inserts_command and any(own.option(flag) for own in command.family()))
        ):
            self.findings.undecided()
        else:
            message = f"{name} has no option {flag}.{instead(flag, command.flags)}"
            self.findings.differs(place, "unknown-option", message, (name, flag))
        return option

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
        named = (
            None if re.search(r"(?im)^\W*(?:usage:|\$ )", block.text) else self._by_options(lines)
        )
        section = "options" if named else ""
        guessed = named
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
                for flag in re.findall(rf"\[({FLAG.pattern})", line):
                    self.flag(*named, flag, place)
                for listed in re.findall(r"\{([\w,-]+)\} \.\.\.", line):
                    for name in set(listed.split(",")) - set(named[0].commands):
                        if named[0].is_group:
                            self.unknown_command(*named, name, place)
            elif (option := _HELP_OPTION.match(line)) and section:
                if named is not guessed or named[0].option("".join(FLAG.findall(option[1])[:1])):
                    self._help_option(named, option[1], help_entry(lines, index), place)
            elif section.endswith("commands") and (
                word := re.match(r"(?:  |│ )([a-z][\w-]*)(  |$)", line)
            ):
                if word[1] in named[0].commands:
                    self.findings.holds()
                else:
                    self.unknown_command(*named, word[1], place)

    def _by_options(self, lines: list[str]) -> tuple[Command, str] | None:
        """Help without a usage line is that of the one command that has nearly all its options."""
        entries = (found[1] for found in map(_HELP_OPTION.match, lines) if found)
        flags = {flag for entry in entries for flag in re.findall(r"--[\w-]+", entry)}
        if len(flags) < 5 or any(line.rstrip().endswith("\\") for line in lines):
            return None
        fitting = [
            own for own in self._programs.commands if len(flags & {*own.flags}) > 0.8 * len(flags)
        ]
        if len(fitting) != 1:
            return None
        names = (name for name, own in self._programs.named.items() if own is fitting[0])
        return fitting[0], next(names, fitting[0].name or "The program")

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
        declared = re.findall(rf"(?:^|[,/] ?)({FLAG.pattern})", flags)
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


def help_entry(lines: list[str], index: int) -> str:
    """One option's help, over all its lines."""
    entry = [lines[index]]
    for line in lines[index + 1 : index + 30]:
        if not re.match(r" {5}|│ {5}", line) or _HELP_OPTION.match(line):
            break
        entry.append(line.strip("│ "))
    return "\n".join(entry)
