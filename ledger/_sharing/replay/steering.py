"""Whether a schema was made to hand the model the right answer.

Any model fits under a schema that offers the key beside nonsense. Fair options are given in the
prompt, or are the keys of other items under the same schema.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ledger._model.bodies import ESCALATE, Prompt
from ledger._sharing.replay.exchange import Exchange

_ESCALATE = ESCALATE.casefold()


def keys_of(prompt: Prompt) -> set[str]:
    return set(map(_plain, [prompt.expected, *prompt.accepted]))


def steers(exchange: Exchange, keys: set[str], run: Iterable[tuple[Exchange, set[str]]]) -> bool:
    schema = exchange.decoding.schema
    if schema is None or keys == {_ESCALATE}:
        return False
    offers = [options - keys - {_ESCALATE} for options in _offers(schema) if options & keys]
    if not offers or not _names(exchange.response.text or "", keys):
        return False
    of_others = {key for own, its in run if own.decoding.schema == schema for key in its}
    asked = exchange.asked
    text = asked if isinstance(asked, str) else "\n".join(own["content"] for own in asked)
    return not any(rivals & of_others or _names(text, rivals) for rivals in offers)


def _offers(schema: dict[str, Any]) -> Iterator[set[str]]:
    """Each set of values that the schema lists as alternatives."""
    parts: list[Any] = [schema]
    while parts:
        part = parts.pop()
        if isinstance(part, list):
            parts += part
            yield set().union(*(_listed(own) for own in part if isinstance(own, dict)))
        elif isinstance(part, dict):
            parts += part.values()
            yield _listed(part)


def _listed(part: dict[str, Any]) -> set[str]:
    values = part["enum"] if isinstance(part.get("enum"), list) else []
    values = [*values, *[part.get("const")] * ("const" in part)]
    if isinstance(pattern := part.get("pattern"), str):
        values += filter(None, re.split(r"[|()^$]", pattern.replace("\\", "")))
    return set(map(_plain, values))


def _plain(value: Any) -> str:
    return (value if isinstance(value, str) else json.dumps(value)).strip().casefold()


def _names(text: str, values: set[str]) -> bool:
    folded = text.casefold()
    return any(re.search(rf"(?<!\w){re.escape(own)}(?!\w)", folded) for own in values if own)
