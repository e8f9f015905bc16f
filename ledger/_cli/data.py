"""`ledger export` and `ledger query`."""

import csv
import io
import sys
from typing import Any

import click

import ledger as library
from ledger._cli import options
from ledger._cli.naming import runs_argument
from ledger._cli.output import finish, print_lines, wants_json, with_progress
from ledger._cli.pairs import parse_pairs
from ledger._model.problems import Report
from ledger._report.problems import problem_lines
from ledger._report.tables import aligned, shorten
from ledger._report.text import safe
from ledger._report.with_findings import with_findings
from ledger._sharing.export import FORMATS
from ledger._sharing.query import limit_memory
from ledger._util.spreadsheets import inert
from ledger._util.words import count


def _finish_beside_data(report: Report) -> None:
    """Standard output holds the data, so findings go to standard error."""
    sys.stdout.flush()
    for line in problem_lines(report.problems, name_runs=True):
        click.echo(line, err=True)
    raise click.exceptions.Exit(report.exit_code)


@click.command("export")
@runs_argument
@click.option(
    "--output", "-o", metavar="PATH", help="The file, or for eee the folder. [default: print]"
)
@click.option(
    "--format", type=click.Choice(FORMATS), help="[default: by the file's suffix, else csv]"
)
@options.key_option
@options.ledger_jobs_and_json
def export_command(output: str | None, **given: Any) -> None:
    """Write one row for each attempt, which `ledger check` and `import` read back.

    \b
    Example: ledger export my-model -o attempts.csv
    """
    printing = output in (None, "-")
    if printing and (wants_json() or sys.stdout.isatty()):
        raise click.UsageError("Name a file with --output, or send the rows into a pipe.")
    report = with_progress(library.export, sys.stdout.buffer if printing else output, **given)
    if printing:
        _finish_beside_data(report)
    rows = f"{count(report.rows, 'row')} of {count(len(report.runs), 'run')}"
    said = f"Wrote {rows} to {report.path}." if report.path else "Nothing was written."
    finish(report, lambda: with_findings(report, [safe(said), ""]))


@click.command("query")
@click.argument("sql", required=False)
@click.option(
    "--param",
    "-p",
    "parameters",
    multiple=True,
    metavar="NAME=VALUE",
    callback=parse_pairs,
    help="The value of :NAME in the query.",
)
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, with whole cells.")
@click.option(
    "--index", "only_index", is_flag=True, help="Only update the index, and print its path."
)
@click.option("--timeout", type=float, default=60, metavar="SECONDS", help="[default: 60]")
@options.key_option
@options.ledger_jobs_and_json
def query_command(*, sql: str | None, as_csv: bool, only_index: bool, **given: Any) -> None:
    """Run read-only SQL on an index of the verified records.

    It has attempts, outcomes, runs, scores, verdicts and calls, and calls_fts for full-text search.

    \b
    Example: ledger query "select model, outcome, count(*) from attempts group by 1, 2"
    """
    if only_index == (sql is not None) or (wants_json() and as_csv):
        raise click.UsageError("Give either SQL or --index, and at most one of --csv and --json.")
    if sql is not None:
        limit_memory()
    report = with_progress(library.query, sql, **given)
    if wants_json():
        finish(report, list)
    rows = [report.columns, *report.rows] if report.columns else []
    if only_index and report.index:
        print_lines([safe(report.index)])
    elif as_csv:
        text = (lambda cell: safe(inert(cell))) if sys.stdout.isatty() else inert
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            # Data, and so the same bytes whatever the system's encoding and line ends.
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        csv.writer(sys.stdout).writerows(
            [text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )
    elif rows:
        cells = [["" if cell is None else shorten(str(cell), 60) for cell in row] for row in rows]
        print_lines(aligned(cells, ""))
    _finish_beside_data(report)
