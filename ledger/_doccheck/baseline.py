"""A file of accepted findings, which can only shrink."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import force_setattr

from ledger._model.examination import Examination
from ledger._model.problems import Problem
from ledger._store.durable import replace_file
from ledger._util.errors import LedgerError
from ledger._util.settings_files import read_text

# What a message adds about the code's other names changes when they do.
_HINT = re.compile(r"(?<=\.) (?:The nearest is|It has|It takes|Its parameters are) .*", re.DOTALL)


class _Entry(msgspec.Struct, frozen=True, order=True, forbid_unknown_fields=True):
    file: str
    code: str
    finding: str

    def __post_init__(self) -> None:
        # Systems and editors differ in how they store accents.
        for name in ("file", "finding"):
            force_setattr(self, name, unicodedata.normalize("NFC", getattr(self, name)))


class _Stored(msgspec.Struct, forbid_unknown_fields=True):
    accepted: list[_Entry]


def _entry(problem: Problem) -> _Entry:
    return _Entry(problem.file or "", problem.code, _HINT.sub("", problem.message))


class Baseline:
    """An update writes every finding if there is no file yet, and otherwise only removes."""

    def __init__(self, path: Path, *, update: bool) -> None:
        self._path, self._update = path, update
        self._entries: Counter[_Entry] | None = None
        if not path.exists() and not (update and path.parent.is_dir()):
            cause = "its folder does not exist" if update else "--update-baseline writes the first"
            raise LedgerError("unreadable-input", f"There is no baseline at {path}: {cause}.")
        if path.exists():
            try:
                self._entries = Counter(msgspec.json.decode(read_text(path), type=_Stored).accepted)
            except (msgspec.DecodeError, RecursionError) as error:
                raise LedgerError(
                    "unreadable-input", f"{path}: it is not a baseline: {error}."
                ) from None

    def apply(self, examinations: Sequence[Examination], unread: Collection[str]) -> Examination:
        """Takes the accepted findings out. Each entry covers one, and is examined."""
        found = Counter(
            _entry(problem)
            for examination in examinations
            for problem in examination.problems
            if problem.severity == "error"
        )
        entries = found if self._entries is None else self._entries
        room = entries.copy()
        for examination in examinations:
            remaining = []
            for problem in examination.problems:
                if room[_entry(problem)] > 0:
                    room[_entry(problem)] -= 1
                else:
                    remaining.append(problem)
            examination.problems = remaining
        # Nothing is known of the findings on a page that could not be read.
        stale = Counter(entry for entry in room.elements() if entry.file not in unread)
        result = Examination(
            "docs.baseline", (entries & found).total(), room.total() - stale.total()
        )
        if not self._update:
            for entry in sorted(stale.elements()):
                message = f"{self._path.name} accepts what is no longer found: {entry.finding}"
                result.problems.append(Problem("stale-baseline", "error", message, file=entry.file))
        elif stale or self._entries is None:
            stored = msgspec.json.encode(_Stored(sorted((entries - stale).elements())))
            replace_file(self._path, msgspec.json.format(stored) + b"\n")
        return result
