"""What every model endpoint gives back, and how its batches are reached."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import msgspec

from ledger._model.bodies import Response
from ledger._model.storable import storable


@dataclass(frozen=True)
class Model:
    """A model and the way to reach it.

    `provider` is "openai" for any server with that protocol, "anthropic", or "python". By default
    it is "python" with a `function` or a name like python:module:function, "anthropic" for a name
    that starts with claude and no `base_url`, and else "openai".
    """

    name: str
    provider: str | None = field(default=None, kw_only=True)
    base_url: str | None = field(default=None, kw_only=True)
    # The environment variable that holds the key, if not the provider's usual one.
    api_key_env: str | None = field(default=None, kw_only=True)
    # Called with the messages, and the settings as keywords.
    function: Callable[..., Any] | None = field(default=None, kw_only=True)
    # Of one HTTP call, from its start to its last byte. A function is never interrupted.
    timeout: float = field(default=600, kw_only=True)

    @property
    def _provider(self) -> str:
        if self.provider:
            return self.provider
        if self.function or self.name.startswith("python:"):
            return "python"
        return "anthropic" if self.name.startswith("claude") and not self.base_url else "openai"


class ChatRequest(msgspec.Struct):
    messages: list[dict[str, str]]
    settings: dict[str, Any]
    schema: dict[str, Any] | None = None


class Delivery(msgspec.Struct):
    """`then` says whether to try again after a wait or at once, or to stop the whole run."""

    response: Response
    then: Literal["go-on", "wait", "adjust", "stop"] = "go-on"
    retry_after: float | None = None


class BatchState(msgspec.Struct):
    id: str
    status: str
    ended: bool
    # Why requests without a result were not run, if the provider says so.
    not_run: str | None = None


class Endpoint(Protocol):
    provider: str
    base_url: str | None
    secrets: set[str]
    default_settings: Mapping[str, Any]

    def cannot_take(self, settings: Mapping[str, Any]) -> set[str]:
        """Those that are known without a call to be refused."""

    def send(self, request: ChatRequest) -> Delivery:
        """Make exactly one call. A failure is a reply, not an exception."""


class BatchError(Exception):
    """`unknown` if the provider may have taken the request all the same."""

    def __init__(self, message: str, *, unknown: bool, status: int = 0) -> None:
        super().__init__(message)
        self.unknown, self.status = unknown, status


class ResultsGoneError(BatchError):
    """The batch has ended, and the provider no longer has what it brought."""

    def __init__(self, batch: str) -> None:
        super().__init__(f"the results of batch {batch} have expired or were deleted", unknown=True)


class Batches(Protocol):
    def submit(self, token: str, requests: Mapping[str, ChatRequest]) -> str: ...

    def find(self, token: str, size: int, since: float) -> list[str]:
        """The batch that was submitted under `token`, or failing that, those that may be it."""

    def state(self, batch: str) -> BatchState: ...

    def results(
        self, batch: str, settings: Mapping[str, Any]
    ) -> Iterator[tuple[str, Response]]: ...


def failed(error: str, *, unknown: bool = False) -> Response:
    return Response(None, error[:4000], outcome_unknown=unknown)


def unpaid(error: str) -> Response:
    return Response(None, error[:4000], input_tokens=0, output_tokens=0, cost=0.0)


def checked(fields: Mapping[str, Any]) -> Response:
    """A response from a provider's values. One of the wrong type is dropped; the text is kept."""
    response = Response(None)
    for name, value in fields.items():
        if name not in Response.__struct_fields__:
            continue
        try:
            # A count may come as 2.0.
            strict = not name.endswith("_tokens")
            alone = msgspec.convert({"text": None, name: storable(value)}, Response, strict=strict)
        except (ValueError, msgspec.ValidationError):
            continue
        setattr(response, name, getattr(alone, name))
    return response


def member(value: Any, *path: str | int) -> Any:
    """What lies at `path` in a provider's JSON, or None if it has another form."""
    try:
        for step in path:
            value = value[step]
    except (KeyError, IndexError, TypeError):
        return None
    return value
