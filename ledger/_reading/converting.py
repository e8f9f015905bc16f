"""Turn a batch of samples as read into attempts and drafts of records, in any process."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from msgspec import msgpack

from ledger._formats.log import SAMPLE_ERRORS, Raw, Sample, UnreadableError
from ledger._formats.rulebook import harness_rules
from ledger._model.bodies import Notice, Run
from ledger._model.problems import Problem
from ledger._scoring.attempts import Attempt, attempt_of
from ledger._scoring.calls import Call, Rules
from ledger._scoring.mismatches import fault_of
from ledger._scoring.to_record import bodies_of
from ledger._scoring.verdicts import Derivation
from ledger._store.drafts import Draft, Drafter

T = TypeVar("T")
_BATCH_SAMPLES = 500
_BATCH_BYTES = 2**21
# Each run of a log has a scorekeeper to itself, so any number will do.
RUN = 0

# The drafts of some calls, and how far before each is the one it derives from (0: the run).
CallDrafts = tuple[list[Draft], list[int]]


@dataclass
class Part:
    """One model's share of a batch."""

    attempts: list[tuple[Attempt, str, bool]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notices: list[tuple[Notice, str]] = field(default_factory=list)
    found: set[str] = field(default_factory=set)
    drafts: bytes = b""
    refusal: UnreadableError | None = None
    has_accepted: bool = False


def batches(samples: Iterator[Raw]) -> Iterator[list[Raw]]:
    batch: list[Raw] = []
    size = 0
    for raw in samples:
        batch.append(raw)
        size += raw.size
        if len(batch) >= _BATCH_SAMPLES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def convert_batch(
    run: Run, convert: Callable[[Raw], Sample], batch: list[Raw], *, keep_drafts: bool
) -> dict[str, Part]:
    rules, drafter = Rules(run, harness_rules), Drafter()
    refusals: list[UnreadableError] = []

    def each(step: Callable[..., T], *columns: Iterable[Any]) -> list[T]:
        """Up to the first sample that it refuses, so that a later step can refuse no later one."""
        done: list[T] = []
        try:
            for result in map(step, *columns):
                done.append(result)
        except SAMPLE_ERRORS as error:
            refusals.append(batch[len(done)].refusal(error))
        return done

    def drafts_of(call: Call, derived: list[Derivation]) -> CallDrafts:
        bodies, distances = bodies_of(call, derived)
        return list(map(drafter, bodies)), distances

    # A step at a time is a third faster than a sample at a time: its code stays in the cache.
    samples = each(convert, batch)
    calls = [sample.call for sample in samples]
    derivations = each(rules.derive, calls)
    drafts = each(drafts_of, calls, derivations) if keep_drafts else []
    if refusals:
        raise refusals[-1] from None
    places = [(RUN, raw.line, 0, 0) for raw in batch]
    attempts = list(map(partial(attempt_of, run), calls, derivations, places))
    parts: dict[str, Part] = {}
    seen: dict[Any, Any] = {}
    for raw, sample, derived, attempt in zip(batch, samples, derivations, attempts, strict=True):
        if (part := parts.get(sample.model)) is None:
            part = parts[sample.model] = Part()
        attempt.share_results(seen)
        part.attempts.append((attempt, raw.name or "", sample.numeric_id))
        part.found |= sample.found
        part.has_accepted |= bool(sample.call.prompt.accepted)
        if sample.refusal and not part.refusal:
            part.refusal = UnreadableError(sample.refusal, raw.place)
        for derivation in derived:
            if derivation.fault:
                part.problems.append(
                    fault_of(sample.call.prompt, derivation, line=raw.line or None)
                )
        for notice in sample.notices:
            part.notices.append((notice, raw.place))
    drafted = defaultdict[str, CallDrafts](lambda: ([], []))
    for sample, (records, distances) in zip(samples, drafts, strict=False):
        drafted[sample.model][0].extend(records)
        drafted[sample.model][1].extend(distances)
    for model, own in drafted.items():
        parts[model].drafts = msgpack.encode(own)
    return parts
