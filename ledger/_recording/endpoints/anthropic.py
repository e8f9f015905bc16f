"""Messages and message batches on Anthropic."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ledger._model.bodies import Response
from ledger._recording.endpoints.endpoint import (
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


def read_message(body: Any, settings: Mapping[str, Any], headers: Mapping[str, str]) -> Delivery:
    blocks, usage = member(body, "content"), member(body, "usage")
    if not blocks and (error := member(body, "error")):
        return error_in_reply(error, usage, settings, headers)
    if not isinstance(blocks, list):
        return Delivery(failed(f"no message in the reply: {json.dumps(body)}", unknown=True))

    def joined(kind: str) -> str:
        parts = (member(block, kind) for block in blocks if member(block, "type") == kind)
        return "".join(part for part in parts if isinstance(part, str))

    fields = {
        "text": joined("text"),
        "finish_reason": member(body, "stop_reason"),
        "model": member(body, "model"),
        "extra": {"reasoning": joined("thinking")} if joined("thinking") else {},
    }
    return Delivery(checked(read_usage(usage) | fields))


class AnthropicEndpoint(SdkEndpoint):
    maker = "Anthropic"
    # The API has no default for this.
    default_settings: Mapping[str, Any] = {"max_tokens": 1024}

    def _params(self, request: ChatRequest) -> dict[str, Any]:
        params = {**request.settings, "model": self._model.name}
        if "max_completion_tokens" in params:
            # The API has one name for the cap.
            params["max_tokens"] = params.pop("max_completion_tokens")
        params["messages"] = [
            message for message in request.messages if message["role"] != "system"
        ]
        if system := [
            message["content"] for message in request.messages if message["role"] == "system"
        ]:
            params["system"] = "\n\n".join(system)
        if request.schema:
            constraint = {"type": "json_schema", "schema": request.schema}
            params["output_config"] = {**params.get("output_config", {}), "format": constraint}
        return params

    def send(self, request: ChatRequest) -> Delivery:
        params = self._params(request)
        named = {name: params.pop(name, None) for name in ("model", "messages", "max_tokens")}
        # The SDK has no argument for some settings, temperature among them.
        create = self._client.messages.with_raw_response.create
        post = partial(create, **named, extra_body=params, timeout=self._model.timeout)
        return self._call(post, read_message, request.settings)

    def submit(self, token: str, requests: Mapping[str, ChatRequest]) -> str:
        listed = [
            {"custom_id": name, "params": self._params(request)}
            for name, request in requests.items()
        ]
        with self._batch_errors():
            return str(self._client.messages.batches.create(requests=listed).id)

    def find(self, token: str, size: int, since: float) -> list[str]:
        """A batch has no metadata, so it is known by its size and, once ended, by its results."""
        alike, possible = [], []
        with self._batch_errors():
            for batch in self._client.messages.batches.list(limit=100):
                if batch.created_at.timestamp() < since - CLOCK_SLACK_SECONDS:
                    break
                if sum(batch.request_counts.to_dict().values()) == size:
                    alike.append(batch.id)
        for batch in alike:
            lines = self._lines(batch)
            if lines is None:
                possible.append(batch)
            elif any(str(member(line, "custom_id")).startswith(token) for line in lines):
                return [batch]
        return possible

    def state(self, batch: str) -> BatchState:
        with self._batch_errors():
            status = self._client.messages.batches.retrieve(batch).processing_status
        return BatchState(batch, str(status), status == "ended")

    def results(self, batch: str, settings: Mapping[str, Any]) -> Iterator[tuple[str, Response]]:
        if not (lines := self._lines(batch)):
            raise ResultsGoneError(batch)
        for line in lines:
            result = member(line, "result")
            if member(result, "type") == "succeeded":
                response = read_message(member(result, "message"), settings, {}).response
            elif member(result, "error", "error", "type") == "invalid_request_error":
                response = refusal(400, result["error"], settings, {}).response
            elif member(result, "type") in ("errored", "canceled", "expired"):
                response = unpaid(json.dumps(result))
            else:
                response = failed(json.dumps(result), unknown=True)
            yield str(member(line, "custom_id")), response

    def _lines(self, batch: str) -> list[Any] | None:
        """None before the batch has ended, and once its results are gone."""
        with self._batch_errors():
            found = self._client.messages.batches.retrieve(batch)
        if not found.results_url or getattr(found, "archived_at", None):
            return None
        results = partial(self._client.messages.batches.results, batch)
        return self._download(lambda: results().http_response.read())
