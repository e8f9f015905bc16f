"""Patterns that come from a log or a ledger, which are data and so run under a time limit."""

import math
import re
import warnings
from functools import lru_cache
from typing import Any

from ledger._problems import excerpt

_SECONDS = 1.0
_MAX_LENGTH = 10_000
# The engine unrolls counted repeats while compiling, where the time limit does not reach.
_MAX_UNROLLED = 1_000_000
_MAX_TIMEOUTS = 3
_timeouts: dict[str, int] = {}


class NotRecomputableError(Exception):
    """A rule is unknown here, or could not be run."""


class PatternTimeoutError(NotRecomputableError):
    pass


def search(pattern: str, text: str, ignore_case: bool = False) -> Any:
    """What `re.search` gives, unless that takes too long."""
    compiled = _compile(pattern, ignore_case)
    # Without this, a slow pattern would cost the limit once for every reply.
    if _timeouts.get(pattern, 0) < _MAX_TIMEOUTS:
        try:
            return compiled.search(text, timeout=_SECONDS)
        except (TimeoutError, MemoryError):
            _timeouts[pattern] = _timeouts.get(pattern, 0) + 1
    raise PatternTimeoutError(f"the pattern {excerpt(pattern)} ran out of time")


@lru_cache(maxsize=64)
def _compile(pattern: str, ignore_case: bool) -> Any:
    import regex

    least = (int(digits[:10]) for digits in re.findall(r"(?<!\\)\{([0-9]+)[,}]", pattern))
    if len(pattern) > _MAX_LENGTH or math.prod(filter(None, least)) > _MAX_UNROLLED:
        raise NotRecomputableError(f"the pattern {excerpt(pattern)} is too large to run")
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
            return regex.compile(pattern, regex.V0 | (regex.IGNORECASE if ignore_case else 0))
    except (re.error, regex.error, RecursionError, OverflowError, ValueError) as error:
        raise NotRecomputableError(f"the pattern {excerpt(pattern)} is invalid: {error}") from None
