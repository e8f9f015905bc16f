"""Which verified records derive from which run, found without reading the others."""

from collections.abc import Collection, Iterable, Iterator
from copy import copy
from functools import cached_property

from ledger._core.record import LINE
from ledger._model.entries import REMARKS, Entry, entries_of
from ledger._store.recollection import Recalling, Recollection
from ledger._store.verified import Extent, VerifiedLedger
from ledger._store.verify import Scrutiny, scrutinise
from ledger._util.arguments import PathLike
from ledger._util.words import count

# What says which runs there are, how each stands, and what has been remarked.
_OUTLINE = frozenset({b"run", b"close", b"correction", *REMARKS})


class Lineage:
    """Only `verified` may be used unless that holds records."""

    def __init__(self, ledger: PathLike | None, scrutiny: Scrutiny) -> None:
        self.source, self.scrutiny = scrutiny.open(ledger), Recalling(**vars(scrutiny))
        verification, accepted = scrutinise(self.source, self.scrutiny)
        records = None
        if accepted:
            proof, files = accepted
            assert isinstance(files, Recollection)
            records = self._records = VerifiedLedger(proof, files, verification)
            self._parents = {start: own.parents for start, own in files.stretches.items()}
            if unchanged := sum(own.stop - own.start for own in files.unchanged):
                known = "that this machine wrote or verified, and that still have the same hash"
                many = count(unchanged, "record")
                verification.not_checked.append(f"for a second time, {many} {known}")
        self.verified = verification, records

    @cached_property
    def _outlines(self) -> list[list[Entry]]:
        return [_outline_of(extent) for extent in self._records.extents]

    def of_runs(
        self, runs: Collection[int], since: int | None
    ) -> tuple[VerifiedLedger, Iterator[list[Entry]]]:
        """By stretch: the outline, all that derives from `runs`, and all from `since` on.

        Once those are taken, the ledger beside them has just the stretches that were read whole.
        """
        size, read = self._records.head.size, copy(self._records)
        read.extents, owned, new = [], bytearray(size), size if since is None else since
        for run in runs:
            owned[run] = True

        def is_owned(entry: Entry) -> bool:
            if entry.of is not None and owned[entry.of]:
                owned[entry.seq] = True
            return owned[entry.seq] == 1 or entry.kind in _OUTLINE or entry.seq >= new

        def stretches() -> Iterator[list[Entry]]:
            for extent, outline in zip(self._records.extents, self._outlines, strict=True):
                start, stop = extent.seqs.start, extent.seqs.stop
                inherits = any(owned[parent] for parent in self._parents[start])
                if inherits or 1 in owned[start:stop] or stop > new:
                    read.extents.append(extent)
                    yield list(filter(is_owned, entries_of(extent.read(), extent.seqs)))
                elif outline:
                    yield outline

        return read, stretches()

    def size_of(self, runs: Collection[int]) -> int:
        """Roughly, in bytes."""
        closes = {e.of: e.seq for own in self._outlines for e in own if e.kind == b"close"}
        size = self._records.head.size
        spanned = min(size, sum(closes.get(run, size) - run for run in runs))
        return self._records.size_in_bytes * spanned // size

    def runs_above(self, records: Iterable[int]) -> set[int]:
        """The runs that these are, or from which they derive through anything but a remark."""
        runs, asked = set(), set(records)
        while lines := self._records.quote(asked).values():
            runs |= {line.seq for line in lines if line.kind == b"run"}
            asked = {line.of for line in lines if line.of is not None and line.kind not in REMARKS}
        return runs

    def runs_changed(self, since: int) -> set[int]:
        """Those that a record from `since` on opens, adds to, corrects or withdraws."""
        runs, earlier = set(), set()
        for line in self._records.lines(since):
            if line.kind == b"run":
                runs.add(line.seq)
            elif line.kind not in REMARKS or line.kind == b"withdrawal":
                earlier |= {line.of} if line.of is not None and line.of < since else set()
        return runs | self.runs_above(earlier)


def _outline_of(extent: Extent) -> list[Entry]:
    kinds = extent.kinds & _OUTLINE
    data, found = extent.read() if kinds else b"", list[Entry]()
    for kind in kinds:
        end, mark = 0, b',"kind":"%s","of":' % kind
        while (at := data.find(mark, end)) >= 0:
            start, end = data.rfind(b"\n", 0, at) + 1, data.index(b"\n", at) + 1
            # A body may hold the same words.
            if (header := LINE.match(data, start, end - 1)) and header["kind"] == kind:
                found += entries_of(data[start:end], range(seq := int(header["seq"]), seq + 1))
    return sorted(found)
