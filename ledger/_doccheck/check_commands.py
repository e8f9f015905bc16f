"""Checks all that a page says about commands and options, in prose and in code."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ledger._doccheck.check_usage import COMMAND_WORD, PLACEHOLDER_FLAGS, UsageCheck
from ledger._doccheck.commands import Command
from ledger._doccheck.findings import DocFindings, instead, nearest
from ledger._doccheck.likeness import has_kin, has_twin
from ledger._doccheck.pages import SPAN, Page, Passage
from ledger._doccheck.programs import Programs
from ledger._doccheck.shell import PLAIN, SESSIONS, SHELLS, CommandLine, command_lines
from ledger._doccheck.source import Codebase
from ledger._doccheck.statements import FLAG, entry_subject, statements

_COMMON_TOOLS = {
    *("pip", "pipx", "uv", "git", "docker", "pytest", "tox", "nox", "poetry", "conda", "npm"),
    *("curl", "ruff", "mypy", "black", "flake8", "pre-commit", "gunicorn", "ssh", "grep", "brew"),
}
_SYSTEM_COMMANDS = {
    *("make", "python", "cd", "ls", "cat", "cp", "mv", "rm", "find", "sed", "awk", "echo", "set"),
    *("source", "sudo", "which", "man", "less", "tar", "time", "diff", "patch", "open", "export"),
    *("uvx", "npx", "docker-compose"),
}


class CommandCheck:
    def __init__(self, source: Codebase, programs: Programs, pages: Sequence[Page]) -> None:
        self.findings = DocFindings("docs.commands")
        self._source, self._programs = source, programs
        self._usage = UsageCheck(source, programs, self.findings)
        self._flags = {flag for command in programs.commands for flag in command.flags}
        self._other_tools = set(_COMMON_TOOLS)
        self._other_programs = _COMMON_TOOLS | _SYSTEM_COMMANDS
        self._other_flags: set[str] = set()
        for page in pages:
            for line in command_lines(page):
                if line.words[1:] and COMMAND_WORD.fullmatch(line.words[1]):
                    self._usage.first_words[line.words[0]].add(line.words[1])
                if {"install", "add", "alias"}.intersection(line.words[:4]):
                    self._usage.installed.update(
                        re.split(r"[=\[]", own)[0]
                        for own in line.words[1:]
                        if "-" in own or "=" in own
                    )
                for quoted in (word for word in line.words if " " in word):
                    self._other_flags.update(FLAG.findall(quoted))
                if line.words and not self._usage.program(line.words):
                    flags = [word.partition("=")[0] for word in line.words if FLAG.match(word)]
                    is_tool = bool(COMMAND_WORD.fullmatch(line.words[0]))
                    if is_tool or not line.is_doubtful:
                        self._other_flags.update(flags)
                    if is_tool and not line.is_doubtful:
                        self._other_programs.add(line.words[0])
                        self._other_tools.update(line.words[:1] if flags else [])
        self._other_tools -= {*programs.named, "python", "make"}

    def check(self, page: Page) -> None:
        self._usage.folder = posixpath.dirname(page.file)
        for line in command_lines(page):
            self._usage.command_line(line)
        titles = [passage for passage in page.passages if passage.kind == "heading"]
        titles = [title for title in titles if re.fullmatch(r"[\w-]+ [a-z][\w-]*", title.text)]
        # Headings such as "tool build" name commands, if most headings of that form do.
        titles = [title for title in titles if title.text.split()[0] in self._programs.named]
        if 2 * sum(bool(self._usage.named_command(title.text)) for title in titles) >= len(titles):
            for title in titles:
                self._usage.command_line(CommandLine(title.place, title.text.split(), []))
        for block in page.blocks:
            if block.language in (*PLAIN, *SHELLS, *SESSIONS):
                self._usage.pasted_help(block)
        for passage in page.passages if self._programs.commands or self._programs.named else []:
            if page.owner is None:
                self._flags_in_prose(passage)
                self._commands_in_prose(passage)
            self._defaults(passage)

    def _candidates(self, passage: Passage, offset: int) -> Iterator[list[Command]]:
        """The commands that an option in prose may belong to, the likeliest first."""
        spans = SPAN.findall(passage.sentence(offset))
        yield [named[0] for span in spans if (named := self._usage.named_command(span))]
        if above := self._usage.command_above(passage.headings):
            yield [above[0]]
        yield self._programs.commands

    def _defaults(self, passage: Passage) -> None:
        for statement in statements(passage):
            subject = statement.subject
            if statement.is_unmarked:
                subject = "--" + subject.replace("_", "-")
            named, flags = self._usage.named_command(subject), FLAG.findall(subject)
            if not flags or not (named or subject.startswith("-")):
                continue
            flag = max(flags, key=len)
            offset = max(0, passage.text.find(flag))
            for commands in [[named[0]]] if named else self._candidates(passage, offset):
                if options := [option for command in commands if (option := command.option(flag))]:
                    if not self._names_other_tool(passage.sentence(offset)):
                        self._usage.default(replace(statement, subject=flag), options)
                    break

    def _names_other_tool(self, text: str) -> bool:
        return not self._other_tools.isdisjoint(re.findall(r"[\w-]+", text.lower()))

    def _flags_in_prose(self, passage: Passage) -> None:
        entry = entry_subject(passage) or ""
        listed = FLAG.findall(entry) if entry.startswith("-") else []
        mentions = dict.fromkeys(listed, 0)
        for text, offset in passage.spans():
            if FLAG.match(text) and text not in passage.linked_away:
                for flag in FLAG.findall(re.split(r"['\"]", text)[0]):
                    mentions.setdefault(flag, offset)
        above = self._usage.command_above(passage.headings)
        for flag, offset in mentions.items():
            place = passage.at(offset)
            owners = [command for command in self._programs.commands if command.option(flag)]
            owner = re.search(
                r"`([^`]+)` (?:also )?(?:accepts|takes|supports|has)(?: \w+){0,2} $",
                passage.before(offset, 100),
            )
            named = self._usage.command_above([owner[1]]) if owner else None
            is_inherited = above and any(above[0] in group.family() for group in owners)
            if named and not named[0].is_group:
                self._usage.flag(*named, flag, place, is_typed=False)
            elif flag in listed and above and not above[0].is_group and owners and not is_inherited:
                self._usage.flag(*above, flag, place, is_typed=False)
            elif owners:
                self.findings.holds(("", flag))
            elif self._may_be_foreign(flag, passage, offset, is_listed=flag in listed):
                self.findings.undecided()
            else:
                message = f"No command has the option {flag}.{instead(flag, self._flags)}"
                self.findings.differs(place, "unknown-option", message, ("", flag))

    def _may_be_foreign(self, flag: str, passage: Passage, offset: int, *, is_listed: bool) -> bool:
        commands = self._programs.commands
        if not commands or None in self._programs.named.values():
            is_spelled = self._usage.spells_all_flags or (is_listed and commands)
            if not (is_spelled and self._usage.is_spelled_nowhere(flag)):
                return True
        likely = next(filter(None, self._candidates(passage, offset)), list[Command]())
        if any(command.computes(flag) for command in commands):
            return True
        is_open = any(command.may_have(flag) for command in likely)
        is_among_own = is_listed and len(self._flags) > 3
        is_alike = has_kin(flag, self._flags) and not passage.linked_away
        if is_open and not (self._usage.is_spelled_nowhere(flag) and (is_among_own or is_alike)):
            return True
        # As in "`-j`/`--json`".
        partner = re.match(rf"`{flag}`\s*(?:[/,(]|or)\s*`(--[\w-]+)", passage.text[offset:][:200])
        if partner and len(flag) == 2 and partner[1] in self._flags:
            return False
        if self._source.mentions(flag) or flag in self._source.strings or flag.endswith("-"):
            return True
        if flag in self._other_flags | PLACEHOLDER_FLAGS or not (is_listed or len(flag) > 3):
            return True
        abbreviable = (
            known for command in likely if command.abbreviates for known in command.flags
        )
        if not is_listed and any(known.startswith(flag) for known in abbreviable):
            return True
        if passage.is_for_contributors and flag in self._source.files.words_in_tests:
            return True
        if nearest(flag, self._flags, 0.85):
            return False
        named_tools = re.findall(
            r"\b(?:to|tells|with|of|by) `([a-z][\w-]*)`|`([a-z][\w-]*)`'s", passage.sentence(offset)
        )
        ours = {*self._programs.named, *(command.name for command in commands)}
        if not is_listed and any("".join(tool) not in ours for tool in named_tools):
            return True
        context = [passage.text, passage.lead if is_listed else "", *passage.headings[-1:]]
        return self._names_other_tool(" ".join(context)) or not flag.startswith("--")

    def _is_among_own(self, word: str, passage: Passage, group: Command) -> bool:
        """A phrase like "the `x` command" is as often another program."""
        own = {*self._programs.named, *group.commands}
        spans = (text.split() for text, _ in passage.spans())
        return (
            "subcommand" in passage.text
            or (word.isalpha() and passage.text.startswith(f"The `{word}` command"))
            or has_twin(word, group.commands)
            or any(own.intersection(words[:1]) for words in spans)
        )

    def _commands_in_prose(self, passage: Passage) -> None:
        groups = {name: own for name, own in self._programs.named.items() if own and own.commands}
        if not groups:
            return
        name, group = next(iter(groups.items()))
        mentions = re.finditer(r"`([a-z][\w-]*)` (?:sub-?)?command\b", passage.text)
        words = [(found[1], found.start()) for found in mentions]
        title = passage.cells[0][0] if passage.cells else "".join(passage.headings[-1:])
        entry = re.match(r"`([a-z][\w-]*)[` ]", passage.text)
        is_listed = bool(re.fullmatch(r"(?:\w+ )?(?:sub-?)?commands?", title, re.IGNORECASE))
        if entry and is_listed and passage.kind != "paragraph":
            words.append((entry[1], 0))
        for word, offset in words:
            if any(word in command.commands for command in self._programs.commands):
                self.findings.holds()
            elif word not in self._programs.named:
                is_ours = not (
                    word in self._other_programs
                    or word in self._source.strings
                    or not ((offset == 0 and is_listed) or self._is_among_own(word, passage, group))
                    or word.partition("-")[0] in self._source.outside_packages
                    or ("_" in word and not any("_" in known for known in group.commands))
                    or self._names_other_tool(passage.sentence(offset))
                    or f"`{word}`" not in passage.text
                    or any(command.other_commands for command in groups.values())
                )
                self._usage.unknown_command(
                    group, name, word, passage.at(offset), is_certain=is_ours
                )
