"""What a check found, and the exit status that follows from it."""

from collections.abc import Iterable
from typing import Literal

import msgspec

Severity = Literal["error", "unchecked", "warning"]


class LedgerError(Exception):
    """Wrong usage, or input that cannot be read. Nothing was written."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class Problem(msgspec.Struct, frozen=True):
    """One finding. `code` is stable; `message` and `advice` are for people and may change."""

    code: str
    severity: Severity
    message: str
    record: int | None = None
    file: str | None = None
    line: int | None = None
    advice: str | None = None
    run: str | None = None
    breakpoint: int | None = None
    last_record: int | None = None


class Report(msgspec.Struct, kw_only=True):
    """The findings of one command. A report is true only when everything asked holds."""

    problems: list[Problem] = []
    not_checked: list[str] = []

    @property
    def exit_code(self) -> int:
        """0 if all holds, 1 if a check failed, 3 if something could not be checked."""
        return exit_code(self.problems)

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    def __bool__(self) -> bool:
        return self.ok


def exit_code(problems: Iterable[Problem]) -> int:
    severities = {problem.severity for problem in problems}
    return 1 if "error" in severities else 3 if "unchecked" in severities else 0


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def excerpt(value: object, limit: int = 80) -> str:
    """A value quoted for a message, cut to a readable length."""
    text = repr(value[: limit + 1] if isinstance(value, str) else value)
    return text if len(text) <= limit else text[: limit - 3] + "..."


def missing_extra(needer: str, extra: str) -> LedgerError:
    message = f"{needer} needs the `{extra}` extra: pip install 'eval-ledger[{extra}]'"
    return LedgerError("missing-extra", message)
