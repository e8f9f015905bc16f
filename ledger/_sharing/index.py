"""The SQLite index of a ledger. No verdict or score is ever read back from it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import msgspec
import sqlite_utils
from blake3 import blake3
from sqlite_utils.db import Table

from ledger._core.checkpoint import Checkpoint
from ledger._model.values import restored
from ledger._reading.in_part import PartlyScored
from ledger._reading.scored_ledger import ScoredLedger
from ledger._scoring.attempts import Attempt
from ledger._scoring.calls import Call
from ledger._scoring.scored_run import ScoredRun
from ledger._scoring.text import as_text
from ledger._store.durable import replace_file

# Raise it whenever the tables change, so that older indexes are built anew.
_VERSION = 3
_BATCH = 500
_TABLES: dict[str, dict[str, type]] = {
    "calls": {
        **{"record": int, "item": str, "repeat": int, "shape": str, "tags": str, "answerable": int},
        **dict.fromkeys(("prompt", "expected", "response", "error", "finish_reason"), str),
        **{"confidence": float, "input_tokens": int, "output_tokens": int},
        **{"cost": float, "seconds": float, "accepted": str},
    },
    "verdicts": {
        "run": int,
        "record": int,
        "scorer": str,
        "place": int,
        "outcome": str,
        "value": float,
    },
    "runs": {
        **{"run": int, "model": str, "task": str, "state": str, "reason": str, "source": str},
        **{"planned": int, "corrects": int, "superseded_by": int, "settings": str},
        **{"label": str, "withdrawn": str},
    },
    "scores": {
        **{"run": int, "model": str, "task": str, "slice": str, "metric": str, "value": float},
        **{"k": float, "n": int, "low": float, "high": float, "reported": float, "status": str},
        **{"basis": str, "left_out": int, "superseded_by": int, "withdrawn": int},
    },
}
_VIEWS = {
    "attempts": """
        select runs.run, model, task, item, repeat, shape, tags, answerable, outcome, value, prompt,
            expected, response, error, finish_reason, confidence, input_tokens, output_tokens, cost,
            seconds, record, accepted
        from verdicts join runs using (run) join calls using (record)
        where place = 0 and superseded_by is null and state != 'abandoned' and withdrawn is null""",
    "outcomes": """
        select run, model, task, shape, outcome, count(*) as attempts
        from attempts group by run, shape, outcome""",
}


class Stamp(msgspec.Struct):
    """Kept beside the index: the checkpoint it was built at, and the digest it had then."""

    version: int
    checkpoint: str
    digest: str

    @property
    def head(self) -> Checkpoint:
        return Checkpoint.parse(self.checkpoint.encode())


def _stamp_file(index: Path) -> Path:
    return index.with_suffix(".stamp")


def _digest(index: Path) -> str:
    return blake3().update_mmap(index).hexdigest()


def intact_stamp(index: Path) -> Stamp | None:
    """None if there is no index, or it is not byte for byte what was last built."""
    with suppress(OSError, ValueError, msgspec.MsgspecError):
        stamp = msgspec.json.decode(_stamp_file(index).read_bytes(), type=Stamp)
        pending = any(Path(f"{index}-{kind}").exists() for kind in ("wal", "journal"))
        if (
            stamp.head
            and (stamp.version, stamp.digest) == (_VERSION, _digest(index))
            and not pending
        ):
            return stamp
    return None


def update(index: Path, since: int, scored: ScoredLedger) -> None:
    """Replace the runs that were scored for the records from `since` on. With 0, start anew."""
    _stamp_file(index).unlink(missing_ok=True)
    for suffix in ("", "-wal", "-shm", "-journal") if not since else ():
        Path(f"{index}{suffix}").unlink(missing_ok=True)
    with closing(sqlite3.connect(index)) as connection:
        # A crash leaves no stamp, and so costs only a rebuild.
        connection.execute("pragma synchronous = off")
        database = sqlite_utils.Database(connection, execute_plugins=False)
        tables = {name: Table(database, name) for name in _TABLES}
        if not since:
            _create(database, tables)
        changed = [
            run for run in scored.runs if not isinstance(scored, PartlyScored) or scored.has(run)
        ]
        _add_calls(tables["calls"], changed, scored)
        with connection:
            labels = msgspec.json.encode([int(run.label) for run in changed]).decode()
            for name in ("verdicts", "runs", "scores"):
                stale = f"delete from {name} where run in (select value from json_each(?))"
                connection.execute(stale, [labels])
        tables["verdicts"].insert_all(row for run in changed for row in _verdicts(run))
        tables["runs"].insert_all(map(_run_row, changed))
        scores = (score for run in changed for score in run.scores)
        tables["scores"].insert_all(
            _row("scores", msgspec.structs.asdict(score)) for score in scores
        )
        connection.commit()
    stamp = Stamp(_VERSION, scored.records.head.note.decode(), _digest(index))
    replace_file(_stamp_file(index), msgspec.json.encode(stamp), sync=False)


def _create(database: sqlite_utils.Database, tables: dict[str, Table]) -> None:
    keys = {"calls": "record", "runs": "run", "verdicts": ("run", "record", "place")}
    for name, columns in _TABLES.items():
        tables[name].create(columns, pk=keys.get(name))
    tables["verdicts"].create_index(["record"])
    tables["calls"].enable_fts(["prompt", "response"], create_triggers=True)
    for name, select in _VIEWS.items():
        database.create_view(name, select)


def _add_calls(table: Table, runs: list[ScoredRun], scored: ScoredLedger) -> None:
    # A correction may have given an item another key.
    corrected = (run.tally.attempts() for run in runs if run.summary.superseded_by)
    stale = [(attempt.response,) for attempts in corrected for attempt in attempts]
    table.db.conn.executemany("delete from calls where record = ?", stale)
    known = {record for (record,) in table.db.execute("select record from calls")}
    new = {
        attempt.response: (run, attempt)
        for run in runs
        for attempt in run.tally.attempts()
        if attempt.response not in known
    }
    batch: list[dict[str, Any]] = []

    def take(_: ScoredRun, attempt: Attempt, call: Call) -> None:
        prompt, response = call.prompt, call.response
        values = msgspec.structs.asdict(response) | msgspec.structs.asdict(prompt)
        values |= {"record": attempt.response, "prompt": prompt.input, "response": response.text}
        values |= {"shape": prompt.tags.get("shape"), "answerable": attempt.answerable}
        values["accepted"] = prompt.accepted or None
        batch.append(_row("calls", values))
        if len(batch) >= _BATCH:
            table.insert_all(batch)
            batch.clear()

    if new:
        scored.each_call(new.values(), take)
        table.insert_all(batch)


def _verdicts(run: ScoredRun) -> Iterator[dict[str, Any]]:
    for attempt in run.tally.attempts():
        for place, (scorer, result) in enumerate(
            zip(run.tally.run.scorers, attempt.results, strict=True)
        ):
            own = {
                "scorer": scorer.name,
                "place": place,
                "outcome": result.outcome,
                "value": result.value,
            }
            yield _row("verdicts", {"run": run.label, "record": attempt.response, **own})


def _run_row(run: ScoredRun) -> dict[str, Any]:
    return _row("runs", msgspec.structs.asdict(run.summary) | {"settings": run.tally.run.settings})


def _row(table: str, values: dict[str, Any]) -> dict[str, Any]:
    return {name: _cell(values[name], kind) for name, kind in _TABLES[table].items()}


def _cell(value: Any, kind: type) -> Any:
    if value is None:
        return None
    if kind is not str and isinstance(number := restored(value), int | float):
        return number if isinstance(number, float) or abs(number) < 2**63 else str(number)
    text = as_text(value)
    # SQLite takes only UTF-8, and its functions stop at a NUL.
    return text.encode("utf-8", "backslashreplace").decode().replace("\0", "\\x00")
