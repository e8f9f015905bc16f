"""What the OpenAI and Anthropic SDKs have in common: their clients, and their errors."""

import importlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from ledger._recording.endpoints import deadline
from ledger._recording.endpoints.endpoint import BatchError, Delivery, Model, failed, unpaid
from ledger._recording.endpoints.refusals import refusal
from ledger._util.errors import LedgerError, missing_extra

# Lists are newest first; this allows for a clock that is off.
CLOCK_SLACK_SECONDS = 3600
# Local servers' manuals suggest these. Like short words, they also occur in items and replies.
_PLACEHOLDER_KEYS = ("lm-studio", "not-needed", "no-key-required", "sk-no-key-required")
# Both SDKs wrap every transport error alike; only these causes show that nothing was sent.
_UNSENT = (
    "ConnectError",
    "ConnectTimeout",
    "PoolTimeout",
    "UnsupportedProtocol",
    "InvalidURL",
    "ProxyError",
)

# From a reply's JSON, the settings that were sent, and the reply's headers.
Reader = Callable[[Any, Mapping[str, Any], Mapping[str, str]], Delivery]


class SdkEndpoint:
    """A client of the maker's SDK that never retries. With `offline`, it needs no key."""

    maker: str

    def __init__(self, model: Model, *, offline: bool) -> None:
        self.provider, self._model = self.maker.lower(), model
        try:
            self._sdk = importlib.import_module(self.provider)
        except ImportError:
            raise missing_extra("This", self.provider) from None
        self.base_url = model.base_url or os.environ.get(f"{self.maker.upper()}_BASE_URL") or None
        variable = model.api_key_env or f"{self.maker.upper()}_API_KEY"
        key = os.environ.get(variable, "").strip()
        if not (key or offline) and (model.api_key_env or not self.base_url):
            message = f"Set {variable}, or give --base-url for a server that needs no key."
            raise LedgerError("no-api-key", message)
        if not (key.isascii() and key.isprintable()):
            raise LedgerError("no-api-key", f"{variable} holds characters that no key has.")
        try:
            self._client = getattr(self._sdk, self.maker)(
                api_key=key or "none",
                base_url=self.base_url,
                timeout=model.timeout,
                max_retries=0,
                default_headers=deadline.HEADERS,
                http_client=self._sdk.DefaultHttpxClient(event_hooks={"request": [deadline.watch]}),
            )
        except Exception as error:
            kind = type(error).__name__
            message = f"The {self.maker} client refuses this address or key ({kind})."
            raise LedgerError("bad-option", message) from None
        is_long = len(key) >= (12 if key.isalpha() else 8)
        self.secrets = {key} if is_long and key.lower() not in _PLACEHOLDER_KEYS else set()

    def cannot_take(self, settings: Mapping[str, Any]) -> set[str]:
        return set()

    def _call(self, post: Callable[[], Any], read: Reader, settings: Mapping[str, Any]) -> Delivery:
        try:
            with deadline.within(self._model.timeout):
                reply = post().http_response
                body = json.loads(reply.read())
            return read(body, settings, reply.headers)
        except Exception as error:
            return self._failure(error, settings)

    def _failure(self, error: Exception, settings: Mapping[str, Any]) -> Delivery:
        if isinstance(error, self._sdk.APIStatusError):
            return refusal(error.status_code, error.response.text, settings, error.response.headers)
        cause = error.__cause__ or error
        description = f"{type(cause).__name__}: {cause}"
        if type(cause).__name__ in _UNSENT:
            return Delivery(unpaid(description), "stop")
        return Delivery(failed(description, unknown=not isinstance(cause, UnicodeEncodeError)))

    @contextmanager
    def _batch_errors(self) -> Iterator[deadline.Deadline]:
        try:
            with deadline.within(self._model.timeout) as limit:
                yield limit
        except BatchError:
            raise
        except Exception as error:
            response = self._failure(error, {}).response
            status = getattr(error, "status_code", 0)
            # A server error may come after the batch was made.
            unknown = response.outcome_unknown or status >= 500
            cause = response.error or response.extra["error"]
            raise BatchError(cause, unknown=unknown, status=status) from None

    def _download(self, get: Callable[[], bytes]) -> list[Any] | None:
        """The lines of a file of results, or None if it is gone. One bad line spares the rest."""
        try:
            with self._batch_errors() as limit:
                content = get()
                # A body without a stated length seems to end where it was cut.
                limit.check()
        except BatchError as error:
            says_gone = error.status == 400 and any(w in str(error) for w in ("expired", "deleted"))
            if error.status in (404, 410) or says_gone:
                return None
            raise
        lines = []
        for line in content.split(b"\n"):
            with suppress(ValueError, RecursionError):
                lines.append(json.loads(line))
        if content.strip() and not any(
            isinstance(one, dict) and "custom_id" in one for one in lines
        ):
            raise BatchError("what came in place of the results holds none", unknown=True)
        return lines
