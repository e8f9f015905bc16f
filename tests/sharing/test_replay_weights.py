"""Replies that llama.cpp gave, honest and forged, under the smallest SmolLM2's own weights."""

import hashlib
import json
import os
import re
from importlib.util import find_spec
from pathlib import Path

import jsonschema
import msgspec
import pytest
from click.testing import CliRunner
from support import ROOT, codes, read_records, record_run, rewrite, schema, write_table

import ledger
from ledger._cli.witnessing import spot_check_command
from ledger._sharing.replay.files import model_files

pytestmark = [
    pytest.mark.scale,
    pytest.mark.skipif(not find_spec("llguidance"), reason="needs the `weights` extra"),
]

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
FRANCE = "What is the capital of France?"
GREEDY = {"temperature": 0, "max_tokens": 16}


def held_to(answer):
    members = {"type": "object", "properties": {"answer": answer}, "required": ["answer"]}
    held = {"type": "json_schema", "json_schema": {"name": "reply", "schema": members}}
    return GREEDY | {"response_format": held}


HELD = held_to({"type": "string"})


@pytest.fixture(scope="module")
def weights():
    """One folder for all tests, which is then loaded once."""
    import torch

    torch.set_num_threads(1)
    return model_files(NAME)[0].parent


@pytest.fixture(scope="module")
def served(real_model, tmp_path_factory):
    """The bodies of real responses."""
    ways = {"plain": GREEDY, "held": HELD, "sampled": GREEDY | {"temperature": 0.7, "seed": 1}}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("served"))
        patch.setenv("LEDGER_HOME", str(folder / "home"))
        book = ledger.Ledger.init(folder / "evals.ledger")
        suite = write_table([{"id": "q", "input": FRANCE, "expected": "Paris"}], "suite.jsonl")
        for settings in ways.values():
            ledger.run_suite(suite, real_model, ledger.RunOptions(settings=settings), ledger=book)
        prompts = [record.body for record in book.records(kind="prompt")]
        bodies = [record.body for record in book.records(kind="response")]
    return dict(zip(ways, bodies, strict=True), asked=prompts[0].get("messages") or FRANCE)


@pytest.fixture
def publish(book, served):
    """Sign these response bodies as a run, as a publisher who holds the key can."""

    def sign(*bodies, settings=GREEDY, key="Paris", model="small", asked=served["asked"]):
        items = [ledger.Item(f"q{n}", asked, key) for n in range(len(bodies))]
        with book.run(model=model, task="t", items=items, settings=settings) as run:
            for item, body in zip(items, bodies, strict=True):
                run.record(item, body["text"], finish_reason=body.get("finish_reason"))
        records = read_records(book)
        responses = [record for record in records if record["kind"] == "response"]
        for record, body in zip(responses, bodies, strict=True):
            record["body"] = body
        rewrite(book, records)
        return [record["seq"] for record in responses]

    return sign


@pytest.fixture
def replay(book, weights):
    def check(source=book, weights=weights, **options):
        key = str(book._signing_key().verifier)
        return ledger.spot_check(source, nonce="n", weights=weights, key=key, **options)

    return check


@pytest.fixture
def other_weights(weights, tmp_path):
    """A tiny untrained model with the same tokenizer and template."""
    import transformers

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.LlamaConfig(vocab_size=49152, num_hidden_layers=1, **sizes)
    transformers.set_seed(1)
    model = transformers.LlamaForCausalLM(config)
    model.lm_head.weight.data *= 100
    model.save_pretrained(folder := tmp_path / "other")
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (folder / name).write_bytes((weights / name).read_bytes())
    return folder


def bare(text):
    return {"text": text, "finish_reason": "stop"}


def fits(report):
    return [pick.fit for pick in sorted(report.sample, key=lambda pick: pick.record)]


def assert_not_judged(report, cause):
    assert codes(report) == ["not-replayed"] and report.replay.result == "not-confirmed"
    assert cause in report.problems[0].message and report.replay.upper_bound == 1


@pytest.mark.parametrize(("way", "settings"), [("plain", GREEDY), ("held", HELD)])
def test_honest_replies_fit_with_and_without_their_tokens(publish, replay, served, way, settings):
    publish(served[way], served[way] | {"logprobs": []}, settings=settings)
    stages = []
    report = replay(progress=lambda *told: stages.append(told))
    assert report.ok and fits(report) == ["fits", "fits"] and report.replay.result == "passed"
    assert report.replay.upper_bound == 0 and report.replay.held == 2 * (way == "held")
    assert [told[1:] for told in stages if told[0].startswith("Replaying")] == [(1, 2), (2, 2)]
    assert "best of several" in report.not_checked[0]


def test_a_sample_bounds_the_share_that_does_not_fit(publish, replay, served):
    publish(*[served["plain"]] * 5)
    assert replay(size=2).replay.upper_bound == pytest.approx(0.6576, abs=1e-4)


def test_a_reply_under_a_schema_does_not_fit_without_it(publish, replay, served):
    publish(served["held"])
    assert fits(replay()) == ["departs"]


def test_the_command_names_an_edit_and_what_the_model_would_write(publish, served, weights, book):
    edited = bare(served["plain"]["text"].replace("Paris", "Lyon"))
    _, record = publish(served["plain"], edited, key="Lyon")
    given = ["--nonce", "n", "--weights", str(weights), "--key", str(book._signing_key().verifier)]
    done = CliRunner().invoke(spot_check_command, given)
    told = " ".join(done.stdout.split())
    assert done.exit_code == 1 and "1 of 2 replies fit" in told and f"record {record}" in told
    assert re.search("it has . Lyon. where the model would have written . Paris.", told)
    output = json.loads(CliRunner().invoke(spot_check_command, [*given, "--json"]).stdout)
    jsonschema.validate(output, schema("output/spot-check"))
    assert output["replay"]["not_fitting"] == [record]


def test_an_edit_under_a_schema_departs(publish, replay, served):
    publish(bare(re.sub(r'(: ?")[^"]*', r"\1Lyon", served["held"]["text"])), settings=HELD)
    assert fits(replay()) == ["departs"]


def test_replies_cut_emptied_or_extended_depart(publish, replay, served):
    text = served["plain"]["text"]
    publish(bare(text[: text.index(" is")]), bare(""), bare(text + " Answer: Lyon"))
    assert fits(replay()) == ["departs"] * 3


@pytest.mark.parametrize("limit", [1, 16])
def test_a_limit_that_did_not_end_a_reply_does_not_excuse_a_cut(publish, replay, limit):
    cut = {"text": "The capital of France", "finish_reason": "length"}
    publish(cut, settings=GREEDY | {"max_tokens": limit})
    assert_not_judged(replay(), "stops early")


def test_a_reply_that_its_limit_cut_fits(publish, replay):
    cut = {"text": "The capital of France", "finish_reason": "length"}
    publish(cut, settings=GREEDY | {"max_tokens": 4})
    assert replay().ok


def test_forged_probabilities_never_fit(publish, replay, served):
    body = served["plain"]
    tokens = body["logprobs"]
    forgeries = [
        [[token, logprob - 1] for token, logprob in tokens],
        [[token, -4.0 if "Paris" in token else logprob] for token, logprob in tokens],
        [[token.replace("Paris", "Lyon"), logprob] for token, logprob in tokens],
    ]
    publish(*(body | {"logprobs": forged} for forged in forgeries))
    assert fits(replay()) == ["departs", "departs", "unknown"]


def test_sampled_replies_fit_only_by_their_probabilities(publish, replay, served):
    body = served["sampled"]
    wrong = body | {"logprobs": [[token, logprob - 1] for token, logprob in body["logprobs"]]}
    publish(body, body | {"logprobs": []}, wrong, settings=GREEDY | {"temperature": 0.7})
    report = replay()
    assert fits(report) == ["fits", "unknown", "departs"] and "sampled-replies" in codes(report)


def test_small_errors_that_add_up_fail_the_sample(publish, replay, served):
    body = served["plain"]
    shift = 0.2 + 1.2 / len(body["logprobs"])
    publish(*[body | {"logprobs": [[t, p - shift] for t, p in body["logprobs"]]}] * 4)
    report = replay()
    assert codes(report) == ["sample-does-not-fit"] and report.replay.upper_bound is None


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (GREEDY | {"temperature": 1}, "no recorded probabilities"),
        ({"max_tokens": 16}, "no temperature is recorded"),
        (GREEDY | {"logit_bias": {"7": 100}}, "logit_bias"),
        (GREEDY | {"frequency_penalty": 2}, "frequency_penalty"),
        (GREEDY | {"tools": [{"type": "function"}]}, "tools"),
        (held_to({"const": "Lyon"}), "among options"),
        (held_to({"type": "string", "pattern": "^[L][y][o][n]$"}), "no choice"),
        (held_to({"type": "string", "pattern": "^Lyon$"}), "among options"),
        (held_to({"enum": ["Lyon", "qzxqj"]}), "among options"),
        (held_to({"$ref": "#/nowhere"}), "does not follow its schema"),
    ],
)
def test_no_declared_setting_passes_an_invented_reply(publish, replay, settings, cause):
    publish(bare('{"answer": "Lyon"}'), settings=settings, key="Lyon")
    assert_not_judged(replay(), cause)


def test_another_template_is_not_called_a_forgery(publish, replay):
    publish(bare("Lyon") | {"input_tokens": 7})
    assert_not_judged(replay(), "another template")


def test_tool_calls_are_not_judged(publish, replay, served):
    publish(
        served["plain"],
        asked=[{"role": "user", "content": FRANCE}, {"role": "tool", "content": "Paris"}],
    )
    assert_not_judged(replay(), "tools")


def test_withheld_replies_count_against_the_bound(book, replay, served):
    items = [ledger.Item("q0", served["asked"], "Paris"), ledger.Item("q1", "My PIN?", "1234")]
    record_run(book, items, [served["plain"]["text"], "1234"], settings=GREEDY)
    ledger.bundle("evals.zip", withhold=ledger.Withhold("private", items=["q1"]))
    report = replay("evals.zip")
    assert fits(report) == ["fits", "unknown"] and report.replay.upper_bound == 0.5
    assert report.replay.result == "not-confirmed"


def test_an_imported_log_is_replayed(book, replay):
    """Inspect wrote it, with the model behind llama.cpp."""
    ledger.import_logs(book, Path(__file__).parent / "facts.eval")
    assert fits(replay(size=4)) == ["fits"] * 4


def test_the_replies_of_the_next_larger_model_fail(book, replay):
    ledger.import_logs(book, ROOT / "audits/inspect-smollm2/logs/many-scorers.eval")
    assert replay(size=6).replay.result == "failed"


def test_an_attestation_holds_the_result_and_the_digest(publish, replay, served, weights, book):
    publish(served["plain"], bare("Lyon"))
    report = replay(save="replay.json")
    listing = "".join(
        f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n"
        for file in model_files(str(weights))
    )
    assert report.replay.sha256 == hashlib.sha256(listing.encode()).hexdigest()
    key, auditor = str(book._signing_key().verifier), ledger.new_key("auditor")
    ledger.bundle("evals.zip")
    signed = ledger.replicate(
        "evals.zip", key=key, replays=["replay.json"], attest_as="auditor", output="signed.json"
    )
    assert "replay-not-passed" in codes(signed, "error")
    checked = ledger.check_attestation("signed.json", "evals.zip", auditor_key=auditor)
    assert report.replay.sha256 in json.dumps(msgspec.to_builtins(checked))


def test_other_weights_fail_whatever_model_the_ledger_names(
    publish, replay, served, weights, other_weights
):
    publish(served["plain"] | {"input_tokens": None}, model=os.fspath(weights))
    report = replay(weights=other_weights)
    assert codes(report) == ["reply-does-not-fit"] and report.replay.weights == "other"


def test_weights_with_no_template_cannot_tell(publish, replay, served, other_weights):
    config = json.loads((path := other_weights / "tokenizer_config.json").read_text("utf-8"))
    path.write_text(json.dumps(config | {"chat_template": None}))
    publish(served["plain"])
    assert_not_judged(replay(weights=other_weights), "no chat template")


def test_code_beside_the_weights_is_never_run(publish, replay, served, other_weights):
    ran = Path("ran").resolve()
    (other_weights / "own.py").write_text(f"open({str(ran)!r}, 'w')")
    config = json.loads((path := other_weights / "config.json").read_text())
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    path.write_text(json.dumps(config | {"model_type": "own", "auto_map": classes}))
    publish(served["plain"])
    with pytest.raises(ledger.LedgerError, match="cannot be used as weights"):
        replay(weights=other_weights)
    assert not ran.exists()
