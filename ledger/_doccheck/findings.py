"""Counts each statement once: as true, as undecided, or as a difference."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches

from ledger._model.examination import Examination
from ledger._model.problems import Problem, Severity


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

    def holds(self) -> None:
        self.examination.examined += 1

    def undecided(self) -> None:
        self.examination.undecided += 1

    def differs(self, place: Place, code: str, message: str) -> None:
        if not place.binding:
            self.undecided()
        elif self._report(place, code, "error", message):
            self.examination.examined += 1

    def unchecked(self, place: Place, code: str, message: str) -> None:
        self.undecided()
        self._report(place, code, "unchecked", message)

    def record(self, verdict: bool | None, place: Place, code: str, message: str) -> None:
        if verdict is None:
            self.undecided()
        elif verdict:
            self.holds()
        else:
            self.differs(place, code, message)

    def _report(self, place: Place, code: str, severity: Severity, message: str) -> bool:
        problem = Problem(code, severity, message, file=place.file, line=place.line)
        if problem in self._reported:
            return False
        self._reported.add(problem)
        self.examination.problems.append(problem)
        return True


def nearest(name: str, names: Iterable[str], likeness: float = 0.6) -> str | None:
    return next(iter(get_close_matches(name[:200], list(names), 1, likeness)), None)


def hint(close: str | None) -> str:
    return f" The nearest is {close}." if close else ""


def instead(name: str, names: Iterable[str]) -> str:
    """The end of a message: what the code has in place of the name."""
    known = sorted(set(names))
    close = nearest(name, known)
    if close or not known:
        return hint(close)
    return f" It has {', '.join(known[:8])}{' and more' if len(known) > 8 else ''}."
