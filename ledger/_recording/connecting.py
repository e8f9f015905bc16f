"""From a model's name and settings to the endpoint that is called, and what is sent to it."""

import importlib
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ledger._model.storable import storable
from ledger._recording.endpoints.endpoint import Endpoint, Model
from ledger._recording.endpoints.function import FunctionEndpoint
from ledger._util.errors import LedgerError, explained
from ledger._util.scalars import plain
from ledger._util.words import excerpt

PROVIDERS = ("openai", "anthropic", "python")
# They would change what is asked, or make the reply something other than one whole completion.
_RESERVED = {"model", "messages", "system", "stream", "n"}
# What a run records among its settings, and never sends.
CONSTRAINED = "constrained"
JUDGE = "judge"


def connect(model: Model, *, offline: bool = False) -> Endpoint:
    if model._provider not in PROVIDERS or not model.name.strip() or not 0 < model.timeout < 1e6:
        message = f"A model needs a name, a timeout above 0 and one of {', '.join(PROVIDERS)}."
        raise LedgerError("bad-option", message)
    if model.base_url is not None and not re.match(r"https?://[^\s/]+\S*\Z", model.base_url):
        raise LedgerError("bad-option", "A base URL looks like http://localhost:11434/v1.")
    if model._provider == "python":
        return FunctionEndpoint(model.function or _function_named(model.name))
    from ledger._recording.endpoints.anthropic import AnthropicEndpoint
    from ledger._recording.endpoints.openai import OpenAIEndpoint

    kind = OpenAIEndpoint if model._provider == "openai" else AnthropicEndpoint
    return kind(model, offline=offline)


def _function_named(name: str) -> Callable[..., Any]:
    module, _, attribute = name.removeprefix("python:").partition(":")
    sys.path.insert(0, str(Path.cwd()))
    try:
        function: Callable[..., Any] = getattr(importlib.import_module(module), attribute)
    except Exception as error:
        message = f"Cannot load {excerpt(name)} as python:MODULE:FUNCTION: {error!r:.200}."
        raise LedgerError("bad-option", message) from None
    return function


def chosen_settings(*layers: Mapping[str, Any]) -> dict[str, Any]:
    merged = {name: plain(value) for layer in layers for name, value in layer.items()}
    if reserved := merged.keys() & {*_RESERVED, CONSTRAINED, JUDGE}:
        raise LedgerError("bad-option", f"{excerpt(min(reserved))} cannot be given as a setting.")
    # 0 and 0.0 are one setting, and must not make two runs.
    merged = {
        k: int(v) if isinstance(v, float) and v.is_integer() else v for k, v in merged.items()
    }
    with explained("bad-option", "A setting cannot be used"):
        return dict(storable({name: value for name, value in merged.items() if value is not None}))
