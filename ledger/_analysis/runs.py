"""Scored runs, and how they are chosen for analysis."""

from collections.abc import Sequence

import msgspec

from ledger._scoring.scored_run import ScoredRun
from ledger._util.arguments import several

# As `naming` reads them; none means every run that counts.
RunNames = Sequence[str | int] | str | int


class Estimate(msgspec.Struct, frozen=True):
    """A rate with its Wilson 95% interval. `value` is None where nothing was measured."""

    value: float | None
    k: float
    n: int
    low: float | None
    high: float | None
    left_out: int = 0
    bounds: tuple[float, float] | None = None

    def overlaps(self, other: "Estimate") -> bool:
        """What was not measured overlaps with everything."""
        return max(self.low or 0, other.low or 0) <= min(self.high or 1, other.high or 1)


def select(runs: Sequence[ScoredRun], names: RunNames) -> list[ScoredRun]:
    """The runs with these names, or with no names, all that count."""
    names = several(names)
    if not names:
        return [run for run in runs if run.counts]
    from ledger._analysis.naming import named

    return list({run.label: run for name in names for run in named(runs, name)}.values())
