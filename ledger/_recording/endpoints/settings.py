"""The cap on a reply's length under each of its names, and the settings that are left to send."""

from collections.abc import Mapping, Set
from typing import Any

CAPS = ("max_tokens", "max_completion_tokens")


def _caps_in(settings: Mapping[str, Any]) -> dict[str, Any]:
    # The SDKs' users put there what their SDK has no argument for.
    nested = settings.get("extra_body")
    given = {**settings, **(nested if isinstance(nested, Mapping) else {})}
    return {name: given[name] for name in CAPS if given.get(name) is not None}


def cap_layer(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """To lay over them all, so that the last with a cap decides it, under whichever name."""
    caps: dict[str, Any] = {}
    nested = None
    for layer in layers:
        caps = _caps_in(layer) or {name: cap for name, cap in caps.items() if name not in layer}
        nested = layer.get("extra_body", nested)
    last = dict.fromkeys(CAPS) | caps
    if isinstance(nested, Mapping) and nested.keys() & CAPS:
        last["extra_body"] = {name: v for name, v in nested.items() if name not in CAPS} or None
    return last


def output_cap(settings: Mapping[str, Any]) -> int | None:
    """None unless every cap is a count: some servers take -1 or 0 for no limit."""
    caps = list(_caps_in(settings).values())
    return max(caps) if caps and all(type(cap) is int and cap > 0 for cap in caps) else None


def without_rejected(
    settings: Mapping[str, Any], rejected: Set[str], impossible: Set[str] = frozenset()
) -> dict[str, Any]:
    """A cap that a server refuses goes under its other name, and is never left out for that."""
    dropped = {*rejected, *impossible}
    if "logprobs" in dropped:
        dropped.add("top_logprobs")
    kept = {name: value for name, value in settings.items() if name not in dropped}
    caps = [settings[name] for name in CAPS if name in settings]
    if caps and not kept.keys() & CAPS:
        names = sorted((name for name in CAPS if name not in impossible), key=rejected.__contains__)
        kept |= dict.fromkeys(names[:1], caps[-1])
    return kept
