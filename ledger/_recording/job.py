"""A suite and a model, as the run that they make: found again by the same request, or started."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from ledger._formats.suites.suite import earlier_versions, load_suite
from ledger._model.bodies import MAX_REPEATS, Close, EndpointRef, Prompt, Run, SuiteRef
from ledger._model.plans import Planner
from ledger._model.problems import Problem
from ledger._model.values import encode, encode_sorted
from ledger._recording.connecting import CONSTRAINED, JUDGE, chosen_settings, connect
from ledger._recording.endpoints.endpoint import ChatRequest, Delivery, Endpoint, Model
from ledger._recording.endpoints.settings import CAPS, cap_layer, without_rejected
from ledger._recording.judge import JudgeModel
from ledger._recording.ledger import Ledger
from ledger._recording.open_run import OpenRun
from ledger._recording.salts import Salts
from ledger._recording.status import AttemptKey, RunStatus
from ledger._recording.suite_check import report_on
from ledger._scoring.text import is_answerable
from ledger._store.catalog import list_runs
from ledger._store.drafts import draft
from ledger._store.handle import Handle
from ledger._store.redact import Redactor, secrets_in_environment
from ledger._store.writer import Appender, transaction
from ledger._util.arguments import PathLike, or_default
from ledger._util.errors import LedgerError
from ledger._util.scalars import whole


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What makes a run the run that it is. The same suite, model and options never run twice."""

    repeats: int = 1
    # Only so many items, taken from each shape in turn.
    limit: int | None = None
    # Laid over the suite's own. None removes one.
    settings: Mapping[str, Any] = field(default_factory=dict)
    # Have the server hold replies to the suite's JSON Schema.
    constrain: bool = False
    # Tells apart runs that are otherwise the same.
    label: str | None = None
    # In place of the judge that the suite names, which is reached as the model is.
    judge: Model | None = None
    # With each item that `limit` takes, take the rest of its group, as `ledger run` does.
    whole_groups: bool = False

    def __post_init__(self) -> None:
        for name in ("repeats", "limit"):
            number = whole(getattr(self, name))
            if number is not None and not isinstance(number, int):
                raise LedgerError("bad-option", f"{name} must be a whole number.")
            object.__setattr__(self, name, number)


class Job:
    def __init__(
        self,
        suite: PathLike,
        model: Model | str,
        options: RunOptions | None,
        *,
        offline: bool = False,
    ) -> None:
        model = Model(model) if isinstance(model, str) else model
        options = or_default(options, RunOptions)
        if not isinstance(model, Model):
            message = "Name the model, or give a function as ledger.Model(name, function=...)."
            raise LedgerError("bad-option", message)
        if not 1 <= options.repeats <= MAX_REPEATS or (
            options.limit is not None and options.limit < 1
        ):
            raise LedgerError(
                "bad-option", f"The limit is at least 1, and repeats 1 to {MAX_REPEATS:,}."
            )
        self.suite, self.options = load_suite(suite), options
        problems = report_on(self.suite).problems
        # What the suite's file says, and the run will not do.
        self.warnings = [problem for problem in problems if problem.code == "unread-accepted"]
        if errors := [problem for problem in problems if problem.severity == "error"]:
            message = (
                f"{errors[0].message} `ledger suite check` lists all that is wrong with the suite."
            )
            raise LedgerError("bad-suite", message)
        chosen = self.suite.first(options.limit, whole_groups=options.whole_groups)
        self.items = {item.id: item for item in chosen}
        self.repeats = range(1, options.repeats + 1)
        self.endpoint = connect(model, offline=offline)
        layers = (self.endpoint.default_settings, self.suite.settings, options.settings)
        self.settings = chosen_settings(*layers, cap_layer(*layers))
        # A fingerprint covers the settings as given, with any cap that another has displaced.
        recorded = chosen_settings(*layers) | ({CONSTRAINED: True} if options.constrain else {})
        keys, self.judge = set(self.endpoint.secrets), None
        if (judge := self._judge_model(model)) and self.suite.judge:
            self.judge = JudgeModel(judge, self.suite.judge.settings, offline=offline)
            recorded[JUDGE] = self.judge.as_setting()
            keys |= self.judge.endpoint.secrets
        # A run that the first release began has its rules, and the items that its limit took.
        self.version = 2
        # An earlier release kept a displaced cap among a run's settings.
        self._has_other_settings = False
        # Once the run is known, unless its plan is of bare ids.
        self._salts: Salts | None = None
        self._first_items = self.suite.first(options.limit, whole_groups=False)
        self.body, self.secrets = self._describe(model, recorded, keys)
        rubric = self.suite.rubric()
        rules = (msgspec.to_builtins(self.body.scorers), rubric and rubric.template)
        self.body.fingerprint = self._fingerprint(self.suite.sha256, list(self.items), rules)
        # By each fingerprint that the same request ever had, latest first: the version of the
        # rules, and the suite's name if it was another version.
        self._forms: dict[str, tuple[int, str | None]] = {}
        earlier = [(name, own, own) for name, own in earlier_versions(suite).items()]
        for name, digest, first in [(None, self.suite.sha256, self.suite.first_sha256), *earlier]:
            self._forms[self._fingerprint(digest, list(self.items), rules)] = 2, name
            self._forms[self._fingerprint(first, len(self._first_items))] = 1, name
        self._record_one_cap()

    def _record_one_cap(self) -> None:
        """Once the fingerprints are made, the run's settings are those that are sent."""
        caps = {name: self.settings[name] for name in CAPS if name in self.settings}
        last = cap_layer(self.body.settings, dict.fromkeys(CAPS) | caps)
        settings = self.body.settings | last
        self.body.settings = {name: v for name, v in settings.items() if v is not None}

    def _judge_model(self, model: Model) -> Model | None:
        if not self.suite.judge:
            if self.options.judge:
                raise LedgerError("bad-option", "The suite has no [judge] for that judge to be.")
            return None
        judge = self.options.judge or Model(self.suite.judge.model, timeout=model.timeout)
        if judge._provider == "python" and not self.options.judge:
            raise LedgerError("bad-suite", "A suite cannot run code. Name that judge with --judge.")
        if judge.base_url or judge.provider or judge._provider == "python" or not model.base_url:
            return judge
        # Items meant for a local server must not go to a hosted judge by default.
        key_variable = judge.api_key_env or model.api_key_env
        return replace(
            judge, provider=model.provider, base_url=model.base_url, api_key_env=key_variable
        )

    def _describe(
        self, model: Model, settings: dict[str, Any], keys: set[str]
    ) -> tuple[Run, frozenset[str]]:
        # Other variables may come and go between commands, and must not change which run this is.
        redactor = Redactor(keys)
        redactor.learn([settings, self.endpoint.base_url])
        others = secrets_in_environment()
        self._require_absent(
            {*redactor.secrets, *(secret for secret in others if len(secret) >= 32)}
        )
        schemas = {shape: self.suite.reply_schema(shape) for shape in self.suite.shapes}
        body = Run(
            redactor.settings(model.name, "model"),
            self.suite.name,
            [self.suite.scorer()],
            len(self.items) * len(self.repeats),
            redactor.settings(settings, "settings"),
            suite=SuiteRef(self.suite.sha256, schemas if self.options.constrain else {}),
            endpoint=EndpointRef(
                self.endpoint.provider, redactor.settings(self.endpoint.base_url, "base_url")
            ),
            label=self.options.label,
            redacted=redactor.take_places(),
        )
        return body, others.union(redactor.secrets)

    def _fingerprint(self, suite: str, items: int | list[str], *rules: object) -> str:
        # From what is left after redaction, so that a new key resumes the run and leaks nothing.
        body = self.body
        url = ((body.endpoint and body.endpoint.base_url) or "").rstrip("/")
        identity = (body.model, suite, body.settings, self.endpoint.provider, url)
        scope = (items, self.options.repeats, self.options.label)
        return hashlib.sha256(encode_sorted((identity, scope, *rules))).hexdigest()

    def _require_absent(self, secrets: set[str]) -> None:
        """A prompt is recorded as it is sent, so it must not hold a credential."""
        items = {item.id: item for item in self._first_items} | self.items
        for item in items.values() if secrets else ():
            text = encode(self.suite.prompt(item, 1)).decode()
            if any(secret in text for secret in secrets):
                message = (
                    f"{item.file} line {item.line}: the item or its prompt holds a credential."
                )
                raise LedgerError("bad-suite", message)

    def attempts(self) -> Iterator[AttemptKey]:
        return ((item, repeat) for repeat in self.repeats for item in self.items)

    def calls_to_make(
        self, status: RunStatus, *, resend_unknown: bool
    ) -> Iterator[tuple[Prompt, ChatRequest]]:
        """Those to the model itself, and not to its judge."""
        held = status.held(resend_unknown=resend_unknown) | status.to_judge.keys()
        return (self.call_for(key, status.rejected) for key in self.attempts() if key not in held)

    def call_for(self, attempt: AttemptKey, rejected: set[str]) -> tuple[Prompt, ChatRequest]:
        """The record of a call, and the call itself, without the settings that were refused."""
        item, impossible = self.items[attempt[0]], self.endpoint.cannot_take(self.settings)
        prompt = self.suite.prompt(item, attempt[1])
        if self.version == 1:
            prompt.accepted = []
        schema = self.suite.reply_schema(item.shape) if self.options.constrain else None
        settings = without_rejected(self.settings, rejected, impossible)
        request = ChatRequest(prompt.messages, settings, schema)
        if settings != self.settings or self._has_other_settings:
            prompt.settings = without_rejected(self.body.settings, rejected, impossible)
        return self._salts.salted(prompt) if self._salts else prompt, request

    @contextmanager
    def alone(self, book: Ledger) -> Iterator[None]:
        """Keeps other processes off the run, under any fingerprint that it may have."""
        with ExitStack() as locks:
            for fingerprint in self._forms:
                locks.enter_context(sole_worker(book, fingerprint))
            yield

    def find(self, book: Ledger, appender: Appender) -> OpenRun | None:
        """Where it finds a run of an earlier release, this job goes on as that one began."""
        runs = list_runs(book.path, appender.tip).items()
        latest = {run.fingerprint: seq for seq, run in runs if run.state != "abandoned"}
        found = next((fingerprint for fingerprint in self._forms if fingerprint in latest), None)
        if found is None:
            return None
        seq, (version, earlier) = latest[found], self._forms[found]
        run = OpenRun.resume(appender, book._signing_key(), seq)
        if version == 1 and run.tally.planned == run.body.planned:
            self.version, self.items = 1, {item.id: item for item in self._first_items}
        if earlier and run.tally.planned == run.body.planned:
            self.suite = load_suite(earlier)
            message = (
                f"Run {seq} was begun on {earlier}, and keeps its prompts. For a run with the "
                "latest ones, give a new --label."
            )
            self.warnings.append(Problem("earlier-suite", "warning", message, run=str(seq)))
        as_begun, as_now = map(encode_sorted, (run.body.settings, self.body.settings))
        self._has_other_settings = as_begun != as_now
        self._salts = Salts(book._signing_key(), seq) if run.tally.commitments else None
        return run

    def open(self, book: Ledger) -> tuple[OpenRun, bool]:
        """The run, and whether it is new."""
        key = book._signing_key()
        with transaction(book.path, key) as appender:
            run = self.find(book, appender)
            if run and run.tally.planned == run.body.planned:
                self._require_as_planned(run)
                return run, False
            if run:
                appender.append(draft(Close("abandoned", "a crash cut its plan short")), run.seq)
            self._salts, planner = Salts(key, appender.size), Planner()
            for item in self.items.values():
                commitment = self._salts.commitment(self.suite.prompt(item, 1))
                answerable = is_answerable(item.expected)
                planner.add(item.id, self.repeats, answerable, item.tags, commitment)
            return OpenRun.start(appender, key, self.body, planner.records()), True

    def _require_as_planned(self, run: OpenRun) -> None:
        """A suite keeps its digest when an object's keys are reordered, but its prompts change."""
        if not self._salts or run.scored:
            return
        for item in self.items.values():
            planned = run.tally.commitments.get(item.id)
            if self._salts.commitment(self.suite.prompt(item, 1)) != planned:
                message = (
                    f"{item.file} line {item.line}: this item is not as run {run.seq} planned it, "
                    "if only in the order of its keys. Restore the file, or give a new --label."
                )
                raise LedgerError("plan-mismatch", message)


@contextmanager
def sole_worker(book: Handle, fingerprint: str | None) -> Iterator[None]:
    """The lock dies with its process, so a crash never leaves a run locked."""
    name = hashlib.sha256((fingerprint or "").encode()).hexdigest()[:16]
    try:
        lock = FileLock(book.path / f".lock-{name}").acquire(blocking=False)
    except Timeout:
        raise LedgerError("run-in-use", "Another process is working on this run.") from None
    with lock:
        yield


def ask_once(endpoint: Endpoint, request: ChatRequest) -> Delivery:
    """One call outside any run, without the settings that the endpoint refuses."""
    impossible, rejected = endpoint.cannot_take(request.settings), set[str]()
    while True:
        settings = without_rejected(request.settings, rejected, impossible)
        reply = endpoint.send(ChatRequest(request.messages, settings, request.schema))
        # A refused setting costs nothing.
        if reply.then != "adjust" or rejected.issuperset(reply.response.rejected):
            break
        rejected.update(reply.response.rejected)
    Redactor(endpoint.secrets | secrets_in_environment()).response(reply.response)
    return reply
