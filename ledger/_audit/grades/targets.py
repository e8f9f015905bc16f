"""Which record a grade or a note is about, and which responses await a grade."""

import random
from collections.abc import Collection, Sequence

from ledger._analysis.naming import one_named
from ledger._analysis.runs import select
from ledger._audit.grades.types import Ungraded
from ledger._model.bodies import OUTCOMES
from ledger._model.remarks import Prediction
from ledger._reading.in_part import PartlyScored, opening_of
from ledger._reading.scored_ledger import ScoredLedger
from ledger._util.errors import LedgerError
from ledger._util.scalars import whole
from ledger._util.words import excerpt


def _is_number(name: str) -> bool:
    return name.isascii() and name.isdigit() and len(name) <= 12


def runs_to_find(scored: PartlyScored, target: str | int, item: str | None) -> set[int]:
    """Those that `find_target` needs scored."""
    name = str(target).strip()
    if item is not None:
        return {opening_of(one_named(scored.runs, name))}
    if not _is_number(name) or str(int(name)) in scored.by_label:
        return set()
    known = scored.attempts.get(int(name))
    return {opening_of(known[0])} if known else scored.lineage.runs_above([int(name)])


def find_target(
    scored: ScoredLedger, target: str | int, item: str | None, repeat: int | None
) -> int:
    """A response, by its or its prompt's number or by run and item; or a run or a prediction."""
    name, item, repeat = str(whole(target)).strip(), whole(item), whole(repeat)
    if item is None and repeat is not None:
        raise LedgerError("bad-option", "--repeat goes with --item.")
    if item is None and _is_number(name):
        return _numbered(scored, int(name))
    run = one_named(scored.runs, name)
    if item is None:
        return opening_of(run)
    found = [
        attempt.response
        for attempt in run.tally.attempts()
        if attempt.item == str(item) and repeat in (None, attempt.repeat)
    ]
    if len(found) != 1:
        cause = "several responses; choose one with --repeat" if found else "no such response"
        message = f"To item {excerpt(item)}, run {run.label} has {cause}."
        raise LedgerError("no-such-record", message)
    return found[0]


def _numbered(scored: ScoredLedger, record: int) -> int:
    remark = scored.keeper.remarks.get(record, (None, None))[1]
    if record == 0 or str(record) in scored.by_label or isinstance(remark, Prediction):
        return record
    if record in scored.attempts:
        return record
    for response, (_, attempt) in scored.attempts.items():
        if attempt.first == record:
            return response
    message = (
        f"Record {record} is not a prompt, a response that counts, a run or a prediction. "
        "`ledger log` lists the records, and 0 stands for the whole ledger."
    )
    raise LedgerError("no-such-record", message)


def responses(
    scored: ScoredLedger,
    runs: Sequence[str | int] | str | int,
    outcomes: Collection[str],
    sample: int | None,
    seed: int,
) -> list[int]:
    """Those that have text. One seed gives every grader the same sample."""
    if unknown := set(outcomes) - set(OUTCOMES):
        message = f"{excerpt(min(unknown))} is not one of: {', '.join(OUTCOMES)}."
        raise LedgerError("bad-option", message)
    found = sorted(
        {
            attempt.response
            for run in select(scored.runs, runs)
            for attempt in run.tally.attempts()
            if not (attempt.failed or attempt.withheld)
            and (not outcomes or attempt.outcome in outcomes)
        }
    )
    if sample is None:
        return found
    if sample < 1:
        raise LedgerError("bad-option", "A sample has at least one response.")
    return random.Random(seed).sample(found, min(sample, len(found)))


def for_grading(scored: ScoredLedger, targets: Sequence[int]) -> list[Ungraded]:
    prompts = {target: scored.attempts[target][1].first for target in targets}
    quoted = scored.records.quote([*prompts, *prompts.values()])
    return [
        Ungraded(
            target=target,
            id=quoted[target].id,
            item=(prompt := quoted[first].decoded()).item,
            repeat=prompt.repeat,
            prompt=prompt.messages or prompt.input,
            response=quoted[target].decoded().text or "",
            expected=prompt.expected,
            accepted=prompt.accepted,
            choices=prompt.choices or [],
        )
        for target, first in prompts.items()
    ]
