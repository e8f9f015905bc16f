"""Read a figure as people write it, and compare it at the precision that it is written in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from ledger.analysis._requirements import OPERATORS

Role = Literal["value", "k", "n", "low", "high"]

_THOUSANDS = r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9])"
_DIGITS = rf"(?:{_THOUSANDS}(?:\.[0-9]+)?|[0-9]+(?:[.,][0-9]+)?|\.[0-9]+)"
_START = r"(?<![\w.])(?<![0-9],)"
_PERCENT = r"\s?(?:%|percent|per cent)"
_BOUNDS = {
    ">": ("over", "above", "more than", "greater than", "higher than", "exceeds", ">"),
    "<": ("under", "below", "less than", "fewer than", "lower than", "<"),
    ">=": ("at least", "no less than", "no fewer than", "≥", ">="),
    "<=": ("at most", "no more than", "up to", "≤", "<="),
}
_SIGN_OF = {words: sign for sign, spellings in _BOUNDS.items() for words in spellings}
_BOUND = "|".join(rf"\b{words}" if words[0].isalpha() else words for words in _SIGN_OF)
_VALUE = re.compile(
    rf"(?:(?P<bound>{_BOUND})\s?)?{_START}(?P<value>[-−]?{_DIGITS})(?P<percent>{_PERCENT})?$",
    re.IGNORECASE,
)
_FRACTION = re.compile(
    rf"{_START}(?P<k>{_DIGITS})(?:\s?/\s?|\s(?:out\s)?of\s(?:the\s)?)(?P<n>{_DIGITS})$"
)
_ENDS = (
    rf"(?P<low_bound>[<>]?)(?P<low>{_DIGITS})(?P<low_percent>\s?%)?(?:{{}})"
    rf"(?P<high_bound>[<>]?)(?P<high>{_DIGITS})(?P<percent>\s?%)?"
)
_LABEL = r"(?:95\s?%\s(?:Wilson\s)?(?:CI|(?:confidence\s)?interval):?\s)"
_INTERVALS = [
    re.compile(rf"{opening}{_ENDS.replace('{}', between)}{closing}$")
    for opening, between, closing in (
        (rf"{_LABEL}?[\[(]{_LABEL}?", r"\s?[,;–-]\s?|\sto\s", r"[\])]"),
        (_LABEL, r"\s?[,–-]\s?|\sto\s", ""),
        (_START, "[–-]", ""),
    )
]
_NOT_MEASURED = re.compile(r"(?:\bnot measured|^\s*(?:[-–—]|n/a))$", re.IGNORECASE)
# After these, a number is a margin or an exponent, and no figure of its own.
_PART_OF_ANOTHER = re.compile(r"(?:±|\+/-|\+-|[0-9][eE][-+]?|[0-9]\s?/)\s?$")
_LONGEST = 200


@dataclass(frozen=True)
class Fact:
    """What the ledger says. A `proportion` lies between 0 and 1, so 90 can only be a percentage."""

    value: float | None
    k: float | None = None
    n: float | None = None
    low: float | None = None
    high: float | None = None
    proportion: bool = False

    def __str__(self) -> str:
        if self.value is None:
            return "not measured"
        text = f"{self.value * 100:.5g}%" if self.proportion else f"{self.value:.8g}"
        text += f", {self.k:.8g} of {self.n:.0f}" if self.k is not None and self.n else ""
        if self.low is not None and self.high is not None:
            text += f" [{self.low * 100:.4g}%, {self.high * 100:.4g}%]"
        return text


@dataclass
class Number:
    role: Role
    text: str
    start: int
    percent: bool = False
    # For "over 90%", the comparison that is claimed.
    sign: str | None = None

    @property
    def _plain(self) -> str:
        grouped = re.match(rf"[-−]?{_THOUSANDS}", self.text)
        return self.text.replace(",", "" if grouped else ".").replace("−", "-")

    @property
    def written(self) -> float:
        return float(self._plain)

    @property
    def decimals(self) -> int:
        return len(self._plain.partition(".")[2])

    def agrees(self, actual: float) -> bool:
        actual = actual * 100 if self.percent else actual
        if self.sign:
            return OPERATORS[self.sign](round(actual, 10), self.written)
        # A whole number without a percent sign is a count, or a rate of exactly 0 or 1.
        half_step = 0.5 * 10.0**-self.decimals if self.decimals or self.percent else 0.0
        return abs(actual - self.written) <= half_step + 1e-9 * 10.0**-self.decimals

    def rewritten(self, actual: float) -> str:
        """In the same style, with more digits only where a rate would round to none or all."""
        whole = 100 if self.percent else 1
        actual *= whole
        decimals = self.decimals or (0 if self.percent or float(actual).is_integer() else 2)
        while decimals < 12 and round(actual, decimals) in (0, whole) and actual not in (0, whole):
            decimals += 1
        grouped = "," in self.text and "," not in self._plain and self.decimals == 0
        text = f"{actual:{',' * grouped}.{decimals}f}"
        if "," in self.text and "." not in self.text and not grouped:
            return text.replace(".", ",")
        return text.removeprefix("0") if self.text.startswith(".") and "." in text else text


@dataclass
class Figure:
    """With no `numbers`, it says that nothing was measured."""

    start: int
    end: int
    numbers: list[Number] = field(default_factory=list)

    def stale(self, fact: Fact, percent: bool) -> Iterator[tuple[Number | None, float | None]]:
        """Each number that does not agree, with what it should be if there is such a value."""
        if not self.numbers and fact.value is not None:
            yield None, None
        scaled = [one for one in self.numbers if one.role not in ("k", "n")]
        if fact.proportion and (percent or any(one.percent or one.written > 1 for one in scaled)):
            for number in scaled:
                # Beside a value such as 0.9, only an interval's own sign makes it a percentage.
                number.percent |= percent or number.role != "value" or number.written > 1
        for number in self.numbers:
            actual = getattr(fact, number.role)
            if actual is None or not number.agrees(actual):
                yield number, actual


def figure_before(text: str, start: int, end: int) -> Figure | None:
    """The figure with which `text[start:end]` ends, such as `90.0% (9 of 10) [59.6, 98.2]`."""
    start = max(start, end - _LONGEST)
    if start and text.startswith("-", start):
        start += 1  # a dash that follows another figure
    end = start + len(text[start:end].rstrip())
    if words := _NOT_MEASURED.search(text[start:end]):
        return Figure(start + words.start(), end)
    figure = Figure(end, end)
    while True:
        before = text[start : figure.start]
        for candidate in (before, before.removesuffix(")")):
            part = _last_part(re.sub(r"[\s(,;]*$", "", candidate), figure, start)
            if part and (figure.numbers or candidate == candidate.rstrip("(,;")):
                break
        else:
            break
        figure.start, figure.numbers = start + part[0], part[1] + figure.numbers
    if not figure.numbers or _PART_OF_ANOTHER.search(text[start : figure.start]):
        return None
    return figure


def _last_part(text: str, figure: Figure, offset: int) -> tuple[int, list[Number]] | None:
    def number(found: re.Match[str], role: Role, percent: object, bound: str | None) -> Number:
        sign = _SIGN_OF[bound.lower()] if bound else None
        return Number(role, found[role], offset + found.start(role), bool(percent), sign)

    roles = {one.role for one in figure.numbers}
    for pattern in () if roles else _INTERVALS:
        if found := pattern.search(text):
            percent = found["percent"] or found["low_percent"]
            ends: tuple[Role, Role] = ("low", "high")
            return found.start(), [
                number(found, end, percent, found[f"{end}_bound"]) for end in ends
            ]
    if found := _FRACTION.search(text):
        both = [number(found, "k", False, None), number(found, "n", False, None)]
        return None if "k" in roles else (found.start(), both)
    if "value" not in roles and (found := _VALUE.search(text)):
        value = number(found, "value", found["percent"], found["bound"])
        # Before a fraction, "Llama 3.2" and "run 3" are not its value.
        if "k" not in roles or value.percent or (value.decimals and value.written <= 1):
            return found.start(), [value]
    return None
