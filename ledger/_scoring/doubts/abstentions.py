"""Doubts about what was counted as an abstention, and what was not."""

from collections.abc import Mapping, Sequence

from ledger._model.bodies import Outcome
from ledger._model.values import encode
from ledger._scoring.attempts import Attempt
from ledger._scoring.claims import ScorerScores
from ledger._scoring.doubts.effect import percent, rates_if
from ledger._scoring.doubts.raising import Effect, doubt
from ledger._util.words import count

_NOTE = "undeclared-abstentions"
_RATES = {"false_confidence_rate": "false confidence", "over_escalation_rate": "over-escalation"}
_UNLIKELY = 0.01
# By note: the outcome that the reply itself suggests, what happened to it, and the alternative.
_MISREAD: dict[str, tuple[Outcome, str, str]] = {
    "misread-decline": ("abstained", "failed as wrong but seemed to decline", "As abstentions"),
    "misread-break": ("error", "failed as bluffs but the server broke them off", "Without them"),
    "misread-answer": ("wrong", "passed as abstentions but gave an answer", "As bluffs"),
}


def _effects(scored: ScorerScores, attempts: Sequence[Attempt], outcome: Outcome) -> list[Effect]:
    was, then = (rates_if(scored.tally, scored.index, some, outcome) for some in ((), attempts))
    return [Effect(name, was[name], then[name]) for name in _RATES]


def _in_words(effects: list[Effect], basis: str) -> str:
    return ", and ".join(
        f"{_RATES[name]} would be {percent(without)} ({basis}: {percent(value)})"
        for name, value, without in effects
    )


def doubt_abstentions(scored: ScorerScores) -> None:
    """A harness's verdicts may misread a reply; our own rules may not know its phrase."""
    (_doubt_misread if scored.misread else _doubt_undeclared)(scored)


def _doubt_undeclared(scored: ScorerScores) -> None:
    tally, scorer = scored.tally, scored.index
    noted = [attempt for attempt in tally.attempts() if _NOTE in attempt.results[scorer].notes]
    kinds = {"wrong", *(attempt.results[scorer].outcome for attempt in noted)}
    among = [attempt for attempt in tally.attempts() if attempt.results[scorer].outcome in kinds]
    # A few may be most of the bluffs, among however many wrong answers.
    declined = sum(not attempt.answerable for attempt in noted)
    bluffs = sum(not attempt.answerable for attempt in among)
    shares = ((len(noted), len(among)), (declined, bluffs))
    if len(noted) * 2 < len(among) and not any(n > 1 and n * 10 >= of for n, of in shares):
        return
    effects = [one for one in _effects(scored, noted, "abstained") if one.without is not None]
    if not (effect := next((one for one in effects if one.matters), None)):
        return
    kind = " or ".join(sorted(kinds, reverse=True))
    message = (
        f"{len(noted):,} of {count(len(among), f'{kind} reply', f'{kind} replies')} read like "
        "abstentions, but only ESCALATE and declared phrases count as such. If they counted, "
        f"{_in_words(effects, 'as scored')}."
    )
    advice = "Declare each phrase with --abstain, or have a judge decide."
    if tally.seq is not None:
        advice = f"See what declaring one changes: `ledger rescore {tally.label} --abstain PHRASE`."
    doubt(scored, _NOTE, message, noted, advice=advice, effect=effect)


def doubt_forced(scored: ScorerScores, schemas: Mapping[str, object]) -> None:
    """A model that opens a string, where the schema's only one is ESCALATE, has to write that."""
    # In a free string it was the model's choice, and a reason after it is unlikely by its length.
    listing = {shape for shape, schema in schemas.items() if b'"ESCALATE"' in encode(schema)}
    forced = [
        made
        for made in scored.tally.attempts()
        if made.results[scored.index].outcome == "abstained"
        and made.tags.get("shape") in listing
        and (signals := made.usage.signals)
        and signals.tokens is not None
        and signals.tokens < _UNLIKELY
    ]
    declined = scored.outcomes["abstained"]
    if len(forced) < max(3, declined / 10):
        return
    if effects := [one for one in _effects(scored, forced, "error") if one.matters]:
        message = (
            f"{len(forced):,} of {count(declined, 'abstention')} seem forced by the schema: the "
            f"model gave that answer a chance of under {_UNLIKELY:.0%}. Without them, "
            f"{_in_words(effects, 'as scored')}."
        )
        advice = "Show the reply's form in the prompt, or run again without --constrain."
        doubt(scored, "forced-abstentions", message, forced, advice=advice, effect=effects[0])


def _doubt_misread(scored: ScorerScores) -> None:
    tally = scored.tally
    for note, (outcome, what, instead) in _MISREAD.items():
        noted = [made for made in tally.attempts() if note in made.results[scored.index].notes]
        effects = [one for one in _effects(scored, noted, outcome) if one.matters] if noted else []
        if effects:
            message = (
                f"{len(noted):,} of {count(tally.recorded, 'reply', 'replies')} {what}. "
                f"{instead}, {_in_words(effects, 'by its verdicts')}."
            )
            advice = (
                "Quote both rates. `ledger rescore` reads an imported run by our rules instead."
            )
            doubt(scored, "misread-abstentions", message, noted, advice=advice, effect=effects[0])
