"""Recompute the scores of logs as they are: no key, no ledger, and nothing written."""

import os
from collections.abc import Sequence
from pathlib import Path

from ledger._parallel import Progress, no_progress, workers
from ledger._problems import LedgerError
from ledger.analysis._overview import Overview, ScoreReport
from ledger.chain._store import PathLike
from ledger.importers._options import ImportOptions
from ledger.importers._stage import input_bytes, stage


def as_paths(files: PathLike | Sequence[PathLike]) -> list[Path]:
    paths = [Path(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    if not paths:
        raise LedgerError("bad-option", "No file was named.")
    return list(dict.fromkeys(paths))


def check(
    files: PathLike | Sequence[PathLike],
    options: ImportOptions | None = None,
    *,
    accept_grades: bool = False,
    by: str | None = None,
    require: Sequence[str] = (),
    every_slice: bool = False,
    jobs: int = 1,
    progress: Progress = no_progress,
) -> ScoreReport:
    """Derive each log's verdicts and scores again, and compare them with what it reports.

    `by`, `require` and `every_slice` are as in `recompute_scores`.
    Raises LedgerError, naming the file, the place and the cause, if one cannot be read.
    """
    paths, overview = as_paths(files), Overview(by, require, every_slice, ())
    report = ScoreReport(
        not_checked=[
            "who wrote the log, or whether it was edited since (it is not signed)",
            "that a model really gave these replies, or that the expected answers are right",
        ]
    )
    with workers(jobs, input_bytes(paths)) as pool:
        options = options or ImportOptions()
        staged = [
            run
            for path in paths
            for run in stage(path, options, accept_grades, pool, progress, None)
        ]
    overview.fill(report, [run.scored for run in staged])
    report.problems[:0] = [problem for run in staged for problem in run.problems()]
    return report
