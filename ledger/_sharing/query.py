"""Read-only SQL over the index of a verified ledger."""

import math
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ledger._core.manifest import MANIFEST
from ledger._model.problems import Report
from ledger._reading.in_part import PartlyScored
from ledger._reading.scored_ledger import ScoredLedger
from ledger._sharing.index import intact_stamp, update
from ledger._store import home
from ledger._store.bundle_files import sha256_of
from ledger._store.durable import make_folder
from ledger._store.lineage import Lineage
from ledger._store.location import LedgerFolder, open_folder
from ledger._store.locks import locked
from ledger._store.proofs import Tree
from ledger._store.verify import Scrutiny
from ledger._util.arguments import KeySource, PathLike, Progress, no_progress
from ledger._util.errors import LedgerError

_READING = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)
# Full-text search asks for the first, and the others describe the tables.
_PRAGMAS = ("data_version", "table_info", "table_xinfo", "table_list")
_MAX_VALUE_BYTES = 2**27
_MAX_RESULT_BYTES = 2**29


class QueryReport(Report, kw_only=True):
    # The SQLite file, which Datasette opens. None if the ledger failed a check.
    index: str | None = None
    columns: list[str] = []
    rows: list[list[Any]] = []


def query(
    sql: str | None,
    parameters: Sequence[Any] | Mapping[str, Any] = (),
    *,
    ledger: PathLike | None = None,
    key: KeySource | None = None,
    timeout: float = 60,
    jobs: int = 1,
    progress: Progress = no_progress,
) -> QueryReport:
    """Verify the ledger, bring its index up to date, and run one statement that only reads.

    With None for `sql`, only the index is built. It is kept in LEDGER_HOME, never in the ledger.
    """
    if not timeout > 0:
        raise LedgerError("bad-option", "The time limit must be above 0.")
    report = QueryReport()
    with _current_index(
        open_folder(ledger), Scrutiny(key, jobs=jobs, progress=progress), report
    ) as index:
        if index and sql is not None:
            _run_in_time(index, sql, parameters, timeout, report)
    return report


def limit_memory() -> None:
    """One row can be of any size. This holds for all of SQLite in the process, and for good."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"pragma hard_heap_limit = {_MAX_RESULT_BYTES}")


@contextmanager
def _current_index(
    source: LedgerFolder, scrutiny: Scrutiny, report: QueryReport
) -> Iterator[Path | None]:
    folder = source.folder
    # Two bundles of one checkpoint may withhold different bodies.
    place = source.archive_sha256 or (source.name if source.is_copy else folder.resolve())
    name = f"ledger+{place!a}{sha256_of(folder / MANIFEST) or ''}"
    index = home.home_file("indexes", name, ".sqlite")
    make_folder(index.parent, 0o700)
    with locked(index.with_suffix(".lock"), f"the index of {source}"):
        stamp = intact_stamp(index)
        lineage = Lineage(source, scrutiny)
        verification, records = verified = lineage.verified
        if records and stamp and stamp.head == records.head:
            report.problems, report.not_checked = verification.problems, verification.not_checked
        else:
            # It may go on from an earlier state only of this very history.
            since = (
                stamp.head.size if records and stamp and Tree(records).extends(stamp.head) else 0
            )
            scored: ScoredLedger
            if since:
                scored = PartlyScored(lineage, lineage.runs_changed(since), since=since)
            else:
                scored = ScoredLedger(source, scrutiny, accept_grades=True, verified=verified)
            scored.report_into(report, lambda problem: problem in scored.problems)
            if not scored.sound:
                yield None
                return
            update(index, since, scored)
        report.index = str(index)
        yield index


def _run_in_time(
    index: Path, sql: str, parameters: Any, seconds: float, report: QueryReport
) -> None:
    """SQLite cannot be stopped within a function such as `instr`, so it may be left behind."""
    done: Future[None] = Future()

    def run() -> None:
        try:
            _run(index, sql, parameters, seconds, report)
            done.set_result(None)
        except BaseException as error:
            done.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        done.result(min(seconds + 1, threading.TIMEOUT_MAX))
    except TimeoutError:
        raise _timed_out(seconds) from None


def _timed_out(seconds: float) -> LedgerError:
    return LedgerError("query-timed-out", f"The query ran for over {seconds:g} seconds.")


def _run(index: Path, sql: str, parameters: Any, seconds: float, report: QueryReport) -> None:
    deadline = time.monotonic() + seconds
    with closing(sqlite3.connect(f"{index.absolute().as_uri()}?mode=ro", uri=True)) as connection:
        # Opened before the guard is up, since that takes more than reading.
        connection.execute("select 1 from calls_fts limit 0")
        connection.set_authorizer(_only_reading)
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES)
        connection.text_factory = lambda data: data.decode(errors="backslashreplace")
        try:
            cursor = connection.execute(sql, parameters)
            report.columns = [column[0] for column in cursor.description or ()]
            size = 0
            for row in cursor:
                report.rows.append(list(map(_plain, row)))
                size += 100 + sum(30 + len(str(cell)) for cell in report.rows[-1])
                if size > _MAX_RESULT_BYTES:
                    raise LedgerError(
                        "bad-query",
                        "The result is over 512 MiB. Add a LIMIT, or use `ledger export`.",
                    )
        except MemoryError:
            raise LedgerError("bad-query", "The query needs over 512 MiB of memory.") from None
        except (sqlite3.Error, ValueError, OverflowError) as error:
            if time.monotonic() > deadline:
                raise _timed_out(seconds) from None
            denied = "authoriz" in str(error) or "readonly" in str(error)
            cause = "it may only read" if denied else str(error).rstrip(".")
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_TOOBIG:
                cause = f"a value in it is over the limit of {_MAX_VALUE_BYTES >> 20} MiB"
            raise LedgerError("bad-query", f"The query was refused: {cause}.") from None
    if not report.columns:
        raise LedgerError("bad-query", "The query selects nothing.")


def _only_reading(action: int, first: str | None, *_: str | None) -> int:
    # Virtual tables such as json_each declare themselves; the file is read-only all the same.
    declaring = action == sqlite3.SQLITE_UPDATE and first == "sqlite_master"
    allowed = (
        action in _READING or declaring or (action == sqlite3.SQLITE_PRAGMA and first in _PRAGMAS)
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
