"""Tell from all the values of a confidence column whether it runs from 0 to 100."""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import IO, Any

from ledger._formats.log import Raw
from ledger._formats.tables import cells

# A row, and the columns in which a bare number is a percentage.
Scaled = tuple[Raw, frozenset[str]]


@dataclass
class _Column:
    has_fraction: bool = False
    from_one: int = 0
    above_ten: int = 0

    def see(self, value: Any) -> None:
        number = cells.bare_number(value)
        self.has_fraction |= 0 < number < 1
        self.from_one += number >= 1
        self.above_ten += number > cells.TOP_OF_RATINGS

    @property
    def is_undecided(self) -> bool:
        return self.from_one > 0 and not self.has_fraction

    @property
    def is_percent(self) -> bool:
        # One slip of the hand among ratings of 1 to 5 must not make them percentages.
        return self.is_undecided and 4 * self.above_ten >= self.from_one


def with_scales(
    rows: Iterator[Raw], confidences: Callable[[Raw], Mapping[str, Any]]
) -> Iterator[Scaled]:
    """Rows are held back, on disk, only while a later one could change what they mean."""
    columns = defaultdict[str, _Column](_Column)
    held = 0
    with tempfile.TemporaryFile() as spool:
        for raw in rows:
            for name, value in confidences(raw).items():
                columns[name].see(value)
            if not (held or (columns and any(own.is_undecided for own in columns.values()))):
                yield raw, frozenset()
            else:
                with raw.blamed():
                    pickle.dump(raw, spool)
                held += 1
            if columns and all(column.has_fraction for column in columns.values()):
                break
        percent = frozenset(name for name, column in columns.items() if column.is_percent)
        yield from ((raw, percent) for raw in _unspooled(spool, held))
    yield from ((raw, percent) for raw in rows)


def _unspooled(spool: IO[bytes], held: int) -> Iterator[Raw]:
    spool.seek(0)
    # The spool is this process's own unnamed temporary file.
    return (pickle.load(spool) for _ in range(held))
