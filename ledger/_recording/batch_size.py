"""How much the next batch may hold, as the provider's refusals of earlier ones tell it."""

import re
from bisect import bisect
from dataclasses import dataclass

from ledger._recording.open_run import OpenRun

# OpenAI takes 50,000 requests and 200 MB. What does not fit goes into the next batch.
_MAX_REQUESTS = 50_000
MAX_BYTES = 90_000_000
_TOO_LARGE = re.compile(
    r"the batch .*(?:(?:token|request)_limit_exceeded|queue|too.large|HTTP 413|batch rate limit|"
    r"maximum (?:\w+ ){0,3}(?:size|requests))",
    re.IGNORECASE | re.DOTALL,
)
_TOKEN_LIMIT = re.compile(r"Limit: ([0-9][0-9,]{0,18}) enqueued tokens")
# The queue may only have been full of other work, so the size recovers after so many went through.
_BATCHES_TO_DOUBLE = 3


@dataclass
class BatchSize:
    calls: int = _MAX_REQUESTS
    input_tokens: float = float("inf")
    # Whether the latest batch was refused for its size.
    is_halved: bool = False


def next_size(run: OpenRun) -> BatchSize:
    size, errors, passed = BatchSize(), sorted(run.errors), 0
    for (since, _), (seq, batch) in zip(run.batches, run.batches[1:], strict=False):
        if batch.state not in ("refused", "collected"):
            continue
        # A batch's responses are the records just before its last state.
        last = errors[at - 1] if (at := bisect(errors, seq)) else 0
        error = (run.errors[last].error or "") if last > since else ""
        size.is_halved = bool(_TOO_LARGE.match(error))
        if size.is_halved:
            size.calls, passed = max(1, batch.prompts // 2), 0
            if limit := _TOKEN_LIMIT.search(error):
                size.input_tokens = int(limit[1].replace(",", ""))
        elif batch.state == "collected" and (passed := passed + 1) % _BATCHES_TO_DOUBLE == 0:
            size.calls = min(2 * size.calls, _MAX_REQUESTS)
    return size
