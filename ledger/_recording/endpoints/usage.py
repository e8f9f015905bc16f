"""Every provider's way to count tokens, as ours: two totals, and the parts that each includes."""

from typing import Any

from ledger._recording.endpoints.endpoint import member

_REASONING = (
    "completion_tokens_details.reasoning_tokens",
    "output_tokens_details.reasoning_tokens",
    "output_tokens_details.thinking_tokens",
    "reasoning_tokens",
)
_READ, _WRITTEN = "cache_read_input_tokens", "cache_creation_input_tokens"
_CACHED = (
    "prompt_tokens_details.cached_tokens",
    "input_tokens_details.cached_tokens",
    "prompt_cache_hit_tokens",
    "cached_tokens",
    _READ,
)
_TICKS_A_DOLLAR = 1e10


def read_usage(usage: Any) -> dict[str, Any]:
    """Members of a response. What the provider does not state stays None."""
    given, made = _totals(usage)
    reasoning = _count(usage, *_REASONING) or 0
    total = _count(usage, "total_tokens")
    if total and given is not None and total > given + (made or 0):
        # Gemini and xAI leave thinking out of completion_tokens, and bill it as output.
        reasoning = reasoning or (0 if made is None else total - given - made)
        made = total - given
    elif made is not None and reasoning > made:
        made += reasoning
    if total and given is None and made is not None and total >= made:
        given = total - made
    cached = _count(usage, *_CACHED) or 0
    written = _count(usage, "prompt_tokens_details.cache_write_tokens", _WRITTEN) or 0
    return {
        "input_tokens": given,
        "output_tokens": made,
        "cost": _cost(usage),
        "reasoning_tokens": reasoning or None,
        "cached_tokens": cached or None,
        "cache_write_tokens": written or None,
        "extra": {"total_tokens": total} if total and made is None else {},
    }


def _totals(usage: Any) -> tuple[int | None, int | None]:
    given, made = (
        _count(usage, "prompt_tokens"),
        _count(usage, "completion_tokens", "output_tokens"),
    )
    cache = (_count(usage, _READ) or 0) + (_count(usage, _WRITTEN) or 0)
    if given is None:
        # Anthropic's input_tokens leaves the cache out, and DeepSeek counts hits and misses.
        names = ["prompt_cache_hit_tokens", "prompt_cache_miss_tokens"]
        if _count(usage, "input_tokens") is not None or cache:
            names = ["input_tokens", _READ, _WRITTEN]
        known = [count for name in names if (count := _count(usage, name)) is not None]
        given = sum(known) if known else None
    elif cache > given or _count(usage, "total_tokens") == given + cache + (made or 0):
        # Some gateways to Anthropic's models leave it out of prompt_tokens too.
        given += cache
    # No prompt is empty, so these zeros stand for counts that the server does not keep.
    return (None, None) if given == 0 and not made else (given, made)


def _cost(usage: Any) -> float | None:
    cost = _number(usage, "cost", "cost.total_cost")
    if member(usage, "is_byok") is True:
        # With the user's own key, OpenRouter's cost is only its fee.
        upstream = _number(usage, "cost_details.upstream_inference_cost")
        return None if upstream is None else upstream + (cost or 0)
    ticks = _number(usage, "cost_in_usd_ticks")
    return ticks / _TICKS_A_DOLLAR if cost is None and ticks else cost


def _number(usage: Any, *paths: str) -> float | None:
    """The largest that is stated, since a gateway may leave one of two names at 0."""
    values = (member(usage, *path.split(".")) for path in paths)
    return max((v for v in values if type(v) in (int, float) and 0 <= v <= 2**53), default=None)


def _count(usage: Any, *paths: str) -> int | None:
    number = _number(usage, *paths)
    return None if number is None else round(number)
