"""Chat completions and batches on OpenAI, and on any server that speaks its protocol."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ledger._model.bodies import Response
from ledger._recording.endpoints.endpoint import (
    BatchError,
    BatchState,
    ChatRequest,
    Delivery,
    ResultsGoneError,
    checked,
    failed,
    member,
    unpaid,
)
from ledger._recording.endpoints.refusals import error_in_reply, refusal
from ledger._recording.endpoints.sdk import CLOCK_SLACK_SECONDS, SdkEndpoint
from ledger._recording.endpoints.usage import read_usage
from ledger._scoring.v2.reasoning import is_broken_off

_PATH = "/v1/chat/completions"
_ENDED = ("completed", "failed", "expired", "cancelled")


def read_completion(body: Any, settings: Mapping[str, Any], headers: Mapping[str, str]) -> Delivery:
    choice, usage = member(body, "choices", 0), member(body, "usage")
    # Gemini wraps an error in an array.
    error = member(body, "error") or member(body, 0, "error") or member(choice, "error")
    message = member(choice, "message")
    text, reasoning = member(message, "content"), _reasoning(message)
    if isinstance(text, list):
        text = _joined(text)
    refused = not text and member(message, "refusal")
    stated, native = member(choice, "finish_reason"), member(choice, "native_finish_reason")
    reason = "refusal" if refused else _broken_off(stated) or _broken_off(native) or stated
    extra = {"reasoning": reasoning, "finish_reason": reason != stated and stated}
    # What the server began or blocked is the attempt. A bare error is a call that may be retried.
    is_cut = reason == "length" and not text
    if is_cut or (_broken_off(reason) and (text or reasoning or reason != "error" or not error)):
        extra["error"], error = error, None
    elif error and not (text or reasoning):
        return error_in_reply(error, usage, settings, headers)
    elif not isinstance(message, dict):
        return Delivery(failed(f"no completion in the reply: {json.dumps(body)}", unknown=True))
    tokens, counts = member(choice, "logprobs", "content"), read_usage(usage)
    fields = {
        "text": refused or text,
        "error": json.dumps(error) if error else None,
        "finish_reason": reason,
        "model": member(body, "model"),
        "logprobs": [(member(token, "token"), member(token, "logprob")) for token in tokens]
        if isinstance(tokens, list)
        else [],
        "extra": counts["extra"] | {name: value for name, value in extra.items() if value},
    }
    return Delivery(checked(counts | fields))


def _joined(parts: list[Any]) -> str:
    return "".join(text for part in parts if isinstance(text := member(part, "text"), str))


def _reasoning(message: Any) -> Any:
    """In a field of its own, or among the parts of the content."""
    parts = member(message, "content")
    thoughts = [member(part, "thinking") for part in parts] if isinstance(parts, list) else []
    within = (_joined(thought) if isinstance(thought, list) else thought for thought in thoughts)
    field = member(message, "reasoning_content") or member(message, "reasoning")
    return field or "".join(thought for thought in within if isinstance(thought, str))


def _broken_off(reason: Any) -> str | None:
    """The reason, if it is one of those. Gemini adds to it: `content_filter: RECITATION`."""
    name = reason.partition(":")[0] if isinstance(reason, str) else None
    return name if is_broken_off(Response(None, finish_reason=name)) else None


class OpenAIEndpoint(SdkEndpoint):
    maker = "OpenAI"
    default_settings: Mapping[str, Any] = {"logprobs": True}

    def _body(self, request: ChatRequest) -> dict[str, Any]:
        body = dict(request.settings)
        if request.schema:
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body

    def send(self, request: ChatRequest) -> Delivery:
        create = self._client.chat.completions.with_raw_response.create
        asked = {"model": self._model.name, "messages": request.messages}
        post = partial(create, **asked, extra_body=self._body(request))
        return self._call(post, read_completion, request.settings)

    def submit(self, token: str, requests: Mapping[str, ChatRequest]) -> str:
        lines = (
            {
                "custom_id": name,
                "method": "POST",
                "url": _PATH,
                "body": {
                    "model": self._model.name,
                    "messages": request.messages,
                    **self._body(request),
                },
            }
            for name, request in requests.items()
        )
        content = "".join(json.dumps(line) + "\n" for line in lines).encode()
        try:
            with self._batch_errors():
                file = self._client.files.create(file=(f"{token}.jsonl", content), purpose="batch")
        except BatchError as error:
            raise BatchError(str(error), unknown=False) from None  # a file alone runs nothing
        options = {"endpoint": _PATH, "completion_window": "24h", "metadata": {"ledger": token}}
        with self._batch_errors():
            return str(self._client.batches.create(input_file_id=file.id, **options).id)

    def find(self, token: str, size: int, since: float) -> list[str]:
        with self._batch_errors():
            # Iterating fetches page after page.
            for batch in self._client.batches.list(limit=100):
                if member(batch.metadata, "ledger") == token:
                    return [batch.id]
                if batch.created_at < since - CLOCK_SLACK_SECONDS:
                    break
        return []

    def state(self, batch: str) -> BatchState:
        with self._batch_errors():
            found = self._client.batches.retrieve(batch)
        errors = (found.errors and getattr(found.errors, "data", None)) or ()
        causes = [f"{error.message or ''} ({error.code})" for error in errors[:3]]
        why = "; ".join([f"the batch {found.status}", *causes])
        not_run = None if found.status == "completed" else why
        return BatchState(batch, str(found.status), found.status in _ENDED, not_run)

    def results(self, batch: str, settings: Mapping[str, Any]) -> Iterator[tuple[str, Response]]:
        with self._batch_errors():
            found = self._client.batches.retrieve(batch)
        # An expired or cancelled batch may have both files too.
        replies, errors = self._lines(found.output_file_id), self._lines(found.error_file_id)
        answered = found.request_counts and found.request_counts.completed
        if replies is None or (answered and not replies):
            raise ResultsGoneError(batch)
        for line in (*replies, *(errors or ())):
            status, body = member(line, "response", "status_code"), member(line, "response", "body")
            error = member(line, "error")
            if status == 200:
                response = read_completion(body, settings, {}).response
            elif isinstance(status, int):
                response = refusal(status, body, settings, {}).response
            elif member(error, "code") in ("batch_expired", "batch_cancelled"):
                response = unpaid(json.dumps(error))
            else:
                response = error_in_reply(error, None, settings, {}).response
            yield str(member(line, "custom_id")), response

    def _lines(self, file: str | None) -> list[Any] | None:
        return self._download(lambda: self._client.files.content(file).content) if file else []
