"""Record the attempts of a researcher's own loop, each one durable before its call returns."""

import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import msgspec

from ledger._problems import LedgerError, excerpt
from ledger.chain import _bodies
from ledger.chain._bodies import MAX_REPEATS, Close, Outcome, Prompt, Response, Scorer
from ledger.chain._catalog import list_runs
from ledger.chain._json import storable
from ledger.chain._keys import SigningKey
from ledger.chain._writer import Appender, draft, transaction
from ledger.running._redact import Redactor, secrets_in_environment
from ledger.running._rules import Planner
from ledger.scoring._calls import Call, Rules, attempt_of, bodies_of, name_attempt
from ledger.scoring._scores import closing_record
from ledger.scoring._tally import Findings, Tally
from ledger.scoring._text import is_answerable

_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")


@dataclass(frozen=True)
class Item:
    """One question. `expected` is text, JSON data, or ESCALATE where no answer is right."""

    id: str
    prompt: Any
    expected: Any
    shape: str | None = field(default=None, kw_only=True)
    tags: Mapping[str, str] = field(default_factory=dict, kw_only=True)


class Run:
    """An open run, from `Ledger.run`. As a context manager it closes, or on an error abandons."""

    def __init__(
        self,
        folder: Path,
        key: SigningKey,
        model: str,
        task: str,
        items: Iterable[Item],
        repeats: int,
        settings: Mapping[str, Any],
        scorer: Scorer,
    ) -> None:
        if type(repeats) is not int or not 1 <= repeats <= MAX_REPEATS:
            raise LedgerError("bad-option", f"repeats must be between 1 and {MAX_REPEATS:,}.")
        if not all(isinstance(name, str) and name.strip() for name in (model, task)):
            raise LedgerError("bad-option", "A run needs the names of its model and its task.")
        self._folder, self._key, self._repeats = folder, key, range(1, repeats + 1)
        self._prompts = _prompts_of(items)
        self._answered: set[tuple[str, int]] = set()
        self._lock = threading.RLock()
        self._closed = False
        planner = Planner()
        for prompt in self._prompts.values():
            planner.add(prompt.item, self._repeats, is_answerable(prompt.expected), prompt.tags)
        redactor = Redactor(secrets_in_environment())
        cleaned = redactor.settings(_storable(dict(settings), "The settings"), "settings")
        model = redactor.settings(model, "model")
        body = _bodies.Run(
            model, task, [scorer], planner.attempts, cleaned, redacted=redactor.take_places()
        )
        self._secrets = redactor.secrets
        self._rules = Rules(body)
        with transaction(folder, key) as appender:
            self._seq = appender.append(draft(body))
            self._tally = Tally(self.id, self._seq, body, Findings())
            for plan in planner.records():
                appender.append(draft(plan), self._seq)
                self._tally.add_plan(plan, None)
        self._size = appender.size

    @property
    def id(self) -> str:
        """The run's name in reports: the number of the record that opened it."""
        return str(self._seq)

    def record(
        self,
        item: Item | str,
        response: str | None = None,
        *,
        repeat: int = 1,
        error: str | BaseException | None = None,
        finish_reason: str | None = None,
        model: str | None = None,
        confidence: float | None = None,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        cost: float | None = None,
        seconds: float | None = None,
    ) -> Outcome:
        """Sign one call and its verdict, and return the outcome. Safe to call from threads.

        After an `error` the attempt may be recorded again; after a response it may not.
        `model` is the model that answered, where the provider names it.
        """
        item_id = item.id if isinstance(item, Item) else item
        name = name_attempt(item_id, repeat)
        if item_id not in self._prompts or type(repeat) is not int or repeat not in self._repeats:
            raise LedgerError("unplanned-attempt", f"{name} is not in the run's plan.")
        prompt = msgspec.structs.replace(self._prompts[item_id], repeat=repeat)
        if isinstance(item, Item) and _prompt_of(item) != self._prompts[item_id]:
            raise LedgerError("plan-mismatch", f"{name} differs from the item that was planned.")
        fields = {
            "text": _as_stored(response),
            "error": _describe(error) if isinstance(error, BaseException) else error,
            "finish_reason": finish_reason,
            "model": model,
            "confidence": confidence,
            "input_tokens": input_tokens,
            "output_tokens": output_tokens,
            "cost": cost,
            "seconds": seconds,
        }
        try:
            plain = {
                k: v if isinstance(v, float) and v != v else storable(v) for k, v in fields.items()
            }
            call = Call(prompt, msgspec.convert(plain, Response))
        except (ValueError, msgspec.ValidationError) as problem:
            raise LedgerError("bad-response", f"{name} cannot be recorded: {problem}.") from None
        Redactor(self._secrets).call(call.prompt, call.response)
        return self._append_call(call, name)

    def _append_call(self, call: Call, name: str) -> Outcome:
        derived = self._rules.derive(call)
        try:
            drafts = [(draft(body), parent) for body, parent in bodies_of(call, derived)]
        except LedgerError as error:
            raise LedgerError(error.code, f"{name} cannot be recorded: {error}.") from None
        attempt = (call.prompt.item, call.prompt.repeat)
        with self._lock:
            if attempt in self._answered:
                message = f"{name} already has a response, and the first one always counts."
                raise LedgerError("second-response", message)
            with self._appending() as appender:
                first = appender.size
                for record, parent in drafts:
                    appender.append(record, self._seq if parent < 0 else first + parent)
            if call.response.error is None:
                self._answered.add(attempt)
            place = (self._seq, first, first + 1, appender.size - 1)
            self._tally.add_attempt(attempt_of(call, derived, place))
        return derived[0].result.outcome

    def close(self) -> None:
        """Sign the run's counts and scores. Planned attempts that were not made are `missing`."""
        with self._lock:
            self._end(closing_record(self._tally))

    def abandon(self, reason: str) -> None:
        """End the run without scores. The reason is shown wherever the run is."""
        with self._lock:
            self._end(abandonment(reason, Redactor(self._secrets)))

    def _end(self, close: Close) -> None:
        with self._appending() as appender:
            appender.append(draft(close), self._seq)
        self._closed = True

    @contextmanager
    def _appending(self) -> Iterator[Appender]:
        if self._closed:
            raise LedgerError("run-closed", f"Run {self.id} is closed.")
        with transaction(self._folder, self._key) as appender:
            if appender.size != self._size:  # another writer has been here, and may have ended it
                require_open(appender, self._seq)
            yield appender
        self._size = appender.size

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._closed:
            return
        if error is None:
            self.close()
            return
        try:
            self.abandon(f"stopped by {_describe(error)[:500]}")
        except (LedgerError, OSError) as failure:
            error.add_note(f"Run {self.id} was left open: {failure}")


def require_open(appender: Appender, seq: int) -> None:
    listed = list_runs(appender.folder, appender.tip).get(seq)
    if listed is None:
        raise LedgerError("no-such-run", f"Record {seq} does not open a run.")
    if listed.state != "open":
        raise LedgerError("run-closed", f"Run {seq} is already {listed.state}.")


def abandonment(reason: str, redactor: Redactor) -> Close:
    if not reason.strip():
        raise LedgerError("bad-option", "Abandoning a run needs a reason.")
    return Close("abandoned", redactor.settings(reason, "reason"))


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__


def _as_stored(text: Any) -> Any:
    """JSON reads two adjacent surrogates back as one character, so parse them as that."""
    if isinstance(text, str) and not text.isascii() and _SURROGATE_PAIR.search(text):
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return text


def _storable(value: Any, what: str) -> Any:
    try:
        return storable(value)
    except ValueError as error:
        raise LedgerError("bad-item", f"{what} cannot be stored: {error}.") from None


def _prompt_of(item: Item) -> Prompt:
    name = f"Item {excerpt(item.id)}"
    tags = {**item.tags, **({} if item.shape is None else {"shape": item.shape})}
    if not all(isinstance(text, str) and text for text in (item.id, *tags, *tags.values())):
        raise LedgerError("bad-item", f"{name} needs non-empty text for its id, shape and tags.")
    expected = item.expected
    if (
        expected is None
        or expected != expected
        or (isinstance(expected, str) and not expected.strip())
    ):
        message = f"{name} has no expected answer. Use ESCALATE if it cannot be answered."
        raise LedgerError("bad-item", message)
    tags = _storable(dict(sorted(tags.items())), name)
    return Prompt(
        str(item.id), 1, _storable(item.prompt, name), _storable(expected, name), tags=tags
    )


def _prompts_of(items: Iterable[Item]) -> dict[str, Prompt]:
    prompts: dict[str, Prompt] = {}
    for item in items:
        if not isinstance(item, Item):
            raise LedgerError("bad-item", f"{excerpt(item)} is not a ledger.Item.")
        prompt = _prompt_of(item)
        if prompts.setdefault(prompt.item, prompt) is not prompt:
            raise LedgerError("bad-item", f"Two items have the id {excerpt(item.id)}.")
    if not prompts:
        raise LedgerError("bad-item", "A run needs at least one item.")
    return prompts
