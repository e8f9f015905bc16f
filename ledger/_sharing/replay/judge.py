"""From what the weights make of each token, to whether a reply and a sample fit.

The limits were set on honest runs; docs/guides/replaying.md gives the method and the error rates.
"""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NamedTuple

import msgspec

# In logits: how far behind its best rival a token at temperature 0 may be.
MOST_GAP = 1.5
# The mean of that gap over the sample's close calls, which are choices within `CLOSE` of a tie.
CLOSE = 1.0
_MEAN_GAP = 0.03
# The distance from recorded log-probabilities: for a token, and the means of a reply and sample.
_TOKEN_DRIFT = 2.0
_REPLY_DRIFT = 0.2
_SAMPLE_DRIFT = 0.08
# What a sum may exceed its mean's limit by, so that a few tokens cannot decide.
_SLACK = 2.0
# Up to these, a run that is off throughout may come from a copy quantised to 4 or 5 bits.
_COARSE_GAP = 4.0
_COARSE_MEAN_GAP = 0.35
_COARSE_DRIFT = 0.25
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
    # Whether it was replayed under a schema.
    is_held: bool = False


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
    # Some servers give them in a form that greedy decoding has made certain.
    if len(drift) > 1 and all(steps[at].recorded == 0 for at in drift) and _is_off(drift, 1):
        return Finding("unknown", "its recorded log-probabilities are all 0, which says nothing")
    if _is_off(drift, min(trace.temperature or 1, 1)):
        at = max(drift, key=drift.__getitem__)
        why = f"its recorded log-probability is off by {drift[at]:.1f}"
        return Finding("departs", f"{why}, and the reply's by {fmean(drift.values()):.2f} each", at)
    return _judged_as_drawn(trace, len(drift)) if trace.temperature else Finding("fits")


def _is_off(drift: dict[int, float], temperature: float) -> bool:
    """A low temperature magnifies an honest difference in one logit."""
    has_outlier = max(drift.values(), default=0) > _TOKEN_DRIFT / temperature
    return has_outlier or _exceeds([*drift.values()], _REPLY_DRIFT)


def _exceeds(values: Sequence[float], mean: float) -> bool:
    return sum(values) > mean * len(values) + _SLACK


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


def _close_gaps(traces: Sequence[Trace]) -> list[float]:
    greedy = (step for own in traces if not own.temperature for step in own.steps)
    return [step.gap for step in greedy if step.lead > -CLOSE]


def _all_drifts(traces: Sequence[Trace]) -> list[float]:
    return [value for own in traces for value in drifts(own.steps).values()]


def allowing_for_quantising(run: Sequence[Trace | str]) -> list[Trace | str]:
    """A run that is a little off throughout neither passes nor fails. A few edits are not that."""
    traces = [own for own in run if isinstance(own, Trace) and not own.excuse]
    gaps, drift = _close_gaps(traces), _all_drifts(traces)
    if drift:
        is_noisy = _exceeds([min(value, 0.5) for value in drift], _SAMPLE_DRIFT)
    else:
        is_noisy = _exceeds([gap for gap in gaps if gap <= MOST_GAP], _MEAN_GAP)
    is_near = (
        max(gaps, default=0) <= _COARSE_GAP
        and not _exceeds(gaps, _COARSE_MEAN_GAP)
        and fmean(drift or [0]) <= _COARSE_DRIFT
    )
    if not (is_noisy and is_near):
        return list(run)
    why = (
        "its run is a little off throughout, as from a copy of these weights that is quantised "
        "to 4 or 5 bits or lightly tuned, and such noise can hide edits"
    )
    return [
        own if isinstance(own, str) else msgspec.structs.replace(own, excuse=why, shortfall=why)
        for own in run
    ]


def judge_sample(traces: Sequence[Trace]) -> Finding:
    """Of replies that each fit: small differences add up where the model is only a near one."""
    close, drift = _close_gaps(traces), _all_drifts(traces)
    if _exceeds(close, _MEAN_GAP):
        lost = f"its tokens trail the best by {fmean(close):.2f} logits on average"
        return Finding("departs", f"in {len(close):,} close calls {lost}")
    if _exceeds(drift, _SAMPLE_DRIFT):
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
