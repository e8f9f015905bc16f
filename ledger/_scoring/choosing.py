"""Turn a user's choice of parser and matcher into the rules that a run declares."""

from collections.abc import Sequence

from ledger._model.bodies import Rule, Scorer
from ledger._scoring.calls import parse_and_match
from ledger._scoring.rulebook import NotRecomputableError
from ledger._scoring.text import is_blank, normalise
from ledger._util.arguments import several
from ledger._util.errors import LedgerError
from ledger._util.words import excerpt

SCORER_NAME = "answer"
PARSER_NAMES = ("auto", "choice", "json", "last-number", "pattern", "whole")
MATCHER_NAMES = ("contains", "exact", "maths", "normalised")


def own_scorer(
    parser: str,
    matcher: str,
    abstain: Sequence[str],
    *,
    pattern: str | None = None,
    tolerance: str | float | None = None,
    version: int = 2,
) -> Scorer:
    phrases = several(abstain)
    if any(is_blank(normalise(phrase)) for phrase in phrases):
        raise LedgerError("bad-option", "An abstention phrase cannot be empty.")
    parser = "pattern" if parser == "auto" and pattern is not None else parser
    parser_rule = Rule(_known("parser", parser, PARSER_NAMES), version)
    matcher_rule = Rule(_known("matcher", matcher, MATCHER_NAMES), version)
    parser_rule.args = {"abstentions": phrases} if phrases else {}
    if pattern is not None:
        parser_rule.args["pattern"] = pattern
    if tolerance is not None:
        matcher_rule.args = {"tolerance": str(tolerance).replace(" ", "").lower()}
    try:
        parse_and_match(SCORER_NAME, parser_rule, matcher_rule)
    except NotRecomputableError as error:
        raise LedgerError("bad-option", f"These rules cannot be used: {error}.") from None
    return Scorer(SCORER_NAME, matcher_rule, parser_rule)


def _known(kind: str, name: str, names: Sequence[str]) -> str:
    if name not in names:
        message = f"There is no {kind} {excerpt(name)}. Choose from: {', '.join(names)}."
        raise LedgerError("bad-option", message)
    return name
