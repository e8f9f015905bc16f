"""Tell workers of runs that the scorekeeper, which is some stretches behind them, has not met."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from ledger._formats.rulebook import harness_rules
from ledger._model.bodies import Run
from ledger._model.entries import Entry, entries_of
from ledger._model.problems import Problem
from ledger._scoring.assemble import decode
from ledger._scoring.attempts import Attempt
from ledger._scoring.rederive import rederive_stretch
from ledger._store.verified import Extent


class RunsAhead:
    """A worker that lacks a call's run hands the call back, so this only saves time."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._open: dict[int, Run] = {}

    def rederiver(self, extent: Extent) -> Callable[[list[Entry]], list[Entry | Attempt | Problem]]:
        """It is asked for each stretch, in order."""
        latest = dict(islice(reversed(self._open.items()), self._most))
        if not extent.kinds.isdisjoint((b"run", b"close")):
            for entry in entries_of(extent.read(), extent.seqs):
                if entry.kind == b"close" and entry.of is not None:
                    self._open.pop(entry.of, None)
                elif entry.kind == b"run" and entry.of is None:
                    run = decode(entry)
                    self._open |= {entry.seq: run} if isinstance(run, Run) else {}
        return partial(rederive_stretch, harness_rules, latest)
