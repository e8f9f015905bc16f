"""The items of a researcher's own loop, as the prompts that are recorded."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ledger._formats.tables import accepted
from ledger._model.bodies import Prompt
from ledger._model.storable import storable
from ledger._scoring.text import as_text
from ledger._util.errors import LedgerError, explained
from ledger._util.scalars import exact, is_nan, scalar, text_or_none, whole
from ledger._util.words import excerpt


@dataclass(frozen=True)
class Item:
    """One question. `expected` is text, JSON data, or ESCALATE where no answer is right."""

    id: str
    prompt: Any
    expected: Any
    shape: str | None = field(default=None, kw_only=True)
    tags: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    # Answers that are as right as `expected`.
    accepted: Sequence[Any] = field(default=(), kw_only=True)


def id_of(given: Any) -> str:
    """A whole number names an item as its digits do."""
    name = whole(given)
    # A larger float may be another id, rounded.
    if type(name) is int and name.bit_length() <= (53 if type(scalar(given)) is float else 1000):
        return str(name)
    if not (isinstance(name, str) and name):
        message = f"Item {excerpt(given)} needs non-empty text or a whole number for its id."
        raise LedgerError("bad-item", message)
    return name


def _tags_of(item: Item) -> dict[str, str]:
    tags = {name: whole(text_or_none(value)) for name, value in item.tags.items()}
    if (shape := whole(text_or_none(item.shape))) is not None:
        tags["shape"] = shape
    tags = {
        name: as_text(value) if isinstance(value, int | float) else value
        for name, value in tags.items()
        if value is not None
    }
    if not all(isinstance(text, str) and text for text in (*tags, *tags.values())):
        raise ValueError("its shape and each tag need non-empty text or a number")
    return dict(storable(dict(sorted(tags.items()))))


def prompt_of(item: Item) -> Prompt:
    name = f"Item {excerpt(own_id := id_of(item.id))}"
    with explained("bad-item", f"{name} cannot be stored", RecursionError):
        expected = exact(item.expected)
        prompt = Prompt(own_id, 1, storable(item.prompt), storable(expected), tags=_tags_of(item))
    if expected is None or is_nan(expected) or (isinstance(expected, str) and not expected.strip()):
        message = f"{name} has no expected answer. Use ESCALATE if it cannot be answered."
        raise LedgerError("bad-item", message)
    with explained("bad-item", f"{name} cannot be used", RecursionError):
        prompt.accepted = accepted.beside(prompt.expected, accepted.given(item.accepted))
    return prompt


def by_id(items: Iterable[Item]) -> dict[str, tuple[Item, Prompt]]:
    found: dict[str, tuple[Item, Prompt]] = {}
    for item in items:
        if not isinstance(item, Item):
            raise LedgerError("bad-item", f"{excerpt(item)} is not a ledger.Item.")
        prompt = prompt_of(item)
        if prompt.item in found:
            raise LedgerError("bad-item", f"Two items have the id {excerpt(prompt.item)}.")
        found[prompt.item] = item, prompt
    if not found:
        raise LedgerError("bad-item", "A run needs at least one item.")
    return found
