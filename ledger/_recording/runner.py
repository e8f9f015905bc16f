"""Send calls to models. One thread writes; a prompt is durable before its call leaves."""

import queue
import signal
import threading
import time
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, Protocol, TypeVar

from ledger._analysis.resources import Price, cost_of
from ledger._model.bodies import Body, Response
from ledger._model.problems import Problem
from ledger._model.values import encode
from ledger._recording.endpoints.endpoint import ChatRequest, Delivery, Endpoint, failed
from ledger._store.drafts import draft
from ledger._store.redact import Redactor
from ledger._store.writer import Appender
from ledger._util.arguments import Progress
from ledger._util.errors import LedgerError
from ledger._util.open_files import with_room_for
from ledger._util.words import excerpt

K = TypeVar("K", bound=Hashable)
_MAX_TRIES = 6
_LONGEST_WAIT = 300.0
# So many failures in a row, and something is wrong with every call.
_MAX_FAILURES_IN_A_ROW = 10
# Low for most tokenisers, so that estimates come out high.
_BYTES_A_TOKEN = 3


@dataclass(frozen=True)
class Limits:
    """They hold for one command, and do not change which run it is."""

    concurrency: int
    max_calls: int | None
    max_cost: float | None
    prices: Mapping[str, Price]

    def check(self, models: Iterable[tuple[str, Mapping[str, Any]]]) -> None:
        """`models` are the names and settings of those that will be called."""
        caps = [cap for cap in (self.max_calls, self.max_cost) if cap is not None]
        if not 1 <= self.concurrency <= 256 or not all(cap >= 0 for cap in caps):
            raise LedgerError("bad-option", "Concurrency is 1 to 256, and a cap is 0 or more.")
        for name, settings in models if self.max_cost is not None else ():
            is_capped = settings.keys() & {"max_tokens", "max_completion_tokens"}
            if name not in self.prices or not is_capped:
                message = (
                    f"A cap on cost needs --prices with {excerpt(name)}, and its max_tokens set."
                )
                raise LedgerError("bad-option", message)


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

    def model_for(self, call: QueuedCall[K], /) -> tuple[str, Endpoint]: ...

    def prompt_for(self, call: QueuedCall[K], rejected: set[str]) -> tuple[Body, ChatRequest, int]:
        """Its record, the request, and the record that it derives from."""

    def record_of(self, call: QueuedCall[K], response: Response) -> Body: ...

    def follow(
        self, appender: Appender, answered: Iterable[QueuedCall[K]], /
    ) -> list[QueuedCall[K]]:
        """Append what follows from these calls' responses, and give the calls that do."""


def estimate(
    requests: Iterable[ChatRequest], price: Price | None
) -> tuple[int, int | None, float | None]:
    """Roughly the input tokens of them all, and the most that could be generated and paid."""
    sizes = list(map(token_estimate, requests))
    given = sum(given for given, _ in sizes)
    if any(most is None for _, most in sizes):
        return given, None, None
    output = sum(most or 0 for _, most in sizes)
    return given, output, price.of(given, output) if price else None


def token_estimate(request: ChatRequest) -> tuple[int, int | None]:
    """Roughly the input, and the most output."""
    most = request.settings.get("max_tokens", request.settings.get("max_completion_tokens"))
    return len(encode(request.messages)) // _BYTES_A_TOKEN + 1, most if type(most) is int else None


def response_record(response: Response, secrets: frozenset[str]) -> Response:
    """The response as it can be signed: without credentials, and within the size of a record."""
    Redactor(secrets).response(response)
    try:
        draft(response)
    except LedgerError as error:
        return failed(f"the reply was too large to keep: {error}", unknown=True)
    return response


class Runner(Generic[K]):
    def __init__(self, calls: Calls[K], limits: Limits, progress: Progress) -> None:
        self.sent = 0
        self.problems: list[Problem] = []
        self._calls, self._limits, self._progress = calls, limits, progress
        # The model and the judge each keep a connection for every call that was under way.
        self._concurrency = with_room_for(limits.concurrency, files_each=2)
        self._waiting: deque[QueuedCall[K]] = deque()
        self._replies: queue.SimpleQueue[tuple[QueuedCall[K], Delivery]] = queue.SimpleQueue()
        # The settings that the model has refused, and those that the judge has.
        self._rejected: tuple[set[str], set[str]] = (set(), set())
        self._tries: Counter[tuple[K, bool]] = Counter()
        self._in_flight = self._failures_in_a_row = 0
        self._done = calls.done
        self._spent = self._not_before = 0.0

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
                self.sent += 1
        for call, request in leaving:
            _, endpoint = self._calls.model_for(call)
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
        if self._limits.max_calls is not None and self.sent >= self._limits.max_calls:
            self._stop("call-cap", f"the cap of {self._limits.max_calls:,} calls was reached.")
            return None
        price, (given, most) = self._price(call), token_estimate(request)
        call.reserved = price.of(given, most or 0) if price else 0.0
        if (
            self._limits.max_cost is not None
            and self._spent + call.reserved > self._limits.max_cost
        ):
            # Calls under way may yet cost less than was set aside for them.
            if not self._in_flight:
                self._stop(
                    "cost-cap", f"another call could pass the cap; {self._spent:.4g} is spent."
                )
            return None
        self._spent += call.reserved
        call.record = appender.append(draft(prompt), of)
        return request

    def _price(self, call: QueuedCall[K]) -> Price | None:
        return self._limits.prices.get(self._calls.model_for(call)[0])

    def _record(self, appender: Appender, call: QueuedCall[K], reply: Delivery) -> None:
        response = response_record(reply.response, self._calls.secrets)
        appender.append(draft(self._calls.record_of(call, response)), call.record)
        cost = cost_of(response, self._price(call))
        self._spent += 0.0 if cost is None else cost - call.reserved
        if response.error is None:
            self._done += call.advances
            self._failures_in_a_row = 0
        else:
            self._after_failure(call, reply)

    def _after_failure(self, call: QueuedCall[K], reply: Delivery) -> None:
        error, judge = excerpt(reply.response.error, 300), call.to_judge
        self._tries[call.key, judge] += 1
        tries = self._tries[call.key, judge]
        wait = 2.0 ** (tries - 1) if reply.retry_after is None else reply.retry_after
        if reply.then in ("wait", "adjust") and tries < _MAX_TRIES and wait <= _LONGEST_WAIT:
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
