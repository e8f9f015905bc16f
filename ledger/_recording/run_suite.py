"""Run a suite on a model, straight into the ledger, and never pay twice."""

import time
from collections.abc import Mapping
from contextlib import suppress

from ledger._analysis.resources import Price
from ledger._model.problems import Problem
from ledger._reading.results import Prices, read_prices
from ledger._reading.strict import strict_failures
from ledger._recording.batch_loss import give_up_if_gone
from ledger._recording.budget import Budget, Limits
from ledger._recording.endpoints.endpoint import Model
from ledger._recording.job import Job, RunOptions
from ledger._recording.ledger import Ledger
from ledger._recording.open_run import OpenRun
from ledger._recording.runner import Runner
from ledger._recording.status import RunReport, RunStatus, close_if_done, fill_report, status_of
from ledger._recording.suite_calls import SuiteCalls, forecast_for
from ledger._store.segments import is_ledger, locate
from ledger._store.writer import transaction
from ledger._util.arguments import PathLike, Progress, no_progress
from ledger._util.errors import LedgerError


def ledger_for(ledger: Ledger | PathLike | None, *, create: bool) -> Ledger | None:
    if isinstance(ledger, Ledger):
        return ledger
    if create and not is_ledger(locate(ledger)):
        try:
            return Ledger.init(ledger)
        except LedgerError as error:
            if error.code != "ledger-exists":  # another process was quicker
                raise
    return Ledger(ledger) if is_ledger(locate(ledger)) else None


def run_suite(
    suite: PathLike,
    model: Model | str,
    options: RunOptions | None = None,
    *,
    ledger: Ledger | PathLike | None = None,
    concurrency: int = 4,
    max_calls: int | None = None,
    max_cost: float | None = None,
    prices: Prices | None = None,
    resend_unknown: bool = False,
    close: bool = False,
    dry_run: bool = False,
    strict: bool = False,
    progress: Progress = no_progress,
) -> RunReport:
    """Start the run, or go on with it; if it is finished, send nothing. Starts a ledger if need be.

    The run closes once every attempt has a reply. Calls that failed for certain are sent again,
    and those whose outcome is unknown only with `resend_unknown`. `close` sends nothing, and ends
    the run as it stands. The caps hold for this one call of the function. With `strict`, a doubt
    fails the report; the run is recorded and closed all the same.
    """
    job = Job(suite, model, options, offline=dry_run or close)
    limits = Limits(concurrency, max_calls, max_cost, read_prices(prices))
    judges = [(job.judge.name, job.judge.to_send)] if job.judge else []
    limits.check([(job.body.model, job.settings), *judges])
    if dry_run:
        report = estimate(job, ledger, limits.prices, resend_unknown=resend_unknown)
        report.problems += strict_failures(report.problems) if strict else []
        return report
    book, budget = ledger_for(ledger, create=not close), Budget(limits)
    if not book or (close and not _found(job, book)):
        raise LedgerError("no-such-run", "There is no run with these options to close.")
    with job.alone(book):
        started = time.monotonic()
        run, new = job.open(book)
        report = RunReport()
        if not run.scored:
            if close or resend_unknown:
                # If the provider cannot say, the batch stays out.
                with suppress(LedgerError):
                    give_up_if_gone(job, run)
            with run.appending():
                status = status_of(run)
            if not close:
                runner = Runner(SuiteCalls(job, run, status, limits.prices), budget, progress)
                runner.work(resend_unknown=resend_unknown)
                report.sent, report.problems = budget.calls, runner.problems
            close_if_done(run, round(time.monotonic() - started, 3) if new else None, force=close)
        if run.scored:
            report.problems = []
        report.problems += budget.warnings()
        fill_report(report, run)
    report.problems += job.warnings
    report.problems += strict_failures(report.problems) if strict else []
    return report


def _found(job: Job, book: Ledger) -> OpenRun | None:
    with transaction(book.path, book._signing_key()) as appender:
        return job.find(book, appender)


def estimate(
    job: Job,
    ledger: Ledger | PathLike | None,
    prices: Mapping[str, Price],
    *,
    resend_unknown: bool,
    batched: bool = False,
) -> RunReport:
    """The report of a dry run."""
    book = ledger_for(ledger, create=False)
    run = _found(job, book) if book else None
    report = fill_report(RunReport(), run) if run else RunReport(planned=job.body.planned)
    if run and run.scored:
        report.problems += job.warnings
        return report
    calls = job.calls_to_make(status_of(run) if run else RunStatus(), resend_unknown=resend_unknown)
    requests = [request for _, request in calls]
    report.problems, report.unsent = [], len(requests)
    sizes = forecast_for(job, run, prices).of_all(requests, batched=batched)
    report.estimated_input_tokens, report.most_output_tokens, report.estimated_cost = sizes
    if job.judge:
        message = (
            "The judge makes up to one more call for each reply, which is not in the estimate."
        )
        report.problems.append(Problem("judge-not-estimated", "warning", message))
    report.problems += job.warnings
    report.not_checked = ["that the model can be reached: nothing was sent"]
    return report
