"""Append what a killed writer did not reach, of a run whose records are known beforehand."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ledger._core.record import LINE
from ledger._store.catalog import lines_since
from ledger._store.drafts import Draft, body_of
from ledger._store.writer import Appender

_OF_A_CALL = (b"response", b"judge-prompt", b"judge-response", b"grade", b"parse", b"verdict")


class RunLine(NamedTuple):
    seq: int
    kind: bytes
    # How many of the run's records before it is the one that it derives from. 0 is the run.
    distance: int
    body: bytes
    line: bytes


def run_lines(folder: Path, run: int) -> Iterator[RunLine]:
    """The plans and calls of a run that wrote one call at a time. They are not verified."""
    call: list[int] = []
    for line in lines_since(folder, run):
        if not (match := LINE.match(line)) or match["of"] == b"null":
            continue
        seq, kind, of = int(match["seq"]), match["kind"], int(match["of"])
        if of == run and kind == b"close":
            return
        if of == run and kind in (b"plan", b"prompt"):
            call, distance = [], 0
        elif of in call and kind in _OF_A_CALL:
            distance = len(call) - call.index(of)
        else:
            continue
        call.append(seq)
        yield RunLine(seq, kind, distance, line[match.end() : -2], line)


def append_rest(appender: Appender, run: int, records: Iterable[tuple[Draft, int]]) -> bool:
    """Each comes with its distance. False, with nothing appended, if the run began otherwise."""
    stored, call = run_lines(appender.folder, run), list[int]()
    for record, distance in records:
        if not distance:
            call.clear()
        if (known := next(stored, None)) is None:
            call.append(appender.append(record, call[-distance] if distance else run))
        elif (known.kind, known.distance, known.body) == (record[0], distance, body_of(record)):
            call.append(known.seq)
        else:
            return False
    return True
