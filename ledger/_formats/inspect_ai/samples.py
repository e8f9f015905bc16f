"""One sample of an Inspect log as a call: prompt, reply, transcript, judge and stored grades."""

from functools import partial
from typing import Annotated, Any

import msgspec

from ledger._formats.inspect_ai.files import Member
from ledger._formats.inspect_ai.lookalikes import Lookalike
from ledger._formats.inspect_ai.survey import Retagged
from ledger._formats.log import Raw, Sample, converted
from ledger._formats.values import present, said_by_model, tags_from
from ledger._model.bodies import (
    Count,
    Grade,
    JudgePrompt,
    JudgeResponse,
    Notice,
    Prompt,
    Response,
    Run,
)
from ledger._model.storable import storable
from ledger._scoring.calls import Call, Evidence
from ledger._store.redact import Redactor
from ledger._util.words import excerpt

_ATTACHMENT = "attachment://"
_UNCHANGED = "UNCHANGED"
_NO_GRADE = "Grade not found in model output: "
_RECORDED = ("input", "target", "choices", "messages", "output", "scores", "metadata", "error")
_KEPT_AS_IS = ("model_usage", "limit", "started_at", "completed_at", "total_time", "invalidation")
_KEYS = ("id", "epoch", *_RECORDED, *_KEPT_AS_IS)
_REWRITTEN = Notice(
    "rewritten-replies",
    "The scored text is not the model's last message; a solver or an editor set it.",
)
_NOT_IN_TRANSCRIPT = Notice(
    "rewritten-replies", "The scored output is no message of the transcript."
)
_NOT_JUDGED = Notice(
    "rewritten-replies", "The judge's stored prompt does not hold the scored reply."
)
_RETRIED = Notice(
    "retried-samples", "Inspect ran a sample again after an error; the last try counts."
)
_INVALIDATED = Notice("invalidated-samples", "A sample is marked as invalidated, and still counts.")


class _ChatMessage(msgspec.Struct):
    content: str | list[Any] | None = None
    model: str | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        parts = (part for part in self.content if isinstance(part, dict))
        return "\n".join(
            str(part.get("text")) for part in parts if part.get("type", "text") == "text"
        )


class _OutputChoice(msgspec.Struct):
    message: _ChatMessage
    stop_reason: str | None = None
    logprobs: Any = None


class _ModelUsage(msgspec.Struct):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    input_tokens_cache_read: Count | None = None
    input_tokens_cache_write: Count | None = None
    total_cost: Annotated[float, msgspec.Meta(ge=0, le=1e15)] | None = None


class _ModelOutput(msgspec.Struct):
    model: str | None = None
    choices: list[_OutputChoice] = []
    completion: str | None = None
    usage: Any = None
    time: Annotated[float, msgspec.Meta(le=1e15)] | None = None


class _ScoreEdit(msgspec.Struct):
    value: Any = _UNCHANGED
    answer: Any = None
    metadata: Any = None
    provenance: dict[str, Any] | None = None


class _SampleScore(msgspec.Struct):
    value: Any = None
    answer: str | None = None
    explanation: str | None = None
    metadata: dict[str, Any] | None = None
    history: list[_ScoreEdit] = []


class _EvalSample(msgspec.Struct):
    id: int | str
    input: Any
    epoch: Count = 1
    target: str | list[str] = ""
    choices: list[str] | None = None
    messages: list[dict[str, Any]] = []
    output: _ModelOutput = msgspec.field(default_factory=_ModelOutput)
    scores: dict[str, _SampleScore] | None = None
    metadata: dict[str, Any] | None = None
    error: dict[str, Any] | None = None
    model_usage: dict[str, Any] = {}


class _Logprob(msgspec.Struct):
    token: str
    logprob: float


def _logprobs(stored: Any) -> list[tuple[str, float]]:
    try:
        tokens = msgspec.convert(stored["content"], list[_Logprob])
    except (TypeError, KeyError, msgspec.ValidationError):
        return []
    return [(token.token, token.logprob) for token in tokens]


def _usage(stored: Any) -> _ModelUsage | None:
    """No score rests on it, so a provider's impossible count is left out."""
    try:
        return None if stored is None else msgspec.convert(stored, _ModelUsage)
    except msgspec.ValidationError:
        return None


def _unspaced(text: str | None) -> str:
    return "".join((text or "").split())


def _from_r(sample: dict[str, Any]) -> None:
    """R writes a column as whatever type it has, and an empty object as an empty list."""
    if not isinstance(target := sample.get("target"), str | list):
        sample["target"] = "" if target is None else str(target)
    scores = sample["scores"] if isinstance(sample.get("scores"), dict) else {}
    for part in (sample, *(score for score in scores.values() if isinstance(score, dict))):
        for key, kind in (("metadata", dict), ("model_usage", dict), ("answer", str)):
            if not isinstance(part.get(key), kind):
                part.pop(key, None)


def _resolved(value: Any, attachments: dict[str, Any]) -> Any:
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        text = attachments.get(value.removeprefix(_ATTACHMENT))
        return text if isinstance(text, str) else value
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    return [_resolved(item, attachments) for item in value] if isinstance(value, list) else value


class SampleReader:
    def __init__(
        self, run: Run, tags: list[str], secrets: set[str], unusual: set[str], *, vitals: bool
    ) -> None:
        self._vitals = vitals
        self._lookalikes = [
            Lookalike(scorer, run.scorers[after:], declared_otherwise=scorer.name in unusual)
            for after, scorer in enumerate(run.scorers, 1)
            if scorer.matcher.name != "inspect.stored" and not vitals
        ]
        self._model, self._tags, self._secrets = run.model, tags, secrets
        self._rules = {scorer.name: scorer.matcher.name for scorer in run.scorers}

    def __call__(self, raw: Raw) -> Sample:
        whole, tags = raw.data if isinstance(raw.data, Retagged) else (raw.data, None)
        whole = whole.load() if isinstance(whole, Member) else whole
        if not isinstance(whole, dict):
            raise ValueError("a sample must be a JSON object")
        if whole.get("score") and "scores" not in whole and len(self._rules) == 1:
            whole = whole | {"scores": dict.fromkeys(self._rules, whole["score"])}  # version 1
        data = storable({key: whole[key] for key in _KEYS if key in whole})
        attachments = whole["attachments"] if isinstance(whole.get("attachments"), dict) else {}
        data = _resolved(data, attachments) if attachments else data
        if self._vitals:
            _from_r(data)
        sample = converted(data, _EvalSample, "an Inspect sample")
        notices = [_RETRIED] if whole.get("error_retries") else []
        notices += [_INVALIDATED] if whole.get("invalidation") else []
        metadata = sample.metadata or {}
        prompt = Prompt(str(sample.id), sample.epoch, sample.input, sample.target, sample.choices)
        prompt.tags, prompt.extra = tags_from(metadata, self._tags), present(metadata=metadata)
        found = frozenset(prompt.tags)
        prompt.tags = prompt.tags if tags is None else tags
        response = self._response(sample, notices)
        response.extra |= {key: data[key] for key in _KEPT_AS_IS if data.get(key)}
        redactor = Redactor(self._secrets)
        scores = (sample.scores or {}).items()
        evidence = {
            name: self._evidence(name, score, response)
            for name, score in scores
            if name in self._rules
        }
        if others := [name for name, _ in scores if name not in self._rules]:
            response.extra["other_scores"] = {name: data["scores"][name] for name in others}
        if any(_judged_another(own, response.text or "") for own in evidence.values()):
            notices.append(_NOT_JUDGED)
        call = Call(prompt, response, evidence)
        resolve = partial(_resolved, attachments=attachments)
        for lookalike in self._lookalikes:
            name = lookalike.name
            if name in evidence and (why := lookalike.excuse(call, whole, resolve)):
                evidence[name].grades[0].reason = why
                message = f"Scorer {excerpt(name)} returned other than our rules give; {why}."
                notices.append(Notice("scorer-differs", message))
        redactor.call(prompt, response)
        for own in evidence.values() if redactor.secrets else ():
            _redact_evidence(own, redactor)
        return Sample(self._model, call, notices, type(sample.id) is int, found)

    def _response(self, sample: _EvalSample, notices: list[Notice]) -> Response:
        output = sample.output
        choice = output.choices[0] if output.choices else None
        said = choice.message.text if choice else None
        response = Response(output.completion or said)
        if response.text and response.text.startswith(_ATTACHMENT) and len(response.text) == 45:
            raise ValueError("its reply is an attachment that the sample does not hold")
        if output.completion and output.completion != said:
            # Releases differ in how they join a message's parts, some of which may be empty.
            notices += [_REWRITTEN] * (_unspaced(output.completion) != _unspaced(said))
            response.extra["last_message"] = said
        if sample.error is not None:
            response.error = str(sample.error.get("message") or "error")
        if choice:
            response.finish_reason, response.model = choice.stop_reason, output.model or None
            response.logprobs = _logprobs(choice.logprobs)
        response.seconds = output.time if output.time and output.time > 0 else None
        messages = [
            {key: value for key, value in message.items() if key != "id"}
            for message in sample.messages
        ]
        if [message.get("content") for message in messages] != [sample.input, response.text]:
            response.extra["messages"] = messages
            spoken = said_by_model(messages)
            texts = [_ChatMessage(part).text for part in spoken if isinstance(part, str | list)]
            if choice and spoken and _unspaced(said) not in map(_unspaced, texts):
                notices.append(_NOT_IN_TRANSCRIPT)
        # The sample's total also counts a judge of the same model, so it serves only where needed.
        turns = sum(message.get("source") == "generate" for message in messages)
        total = sample.model_usage.get(self._model) if turns > 1 else None
        if usage := _usage(total) or _usage(output.usage):
            cached = (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)
            if usage.input_tokens is not None:
                response.input_tokens = min(usage.input_tokens + cached, 2**53)
            response.output_tokens, response.cost = usage.output_tokens, usage.total_cost
            response.cached_tokens = usage.input_tokens_cache_read or None
            response.cache_write_tokens = usage.input_tokens_cache_write or None
        return response

    def _evidence(self, name: str, score: _SampleScore, response: Response) -> Evidence:
        history = score.history or [_ScoreEdit(score.value, score.answer, score.metadata)]
        original = history[0]
        defaulted = original.value == "I" and (score.explanation or "").startswith(_NO_GRADE)
        evidence = Evidence()
        value = _UNCHANGED
        for at, edit in enumerate(history):
            if edit.value not in (_UNCHANGED, value):
                value = edit.value
                stated = edit.provenance or {}
                by, reason = (
                    str(stated[key]) if stated.get(key) else None for key in ("author", "reason")
                )
                edited = at > 0 or edit.provenance is not None
                origin = "edited" if edited else "defaulted" if defaulted else "imported"
                evidence.grades.append(Grade(name, value, origin, by, reason))  # type: ignore[arg-type]
        if value != score.value or not evidence.grades:
            reason = "the current value is not the last one in the log's history"
            evidence.grades.append(Grade(name, score.value, "edited", None, reason))
        if self._rules[name] == "inspect.stored":
            notes = present(
                answer=score.answer, explanation=score.explanation, metadata=score.metadata
            )
            if kept := {key: note for key, note in notes.items() if note != response.text}:
                response.extra.setdefault("scorer_notes", {})[name] = kept
        elif isinstance(original.answer, str) and original.answer != response.text:
            response.stated_answers[name] = original.answer
        if self._rules[name] in ("inspect.graded", "inspect.vitals_graded"):
            _add_judge(evidence, name, original.metadata, score)
        return evidence


def _judged_another(evidence: Evidence, reply: str) -> bool:
    """Known only for Inspect's own templates, which quote the reply but defuse their markers."""
    asked = evidence.judge_prompt.input if evidence.judge_prompt else None
    own_template = isinstance(asked, str) and (
        "[Submission]: " in asked or "[BEGIN SUBMISSION" in asked
    )
    return own_template and reply.partition("[")[0][:200] not in str(asked)


def _add_judge(evidence: Evidence, name: str, metadata: Any, score: _SampleScore) -> None:
    grading = metadata.get("grading") if isinstance(metadata, dict) else None
    explanation = score.explanation or ""
    if isinstance(grading, list) and len(grading) == 2:
        try:
            asked, reply = (
                _ChatMessage(turn) if isinstance(turn, str) else msgspec.convert(turn, _ChatMessage)
                for turn in grading
            )
        except msgspec.ValidationError:
            return
        evidence.judge_prompt = JudgePrompt(name, asked.content)
        evidence.judge_response = JudgeResponse(reply.text, reply.model)
    elif explanation.startswith(_NO_GRADE):
        evidence.judge_prompt = JudgePrompt(name, None)
        evidence.judge_response = JudgeResponse(explanation.removeprefix(_NO_GRADE))


def _redact_evidence(evidence: Evidence, redactor: Redactor) -> None:
    if asked := evidence.judge_prompt:
        asked.input = redactor.content(asked.input, "input")
        asked.redacted = redactor.take_places()
    if reply := evidence.judge_response:
        reply.text = redactor.content(reply.text, "text")
        reply.redacted = redactor.take_places()
    for grade in evidence.grades:
        grade.reason = redactor.content(grade.reason, "reason")
