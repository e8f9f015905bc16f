"""Send calls to models. One thread writes; a prompt is durable before its call leaves."""

import queue
import signal
import threading
import time
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import KW_ONLY, dataclass
from typing import Generic, Protocol, TypeVar

from msgspec.structs import replace

from ledger._model.bodies import Body, Response
from ledger._model.problems import Problem
from ledger._recording.budget import Budget, Forecast
from ledger._recording.endpoints.endpoint import ChatRequest, Delivery, Endpoint, failed
from ledger._store.drafts import draft
from ledger._store.redact import Redactor
from ledger._store.writer import Appender
from ledger._util.arguments import Progress
from ledger._util.errors import LedgerError
from ledger._util.open_files import with_room_for
from ledger._util.words import excerpt

K = TypeVar("K", bound=Hashable)
# A server may refuse settings one at a time.
_MAX_TRIES = {"wait": 6, "adjust": 9}
_LONGEST_WAIT = 300.0
# So many failures in a row, and something is wrong with every call.
_MAX_FAILURES_IN_A_ROW = 10


@dataclass
class QueuedCall(Generic[K]):
    key: K
    # For a judge's call: the number of a record of the call that it judges.
    judging: int | None
    _: KW_ONLY
    failed_before: bool
    # Whether its reply counts as progress.
    advances: bool = True
    record: int = 0
    request: ChatRequest | None = None
    reserved: float = 0.0

    @property
    def to_judge(self) -> bool:
        return self.judging is not None


class Calls(Protocol[K]):
    """What there is to send, and the records that keep it."""

    planned: int
    secrets: frozenset[str]

    @property
    def done(self) -> int: ...

    def waiting(self, *, resend_unknown: bool) -> Iterable[QueuedCall[K]]: ...

    def appending(self) -> AbstractContextManager[Appender]: ...

    def model_for(self, call: QueuedCall[K], /) -> tuple[Endpoint, Forecast]: ...

    def prompt_for(self, call: QueuedCall[K], rejected: set[str]) -> tuple[Body, ChatRequest, int]:
        """Its record, the request, and the record that it derives from."""

    def record_of(self, call: QueuedCall[K], response: Response) -> Body: ...

    def follow(
        self, appender: Appender, answered: Iterable[QueuedCall[K]], /
    ) -> list[QueuedCall[K]]:
        """Append what follows from these calls' responses, and give the calls that do."""


def response_record(response: Response, secrets: frozenset[str]) -> Response:
    """The response as it can be signed: without credentials, and within the size of a record."""
    Redactor(secrets).response(response)
    bare = replace(response, logprobs=[], extra={})
    for kept in (response, bare):
        with suppress(LedgerError):
            draft(kept)
            return kept
    error = "the reply was too large to keep"
    return replace(bare, text=None, outputs=[], error=error, outcome_unknown=True)


class Runner(Generic[K]):
    def __init__(self, calls: Calls[K], budget: Budget, progress: Progress) -> None:
        self.problems: list[Problem] = []
        self._calls, self._budget, self._progress = calls, budget, progress
        # Each call has a connection, and one more for a moment as it looks up the server's name.
        self._concurrency = with_room_for(budget.limits.concurrency, files_each=2)
        self._waiting: deque[QueuedCall[K]] = deque()
        self._replies: queue.SimpleQueue[tuple[QueuedCall[K], Delivery]] = queue.SimpleQueue()
        # The settings that the model has refused, and those that the judge has.
        self._rejected: tuple[set[str], set[str]] = (set(), set())
        self._tries: Counter[tuple[K, bool, str]] = Counter()
        self._in_flight = self._failures_in_a_row = 0
        self._done = calls.done
        self._not_before = 0.0

    def work(self, *, resend_unknown: bool) -> None:
        # What failed before may always fail, and must not keep the rest from being sent.
        waiting = self._calls.waiting(resend_unknown=resend_unknown)
        self._waiting.extend(sorted(waiting, key=lambda call: call.failed_before))
        arrived: list[tuple[QueuedCall[K], Delivery]] = []
        with self._stopping_on_signals():
            while arrived or self._in_flight or (self._waiting and not self.problems):
                if arrived or self._may_send():
                    self._commit_and_send(arrived)
                    self._progress("Running", self._done, self._calls.planned)
                arrived = self._collect()

    def _stop(self, code: str, message: str) -> None:
        if not self.problems:
            self.problems.append(Problem(code, "unchecked", f"Stopped: {message}"))

    @contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        """The first Ctrl-C lets calls that are paid for finish; the second leaves at once."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def stop(*_: object) -> None:
            self._stop("interrupted", "interrupted; the calls under way were recorded.")
            signal.signal(signal.SIGINT, signal.default_int_handler)
            self._progress("Finishing calls; Ctrl-C again to leave", 0, self._calls.planned + 2)

        before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _may_send(self) -> bool:
        has_room = self._in_flight < self._concurrency and time.monotonic() >= self._not_before
        return bool(self._waiting) and has_room and not self.problems

    def _collect(self) -> list[tuple[QueuedCall[K], Delivery]]:
        arrived = []
        try:
            if self._in_flight or (self._waiting and not self.problems):
                arrived.append(self._replies.get(timeout=0.1))
            while True:
                arrived.append(self._replies.get_nowait())
        except queue.Empty:
            self._in_flight -= len(arrived)
        return arrived

    def _commit_and_send(self, arrived: list[tuple[QueuedCall[K], Delivery]]) -> None:
        leaving = []
        with self._calls.appending() as appender:
            for call, reply in arrived:
                self._record(appender, call, reply)
            self._waiting.extendleft(self._calls.follow(appender, (call for call, _ in arrived)))
            while self._may_send() and (request := self._prepare(appender, self._waiting[0])):
                leaving.append((self._waiting.popleft(), request))
                self._in_flight += 1
        for call, request in leaving:
            endpoint, _ = self._calls.model_for(call)
            threading.Thread(target=self._send, args=(endpoint, call, request), daemon=True).start()

    def _send(self, endpoint: Endpoint, call: QueuedCall[K], request: ChatRequest) -> None:
        started = time.monotonic()
        try:
            reply = endpoint.send(request)
        except BaseException as error:
            reply = Delivery(failed(repr(error), unknown=True), "stop")
        reply.response.seconds = round(time.monotonic() - started, 4)
        self._replies.put((call, reply))

    def _prepare(self, appender: Appender, call: QueuedCall[K]) -> ChatRequest | None:
        """Append the call's prompt, unless a cap forbids the call."""
        prompt, request, of = self._calls.prompt_for(call, self._rejected[call.to_judge])
        call.reserved = self._calls.model_for(call)[1].at_most(request)
        if reached := self._budget.cap_reached(call.reserved):
            # Calls under way may yet cost less than was set aside for them.
            if not self._in_flight:
                self.problems.append(reached)
            return None
        self._budget.set_aside(call.reserved)
        call.record, call.request = appender.append(draft(prompt), of), request
        return request

    def _record(self, appender: Appender, call: QueuedCall[K], reply: Delivery) -> None:
        response = response_record(reply.response, self._calls.secrets)
        appender.append(draft(self._calls.record_of(call, response)), call.record)
        assert call.request
        self._budget.settle(self._calls.model_for(call)[1], call.request, response, call.reserved)
        if response.error is None:
            self._done += call.advances
            self._failures_in_a_row = 0
        else:
            self._after_failure(call, reply)

    def _after_failure(self, call: QueuedCall[K], reply: Delivery) -> None:
        error, judge = excerpt(reply.response.error, 300), call.to_judge
        self._tries[call.key, judge, reply.then] += 1
        tries = self._tries[call.key, judge, reply.then]
        wait = 2.0 ** (tries - 1) if reply.retry_after is None else reply.retry_after
        if tries < _MAX_TRIES.get(reply.then, 0) and wait <= _LONGEST_WAIT:
            self._rejected[judge].update(reply.response.rejected)
            self._waiting.appendleft(call)
            if reply.then == "wait":
                # A rate limit is on the account, so every call waits.
                self._not_before = max(self._not_before, time.monotonic() + wait)
        elif reply.then != "go-on":
            self._stop("provider-refused", f"the provider refuses the calls: {error}")
        elif not call.failed_before:
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= _MAX_FAILURES_IN_A_ROW:
                self._stop(
                    "provider-refused", f"{_MAX_FAILURES_IN_A_ROW} calls in a row failed: {error}"
                )
