"""The bodies of records about runs. `docs/format.md` explains them, and `schemas/` is from them."""

from typing import Annotated, Any, Literal, get_args

import msgspec

ESCALATE = "ESCALATE"
MAX_REPEATS = 10_000
# Names the variants of one question. Its values are too many and too small to be slices.
GROUP_TAG = "group"

Outcome = Literal[
    "correct",
    "wrong",
    "abstained",
    "unparsed",
    "truncated",
    "error",
    "ungraded",
    "missing",
    "scored",
]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
ParseStatus = Literal[
    "answer", "abstained", "unparsed", "truncated", "error", "not-parsed", "timed-out"
]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Probability = Annotated[float, msgspec.Meta(ge=0, le=1)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e15)]


class Body(msgspec.Struct, omit_defaults=True, gc=False):
    pass


class Predecessor(Body):
    """The ledger that this one continues, as of its last checkpoint."""

    key: str
    checkpoint: str
    endorsement: str | None = None


class Genesis(Body):
    """Record 0: the format version, the ledger's name and its key."""

    format: int
    origin: str
    key: str
    continues: Predecessor | None = None


class Fragment(Body):
    """Bytes that a crash left behind, kept outside the chain."""

    file: str
    size: Count
    sha256: str


class Recovery(Body):
    """What a writer did with the unsealed tail it found."""

    sealed: Count
    fragments: list[Fragment]


class Rule(Body):
    """A parser, matcher or metric. A released name and version never change their behaviour."""

    name: str
    version: int
    args: dict[str, Any] = {}

    @property
    def id(self) -> tuple[str, int]:
        return self.name, self.version


class ShapeRules(Body):
    """The parser and matcher for the items of one shape."""

    parser: Rule
    matcher: Rule


class Scorer(Body):
    """How replies become verdicts. A matcher without a parser reads the evidence itself."""

    name: str
    matcher: Rule
    parser: Rule | None = None
    shapes: dict[str, ShapeRules] = {}
    errors: Literal["left-out", "wrong", "abstained"] = "left-out"
    # How a judge model's reply is read: as the grade, or as a confidence.
    judge: Rule | None = None


class Companion(Body):
    """Another file that the same log is kept in."""

    name: str
    size: Count
    sha256: str


class Source(Body):
    """The file a run was imported from, and what that file says about itself."""

    name: str
    size: Count
    sha256: str
    format: str
    harness_version: str | None = None
    status: str | None = None
    declared_attempts: Count | None = None
    expects_headline: bool = False
    # When the harness says that it started, in UTC, in the form of a record's time.
    started: str | None = None
    companions: list[Companion] = []
    # Which of the file's runs this is, where it holds several of one model.
    part: str | None = None
    # What else the file states, that was not compared with anything.
    not_compared: list[str] = []


class Notice(Body):
    """Something the importer saw that a reader of the scores should know."""

    code: str
    message: str
    severity: Literal["error", "unchecked", "warning"] = "warning"


class SuiteRef(Body):
    """The digest of the suite that was run, and by shape the schemas its replies were held to."""

    sha256: str
    schemas: dict[str, Any] = {}


class EndpointRef(Body):
    """How the model was reached. Without `base_url`, at the provider's own address."""

    provider: str
    base_url: str | None = None


class Run(Body):
    """Opens a run. `planned` attempts are listed by the plan records that follow."""

    model: str
    task: str
    scorers: list[Scorer]
    planned: Count
    settings: dict[str, Any] = {}
    source: Source | None = None
    suite: SuiteRef | None = None
    endpoint: EndpointRef | None = None
    label: str | None = None
    fingerprint: str | None = None
    row_ids: bool = False
    notices: list[Notice] = []
    redacted: list[str] = []
    # The abandoned run whose plan and calls this one begins with.
    continues: Count | None = None


class Group(Body):
    """Planned items that share their repeats and tags. `answerable` is null where unknown."""

    items: list[str]
    repeats: Annotated[list[Count], msgspec.Meta(min_length=1, max_length=MAX_REPEATS)]
    answerable: bool | None
    tags: dict[str, str] = {}
    # One for each item, which every prompt for it must open.
    commitments: list[str] | None = None


class Plan(Body):
    """Part of a run's plan."""

    groups: list[Group]


class Prompt(Body):
    """One call to the model, and the answer expected of it."""

    item: str
    repeat: Count
    input: Any
    expected: Any
    choices: list[str] | None = None
    # What was sent, where that is more than `input`.
    messages: list[dict[str, str]] = []
    # The settings in effect, where they are not the run's.
    settings: dict[str, Any] | None = None
    tags: dict[str, str] = {}
    extra: dict[str, Any] = {}
    redacted: list[str] = []
    # Answers that are as right as `expected`. Rules of version 1 do not read them.
    accepted: list[Any] = []
    # Hides the item behind its commitment in the plan.
    salt: str | None = None


class Response(Body):
    """What the call returned. It succeeded if `error` is null."""

    text: str | None
    error: str | None = None
    # Whether the model may have run, and been paid for, despite the error.
    outcome_unknown: bool = False
    # Settings that the error refuses.
    rejected: list[str] = []
    finish_reason: str | None = None
    model: str | None = None
    confidence: Probability | None = None
    token_confidence: Probability | None = None
    judge_confidence: Probability | None = None
    # Each token of `text` with the logarithm of its probability.
    logprobs: list[tuple[str, float]] = []
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cost: Amount | None = None
    seconds: Amount | None = None
    # All that the model gave, where that is more than `text`: several replies, or likelihoods.
    outputs: list[Any] = []
    stated_answers: dict[str, str] = {}
    extra: dict[str, Any] = {}
    redacted: list[str] = []
    # The first is part of `output_tokens`, and the others of `input_tokens`.
    reasoning_tokens: Count | None = None
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    batched: bool = False


class JudgePrompt(Body):
    """What a judge model was asked about a response."""

    scorer: str
    input: Any
    # The settings in effect, where they are not those that the run gives for its judge.
    settings: dict[str, Any] | None = None
    redacted: list[str] = []


class JudgeResponse(Body):
    """The judge's raw reply, or the error of its call, as in a response."""

    text: str | None
    model: str | None = None
    error: str | None = None
    outcome_unknown: bool = False
    rejected: list[str] = []
    finish_reason: str | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cost: Amount | None = None
    seconds: Amount | None = None
    redacted: list[str] = []
    reasoning_tokens: Count | None = None
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None


class Grade(Body):
    """A value stated for a response. Each later one for a scorer supersedes the one before."""

    scorer: str
    value: Any
    origin: Literal["imported", "defaulted", "edited"]
    by: str | None = None
    reason: str | None = None


class Parse(Body):
    """The answer found in a response. `span` counts code points of its text."""

    scorer: str
    status: ParseStatus
    span: tuple[Count, Count] | None = None
    value: Any = None
    confidence: float | None = None
    judge_confidence: float | None = None


class Verdict(Body):
    """How an attempt ended under one scorer, with enough to count it and no item text."""

    item: str
    repeat: Count
    scorer: str
    outcome: Outcome
    answerable: bool
    value: Any = None
    tags: dict[str, str] = {}
    # By signal, so that calibration needs no text either.
    confidences: dict[str, Probability] = {}


class Claim(Body):
    """A score claimed for a run. `value` is a number, or the stored form of NaN."""

    metric: str
    scorer: str
    rule: Rule
    value: Any
    slice: str | None = None
    doubt: str | None = None  # why a harness's figure that differs from ours would prove nothing


class Close(Body):
    """Ends a run, with its outcome counts by scorer and its scores, or with a reason."""

    status: Literal["finished", "abandoned"]
    reason: str | None = None
    counts: dict[str, dict[str, Count]] = {}
    scores: list[Claim] = []
    # From the run's start to its end, by the author's clock.
    seconds: Amount | None = None
    # For a run that was captured live: the finished log that it was held against.
    log: Companion | None = None
    notices: list[Notice] = []


class Batch(Body):
    """The state of a provider's batch. Its prompts are the records after the first such state."""

    token: str
    state: Literal["sending", "accepted", "refused", "lost", "collected"]
    prompts: Count
    sent_at: Count
    id: str | None = None


class Correction(Body):
    """Scores a finished run's responses under another scorer. What it supersedes stays."""

    supersedes: Count
    reason: str
    scorer: Scorer
    counts: dict[str, dict[str, Count]]
    scores: list[Claim]
