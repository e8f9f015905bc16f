import threading
from pathlib import Path

import pytest
from model.expect import expect
from stand_in import CAP_USED_UP, DROP, WANTS_THE_OTHER_CAP, Trickle, error, thinking_unseen
from support import cli, codes, outcomes, start, write_suite

import ledger


@pytest.fixture(params=["openai", "anthropic"])
def job(request, provider, book):
    url = provider.url if request.param == "openai" else provider.root
    provider.reply = lambda body: "4" if body["messages"][-1]["content"] != "q1" else "5"
    yield write_suite(), ledger.Model("m", provider=request.param, base_url=url)
    assert ledger.verify(book).ok and not codes(ledger.recompute_scores(book), "error")


@pytest.mark.scale
def test_submit_then_collect_and_never_twice(job, provider, book):
    provider.batch_status = "in_progress"
    report = ledger.submit(*job)
    assert (report.ok, report.sent, report.batch) == (True, 3, "batch0")
    with pytest.raises(ledger.LedgerError, match="already submitted"):
        ledger.submit(*job, resend_unknown=True)
    assert ledger.run_suite(*job, resend_unknown=True).sent == 0 and ledger.collect().exit_code == 3
    provider.batch_status = "completed"
    assert cli("collect").returncode == 0 and ledger.collect().state == "finished"
    verdicts = {
        record.body["item"]: record.body["outcome"] for record in book.records(kind="verdict")
    }
    assert verdicts == {"q0": "correct", "q1": "wrong", "q2": "correct"}
    assert ledger.submit(*job).sent == 0 and len(provider.calls) == 3


@pytest.mark.scale
def test_a_kill_between_sending_and_recording(job, provider):
    made, release = threading.Event(), threading.Event()
    provider.after_batch_is_made = lambda: made.set() or (release.wait(60) and None)
    suite, model = job
    with start(
        "submit", suite, "--model", "m", "--provider", model.provider, "--base-url", model.base_url
    ) as process:
        assert made.wait(60)
        process.kill()
    release.set()
    provider.make_batch(
        [(f"other{n}", provider.calls[0]) for n in range(3)], model.provider == "anthropic"
    )
    for resend in (False, True):
        with pytest.raises(ledger.LedgerError, match="ledger collect"):
            ledger.submit(*job, resend_unknown=resend)
    assert ledger.collect().state == "finished" and len(provider.batches) == 2


def test_a_batch_that_never_arrived_is_sent_again_only_on_request(job, provider):
    provider.after_batch_is_made = lambda: provider.batches.clear() or DROP
    assert ledger.submit(*job).exit_code == 3
    provider.after_batch_is_made = lambda: None
    assert "lists no such batch" in ledger.collect().problems[0].message
    with pytest.raises(ledger.LedgerError):
        ledger.submit(*job)
    assert ledger.submit(*job, resend_unknown=True).sent == 3 and ledger.collect().ok


def test_a_refused_batch_can_be_submitted_again(job, provider):
    provider.after_batch_is_made = lambda: error(400, "too many")
    assert len(ledger.submit(*job).failed) == 3
    provider.after_batch_is_made = lambda: None
    assert ledger.submit(*job).sent == 3


def test_failed_and_absent_results(job, provider):
    replies = {"q0": "4", "q1": error(400, "temperature is deprecated for this model"), "q2": DROP}
    provider.reply = lambda body: replies[body["messages"][-1]["content"]]
    ledger.submit(*job)
    report = ledger.collect()
    assert ([one.item for one in report.failed], [one.item for one in report.unknown]) == (
        ["q1"],
        ["q2"],
    )
    provider.reply = lambda body: "4"
    assert ledger.submit(*job).sent == 1 and "temperature" not in provider.calls[-1]
    assert ledger.collect().answered == 2


def test_an_expired_batch_keeps_what_it_finished(provider, book):
    provider.reply = lambda body: "4" if body["messages"][-1]["content"] == "q0" else DROP
    provider.batch_status = "expired"
    ledger.submit(write_suite(), ledger.Model("m", base_url=provider.url))
    report = ledger.collect()
    assert (report.answered, len(report.failed), report.unknown) == (1, 2, [])


def test_a_batch_that_the_provider_has_lost_can_be_given_up_but_not_closed_over(job, provider):
    ledger.submit(*job)
    with pytest.raises(ledger.LedgerError, match="Collect it first"):
        ledger.run_suite(*job, close=True)
    provider.batches.clear()
    assert "--resend-unknown" in ledger.collect().problems[0].message
    assert ledger.submit(*job, resend_unknown=True).sent == 3 and ledger.collect().ok


PRICES = {"m": {"input": 0, "output": 1e6}}


def on_openai(provider, size):
    provider.reply = lambda body: "4"
    return write_suite(size), ledger.Model("m", base_url=provider.url)


def sizes(provider):
    return [batch["size"] for batch in reversed(provider.batches)]


def until_finished(job):
    for _ in range(12):
        ledger.submit(*job)
        if (report := ledger.collect()).state == "finished":
            return report
    raise AssertionError(report)


def test_refused_settings_are_learned_from_one_call_before_the_batch(provider, book):
    def reply(body):
        if "max_tokens" in body:
            return WANTS_THE_OTHER_CAP
        name = next((name for name in ("temperature", "logprobs") if name in body), None)
        return error(400, f"Unsupported parameter: '{name}'") if name else "4"

    job, provider.reply = on_openai(provider, 6), reply
    assert outcomes(until_finished(job)) == {"correct": 6} and sizes(provider) == [5]
    assert provider.asked() == ["q0"] * 4 + ["q1", "q2", "q3", "q4", "q5"]


def test_no_batch_follows_a_first_call_that_failed_until_the_command_is_repeated(provider, book):
    job = on_openai(provider, 6)
    provider.reply = lambda body: error(400, "Invalid value for 'reasoning_effort'")
    assert "batch-not-accepted" in codes(ledger.submit(*job), "unchecked") and not provider.batches
    assert ledger.submit(*job).ok and sizes(provider) == [6]


def test_a_batch_that_the_queue_refuses_is_halved(provider, book):
    job, provider.queue_limit = on_openai(provider, 9), 2
    ledger.submit(*job)
    assert "at most 4 calls" in ledger.collect().problems[0].advice
    assert outcomes(until_finished(job)) == {"correct": 9} and len(provider.calls) == 9
    assert sizes(provider) == [8, 4, 2, 2, 2, 2]
    cost = ledger.Results(book).resources(prices=PRICES).resources[0].cost
    assert cost.value == 5 + 8 * 2.5


def test_the_next_batch_keeps_to_the_queues_stated_tokens(provider, book):
    job, provider.queue_limit = on_openai(provider, 21), 3
    provider.queue_tokens = ledger.submit(*job, dry_run=True).estimated_input_tokens // 6
    for _ in range(2):
        ledger.submit(*job)
        ledger.collect()
    assert sizes(provider) == [20, 3]


def test_a_batch_that_is_refused_at_once_for_its_size_is_halved(job, provider):
    provider.after_batch_is_made = lambda: error(413, "request_too_large")
    ledger.submit(*job)
    provider.after_batch_is_made = lambda: None
    assert ledger.submit(*job).sent == 1


@pytest.mark.parametrize("close", [False, True])
def test_results_that_have_expired_can_be_given_up_but_only_on_request(job, provider, close):
    ledger.submit(*job)
    with pytest.raises(ledger.LedgerError, match="already submitted"):
        ledger.submit(*job, resend_unknown=True)
    provider.archived, provider.instead_of_file = True, {"out": error(404, "No such File object")}
    assert "have expired" in ledger.collect().problems[0].message
    with pytest.raises(ledger.LedgerError, match="already submitted"):
        ledger.submit(*job)
    if close:
        assert ledger.run_suite(*job, close=True).state == "finished" and len(provider.calls) == 3
    else:
        assert ledger.submit(*job, resend_unknown=True).sent == 3


def test_replies_are_kept_though_the_file_of_errors_is_gone(provider, book):
    job, provider.instead_of_file = on_openai(provider, 3), {"err": error(404, "No such File")}
    provider.reply = lambda body: [CAP_USED_UP, "4", "4"][len(provider.calls) - 1]
    ledger.submit(*job)
    report = ledger.collect()
    assert (report.answered, [one.item for one in report.unknown]) == (2, ["q0"])


@pytest.mark.parametrize(
    "instead", [Trickle(), (200, b"<html>", {}), error(500, "oops")], ids=range(3)
)
def test_a_download_that_fails_loses_nothing(job, provider, instead):
    ledger.submit(*job)
    provider.instead_of_file = {"out": instead}
    assert "batch-not-collected" in codes(ledger.collect(timeout=0.5))
    provider.instead_of_file = {}
    assert ledger.collect().state == "finished"


def test_an_upload_that_never_ends_sent_no_batch(provider, book):
    provider.instead_of_file = {"in": Trickle()}
    report = ledger.submit(write_suite(), ledger.Model("m", base_url=provider.url, timeout=0.5))
    assert (len(report.failed), report.in_batch, provider.batches) == (3, 0, [])


def test_what_expired_unrun_is_free_and_a_used_up_cap_is_not_sent_again(job, provider, book):
    replies = iter(["4", DROP, CAP_USED_UP, "4"])
    provider.reply, provider.batch_status = lambda body: next(replies), "expired"
    assert outcomes(until_finished(job)) == {"correct": 2, "truncated": 1}
    cost = ledger.Results(book).resources(prices=PRICES).resources[0].cost
    assert (cost.at_least, cost.unknown_calls) == (5, 1)


def test_batch_prices_hold_in_a_dry_run_under_a_cap_and_afterwards(provider, book):
    job, prices = on_openai(provider, 4), {"m": PRICES["m"] | {"batch_factor": 0.25}}
    assert ledger.submit(*job, dry_run=True, prices=PRICES).estimated_cost == 40
    assert ledger.submit(*job, dry_run=True, prices=prices).estimated_cost == 20
    assert ledger.submit(*job, max_cost=9, prices=PRICES).exit_code == 3 and not provider.calls
    Path("p.toml").write_text("[m]\ninput = 0\noutput = 1e6")
    command = ["submit", job[0], "--model", "m", "--base-url", provider.url, "--prices", "p.toml"]
    expect([*command, "--max-cost", "25"], "cost-cap", 0, "20 of the cap of 25")
    ledger.collect()
    assert "call-cap" in codes(ledger.submit(*job, max_calls=1), "warning")
    ledger.collect()
    ledger.run_suite(*job)
    used = ledger.Results(book).resources(prices=prices).resources[0]
    assert (used.batched_calls, used.batch_factor, used.cost.value) == (3, 0.25, 3 * 1.25 + 5)


def test_a_first_call_that_surprises_keeps_the_batch_within_the_cap(provider, book):
    job = on_openai(provider, 20)
    provider.reply = lambda body: thinking_unseen(155)
    assert "over-estimate" in codes(ledger.submit(*job, max_cost=500, prices=PRICES))
    assert not provider.batches
    assert 0 < ledger.submit(*job, max_cost=500, prices=PRICES).in_batch <= 500 / 80
