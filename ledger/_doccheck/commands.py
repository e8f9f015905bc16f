"""A command line as the source declares it, whichever library it uses."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from ledger._doccheck.values import UNKNOWN

# What code calls to find commands that its source does not name.
DISCOVERERS = {"entry_points", "iter_entry_points", "iter_modules", "listdir", "iterdir", "glob"}


@dataclass(eq=False)
class Option:
    flags: list[str]
    default: object = UNKNOWN
    # None where the number of values varies or is not known.
    values: int | None = 1
    choices: list[str] | None = None
    help: str = ""
    variables: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Command:
    name: str
    options: list[Option] = field(default_factory=list)
    has_arguments: bool = False
    commands: dict[str, "Command"] = field(default_factory=dict)
    is_group: bool = False
    # What a group runs if its first word is none of its commands.
    fallback: "Command | None" = None
    # Whether it may have more than were found.
    other_options: bool = False
    other_commands: bool = False
    # Globs for the flags whose names are put together at run time.
    computed_flags: set[str] = field(default_factory=set)
    # Words that a custom group mentions, and so may accept as commands.
    possible_commands: set[str] = field(default_factory=set)
    # As argparse does: `--verb` for `--verbose`.
    abbreviates: bool = False
    # Whether what follows its first argument belongs to another program.
    passes_rest: bool = False
    # As Fire does: `--max-size` for `--max_size`.
    is_loose: bool = False

    def may_have(self, flag: str) -> bool:
        return self.other_options or any(fnmatchcase(flag, glob) for glob in self.computed_flags)

    def option(self, flag: str) -> Option | None:
        if self.is_loose and flag.startswith("--"):
            flag = "--" + flag[2:].replace("-", "_")
        return next((option for option in self.options if flag in option.flags), None)

    @property
    def flags(self) -> list[str]:
        return [flag for option in self.options for flag in option.flags]

    def family(self) -> list["Command"]:
        """It and all below it, once each."""
        found = [self]
        for command in found:
            found += set(command.commands.values()).difference(found)
        return found
