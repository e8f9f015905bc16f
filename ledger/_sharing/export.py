"""Write a ledger's attempts as CSV, as JSONL or for Every Eval Ever: all of them, or nothing."""

import csv
import io
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

import msgspec

from ledger._analysis.runs import RunNames
from ledger._formats.export.reader import (
    ACCEPTED,
    DETAILS,
    HEAD,
    Details,
    Head,
    as_cells,
    columns_of,
    tag_column,
)
from ledger._model.problems import Problem, Report
from ledger._model.values import encode
from ledger._reading.analysable import runs_to_analyse
from ledger._reading.in_part import scored_for
from ledger._reading.results import SET_ASIDE, about
from ledger._reading.scored_ledger import ScoredLedger
from ledger._scoring.attempts import Attempt
from ledger._scoring.calls import Call
from ledger._scoring.scored_run import ScoredRun
from ledger._sharing.files import require_free, staged
from ledger._store.bundle_files import sha256_of
from ledger._store.location import open_folder
from ledger._store.verify import Scrutiny
from ledger._util.arguments import KeySource, PathLike, Progress, no_progress
from ledger._util.errors import LedgerError
from ledger._util.spreadsheets import inert, inert_json

FORMATS = ("csv", "jsonl", "eee")
_FIRST = ("run", "model", "task", "id", "repeat")
_PLAIN = (
    *("prompt", "response", "expected", "answer", "outcome", "error", "finish_reason"),
    *("confidence", "input_tokens", "output_tokens", "cost", "seconds", "record"),
)
# What `calibration` uses. `confidence` is only what was recorded beside the reply: it is read back.
_SIGNALS = ("stated_confidence", "token_confidence", "judge_confidence")
# With the tokens, all that a price needs. They are read back from the details.
_PARTS = ("reasoning_tokens", "cached_tokens", "cache_write_tokens", "batched")


class ExportReport(Report, kw_only=True):
    # None if nothing was written.
    path: str | None = None
    runs: list[str] = []
    rows: int = 0


def export(
    output: PathLike | IO[bytes],
    runs: RunNames = (),
    *,
    format: str | None = None,
    ledger: PathLike | None = None,
    key: KeySource | None = None,
    jobs: int = 1,
    progress: Progress = no_progress,
) -> ExportReport:
    """One row for each planned attempt, if the ledger verifies and its scores follow.

    `format` is "csv", "jsonl" or "eee", a new folder for Every Eval Ever; by default, the suffix.
    """
    path = Path(output) if isinstance(output, str | os.PathLike) else None
    chosen_format = format or (path.suffix.lower().lstrip(".") if path else "csv")
    if chosen_format not in FORMATS or (chosen_format == "eee" and not path):
        message = (
            "Name a .csv or .jsonl file, or give the format: csv, jsonl, or eee with a folder."
        )
        raise LedgerError("bad-option", message)
    source = open_folder(ledger)
    if path:
        require_free(path, source, is_folder=chosen_format == "eee")
    scrutiny = Scrutiny(key, jobs=jobs, progress=progress)
    scored, report = scored_for(source, scrutiny, runs, accept_grades=True), ExportReport()
    chosen = runs_to_analyse(scored, runs)
    if chosen_format == "eee" and any(
        attempt.withheld for run in chosen for attempt in run.tally.attempts()
    ):
        raise LedgerError("bad-option", "Every Eval Ever has no form for a withheld attempt.")
    if path and path.is_file():
        digest = sha256_of(path)
        if any(
            run.tally.run.source and run.tally.run.source.sha256 == digest for run in scored.runs
        ):
            raise LedgerError("file-exists", f"{path} is the log of a run. Name another file.")
    if chosen:
        with staged(Path(output) if isinstance(output, str | os.PathLike) else output) as place:
            if chosen_format == "eee":
                from ledger._sharing.eee import write_eee

                place.mkdir()
                report.rows = write_eee(place, scored, chosen)
            else:
                with place.open("wb") as file:
                    report.rows = _write_rows(file, chosen_format == "csv", scored, chosen)
        report.path, report.runs = str(path or "-"), [run.label for run in chosen]
    elif scored.sound:
        report.problems.append(
            Problem("nothing-to-export", "unchecked", "There is no run to export.")
        )
    scored.report_into(report, about(chosen))
    # What a run's scores hide is for whoever reads the rows back to be told.
    report.problems = [
        own for own in report.problems if own.severity != "warning" or own.code in SET_ASIDE
    ]
    return report


def _write_rows(
    file: IO[bytes], delimited: bool, scored: ScoredLedger, runs: Sequence[ScoredRun]
) -> int:
    write = _csv_writer(file, runs) if delimited else _jsonl_writer(file)
    heads = {run.label: Head(run.tally.run, run.claims, run.seconds) for run in runs}
    rows = 0

    def emit(run: ScoredRun, row: dict[str, Any], details: Details) -> None:
        nonlocal rows
        rows += 1
        names = {"run": run.label, "model": run.model, "task": run.summary.task}
        write(names | row, details, heads.pop(run.label, None))

    def take(run: ScoredRun, attempt: Attempt, call: Call) -> None:
        row, details = columns_of(call)
        if attempt.withheld:
            # Read back, it is missing: a verdict alone cannot be derived again.
            return emit(run, row | {"outcome": "missing"}, Details(answerable=attempt.answerable))
        derived = run.tally.rules.derive(call)[0].parse
        answer = (call.response.text or "")[slice(*derived.span)] if derived.span else None
        row["answer"] = answer if derived.value is None else derived.value
        row |= {"outcome": attempt.results[0].outcome, "record": attempt.response}
        row |= zip(_SIGNALS, attempt.usage.signals or (), strict=False)
        row |= zip(_PARTS, attempt.usage.parts or (), strict=False)
        for scorer, result in zip(run.tally.run.scorers, attempt.results, strict=True):
            row |= {} if result.value is None else {f"value:{scorer.name}": result.value}
        return emit(run, row, details)

    scored.each_call(((run, attempt) for run in runs for attempt in run.tally.attempts()), take)
    for run in runs:
        for item in run.tally.items():
            made = {attempt.repeat for attempt in item.attempts}
            tags = {tag_column(name): value for name, value in item.group.tags.items()}
            for repeat in (repeat for repeat in item.group.repeats if repeat not in made):
                row = {"id": item.id, "repeat": repeat, **tags, "outcome": "missing"}
                emit(run, row, Details(answerable=item.group.answerable))
    return rows


_Write = Callable[[dict[str, Any], Details, Head | None], None]


def _jsonl_writer(file: IO[bytes]) -> _Write:
    def write(row: dict[str, Any], details: Details, head: Head | None) -> None:
        ordered = dict.fromkeys((*_FIRST, *_PLAIN, ACCEPTED, *_SIGNALS, *_PARTS)) | row
        file.write(encode(ordered | {DETAILS: details} | ({HEAD: head} if head else {})) + b"\n")

    return write


def _csv_writer(file: IO[bytes], runs: Sequence[ScoredRun]) -> _Write:
    tags = {
        tag_column(name): 0 for run in runs for group in run.tally.groups() for name in group.tags
    }
    scorers = (scorer for run in runs for scorer in run.tally.run.scorers if scorer.parser is None)
    values = {f"value:{scorer.name}": 0 for scorer in scorers}
    # A new column goes last, so that a program that counts columns keeps working.
    columns = [*_FIRST, *tags, *_PLAIN, *values, DETAILS, HEAD, ACCEPTED, *_SIGNALS, *_PARTS]
    names = list(map(inert, columns))
    text = io.StringIO()
    writer = csv.DictWriter(text, names)
    # Without the mark, Excel reads UTF-8 as the machine's code page.
    text.write("\ufeff")
    writer.writeheader()

    def write(row: dict[str, Any], details: Details, head: Head | None) -> None:
        cells = as_cells(row, details)
        for column, value in ((DETAILS, details), (HEAD, head)):
            held = json.dumps(msgspec.to_builtins(value), separators=(",", ":"))
            cells[column] = value and inert_json(held)
        writer.writerow(cells)
        file.write(text.getvalue().encode("utf-8", "backslashreplace"))
        text.seek(0)
        text.truncate()

    return write
