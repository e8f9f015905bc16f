"""Expected answers that were changed on their way into a file, as the reply beside them shows."""

import re
from datetime import date, timedelta
from typing import Any

_DAY_OR_TIME = re.compile(
    r"[0-9]{4}-([0-9]{2})-([0-9]{2})"
    r"|([0-9]{1,2})[-/.:]([0-9]{1,2})(?:[-/.][0-9]{2,4}|:00(?: AM|\.0+)?)"
)
_PAIR = re.compile(r"(?<![0-9/:.-])([0-9]{1,2})[-/:]([0-9]{1,2})(?![-/:.]?[0-9])")
_COUNT = re.compile(r"(-?[0-9]{5,13})(?:\.0)?")
_FINE = re.compile(r"-?[0-9]*\.[0-9]{11,40}|-?[0-9](?:\.[0-9]+)?[eE]-[0-9]{1,2}")
_DAY_MILLISECONDS = 86_400_000
# A spreadsheet's numbers for the days of 2000 to 2049. It gives 3/4 the year in which it is typed.
_SERIALS = range(36_526, 54_789)
_PANDAS_DECIMALS = 10


def change_of(expected: Any, response: Any) -> str | None:
    """Its likely cause. Only a reply that has the answer as it once was is evidence of one."""
    if not (isinstance(response, str) and isinstance(expected, (str, int, float))):
        return None
    if len(written := str(expected)) > 32:
        return None
    end = response[-200:]
    if isinstance(expected, float) and _was_rounded(expected, end):
        return (
            f"a number may have been rounded to {_PANDAS_DECIMALS} decimals, as pandas' to_json() "
            "does. Save the column as text"
        )
    if (day := _DAY_OR_TIME.fullmatch(written)) and written not in response:
        if _has_pair(end, {int(number) for number in day.groups() if number}):
            return "a date or time may be what a spreadsheet made of an answer such as 3/4 or 3:4"
    elif (number := _COUNT.fullmatch(written)) and number[1] not in response:
        return _counted_day(int(number[1]), end)
    return None


def has_gained_a_point(expected: Any, response: Any) -> bool:
    """One gap in a column of whole numbers makes pandas write them all as 4.0."""
    return isinstance(expected, str | float) and str(expected) == f"{response}".strip() + ".0"


def _has_pair(reply: str, numbers: set[int]) -> bool:
    return any(set(map(int, pair)) == numbers for pair in _PAIR.findall(reply))


def _was_rounded(expected: float, reply: str) -> bool:
    numbers = map(float, _FINE.findall(reply))
    return any(one != expected == round(one, _PANDAS_DECIMALS) for one in numbers)


def _counted_day(number: int, reply: str) -> str | None:
    if number in _SERIALS:
        day = date(1899, 12, 30) + timedelta(number)
        if str(day) in reply or _has_pair(reply, {day.month, day.day}):
            return "a number such as 46085 may be a date, as a spreadsheet counts days"
    elif abs(number) >= _DAY_MILLISECONDS:
        days, rest = divmod(number, _DAY_MILLISECONDS)
        day = date(1970, 1, 1) + timedelta(days)
        if str(day if rest else day.year) in reply:
            return (
                "a number such as 1583280000000 may be a date, as pandas' to_json() writes one. "
                "Save the column as text"
            )
    return None
