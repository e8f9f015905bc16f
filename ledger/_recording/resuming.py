"""Find the run of a researcher's own loop that a later call of the same loop goes on with.

Nothing can follow a run's close. So a run that an exception abandoned goes on as a new one, with
the same plan and a copy of every call: no reply is lost, and none can be left out.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

from filelock import BaseFileLock, FileLock, Timeout
from msgspec.structs import replace

from ledger._model.bodies import Body, Close, Notice, Prompt, Run
from ledger._model.entries import decode_as
from ledger._model.values import encode_sorted
from ledger._recording.first_rules import of_version_1
from ledger._recording.open_run import OpenRun
from ledger._recording.salts import Salts
from ledger._scoring.assemble import decode
from ledger._scoring.text import is_answerable
from ledger._store.browse import examine
from ledger._store.catalog import list_runs, opening_of
from ledger._store.cut_runs import append_rest, run_lines
from ledger._store.drafts import Draft, draft
from ledger._store.locks import log
from ledger._store.signing import SigningKey
from ledger._store.tip import cannot_write
from ledger._store.writer import Appender
from ledger._util.errors import LedgerError
from ledger._util.words import count, excerpt

# As the first release worded it too. Whoever abandons a run on purpose means it.
_BY_AN_EXCEPTION = re.compile(r"stopped by (?:\w+: |[A-Z_]\w*\Z)")
# Each costs an open file.
_MAX_CLAIMS = 64
_claims: WeakValueDictionary[Path, BaseFileLock] = WeakValueDictionary()


class Wanted(NamedTuple):
    body: Run
    prompts: Mapping[str, Prompt]
    redacted: Callable[[Prompt], Prompt]


def stop_reason(described: str) -> str:
    reason = f"stopped by {described[:500]}"
    return reason if _BY_AN_EXCEPTION.match(reason) else f"stopped by Exception: {described[:500]}"


def claim(folder: Path, run: int) -> BaseFileLock | None:
    """Keeps other processes from resuming the run. This one may, as a notebook does."""
    path = folder.resolve() / f".lock-run-{run}"
    lock = _claims.get(path)
    if lock is None or not lock.is_locked:
        lock = FileLock(path, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise LedgerError("run-in-use", f"Another process is working on run {run}.") from None
        if len(_claims) >= _MAX_CLAIMS:
            lock.release()
            return None
        _claims[path] = lock
    return lock


def release(lock: BaseFileLock | None, *, closed: bool) -> None:
    if lock:
        lock.release()
        with suppress(OSError):
            if closed:
                Path(lock.lock_file).unlink()


def salts_of(run: OpenRun, key: SigningKey) -> Salts | None:
    """None for a plan of the first release, which has no commitments."""
    return Salts(key, run.body.continues or run.seq) if run.tally.commitments else None


def resumed(appender: Appender, key: SigningKey, wanted: Wanted) -> OpenRun | None:
    """The latest run of this very request, ready for more, or finished. None if one must start."""
    for place, (run, withdrawn) in enumerate(_alike(appender, key, wanted.body)):
        reason = run.scored and run.scored.summary.reason
        was_stopped = bool(reason and _BY_AN_EXCEPTION.match(reason))
        if difference := _difference(appender.folder, run, key, wanted):
            if place or (run.scored and not was_stopped):
                continue
            message = (
                f"Run {run.seq} cannot go on with these items: {difference}. Give it the items "
                "that it planned, or leave out resume=True to start another run."
            )
            raise LedgerError("plan-mismatch", message)
        if was_stopped:
            run = _continuation(appender, key, run)
        elif run.scored:
            if withdrawn or run.scored.summary.state == "abandoned":
                log.warning("Run %d is not resumed, since it was set aside on purpose.", run.seq)
                return None
            log.warning("Run %d has already finished, so no attempt remains.", run.seq)
            return run
        elif run.body.continues is not None:
            _carry_over(appender, key, run.body.continues, run.seq)
        # A reply whose judge's reply a kill cut off is the first one all the same.
        run.give_verdicts(appender, awaiting_judge=True)
        return run
    return None


def _alike(appender: Appender, key: SigningKey, body: Run) -> Iterator[tuple[OpenRun, bool]]:
    """Those of this model, task, settings and rules, the latest first, and whether withdrawn."""
    scorers, is_first = (body.scorers, list(map(of_version_1, body.scorers))), True
    for seq, listed in sorted(list_runs(appender.folder, appender.tip).items(), reverse=True):
        if listed.source or listed.fingerprint:
            continue
        earlier = opening_of(appender.folder, seq)
        if (earlier.model, earlier.task) != (body.model, body.task):
            continue
        is_latest, is_first = is_first, False
        if earlier.settings != body.settings or earlier.scorers not in scorers:
            if is_latest and listed.state != "finished":
                log.warning("Run %d is not resumed, since its settings or rules differ.", seq)
            continue
        run = OpenRun.resume(appender, key, seq)
        if run.tally.planned == run.body.planned:
            yield run, listed.withdrawn
        elif not run.scored:
            appender.append(draft(Close("abandoned", "a crash cut its plan short")), seq)
            appender.commit()


def _difference(folder: Path, run: OpenRun, key: SigningKey, wanted: Wanted) -> str | None:
    planned, salts = {item.id: item.group for item in run.tally.items()}, salts_of(run, key)
    if odd := planned.keys() ^ wanted.prompts.keys():
        how = "is missing" if min(odd) in planned else "is not in its plan"
        return f"item {excerpt(min(odd))} {how}"
    if run.body.planned != wanted.body.planned:
        return f"it planned {count(run.body.planned // len(planned), 'repeat')} of each"
    for item, given in wanted.prompts.items():
        prompt, group = wanted.redacted(given), planned[item]
        if (group.tags, group.answerable) != (prompt.tags, is_answerable(prompt.expected)) or (
            salts and salts.commitment(prompt) != run.tally.commitments[item]
        ):
            return f"item {excerpt(item)} has changed"
    for line in () if salts else run_lines(folder, run.seq):
        if line.kind == b"prompt":
            sent = decode_as(line.body, Prompt)
            now = wanted.redacted(wanted.prompts[sent.item])
            if encode_sorted((sent.input, sent.expected)) != encode_sorted(
                (now.input, now.expected)
            ):
                return f"item {excerpt(sent.item)} has changed"
    return None


def _continuation(appender: Appender, key: SigningKey, stopped: OpenRun) -> OpenRun:
    message = (
        f"It goes on from run {stopped.seq}, which an exception stopped, with the same plan and "
        f"a copy of all that run's calls ({stopped.tally.calls:,})."
    )
    body = replace(stopped.body, continues=stopped.seq, notices=[Notice("resumed-run", message)])
    seq = appender.append(draft(body))
    _carry_over(appender, key, stopped.seq, seq)
    return OpenRun.resume(appender, key, seq)


def _carry_over(appender: Appender, key: SigningKey, old: int, new: int) -> None:
    """Those records that `new` does not have yet, as after a kill in here."""

    def genuine() -> Iterator[tuple[Draft, int]]:
        for line in run_lines(appender.folder, old):
            # What is signed again must be what was signed before.
            entry = examine(line.line.removesuffix(b"\n"), key.verifier)
            if isinstance(entry, str) or not isinstance(body := decode(entry), Body):
                raise cannot_write(appender.folder, f"record {line.seq} is damaged")
            yield draft(body), line.distance

    if not append_rest(appender, new, genuine()):
        raise cannot_write(appender.folder, f"run {new} does not begin as run {old} did")
    appender.commit()
