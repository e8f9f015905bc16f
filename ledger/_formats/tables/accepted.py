"""Read the answers that are as right as the expected one, from a list however it was saved."""

import ast
import re
import warnings
from collections.abc import Iterable
from typing import Any

from ledger._formats.tables import cells
from ledger._model.storable import storable
from ledger._scoring.text import is_answerable, structure
from ledger._util.scalars import exact
from ledger._util.words import excerpt

LIST_FORM = 'a list such as ["NYC", "New York"]'
# As Python, NumPy and R print a list. (2, 7) and {2, 7} may each be one answer, so need quotes.
_PRINTED = re.compile(
    r"""\[(.*)\]|(?:np\.)?array\(\[(.*)\](?:,\s*dtype=[\w'<>]+)?\)|(?:c|list)\((.*)\)"""
    r"""|\((\s*['"].*)\)|\{(\s*['"].*)\}""",
    re.DOTALL,
)
_MEMBER = re.compile(
    r"""\s*(?P<typed>np\.\w+\()?(?:u?(?P<quoted>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
    r"|[“„‘](?P<typeset>[^“”„‘]*?)[“”’](?=\s*+(?:,|$))"
    r"|(?P<number>-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]*)?(?:e[-+]?[0-9]{1,2})?)"
    r"|None|nan|NA|null)(?(typed)\))(?:\s*+,\s*|\s+|$)",
    re.DOTALL,
)
# What a column of this name holds when it says whether, or when, a row was accepted.
_MARK = re.compile(
    r"true|false|yes|no|[tfynx✓✔✗✘]|[01](?:\.0)?|\[x\]|(?:not )?(?:accepted|approved)|rejected"
    r"|pending|[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}(?:[t ].*)?",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"[|;\n]|,(?![0-9]{3}\b)")


def listed(value: Any) -> list[Any] | None:
    """The members of a list of answers. None if `value` is no such list, as true or a date is not.

    Raises ValueError if it opens as a list of quoted answers and does not go on as one.
    """
    members = _printed(value.strip()) if isinstance(value, str) else value
    if not isinstance(members, list | tuple):
        return None
    if members and all(isinstance(member, bool) for member in members):
        return None
    return _said(members)


def _printed(text: str) -> Any:
    if (held := structure(text)) is not None:
        return held
    if text == "character(0)":
        return []
    whole = _PRINTED.fullmatch(text)
    is_meant_as_list = text.startswith(("[", "c(")) and re.search("['\"“„‘]", text[:3])
    if not (whole or is_meant_as_list):
        return None
    inside, members, at = (whole[whole.lastindex or 0].strip() if whole else text), [], 0
    while at < len(inside):
        member = _MEMBER.match(inside, at)
        try:
            members.append(_value(member))
        except (ValueError, SyntaxError):
            if not is_meant_as_list:
                return None
            raise _not_a_list(text) from None
        at = member.end() if member else at
    return members


def _not_a_list(text: str) -> ValueError:
    return ValueError(f"accepted must be {LIST_FORM}, each answer in quotes, not {excerpt(text)}")


def _value(member: re.Match[str] | None) -> Any:
    if member is None:
        raise ValueError
    if literal := member["quoted"] or member["number"]:
        # One at a time: Python would join NumPy's ['a' 'b'] into 'ab'.
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(literal.replace("\n", "\\n").replace("\r", "\\r"))
    return member["typeset"]


def may_be_an_answer(value: Any) -> bool:
    """Of a value that is no list: whether someone may have meant it as an answer all the same."""
    if isinstance(value, dict | list) or cells.is_unstated(value):
        return False
    return not _MARK.fullmatch((cells.text(value) or "").strip())


def stated(value: Any) -> list[Any]:
    """The answers in a cell of a column that is known to hold answers. It may hold just one."""
    if (members := listed(value)) is not None:
        return members
    if cells.is_unstated(value):
        return []
    text = (cells.text(value) or "").strip()
    if isinstance(value, dict) or text.startswith("[") or text.lower() in ("true", "false"):
        raise _not_a_list(text)
    if mark := _SEPARATOR.search(text):
        cause = f"{excerpt(mark[0])} in {excerpt(text)} may part answers or belong to one"
        raise ValueError(f"accepted must be {LIST_FORM}: {cause}")
    return [storable(text if isinstance(value, str) else value)]


def given(answers: Any) -> list[Any]:
    """The answers that a program gives: a collection of them, or one as a cell would hold it."""
    if isinstance(answers, set | frozenset):
        answers = sorted(answers, key=repr)
    # A cell of a data frame may be a NumPy array.
    answers = exact(answers)
    if isinstance(answers, list | tuple):
        return _said(answers)
    storable(answers)
    return stated(answers)


def _said(members: Iterable[Any]) -> list[Any]:
    """Without the gaps that a data frame leaves: None, NaN and blank text."""
    stored = (storable(member) for member in members if not _is_nan(member))
    return [member for member in stored if (cells.text(member) or "").strip()]


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and value != value


def beside(expected: Any, accepted: list[Any]) -> list[Any]:
    """`accepted` as it is stored. Raises ValueError if it contradicts `expected`."""
    answers = [answer for answer in accepted if is_answerable(answer)]
    if is_answerable(expected) and len(answers) < len(accepted):
        raise ValueError(
            f"accepted holds ESCALATE, but the item has an answer, {excerpt(expected)}. "
            "An item can be answered or it cannot"
        )
    if answers and not is_answerable(expected):
        raise ValueError(
            f"expected is ESCALATE, so no answer is right, but accepted holds {excerpt(answers[0])}"
        )
    return answers
