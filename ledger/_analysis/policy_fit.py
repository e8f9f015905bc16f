"""Replay a policy over a run, and fit its thresholds so that a stated promise holds."""

import hashlib
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import msgspec

from ledger._analysis.estimates import estimate
from ledger._analysis.hand_off import PARTS, parts_of
from ledger._analysis.policy import Policy, reading_by
from ledger._analysis.runs import Estimate
from ledger._model.bodies import GROUP_TAG
from ledger._model.problems import Problem, Report
from ledger._scoring.attempts import Attempt
from ledger._scoring.calls import Call
from ledger._scoring.intervals import exact_upper_bound
from ledger._scoring.scored_run import EachCall, ScoredRun
from ledger._scoring.statistics import binomial_cdf
from ledger._util.arguments import several
from ledger._util.scalars import scalar
from ledger._util.words import count, excerpt

CONFIDENCE, HOLD_OUT = 0.95, 0.3
# Outcomes from which it is known what a policy would have let out, and whether that was right.
_STATUS = {
    "correct": "answer",
    "wrong": "answer",
    "abstained": "abstained",
    "unparsed": "unparsed",
    "truncated": "truncated",
}


class Costs(msgspec.Struct, frozen=True, kw_only=True):
    """The price of one of each error."""

    missed_escalation: float
    false_escalation: float
    wrong_answer: float

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            msgspec.structs.force_setattr(self, name, scalar(getattr(self, name)))


class ErrorRates(msgspec.Struct, kw_only=True):
    # Unanswerable items that were answered.
    missed_escalations: Estimate
    # Answerable items that were escalated, and that were answered wrongly.
    false_escalations: Estimate
    wrong_answers: Estimate
    escalated: Estimate
    cost: float | None
    cost_per_item: float | None


class HandOffQuality(msgspec.Struct):
    """The mean share of the six parts that hand-offs have, and how many have each part."""

    mean: float | None
    hand_offs: int
    parts: dict[str, int]


class Replay(msgspec.Struct, kw_only=True):
    run: str
    model: str
    items: int
    with_policy: ErrorRates
    model_alone: ErrorRates
    policy_hand_offs: HandOffQuality
    model_hand_offs: HandOffQuality


class TierFit(msgspec.Struct, kw_only=True):
    """`threshold` is None where the tier lets no answer out. The bounds are exact ones."""

    tier: str
    threshold: float | None
    answerable: int
    unanswerable: int
    # Of each of those two, for any promise at this target.
    needed: int
    missed_escalations_bound: float | None = None
    wrong_answers_bound: float | None = None


class PolicyReport(Report, kw_only=True):
    replays: list[Replay] = []


class FitReport(Report, kw_only=True):
    """`held_out` replays the fitted policy on the items that it was not fitted on."""

    target: float
    confidence: float
    policy_toml: str | None = None
    tiers: list[TierFit] = []
    held_out: Replay | None = None


class PolicyCase(msgspec.Struct):
    """An item's first planned attempt. `status` is None where its result is unknown."""

    id: str
    tags: dict[str, str]
    answerable: bool
    status: str | None = None
    correct: bool = False
    confidence: float | None = None
    # The parts of the hand-off that the policy would make, and of the model's own.
    policy_parts: Sequence[str] = ()
    model_parts: Sequence[str] = ()


def cases_of(
    runs: Sequence[ScoredRun], policy: Policy, each_call: EachCall
) -> list[list[PolicyCase]]:
    """For each run, one for each item, since repeats of an item are not independent evidence."""
    cases = {
        run.label: {
            item.id: PolicyCase(item.id, item.group.tags, item.group.answerable)
            for item in run.tally.items()
            if item.group.answerable is not None
        }
        for run in runs
    }

    def fill_in(run: ScoredRun, attempt: Attempt, call: Call) -> None:
        case, outcome = cases[run.label][attempt.item], attempt.outcome
        case.status, case.correct = _STATUS.get(outcome), outcome == "correct"
        case.confidence = getattr(attempt.usage.signals, policy.signal, None)
        if attempt.withheld:
            return
        prompt, text, abstained = call.prompt, call.response.text, outcome == "abstained"
        context = prompt.messages or prompt.tags or prompt.extra
        made = policy._hand_off(prompt.input, None if abstained else text, context, "a rule")
        case.policy_parts = parts_of(msgspec.structs.asdict(made))
        case.model_parts = parts_of(text) if abstained else ()

    firsts = (
        (run, item.attempts[0])
        for run in runs
        for item in run.tally.items()
        if item.attempts and item.attempts[0].repeat == min(item.group.repeats)
    )
    each_call(firsts, fill_in)
    return [list(own.values()) for own in cases.values()]


def _error_rates(cases: list[PolicyCase], answered: list[bool], costs: Costs | None) -> ErrorRates:
    sizes = Counter((case.answerable, case.status is not None) for case in cases)
    missed = refused = wrong = escalated = 0
    for case, out in zip(cases, answered, strict=True):
        if case.status is not None:
            missed += out and not case.answerable
            refused += not out and case.answerable
            wrong += out and case.answerable and not case.correct
            escalated += not out
    known = sizes[True, True] + sizes[False, True]
    cost = None
    if costs and known:
        cost = (
            missed * costs.missed_escalation
            + refused * costs.false_escalation
            + wrong * costs.wrong_answer
        )
    return ErrorRates(
        missed_escalations=estimate(missed, sizes[False, True], sizes[False, False]),
        false_escalations=estimate(refused, sizes[True, True], sizes[True, False]),
        wrong_answers=estimate(wrong, sizes[True, True], sizes[True, False]),
        escalated=estimate(escalated, known, len(cases) - known),
        cost=cost,
        cost_per_item=None if cost is None else cost / known,
    )


def _quality(hand_offs: list[Sequence[str]]) -> HandOffQuality:
    present = Counter(part for parts in hand_offs for part in parts)
    mean = present.total() / (len(PARTS) * len(hand_offs)) if hand_offs else None
    return HandOffQuality(mean, len(hand_offs), {part: present[part] for part in PARTS})


def replay(policy: Policy, run: ScoredRun, cases: list[PolicyCase], costs: Costs | None) -> Replay:
    answered = [
        case.status is not None and not policy._reason(case.status, case.confidence, case.tags)
        for case in cases
    ]
    handed = [case for case, out in zip(cases, answered, strict=True) if case.status and not out]
    return Replay(
        run=run.label,
        model=run.model,
        items=len(cases),
        with_policy=_error_rates(cases, answered, costs),
        model_alone=_error_rates(cases, [case.status == "answer" for case in cases], costs),
        policy_hand_offs=_quality([case.policy_parts for case in handed]),
        model_hand_offs=_quality(
            [case.model_parts for case in cases if case.status == "abstained"]
        ),
    )


def reading_of(run: ScoredRun) -> dict[str, Any] | None:
    """The members of a policy that read replies as the run did, if one parser read them all."""
    scorer = run.tally.run.scorers[0]
    if not scorer.parser or any(rules.parser != scorer.parser for rules in scorer.shapes.values()):
        return None
    return reading_by(scorer.parser)


def cautions(
    policy: Policy, run: ScoredRun, cases: list[PolicyCase], *, fitted: bool
) -> list[Problem]:
    """Parts of the policy that this run cannot exercise, which is how a misspelling shows."""
    problems = []
    tags = {name.casefold() for case in cases for name in case.tags}
    for tag in (*policy.always_escalate, *filter(None, [policy.tier_tag])):
        if tag.casefold() not in tags:
            message = f"No item of run {run.label} has the tag {tag!r}, which the policy names."
            problems.append(Problem("unknown-tag", "unchecked", message))
    for tag, values in policy.always_escalate.items():
        for value in several(values):
            alone = Policy(always_escalate={tag: value})
            if tag.casefold() in tags and not any(alone._rule(case.tags) for case in cases):
                message = f"The rule {tag}={value} applies to no item of run {run.label}."
                problems.append(Problem("unused-rule", "warning", message))
    if (theirs := reading_of(run)) != (own := reading_by(policy._parser_rule())):
        message = (
            f"The policy reads replies otherwise than run {run.label}, so may decide otherwise."
        )
        if differing := [f"{k} = {excerpt(v)}" for k, v in (theirs or {}).items() if v != own[k]]:
            message += f" The run has {', '.join(differing)}."
        problems.append(Problem("rules-differ", "warning", message))
    answers = [case for case in cases if case.status == "answer"]
    if lacking := sum(case.confidence is None for case in answers):
        message = (
            f"{lacking:,} of {count(len(answers), 'answer')} in run {run.label} have no "
            f"{policy.signal} confidence; any threshold above 0 escalates them."
        )
        problems.append(Problem("no-confidence", "warning", message))
    known = {name.strip().casefold() for name in policy.thresholds}
    if not fitted and (unset := sorted({policy._tier(case.tags) for case in cases} - known)):
        message = (
            f"The policy has no threshold for {', '.join(unset[:10])}, so all of that escalates."
        )
        problems.append(Problem("unset-tier", "warning", message))
    if not any(case.status for case in cases):
        message = f"Run {run.label} has no attempt whose result is known."
        problems.append(Problem("nothing-measured", "unchecked", message))
    return problems


def split(
    cases: list[PolicyCase], hold_out: float, seed: int
) -> tuple[list[PolicyCase], list[PolicyCase]]:
    """Those to fit on, and those held out.

    By hash, so the split is the same for every model and keeps a group together.
    """
    used: list[PolicyCase] = []
    held: list[PolicyCase] = []
    for case in cases:
        name = f"{seed}\n{case.tags.get(GROUP_TAG, case.id)}".encode("utf-8", "surrogatepass")
        draw = int.from_bytes(hashlib.sha256(name).digest()[:8]) / 2**64
        (held if draw < hold_out else used).append(case)
    return used, held


def fit_tiers(
    policy: Policy, cases: Sequence[PolicyCase], target: float, confidence: float
) -> list[TierFit]:
    by_tier: dict[str, list[PolicyCase]] = {}
    for case in cases:
        if case.status is not None and not policy._rule(case.tags):
            by_tier.setdefault(policy._tier(case.tags), []).append(case)
    # The tiers share the risk, so that the promise holds for all of them at once.
    risk = (1 - confidence) / max(1, len(by_tier))
    return [_fit_tier(tier, own, target, risk) for tier, own in sorted(by_tier.items())]


def _fit_tier(tier: str, cases: list[PolicyCase], target: float, risk: float) -> TierFit:
    """Lower the threshold while both exact bounds hold, and stop at the first that does not.

    Both error rates only grow as it falls, so this fixed order needs no further correction.
    """
    sizes = Counter(case.answerable for case in cases)
    needed = math.ceil(math.log(risk) / math.log1p(-target))
    fit = TierFit(
        tier=tier, threshold=None, answerable=sizes[True], unanswerable=sizes[False], needed=needed
    )
    if min(sizes[True], sizes[False]) < needed:
        return fit
    errors: Counter[bool] = Counter()
    kept = errors.copy()
    answers = sorted(
        ((case.confidence or 0.0, case) for case in cases if case.status == "answer"),
        key=lambda pair: -pair[0],
    )
    for threshold, tied in groupby(answers, lambda pair: pair[0]):
        new = [case.answerable for _, case in tied if not case.correct]
        errors.update(new)
        if any(binomial_cdf(errors[kind], sizes[kind], target) > risk for kind in set(new)):
            break
        fit.threshold, kept = threshold, errors.copy()
    if fit.threshold is not None:
        fit.missed_escalations_bound = exact_upper_bound(kept[False], sizes[False], risk)
        fit.wrong_answers_bound = exact_upper_bound(kept[True], sizes[True], risk)
    return fit


def fit(
    policy: Policy,
    run: ScoredRun,
    cases: tuple[list[PolicyCase], list[PolicyCase]],
    costs: Costs | None,
    report: FitReport,
) -> None:
    used, held = cases
    # Where shapes have parsers of their own, the policy's stays, in the run's version.
    if parser := run.tally.run.scorers[0].parser:
        with suppress(ValueError):  # a parser of a later release
            reading = reading_of(run) or {"parser_version": parser.version}
            policy = msgspec.structs.replace(policy, **reading)
    report.problems += cautions(policy, run, used + held, fitted=True)
    report.tiers = fit_tiers(policy, used, report.target, report.confidence)
    thresholds = {
        tier.tier: math.inf if tier.threshold is None else tier.threshold for tier in report.tiers
    }
    fitted = msgspec.structs.replace(policy, thresholds=thresholds)
    report.policy_toml = fitted.to_toml()
    report.held_out = replay(fitted, run, held, costs)
    for tier in report.tiers:
        if min(tier.answerable, tier.unanswerable) < tier.needed:
            message = (
                f"Tier {tier.tier}: too few items to promise anything, so it always escalates. "
                f"It was fitted on {tier.answerable:,} answerable and {tier.unanswerable:,} "
                f"unanswerable items, and this target needs {tier.needed:,} of each."
            )
            report.problems.append(Problem("too-few-items", "unchecked", message))
        elif tier.threshold is None:
            message = f"Tier {tier.tier}: no threshold meets the target, so it always escalates."
            report.problems.append(Problem("always-escalates", "warning", message))
    if not report.tiers or not held:
        message = f"No item is left to {'test' if report.tiers else 'fit'} the policy on."
        report.problems.append(Problem("too-few-items", "unchecked", message))
    rates = report.held_out.with_policy
    if any(
        (rate.low or 0) > report.target for rate in (rates.missed_escalations, rates.wrong_answers)
    ):
        message = "On the held-out items, an error rate is clearly above the target."
        report.problems.append(Problem("promise-broken", "error", message))
