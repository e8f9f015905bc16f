"""The calls that put finished runs' stored replies to a judge."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import asdict

from ledger._model.bodies import Body, JudgeResponse, Response
from ledger._model.judgings import JudgingPrompt, JudgingResponse
from ledger._recording.budget import Forecast
from ledger._recording.endpoints.endpoint import ChatRequest, Endpoint
from ledger._recording.judge import JudgeModel, judge_reply
from ledger._recording.runner import QueuedCall
from ledger._scoring.scored_run import ScoredRun
from ledger._store.drafts import draft
from ledger._store.handle import Handle
from ledger._store.writer import Appender, transaction


@dataclass
class RunToJudge:
    run: ScoredRun
    scorer: str
    # The number of the record that names the judge, once there is one.
    judging: int | None
    rejected: set[str] = field(default_factory=set)


@dataclass(slots=True)
class Question:
    """What the judge is asked about one response, and how far that has got."""

    of: RunToJudge
    item: str
    text: str
    state: Literal["unsent", "failed", "unknown", "answered"] = "unsent"
    error: str | None = None
    # What the run's own judge replied, if it is this one and was asked these very words.
    known_reply: JudgeResponse | None = None


class JudgingCalls:
    """`questions` is by the number of the response."""

    def __init__(
        self,
        book: Handle,
        judge: JudgeModel,
        secrets: frozenset[str],
        questions: dict[int, Question],
        forecast: Forecast,
    ) -> None:
        self._forecast = forecast
        self.secrets, self.planned = secrets, len(questions)
        self._book, self._judge, self._questions = book, judge, questions

    @property
    def done(self) -> int:
        return sum(question.state == "answered" for question in self._questions.values())

    def copy_known_replies(self, appender: Appender) -> None:
        for response, question in self._questions.items():
            if question.known_reply and question.state != "answered":
                prompt, _ = self._call_for(question, set())
                asked = appender.append(draft(prompt), response)
                reply = judge_reply(JudgingResponse, question.known_reply)
                # It was paid for in the run, and not again.
                reply.input_tokens = reply.output_tokens = reply.cost = reply.seconds = None
                reply.reasoning_tokens = reply.cached_tokens = reply.cache_write_tokens = None
                appender.append(draft(reply), asked)
                question.state = "answered"

    def waiting(self, *, resend_unknown: bool) -> Iterator[QueuedCall[int]]:
        states = ("unsent", "failed", "unknown") if resend_unknown else ("unsent", "failed")
        for response, question in self._questions.items():
            if question.state in states and not question.known_reply:
                yield QueuedCall(response, response, failed_before=question.state == "failed")

    def appending(self) -> AbstractContextManager[Appender]:
        return transaction(self._book.path, self._book._signing_key())

    def model_for(self, _: QueuedCall[int], /) -> tuple[Endpoint, Forecast]:
        return self._judge.endpoint, self._forecast

    def prompt_for(
        self, call: QueuedCall[int], rejected: set[str]
    ) -> tuple[Body, ChatRequest, int]:
        return *self._call_for(self._questions[call.key], rejected), call.key

    def _call_for(self, question: Question, rejected: set[str]) -> tuple[Body, ChatRequest]:
        of = question.of
        refused = rejected | of.rejected
        prompt, request = self._judge.call_for(of.scorer, question.text, refused, self.secrets)
        return JudgingPrompt(**asdict(prompt), judging=of.judging or 0), request

    def record_of(self, call: QueuedCall[int], response: Response) -> Body:
        question = self._questions[call.key]
        if response.error is None or (response.text or "").strip():
            question.state = "answered"
        else:
            question.state = "unknown" if response.outcome_unknown else "failed"
            question.error = response.error
        return judge_reply(JudgingResponse, response)

    def follow(self, _: Appender, __: Iterable[QueuedCall[int]], /) -> list[QueuedCall[int]]:
        return []
