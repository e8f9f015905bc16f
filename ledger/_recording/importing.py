"""Append logs to a ledger, all of them in one commit, and none of them twice."""

import os
import tempfile
from typing import IO

import msgspec
from msgspec.structs import replace

from ledger._formats.detect import Inputs
from ledger._formats.options import ImportOptions
from ledger._model.bodies import Close
from ledger._model.problems import Problem, exit_code
from ledger._reading.stage import StagedRun, Stager
from ledger._reading.strict import strict_failures
from ledger._recording.cut_imports import finish_run
from ledger._recording.known import Known, fingerprint_of, spooled_calls
from ledger._recording.ledger import Ledger, as_ledger
from ledger._store.catalog import Listed, list_runs, save_runs
from ledger._store.drafts import Draft, draft
from ledger._store.writer import Appender, transaction
from ledger._util.arguments import PathLike, Paths, Progress, no_progress, or_default
from ledger._util.errors import LedgerError
from ledger._util.parallel import workers

_INTERRUPTED = Close("abandoned", "its import was interrupted, and the file was imported again")
_OUTDATED = Close("abandoned", "its import was interrupted, and other content was imported since")


class ImportedRun(msgspec.Struct, kw_only=True):
    """One run in a file. If it is not `new`, the ledger already held it and nothing was added."""

    file: str
    run: str
    model: str
    task: str
    attempts: int
    new: bool
    # What `check` says of the run. A log is imported as it is, right or wrong.
    findings: list[Problem]
    # Whether nothing was added because the file now holds `run` with other rows.
    changed: bool = False


class StrictRefusalError(LedgerError):
    """`problems` is what `check` says of the files, of which nothing was imported."""

    problems: list[Problem]


def import_logs(
    ledger: Ledger | PathLike | None,
    files: Paths,
    options: ImportOptions | None = None,
    *,
    strict: bool = False,
    as_new_run: bool = False,
    jobs: int = 1,
    progress: Progress = no_progress,
) -> list[ImportedRun]:
    """Sign the runs in `files` into the ledger. If any file is refused, nothing is written.

    With `strict`, a doubt or a failed score refuses them all. The LedgerError then has `problems`.
    A table's run that has `changed` since its import is left out, unless `as_new_run` is given.
    """
    ledger = as_ledger(ledger)
    options = or_default(options, ImportOptions)
    inputs = Inputs(files, options, all_or_nothing=True)
    key = ledger._signing_key()
    with workers(jobs, inputs.size) as pool, tempfile.TemporaryFile() as spool:
        staged = Stager(options, pool, progress, spool=spool).stage_for_import(inputs)
        if strict:
            _require_undoubted(staged)
        all_ends = [ends_of(run, run.options) for run in staged]
        with transaction(ledger.path, key, pool) as appender:
            listed = list_runs(ledger.path, appender.tip)
            known, imported = Known(ledger.path, listed, staged, spool), []
            for run in staged:
                if run.refusal and known.holding(run) is None:
                    run.require_readable()
            for run, ends in zip(staged, all_ends, strict=True):
                seq, findings, changed = known.holding(run), run.problems(), False
                if seq is not None:
                    findings += known.earlier_rules(seq, run)
                else:
                    seq, said = known.kin(run, as_new_run=as_new_run)
                    changed = seq is not None
                    findings += said
                    if changed and strict:
                        raise _refusal([replace(said[0], severity="error", run=run.scored.label)])
                if seq is not None and listed[seq].withdrawn:
                    message = f"Run {seq} was withdrawn, and no longer counts."
                    findings.append(Problem("withdrawn-run", "warning", message))
                new = seq is None
                cut = known.take_interrupted(run)
                if seq is None and cut and (body := finish_run(appender, cut[-1], run, spool)):
                    seq, run.body = cut.pop(), body
                _abandon(appender, listed, cut, _INTERRUPTED)
                if seq is None:
                    seq = append_run(appender, run, ends, spool, progress)
                if new:
                    known.add(seq, run)
                imported.append(
                    ImportedRun(
                        file=str(run.path),
                        run=str(seq),
                        model=run.body.model,
                        task=run.body.task,
                        attempts=run.scored.summary.calls,
                        new=new,
                        findings=findings,
                        changed=changed,
                    )
                )
            for run in staged:
                _abandon(appender, listed, known.take_outdated(run), _OUTDATED)
            imported[-1].findings += map(_still_open, known.still_interrupted())
            appender.commit()
            if any(imported_run.new for imported_run in imported):
                save_runs(ledger.path, listed, appender.tip)
    imported[-1].findings += inputs.skipped
    return imported


def _abandon(appender: Appender, listed: dict[int, Listed], runs: list[int], close: Close) -> None:
    for seq in runs:
        appender.append(draft(close), seq)
        listed[seq].state = "abandoned"


def _still_open(seq: int) -> Problem:
    message = f"Run {seq} is still open, from an import of another file that was interrupted."
    advice = f"Repeat that import, or close it with `ledger abandon {seq} --reason TEXT`."
    return Problem("interrupted-import", "warning", message, advice=advice)


def _require_undoubted(staged: list[StagedRun]) -> None:
    problems = [problem for run in staged for problem in run.problems()]
    problems += strict_failures(problems)
    if exit_code(problems) == 1:
        for run in staged:
            run.require_readable()
        raise _refusal(problems)


def _refusal(problems: list[Problem]) -> StrictRefusalError:
    first = next(problem for problem in problems if problem.severity == "error")
    refusal = StrictRefusalError(
        "not-imported", f"Nothing was imported. {first.run}: {first.message}"
    )
    refusal.problems = problems
    return refusal


def ends_of(run: StagedRun, options: ImportOptions) -> tuple[Draft, Draft]:
    """The records that open and close the run."""
    run.body.fingerprint = fingerprint_of(run.body, run.close, options)
    try:
        return draft(run.body), draft(run.close)
    except LedgerError as error:
        raise LedgerError(error.code, f"{run.path}: {error}.") from None


def append_run(
    appender: Appender,
    run: StagedRun,
    ends: tuple[Draft, Draft],
    spool: IO[bytes],
    progress: Progress,
) -> int:
    seq, spooled = appender.append(ends[0]), spool.seek(0, os.SEEK_END)
    for plan in run.plans:
        appender.append(plan, seq)
    for (offset, length), calls in zip(run.spooled, spooled_calls(run, spool), strict=True):
        appender.extend_run(seq, *calls)
        progress("Signing", offset + length, spooled)
    appender.append(ends[1], seq)
    return seq
