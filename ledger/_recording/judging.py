"""Put the stored replies of finished runs to a judge, and never pay twice."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from string import ascii_uppercase
from typing import Any

import msgspec
from msgspec.structs import replace

from ledger._analysis.rescore import JudgedReplies, RescoreReport
from ledger._formats.suites.file import JudgeFile
from ledger._formats.suites.rubric import Rubric
from ledger._formats.suites.templates import SLOT
from ledger._model.bodies import EndpointRef, JudgeResponse, Prompt, Rule
from ledger._model.judgings import Judging
from ledger._model.problems import Problem
from ledger._reading.correct import Rescoring, original_of
from ledger._reading.judgings import JUDGING, JudgedRun, Judgings
from ledger._reading.results import Prices, read_prices
from ledger._reading.scored_ledger import ScoredLedger
from ledger._recording.budget import Budget, Forecast, Limits, usage_of
from ledger._recording.connecting import JUDGE
from ledger._recording.endpoints.endpoint import Model
from ledger._recording.job import sole_worker
from ledger._recording.judge import JudgeModel
from ledger._recording.judging_calls import JudgingCalls, Question, RunToJudge
from ledger._recording.runner import Runner
from ledger._scoring.attempts import Attempt, Usage
from ledger._scoring.calls import Call, Rules
from ledger._scoring.scored_run import ScoredRun
from ledger._scoring.text import as_text
from ledger._store.drafts import draft
from ledger._store.handle import Handle
from ledger._store.redact import Redactor, secrets_in_environment
from ledger._store.writer import transaction
from ledger._util.arguments import Progress, several
from ledger._util.errors import LedgerError, explained
from ledger._util.words import count, excerpt


@dataclass(frozen=True)
class Judge:
    """A model that grades stored replies, for `Results.rescore`. Its calls are signed as made.

    `prompt`, `grades`, `shapes` and `settings` are as in a suite's `[judge]`, and the rest as for
    `run_suite`. The same model, address, prompt and settings are never asked twice about a reply.
    """

    model: Model | str
    _: KW_ONLY
    prompt: str | None = None
    grades: Mapping[str, str] = field(default_factory=dict)
    shapes: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    concurrency: int = 4
    max_calls: int | None = None
    max_cost: float | None = None
    prices: Prices | None = None
    resend_unknown: bool = False
    # Send nothing, and take a reply that has no grade yet as ungraded.
    close: bool = False
    dry_run: bool = False

    @property
    def _model(self) -> Model:
        return Model(self.model) if isinstance(self.model, str) else self.model

    @contextmanager
    def _alone(self, book: Handle) -> Iterator[None]:
        key = book._signing_key()
        with sole_worker(book, f"judge {self._model.name}"):
            with transaction(book.path, key):
                pass
            yield

    def _ask(
        self,
        book: Handle,
        scored: ScoredLedger,
        runs: list[ScoredRun],
        rescoring: Rescoring,
        progress: Progress,
    ) -> dict[str, Rule]:
        model = JudgeModel(self._model, self.settings, offline=self.dry_run or self.close)
        limits = Limits(self.concurrency, self.max_calls, self.max_cost, read_prices(self.prices))
        limits.check([(model.name, model.to_send)])
        self._check(runs, model)
        asking = _Asking(model, self._rubric(), several(self.shapes), scored, runs, rescoring)
        forecast = Forecast(limits.prices.get(model.name), model.to_send, asking.used)
        calls = JudgingCalls(book, model, asking.secrets, asking.questions, forecast)
        report, budget = rescoring.report, Budget(limits)
        if self.dry_run:
            waiting = calls.waiting(resend_unknown=self.resend_unknown)
            requests = [calls.prompt_for(call, set())[1] for call in waiting]
            report.unsent, sizes = len(requests), forecast.of_all(requests)
            report.estimated_input_tokens, report.most_output_tokens, report.estimated_cost = sizes
            asking.fill(report)
            return {}
        if self.close and all(target.judging is None for target in asking.targets.values()):
            raise LedgerError("no-such-run", "This judge has not been asked with these options.")
        with calls.appending() as appender:
            for original, target in asking.targets.items():
                if target.judging is None:
                    close = scored.keeper.ended[original].last_record
                    target.judging = appender.append(draft(asking.body), close)
            calls.copy_known_replies(appender)
        runner = Runner(calls, budget, progress)
        if not self.close:
            runner.work(resend_unknown=self.resend_unknown)
        report.sent, report.unsent = budget.calls, len(asking.in_state("unsent"))
        report.problems += budget.warnings()
        asking.fill(report)
        if calls.done < calls.planned and not self.close:
            report.problems += [*runner.problems, *asking.still_to_do()]
            return {}
        return {target.run.label: asking.rule(target.judging) for target in asking.targets.values()}

    def _rubric(self) -> Rubric:
        with explained("bad-option", "The judge cannot be used", msgspec.ValidationError):
            given = {"model": "", "prompt": self.prompt, "grades": dict(self.grades)}
            rubric = Rubric.of(msgspec.convert(given, JudgeFile))
        if self.prompt is not None and not self.prompt.strip():
            raise LedgerError("bad-option", "The judge's prompt is empty.")
        if problem := next(rubric.problems(), None):
            raise LedgerError("bad-option", problem.message)
        return rubric

    def _check(self, runs: list[ScoredRun], model: JudgeModel) -> None:
        if not runs:
            raise LedgerError("no-such-run", "The ledger has no run to judge.")
        shapes = {group.tags.get("shape") for run in runs for group in run.tally.groups()}
        if unknown := set(several(self.shapes)) - shapes:
            raise LedgerError("bad-option", f"No item has the shape {excerpt(min(unknown))}.")
        is_placed = self._model.provider or model.endpoint.base_url
        for run in runs:
            if run.summary.state != "finished":
                message = f"Run {run.label} is not finished, so it cannot go to a judge."
                raise LedgerError("bad-option", message)
            where = run.tally.run.endpoint
            # Items meant for a local server must not go to a hosted judge by default.
            if where and where.base_url and not is_placed and model.endpoint.provider != "python":
                message = (
                    f"Run {run.label} was made at {excerpt(where.base_url)}. Say where the judge "
                    "is: with --judge-base-url, or for a provider's own address with --provider."
                )
                raise LedgerError("bad-option", message)


class _Asking:
    """All that one judge has to be asked about some runs. Making it sends and writes nothing."""

    def __init__(
        self,
        model: JudgeModel,
        rubric: Rubric,
        shapes: list[str],
        scored: ScoredLedger,
        runs: list[ScoredRun],
        rescoring: Rescoring,
    ) -> None:
        self._model, self._rubric, self._shapes = model, rubric, shapes
        # Other variables may come and go between commands, and must not make it another judge.
        redactor = Redactor(model.endpoint.secrets)
        redactor.learn([model.settings, model.endpoint.base_url])
        self.secrets = secrets_in_environment().union(redactor.secrets)
        url = redactor.settings(model.endpoint.base_url, "base_url")
        self.body = Judging(
            redactor.settings(model.name, "model"),
            EndpointRef(model.endpoint.provider, url and url.rstrip("/")),
            redactor.content(rubric.template, "prompt"),
            redactor.settings(model.settings, "settings"),
            redactor.take_places(),
        )
        self._as_setting = redactor.settings(model.as_setting(), "settings")
        # By the number of the run as first recorded, and of the response.
        self.targets: dict[int, RunToJudge] = {}
        self.questions: dict[int, Question] = {}
        # What this judge's earlier replies took.
        self.used: list[Usage] = []
        self._rules: dict[int, Rules] = {}
        self._earlier: dict[int, JudgedRun] = {}
        judgings = Judgings(scored.keeper, scored.of_judgings)
        for run in runs:
            self._add_run(judgings, run, rescoring)
        attempts = ((run, attempt) for run in runs for attempt in run.tally.attempts())
        scored.each_call(attempts, self._add_question)

    def rule(self, judging: int | None = None) -> Rule:
        args: dict[str, Any] = {"grades": self._rubric.grades, "shapes": self._shapes}
        return Rule("grade", self._rubric.version, args | ({JUDGING: judging} if judging else {}))

    def _add_run(self, judgings: Judgings, run: ScoredRun, rescoring: Rescoring) -> None:
        original, body = original_of(run), run.tally.run
        scorer = rescoring.changes.applied_to(body.scorers[0], self.rule())
        self._rules[original] = Rules(replace(body, scorers=[scorer]), run.tally.rules.rulebook)
        target = self.targets[original] = RunToJudge(run, scorer.name, None)
        for seq, judged in judgings.by_record.items():
            if judged.run == original and replace(judged.judge, redacted=[]) == replace(
                self.body, redacted=[]
            ):
                target.judging, target.rejected, self._earlier[original] = (
                    seq,
                    judged.rejected,
                    judged,
                )

    def _add_question(self, run: ScoredRun, attempt: Attempt, call: Call) -> None:
        rules = self._rules[attempt.run]
        if not rules.derive(Call(call.prompt, call.response))[0].awaits_judge:
            return
        prompt = _as_shown(call.prompt, rules)
        members = prompt.input if isinstance(prompt.input, dict) else {}
        values = {"input": _question(prompt, imported=rules.run.source is not None), **members}
        filled = {"response", *values, *["expected"] * (prompt.expected not in (None, "", []))}
        if lacking := set(SLOT.findall(self._rubric.template)) - filled:
            message = (
                f"Run {run.label}, item {excerpt(attempt.item)}: nothing fills {{{min(lacking)}}} "
                "in the judge's prompt. Give a prompt without it."
            )
            raise LedgerError("bad-option", message)
        text = self._rubric.ask(values, prompt, call.response)
        question = Question(self.targets[attempt.run], attempt.item, text)
        question.known_reply = self._own_judges_reply(run, call, text)
        earlier = self._earlier.get(attempt.run)
        if earlier and (known := earlier.replies.get(attempt.response)):
            question.state = (
                "answered" if known.reply else "unknown" if known.in_doubt else "failed"
            )
            question.error = known.failure.error if known.failure else None
            self.used += map(usage_of, filter(None, (known.reply, known.failure)))
        self.questions[attempt.response] = question

    def _own_judges_reply(self, run: ScoredRun, call: Call, text: str) -> JudgeResponse | None:
        if run.tally.run.settings.get(JUDGE) == self._as_setting:
            for evidence in call.evidence.values():
                if evidence.judge_prompt and evidence.judge_prompt.input == text:
                    return evidence.judge_response
        return None

    def in_state(self, state: str) -> list[Question]:
        return [question for question in self.questions.values() if question.state == state]

    def fill(self, report: RescoreReport) -> None:
        states = Counter((asked.of.run.label, asked.state) for asked in self.questions.values())
        for target in self.targets.values():
            label, record = target.run.label, target.judging
            numbers = {state: n for (run, state), n in states.items() if run == label}
            report.judged.append(
                JudgedReplies(
                    run=label,
                    judge=self.body.model,
                    record=None if record is None else str(record),
                    replies=sum(numbers.values()),
                    **numbers,
                )
            )

    def still_to_do(self) -> Iterator[Problem]:
        if unknown := self.in_state("unknown"):
            message = (
                f"{count(len(unknown), 'call')} to the judge may or may not have been answered and "
                f"paid for (first: {excerpt(unknown[0].item, 40)})."
            )
            advice = "Add --resend-unknown to send them again, or --close to leave them ungraded."
            yield Problem("unknown-calls", "unchecked", message, advice=advice)
        if failed := self.in_state("failed"):
            message = (
                f"{count(len(failed), 'call')} to the judge failed. "
                f"Last error: {excerpt(failed[-1].error, 300)}"
            )
            advice = "Repeat the command to send them again, or add --close to leave them ungraded."
            yield Problem("failed-calls", "unchecked", message, advice=advice)
        if unsent := self.in_state("unsent"):
            message = f"{count(len(unsent), 'reply', 'replies')} still to be judged."
            advice = "The same command goes on from here."
            yield Problem("unfinished-run", "unchecked", message, advice=advice)


def _as_shown(prompt: Prompt, rules: Rules) -> Prompt:
    """With a list of targets, of which any is right, as one expected answer and accepted ones."""
    if rules.run.scorers[0].matcher.args.get("any_of") and isinstance(prompt.expected, list):
        first, *others = prompt.expected or [None]
        return replace(prompt, expected=first, accepted=[*others, *prompt.accepted])
    return prompt


def _question(prompt: Prompt, *, imported: bool) -> Any:
    """A harness keeps the choices apart, and its key may be only a letter."""
    if not (imported and prompt.choices):
        return prompt.input
    listed = (
        f"{letter}) {text}" for letter, text in zip(ascii_uppercase, prompt.choices, strict=False)
    )
    return "\n".join([as_text(prompt.input), *listed])
