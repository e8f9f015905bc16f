"""Counts each statement once: as true, as undecided, or as a difference."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from heapq import nlargest
from itertools import pairwise

from ledger._model.examination import Examination
from ledger._model.problems import Problem, Severity

_CLUSTER = 4
# Starts the end of a message about what the git history shows.
IT_WAS_IN = " It was in "
# A statement's owner, such as a class or a program, and the name that it is said to have.
About = tuple[str, str]


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    # False where the text speaks of the past, the future or what does not exist.
    binding: bool = True

    def below(self, lines: int) -> "Place":
        return replace(self, line=self.line + lines)


class DocFindings:
    def __init__(self, name: str) -> None:
        self.examination = Examination(name)
        self._reported: set[Problem] = set()
        # Each page, with each name on it that was found to be missing.
        self.missing: set[tuple[str, str]] = set()
        # The verdict on each stated value, by its page, line and text.
        self.compared: dict[tuple[str, int, str], bool | None] = {}
        # Those of the names that `settle` took back.
        self.doubted: set[str] = set()
        # The page that is being checked. An owner is judged there, and over all pages.
        self.page: str | None = None
        self._held: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._failed: dict[tuple[str, str], dict[str, set[Problem]]] = defaultdict(dict)

    def holds(self, about: About | None = None) -> None:
        self.examination.examined += 1
        for owner, name in self._owners(about):
            self._held[owner].add(name)

    def _owners(self, about: About | None) -> list[tuple[tuple[str, str], str]]:
        if not (about and self.page):
            return []
        return [((page, about[0]), about[1]) for page in (self.page, "")]

    def settle(self) -> None:
        """If most of what is said of an owner fails, the text is probably about something else."""
        doubted: set[Problem] = set()
        for owner, failed in self._failed.items():
            if len(failed) >= _CLUSTER and len(failed) > len(self._held[owner]):
                doubted.update(*failed.values())
                self.doubted.update(failed)
        examination = self.examination
        examination.problems[:] = [own for own in examination.problems if own not in doubted]
        examination.examined -= len(doubted)
        examination.undecided += len(doubted)

    def undecided(self) -> None:
        self.examination.undecided += 1

    def differs(self, place: Place, code: str, message: str, about: About | None = None) -> None:
        if about and place.binding:
            self.missing.add((place.file, about[1]))
        if not place.binding:
            self.undecided()
        elif self._report(place, code, "error", message):
            self.examination.examined += 1
            for owner, name in self._owners(about):
                self._failed[owner].setdefault(name, set()).add(self.examination.problems[-1])

    def unchecked(self, place: Place, code: str, message: str) -> None:
        self.undecided()
        self._report(place, code, "unchecked", message)

    def record(
        self,
        verdict: bool | None,
        place: Place,
        code: str,
        message: str,
        about: About | None = None,
    ) -> None:
        if verdict is None:
            self.undecided()
        elif verdict:
            self.holds(about)
        else:
            self.differs(place, code, message, about)

    def _report(self, place: Place, code: str, severity: Severity, message: str) -> bool:
        problem = Problem(code, severity, message, file=place.file, line=place.line)
        if problem in self._reported:
            return False
        self._reported.add(problem)
        self.examination.problems.append(problem)
        return True


def nearest(name: str, names: Iterable[str], likeness: float = 0.6) -> str | None:
    # Difflib is slow, so it is given only those that share the most pairs of letters.
    pairs = set(pairwise(name[:200]))
    alike = nlargest(20, names, key=lambda own: (len(pairs.intersection(pairwise(own))), own))
    return next(iter(get_close_matches(name[:200], alike, 1, likeness)), None)


def hint(close: str | None) -> str:
    return f" The nearest is {close}." if close else ""


def instead(name: str, names: Iterable[str]) -> str:
    """The end of a message: what the code has in place of the name."""
    known = sorted(set(names))
    close = nearest(name, known)
    if close or not known:
        return hint(close)
    return f" It has {', '.join(known[:8])}{' and more' if len(known) > 8 else ''}."
