"""Derive each recorded call again, and compare that with its recorded parse and verdict.

A stretch of records is done on its own, in any process. Whatever cannot be finished there is
handed back, in order, to the one scorekeeper that sees the whole ledger.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

from msgspec.structs import replace

from ledger._model.bodies import Run
from ledger._model.entries import Entry
from ledger._model.problems import Problem
from ledger._scoring.assemble import Assembler, CallRecords, decode
from ledger._scoring.attempts import Attempt, attempt_of
from ledger._scoring.calls import Call, Rules, verdict_of
from ledger._scoring.rulebook import Rulebook
from ledger._scoring.verdicts import Derivation

_ABSENT = (0, None)


def rederive_stretch(
    rulebook: Rulebook, runs: dict[int, Run], entries: list[Entry]
) -> list[Entry | Attempt | Problem]:
    """Finish the calls that lie wholly in `entries`; the rest come back as they were, in order."""
    events: list[tuple[int, CallRecords | Problem | Entry]] = []
    rules = {seq: Rules(run, rulebook) for seq, run in runs.items()}
    assembler = Assembler(rules, lambda event: events.append((entry.seq, event)))
    at = 0
    while at < len(entries):
        entry, four = entries[at], entries[at : at + 4]
        if entry.kind == b"prompt" and len(four) == 4 and (whole := assembler.whole(four)):
            events.append((entry.seq, whole))
            at += 4
            continue
        if entry.kind == b"run" and entry.of is None and isinstance(run := decode(entry), Run):
            assembler.rules[entry.seq] = Rules(run, rulebook)
        assembler.feed(entry)
        at += 1
    events += [(left.seq, left) for call in assembler.pending.values() for left in call.entries]
    events.sort(key=itemgetter(0))
    rederived = rederive([event for _, event in events if isinstance(event, CallRecords)])
    made: list[Entry | Attempt | Problem] = []
    for _, event in events:
        made += next(rederived) if isinstance(event, CallRecords) else [event]
    return made


def rederive(recorded: list[CallRecords]) -> Iterator[Sequence[Attempt | Problem]]:
    """For each call, what is wrong with it and then its attempt. Without a response, neither."""
    # A step at a time is faster than a call at a time, since its code stays in the cache.
    whole = [
        (records, Call(records.prompt, records.response, records.evidence))
        for records in recorded
        if records.response is not None and not records.withheld
    ]
    derivations = [records.rules.derive(call) for records, call in whole]
    pairs = list(zip(whole, derivations, strict=True))
    problems = iter([_problems(records, derived) for (records, _), derived in pairs])
    attempts = iter([attempt_of(one.rules.run, call, own, one.place) for (one, call), own in pairs])
    seen: dict[Any, Any] = {}
    for records in recorded:
        if records.response is None:
            yield ()
        elif records.withheld:
            from ledger._scoring.withheld import from_verdicts

            yield list(from_verdicts(records, records.place))
        else:
            attempt = next(attempts)
            # What is shared is sent to the main process once.
            attempt.share_results(seen)
            if records.prompt.salt:
                attempt.usage = replace(attempt.usage, opens=_opened_by()(records))
            yield (*next(problems), attempt)


@cache
def _opened_by() -> Callable[[CallRecords], str | None]:
    from ledger._scoring.openings import opened_by

    return opened_by


def _problems(call: CallRecords, derivations: list[Derivation]) -> list[Problem]:
    for derived in derivations:
        parse = derived.parse
        verdict = call.verdicts.get(parse.scorer, _ABSENT)[1]
        response = call.response if verdict and verdict.confidences else None
        if (
            call.parses.get(parse.scorer, _ABSENT)[1] != parse
            or verdict != verdict_of(call.prompt, derived, response)
            or (parse.status == "timed-out" or derived.not_recomputable or derived.fault)
        ):
            from ledger._scoring.mismatches import problems_of

            return list(problems_of(call, derivations))
    return []
