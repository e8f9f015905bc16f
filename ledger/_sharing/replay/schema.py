"""A reply's JSON Schema as a grammar, which says what else the model could have written."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import llguidance

from ledger._sharing.replay.exchange import CannotReplayError
from ledger._sharing.replay.json_rivals import JsonRivals
from ledger._sharing.replay.weights import Weights

_LONGEST_SCHEMA = 200_000
_HOLDERS = ("properties", "patternProperties", "$defs", "definitions")
_DATA = ("const", "enum", "default", "examples")
# Forcing would rule out all but one way to split a fixed word into tokens.
_GRAMMAR = '%llguidance {"no_forcing": true}\nstart: %json '


class HeldReply:
    def __init__(self, grammar: str, text: bytes, weights: Weights, literals: set[bytes]) -> None:
        self._matcher = llguidance.LLMatcher(weights.vocabulary, grammar, log_level=0)
        self._weights, self._at = weights, 0
        self.text, self.rivals = text, JsonRivals(text, literals)
        # The library takes a listed 1.0 only as 1, and other servers write it as it is listed.
        self._points = {
            end - 2
            for start, end, _ in self.rivals.lexemes
            if text[start:end] in literals and text.endswith(b".0", start, end)
        }

    def follows_schema(self, *, to_its_end: bool) -> bool:
        self._advance(len(self.text))
        return not self._matcher.is_error() and (self._matcher.is_accepting() or not to_its_end)

    def allowed(self, at: int) -> bytes:
        """A byte for each token, which is zero unless it may follow the first `at` bytes."""
        self._advance(at)
        matcher = self._matcher
        if at - 1 in self._points:
            matcher = matcher.deep_copy()
            matcher.consume_tokens(self._weights.tokens_of(b"."))
        allowed = bytes(matcher.compute_logit_bias())
        if self._matcher.is_error():
            raise CannotReplayError("its schema is too complex for the grammar library")
        return bytes(len(allowed)) if matcher.is_error() else allowed

    def _advance(self, to: int) -> None:
        if to < self._at:
            self._matcher.reset()
            self._at = 0
        kept = (at for at in range(self._at, to) if self._points.isdisjoint((at, at - 1)))
        self._matcher.consume_tokens(self._weights.tokens_of(bytes(self.text[at] for at in kept)))
        self._at = to


def held_to(schema: dict[str, Any], text: bytes, weights: Weights, cut: bool) -> HeldReply | None:
    """Under the narrowest reading of the schema that the reply follows. None if there is none."""
    with suppress(ValueError, RecursionError):
        if not text or len(json.dumps(schema)) > _LONGEST_SCHEMA:
            return None
        for is_closed, is_reordered in product((True, False), (False, True)):
            reading = _Reading(text, is_closed, is_reordered)
            grammar = _GRAMMAR + json.dumps(reading.of(schema))
            held = HeldReply(grammar, text, weights, reading.literals)
            if held.follows_schema(to_its_end=not cut):
                return held
    return None


@dataclass
class _Reading:
    """One of the ways in which servers read a schema."""

    text: bytes
    # Whether members that the schema does not name are ruled out.
    is_closed: bool
    # Whether members come in the reply's order, in place of the schema's.
    is_reordered: bool
    # The numbers that it lists, as they are found.
    literals: set[bytes] = field(default_factory=set)

    def of(self, schema: Any) -> Any:
        if isinstance(schema, list):
            return [self.of(part) for part in schema]
        if not isinstance(schema, dict):
            return schema
        read = {name: self._member(name, own) for name, own in schema.items() if name[:2] != "x-"}
        if isinstance(members := read.get("properties"), dict):
            if self.is_closed:
                read.setdefault("additionalProperties", False)
            # Servers differ in where they put optional members, so those left out come last.
            order = self._place if self.is_reordered else self._is_absent
            read["properties"] = dict(sorted(members.items(), key=order))
        values = [read["const"]] if "const" in read else read.get("enum")
        for value in values if isinstance(values, list) else ():
            if type(value) in (int, float):
                self.literals.add(json.dumps(value).encode())
        return read

    def _member(self, name: str, value: Any) -> Any:
        if name in _HOLDERS and isinstance(value, dict):
            return {key: self.of(part) for key, part in value.items()}
        return value if name in _DATA else self.of(value)

    def _place(self, member: tuple[str, Any]) -> int:
        found = self.text.find(json.dumps(member[0], ensure_ascii=False).encode())
        return len(self.text) if found < 0 else found

    def _is_absent(self, member: tuple[str, Any]) -> int:
        return self._place(member) == len(self.text)
