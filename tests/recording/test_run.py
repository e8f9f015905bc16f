"""Running a suite through the real SDKs, against a loopback server that counts requests."""

import json
import random
import signal
import socket
import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from stand_in import DROP, error
from support import cli, cli_json, codes, fits_a_terminal, outcomes, snapshot, start, write_suite

import ledger

SECRET = "FAKE-KEY-123"
PRICES = {"m": {"input": 0, "output": 1e6}}


@pytest.fixture(params=["openai", "anthropic"])
def model(request, provider):
    url = provider.url if request.param == "openai" else provider.root
    return ledger.Model("m", provider=request.param, base_url=url, timeout=30)


@pytest.fixture
def run(model, book):
    write_suite()

    def once(options=None, **how):
        return ledger.run_suite("suite.toml", model, options, **{"concurrency": 1, **how})

    yield once
    assert ledger.verify(book).ok and not codes(ledger.recompute_scores(book), "error")


def on(item, *replies):
    """Give `item` these replies in turn, and 4 to everything else."""
    waiting = list(replies)
    return lambda body: (
        waiting.pop(0) if waiting and body["messages"][-1]["content"] == item else "4"
    )


def test_from_nothing_to_a_signed_result_and_the_same_command_sends_nothing(provider):
    command = [
        "run",
        "escalation",
        "--model",
        "m",
        "--base-url",
        provider.url,
        "--limit",
        "8",
        "--repeats",
        "2",
    ]
    assert "Sent 16 calls" in fits_a_terminal(*command)
    before = snapshot("evals.ledger/records")
    code, output = cli_json(*command)
    assert (code, output["state"], output["sent"], len(provider.calls)) == (0, "finished", 0, 16)
    assert snapshot("evals.ledger/records") == before and ledger.recompute_scores().ok
    assert len({one["slice"] for one in output["scores"]}) == 5


def test_what_is_sent_and_what_is_recorded(run, provider, book, model):
    provider.reply = lambda body: '{"answer": 4}'
    assert run(ledger.RunOptions(constrain=True, settings={"top_p": 0.5, "temperature": None})).ok
    sent = provider.calls[0]
    assert (sent["top_p"], sent["max_tokens"], "temperature" in sent) == (0.5, 20, False)
    assert "HIDDEN" not in json.dumps(provider.calls) and "additionalProperties" in json.dumps(sent)
    body, response = (next(book.records(kind=kind)).body for kind in ("run", "response"))
    assert (
        body["suite"]["sha256"] == ledger.check_suite("suite.toml").sha256
        and body["settings"]["constrained"]
    )
    assert (response["input_tokens"], response["output_tokens"]) == (10, 5) and response[
        "seconds"
    ] > 0
    assert response["model"].startswith("m") and response["finish_reason"] in ("stop", "end_turn")
    assert ("logprobs" in response) == (model.provider == "openai")


def test_the_prompt_is_sealed_before_its_call_leaves(run, provider, book):
    seen = []
    provider.reply = lambda body: (
        seen.append([r.body["item"] for r in book.records(kind="prompt") if r.sealed][-1]) or "4"
    )
    assert run().ok and seen == provider.asked() == ["q0", "q1", "q2"]


def test_other_options_or_a_changed_suite_make_another_run(run, provider):
    first = run().run
    assert run(ledger.RunOptions(label="again")).run != first == run(concurrency=2).run
    write_suite(4)
    assert run().run != first and len(provider.calls) == 3 + 3 + 4


def test_only_the_failed_call_is_sent_again(run, provider):
    provider.reply = on("q2", error(500, "oops"))
    first = run()
    assert (first.exit_code, first.state, [one.item for one in first.failed]) == (3, "open", ["q2"])
    second = run()
    assert second.ok and provider.asked() == ["q0", "q1", "q2", "q2"] and second.runs[0].calls == 4


@pytest.mark.parametrize(
    "reply",
    [DROP, error(504, "gateway timeout"), (200, b"<html>", {}), (200, {}, {})],
    ids=range(4),
)
def test_a_call_whose_outcome_is_unknown_is_sent_again_only_on_request(run, provider, reply):
    provider.reply = on("q1", reply)
    for report in (run(), run()):
        assert (report.exit_code, [one.item for one in report.unknown]) == (3, ["q1"])
    assert len(provider.calls) == 3
    assert run(resend_unknown=True).ok and provider.asked()[3:] == ["q1"]


def test_a_timeout_is_unknown_and_closing_counts_it_as_an_error(provider, book):
    release = threading.Event()
    provider.reply = lambda body: release.wait(20) and "4"
    arguments = (write_suite(1), ledger.Model("m", base_url=provider.url, timeout=0.2))
    assert len(ledger.run_suite(*arguments).unknown) == 1
    release.set()
    assert (
        outcomes(ledger.run_suite(*arguments, close=True)) == {"error": 1}
        and len(provider.calls) <= 1
    )
    assert [one.category for one in ledger.Results(book).failures().failures] == ["timeout"]


def test_a_rate_limit_is_waited_out_and_recorded(run, provider, book):
    provider.reply = on(
        "q1", error(429, "slow down", retry_after="0.3"), error(503, "busy", retry_after=0)
    )
    assert codes(run()) == ["retried-calls"] and provider.asked() == ["q0", "q1", "q1", "q1", "q2"]
    errors = [
        record.body["error"][:8]
        for record in book.records(kind="response")
        if record.body.get("error")
    ]
    assert errors == ["HTTP 429", "HTTP 503"]


@pytest.mark.parametrize(
    "refusal",
    [
        error(429, "insufficient_quota"),
        error(400, "Your credit balance is too low"),
        error(401, "bad key"),
        error(429, "later", retry_after=3600),
    ],
    ids=range(4),
)
def test_a_spend_limit_or_a_bad_key_stops_the_run_resumably(run, provider, refusal):
    provider.reply = on("q1", refusal)
    assert "provider-refused" in codes(run()) and len(provider.calls) == 2
    assert run().ok and provider.asked()[2:] == ["q2", "q1"]


def test_a_server_that_is_down_leaves_nothing_unknown(book):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        model = ledger.Model("m", base_url=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")
        report = ledger.run_suite(write_suite(), model, concurrency=1)
    assert (report.unknown, len(report.failed), report.unsent) == ([], 1, 2)


def test_a_refused_setting_is_recorded_and_never_dropped_silently(run, provider, book):
    refusal = error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
    provider.reply = lambda body: refusal if "temperature" in body else "4"
    run(max_calls=2)
    assert "settings-changed" in codes(run()) and len(provider.calls) == 4
    assert next(book.records(kind="run")).body["settings"]["temperature"] == 0
    assert "temperature" not in list(book.records(kind="prompt"))[-1].body["settings"]
    provider.reply = lambda body: "4"
    run(ledger.RunOptions(label="accepts it"))
    assert "settings-differ" in codes(ledger.Results(book).compare())


def test_caps_stop_the_run_resumably_and_a_dry_run_sends_nothing(run, provider, book):
    before = snapshot(book.path / "records")
    dry = run(dry_run=True, prices=PRICES)
    assert (dry.unsent, dry.estimated_cost, provider.calls) == (3, 60, []) and snapshot(
        book.path / "records"
    ) == before
    assert "call-cap" in codes(run(max_calls=1, concurrency=4)) and len(provider.calls) == 1
    assert (
        "cost-cap" in codes(run(max_cost=24, prices=PRICES, concurrency=4))
        and len(provider.calls) == 2
    )
    assert run(dry_run=True).unsent == 1
    assert run(max_cost=20, prices=PRICES).ok
    with pytest.raises(ledger.LedgerError, match="needs --prices"):
        run(max_cost=1)


def test_a_dry_run_needs_no_key_and_makes_no_ledger():
    assert "200 of 200 planned" in fits_a_terminal("run", "escalation", "--model", "m", "--dry-run")
    assert list(Path().iterdir()) == []


def test_concurrency_is_bounded(provider, book):
    together, active, most = threading.Barrier(3, timeout=20), [], []

    def reply(body):
        active.append(1)
        most.append(len(active))
        together.wait()
        active.pop()
        return "4"

    provider.reply = reply
    assert ledger.run_suite(
        write_suite(9), ledger.Model("m", base_url=provider.url), concurrency=3
    ).ok
    assert max(most) == 3


def test_no_credential_reaches_the_ledger(run, provider, book, model, monkeypatch):
    monkeypatch.setenv(f"{model.provider.upper()}_API_KEY", SECRET)
    provider.reply = on("q0", error(500, f"{SECRET} broke it"), f"You sent {SECRET}")
    run()
    assert run().ok and SECRET in str(provider.headers[0])
    assert not any(SECRET.lower().encode() in data.lower() for data in snapshot(book.path).values())


@pytest.mark.parametrize(
    "message", [{"content": None}, {"content": ""}, {"content": [{"type": "text", "text": ""}]}]
)
def test_an_empty_reply_is_a_reply(provider, book, message):
    provider.reply = lambda body: (
        200,
        {
            "choices": [{"message": message, "finish_reason": "length"}],
            "usage": {"prompt_tokens": "?"},
        },
        {},
    )
    assert outcomes(ledger.run_suite(write_suite(1), ledger.Model("m", base_url=provider.url))) == {
        "truncated": 1
    }


def test_a_python_function_as_the_model(book):
    Path("mine.py").write_text(
        "def ask(messages, temperature):\n    return {'text': '4', 'output_tokens': 1}\n"
    )
    code, output = cli_json("run", write_suite(), "--model", "python:mine:ask")
    assert (code, output["sent"], output["scores"][0]["value"]) == (0, 3, 1)
    assert "max_tokens=20" in output["problems"][0]["message"]
    report = ledger.run_suite("suite.toml", ledger.Model("broken", function=lambda messages: 1 / 0))
    assert len(report.failed) == 3 and "ZeroDivisionError" in report.problems[0].message


@pytest.fixture
def held(provider, book):
    """A process whose two calls are under way, and an event that lets them finish."""
    arrived, release = threading.Semaphore(0), threading.Event()
    provider.reply = lambda body: arrived.release() or (release.wait(60) and "4")
    command = [
        "run",
        write_suite(5),
        "--model",
        "m",
        "--base-url",
        provider.url,
        "--concurrency",
        "2",
    ]
    with start(*command) as process:
        assert arrived.acquire(timeout=60) and arrived.acquire(timeout=60)
        yield process, release, command
        release.set()
        process.kill()


def test_two_processes_cannot_work_on_one_run(held, provider):
    done = cli(*held[2])
    assert done.returncode == 2 and "Another process" in done.stderr and len(provider.calls) == 2


@pytest.mark.posix
def test_ctrl_c_records_the_calls_under_way(held, provider):
    process, release, command = held
    process.send_signal(signal.SIGINT)
    time.sleep(0.5)
    release.set()
    assert "2 of 5 attempts answered" in process.communicate()[0] and process.returncode == 3
    assert cli(*command).returncode == 0 and len(provider.calls) == 5


def test_a_kill_leaves_the_calls_under_way_unknown(held, provider):
    process, release, command = held
    process.kill()
    process.wait()
    release.set()
    code, output = cli_json(*command)
    assert (code, [one["item"] for one in output["unknown"]], len(provider.calls)) == (
        3,
        ["q0", "q1"],
        5,
    )


@pytest.mark.posix
@pytest.mark.scale
def test_fifty_kills_send_no_item_twice_and_lose_no_recorded_reply(provider, book):
    rng, arrived, killed = random.Random(0), [], threading.Event()

    def reply(body):
        # Each process gets one reply and then waits, so that the items last for fifty kills.
        arrived.append(body)
        if len(arrived) > 1:
            killed.wait(60)
        return "4"

    provider.reply = reply
    command = [
        "run",
        write_suite(200),
        "--model",
        "m",
        "--base-url",
        provider.url,
        "--concurrency",
        "2",
    ]
    recorded = set()
    for _ in range(50):
        arrived.clear()
        killed.clear()
        calls, deadline = rng.choice([1, 1, 1, 3]), time.monotonic() + 60
        with start(*command) as process:
            while len(arrived) < calls and time.monotonic() < deadline:
                time.sleep(0.001)
            time.sleep(rng.uniform(0, 0.03))
            process.kill()
        killed.set()
        time.sleep(0.1)
        assert process.returncode == -signal.SIGKILL
        now = {record.id for record in book.records(kind="response") if record.sealed}
        assert now >= recorded
        recorded = now
    _, output = cli_json(*command)
    unknown = {one["item"] for one in output["unknown"]}
    print(
        len(provider.calls), "requests,", output["answered"], "answered,", len(unknown), "unknown"
    )
    assert max(Counter(provider.asked()).values()) == 1 and len(recorded) > 5
    assert {record.body["item"] for record in book.records(kind="verdict")} ^ unknown == {
        f"q{n}" for n in range(200)
    }
    assert {record.id for record in book.records(kind="response")} >= recorded and ledger.verify(
        book
    ).ok
    assert cli(*command, "--resend-unknown").returncode == 0 and ledger.recompute_scores(book).ok


def test_calls_that_always_fail_do_not_keep_the_rest_from_being_sent(provider, book):
    provider.reply = lambda body: (
        "4" if int(body["messages"][-1]["content"][1:]) % 2 else error(400, "no")
    )
    job = (write_suite(30), ledger.Model("m", base_url=provider.url))
    ledger.run_suite(*job, max_calls=24, concurrency=1)
    report = ledger.run_suite(*job, concurrency=1)
    assert (report.answered, report.unsent, len(report.failed)) == (15, 0, 15)


def test_the_environment_and_the_spelling_of_a_number_do_not_change_the_run(book, monkeypatch):
    model = ledger.Model("gpt-4.1-mini", function=lambda messages, **_: {"text": "4", "usage": {}})
    assert ledger.run_suite(write_suite(), model).ok
    monkeypatch.setenv("MODEL_KEY", model.name)
    assert (
        ledger.run_suite("suite.toml", model, ledger.RunOptions(settings={"temperature": 0.0})).sent
        == 0
    )


def test_only_the_setting_that_an_error_names_is_dropped(run, provider):
    quoted = (
        422,
        {
            "detail": [
                {"msg": "not permitted", "loc": ["body", "seed"], "input": {"temperature": 0}}
            ]
        },
        {},
    )
    provider.reply = lambda body: quoted if "seed" in body else "4"
    assert (
        run(ledger.RunOptions(settings={"seed": 1})).ok and provider.calls[-1]["temperature"] == 0
    )
