"""Read single cells as people and spreadsheets write them. Each raises ValueError if ambiguous."""

import json
import math
import re
import unicodedata
from collections.abc import Callable
from typing import Any, Self

from ledger._util.words import excerpt

BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# Up to here, a bare confidence may be a rating. Above it, it can only be out of 100.
TOP_OF_RATINGS = 10
_NOT_STATED = frozenset(("", "-", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", "\\n"))
_NO_ERROR = _NOT_STATED | {"false", "no", "0", "0.0", "ok", "success", "[]", "{}"}
_EXPORTED_GAP = re.compile(r"NA|NULL|nan|NaN|\\N|#N/A|#[A-Z/0]+[!?]")
_DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]{1,2}|-?0,[0-9]+")
_WHOLE = re.compile(r"[0-9]{1,15}(?:[.,]0{1,2})?|[0-9]{1,3}(?:[, '][0-9]{3}){1,4}")
_DECIMAL = re.compile(r"\+?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:e[-+]?[0-9]{1,3})?")
_PYTHON_LIST = re.compile(r"""(?:array\()?\[+(?:u?'|np\.\w+\(|-?[0-9.]+ +-?[0-9])|\{'|\('[^']*',""")
_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|m[äa]r|mrz|mai|okt|dez|ene|abr|ago|dic"
    r"|janv|févr|mars|avr|juin|juil|août|sept|déc)\.?"
)
_MADE_A_DATE = re.compile(
    rf"[0-9]{{1,2}}(?:-|\. ){_MONTH}(?:-[0-9]{{2}})?|{_MONTH}-[0-9]{{2}}"
    r"|[0-9]{1,2}月[0-9]{1,2}日",
    re.IGNORECASE,
)
_MIDNIGHT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[ T]00:00:00(?:\.0+)?(?:Z|\+00:?00)?")
_ROUNDED = re.compile(r"[1-9][.,][0-9]{4,5}E\+[1-9][0-9]")


class Altered(str):
    """The text of a spreadsheet's cell that may not be what was put there."""

    cause: str
    # Whether it is of no use in any column, and not only as an answer.
    everywhere: bool
    # Whether it is more likely than not to be as it was meant.
    is_plausible: bool

    @classmethod
    def of(
        cls, text: str, cause: str, *, everywhere: bool = False, is_plausible: bool = False
    ) -> Self:
        cell = cls(text)
        cell.cause, cell.everywhere, cell.is_plausible = cause, everywhere, is_plausible
        return cell


def is_gap(value: Any) -> bool:
    """An empty cell, as each container writes it."""
    return value is None or value == "" or value != value


def text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return None if value != value else json.dumps(value, ensure_ascii=False)


def reply(value: Any) -> str | None:
    """Also the text of a list of typed parts, as chat APIs give it."""
    parts = value if isinstance(value, list) else []
    if parts and all(isinstance(part, dict) and part.get("type") == "text" for part in parts):
        return "".join(text(part.get("text")) or "" for part in parts)
    return text(value)


def oddity(value: Any) -> str | None:
    """Why a response or an expected answer may not mean what it says."""
    if isinstance(value, list) or (isinstance(value, str) and value.startswith('["')):
        return "a list is matched whole, not as alternatives, which go in a column named accepted"
    if not isinstance(value, str) or len(value) > 35:
        return None
    if _MADE_A_DATE.fullmatch(value):
        return "text such as 4-Mar may be a date that a spreadsheet made of an answer such as 3/4"
    if _MIDNIGHT.fullmatch(value):
        return "a date has the time 00:00:00, which saving may have added. Save the column as text"
    if _ROUNDED.fullmatch(value):
        return "text such as 1.23457E+17 may be a long number that a spreadsheet rounded"
    if _EXPORTED_GAP.fullmatch(value):
        return "text such as NULL or #N/A is taken as an answer; empty the cell if there is none"
    if _DECIMAL_COMMA.fullmatch(value):
        return "a comma in a number is never read as a decimal point"
    return None


def is_printed_by_python(value: Any) -> bool:
    return isinstance(value, str) and bool(_PYTHON_LIST.match(value))


def _plain(value: Any) -> str:
    return unicodedata.normalize("NFKC", (text(value) or "").strip()[:100]).casefold()


def is_unstated(value: Any) -> bool:
    return _plain(value) in _NOT_STATED


def label(value: Any, column: str) -> str:
    """An id, model or tag; empty if there is none."""
    if isinstance(value, (dict, list)):
        raise ValueError(f"{column} must be text or a number, not {excerpt(value)}")
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    name = (text(value) or "").strip()
    return name if name.isascii() else unicodedata.normalize("NFC", name)


def error(value: Any) -> str | None:
    return None if value in ({}, []) or _plain(value) in _NO_ERROR else text(value)


def whole_number(value: Any, column: str) -> int | None:
    if (plain := _plain(value)) in _NOT_STATED:
        return None
    if not _WHOLE.fullmatch(plain):
        raise ValueError(f"{column} must be a whole number such as 1234, not {excerpt(value)}")
    return int(re.sub(r"[.,]0{1,2}$|[, ']", "", plain))


def _decimal(plain: str) -> float:
    return float(plain.replace(",", ".")) if _DECIMAL.fullmatch(plain) else math.nan


def bare_number(value: Any) -> float:
    """NaN unless it is a number without a sign of its scale."""
    return _decimal(_plain(value))


def confidence(value: Any, column: str, *, percent: bool = False) -> float | None:
    """With `percent`, it is known that a bare number is out of 100."""
    if (plain := _plain(value)) in _NOT_STATED:
        return None
    written = _decimal(plain.removesuffix("%").rstrip())
    number = written / (100 if percent or plain.endswith("%") else 1)
    if 0 <= number <= 1:
        return number
    cause = f"{column} must be from 0 to 1, or a percentage such as 85%, not {excerpt(value)}"
    if 1 < written <= TOP_OF_RATINGS:
        cause += ", which may be out of 5, 10 or 100"
    elif 1 < written <= 100:
        cause += ", since too many other values look like ratings or are below 1"
    raise ValueError(cause)


def amount(value: Any, column: str) -> float | None:
    if (plain := _plain(value)) in _NOT_STATED:
        return None
    plain = plain.removeprefix("$").strip()
    # 1,234 is a thousand in some countries and about one in others.
    number = math.nan if re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", plain) else _decimal(plain)
    if not 0 <= number <= 1e15:
        raise ValueError(f"{column} must be a plain number such as 0.0125, not {excerpt(value)}")
    return number


# The columns that hold a number, each a member of a response.
CONFIDENCES = ("confidence", "token_confidence", "judge_confidence")
NUMBERS: dict[str, Callable[[Any, str], float | None]] = {
    "input_tokens": whole_number,
    "output_tokens": whole_number,
    "cost": amount,
    "seconds": amount,
}
