"""One call to a model with all that derives from it, and what is kept of it for counting."""

import zlib
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from blake3 import blake3

from ledger._problems import Problem, excerpt
from ledger.chain import _json
from ledger.chain._bodies import (
    Body,
    Grade,
    JudgePrompt,
    JudgeResponse,
    Parse,
    Prompt,
    Response,
    Run,
    Verdict,
)
from ledger.scoring._derive import deriver_for
from ledger.scoring._rule_data import NotRecomputableError
from ledger.scoring._signals import Signals, signals_of
from ledger.scoring._text import is_answerable
from ledger.scoring._verdicts import Derived, Deriver, Result, is_cut

NOT_RECOMPUTABLE = "not-recomputable"
WITHHELD = "withheld"
_QUESTION_BYTES = 15


class Evidence(msgspec.Struct, gc=False):
    """What one scorer has besides the response."""

    judge_prompt: JudgePrompt | None = None
    judge_response: JudgeResponse | None = None
    grades: list[Grade] = []
    # Whether the last call to the judge may have been answered without that being recorded.
    judge_in_doubt: bool = False


class Call(msgspec.Struct, gc=False):
    prompt: Prompt
    response: Response
    evidence: dict[str, Evidence] = {}


class Attempt(msgspec.Struct, gc=False):
    """A call without its text. `first` to `last` are its records, or its line in a source file."""

    run: int
    first: int
    response: int
    last: int
    item: str
    repeat: int
    answerable: bool
    tags: dict[str, str]
    # Tells a retry of a prompt from a different question under the same id.
    question: bytes
    failed: bool
    # Only an error that brought neither text nor a grade may be retried.
    settled: bool
    cut: bool
    served_by: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    seconds: float | None
    # One for each of the run's scorers, in order.
    results: tuple[Result, ...]
    # Checksums, for telling whether two attempts were put in the same words or gave one answer.
    wording: int
    answer: int
    signals: Signals | None
    # The settings in effect, where they are not the run's.
    settings: dict[str, Any] | None
    # What a hook made of the call.
    detail: Any = None

    @property
    def withheld(self) -> bool:
        """Whether it is known only from its verdicts."""
        return len(self.question) < _QUESTION_BYTES


# Given a run's number and body, a call and its derivations, while their text is at hand.
Hook = Callable[[int, Run, Call, list[Derived]], Any]


def question_of(prompt: Prompt) -> bytes:
    return blake3(_json.encode_sorted((prompt.input, prompt.expected, prompt.choices))).digest(
        _QUESTION_BYTES
    )


class Rules:
    """A run's scorers, ready to apply."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.names = [scorer.name for scorer in run.scorers]
        self._derivers: list[Deriver | str] = []
        for scorer in run.scorers:
            try:
                self._derivers.append(deriver_for(scorer))
            except NotRecomputableError as error:
                self._derivers.append(str(error))

    def derive(self, call: Call) -> list[Derived]:
        derived = []
        for name, deriver in zip(self.names, self._derivers, strict=True):
            if isinstance(deriver, str):
                derived.append(
                    Derived(Parse(name, "not-parsed"), Result("ungraded"), None, deriver)
                )
            elif evidence := call.evidence.get(name):
                judge = evidence.judge_response
                derived.append(deriver(call.prompt, call.response, judge, evidence.grades))
                if evidence.judge_prompt and evidence.judge_prompt.settings is not None:
                    notes = (*derived[-1].result.notes, "judge-settings-changed")
                    derived[-1].result = msgspec.structs.replace(derived[-1].result, notes=notes)
            else:
                derived.append(deriver(call.prompt, call.response, None, ()))
        return derived


def verdict_of(prompt: Prompt, derived: Derived) -> Verdict:
    outcome, value = derived.result.outcome, derived.result.value
    answerable = is_answerable(prompt.expected)
    return Verdict(
        prompt.item, prompt.repeat, derived.parse.scorer, outcome, answerable, value, prompt.tags
    )


def bodies_of(call: Call, derived: list[Derived]) -> list[tuple[Body, int]]:
    """The records of a call, each with the index of the one it derives from (-1: the run)."""
    bodies: list[tuple[Body, int]] = [(call.prompt, -1), (call.response, 0)]
    for one in derived:
        if evidence := call.evidence.get(one.parse.scorer):
            if evidence.judge_prompt and evidence.judge_response:
                bodies += [(evidence.judge_prompt, 1), (evidence.judge_response, len(bodies))]
            bodies += [(grade, 1) for grade in evidence.grades]
        bodies += [(one.parse, 1), (verdict_of(call.prompt, one), len(bodies))]
    return bodies


def attempt_of(call: Call, derived: list[Derived], place: tuple[int, int, int, int]) -> Attempt:
    prompt, response = call.prompt, call.response
    results = tuple(map(_result_of, derived))
    parse = derived[0].parse if derived else None
    return Attempt(
        *place,
        prompt.item,
        prompt.repeat,
        is_answerable(prompt.expected),
        prompt.tags,
        question_of(prompt),
        response.error is not None,
        response.error is None
        or bool(response.text and response.text.strip())
        or any(one.grades for one in call.evidence.values()),
        is_cut(response),
        response.model,
        response.input_tokens,
        response.output_tokens,
        response.cost,
        response.seconds,
        results,
        zlib.crc32(_json.encode(prompt.messages)) if prompt.messages else 0,
        _answer_of(response, parse),
        signals_of(response, parse),
        prompt.settings,
    )


def withheld_attempt(
    run: Run, verdicts: list[Verdict], place: tuple[int, int, int, int]
) -> Attempt:
    """A call of which some text is withheld. It pairs with no other, since its item is unknown."""
    first = verdicts[0]
    failed = all(one.outcome == "error" for one in verdicts)
    may_have_failed = all(
        one.outcome in ("error", scorer.errors)
        for one, scorer in zip(verdicts, run.scorers, strict=True)
    )
    results = tuple(Result(one.outcome, one.value, one.value, (WITHHELD,)) for one in verdicts)
    known = (*place, first.item, first.repeat, first.answerable, first.tags, place[1].to_bytes(6))
    return Attempt(
        *known,
        failed,
        not may_have_failed,
        False,
        None,
        None,
        None,
        None,
        None,
        results,
        0,
        0,
        None,
        None,
    )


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


def name_attempt(item: str, repeat: int) -> str:
    return f"Item {excerpt(item, 60)}" + (f" (repeat {repeat})" if repeat != 1 else "")


def faults_of(prompt: Prompt, derived: list[Derived], **place: Any) -> Iterator[Problem]:
    """Where the imported log's own statements disagree with its replies."""
    for one in derived:
        if one.fault:
            code, text = one.fault
            about = f"{name_attempt(prompt.item, prompt.repeat)}, scorer {one.parse.scorer}"
            yield Problem(code, "error", f"{about}: {text}.", **place)
