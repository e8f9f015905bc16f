"""The calls that a run of a suite still needs: to its model, and then to its judge."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from itertools import chain, islice

from ledger._analysis.resources import Price
from ledger._model.bodies import Body, JudgeResponse, Response
from ledger._recording.budget import Forecast, usage_of
from ledger._recording.endpoints.endpoint import ChatRequest, Endpoint
from ledger._recording.job import Job
from ledger._recording.judge import judge_reply
from ledger._recording.open_run import OpenRun
from ledger._recording.runner import QueuedCall
from ledger._recording.status import AttemptKey, RunStatus
from ledger._store.writer import Appender


def forecast_for(job: Job, run: OpenRun | None, prices: Mapping[str, Price]) -> Forecast:
    earlier = chain(run.tally.attempts(), run.tally.retried) if run else ()
    used = (attempt.usage for attempt in earlier)
    unjudged = (call.response for call in run.pending.values()) if run else ()
    used_since = map(usage_of, filter(None, unjudged))
    return Forecast(prices.get(job.body.model), job.settings, chain(used, used_since))


class SuiteCalls:
    def __init__(
        self, job: Job, run: OpenRun, status: RunStatus, prices: Mapping[str, Price]
    ) -> None:
        self.planned, self.done, self.secrets = run.body.planned, len(status.settled), job.secrets
        self._job, self._run, self._status = job, run, status
        self.forecast = forecast_for(job, run, prices)
        self._models = [(job.endpoint, self.forecast)]
        if judge := job.judge:
            used = map(usage_of, run.judge_replies)
            forecast = Forecast(prices.get(judge.name), judge.to_send, used)
            self._models.append((judge.endpoint, forecast))

    def waiting(self, *, resend_unknown: bool) -> Iterator[QueuedCall[AttemptKey]]:
        held = self._status.held(resend_unknown=resend_unknown)
        for key in self._job.attempts():
            if key not in held:
                judged = self._status.to_judge.get(key)
                yield self._queued(key, judged.entries[0].seq if judged else None)

    def _queued(self, key: AttemptKey, judging: int | None) -> QueuedCall[AttemptKey]:
        failed_before, is_new = key in self._status.failed, judging is None
        return QueuedCall(key, judging, failed_before=failed_before, advances=is_new)

    def appending(self) -> AbstractContextManager[Appender]:
        return self._run.appending()

    def model_for(self, call: QueuedCall[AttemptKey]) -> tuple[Endpoint, Forecast]:
        return self._models[call.to_judge]

    def prompt_for(
        self, call: QueuedCall[AttemptKey], rejected: set[str]
    ) -> tuple[Body, ChatRequest, int]:
        job = self._job
        if call.judging is None:
            return *job.call_for(call.key, rejected | self._status.rejected), self._run.seq
        judged, item = self._run.pending[call.judging], job.items[call.key[0]]
        rubric, values = job.suite.rubric(job.version), job.suite.values(item)
        assert job.judge and rubric and judged.response
        if rubric.role == "grade":
            values["rationale"] = item.rationale or ""
        text = rubric.ask(values, judged.prompt, judged.response)
        scorer = self._run.rules.names[0]
        return *job.judge.call_for(scorer, text, rejected, self.secrets), judged.response_seq

    def record_of(self, call: QueuedCall[AttemptKey], response: Response) -> Body:
        return judge_reply(JudgeResponse, response) if call.to_judge else response

    def follow(
        self, appender: Appender, answered: Iterable[QueuedCall[AttemptKey]]
    ) -> list[QueuedCall[AttemptKey]]:
        self._run.give_verdicts(appender)
        return [
            self._queued(call.key, call.record)
            for call in answered
            if not call.to_judge and call.record in self._run.pending
        ]


class FirstCall(SuiteCalls):
    """One of them, sent alone to learn which settings the model takes. Its reply counts."""

    def waiting(self, *, resend_unknown: bool) -> Iterator[QueuedCall[AttemptKey]]:
        calls = super().waiting(resend_unknown=resend_unknown)
        return islice((call for call in calls if not call.to_judge), 1)

    def follow(
        self, appender: Appender, answered: Iterable[QueuedCall[AttemptKey]]
    ) -> list[QueuedCall[AttemptKey]]:
        super().follow(appender, answered)
        return []
