"""Gather a ledger's records into the calls that they belong to."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import msgspec

from ledger._model.bodies import Parse, Prompt, Response, Verdict
from ledger._model.entries import Entry, decode_as, type_of
from ledger._model.problems import Problem
from ledger._scoring.calls import Evidence, Rules

_PROMPT, _RESPONSE = msgspec.json.Decoder(Prompt).decode, msgspec.json.Decoder(Response).decode
_PARSE, _VERDICT = msgspec.json.Decoder(Parse).decode, msgspec.json.Decoder(Verdict).decode


class CallRecords(msgspec.Struct, gc=False):
    """The records of one call, as far as they have been seen."""

    run: int
    rules: Rules
    prompt: Prompt
    entries: list[Entry]
    response: Response | None = None
    response_seq: int = 0
    evidence: dict[str, Evidence] = {}
    parses: dict[str, tuple[int, Parse]] = {}
    verdicts: dict[str, tuple[int, Verdict]] = {}
    # Whether any of its bodies is. Blank ones then stand in for the prompt and the response.
    withheld: bool = False

    @property
    def place(self) -> tuple[int, int, int, int]:
        return self.run, self.entries[0].seq, self.response_seq, self.entries[-1].seq


def decode(entry: Entry) -> Any:
    """The entry's typed body, or the Problem that it has none."""
    seq, kind, _, body = entry
    if not body:
        message = (
            f"Record {seq}, a {kind.decode()}, is withheld, and the scores cannot do without it."
        )
        return Problem("withheld-structure", "error", message, seq)
    try:
        return decode_as(body, type_of(kind))
    except ValueError as error:
        message = f"Record {seq} is not a valid {kind.decode()} record: {error}."
        return Problem("invalid-record", "error", message, seq)


def second_response(seq: int, first: int) -> Problem:
    message = f"Record {seq} is a second response, and only the first, record {first}, may count."
    return Problem("second-response", "error", message, seq)


class Assembler:
    """Sends `emit` each finished call, each problem, and each entry that belongs to no call."""

    def __init__(
        self, rules: dict[int, Rules], emit: Callable[[CallRecords | Problem | Entry], None]
    ) -> None:
        # By the number of the run.
        self.rules = rules
        # By the number of the prompt.
        self.pending: dict[int, CallRecords] = {}
        # For each record that others may derive from: its call, its kind and its scorer.
        self.parents: dict[int | None, tuple[CallRecords, bytes, str]] = {}
        self.emit = emit

    def awaits(self, entry: Entry) -> bool:
        """Whether it derives from a record of a pending call."""
        return entry.of in self.parents

    def feed(self, entry: Entry) -> None:
        if entry.kind == b"prompt" or entry.of in self.parents:
            self._take(self, entry)
        else:
            self.emit(entry)

    @cached_property
    def _take(self) -> "Callable[[Assembler, Entry], None]":
        from ledger._scoring.piecemeal import take

        return take

    def finish(self, call: CallRecords) -> None:
        """Stop waiting for more of a call."""
        del self.pending[call.entries[0].seq]
        for entry in call.entries:
            del self.parents[entry.seq]
        self.emit(call)

    def whole(self, entries: list[Entry]) -> CallRecords | None:
        """The usual call in one step, if that is what these four adjacent records are."""
        (first, _, run, asked), response, parse, verdict = entries
        kinds = (response.kind, parse.kind, verdict.kind)
        in_turn = response.of == first and parse.of == first + 1 and verdict.of == first + 2
        if run not in self.rules or not in_turn or kinds != (b"response", b"parse", b"verdict"):
            return None
        try:
            prompt, responded = _PROMPT(asked), _RESPONSE(response.body)
            parsed, judged = _PARSE(parse.body), _VERDICT(verdict.body)
        except (ValueError, msgspec.MsgspecError):
            return None
        rules, name = self.rules[run], parsed.scorer
        if judged.scorer != name or rules.names != [name]:
            return None
        parses, verdicts = {name: (first + 2, parsed)}, {name: (first + 3, judged)}
        return CallRecords(run, rules, prompt, entries, responded, first + 1, {}, parses, verdicts)
