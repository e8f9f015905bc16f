"""What a run's settings say about how its replies were decoded, wherever its harness keeps them.

They are the publisher's word. So one that bends the choice of tokens is named, and never applied.
"""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from ledger._model.bodies import Prompt, Run
from ledger._util.words import excerpt

# For each format, the places of its generation settings. A later one overrides an earlier.
_PLACES = {
    "inspect": ("model_args", "model_generate_config", "plan.config"),
    "lm-eval": ("config.model_args", "tasks.{task}.generation_kwargs", "config.gen_kwargs"),
    "helm": ("adapter_spec",),
}
_CAPS = ("max_tokens", "max_completion_tokens", "max_new_tokens", "max_gen_toks", "num_predict")
_STOPS = ("stop", "stop_seqs", "stop_sequences", "until")
_BENDING = re.compile(
    "penalty|bias|tool|function|grammar|guided|structured|regex|^min_(new_)?tokens|ignore_eos|beam"
    "|best_of|template|reasoning|think|mirostat|^dry_|^xtc_|bad_words|suppress|no_repeat|token_ids"
    "|^system|extra_body|prefill|lora|adapter|peft|json_schema|^format$"
)
_NEUTRAL_AT_ONE = ("repetition_penalty", "repeat_penalty", "length_penalty", "num_beams", "best_of")
_MOST_STOPS = 16


class Penalty(NamedTuple):
    """Divides the logits of the tokens that are among the last `window`."""

    factor: float
    window: int


@dataclass(frozen=True)
class Decoding:
    # None if it was not recorded, or was refused.
    temperature: float | None = None
    top_k: int | None = None
    top_p: float | None = None
    cap: int | None = None
    stops: tuple[str, ...] = ()
    schema: dict[str, Any] | None = None
    # The first setting that makes the server choose otherwise than the weights alone would.
    bent_by: str | None = None


def decoding_of(run: Run, prompt: Prompt, settings: dict[str, Any]) -> Decoding:
    given = _gathered(run, prompt, settings)
    temperature = _number(given.get("temperature"))
    if given.get("do_sample") is False and not temperature:
        temperature = 0
    elif given.get("do_sample") is True and temperature == 0:
        temperature = None
    top_k, top_p = _number(given.get("top_k")), _number(given.get("top_p"))
    caps = [int(cap) for name in _CAPS if (cap := _number(given.get(name)))]
    stops = [stop for name in _STOPS for stop in _texts(given.get(name))]
    bending = [name for name, value in given.items() if _bends(name, value)]
    # Such stop strings could be chosen to cut each reply at the right answer.
    if len(stops) > _MOST_STOPS or any(stop.isalnum() and len(stop) < 3 for stop in stops):
        bending, stops = [*bending, "stop"], []
    held = run.suite.schemas.get(prompt.tags.get("shape", "")) if run.suite else None
    return Decoding(
        0 if top_k == 1 else temperature,
        int(top_k) if top_k else None,
        top_p if top_p and top_p < 1 else None,
        max(caps, default=None),
        tuple(stops),
        held if isinstance(held, dict) else _schema_in(given),
        excerpt(bending[0], 40) if bending else None,
    )


def _gathered(run: Run, prompt: Prompt, settings: dict[str, Any]) -> dict[str, Any]:
    places = _PLACES.get(run.source.format) if run.source else None
    if places is None:
        return settings
    gathered: dict[str, Any] = {}
    for place in places:
        path = (part.format(task=prompt.tags.get("task", run.task)) for part in place.split("."))
        found = _within(settings, *path)
        if isinstance(found, dict):
            gathered |= {name: value for name, value in found.items() if value is not None}
    return gathered


def _within(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _schema_in(given: dict[str, Any]) -> dict[str, Any] | None:
    if _within(given, "response_format", "type") == "json_object":
        return {"type": "object"}
    schema = _within(given, "response_format", "json_schema", "schema") or _within(
        given, "response_schema", "json_schema"
    )
    return schema if isinstance(schema, dict) else None


def _number(value: Any) -> float | None:
    return value if type(value) in (int, float) and 0 <= value < 1e9 else None


def _texts(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [text for text in values if isinstance(text, str) and text]


def _bends(name: str, value: Any) -> bool:
    is_neutral = not value or (name in _NEUTRAL_AT_ONE and value == 1)
    return not is_neutral and bool(_BENDING.search(name))
