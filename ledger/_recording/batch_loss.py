"""Give up a batch that the provider can no longer deliver. Only the user's word starts this."""

from typing import cast

from msgspec.structs import replace

from ledger._model.bodies import Batch
from ledger._recording.endpoints.endpoint import BatchError, Batches, ResultsGoneError
from ledger._recording.job import Job
from ledger._recording.open_run import OpenRun
from ledger._recording.status import status_of
from ledger._store.drafts import draft
from ledger._store.redact import Redactor
from ledger._util.errors import LedgerError
from ledger._util.words import excerpt


def give_up_if_gone(job: Job, run: OpenRun) -> None:
    """Its calls are then of unknown outcome. Raises LedgerError if the provider cannot say."""
    with run.appending():
        out = status_of(run).batch
    if out is None:
        return
    batch, provider = out[0], cast(Batches, job.endpoint)
    try:
        ids = [batch.id] if batch.id else provider.find(batch.token, batch.prompts, batch.sent_at)
        if all(_is_gone(provider, name) for name in ids):
            note(run, replace(batch, state="lost"))
    except BatchError as error:
        cause = excerpt(Redactor(job.secrets).settings(str(error), "error"), 300)
        raise LedgerError("provider-error", f"Cannot ask about the batch: {cause}") from None


def _is_gone(provider: Batches, batch: str) -> bool:
    try:
        if provider.state(batch).ended:
            next(provider.results(batch, {}), None)
    except BatchError as error:
        if isinstance(error, ResultsGoneError) or error.status in (404, 410):
            return True
        raise
    return False


def note(run: OpenRun, batch: Batch) -> None:
    with run.appending() as appender:
        appender.append(draft(batch), run.seq)
    run.refresh()
