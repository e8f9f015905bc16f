"""What a provider's error means: whether the call was paid for, and what to do next."""

import email.utils
import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ledger._model.bodies import Response
from ledger._recording.endpoints.endpoint import Delivery, checked, failed, member, unpaid
from ledger._recording.endpoints.settings import CAPS
from ledger._recording.endpoints.usage import read_usage

# After a gateway's timeout the model may still have run.
_TIMEOUTS = (408, 499, 504, 524)
_BAD_GATEWAY = (502, 520)
_BUSY = (429, 503, 529)
_NO_ACCESS = (401, 402, 403, 404, 405)
# Settings that a run can do without if the model refuses them. The ledger then says so.
_OPTIONAL = ("temperature", "top_p", "top_k", "seed", "logprobs", "top_logprobs")
_UNSUPPORTED = re.compile(
    r"unsupported|not (?:\w+ )?(?:support|allow|permit|enabled|available|implemented|accept)|"
    r"n't (?:\w+ )?(?:support|allow)|no longer|deprecated|disabled|unknown(?!.error)|"
    r"unexpected|extraneous|extra_forbidden|cannot find field|only the default|must be unset|"
    r"unrecogni[sz]ed|only (?:be set to )?1\b|cannot both"
)
_SUGGESTION = re.compile(r"did you mean.*|\b(?:supported|allowed|valid) \w+(?: are|:).*")
_CAP_USED_UP = re.compile(r"could not finish the message|output limit was reached")
# Of one prompt or its reply. A blocked account is worded alike, and must not end every attempt.
_BLOCKED = re.compile(
    r"(?:input|prompt|content|request) (?:was|has been) flagged|requires moderation|"
    r"content_filter\b|content_policy_violation|cyber_policy|content (?:management|filtering) "
    r"policy|content violates|content exists risk|data_?inspection_?failed|prohibited_content|"
    r"rejected (?:by|as a result of) (?:our|the) safety system|request blocked: prompt injection|"
    r"limited access to this content|flagged_input"
)
_OF_THE_ACCOUNT = re.compile(r"(?:account|resource|key|organization|access) (?:has been|was|is) ")
_NOT_CHARGED = re.compile("no credits were charged|flagged_input")
_OUT_OF_FUNDS = re.compile(
    r"insufficient[_ ](?:quota|credits|balance)|billing_(?:error|hard_limit|not_active)|"
    r"credit balance|spend(?:ing)?[ _]limit|usage limit|api[_ ]key (?:not valid|expired)|"
    r"incorrect api key"
)
_SAYS_BUSY = re.compile(r"rate.?limit|too many requests|overloaded|resource_exhausted")
_SAYING = {"message", "msg", "param", "loc", "error", "detail", "code", "type", "status", "raw"}
_QUOTING = {"input", "request", "body", "messages"}
_WAIT_IN_BODY = re.compile(r'(?:retryDelay|retry_after_seconds)\\*": ?\\*"?([0-9]{1,9}(?:\.\d+)?)')


def refusal(
    status: int, body: Any, settings: Mapping[str, Any], headers: Mapping[str, str]
) -> Delivery:
    """An HTTP error. `body` is its text, or its JSON."""
    error = f"HTTP {status}: {body if isinstance(body, str) else json.dumps(body)}"
    is_unknown = status in _TIMEOUTS + _BAD_GATEWAY
    response = failed(error, unknown=True) if is_unknown else unpaid(error)
    body = _parsed(body)
    return _decided(status, response, body, member(body, "usage"), settings, headers)


def error_in_reply(
    error: Any, usage: Any, settings: Mapping[str, Any], headers: Mapping[str, str]
) -> Delivery:
    """An error that came with status 200, as OpenRouter's do once a model has been chosen."""
    codes = (str(member(error, name)) for name in ("code", "status"))
    status = next((int(code) for code in codes if re.fullmatch("[45][0-9][0-9]", code)), 0)
    if status not in _NO_ACCESS and _SAYS_BUSY.search(_complaint(error)):
        status = 429
    text = f"no completion in the reply: {json.dumps(error)}"
    is_free = status not in _TIMEOUTS and (400 <= status < 500 or status in _BUSY)
    response = unpaid(text) if is_free else failed(text, unknown=status in _TIMEOUTS)
    return _decided(status or 400, response, error, usage, settings, headers)


def _decided(
    status: int,
    response: Response,
    body: Any,
    usage: Any,
    settings: Mapping[str, Any],
    headers: Mapping[str, str],
) -> Delivery:
    complaint = _complaint(body)
    if reason := _ending(complaint, status):
        # It is the attempt: asking again would buy the same, or pick among replies.
        ended = unpaid("") if _NOT_CHARGED.search(complaint) else Response(None)
        ended.error, ended.finish_reason, ended.extra = None, reason, {"error": response.error}
        return Delivery(_with_usage(ended, usage))
    response = _with_usage(response, usage)
    if not response.outcome_unknown and (rejected := _rejected(complaint, status, settings)):
        response.rejected = rejected
        return Delivery(response, "adjust")
    if status in _NO_ACCESS or _OUT_OF_FUNDS.search(complaint):
        return Delivery(response, "stop")
    if status in _BUSY:
        return Delivery(response, "wait", _retry_after(headers, response.error or ""))
    return Delivery(response)


def _ending(complaint: str, status: int) -> str | None:
    if _CAP_USED_UP.search(complaint):
        return "length"
    is_blocked = _BLOCKED.search(complaint) and not _OF_THE_ACCOUNT.search(complaint)
    return "content_filter" if is_blocked and status not in (401, 402, *_BUSY) else None


def _with_usage(response: Response, usage: Any) -> Response:
    """An error that states what it used was paid for."""
    counted = checked(read_usage(usage))
    if counted.input_tokens or counted.output_tokens or counted.cost:
        counted.error, counted.outcome_unknown = response.error, response.outcome_unknown
        counted.finish_reason, counted.extra = response.finish_reason, response.extra
        return counted
    return response


def _rejected(complaint: str, status: int, settings: Mapping[str, Any]) -> list[str]:
    complaint = _SUGGESTION.sub("", complaint)

    def is_named(name: str) -> bool:
        # Google writes topK and responseLogprobs. A model's name may hold "seed".
        spelled = name.replace("_", "_?").replace("logprobs", "log[_ ]?prob(?:s|abilities)")
        return bool(re.search(rf"(?<![\w/-])(?:response_?)?{spelled}(?![\w-])", complaint))

    named = [name for name in _OPTIONAL if name in settings and is_named(name)]
    if not _UNSUPPORTED.search(complaint) or status not in (400, 403, 422, 500, 501):
        # Nobody asked for logprobs but us, so any complaint about them will do.
        return ["logprobs"] if "logprobs" in named else []
    if "cannot both" in complaint:
        named = named[1:] or named
    caps = [name for name in CAPS if name in settings]
    if len(caps) == 1 and is_named("max_completion_tokens"):
        return named + caps
    return named + [name for name in caps if is_named(name)][:1]


def _parsed(body: Any) -> Any:
    with suppress(ValueError, RecursionError, TypeError):
        return json.loads(body)
    return body


def _complaint(body: Any) -> str:
    """What an error says, in lower case, without the request that some servers quote beside it."""
    return "\n".join(_said(body, is_saying=True, depth=12))[:20_000].lower()


def _said(value: Any, *, is_saying: bool, depth: int) -> Iterator[str]:
    if isinstance(value, str) and is_saying:
        # A gateway passes on its upstream's JSON as text.
        value = _parsed(value) if value[:1] in ("{", "[") else value
        if isinstance(value, str):
            yield value
    if isinstance(value, list) and depth:
        for part in value:
            yield from _said(part, is_saying=is_saying, depth=depth - 1)
    elif isinstance(value, dict) and depth:
        for name, part in value.items():
            if name == "flagged_input":
                yield name
            elif name not in _QUOTING:
                says = name in _SAYING or name == "error_type"
                yield from _said(part, is_saying=says, depth=depth - 1)


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"[0-9]{1,12}(?:\.[0-9]+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    try:
        return max(0.0, email.utils.parsedate_to_datetime(value).timestamp() - time.time())
    except (ValueError, OverflowError):
        stated = _WAIT_IN_BODY.search(body)
        return float(stated[1]) if stated else None
