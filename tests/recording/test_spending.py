"""What calls cost, however a server counts them, and the cap on that."""

import csv
import shutil
from pathlib import Path

import freeze
import pytest
from stand_in import CAP_USED_UP, DROP, WANTS_THE_OTHER_CAP, completion, error, thinking_unseen
from support import codes, outcomes, write_suite

import ledger
from ledger._recording.endpoints.usage import read_usage
from ledger._report.analyses import resource_lines

# An output token costs 1, so that a call of the suite is estimated at 20.
PRICES = {"m": {"input": 0, "output": 1e6}, "j": {"input": 0, "output": 1e6}}
COUNTS = ("input_tokens", "output_tokens", "reasoning_tokens", "cached_tokens")
COUNTS += ("cache_write_tokens", "cost")


@pytest.fixture
def run(provider, book):
    def once(size=12, toml="", settings=None, **how):
        model = ledger.Model("m", base_url=provider.url)
        options = ledger.RunOptions(settings=settings or {})
        how = {"concurrency": 1, "prices": PRICES, **how}
        return ledger.run_suite(write_suite(size, toml), model, options, **how)

    return once


def spent(book, prices=PRICES):
    return ledger.Results(book).resources(prices=prices).resources[-1]


def usage(given=100, made=50, **more):
    return {"prompt_tokens": given, "completion_tokens": made, **more}


THOUGHT = {"completion_tokens_details": {"reasoning_tokens": 30}}
ANTHROPIC_CACHE = {"cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}
USAGES = {
    "openai": (
        usage(total_tokens=150, prompt_tokens_details={"cached_tokens": 60}, **THOUGHT),
        (100, 50, 30, 60),
    ),
    "gemini": (usage(total_tokens=400), (100, 300, 250)),
    "gemini, all thought": ({"prompt_tokens": 100, "total_tokens": 400}, (100, 300)),
    "xai": (
        usage(total_tokens=180, cost_in_usd_ticks=5 * 10**9, **THOUGHT),
        (100, 80, 30, None, None, 0.5),
    ),
    "outside, no total": (usage(made=2, **THOUGHT), (100, 32, 30)),
    "deepseek": (
        usage(prompt_cache_hit_tokens=80, prompt_cache_miss_tokens=20),
        (100, 50, None, 80),
    ),
    "anthropic": (
        {"input_tokens": 10, "output_tokens": 50, "output_tokens_details": {"thinking_tokens": 7}}
        | ANTHROPIC_CACHE,
        (100, 50, 7, 60, 30),
    ),
    "gateway, cache inside": (usage(total_tokens=150, **ANTHROPIC_CACHE), (100, 50, None, 60, 30)),
    "gateway, cache outside": (usage(total_tokens=240, **ANTHROPIC_CACHE), (190, 50, None, 60, 30)),
    "openrouter": (
        usage(cost=2, cost_details={"upstream_inference_cost": 2}),
        (100, 50, None, None, None, 2),
    ),
    "openrouter, own key": (
        usage(cost=1, is_byok=True, cost_details={"upstream_inference_cost": 20}),
        (100, 50, None, None, None, 21),
    ),
    "floats and nulls": (usage(100.0, 50.0, prompt_tokens_details=None, cost=None), (100, 50)),
    "zeros": (usage(0, 0, total_tokens=0), ()),
    "nonsense": (usage(True, -1, total_tokens=float("nan")), ()),
    "null": (None, ()),
}


@pytest.mark.parametrize(("stated", "counts"), USAGES.values(), ids=USAGES)
def test_every_way_to_count_gives_totals_that_include_their_parts(stated, counts):
    read = read_usage(stated)
    assert tuple(read[name] for name in COUNTS) == (*counts, *[None] * (6 - len(counts)))


SURPRISES = {
    "thinking in the total": lambda cost: thinking_unseen(cost - 5),
    "cap ignored": lambda cost: completion(usage(10, cost)),
    "dearer than the prices": lambda cost: completion(usage(10, 5, cost=cost)),
    "only a total": lambda cost: completion({"total_tokens": cost + 11}),
    "long and uncounted": lambda cost: completion(None, "4  " * cost),
    "a paid error": lambda cost: (500, {"error": "broke", "usage": usage(10, cost)}, {}),
}


@pytest.mark.parametrize("reply", SURPRISES.values(), ids=SURPRISES)
def test_no_call_leaves_after_a_surprise_unless_any_reply_would_fit(run, provider, reply):
    # Each is dearer than the last, so that no estimate from those before would hold.
    provider.reply = lambda body: reply(80 * 3 ** len(provider.calls))
    report = run(max_cost=2000, concurrency=2)
    assert {"cost-cap", "over-estimate"} <= set(codes(report)) and len(provider.calls) == 2


def test_a_resumed_run_knows_what_its_calls_cost_and_a_wide_cap_needs_no_resuming(
    run, provider, book
):
    provider.reply = lambda body: thinking_unseen(155)
    assert run(max_cost=1000).sent == 1
    assert run(dry_run=True).estimated_cost > 11 * 160
    again = run(max_cost=1000, concurrency=4)
    assert 3 < again.sent <= 1000 / 160 and "over-estimate" not in codes(again)
    wide = run(size=13, max_cost=200_000, concurrency=4)
    assert (wide.state, codes(wide)) == ("finished", ["over-estimate"])
    used = spent(book)
    assert (used.output_tokens.value, used.reasoning_tokens) == (13 * 160, 13 * 155)
    assert used.cost.value == 13 * 160


def test_more_input_than_estimated_is_allowed_for_from_then_on(run, provider):
    provider.reply = lambda body: completion(usage(300, 5))
    report = run(max_cost=1000, prices={"m": {"input": 1e6, "output": 0}})
    assert "cost-cap" in codes(report) and 1 < report.sent <= 3


def test_a_finished_run_says_what_surprised_it_and_what_it_could_not_count(run, provider):
    provider.reply = lambda body: thinking_unseen(155)
    assert "A call cost 160" in run(1, max_cost=30).problems[0].message
    provider.reply = lambda body: completion(None)
    assert codes(run(2, max_cost=40)) == ["uncounted-calls"]


@pytest.mark.parametrize("reply", [completion(None), DROP, CAP_USED_UP], ids=range(3))
def test_a_call_of_unknown_cost_counts_as_a_full_one(run, provider, book, reply):
    provider.reply = lambda body: reply
    assert "cost-cap" in codes(run(max_cost=50)) and len(provider.calls) == 2
    run(close=True)
    assert spent(book).cost.unknown_calls == 2


def test_a_judges_surprise_stops_the_run_and_is_remembered(run, provider):
    provider.reply = lambda body: (
        completion(usage(10, 500), "GRADE: C") if body["model"] == "j" else "4"
    )
    judge = '[judge]\nmodel = "j"\nrole = "grade"\nsettings = { max_tokens = 20 }'
    assert "over-estimate" in codes(run(toml=judge, max_cost=600))
    assert [call["model"] for call in provider.calls].count("j") == 1
    assert run(toml=judge, max_cost=600).sent == 0


def test_a_later_judges_surprise_stops_it_and_is_remembered(run, provider, book):
    provider.reply = lambda body: "four"
    run(size=3)
    provider.reply = lambda body: completion(usage(10, 500), "GRADE: C")
    model = ledger.Model("j", base_url=provider.url)
    judge = ledger.Judge(
        model, settings={"max_tokens": 20}, max_cost=600, prices=PRICES, concurrency=1
    )
    first, second = (ledger.Results(book).rescore(judge=judge) for _ in range(2))
    assert (first.sent, second.sent) == (1, 0) and "over-estimate" in codes(first)


def test_a_cap_that_was_used_up_is_a_truncated_reply_and_is_not_bought_again(run, provider):
    provider.reply = lambda body: CAP_USED_UP if len(provider.calls) == 1 else "4"
    run(size=2)
    assert outcomes(run(size=2)) == {"correct": 1, "truncated": 1} and len(provider.calls) == 2


@pytest.mark.parametrize(
    "settings",
    [{"max_completion_tokens": 500}, {"extra_body": {"max_completion_tokens": 500.0}}],
    ids=range(2),
)
def test_the_users_cap_displaces_the_suites(run, provider, book, settings):
    provider.reply = lambda body: WANTS_THE_OTHER_CAP if "max_tokens" in body else "4"
    assert run(2, settings=settings, dry_run=True).estimated_cost == 1000
    assert codes(run(2, settings=settings)) == []
    sent = [
        {k: v for k, v in call.items() if "max" in k or "extra" in k} for call in provider.calls
    ]
    assert sent == [{"max_completion_tokens": 500}] * 2
    assert "max_tokens" not in next(book.records(kind="run")).body["settings"]


def test_anthropic_gets_the_cap_under_its_one_name(provider):
    model = ledger.Model("m", provider="anthropic", base_url=provider.root)
    options = ledger.RunOptions(settings={"max_completion_tokens": 500})
    assert ledger.run_suite(write_suite(1), model, options).state == "finished"
    assert [name for name in provider.calls[0] if "max" in name] == ["max_tokens"]
    assert provider.calls[0]["max_tokens"] == 500


def test_a_refused_cap_changes_its_name_and_is_never_left_out(run, provider):
    def reply(body):
        (name,) = [name for name in body if name in refused] or [None]
        return error(400, f"Unrecognized request argument supplied: {name}") if name else "4"

    provider.reply, refused = reply, {"max_completion_tokens"}
    assert run(1, settings={"max_completion_tokens": 500}).state == "finished"
    assert provider.calls[-1]["max_tokens"] == 500
    refused.add("max_tokens")
    assert "provider-refused" in codes(run(2))
    assert all(call.keys() & refused for call in provider.calls)


@pytest.mark.parametrize("settings", [{"max_tokens": -1}, {"max_tokens": "20"}, {"n": 4}])
def test_settings_that_leave_a_call_without_a_worst_case_are_refused(run, provider, settings):
    with pytest.raises(ledger.LedgerError, match=r"whole number above 0|cannot be given"):
        run(settings=settings, max_cost=100)
    assert provider.calls == []


def test_a_run_begun_with_both_caps_resumes_under_the_users(monkeypatch):
    """An earlier release made it, with `max_completion_tokens` set beside the suite's cap."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "begun_with_two_caps", "copy"))
    monkeypatch.setenv("LEDGER_PRIVATE_KEY", freeze.publisher_pem())
    sent = []
    model = ledger.Model("m", function=lambda messages, **settings: sent.append(settings) or "4")
    options = ledger.RunOptions(settings={"max_completion_tokens": 500})
    report = ledger.run_suite("suite.toml", model, options)
    assert (report.run, report.state, codes(report)) == ("1", "finished", ["settings-changed"])
    assert sent == [{"temperature": 0, "max_completion_tokens": 500}]


def test_cached_tokens_have_their_price_and_an_export_costs_the_same(run, provider, book):
    details = {"cached_tokens": 60, "cache_write_tokens": 30}
    provider.reply = lambda body: completion(usage(prompt_tokens_details=details, **THOUGHT))
    run(size=2)
    plain = {"input": 10e6, "output": 100e6}
    prices = {"m": plain | {"cached_input": 1e6, "cache_write": 20e6}}
    assert spent(book, {"m": plain}).cost.value == 2 * (1000 + 5000)
    assert spent(book, prices).cost.value == 2 * (100 + 60 + 600 + 5000)
    lines = resource_lines(ledger.Results(book).resources())
    assert "60 reasoning tokens, 120 input tokens read from a cache" in " ".join(lines)
    ledger.export("out.csv")
    row = next(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    assert [row[name] for name in COUNTS] == ["100", "50", "30", "60", "30", ""]
    ledger.import_logs(other := ledger.Ledger.init("other.ledger"), "out.csv")
    assert spent(other, prices).cost == spent(book, prices).cost


def test_a_function_may_count_in_floats_and_name_the_parts(book):
    reply = {"text": "4", "input_tokens": 10.0, "output_tokens": 7.0, "reasoning_tokens": 6.0}
    ledger.run_suite(write_suite(1), ledger.Model("m", function=lambda messages, **_: reply))
    assert (spent(book).cost.value, spent(book).reasoning_tokens) == (7, 6)
