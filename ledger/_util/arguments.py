"""The forms in which the library takes paths, keys, texts and options."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ledger._util.errors import LedgerError

T = TypeVar("T")
PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]
# Verifier keys as text, or files of them.
KeySource = Paths
# Called with a stage's name, the work done so far and the work in all.
Progress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    return None


def several(given: Any) -> list[Any]:
    """One name, path or other value, or a collection of them."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


def paths_of(given: PathLike | Iterable[PathLike]) -> list[Path]:
    return list(map(Path, several(given)))


def or_default(given: T | None, kind: type[T]) -> T:
    """An object of options, where a slip would put some other argument."""
    if given is not None and not isinstance(given, kind):
        message = f"Expected a ledger.{kind.__name__}, not {type(given).__name__}."
        raise LedgerError("bad-option", message)
    return kind() if given is None else given
