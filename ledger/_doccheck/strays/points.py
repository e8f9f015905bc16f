"""What each sign of a stray is worth. `benchmarks/docs_points.py` fits the table."""

import csv
import math
from functools import cache
from importlib.resources import files

from ledger._doccheck.strays.mentions import Stray

# The row of the points that every stray of a kind starts with.
START = "start"


@cache
def _table() -> dict[str, dict[str, str]]:
    lines = files(__package__).joinpath("points.tsv").read_text("utf-8").splitlines()
    return {row["sign"]: row for row in csv.DictReader(lines, delimiter="\t")}


def points(stray: Stray) -> float:
    """Above 0, the stray is reported."""
    if not stray.signs:
        return 0
    signs, table = stray.signs | {START: 1}, _table()
    return math.fsum(
        int(table[own][stray.mention.kind]) * signs[own] for own in signs.keys() & table
    )
