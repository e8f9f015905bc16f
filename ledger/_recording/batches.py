"""Send a run's calls as a provider's batch, and collect the results in another process.

The intent is durable before the batch leaves, so a kill at any moment cannot cause a second one.
"""

import os
import time
from itertools import islice
from typing import cast

from msgspec.structs import replace

from ledger._model.bodies import Batch, Prompt, Response
from ledger._model.problems import Problem
from ledger._model.values import encode
from ledger._reading.results import Prices, read_prices
from ledger._recording.batch_loss import give_up_if_gone, note
from ledger._recording.batch_size import MAX_BYTES, next_size
from ledger._recording.budget import Budget, Forecast, Limits, input_estimate
from ledger._recording.connecting import connect
from ledger._recording.endpoints.endpoint import (
    BatchError,
    Batches,
    ChatRequest,
    Model,
    ResultsGoneError,
    failed,
    unpaid,
)
from ledger._recording.job import Job, RunOptions, sole_worker
from ledger._recording.ledger import Ledger, as_ledger
from ledger._recording.open_run import OpenRun
from ledger._recording.run_suite import estimate, ledger_for
from ledger._recording.runner import Runner, response_record
from ledger._recording.setting_aside import number_of
from ledger._recording.status import RunReport, close_if_done, fill_report, status_of
from ledger._recording.suite_calls import FirstCall
from ledger._store.catalog import list_runs
from ledger._store.drafts import draft
from ledger._store.redact import REDACTED, Redactor, secrets_in_environment
from ledger._store.writer import transaction
from ledger._util.arguments import PathLike, no_progress
from ledger._util.errors import LedgerError
from ledger._util.words import excerpt

# A batch with fewer calls is its own trial of the settings.
_WORTH_A_TRIAL = 5
_INVALID = ("HTTP 400", "HTTP 404", "HTTP 422")
_GIVING_UP = (
    "`ledger submit --resend-unknown` sends its calls again, and `ledger run --close` finishes "
    "without them. Both take the run's options."
)


def submit(
    suite: PathLike,
    model: Model | str,
    options: RunOptions | None = None,
    *,
    ledger: Ledger | PathLike | None = None,
    resend_unknown: bool = False,
    max_calls: int | None = None,
    max_cost: float | None = None,
    prices: Prices | None = None,
    dry_run: bool = False,
) -> RunReport:
    """Send what `run_suite` would send as one batch. Refused while the run has a batch out.

    Before a run's first batch, one call goes alone, to learn which settings the model refuses.
    With `resend_unknown`, a batch is given up if the provider has lost it or its results.
    The batch holds as many calls as the caps allow, each at its worst case and the batch price.
    """
    job = Job(suite, model, options, offline=dry_run)
    if job.endpoint.provider == "python":
        raise LedgerError("bad-option", "A Python function has no batch API. Use `ledger run`.")
    budget = Budget(Limits(1, max_calls, max_cost, read_prices(prices)))
    budget.limits.check([(job.body.model, job.settings)])
    if dry_run:
        return estimate(
            job, ledger, budget.limits.prices, resend_unknown=resend_unknown, batched=True
        )
    book = ledger_for(ledger, create=True)
    assert book
    with job.alone(book):
        run, _ = job.open(book)
        if run.scored:
            return fill_report(RunReport(), run)
        if resend_unknown:
            give_up_if_gone(job, run)
        _require_none_out(run)
        first = FirstCall(job, run, status_of(run), budget.limits.prices)
        report = RunReport(problems=_try_settings(job, run, first, budget))
        report.sent, is_out = budget.calls, False
        if not report.problems:
            batch, requests, reached = _record_intent(
                job, run, first.forecast, budget, resend_unknown=resend_unknown
            )
            if not requests:
                close_if_done(run, None)
            elif refusal := _send(job, run, batch, requests):
                reached = refusal
            else:
                report.sent, is_out = budget.calls, True
            report.problems = [reached] if reached else []
        report.problems += budget.warnings()
        fill_report(report, run)
    if is_out:
        # What was asked for is done; that results are still to come is no shortfall.
        report.problems = [replace(problem, severity="warning") for problem in report.problems]
    report.problems += job.warnings
    return report


def _require_none_out(run: OpenRun) -> None:
    with run.appending():
        out = status_of(run).batch
    if out is None:
        return
    batch = out[0]
    state = f"is already submitted, as batch {batch.id}" if batch.id else "may already be submitted"
    message = (
        f"Run {run.seq} {state}. Use `ledger collect`. Only if the provider has lost the batch "
        "or its results does --resend-unknown send it again."
    )
    raise LedgerError("already-submitted", message)


def _try_settings(job: Job, run: OpenRun, first: FirstCall, budget: Budget) -> list[Problem]:
    """Send one call alone, unless one has been answered. Returns why no batch should follow."""
    status = status_of(run)
    calls = list(islice(job.calls_to_make(status, resend_unknown=False), _WORTH_A_TRIAL))
    is_due = len(calls) >= _WORTH_A_TRIAL or status.rejected
    if not is_due or status.settled or status.to_judge or _direct_failure(run):
        return []
    runner = Runner(first, budget, no_progress)
    runner.work(resend_unknown=False)
    run.refresh()
    if error := _direct_failure(run):
        message = f"No batch was sent, since a first call alone failed: {excerpt(error, 300)}"
        advice = "If the fault lies with that one call, repeat the command: it sends the batch."
        return [Problem("batch-not-accepted", "unchecked", message, advice=advice)]
    # Limits on direct calls say nothing of batches.
    return [problem for problem in runner.problems if problem.code != "provider-refused"]


def _direct_failure(run: OpenRun) -> str | None:
    """The last refusal of a call outside any batch, if sending it again would change nothing."""
    errors = (
        response.error or ""
        for response in reversed(run.errors.values())
        if response.seconds is not None and not response.rejected
    )
    return next((error for error in errors if error.startswith(_INVALID)), None)


def _record_intent(
    job: Job, run: OpenRun, forecast: Forecast, budget: Budget, *, resend_unknown: bool
) -> tuple[Batch, dict[str, ChatRequest], Problem | None]:
    """Also the cap that keeps the batch from holding more, if one does."""
    with run.appending() as appender:
        calls: list[tuple[Prompt, ChatRequest]] = []
        most, size, tokens, reached = next_size(run), 0, 0, None
        for prompt, request in job.calls_to_make(status_of(run), resend_unknown=resend_unknown):
            tokens += input_estimate(request)
            if calls and (
                len(calls) >= most.calls or size >= MAX_BYTES or tokens > most.input_tokens
            ):
                break
            if reached := budget.cap_reached(cost := forecast.at_most(request, batched=True)):
                break
            budget.set_aside(cost)
            calls.append((prompt, request))
            size += len(encode(request))
        batch = Batch(os.urandom(12).hex(), "sending", len(calls), int(time.time()))
        if calls:
            appender.append(draft(batch), run.seq)
        requests = {
            f"{batch.token}-{appender.append(draft(prompt), run.seq)}": request
            for prompt, request in calls
        }
    return batch, requests, reached


def _send(job: Job, run: OpenRun, batch: Batch, requests: dict[str, ChatRequest]) -> Problem | None:
    try:
        name = cast(Batches, job.endpoint).submit(batch.token, requests)
    except BatchError as error:
        cause = Redactor(job.secrets).settings(str(error), "error")
        if error.unknown:
            run.refresh()
        else:
            refused = unpaid(f"the batch was refused: {cause}")
            _settle(run, replace(batch, state="refused"), {}, refused)
        outcome = "may or may not have been taken" if error.unknown else "was refused"
        return Problem(
            "batch-not-accepted", "unchecked", f"The batch {outcome}: {excerpt(cause, 300)}"
        )
    note(run, replace(batch, state="accepted", id=name))
    return None


def _settle(run: OpenRun, batch: Batch, results: dict[str, Response], otherwise: Response) -> None:
    """Give each of the batch's prompts its response, in one commit that ends the batch."""
    with run.appending() as appender:
        out = status_of(run).batch
        for seq in out[1] if out else ():
            if seq in run.pending and run.pending[seq].response is None:
                appender.append(draft(results.get(f"{batch.token}-{seq}", otherwise)), seq)
        appender.append(draft(batch), run.seq)
    close_if_done(run, None)


def collect(
    run: str | int | None = None,
    *,
    ledger: Ledger | PathLike | None = None,
    base_url: str | None = None,
    api_key_env: str | None = None,
    timeout: float = 600,
) -> RunReport:
    """Record the results of the batch that is out, if it has ended. `run` chooses among several.

    `timeout` is for each request to the provider, a whole download included.
    """
    book = as_ledger(ledger)
    opened = _run_to_collect(book, run)
    with sole_worker(book, opened.body.fingerprint):
        opened.refresh()
        out, where = status_of(opened).batch, opened.body.endpoint
        if opened.scored or not out or not where:
            return fill_report(RunReport(), opened)
        url = base_url or where.base_url
        if REDACTED in (url or ""):
            raise LedgerError(
                "bad-option", "The run's address held a credential. Give it with --base-url."
            )
        model = Model(
            opened.body.model,
            provider=where.provider,
            base_url=url,
            api_key_env=api_key_env,
            timeout=timeout,
        )
        endpoint = connect(model)
        redactor = Redactor(endpoint.secrets | secrets_in_environment())
        redactor.learn(url)
        try:
            waiting = _collect(opened, *out, cast(Batches, endpoint), frozenset(redactor.secrets))
        except ResultsGoneError as error:
            waiting = f"The provider says that {error}. They were paid for. {_GIVING_UP}"
        except BatchError as error:
            cause = redactor.settings(str(error), "error")
            waiting = f"The provider could not be asked: {excerpt(cause, 300)}"
            if error.status in (404, 410):
                waiting += f" Is this the key that sent it? If the batch is gone, {_GIVING_UP}"
        problems = [Problem("batch-not-collected", "unchecked", waiting)] if waiting else []
        report = fill_report(RunReport(problems=problems), opened)
    if waiting and _GIVING_UP in waiting:
        # Collecting again is not the way on.
        report.problems = [own for own in report.problems if own.code != "batch-out"]
    return report


def _run_to_collect(book: Ledger, name: str | int | None) -> OpenRun:
    key = book._signing_key()
    name = None if name is None else number_of(book, name)
    with transaction(book.path, key) as appender:
        listed = list_runs(book.path, appender.tip)
        own = [
            seq
            for seq, run in listed.items()
            if run.fingerprint and not run.source and run.state != "abandoned"
        ]
        wanted = [
            seq
            for seq in own
            if (listed[seq].state == "open" if name is None else str(seq) == str(name))
        ]
        runs = [
            OpenRun.resume(appender, key, seq)
            for seq in wanted or (own[-1:] if name is None else [])
        ]
    out = [run for run in runs if status_of(run).batch] or [run for run in runs if run.batches][-1:]
    if len(out) != 1:
        several = f"Name one of the runs {', '.join(str(run.seq) for run in out)}."
        raise LedgerError(
            "no-such-run", several if out else "No such run was submitted as a batch."
        )
    return out[0]


def _collect(
    run: OpenRun, batch: Batch, prompts: range, provider: Batches, secrets: frozenset[str]
) -> str | None:
    """Returns why nothing was recorded, if nothing was."""
    candidates = (
        [batch.id] if batch.id else provider.find(batch.token, batch.prompts, batch.sent_at)
    )
    if not candidates:
        return f"The provider lists no such batch. {_GIVING_UP}"
    states = [provider.state(name) for name in candidates]
    state = next((state for state in states if not state.ended), states[0])
    if not state.ended:
        return f"Batch {state.id} is {state.status}."
    results: dict[str, Response] = {}
    sent = (run.pending[seq].prompt.settings for seq in prompts if seq in run.pending)
    settings = next(sent, None)
    for name, response in provider.results(state.id, settings or run.body.settings):
        response.batched = True
        # If a provider repeats a result, the first successful one counts.
        if name.startswith(batch.token) and (
            name not in results or results[name].error is not None
        ):
            results[name] = response_record(response, secrets)
    if not (batch.id or results or state.not_run):
        return f"Batch {state.id} turned out to be another's. Collect again."
    cause = Redactor(secrets).settings(state.not_run or "the batch has no result for it", "error")
    # Only of a batch that never began is it sure that an absent result cost nothing.
    is_free = state.status == "failed"
    otherwise = unpaid(cause) if is_free else failed(cause, unknown=not state.not_run)
    _settle(run, replace(batch, state="collected", id=state.id), results, otherwise)
    return None
