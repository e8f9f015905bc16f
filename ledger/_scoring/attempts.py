"""What is kept of a call for counting. A million of these must fit in memory."""

import zlib
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec
from blake3 import blake3

from ledger._model.bodies import Outcome, Parse, Prompt, Response, Run
from ledger._model.values import encode, encode_sorted
from ledger._scoring.calls import Call, has_signal
from ledger._scoring.marks import UNSEEN, GradeOrigin, Marks, short_form
from ledger._scoring.stems import stem_of
from ledger._scoring.text import is_answerable
from ledger._scoring.unusual import is_unusual
from ledger._scoring.verdicts import Derivation, DerivedVerdict, is_cut

if TYPE_CHECKING:
    from ledger._scoring.doubts.symptoms import Symptoms
    from ledger._scoring.options import Picked
    from ledger._scoring.signals import Signals

NOT_RECOMPUTABLE = "not-recomputable"
WITHHELD = "withheld"
_QUESTION_BYTES = 15
_STEM_BYTES = 4
# Less, such as "Q?", only stands in for a question.
_SHORTEST_QUESTION = 3
# A prompt that holds its own last words twice may have its question among its examples.
_LAST_WORDS = 16
_TEXT = (str, type(None))

# The run's number, and those of a call's first, response and last records.
Place = tuple[int, int, int, int]


class Usage(msgspec.Struct, gc=False):
    served_by: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None
    signals: "Signals | None" = None
    # The settings in effect, where they are not the run's.
    settings: dict[str, Any] | None = None
    symptoms: "Symptoms | None" = None
    # On its way to the tally: the commitment that its prompt opens. None if that is withheld.
    opens: str | None = ""
    # Its reasoning, cached and cache-write tokens, and whether it went in a batch.
    parts: tuple[int | None, int | None, int | None, bool] | None = None


NO_USAGE = Usage()


class Attempt(msgspec.Struct, gc=False):
    """A call without its text. `first` to `last` are its records, or its line in a source file."""

    run: int
    item: str
    repeat: int
    tags: dict[str, str]
    # One for each of the run's scorers, in order.
    results: tuple[DerivedVerdict, ...]
    # The digests and numbers below, which as objects would take three times the room. With one
    # byte more than its 47, each would take 16 more.
    packed: bytes
    usage: Usage
    marks: Marks

    @property
    def outcome(self) -> Outcome:
        """Under the run's first scorer, by which analyses go."""
        return self.results[0].outcome

    @property
    def answerable(self) -> bool:
        return self.marks.answerable

    @property
    def failed(self) -> bool:
        return self.marks.failed

    @property
    def settled(self) -> bool:
        return self.marks.settled

    @property
    def cut(self) -> bool:
        return self.marks.cut

    @property
    def grade_origins(self) -> tuple[GradeOrigin | None, ...]:
        return self.marks.grade_origins

    @property
    def wording(self) -> bytes:
        """Tells whether two attempts were put in the same words."""
        return self.packed[:4]

    @property
    def answer(self) -> bytes:
        """Tells whether two attempts gave one answer."""
        return self.packed[4:8]

    @property
    def first(self) -> int:
        return int.from_bytes(self.packed[8:13])

    @property
    def response(self) -> int:
        return int.from_bytes(self.packed[13:18])

    @property
    def last(self) -> int:
        return int.from_bytes(self.packed[18:23])

    @property
    def question(self) -> bytes:
        """Tells a retry of a prompt from a different question under the same id."""
        return self.packed[23:38]

    @property
    def asked(self) -> bytes:
        """A digest of its input and choices, without its key. Empty if it is withheld."""
        return self.packed[38:45]

    @property
    def stem(self) -> bytes:
        """The start of `asked`. Near-copies of a question share it, and by chance a few others."""
        return self.asked[:_STEM_BYTES]

    @property
    def context(self) -> bytes:
        """Differs where one input came with, say, another image or system message."""
        return self.packed[45:]

    @property
    def withheld(self) -> bool:
        """Whether it is known only from its verdicts."""
        return len(self.packed) < 23 + _QUESTION_BYTES

    def noted(self, note: str) -> bool:
        return any(note in result.notes for result in self.results)

    def share_results(self, seen: dict[Any, Any]) -> None:
        for result in self.results:
            # Equal numbers may differ in type, and other values have no hash.
            if not isinstance(result.value, _TEXT) or not isinstance(result.unedited, _TEXT):
                return
        self.results = seen.setdefault(self.results, self.results)


def packed_place(place: Place) -> bytes:
    """Five bytes hold the twelve digits of a segment's name."""
    return (place[1] << 80 | place[2] << 40 | place[3]).to_bytes(15)


def question_of(prompt: Prompt) -> bytes:
    return _digests(prompt)[:_QUESTION_BYTES]


def _digests(prompt: Prompt) -> bytes:
    """Of the question with its key, and then without."""
    if isinstance(given := prompt.input, list):
        from ledger._scoring.posed import without_ids

        given = without_ids(given)
    hasher = blake3(encode_sorted((given, prompt.choices)))
    asked = hasher.digest(7)
    if prompt.input:
        stem = stem_of([prompt.input, prompt.choices] if prompt.choices else prompt.input)
        asked = stem.to_bytes(_STEM_BYTES) + asked[_STEM_BYTES:]
    hasher.update(encode_sorted((prompt.expected, prompt.accepted)))
    return hasher.digest(_QUESTION_BYTES) + asked


def attempt_of(run: Run, call: Call, derived: list[Derivation], place: Place) -> Attempt:
    prompt, response, parse = call.prompt, call.response, derived[0].parse if derived else None
    wording = zlib.crc32(encode(prompt.messages)) if prompt.messages else 0
    failed = response.error is not None
    settled = (
        not failed
        or bool(response.text and response.text.strip())
        or any(evidence.grades for evidence in call.evidence.values())
    )
    answerable, cut = is_answerable(prompt.expected), is_cut(response)
    packed = (wording << 32 | _answer_of(response, parse)).to_bytes(8)
    usage = Usage(
        response.model,
        response.input_tokens,
        response.output_tokens,
        response.cost,
        response.seconds,
        settings=prompt.settings,
    )
    parts = response.reasoning_tokens, response.cached_tokens, response.cache_write_tokens
    if response.batched or parts != (None, None, None):
        usage.parts = (*parts, response.batched)
    if has_signal(response, parse):
        from ledger._scoring.signals import signals_of

        usage.signals = signals_of(response, parse)
    if is_unusual(run, call, derived, parse):
        usage.symptoms = _symptoms_of()(call, derived)
    origins: tuple[GradeOrigin | None, ...] = ()
    if call.evidence:
        from ledger._scoring.grade_origins import grade_origins

        origins = grade_origins(run, call, derived)
    key, given, rest, context = _key_and_answer(run, call, derived)
    if not prompt.input or (type(prompt.input) is str and len(prompt.input) < _SHORTEST_QUESTION):
        context = context if prompt.choices else UNSEEN
    return Attempt(
        place[0],
        prompt.item,
        prompt.repeat,
        prompt.tags,
        (_result_of(derived[0]),) if len(derived) == 1 else tuple(map(_result_of, derived)),
        packed + packed_place(place) + _digests(prompt) + context,
        NO_USAGE if usage == NO_USAGE else usage,
        Marks(answerable, failed, settled, cut, origins, key, given, *rest),
    )


def _key_and_answer(
    run: Run, call: Call, derived: list[Derivation]
) -> tuple[str | None, str | None, tuple[Any, ...], bytes]:
    """Also the rest of its marks, and its context. Most of our own calls need no close look."""
    prompt, parse = call.prompt, derived[0].parse if derived else None
    passed = bool(derived) and derived[0].result.outcome == "correct"
    key, sent = short_form(prompt.expected), prompt.input
    if prompt.messages:
        sent = "\n".join(message.get("content", "") for message in prompt.messages)
    if (
        (run.source and (prompt.extra or prompt.choices or not (parse and run.scorers[0].parser)))
        or (key and len(key) == 1 and key.isalpha())
        or not isinstance(sent, str)
        or (
            "answer" in (lowered := sent.lower())
            and f"answer: {prompt.expected}".lower() in lowered.replace("answer is", "answer:")
        )
        or sent.count((prompt.input if type(prompt.input) is str else sent)[-_LAST_WORDS:]) > 1
    ):
        found, context = _examine()(prompt, call.response, parse)
        return found.key, found.key if passed else found.given, found[2:], context
    given = key if passed else short_form(parse.value) if parse else None
    return key, given, (len(prompt.choices or ()),), b""


# An import statement costs as much as a digest each time that it is run, so these run once.
@cache
def _examine() -> "Callable[[Prompt, Response, Parse | None], tuple[Picked, bytes]]":
    from ledger._scoring.posed import examine

    return examine


@cache
def _symptoms_of() -> "Callable[[Call, list[Derivation]], Symptoms | None]":
    from ledger._scoring.doubts.symptoms import symptoms_of

    return symptoms_of


def _answer_of(response: Response, parse: Parse | None) -> int:
    if parse and parse.status == "abstained":
        return 0
    value = (response.text or "").strip() if not parse or parse.value is None else parse.value
    return zlib.crc32(encode_sorted(value))


def _result_of(derived: Derivation) -> DerivedVerdict:
    if derived.not_recomputable is None:
        return derived.result
    note = f"{NOT_RECOMPUTABLE}: {derived.not_recomputable}"
    return msgspec.structs.replace(derived.result, notes=(note,))
