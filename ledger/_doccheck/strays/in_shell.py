"""The options, subcommands, variables and files on a page's command lines."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile

from ledger._doccheck.commands import Command
from ledger._doccheck.pages import Page
from ledger._doccheck.shell import PYTHON, CommandLine, command_lines
from ledger._doccheck.strays.mentions import FILE, LONG_FLAG, Kind, Mention, kind_of, signs_if

_OUTPUT = re.compile(r">|-\w*[oO]$|--[\w-]*(?:out|save|dest|log|result)")
_WORD = re.compile(r"[a-z][a-z_-]+")
# Another package gives these their commands.
_OF_FRAMEWORKS = re.compile(r"\b(?:setup|manage)\.py ")
_MAKERS = ("touch", "mv", "cp", "curl", "wget", "rm", "mkdir", "git", ">")

Arguments = Callable[[Page, CommandLine], tuple[Command | None, list[str]] | None]
_Use = tuple[str, Kind, set[str]]


def in_shell(page: Page, arguments: Arguments) -> Iterator[Mention]:
    """`arguments` gives those of a line that runs one of the project's programs."""
    made: set[str] = set()
    for line in command_lines(page):
        own = (
            None if _OF_FRAMEWORKS.search(" ".join(line.words[:2]) + " ") else arguments(page, line)
        )
        shared = signs_if(shell=True, doubtful=line.is_doubtful, of_own=own)
        given = _given_to_own(*own) if own else _given_to_other(line)
        program = " ".join(line.words[: len(line.words) - len(own[1])]) if own else ""
        names, where = program.split(), (id(line), line.series, line.headings)
        for at in range(1, min(len(names), 10)):
            if re.fullmatch(r"[a-z][\w-]+", names[at]):
                yield Mention(
                    names[at], "command", line.place, shared, *where, " ".join(names[:at])
                )
        for name, kind, signs in (*_variables(line), *given, *_files(line, made)):
            owner = program if kind in ("option", "command") or "keyword" in signs else ""
            yield Mention(name, kind, line.at(name), signs | shared, *where, owner)


def _variables(line: CommandLine) -> Iterator[_Use]:
    names = list(line.variables)
    for flag, word in pairwise(line.words):
        names += word.split("=")[:1] if flag in ("-e", "--env") else []
    for name in filter(re.compile(r"[A-Z][A-Z\d_]+").fullmatch, names):
        yield name, "variable", signs_if(environment=True, container=name not in line.variables)


def _given_to_other(line: CommandLine) -> Iterator[_Use]:
    first = "".join(line.words[:1])
    if first.startswith(("-", "[")):  # An option with its value is no command line.
        return
    is_script = first.endswith(".py") or (PYTHON.fullmatch(first) and "-m" not in line.words)
    is_evident = re.search("[._-]", first) or (line.words[1:] and not line.is_doubtful)
    is_evident = is_evident and not re.match(r"[=:(]|<(?!\w+>)", "".join(line.words[1:2]))
    if (
        is_evident
        and re.fullmatch(r"[a-z]\w+(?:[.-][a-z]\w+)*", first)
        and not FILE.fullmatch(first)
    ):
        yield first, "command", {"program"} | signs_if(asks_help="--help" in line.words)
    if PYTHON.fullmatch(first) and line.words[1:2] == ["-m"] and "".join(line.words[2:3]):
        yield line.words[2].partition(".")[0], "command", {"program", "module"}
    for flag in LONG_FLAG.findall(" ".join(line.words)):
        # An unknown script's options may show which script it was.
        yield flag, "option", {"of_unknown" if is_script else "of_other"}


def _given_to_own(command: Command | None, words: list[str]) -> Iterator[_Use]:
    signs = signs_if(unread=not command, open=command and command.other_options)
    # argparse can take a command's name as a plain argument, and hand the rest on.
    may_be_group = not command or command.is_group or command.passes_rest
    for index, word in enumerate(takewhile("--".__ne__, words)):
        name, is_valued, _ = word.strip("[]+").partition("=")
        before = command.option(words[index - 1]) if command and index else None
        if LONG_FLAG.fullmatch(name):
            yield name, "option", signs | signs_if(of_other=before and before.values == 1)
        elif is_valued and re.fullmatch(r"[a-z][\w.]*", name):
            for part in name.split("."):
                yield part, kind_of(part), signs | {"keyword"}
        elif not index and _WORD.fullmatch(word) and may_be_group:
            signs_here = signs_if(subcommand=True, of_group=command and command.is_group)
            yield word, "command", signs | signs_here


def _files(line: CommandLine, made: set[str]) -> Iterator[_Use]:
    words = [re.sub(r"^-[\w-]+=", "", word).partition("::")[0] for word in line.words]
    for index, (before, path) in enumerate(pairwise(["", *words])):
        is_doubtful = line.is_doubtful and not index and not path.startswith("./")
        is_doubtful = is_doubtful and not "".join(line.words[1:2]).startswith(("-", "[-"))
        path = path.removeprefix("./")
        if len(path) > 200 or not FILE.fullmatch(path) or is_doubtful:
            continue
        is_first_script = path.endswith(".py") and not any(map(FILE.fullmatch, words[1:index]))
        is_run = before in ("", "bash", "sh", "source", "pytest") or (
            is_first_script and bool(PYTHON.fullmatch(words[0]))
        )
        is_copied = words[0] in ("cp", "cat") and index == 1
        if not (is_run or is_copied) and (words[0] in _MAKERS or _OUTPUT.match(before)):
            made.add(path)
        elif path not in made:
            is_required = before == "-r" and "install" in words
            signs = signs_if(run=is_run, read=is_copied or is_required)
            yield path, "file", signs
