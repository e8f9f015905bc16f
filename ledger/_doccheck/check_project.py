"""Checks the extras, dependency groups and make targets that commands in the docs name."""

import posixpath
import re
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import PurePosixPath

from ledger._doccheck.files import Files
from ledger._doccheck.findings import DocFindings, Place, instead
from ledger._doccheck.packaging import Packaging, normalised
from ledger._doccheck.pages import Page, Passage
from ledger._doccheck.shell import CommandLine, command_lines

_WITH_EXTRAS = re.compile(r"(?<![\w./-])([A-Za-z][\w.-]*|\./?)\[([\w, .-]+)\]")
_PLACEHOLDER = re.compile(
    r"(?:extras?|name|feature|target|group|option|provider|plugin|command)(?:-?name|s|-?[\dn])?"
    r"|\.+|-"
)
_OF_SPHINX = (
    *("html", "dirhtml", "singlehtml", "latex", "latexpdf", "man", "epub", "text", "gettext"),
    *("clean", "linkcheck", "doctest", "coverage", "changes", "spelling", "help"),
    *("json", "xml", "pickle", "htmlhelp", "texinfo", "info", "markdown"),
)
_LISTED = re.compile(r"`\[?([\w-]+)\]?`|([a-z][\w-]*) ?[:\t]")
_RULE = re.compile(r"^([^\s:=#][^:=#\n]*)::?(?!=)", re.MULTILINE)


class ProjectCheck:
    def __init__(self, files: Files, packaging: Packaging, findings: DocFindings) -> None:
        self._files, self._packaging, self._findings = files, packaging, findings
        # Of all the project's makefiles, since a page seldom says where it stands.
        self._targets: set[str] = set()
        self._makes_more_than_docs = False
        for path in files.paths:
            if re.fullmatch(
                r"(?:GNUm|[Mm])akefile(?:\..+)?|.*\.(?:mk|make)", posixpath.basename(path)
            ):
                text = files.read(path) or ""
                for names in _RULE.findall(text):
                    self._targets.update(re.sub(r"%|\$[({].*?[)}]", "*", names).split())
                if re.search(r"^-?include .*\$", text, re.MULTILINE):
                    self._targets.add("*")
                self._makes_more_than_docs |= "SPHINXBUILD" not in text or "/" not in path
                if "SPHINXBUILD" in text and "*" in self._targets:
                    self._targets.remove("*")
                    self._targets.update(_OF_SPHINX)

    def check(self, page: Page) -> None:
        # An example that is a package of its own has its own extras.
        self._is_apart = any(
            f"{folder}/{name}" in self._files.paths and str(folder) not in self._packaging.extras
            for folder in PurePosixPath(page.file).parents
            for name in ("pyproject.toml", "setup.py")
        )
        for passage in page.passages:
            for text, offset in passage.spans():
                if (found := _WITH_EXTRAS.fullmatch(text)) and found[1][0] != ".":
                    self._extras(found[1], found[2], passage.at(offset))
                elif (
                    re.match(
                        r"\s+extra\b(?! [a-z]+s\b)", passage.text[offset + len(text) + 2 :][:30]
                    )
                    and re.fullmatch(r"\[?[\w-]+\]?", text)
                    and re.search(r"(?i)\b(?:the|optional|and|or)\s$", passage.before(offset, 12))
                    and re.search(r"(?i)install|depend|requir|need", passage.text)
                ):
                    self._extras(".", text.strip("[]"), passage.at(offset))
        for entries in page.siblings():
            self._listed_extras(entries)
        for line in command_lines(page):
            if line.words[:1] == ["make"]:
                self._make(line)
            elif {"install", "add", "sync", "--from", "--extra"}.intersection(line.words):
                self._install(line)

    def _listed_extras(self, entries: list[Passage]) -> None:
        """A list is of extras if it is introduced so, and most of its entries are."""
        first = entries[0]
        titles = " ".join(
            [first.lead[-300:], *first.headings[-1:], *(own for own, _ in first.cells)]
        )
        if first.kind in ("item", "row") and re.search(r"(?i)\bextras?\b|optional dep", titles):
            known = set[str]().union(*self._packaging.extras.values())
            found = [(own, _LISTED.match(own.text)) for own in entries]
            names = [(own, name[1] or name[2]) for own, name in found if name]
            if sum(normalised(name) in known for _, name in names) >= max(2, len(entries) / 2):
                for entry, name in names:
                    self._extras(".", name, entry.at(0))

    def _is_elsewhere(self, line: CommandLine) -> bool:
        """Whether the block has gone into a folder that is neither the project nor in it."""
        name = posixpath.basename(line.folder.rstrip("/"))
        return (
            bool(name.strip("."))
            and name not in self._files.names
            and normalised(name) not in self._packaging.folders
        )

    def _install(self, line: CommandLine) -> None:
        for found in _WITH_EXTRAS.finditer(" ".join(line.words)):
            if not (found[1][0] == "." and self._is_elsewhere(line)):
                self._extras(found[1], found[2], line.at(found[0]))
        is_own = line.words[0] in ("uv", "poetry", "pdm") and "add" not in line.words
        for flag, value in (
            pairwise(line.words)
            if is_own and not (self._is_apart or self._is_elsewhere(line))
            else ()
        ):
            if flag in ("--extra", "--extras", "-E"):
                self._extras(".", value, line.at(value))
            elif flag == "--group" and len(self._packaging.groups) > 2:
                self._compare("dependency group", value, self._packaging.groups, line.at(value))

    def _extras(self, package: str, names: str, place: Place) -> None:
        packaging = self._packaging
        if package[0] == "." and packaging.extras and not self._is_apart:
            known = set[str]().union(*packaging.extras.values())
        elif normalised(package) in packaging.folders:
            known = packaging.extras[packaging.folders[normalised(package)]]
        else:
            return
        for name in re.split(r"[, ]+", names.strip(", ")):
            self._compare("extra", name, known, place)

    def _compare(self, kind: str, name: str, known: set[str], place: Place) -> None:
        is_open = (
            "*" in known
            or name in self._packaging.of_examples
            or normalised(name) in self._packaging.folders
            or _PLACEHOLDER.fullmatch(normalised(name))
            or not re.fullmatch(r"[a-z0-9][\w.-]*", name)
        )
        verdict = normalised(name) in known or (None if is_open else False)
        message = f"The package has no {kind} {name}.{instead(name, known)}"
        self._findings.record(verdict, place, "unknown-extra", message)

    def _make(self, line: CommandLine) -> None:
        words = [word for word in line.words[1:] if "=" not in word]
        is_sentence = line.is_doubtful and len(words) > 1
        if not self._targets or is_sentence or any(word[0] == "-" for word in words if word):
            return
        for name in filter(re.compile(r"[a-z][\w-]*").fullmatch, words):
            is_open = (
                self._is_elsewhere(line)
                or (line.is_doubtful and not self._makes_more_than_docs)
                or _PLACEHOLDER.fullmatch(name)
                or any(fnmatchcase(name, target) for target in self._targets)
            )
            known = (target for target in self._targets if target[0].isalpha())
            message = f"No Makefile has the target {name}.{instead(name, known)}"
            verdict = name in self._targets or (None if is_open else False)
            self._findings.record(verdict, line.at(name), "unknown-target", message)
