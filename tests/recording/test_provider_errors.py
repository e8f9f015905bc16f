"""Errors in the providers' own words, and servers that never finish a reply."""

import json
import threading

import pytest
from stand_in import CAP_USED_UP, MODERATED, Trickle, error, gemini_error, openrouter_error
from support import codes, outcomes, write_suite

import ledger
from ledger._recording.endpoints.anthropic import read_message
from ledger._recording.endpoints.openai import read_completion
from ledger._recording.endpoints.refusals import refusal

SETTINGS = {"temperature": 0, "top_p": 0.5, "top_k": 5, "seed": 1, "logprobs": True}
SETTINGS |= {"top_logprobs": 2, "max_tokens": 20}
NO_SUCH_FIELD = 'Invalid JSON payload received. Unknown name "{}": Cannot find field.'


def delivered(reply):
    status, body, headers = reply
    if status == 200:
        return read_completion(body, SETTINGS, headers)
    return refusal(status, json.dumps(body), SETTINGS, headers)


def in_a_choice(reply):
    choice = {"message": {"content": ""}, "finish_reason": "error", **reply[1]}
    return 200, {"choices": [choice]}, {}


@pytest.mark.parametrize(
    ("reply", "rejected"),
    [
        (gemini_error(400, NO_SUCH_FIELD.format("logprobs")), ["logprobs"]),
        (gemini_error(400, NO_SUCH_FIELD.format("top_logprobs")), ["top_logprobs"]),
        (gemini_error(400, NO_SUCH_FIELD.format("seed")), ["seed"]),
        (gemini_error(400, "Logprobs is not enabled for models/gemini-2.5-pro"), ["logprobs"]),
        (gemini_error(400, "Logprobs is not supported for the current model."), ["logprobs"]),
        (
            gemini_error(429, "You've reached the maximum number of requests with logprobs"),
            ["logprobs"],
        ),
        (error(403, "You are not allowed to request logprobs from this model"), ["logprobs"]),
        (error(400, "Unknown parameter: 'top_k'. Did you mean 'top_p'?"), ["top_k"]),
        (
            error(400, "`temperature` and `top_p` cannot both be specified for this model."),
            ["top_p"],
        ),
        (
            error(400, "`temperature` may only be set to 1 when thinking is enabled."),
            ["temperature"],
        ),
        (error(400, "extraneous key [topK] is not permitted"), ["top_k"]),
        (
            openrouter_error(
                400,
                "Provider returned error",
                raw=json.dumps(error(400, "'seed' is not supported")[1] | {"input": "top_p"}),
            ),
            ["seed"],
        ),
        (error(400, "temperature must be at most 2"), []),
        (error(400, "The model bytedance-seed/seed-1.6 is not supported"), []),
        (error(400, "max_tokens is too large: this model supports at most 16"), []),
    ],
    ids=range(15),
)
def test_a_refused_setting_is_known_in_any_wording(reply, rejected):
    delivery = delivered(reply)
    assert (delivery.response.rejected, delivery.response.cost) == (rejected, 0)
    assert delivery.then == ("adjust" if rejected else "go-on")


LIMITED = openrouter_error(429, "Provider returned error", retry_after_seconds=26)


@pytest.mark.parametrize(
    ("reply", "then", "wait", "cost", "unknown"),
    [
        (LIMITED, "wait", 26, 0, False),
        (in_a_choice(LIMITED), "wait", 26, 0, False),
        ((200, {"error": "Rate limit exceeded"}, {"retry-after": "3"}), "wait", 3, 0, False),
        (
            gemini_error(429, "Quota exceeded", details=[{"retryDelay": "34s"}]),
            "wait",
            34,
            0,
            False,
        ),
        ((200, gemini_error(503, "Unavailable")[1], {}), "wait", None, 0, False),
        (openrouter_error(402, "Insufficient credits"), "stop", None, 0, False),
        (openrouter_error(502, "Provider disconnected"), "go-on", None, None, False),
        (in_a_choice(openrouter_error(502, "Provider disconnected")), "go-on", None, None, False),
        (openrouter_error(504, "Upstream timed out"), "go-on", None, None, True),
        (
            gemini_error(400, "API key not valid. Please pass a valid API key."),
            "stop",
            None,
            0,
            False,
        ),
        (error(403, "Country, region, or territory not supported"), "stop", None, 0, False),
        (
            error(403, "Your resource has been temporarily blocked: content_policy_violation"),
            *("stop", None, 0, False),
        ),
    ],
    ids=range(12),
)
def test_an_error_is_taken_for_what_it_says_whatever_its_status(reply, then, wait, cost, unknown):
    delivery = delivered(reply)
    assert (delivery.then, delivery.retry_after) == (then, wait) and delivery.response.error
    assert (delivery.response.cost, delivery.response.outcome_unknown) == (cost, unknown)


def test_anthropics_protocol_may_hold_an_error_in_a_200_too():
    body = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    assert read_message(body, {}, {}).then == "wait"


@pytest.mark.parametrize(
    ("reply", "reason", "cost"),
    [
        (MODERATED, "content_filter", 0),
        ((200, *MODERATED[1:]), "content_filter", 0),
        (
            (400, {"error": {"code": "content_filter", "param": "prompt"}}, {}),
            "content_filter",
            None,
        ),
        (error(400, "Invalid prompt: your prompt was flagged"), "content_filter", None),
        (error(400, "Output blocked by content filtering policy"), "content_filter", None),
        ((403, {"error": "Content violates usage guidelines."}, {}), "content_filter", None),
        (CAP_USED_UP, "length", None),
        (openrouter_error(400, "Provider error", raw=json.dumps(CAP_USED_UP[1])), "length", None),
    ],
    ids=range(8),
)
def test_an_error_about_one_prompt_is_its_attempt(reply, reason, cost):
    response = (delivery := delivered(reply)).response
    assert (delivery.then, response.error, response.finish_reason) == ("go-on", None, reason)
    assert response.cost == cost and response.extra["error"]


def test_a_run_gets_past_gemini_and_openrouter(provider, book):
    waiting = [openrouter_error(429, "Provider returned error", retry_after_seconds=0), MODERATED]

    def reply(body):
        if "logprobs" in body:
            return gemini_error(400, "Logprobs is not enabled for models/m")
        return waiting.pop(0) if waiting else "4"

    provider.reply = reply
    options = ledger.RunOptions(settings={"top_logprobs": 2})
    job = (write_suite(), ledger.Model("m", base_url=provider.url), options)
    report = ledger.run_suite(*job, concurrency=1)
    assert outcomes(report) == {"correct": 2, "error": 1} and "broken-off" in codes(report)
    assert provider.asked() == ["q0", "q0", "q0", "q1", "q2"]
    assert "top_logprobs" not in provider.calls[-1] and ledger.run_suite(*job).sent == 0


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
@pytest.mark.parametrize(
    "reply", [Trickle(), Trickle(b"HTTP/1.1 200 OK\r\nx-wait: a")], ids=["body", "headers"]
)
def test_the_timeout_is_for_the_whole_call(provider, book, protocol, reply):
    provider.reply = lambda body: reply
    url = provider.url if protocol == "openai" else provider.root
    model = ledger.Model("m", provider=protocol, base_url=url, timeout=0.5)
    before = set(threading.enumerate())
    assert len(ledger.run_suite(write_suite(1), model).unknown) == 1
    assert "Timeout" in next(book.records(kind="response")).body["error"]
    assert not provider.calls or provider.hung_up.wait(20)
    for thread in set(threading.enumerate()) - before:
        thread.join(20)
        assert not thread.is_alive()
