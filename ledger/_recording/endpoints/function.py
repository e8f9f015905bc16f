"""A Python function as a model."""

import asyncio
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from ledger._model.storable import storable
from ledger._recording.endpoints.endpoint import ChatRequest, Delivery, checked, failed
from ledger._util.errors import explained
from ledger._util.scalars import plain, scalar, whole


@dataclass
class FunctionEndpoint:
    """Any function from the messages, and the settings as keywords, to the reply.

    It returns the text, or a mapping with `text`, other members of a response record, and
    `reasoning`.
    """

    function: Callable[..., Any]
    provider: str = "python"
    base_url: str | None = None

    def __post_init__(self) -> None:
        self.secrets: set[str] = set()
        self.default_settings: Mapping[str, Any] = {}

    def cannot_take(self, settings: Mapping[str, Any]) -> set[str]:
        with explained("bad-option", "The model's function is unusable", TypeError):
            takes = inspect.signature(self.function).parameters
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in takes.values()):
            return set()
        return {*settings, "max_completion_tokens"} - takes.keys()

    def send(self, request: ChatRequest) -> Delivery:
        try:
            result = self.function(
                [dict(message) for message in request.messages], **request.settings
            )
            if inspect.iscoroutine(result):
                result = asyncio.run(result)
        except Exception as error:
            unknown = any(
                re.search("Timeout|Connection", kind.__name__) for kind in type(error).__mro__
            )
            return Delivery(failed(f"{type(error).__name__}: {error}", unknown=unknown))
        given = result if isinstance(result, Mapping) else {"text": result}
        fields = {name: _plain_member(name, value) for name, value in given.items()}
        if result is None or "text" not in fields or not isinstance(fields["text"], str | None):
            return Delivery(
                failed(f"the function returned {type(result).__name__}, not text", unknown=True),
                "stop",
            )
        response = checked(fields)
        # An SDK's own value would be dropped, and a blocked reply then taken for a whole one.
        if isinstance(reason := fields.get("finish_reason"), Enum):
            response.finish_reason = response.finish_reason or reason.name
        if isinstance(reasoning := fields.get("reasoning_content") or fields.get("reasoning"), str):
            response.extra["reasoning"] = storable(reasoning)
        return Delivery(response)


def _plain_member(name: object, value: Any) -> Any:
    if isinstance(value, Enum):
        return value
    if str(name).endswith("_tokens"):
        return whole(value)
    return plain(value) if name in ("logprobs", "outputs") else scalar(value)
