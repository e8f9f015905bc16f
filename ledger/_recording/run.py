"""Record the attempts of a researcher's own loop, each one durable before its call returns."""

import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import msgspec

from ledger._formats.tables import cells
from ledger._model import bodies
from ledger._model.bodies import MAX_REPEATS, Close, Outcome, Prompt, Response
from ledger._model.plans import Planner
from ledger._model.storable import storable
from ledger._recording.grading import Grading, redact_judge
from ledger._recording.items import Item, by_id, prompt_of
from ledger._recording.open_run import OpenRun
from ledger._recording.resuming import Wanted, claim, release, resumed, salts_of, stop_reason
from ledger._recording.salts import Salts
from ledger._scoring.calls import Call, name_attempt
from ledger._scoring.text import is_answerable
from ledger._scoring.to_record import closing_record
from ledger._store.catalog import list_runs
from ledger._store.drafts import draft
from ledger._store.locks import log
from ledger._store.redact import Redactor, secrets_in_environment
from ledger._store.signing import SigningKey
from ledger._store.writer import Appender, transaction
from ledger._util.errors import LedgerError, explained
from ledger._util.scalars import is_nan, measure, scalar, text_or_none, whole
from ledger._util.words import count, excerpt

_GO_ON = (
    "All that it recorded is kept. To go on, open it with the same arguments and resume=True, "
    "and loop: for item, repeat in run.remaining()"
)


class Run:
    """An open run, from `Ledger.run`. As a context manager it closes, or on an error abandons.

    One that was opened with `resume` instead stays open for as long as attempts remain.
    """

    def __init__(
        self,
        folder: Path,
        key: SigningKey,
        model: str,
        task: str,
        items: Iterable[Item],
        repeats: int,
        settings: Mapping[str, Any],
        grading: Grading,
        resume: bool = False,
    ) -> None:
        repeats = whole(repeats)
        if type(repeats) is not int or not 1 <= repeats <= MAX_REPEATS:
            raise LedgerError("bad-option", f"repeats must be between 1 and {MAX_REPEATS:,}.")
        if not all(isinstance(name, str) and name.strip() for name in (model, task)):
            raise LedgerError("bad-option", "A run needs the names of its model and its task.")
        self._repeats = range(1, repeats + 1)
        self._items = by_id(items)
        prompts = {name: prompt for name, (_, prompt) in self._items.items()}
        redactor = Redactor(secrets_in_environment())
        # Named as in a run of a suite, unless the settings already describe it.
        judged = {"judge": {"model": grading.judge}} if grading.judge else {}
        cleaned = redactor.settings(_storable(judged | dict(settings), "The settings"), "settings")
        model = Redactor().settings(_storable(model, "The model"), "model")
        body = bodies.Run(model, storable(task), [grading.scorer], 0, cleaned)
        body.redacted = redactor.take_places()
        self._grading = grading
        # The signals that have come as a bare number out of 100.
        self._in_percent: set[str] = set()
        self._secrets = frozenset(redactor.secrets)
        body.planned = len(self._items) * repeats
        self._resumable, self._was_stopped = resume, False
        with transaction(folder, key) as appender:
            found = resume and resumed(appender, key, Wanted(body, prompts, self._redacted))
            # How long a resumed run took is not known.
            self._started = None if found else time.monotonic()
            if found:
                self._run, self._salts = found, salts_of(found, key)
            else:
                self._salts, planner = Salts(key, appender.size), Planner()
                for prompt in prompts.values():
                    commitment = self._salts.commitment(self._redacted(prompt))
                    answerable = is_answerable(prompt.expected)
                    planner.add(prompt.item, self._repeats, answerable, prompt.tags, commitment)
                self._run = OpenRun.start(appender, key, body, planner.records())
            self._closed = self._run.scored is not None
            self._claim = None if self._closed else claim(folder, self._run.seq)

    def _redacted(self, prompt: Prompt) -> Prompt:
        """By itself, so that what an error reveals cannot make it differ from the planned one."""
        Redactor(self._secrets).prompt(copy := msgspec.structs.replace(prompt))
        return copy

    @property
    def id(self) -> str:
        """The run's name in reports: the number of the record that opened it."""
        return str(self._run.seq)

    def remaining(self) -> list[tuple[Item, int]]:
        """Each item and repeat that has no reply yet, those after an error included.

        A finished run has none.
        """
        self._run.refresh()
        if self._run.scored and self._run.scored.summary.state == "finished":
            return []
        return [
            (item, repeat)
            for repeat in self._repeats
            for name, (item, _) in self._items.items()
            if not self._run.tally.is_settled(name, repeat)
        ]

    def record(
        self,
        item: Item | str,
        response: str | None = None,
        *,
        repeat: int = 1,
        error: str | BaseException | None = None,
        finish_reason: str | None = None,
        model: str | None = None,
        confidence: float | str | None = None,
        token_confidence: float | str | None = None,
        judge_confidence: float | str | None = None,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        cost: float | None = None,
        seconds: float | None = None,
        judge_prompt: Any = None,
        judge_reply: str | None = None,
        judge_finish_reason: str | None = None,
        grade: Any = None,
    ) -> Outcome:
        """Sign one call and its verdict, and return the outcome. Safe to call from threads.

        After an `error` without a response, the attempt may be recorded again.
        `model` is the model that answered, where the provider names it.
        A confidence is from 0 to 1, or a percentage: "80%", or a number above 10.
        A run with a judge takes its prompt and raw reply; one with only grades takes a `grade`.
        """
        if self._was_stopped:
            raise LedgerError("run-closed", f"Run {self.id} is already abandoned. {_GO_ON}")
        item_id, repeat = whole(item.id if isinstance(item, Item) else item), whole(repeat)
        item_id = str(item_id) if type(item_id) is int else item_id
        name = name_attempt(item_id, repeat)
        is_named = isinstance(item_id, str) and type(repeat) is int
        if not (is_named and item_id in self._items and repeat in self._repeats):
            raise LedgerError("unplanned-attempt", f"{name} is not in the run's plan.")
        planned = self._items[item_id][1]
        prompt = msgspec.structs.replace(planned, repeat=repeat)
        if not self._salts:
            prompt.accepted = []  # the first release began this run
        if isinstance(item, Item) and prompt_of(item) != planned:
            raise LedgerError("plan-mismatch", f"{name} differs from the item that was planned.")
        error = _describe(error) if isinstance(error, BaseException) else text_or_none(error)
        texts = {
            # Without an error, NaN may be a reply such as "NA", as a data frame has read it.
            "text": text_or_none(response) if error else response,
            "error": error or None,
            "finish_reason": text_or_none(finish_reason),
            "model": text_or_none(model),
        }
        numbers = {
            "confidence": confidence,
            "token_confidence": token_confidence,
            "judge_confidence": judge_confidence,
            "input_tokens": input_tokens,
            "output_tokens": output_tokens,
            "cost": cost,
            "seconds": seconds,
        }
        with explained("bad-response", f"{name} cannot be recorded", msgspec.ValidationError):
            if is_nan(scalar(texts["text"])):
                raise ValueError("its response is NaN. Give its text, or the call's error")
            plain = storable(texts) | {
                field: storable(measure(value, field, is_count=field.endswith("_tokens")))
                for field, value in numbers.items()
            }
            percentages = {signal for signal in cells.CONFIDENCES if _is_percent(plain[signal])}
            plain |= {
                signal: self._probability(plain[signal], signal) for signal in cells.CONFIDENCES
            }
            evidence = self._grading.evidence(judge_prompt, judge_reply, judge_finish_reason, grade)
            call = Call(prompt, msgspec.convert(plain, Response), evidence)
            if evidence and call.response.error and not (call.response.text or "").strip():
                raise ValueError("a call that failed without a reply has nothing to grade")
        call.prompt = self._redacted(prompt)
        if self._salts:
            call.prompt = self._salts.salted(call.prompt)
        Redactor(self._secrets).response(call.response)
        for given in evidence.values():
            redact_judge(given, Redactor(self._secrets))
        derived = self._run.rules.derive(call)
        with self._run.appending() as appender:
            if self._run.tally.is_settled(prompt.item, repeat):
                message = f"{name} already has a response, and the first one always counts."
                raise LedgerError("second-response", message)
            try:
                self._run.append(appender, call, derived)
            except LedgerError as refusal:
                raise LedgerError(refusal.code, f"{name} cannot be recorded: {refusal}.") from None
        self._in_percent |= percentages
        return derived[0].result.outcome

    def _probability(self, value: Any, signal: str) -> Any:
        """What is no confidence in any scale is left for the record's type to refuse."""
        number = cells.bare_number(value)
        if 0 < number <= 1 and signal in self._in_percent:
            raise ValueError(
                f"its {signal} is {excerpt(value)}, and an earlier one was out of 100. "
                'Write a percentage as text, such as "1%"'
            )
        if isinstance(value, str) or number > 1:
            return cells.confidence(value, signal, percent=_is_percent(value))
        return value

    def close(self) -> None:
        """Sign the run's counts and scores. Planned attempts that were not made are `missing`."""
        seconds = self._started and round(time.monotonic() - self._started, 3)
        with self._run.appending() as appender:
            appender.append(draft(closing_record(self._run.tally, seconds=seconds)), self._run.seq)
        self._let_go(closed=True)

    def abandon(self, reason: str) -> None:
        """End the run without scores. The reason is shown wherever the run is."""
        close = abandonment(reason, Redactor(self._secrets))
        with self._run.appending() as appender:
            appender.append(draft(close), self._run.seq)
        self._let_go(closed=True)

    def _let_go(self, *, closed: bool) -> None:
        release(self._claim, closed=closed)
        self._claim, self._closed = None, closed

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
        try:
            if error is not None:
                self._stop(error)
            elif self._resumable and (left := len(self.remaining())):
                log.warning(
                    "Run %s stays open, with %s remaining. Repeat the loop to go on, or call "
                    "run.close() to finish without them.",
                    self.id,
                    count(left, "attempt"),
                )
            else:
                self.close()
        finally:
            self._let_go(closed=self._closed)

    def _stop(self, error: BaseException) -> None:
        if not self._resumable:
            try:
                self.abandon(stop_reason(_describe(error)))
                self._was_stopped = True
            except (LedgerError, OSError) as failure:
                if isinstance(failure, LedgerError) and failure.code == "run-closed":
                    return
                error.add_note(f"Run {self.id} was left open: {failure}")
        advice = (
            f"Run {self.id} {'was abandoned' if self._was_stopped else 'is still open'}. {_GO_ON}"
        )
        if isinstance(error, SystemExit):
            log.warning("%s", advice)  # it has no traceback to show a note
        else:
            error.add_note(advice)


def require_open(appender: Appender, seq: int) -> None:
    listed = list_runs(appender.folder, appender.tip).get(seq)
    if listed is None:
        raise LedgerError("no-such-run", f"Record {seq} does not open a run.")
    if listed.state != "open":
        how = " To take it out of the rankings, add --withdraw." * (listed.state == "finished")
        raise LedgerError("run-closed", f"Run {seq} is already {listed.state}.{how}")


def abandonment(reason: str, redactor: Redactor) -> Close:
    if not reason.strip():
        raise LedgerError("bad-option", "Abandoning a run needs a reason.")
    return Close("abandoned", redactor.settings(reason, "reason"))


def _is_percent(confidence: Any) -> bool:
    return cells.bare_number(confidence) > cells.TOP_OF_RATINGS


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__


def _storable(value: Any, what: str) -> Any:
    with explained("bad-item", f"{what} cannot be stored"):
        return storable(value)
