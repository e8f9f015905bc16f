"""Signs that a scorer graded replies otherwise than a reader would."""

from ledger._scoring.claims import ScorerScores


def doubt_grading(scored: ScorerScores) -> None:
    outcomes, notes = scored.outcomes, scored.notes
    if scored.misread or notes["undeclared-abstentions"]:
        from ledger._scoring.doubts.abstentions import doubt_abstentions

        doubt_abstentions(scored)
    if outcomes["abstained"] and (suite := scored.tally.run.suite) and suite.schemas:
        from ledger._scoring.doubts.abstentions import doubt_forced

        doubt_forced(scored, suite.schemas)
    if outcomes["ungraded"] or any(note != "undeclared-abstentions" for note in +notes):
        from ledger._scoring.doubts.noted import doubt_noted

        doubt_noted(scored)
    if scored.scorer.parser and outcomes["unparsed"] * 20 >= scored.tally.recorded > 0:
        from ledger._scoring.doubts.unparsed import doubt_unparsed

        doubt_unparsed(scored)
