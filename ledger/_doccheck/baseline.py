"""A file of accepted findings, which can only shrink."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import force_setattr, replace

from ledger._doccheck.findings import IT_WAS_IN
from ledger._model.examination import Examination
from ledger._model.problems import Problem
from ledger._store.durable import replace_file
from ledger._util.errors import LedgerError
from ledger._util.settings_files import read_text

# What a message adds about the code's other names changes when they do.
_HINT = re.compile(
    r"(?<=\.) (?:The nearest is|It has|It takes|It was in|Its parameters are) .*", re.DOTALL
)


class _Entry(
    msgspec.Struct, frozen=True, order=True, forbid_unknown_fields=True, omit_defaults=True
):
    file: str
    code: str
    finding: str
    # It may not be found where the git history is lacking.
    from_history: bool = False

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
        self._from_history: set[_Entry] = set()
        if not path.exists() and not (update and path.parent.is_dir()):
            cause = "its folder does not exist" if update else "--update-baseline writes the first"
            raise LedgerError("unreadable-input", f"There is no baseline at {path}: {cause}.")
        if path.exists():
            try:
                stored = msgspec.json.decode(read_text(path), type=_Stored).accepted
            except (msgspec.DecodeError, RecursionError) as error:
                raise LedgerError(
                    "unreadable-input", f"{path}: it is not a baseline: {error}."
                ) from None
            plain = [replace(entry, from_history=False) for entry in stored]
            self._entries = Counter(plain)
            self._from_history = {own for at, own in enumerate(plain) if stored[at].from_history}

    def apply(
        self, examinations: Sequence[Examination], unread: Collection[str], *, has_history: bool
    ) -> Examination:
        """Takes the accepted findings out. Each entry covers one, and is examined."""
        errors = [own for one in examinations for own in one.problems if own.severity == "error"]
        found = Counter(map(_entry, errors))
        self._from_history.update(_entry(own) for own in errors if IT_WAS_IN in own.message)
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
        stale = Counter(
            entry
            for entry in room.elements()
            if entry.file not in unread and (has_history or entry not in self._from_history)
        )
        result = Examination(
            "docs.baseline", (entries & found).total(), room.total() - stale.total()
        )
        if not self._update:
            for entry in sorted(stale.elements()):
                message = f"{self._path.name} accepts what is no longer found: {entry.finding}"
                result.problems.append(Problem("stale-baseline", "error", message, file=entry.file))
        elif stale or self._entries is None:
            kept = sorted((entries - stale).elements())
            kept = [replace(own, from_history=own in self._from_history) for own in kept]
            stored = msgspec.json.encode(_Stored(kept))
            replace_file(self._path, msgspec.json.format(stored) + b"\n")
        return result
