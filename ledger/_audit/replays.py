"""The result of replaying a sample under open weights, as an auditor keeps and attests it."""

from typing import Annotated, Literal

import msgspec

from ledger._model.bodies import Count, Probability

Outcome = Literal["passed", "failed", "not-confirmed"]


class Departure(msgspec.Struct):
    # Counted from 1, with the text just before it.
    token: int
    after: str
    # None stands for the end of the reply.
    recorded: str | None
    preferred: str | None
    # In logits.
    gap: float


class Replay(msgspec.Struct, kw_only=True):
    """It holds no text of the ledger's items, so it can be signed where some are withheld."""

    result: Outcome = "not-confirmed"
    # As the auditor named them, with the digest of their files, and the type they were run in.
    weights: str
    sha256: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]
    precision: str
    # A repetition penalty that servers apply unasked, if a run fits better under it.
    penalty: float | None = None
    # What was drawn from, and how.
    checkpoint: str
    runs: list[str]
    models: list[str]
    nonce: str
    replies: Count
    drawn: Count
    fit: Count = 0
    # Of those that fit, how many were sampled above temperature 0.
    sampled: Count = 0
    # And how many fit under a schema, which the publisher chose.
    held: Count = 0
    unknown: Count = 0
    # The records of the replies that do not fit.
    not_fitting: list[Count] = []
    # At 95%, on the share of all `replies` that would not be found to fit. None if the sample
    # failed as a whole.
    upper_bound: Probability | None = None
