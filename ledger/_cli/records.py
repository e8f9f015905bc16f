"""`ledger log`, `ledger show` and `ledger recover`."""

import sys
from itertools import islice

import click

import ledger as library
from ledger._cli import options
from ledger._cli.output import done, print_lines, to_json, wants_json
from ledger._cli.passphrases import owned
from ledger._model.entries import KINDS
from ledger._model.problems import Problem, Severity, exit_code
from ledger._report.records import log_line, record_lines
from ledger._report.text import wrap

_NOT_CHECKED = "the chain as a whole and whose key this is; `ledger verify` does that"


def _damage(record: library.Record) -> list[Problem]:
    if not record.damage:
        return []
    severity: Severity = "error" if record.sealed else "unchecked"
    message = f"Record {record.seq} is damaged: {record.damage}."
    return [Problem("damaged-record", severity, message, record.seq, record.file, record.line)]


def _findings(problems: list[Problem]) -> dict[str, object]:
    return {"ok": not problems, "problems": problems, "not_checked": [_NOT_CHECKED]}


def _finish(problems: list[Problem]) -> None:
    sys.stdout.flush()
    click.echo(f"Not checked: {_NOT_CHECKED}.", err=True)
    raise click.exceptions.Exit(exit_code(problems))


@click.command("log")
@options.ledger_argument
@click.option("--kind", metavar="KIND", help="Only records of this kind, such as run or verdict.")
@click.option(
    "--from", "start", type=click.IntRange(0), default=0, metavar="N", help="Start at this record."
)
@click.option(
    "--limit", "-n", type=click.IntRange(1, sys.maxsize), metavar="N", help="Stop after this many."
)
@options.ledger_and_json
def log_command(kind: str | None, start: int, limit: int | None, ledger: str | None) -> None:
    """List records, oldest first, one on each line.

    \b
    Example: ledger log --kind run
    """
    records, as_json = library.Ledger(ledger).records(start, kind=kind), wants_json()
    if kind is not None and kind.encode(errors="replace") not in KINDS:
        known = ", ".join(map(bytes.decode, KINDS))
        click.echo(f"That kind is not known here. Kinds: {known}.", err=True)
    problems: list[Problem] = []
    # Written as it is read, since a ledger may be larger than memory.
    sys.stdout.write('{"records": [' * as_json)
    for number, record in enumerate(islice(records, limit)):
        problems += _damage(record) if len(problems) < 1000 else []
        sys.stdout.write(
            ", " * bool(number) + to_json(record) if as_json else log_line(record) + "\n"
        )
    if as_json:
        print_lines(["], " + to_json(_findings(problems))[1:]])
    _finish(problems)


@click.command("show")
@click.argument("name", metavar="RECORD")
@options.ledger_and_json
def show_command(name: str, ledger: str | None) -> None:
    """Print the record with this number, whole, or the one that opens the run with this name."""
    book = library.Ledger(ledger)
    try:
        number = int(name)
    except ValueError:
        from ledger._recording.setting_aside import run_named

        number = int(run_named(book, name).label)
    record = next(book.records(max(number, 0)), None)
    if record is None or record.seq != number:
        raise library.LedgerError("no-such-record", f"The ledger has no record {number}.")
    problems = _damage(record)
    done(record_lines(record), **_findings(problems), record=record)
    _finish(problems)


@click.command("recover")
@options.ledger_argument
@click.option("--adopt", is_flag=True, help="Write to this copy from now on, and to no other.")
@click.option(
    "--discard",
    metavar="REASON",
    help="With --adopt: go on without records that were signed in another copy. That is a fork.",
)
@options.ledger_and_json
def recover_command(*, adopt: bool, discard: str | None, ledger: str | None) -> None:
    """Seal the signed records past the checkpoint and set torn bytes aside, as any write does.

    A machine writes to one folder of a ledger, and refuses its copies until one is adopted.
    """
    book = owned(ledger)
    recovered = book.recover(adopt=adopt, discard=discard)
    lines = ["Recovered; `ledger log --kind recovery` says what."] * recovered
    if adopt:
        lines += wrap(f"This machine now writes to {book.path}, and refuses any other copy.")
    if discard:
        lines += ["If it lacked any records, `ledger log --kind note` says what was discarded."]
    done(lines or ["Nothing to recover."], recovered=recovered, adopted=adopt)
