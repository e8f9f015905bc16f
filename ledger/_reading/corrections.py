"""Score a run's stored responses again under other scorers, as its corrections ask."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ledger._model.bodies import Close, Scorer
from ledger._model.choices import Choice, ChosenRule
from ledger._model.entries import Entry
from ledger._reading.amendments import AmendedTally, tally_under
from ledger._reading.judgings import Judgings, judging_of
from ledger._scoring.attempts import Attempt
from ledger._scoring.calls import Call
from ledger._scoring.chosen.weigh import shifts_between
from ledger._scoring.rescored_tally import RescoredTally
from ledger._scoring.scored_run import EachCall, ScoredRun
from ledger._scoring.scorekeeper import Scorekeeper
from ledger._scoring.scores import score_run
from ledger._scoring.tally import Findings, Tally
from ledger._util.words import count, excerpt


class Rereading(NamedTuple):
    scorer: Scorer
    # What a judge says after this record plays no part.
    before: float = math.inf


def tallies_under(
    keeper: Scorekeeper,
    each_call: EachCall,
    judgings: Judgings,
    readings: Mapping[int, Sequence[Rereading]],
) -> dict[int, list[RescoredTally]]:
    """Each run's responses, read again and scored by each of its given scorers."""
    runs = {seq: keeper.ended[seq] for seq in readings}
    tallies = {
        seq: [tally_under(runs[seq].tally, reading.scorer) for reading in own]
        for seq, own in readings.items()
    }

    def rescore(_: ScoredRun, attempt: Attempt, call: Call) -> None:
        for tally, (scorer, before) in zip(
            tallies[attempt.run], readings[attempt.run], strict=True
        ):
            if (named := judging_of(scorer)) is None:
                tally.rescore(attempt, call)
            elif attempt.response not in judgings.withheld:
                judged = judgings.by_record.get(named)
                said = {scorer.name: judged.evidence(attempt.response, before)} if judged else {}
                tally.rescore(attempt, Call(call.prompt, call.response, said))

    attempts = ((run, attempt) for run in runs.values() for attempt in run.tally.attempts())
    each_call((pair for pair in attempts if not pair[1].withheld), rescore)
    return tallies


def corrected_runs(
    keeper: Scorekeeper, each_call: EachCall, of_judgings: list[Entry], *, accept_grades: bool
) -> Iterator[ScoredRun]:
    """One for each correction. The run that it supersedes is marked so, and stays."""
    readings = {
        run: [Rereading(body.scorer, seq) for seq, body in own]
        for run, own in keeper.corrections.items()
    }
    judgings = Judgings(keeper, of_judgings)
    for problem in judgings.problems:
        keeper.findings.add(problem)
    latest, unadopted = dict(keeper.ended), dict(judgings.by_record)
    for original, tallies in tallies_under(keeper, each_call, judgings, readings).items():
        for (seq, correction), tally in zip(keeper.corrections[original], tallies, strict=True):
            current = latest[original]
            close = Close("finished", counts=correction.counts, scores=correction.scores)
            findings = current.tally.findings
            corrected = scored_as(tally, seq, close, findings, accept_grades=accept_grades)
            corrected.seconds = current.seconds
            if reason := current.summary.withdrawn:
                from ledger._scoring.withdrawals import mark

                mark(corrected, reason)
            corrected.summary.corrects, corrected.summary.reason = str(original), correction.reason
            current.summary.superseded_by = corrected.label
            for score in current.scores:
                score.superseded_by = corrected.label
            message = f"This is a correction of run {original}"
            if (named := judging_of(correction.scorer)) is not None:
                judged = judgings.by_record.get(named)
                if judged and judged.run == original and named < seq:
                    message += f", by the judge {excerpt(judged.judge.model)}"
                    corrected.judged_by = judged.judge.model
                    unadopted.pop(named, None)
                else:
                    fault = f"Record {seq} names record {named}, no earlier judging of its run."
                    tally.report("bad-correction", "error", fault)
            earlier = f"run {current.label}" if current.summary.corrects else "it"
            message += f", and supersedes {earlier}"
            tally.report("corrected-run", "warning", f"{message}. Reason: {correction.reason}")
            if isinstance(tally, AmendedTally):
                _report_amendments(keeper.ended[original], corrected, tally)
            corrected.choices.append(_as_choice(keeper.ended[original], corrected))
            latest[original] = corrected
            yield corrected
    # Else a publisher could try judges until one was kind, and show only that one.
    for seq, judged in unadopted.items():
        replies = sum(bool(known.reply) for known in judged.replies.values())
        withheld = judgings.has_withheld_calls(judged.run)
        if replies or withheld:
            asked = f"was asked about {'at least ' * withheld}{count(replies, 'reply', 'replies')}"
            message = (
                f"The judge {excerpt(judged.judge.model)} "
                f"{asked if replies else 'may have been asked about withheld replies'} "
                f"of run {judged.run} (record {seq}), and no correction adopts its grades."
            )
            advice = "Its owner can repeat that `ledger rescore` with --append --reason TEXT."
            latest[judged.run].tally.report("unadopted-judge", "warning", message, seq, advice)


def _as_choice(original: ScoredRun, corrected: ScoredRun) -> Choice:
    """Also a correction to the default rules was chosen, after the first score was known."""
    (scored,), first = corrected.scorers, original.scorers[:1]
    amended = isinstance(corrected.tally, AmendedTally)
    how = "with other items or keys" if amended else "under other rules"
    unknown = sum(attempt.withheld for attempt in corrected.tally.attempts())
    was = {attempt.response: attempt.outcome for attempt in original.tally.attempts() if first}
    now = {attempt.response: attempt.outcome for attempt in corrected.tally.attempts()}
    return Choice(
        run=corrected.label,
        model=corrected.model,
        scorer=scored.scorer.name,
        rules=(ChosenRule("correction", f"run {original.label} scored again {how}"),),
        against="first-scoring",
        shifts=shifts_between(scored.sliced, first[0].sliced) if first and not unknown else (),
        changed=0 if unknown else sum(now.get(seq) != outcome for seq, outcome in was.items()),
        not_compared=unknown,
    )


def _report_amendments(original: ScoredRun, corrected: ScoredRun, tally: AmendedTally) -> None:
    """Against the run as first scored, so that a chain of small corrections hides nothing."""
    from ledger._analysis.rescore import moves

    amendments = tally.amendments
    if tally.unknown_items or len(set(amendments.named)) < len(amendments.named):
        fault = f"Record {tally.label} names an item twice, or one that its run does not have."
        tally.report("bad-correction", "error", fault)
    changes = [
        f"{verb} {len(items):,} ({', '.join(excerpt(item, 30) for item in items[:3])}"
        f"{', ...' * (len(items) > 3)})"
        for verb, items in (("leaves out", amendments.leave_out), ("re-keys", [*amendments.keys]))
        if items
    ]
    moved = ", ".join(
        f"{move.metric} from {_figure(move.before)} to {_figure(move.after)}"
        for move in moves(original, corrected)[:3]
    )
    message = (
        f"Of the {count(tally.items_as_run, 'item')} of run {original.label}, this correction "
        f"{' and '.join(changes)}.{f' It moves {moved}.' if moved else ''}"
    )
    tally.report("changed-items", "warning", message)


def _figure(value: float | None) -> str:
    return "not measured" if value is None else f"{value:.4g}"


def scored_as(
    tally: Tally, seq: int, close: Close, findings: Findings, *, accept_grades: bool
) -> ScoredRun:
    tally.label, tally.seq, tally.findings = str(seq), seq, findings
    return score_run(tally, close, seq, accept_grades=accept_grades)
