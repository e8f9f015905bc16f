"""Checks all that a page says about commands and options, in prose and in code."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from ledger._doccheck.check_usage import UsageCheck
from ledger._doccheck.commands import Command
from ledger._doccheck.findings import DocFindings
from ledger._doccheck.likeness import COMMON_TOOLS
from ledger._doccheck.pages import SPAN, Page, Passage
from ledger._doccheck.programs import Programs
from ledger._doccheck.shell import PLAIN, SESSIONS, SHELLS, CommandLine, command_lines
from ledger._doccheck.source import Codebase
from ledger._doccheck.statements import FLAG, entry_subject, statements


class CommandCheck:
    def __init__(self, source: Codebase, programs: Programs) -> None:
        self.findings = DocFindings("docs.commands")
        self._programs = programs
        self._usage = UsageCheck(source, programs, self.findings)
        self.own_arguments = self._usage.own_arguments

    def check(self, page: Page) -> None:
        self._usage.folder = posixpath.dirname(page.file)
        for line in command_lines(page):
            self._usage.command_line(line)
        titles = [passage for passage in page.passages if passage.kind == "heading"]
        titles = [title for title in titles if re.fullmatch(r"[\w-]+ [a-z][\w-]*", title.text)]
        titles = [title for title in titles if not title.text.endswith(" version")]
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
            named, flags = self._usage.named_command(subject), FLAG.findall(subject)
            if not flags or not (named or subject.startswith("-")):
                continue
            flag = max(flags, key=len)
            offset = max(0, passage.text.find(flag))
            for commands in [[named[0]]] if named else self._candidates(passage, offset):
                if options := [option for command in commands if (option := command.option(flag))]:
                    if not COMMON_TOOLS.intersection(
                        re.findall(r"[\w-]+", passage.sentence(offset))
                    ):
                        self._usage.default(replace(statement, subject=flag), options)
                    break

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
