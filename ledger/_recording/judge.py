"""A judge model, and the records of a call to it."""

from collections.abc import Mapping
from typing import Any, TypeVar

from ledger._model.bodies import JudgePrompt, JudgeResponse, Response
from ledger._recording.connecting import chosen_settings, connect
from ledger._recording.endpoints.endpoint import ChatRequest, Model
from ledger._recording.endpoints.settings import cap_layer, without_rejected
from ledger._store.redact import Redactor

R = TypeVar("R", bound=JudgeResponse)


class JudgeModel:
    def __init__(self, model: Model, settings: Mapping[str, Any], *, offline: bool) -> None:
        self.name, self.endpoint = model.name, connect(model, offline=offline)
        defaults = {**self.endpoint.default_settings, "logprobs": None}
        self.settings = chosen_settings(defaults, settings)
        # `settings` names the judge, and these go to it.
        self.to_send = chosen_settings(defaults, settings, cap_layer(defaults, settings))

    def as_setting(self) -> dict[str, Any]:
        """As a run that has this judge records it."""
        return {"model": self.name, "base_url": self.endpoint.base_url, **self.settings}

    def call_for(
        self, scorer: str, text: str, rejected: set[str], secrets: frozenset[str]
    ) -> tuple[JudgePrompt, ChatRequest]:
        """The record of a call, and the call itself, without the settings that were refused."""
        settings = without_rejected(self.to_send, rejected, self.endpoint.cannot_take(self.to_send))
        redactor = Redactor(secrets)
        prompt = JudgePrompt(scorer, redactor.content(text, "input"))
        if settings != self.settings:
            prompt.settings = redactor.settings(settings, "settings")
        prompt.redacted = redactor.take_places()
        return prompt, ChatRequest([{"role": "user", "content": text}], settings)


def judge_reply(kind: type[R], response: Response | JudgeResponse) -> R:
    return kind(**{name: getattr(response, name) for name in JudgeResponse.__struct_fields__})
