"""How a call's recorded parse and verdict, or a log's own, differ from what its response gives."""

import math
from collections.abc import Iterator

from ledger._model.bodies import Prompt
from ledger._model.problems import Problem
from ledger._scoring.assemble import CallRecords
from ledger._scoring.calls import name_attempt, verdict_of
from ledger._scoring.verdicts import Derivation, DerivedVerdict
from ledger._util.words import excerpt


def problems_of(call: CallRecords, derivations: list[Derivation]) -> Iterator[Problem]:
    for derived in derivations:
        yield from _compare(call, derived)
        if derived.fault:
            yield fault_of(call.prompt, derived, record=call.response_seq, run=str(call.run))


def _compare(call: CallRecords, derived: Derivation) -> Iterator[Problem]:
    """Where it cannot be derived here, `derived` takes the recorded verdict."""
    name = derived.parse.scorer
    parse_seq, parse = call.parses.get(name, (0, None))
    verdict_seq, verdict = call.verdicts.get(name, (0, None))
    if parse and parse.status == "timed-out" and derived.result.value is not None:
        # The writer's machine gave up on a harness's pattern that this one could finish.
        derived.not_recomputable = derived.not_recomputable or "its pattern ran out of time"
    if derived.not_recomputable:
        if verdict:
            derived.result = DerivedVerdict(verdict.outcome, verdict.value, verdict.value)
        return
    right_verdict = verdict_of(call.prompt, derived, call.response)
    if verdict and _may_stand(verdict.confidences, right_verdict.confidences):
        right_verdict.confidences = verdict.confidences
    pairs = ((parse_seq, parse, derived.parse), (verdict_seq, verdict, right_verdict))
    for seq, recorded, expected in pairs:
        if recorded is not None and recorded != expected:
            kind = type(recorded).__name__.lower()
            differences = "; ".join(
                f"{field} {excerpt(stated)} where the response gives {excerpt(right)}"
                for field in expected.__struct_fields__
                if (stated := getattr(recorded, field)) != (right := getattr(expected, field))
            )
            message = (
                f"{name_attempt(call.prompt.item, call.prompt.repeat)}: the {kind} in record {seq} "
                f"does not follow from the response in record {call.response_seq}. "
                f"It has {differences}."
            )
            yield Problem(f"{kind}-mismatch", "error", message, seq, run=str(call.run))


def _may_stand(kept: dict[str, float], derived: dict[str, float]) -> bool:
    """The first release kept none, and machines differ in the last digit of an exponential."""
    return not kept or (
        kept.keys() == derived.keys()
        and all(math.isclose(kept[name], derived[name], abs_tol=1e-9) for name in kept)
    )


def fault_of(
    prompt: Prompt,
    derived: Derivation,
    *,
    record: int | None = None,
    run: str | None = None,
    line: int | None = None,
) -> Problem:
    """Where the imported log's own statement disagrees with its reply."""
    assert derived.fault
    code, text = derived.fault
    about = f"{name_attempt(prompt.item, prompt.repeat)}, scorer {derived.parse.scorer}"
    return Problem(code, "error", f"{about}: {text}.", record, line=line, run=run)
