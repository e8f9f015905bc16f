"""The values of NumPy, PyTorch, pandas and their like as Python's own, without importing any."""

import math
import numbers
import struct
from contextlib import suppress
from decimal import Decimal
from typing import Any

from ledger._util.words import excerpt

_MISSING = ("NAType", "NaTType", "MaskedConstant")
_NARROW = {"float16": "e", "float32": "f"}


def plain(value: Any) -> Any:
    """An array becomes a list, and a missing value None. What is not known stays as it is."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if type(value).__name__ in _MISSING:
        return None
    if isinstance(value, str):
        return str.__str__(value)
    if hasattr(value, "tolist") and not isinstance(value, type | memoryview):
        kind = str(getattr(value, "dtype", "")).rpartition(".")[2]
        if kind.startswith(("datetime", "timedelta")):
            # As a number, it would have lost its unit.
            return None if str(value) == "NaT" else value
        value = _as_written(value.tolist(), _NARROW.get(kind))
    if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal):
        return value
    if isinstance(value, numbers.Rational) and value.denominator == 1:
        return int(value.numerator)
    with suppress(ValueError, OverflowError):
        return float(value)
    return value


def _as_written(value: Any, form: str | None) -> Any:
    """The 0.8 that a narrow float was made from, and not 0.800000011920929."""
    if form and isinstance(value, list):
        return [_as_written(member, form) for member in value]
    for digits in range(1, 10) if form and isinstance(value, float) else ():
        with suppress(OverflowError):
            short = float(f"{value:.{digits}g}")
            if struct.pack(str(form), short) == struct.pack(str(form), value):
                return short
    return value


def scalar(value: Any) -> Any:
    """Where one value is wanted, a tensor that holds one will do."""
    is_array, value = hasattr(value, "tolist"), plain(value)
    while is_array and isinstance(value, list) and len(value) == 1:
        value = plain(value[0])
    return value


def is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def whole(value: Any) -> Any:
    """2.0 as 2. Anything else is left for the caller to refuse."""
    value = scalar(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def measure(value: Any, name: str, *, is_count: bool = False) -> Any:
    """A number or None. Raises ValueError for one that could be meant in two ways."""
    value = whole(value) if is_count else scalar(value)
    if is_nan(value):
        raise ValueError(f"its {name} is NaN. Give None where there is no value")
    if isinstance(value, bool) or (is_count and isinstance(value, float)):
        wanted = "a whole number" if is_count else "a number"
        raise ValueError(f"its {name} must be {wanted}, not {excerpt(value)}")
    return value


def text_or_none(value: Any) -> Any:
    """In a data frame's column of text, NaN marks an empty cell."""
    return None if is_nan(value := scalar(value)) else value


def exact(value: Any) -> Any:
    """For an answer, where 1/3 is not 0.3333333333333333."""
    if isinstance(value, list | tuple):
        return [exact(member) for member in value]
    if isinstance(value, Decimal) and value.is_finite():
        return format(value, "f") if abs(value.adjusted()) < 100 else str(value)
    if isinstance(value, numbers.Rational) and value.denominator != 1:
        return f"{value.numerator}/{value.denominator}"
    return plain(value)


def figure(value: Any) -> Any:
    """For a number that is read as it is written, where a Decimal keeps its last zeros."""
    return str(value) if isinstance(value, Decimal) else scalar(value)
