"""Finish the run that a killed import left open, so that it reads as if nothing had happened."""

from collections.abc import Iterator
from typing import IO

from msgspec.structs import replace

from ledger._model.bodies import Run
from ledger._model.values import encode
from ledger._reading.stage import StagedRun
from ledger._recording.known import spooled_calls
from ledger._store.catalog import opening_of
from ledger._store.cut_runs import append_rest
from ledger._store.drafts import Draft, draft
from ledger._store.writer import Appender


def finish_run(appender: Appender, seq: int, run: StagedRun, spool: IO[bytes]) -> Run | None:
    """Returns how run `seq` opened. None unless all it has is, byte for byte, how `run` begins."""
    opened = opening_of(appender.folder, seq)
    if not (_is_same(opened, run) and append_rest(appender, seq, _records(run, spool))):
        return None
    appender.append(draft(run.close), seq)
    return opened


def _is_same(opened: Run, run: StagedRun) -> bool:
    """The fingerprint covers the files' content. Their names, and so the task, may differ."""
    named = replace(run.body, source=opened.source, task=opened.task, notices=opened.notices)
    return encode(named) == encode(opened)


def _records(run: StagedRun, spool: IO[bytes]) -> Iterator[tuple[Draft, int]]:
    yield from ((plan, 0) for plan in run.plans)
    for drafts, distances in spooled_calls(run, spool):
        yield from zip(drafts, distances, strict=True)
