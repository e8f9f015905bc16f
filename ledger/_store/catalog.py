"""The writer's list of a ledger's runs and how each ended, kept up without rereading the ledger.

It lets a repeated import be recognised in constant time. No verdict or score is read from it.
"""

import mmap
import re
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec
from blake3 import blake3

from ledger._core.record import LINE, record_id
from ledger._model.bodies import Close, Run, Source
from ledger._model.entries import decode_as, type_of
from ledger._model.values import encode
from ledger._store.positions import Position, lines_from, stretches_from
from ledger._store.segments import Segment, list_segments
from ledger._store.tip import Tip, cannot_write, save_cache

_OF_A_STATE = re.compile(rb'","kind":"(?:run|close|withdrawal)","of":')
_ENDINGS = re.compile(r"\.[a-z]+(?:\.(?:gz|bz2|xz|zst|zip))?\Z", re.IGNORECASE)
_State = Literal["open", "finished", "abandoned"]


class Imported(msgspec.Struct, array_like=True, gc=False):
    """Enough to find the few runs that a file may hold again. Names are short digests."""

    model: bytes
    task: bytes
    # The file's name, without the endings that tell how it was saved.
    file: bytes
    rules: bytes
    attempts: int
    # The digest of its rows, once that has been needed.
    content: bytes | None = None


class Listed(msgspec.Struct, array_like=True, gc=False):
    fingerprint: str | None
    source: str | None
    state: _State
    # The SHA-256 of the log of a run that was captured live.
    captured: str | None
    imported: Imported | None
    withdrawn: bool = False


class _Catalog(msgspec.Struct):
    runs: dict[int, Listed]
    # The last record that was read, by which a cache of some other history is recognised.
    last_at: Position
    last_id: bytes


def source_key(source: Source) -> str:
    return source.sha256 if source.part is None else f"{source.sha256}#{source.part!a}"


def listing(run: Run, state: _State) -> Listed:
    if not run.source:
        return Listed(run.fingerprint, None, state, None, None)
    return Listed(run.fingerprint, source_key(run.source), state, None, imported_as(run))


def imported_as(run: Run) -> Imported:
    assert run.source
    names = (run.model, run.task, _ENDINGS.sub("", run.source.name), (run.scorers, run.suite))
    model, task, file, rules = (blake3(encode(name)).digest(12) for name in names)
    return Imported(model, task, file, rules, run.planned)


def bodies_of_run(folder: Path, seq: int) -> Iterator[tuple[bytes, bytes]]:
    """The kind and body of a finished run's records, and of no others. They are not verified."""
    own = {b"%d" % seq}
    for line in lines_since(folder, seq):
        if (match := LINE.match(line)) and (match["of"] in own or match["seq"] in own):
            if match["kind"] in (b"prompt", b"response", b"judge-prompt"):
                own.add(match["seq"])
            yield match["kind"], line[match.end() : -2]
            if match["kind"] == b"close":
                return


def opening_of(folder: Path, seq: int) -> Run:
    try:
        run: Run = decode_as(next(bodies_of_run(folder, seq))[1], Run)
    except (ValueError, RecursionError, StopIteration):
        raise cannot_write(folder, f"record {seq} is damaged") from None
    return run


def lines_since(folder: Path, seq: int) -> Iterator[bytes]:
    segments, _ = list_segments(folder)
    return (line for _, line in lines_from(segments, _position_of(segments, seq)))


def _position_of(segments: list[Segment], seq: int) -> Position:
    segment = next(segment for segment in reversed(segments) if segment.first <= seq)
    with (
        segment.path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):

        def record_at(offset: int) -> int:
            start = data.rfind(b"\n", 0, offset) + 1
            match = LINE.match(data[start : start + 1024])
            return int(match["seq"]) if match else seq

        return Position(segment.first, bisect_left(range(len(data)), seq, key=record_at))


def list_runs(folder: Path, tip: Tip) -> dict[int, Listed]:
    """Every run up to `tip`, by its record number. Call it under the ledger's lock."""
    segments, _ = list_segments(folder)
    runs, start = _cached(folder, segments)
    if start == tip.end:
        return runs
    for data in stretches_from(folder, start):
        _add_runs(folder, runs, data)
    save_runs(folder, runs, tip)
    return runs


def save_runs(folder: Path, runs: dict[int, Listed], tip: Tip) -> None:
    save_cache(folder, "runs", _Catalog(runs, tip.last_at, tip.last_id))


def _cached(folder: Path, segments: list[Segment]) -> tuple[dict[int, Listed], Position]:
    try:
        catalog = msgspec.msgpack.decode((folder / ".cache/runs").read_bytes(), type=_Catalog)
        at, line = next(lines_from(segments, catalog.last_at))
        if (match := LINE.match(line)) and record_id(match["header"]) == catalog.last_id:
            return catalog.runs, Position(at.segment, at.offset + len(line))
    except (OSError, ValueError, OverflowError, msgspec.MsgspecError, StopIteration):
        pass
    return {}, Position(0, 0)


def _add_runs(folder: Path, runs: dict[int, Listed], data: bytes) -> None:
    end = 0
    while found := _OF_A_STATE.search(data, end):
        start = data.rfind(b"\n", 0, found.start()) + 1
        end = data.find(b"\n", found.end()) % (len(data) + 1)
        match = LINE.match(data, start, end)
        of = runs.get(int(match["of"])) if match and match["of"] != b"null" else None
        if match and of and match["kind"] == b"withdrawal":
            of.withdrawn = True
        if not match or match["kind"] not in (b"run", b"close"):
            continue
        try:
            body: Run | Close = decode_as(data[match.end() : end - 1], type_of(match["kind"]))
        except (ValueError, RecursionError):
            raise cannot_write(folder, f"record {int(match['seq'])} is damaged") from None
        if isinstance(body, Run):
            runs[int(match["seq"])] = listing(body, "open")
        elif of:
            of.state, of.captured = body.status, body.log.sha256 if body.log else None
