"""Read the small TOML files that users write: prices, policies and suites."""

import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

from ledger._problems import LedgerError

T = TypeVar("T")
_MAX_BYTES = 2**22


def read_text(path: Path, verbatim: bool = False) -> str:
    """`verbatim` keeps line ends and a byte-order mark, for text that will be written back."""
    try:
        with path.open(
            encoding="utf-8" if verbatim else "utf-8-sig", newline="" if verbatim else None
        ) as file:
            text = file.read(_MAX_BYTES + 1)
    except UnicodeDecodeError:
        raise LedgerError("unreadable-input", f"{path}: it is not UTF-8 text.") from None
    except OSError as error:
        raise LedgerError("unreadable-input", f"{path}: {error.strerror}.") from None
    if len(text) > _MAX_BYTES:
        raise LedgerError("unreadable-input", f"{path}: it is larger than the limit of 4 MiB.")
    return text


def read_toml(path: Path, kind: type[T], example: str = "") -> T:
    try:
        return msgspec.convert(tomllib.loads(read_text(path)), kind)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise LedgerError("unreadable-input", f"{path}: {error}.{example}") from None
