"""What is kept of a call for counting. A million of these must fit in memory."""

import struct
import zlib
from typing import Any

import msgspec
from blake3 import blake3

from ledger.chain import _json
from ledger.chain._bodies import Parse, Prompt, Response, Run, Verdict
from ledger.scoring._calls import Call
from ledger.scoring._signals import Signals, signals_of
from ledger.scoring._text import is_answerable
from ledger.scoring._verdicts import Derived, Result, is_cut

NOT_RECOMPUTABLE = "not-recomputable"
WITHHELD = "withheld"
_QUESTION_BYTES = 15
# First, response and last record; checksums of wording and answer. The question's hash follows.
_NUMBERS = struct.Struct("<qqqII")
_PLACE_BYTES = 24

# The run's number, and those of a call's first, response and last records.
Place = tuple[int, int, int, int]


class Usage(msgspec.Struct, gc=False):
    served_by: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None
    signals: Signals | None = None
    # The settings in effect, where they are not the run's.
    settings: dict[str, Any] | None = None


NO_USAGE = Usage()


class Attempt(msgspec.Struct, gc=False):
    """A call without its text. `first` to `last` are its records, or its line in a source file."""

    run: int
    item: str
    repeat: int
    answerable: bool
    tags: dict[str, str]
    failed: bool
    # Only an error that brought neither text nor a grade may be retried.
    settled: bool
    cut: bool
    # One for each of the run's scorers, in order.
    results: tuple[Result, ...]
    packed: bytes
    usage: Usage
    # What a hook made of the call.
    detail: Any = None

    @property
    def first(self) -> int:
        return int.from_bytes(self.packed[:8], "little")

    @property
    def response(self) -> int:
        return int.from_bytes(self.packed[8:16], "little")

    @property
    def last(self) -> int:
        return int.from_bytes(self.packed[16:_PLACE_BYTES], "little")

    @property
    def wording(self) -> bytes:
        """Tells whether two attempts were put in the same words."""
        return self.packed[_PLACE_BYTES : _PLACE_BYTES + 4]

    @property
    def answer(self) -> bytes:
        """Tells whether two attempts gave one answer."""
        return self.packed[_PLACE_BYTES + 4 : _NUMBERS.size]

    @property
    def question(self) -> bytes:
        """Tells a retry of a prompt from a different question under the same id."""
        return self.packed[_NUMBERS.size :]

    @property
    def withheld(self) -> bool:
        """Whether it is known only from its verdicts."""
        return len(self.packed) < _NUMBERS.size + _QUESTION_BYTES

    def in_place_of(self, other: "Attempt") -> "Attempt":
        packed = other.packed[:_PLACE_BYTES] + self.packed[_PLACE_BYTES:]
        return msgspec.structs.replace(self, run=other.run, tags=other.tags, packed=packed)


def question_of(prompt: Prompt) -> bytes:
    asked = _json.encode_sorted((prompt.input, prompt.expected, prompt.choices))
    return blake3(asked).digest(_QUESTION_BYTES)


def attempt_of(call: Call, derived: list[Derived], place: Place) -> Attempt:
    prompt, response = call.prompt, call.response
    run, first, responded, last = place
    parse = derived[0].parse if derived else None
    wording = zlib.crc32(_json.encode(prompt.messages)) if prompt.messages else 0
    numbers = _NUMBERS.pack(first, responded, last, wording, _answer_of(response, parse))
    usage = Usage(
        response.model,
        response.input_tokens,
        response.output_tokens,
        response.cost,
        response.seconds,
        signals_of(response, parse),
        prompt.settings,
    )
    return Attempt(
        run,
        prompt.item,
        prompt.repeat,
        is_answerable(prompt.expected),
        prompt.tags,
        response.error is not None,
        response.error is None
        or bool(response.text and response.text.strip())
        or any(one.grades for one in call.evidence.values()),
        is_cut(response),
        tuple(map(_result_of, derived)),
        numbers + question_of(prompt),
        NO_USAGE if usage == NO_USAGE else usage,
    )


def withheld_attempt(run: Run, verdicts: list[Verdict], place: Place) -> Attempt:
    """A call of which some text is withheld. It pairs with no other, since its item is unknown."""
    first = verdicts[0]
    failed = all(one.outcome == "error" for one in verdicts)
    may_have_failed = all(
        one.outcome in ("error", scorer.errors)
        for one, scorer in zip(verdicts, run.scorers, strict=True)
    )
    results = tuple(Result(one.outcome, one.value, one.value, (WITHHELD,)) for one in verdicts)
    packed = _NUMBERS.pack(*place[1:], 0, 0) + place[1].to_bytes(6)
    known = (place[0], first.item, first.repeat, first.answerable, first.tags)
    return Attempt(*known, failed, not may_have_failed, False, results, packed, NO_USAGE)


def _answer_of(response: Response, parse: Parse | None) -> int:
    if parse and parse.status == "abstained":
        return 0
    value = (response.text or "").strip() if not parse or parse.value is None else parse.value
    return zlib.crc32(_json.encode_sorted(value))


def _result_of(derived: Derived) -> Result:
    if derived.not_recomputable is None:
        return derived.result
    note = f"{NOT_RECOMPUTABLE}: {derived.not_recomputable}"
    return msgspec.structs.replace(derived.result, notes=(note,))
