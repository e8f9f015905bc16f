"""Values within a cell: at a path such as `choices[0].text`, and in chat messages."""

import re
from collections.abc import Iterator
from typing import Any

from ledger._formats.tables import cells
from ledger._formats.tables.printed import held
from ledger._util.words import excerpt

# What `dig` gives where a path leads nowhere.
ABSENT: Any = object()
_INDEX = re.compile(r"-?[0-9]{1,9}")
_CHAT = re.compile(r"""\s*(?:array\()?\[?\s*\{\s*["'](?:role|content)["']""")


def splits(source: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each way to read a name as a column and the steps into it, the longest column first."""
    yield source, ()
    for mark in reversed(list(re.finditer(r"(?<=.)[.\[]", source))):
        steps = re.findall(r"""[^.\[\]"']+""", source[mark.start() :])
        if steps:
            yield source[: mark.start()], tuple(steps)


def dig(value: Any, steps: tuple[str, ...]) -> Any:
    """Raises ValueError if the cell holds something, but no list or object."""
    if (value := held(cell := value)) is None and not cells.is_unstated(cell):
        raise ValueError(f"{excerpt(cell)} is no list or object in which to find {steps[0]!r}")
    while steps:
        value, taken = held(value), 1
        if isinstance(value, list) and _INDEX.fullmatch(steps[0]):
            if not -len(value) <= int(steps[0]) < len(value):
                return ABSENT
            value = value[int(steps[0])]
        elif isinstance(value, dict):
            # A key may have dots of its own.
            taken = next((n for n in range(len(steps), 0, -1) if ".".join(steps[:n]) in value), 0)
            if not taken:
                return ABSENT
            value = value[".".join(steps[:taken])]
        else:
            return ABSENT
        steps = steps[taken:]
    return value


def messages_in(value: Any) -> list[dict[str, Any]]:
    """Empty unless it is a chat message, or a list of them."""
    if isinstance(value, str):
        if not _CHAT.match(value):
            return []
        value = held(value)
    turns = value if isinstance(value, list) else [value]
    return turns if all(isinstance(turn, dict) and "role" in turn for turn in turns) else []


def reply_in(value: Any) -> Any:
    """Of messages that end with the assistant's, what that one says."""
    turns = messages_in(value)
    is_said = turns and turns[-1]["role"] == "assistant" and "content" in turns[-1]
    return turns[-1]["content"] if is_said else value


def asked_in(value: Any, reply: str | None) -> Any:
    """A prompt. Of messages that end with the reply itself, those before it."""
    if not (turns := messages_in(value)):
        return value
    # Parquet gives each message the members of all the others.
    turns = [{key: part for key, part in turn.items() if part is not None} for turn in turns]
    is_reply = turns[-1].get("role") == "assistant" and cells.reply(reply_in(turns)) == reply
    return turns[:-1] if is_reply else turns
