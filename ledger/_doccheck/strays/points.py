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


def worth(sign: str, kind: str) -> int:
    return int(_table().get(sign, {}).get(kind, 0))


def points(stray: Stray) -> float:
    """Above 0, the stray is reported."""
    if not stray.signs:
        return 0
    signs = stray.signs | {START: 1}
    return math.fsum(worth(own, stray.mention.kind) * value for own, value in signs.items())
