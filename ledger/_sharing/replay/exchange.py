"""From an attempt's records to what the model was given and what it is said to have written."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ledger._model.bodies import Prompt, Response, Run
from ledger._scoring.v2.reasoning import is_broken_off
from ledger._scoring.verdicts import is_cut
from ledger._sharing.replay.settings import Decoding, decoding_of

Messages = list[dict[str, str]]
_ROLES = ("system", "developer", "user", "assistant")
# Their logs hold all that was sent.
_FULL_PROMPTS = ("inspect", "promptfoo", "lm-eval")


class CannotReplayError(Exception):
    """Its text says why, as a clause about the reply."""


@dataclass(frozen=True)
class Exchange:
    # Text is continued as it stands, without a chat template.
    asked: Messages | str
    response: Response
    decoding: Decoding
    # When it was asked, for templates that give the date.
    time: str = ""
    # Why an honest reply might not fit, and why a fit would prove too little.
    excuse: str | None = None
    shortfall: str | None = None

    @property
    def was_cut(self) -> bool:
        return is_cut(self.response) or is_broken_off(self.response)


def exchange_of(run: Run, prompt: Prompt, response: Response, time: str) -> Exchange:
    if response.text is None or response.outputs:
        raise CannotReplayError("it is not one written reply")
    if prompt.redacted or "text" in response.redacted:
        raise CannotReplayError("a credential was removed from it or its prompt")
    planned = decoding_of(run, prompt, run.settings)
    decoding = planned if prompt.settings is None else decoding_of(run, prompt, prompt.settings)
    if decoding.temperature and not response.logprobs:
        raise CannotReplayError("it was sampled, and has no recorded probabilities")
    asked, turns = _asked(run, prompt, response)
    excuses = {
        f"the setting {decoding.bent_by} changes what is written": decoding.bent_by,
        "its log may not hold all that the model was sent": run.source
        and run.source.format not in _FULL_PROMPTS
        and isinstance(prompt.input, str),
        "its harness may have rewritten it": response.extra.keys()
        & {"last_message", "text_in_doubt"},
    }
    # A refused setting is dropped from one call, and none is ever added or changed.
    is_as_planned = all(
        not value or value == getattr(planned, name) for name, value in vars(decoding).items()
    )
    shortfalls = {
        "its settings are not its run's": not is_as_planned,
        "only the last of the model's turns can be replayed": turns > 1,
    }
    if not is_as_planned:
        decoding = replace(decoding, stops=planned.stops)
    return Exchange(asked, response, decoding, time, first_of(excuses), first_of(shortfalls))


def first_of(reasons: dict[str, Any]) -> str | None:
    return next((reason for reason, applies in reasons.items() if applies), None)


def _asked(run: Run, prompt: Prompt, response: Response) -> tuple[Messages | str, int]:
    """With the number of turns that the model itself took."""
    harness, turns = run.source.format if run.source else None, 1
    asked: Any = prompt.messages or prompt.input
    transcript = response.extra.get("messages")
    if harness == "inspect" and isinstance(transcript, list):
        own = [
            at
            for at, message in enumerate(transcript)
            if isinstance(message, dict) and message.get("source") == "generate"
        ]
        asked, turns = transcript[: own[-1] if own else -1], len(own)
    elif harness == "lm-eval" and isinstance(asked, str) and asked:
        return asked, turns
    elif harness == "promptfoo" and isinstance(asked, str) and asked.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            asked = json.loads(asked)
    if isinstance(asked, str) and asked:
        asked = [{"role": "user", "content": asked}]
    if not isinstance(asked, list) or not asked:
        raise CannotReplayError("its messages were not recorded")
    messages = [_plain(message) for message in asked]
    if messages[-1]["role"] == "assistant":
        raise CannotReplayError("its prompt ends with the start of a reply")
    return messages, turns


def _plain(message: Any) -> dict[str, str]:
    if not isinstance(message, dict) or "role" not in message:
        raise CannotReplayError("its messages were not recorded")
    content = message.get("content")
    if isinstance(content, list) and len(content) == 1 and isinstance(content[0], dict):
        content = content[0].get("text")
    if message["role"] not in _ROLES or message.get("tool_calls") or not isinstance(content, str):
        raise CannotReplayError("its messages hold more than text, such as tools or images")
    return {"role": message["role"], "content": content}
