"""From what the weights make of each token, to whether a reply and a sample fit.

The limits were set on honest runs; docs/guides/replaying.md gives the method and the error rates.
"""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NamedTuple

import msgspec

# In logits: how far behind its best rival a token at temperature 0 may be.
MOST_GAP = 1.0
# The mean of that gap over the sample's close calls, which are choices within `CLOSE` of a tie.
CLOSE = 1.0
_MEAN_GAP = 0.05
# The mean distance from the recorded log-probabilities, for a reply and for a sample.
_REPLY_DRIFT = 0.25
_SAMPLE_DRIFT = 0.15
# Above this, nearly any text could have been drawn.
HOTTEST = 1.0
# The chance that an honest sampled reply has a token which is called too unlikely.
_RAREST = 1e-5


class Draw(msgspec.Struct, frozen=True):
    """A token as a draw at the run's temperature."""

    # The chance of a token this unlikely or more so, with `MOST_GAP` in its favour.
    tail: float
    # Its surprisal less the expected one, and the variance of that.
    excess: float
    variance: float
    # A low estimate of the chance that the best token is not drawn.
    upset: float


class Step(msgspec.Struct, frozen=True):
    """One token of a reply. `text` is None for the reply's end."""

    offset: int
    text: str | None
    # The best other token that was open to the model, and its lead, which is negative if it lost.
    rival: str | None = None
    lead: float = -math.inf
    recorded: float | None = None
    # Its log-probability in each way that servers report one, the weights' own first.
    logprobs: tuple[float, ...] = ()
    draw: Draw | None = None

    @property
    def gap(self) -> float:
        return max(0.0, self.lead)


class Trace(msgspec.Struct, frozen=True):
    steps: list[Step]
    temperature: float | None
    # Why an honest reply might not fit, or not end where it does, and why a fit proves too little.
    excuse: str | None = None
    end_excuse: str | None = None
    shortfall: str | None = None
    # The repetition penalty under which it was replayed.
    penalty: float | None = None


class Finding(NamedTuple):
    fit: Literal["fits", "departs", "unknown"]
    why: str | None = None
    # The index of the step at which it departs.
    at: int | None = None


def drifts(steps: Sequence[Step]) -> dict[int, float]:
    """By step, how far the recorded log-probability is from ours, in the way that fits best."""
    compared = {at: step for at, step in enumerate(steps) if step.recorded is not None}
    ways = (
        {at: _drift(step.recorded or 0.0, step.logprobs[way]) for at, step in compared.items()}
        for way in range(min((len(step.logprobs) for step in compared.values()), default=0))
    )
    return min(ways, key=lambda way: sum(way.values()), default={})


def _drift(recorded: float, own: float) -> float:
    return min(abs(recorded - own), 20.0) if recorded == recorded else 20.0


def strain(trace: Trace | str) -> float:
    """How badly it fits, by which two accounts of how a run was decoded are compared."""
    steps = trace.steps if isinstance(trace, Trace) else []
    return max(0.0, sum(step.draw.excess if step.draw else step.gap for step in steps))


def judge_reply(trace: Trace) -> Finding:
    found = _judged(trace)
    if found.fit == "fits":
        return Finding("unknown", trace.shortfall) if trace.shortfall else found
    at_end = found.at is not None and trace.steps[found.at].text is None
    excuse = trace.excuse or (trace.end_excuse if at_end else None)
    if trace.temperature is None:
        excuse = "it may have been sampled, since no temperature is recorded"
    return Finding("unknown", excuse, found.at) if excuse and found.fit == "departs" else found


def _judged(trace: Trace) -> Finding:
    steps, drift = trace.steps, drifts(trace.steps)
    if not trace.temperature:
        for at, step in enumerate(steps):
            if step.gap > MOST_GAP:
                return Finding("departs", f"by {step.gap:.1f} logits", at)
    if drift and sum(drift.values()) > _REPLY_DRIFT * len(drift) + MOST_GAP:
        why = f"its recorded log-probabilities are off by {fmean(drift.values()):.2f} on average"
        return Finding("departs", why, max(drift, key=drift.__getitem__))
    return _judged_as_drawn(trace, len(drift)) if trace.temperature else Finding("fits")


def _judged_as_drawn(trace: Trace, compared: int) -> Finding:
    steps = trace.steps
    for at, step in enumerate(steps):
        if step.draw and step.draw.tail * len(steps) < _RAREST:
            why = f"too unlikely to be drawn at temperature {trace.temperature:g}"
            return Finding("departs", why, at)
    if (trace.temperature or 0) > HOTTEST:
        return Finding("unknown", f"above temperature {HOTTEST:g}, nearly any text may be drawn")
    if compared < max(1, 0.8 * (len(steps) - 1)):
        return Finding("unknown", "it was sampled, and its probabilities cannot be compared")
    return Finding("fits")


def judge_sample(traces: Sequence[Trace]) -> Finding:
    """Of replies that each fit: small differences add up where the model is only a near one."""
    greedy = [step for own in traces if not own.temperature for step in own.steps]
    close = [step.gap for step in greedy if step.lead > -CLOSE]
    if sum(close) > _MEAN_GAP * len(close) + 2 * MOST_GAP:
        lost = f"its tokens trail the best by {fmean(close):.2f} logits on average"
        return Finding("departs", f"in {len(close):,} close calls {lost}")
    drift = [value for own in traces for value in drifts(own.steps).values()]
    if sum(drift) > _SAMPLE_DRIFT * len(drift) + 4 * MOST_GAP:
        why = f"its recorded log-probabilities are off by {fmean(drift):.2f} on average"
        return Finding("departs", why)
    drawn = [(step, step.draw) for own in traces for step in own.steps if step.draw]
    spread = math.sqrt(sum(draw.variance for _, draw in drawn))
    if sum(draw.excess for _, draw in drawn) > 4 * spread - math.log(_RAREST):
        return Finding("departs", "its tokens are less likely than draws at its temperature are")
    expected, upsets = sum(draw.upset for _, draw in drawn), sum(s.lead > 0 for s, _ in drawn)
    if upsets < expected - 3 * math.sqrt(expected):
        why = "it is said to be sampled, but takes the best token too often for that"
        return Finding("unknown", why)
    return Finding("fits")
