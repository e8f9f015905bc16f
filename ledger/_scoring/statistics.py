"""What comparisons and rankings need. Each is checked against SciPy or statsmodels in the tests."""

import math
from collections.abc import Sequence
from itertools import groupby

from ledger._scoring.wilson import Z_95, Interval


def binomial_cdf(k: int, n: int, p: float) -> float:
    """The chance of at most `k` in `n`, for 0 < p < 1."""
    if k >= n:
        return 1.0
    if k > n * p:
        return 1 - binomial_cdf(n - k - 1, n, 1 - p)
    ways = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
    term = total = math.exp(ways + k * math.log(p) + (n - k) * math.log1p(-p))
    # Below the mean the terms only shrink.
    while k > 0 and term > total * 1e-17:
        term *= k * (1 - p) / ((n - k + 1) * p)
        total += term
        k -= 1
    return min(1.0, total)


def mcnemar(up: int, down: int) -> float:
    """The exact two-sided p-value, from the numbers of items that differ each way."""
    return min(1.0, 2 * binomial_cdf(min(up, down), up + down, 0.5))


def holm(p_values: Sequence[float], untested: int = 0) -> list[float]:
    """Tests that might have been made, and were not, count as having found nothing."""
    adjusted = [0.0] * len(p_values)
    running = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        running = max(running, min(1.0, (len(p_values) + untested - rank) * p_values[index]))
        adjusted[index] = running
    return adjusted


def ranks_of(values: Sequence[float]) -> list[float]:
    ranks = [0.0] * len(values)
    below = 0
    for _, tied in groupby(sorted(range(len(values)), key=values.__getitem__), values.__getitem__):
        indexes = list(tied)
        for index in indexes:
            ranks[index] = below + (len(indexes) + 1) / 2
        below += len(indexes)
    return ranks


def spearman(xs: Sequence[float], ys: Sequence[float]) -> tuple[float | None, Interval | None]:
    """Needs three points that vary; the Bonett-Wright 95% interval needs four."""
    n = len(xs)
    left, right = ([rank - (n + 1) / 2 for rank in ranks_of(values)] for values in (xs, ys))
    scale = math.sqrt(sum(x * x for x in left) * sum(y * y for y in right))
    if n < 3 or not scale:
        return None, None
    rho = max(-1.0, min(1.0, sum(x * y for x, y in zip(left, right, strict=True)) / scale))
    if n < 4:
        return rho, None
    # A perfect order would give an interval of no width, so use that of one swap away.
    limit = 1 - 12 / (n * (n * n - 1))
    near = max(-limit, min(limit, rho))
    spread = Z_95 * math.sqrt((1 + near * near / 2) / (n - 3))
    low, high = (math.tanh(math.atanh(near) + side * spread) for side in (-1, 1))
    return rho, (min(low, rho), max(high, rho))
