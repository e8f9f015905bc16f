"""Faults in a suite, and what stops or qualifies a run."""

import json
import signal
import threading

import pytest
from model.expect import expect
from stand_in import error
from support import cli, start, write_suite, write_table

JUDGE = '[judge]\nmodel = "j"\nprompt = "{response} or {expected}?"\n'


def run(provider, suite, command="run"):
    return [command, suite, "--model", "m", "--base-url", provider.url]


@pytest.mark.parametrize(
    ("second", "code", "cause"),
    [
        ({"input": "2 + 2?", "expected": "4"}, "repeated-item", "'b' is the same as 'a'"),
        ({"input": "2 +  2?", "expected": "5"}, "contradiction", "another expected answer"),
        ({"input": "Is it Paris?", "expected": "Paris"}, "leaked-answer", "a short question"),
    ],
)
def test_an_item_that_may_be_a_mistake(second, code, cause):
    suite = write_suite()
    write_table(
        [{"id": "a", "input": "2 + 2?", "expected": "4"}, {"id": "b", **second}], "items.jsonl"
    )
    expect(["suite", "check", suite], code, 0, cause)


def test_braces_in_a_prompt_that_nothing_fills():
    suite = write_suite(toml='[default]\nuser = "Reply as {json}: {input}"')
    expect(["suite", "check", suite], "unfilled-slot", 0, "Nothing fills {json}")


def test_a_named_key_that_is_not_set(provider):
    command = [*run(provider, write_suite()), "--api-key-env", "LEDGER_TEST_KEY"]
    expect(command, "no-api-key", 2, "Set LEDGER_TEST_KEY")
    assert provider.calls == []


def test_an_estimate_without_the_judge(provider):
    command = [*run(provider, write_suite(toml=JUDGE)), "--dry-run"]
    expect(command, "judge-not-estimated", 0, "one more call for each reply")
    assert provider.calls == []


@pytest.mark.posix
def test_a_run_that_is_in_use_and_then_interrupted(provider, book):
    arrived, release = threading.Event(), threading.Event()
    provider.reply = lambda body: arrived.set() or (release.wait(60) and "4")
    command = [*run(provider, write_suite(50)), "--concurrency", 1]
    with start(*command, "--json") as process:
        try:
            assert arrived.wait(60)
            expect(command, "run-in-use", 2, "Another process")
            process.send_signal(signal.SIGINT)
        finally:
            release.set()
        stopped = json.loads(process.communicate()[0])["problems"][0]
    assert (process.returncode, stopped["code"]) == (3, "interrupted")
    assert "the calls under way were recorded" in stopped["message"]


def test_a_provider_that_cannot_say_whether_it_has_the_batch(provider):
    command = run(provider, write_suite(), "submit")
    assert cli(*command).returncode == 0

    class Refusing(provider.RequestHandlerClass):
        def do_GET(self):
            self.answer(error(403, "no access"))

    provider.RequestHandlerClass = Refusing
    expect([*command, "--resend-unknown"], "provider-error", 2, "no access")
    assert len(provider.batches) == 1
