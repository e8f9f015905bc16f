"""A reply's JSON Schema as a grammar, which says what else the model could have written."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

import llguidance

from ledger._sharing.replay.exchange import CannotReplayError
from ledger._sharing.replay.json_rivals import JsonRivals
from ledger._sharing.replay.weights import Weights

_LONGEST_SCHEMA = 200_000
_HOLDERS = ("properties", "patternProperties", "$defs", "definitions")


class HeldReply:
    """A reply that follows its schema."""

    def __init__(self, matcher: Any, text: bytes, weights: Weights, rivals: JsonRivals) -> None:
        self._matcher, self._weights, self._at = matcher, weights, 0
        self.text, self.rivals = text, rivals

    def allowed(self, at: int) -> bytes:
        """A byte for each token, which is zero unless it may follow the first `at` bytes."""
        if at < self._at:
            self._matcher.reset()
            self._at = 0
        self._matcher.consume_tokens(self._weights.tokens_of(self.text[self._at : at]))
        self._at = at
        allowed = bytes(self._matcher.compute_logit_bias())
        if self._matcher.is_error():
            raise CannotReplayError("its schema is too complex for the grammar library")
        return allowed


def held_to(schema: dict[str, Any], text: bytes, weights: Weights, cut: bool) -> HeldReply | None:
    """None if the reply does not follow the schema, or no grammar can be made of that."""
    literals: set[bytes] = set()
    tokens = weights.tokens_of(text)
    with suppress(ValueError, RecursionError):
        for grammar in _grammars(schema, text, literals):
            matcher = llguidance.LLMatcher(weights.vocabulary, grammar, log_level=0)
            unused = matcher.deep_copy()
            if text and matcher.consume_tokens(tokens) and (cut or matcher.is_accepting()):
                return HeldReply(unused, text, weights, JsonRivals(text, literals))
    return None


def _grammars(schema: dict[str, Any], text: bytes, literals: set[bytes]) -> Iterator[str]:
    """The ways in which servers read a schema, the narrowest first."""
    if len(json.dumps(schema)) > _LONGEST_SCHEMA:
        return
    for choices in product((True, False), (False, True), (False, True)):
        read = _Reading(text, literals, *choices).of(schema)
        # Forcing would rule out all but one way to split a fixed word into tokens.
        yield '%llguidance {"no_forcing": true}\nstart: %json ' + json.dumps(read)


@dataclass
class _Reading:
    text: bytes
    literals: set[bytes]
    # Whether members that the schema does not name are ruled out.
    is_closed: bool
    # Whether members come in the reply's order, in place of the schema's.
    is_reordered: bool
    with_zeros: bool

    def of(self, schema: Any) -> Any:
        if isinstance(schema, list):
            return [self.of(part) for part in schema]
        if not isinstance(schema, dict):
            return schema
        read = {
            name: self._member(name, value) for name, value in schema.items() if name[:2] != "x-"
        }
        if isinstance(members := read.get("properties"), dict):
            if self.is_closed:
                read.setdefault("additionalProperties", False)
            # Servers differ in where they put optional members, so those left out come last.
            order = self._place if self.is_reordered else self._is_absent
            read["properties"] = dict(sorted(members.items(), key=order))
        values = [read["const"]] if "const" in read else read.get("enum")
        numbers = [v for v in values if type(v) in (int, float)] if isinstance(values, list) else []
        self.literals.update(json.dumps(number).encode() for number in numbers)
        if self.with_zeros and numbers and numbers == values:
            # The library takes 1.0 only as 1, and other servers only as 1.0.
            return {"anyOf": [_just(number) for number in numbers]}
        return read

    def _member(self, name: str, value: Any) -> Any:
        if name in _HOLDERS and isinstance(value, dict):
            return {key: self.of(part) for key, part in value.items()}
        return value if name in ("const", "enum", "default", "examples") else self.of(value)

    def _place(self, member: tuple[str, Any]) -> int:
        found = self.text.find(json.dumps(member[0], ensure_ascii=False).encode())
        return len(self.text) if found < 0 else found

    def _is_absent(self, member: tuple[str, Any]) -> int:
        return self._place(member) == len(self.text)


def _just(number: float) -> dict[str, Any]:
    if isinstance(number, float) and number.is_integer():
        return {"type": "number", "minimum": number, "maximum": number + 2**-10}
    return {"const": number}
