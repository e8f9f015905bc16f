"""What a replay decides without a model: which files it reads, and what it makes of the logits."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import ITEMS, codes, record_run

import ledger
from ledger._model.bodies import Response
from ledger._sharing.replay import sample
from ledger._sharing.replay.exchange import Exchange
from ledger._sharing.replay.files import model_files
from ledger._sharing.replay.judge import (
    Step,
    Trace,
    allowing_for_quantising,
    judge_reply,
    judge_sample,
)
from ledger._sharing.replay.settings import Decoding
from ledger._sharing.replay.steering import steers

HEAVY = {"torch", "transformers", "llguidance", "huggingface_hub"}


@pytest.mark.parametrize(
    "arguments", [["--help"], ["spot-check", "--help"], ["spot-check", "--nonce=n"]]
)
def test_nothing_heavy_loads_without_weights(filled, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "ledger", *arguments]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "click" in loaded and HEAVY.isdisjoint(loaded)


def test_the_plain_install_names_the_extra(filled, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ledger.LedgerError, match=r"eval-ledger\[weights\]"):
        ledger.spot_check(filled, nonce="n", weights="any")


def test_one_replay_is_of_one_model(filled, monkeypatch):
    monkeypatch.setattr(sample, "require_extra", lambda: None)
    record_run(filled, ITEMS, "abc", model="another")
    with pytest.raises(ledger.LedgerError, match="several models"):
        ledger.spot_check(filled, nonce="n", weights="any")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"pytorch_model.bin": {}}, "safetensors"),
        (
            {"model.safetensors.index.json": {"weight_map": {"a": "a.bin"}}, "a.bin": {}},
            "safetensors",
        ),
        (
            {"model.safetensors.index.json": {"weight_map": {"a": "../a.safetensors"}}},
            "safetensors",
        ),
        ({"config.json": {"transformers_weights": "a.bin"}}, "transformers_weights"),
        (
            {"config.json": {"text_config": {"attn_implementation": "a/kernel"}}},
            "attn_implementation",
        ),
        ({"config.json": []}, "not a JSON object"),
        ({"adapter_config.json": {}}, "adapter"),
    ],
)
def test_only_plain_safetensors_are_read(files, cause):
    Path("a.safetensors").touch()
    Path("model").mkdir()
    for name, content in ({"config.json": {}, "tokenizer.json": {}} | files).items():
        Path("model", name).write_text(json.dumps(content))
    with pytest.raises(ledger.LedgerError, match=cause):
        model_files("model")


def reply(*leads, drift=None):
    recorded = None if drift is None else -1 - drift
    return Trace([Step(at, "a", "b", lead, recorded, (-1.0,)) for at, lead in enumerate(leads)], 0)


def fits_of(run):
    return {judge_reply(trace).fit for trace in allowing_for_quantising(run)}


@pytest.mark.parametrize("drift", [None, 0.03])
def test_a_few_edits_are_not_taken_for_quantising(drift):
    honest = [reply(-0.5, -0.4, -0.2, 0.04, drift=drift)] * 54
    assert fits_of(honest) == {"fits"} and judge_sample(honest).fit == "fits"
    assert fits_of(honest + [reply(2.0), reply(0.4)] * 3) == {"fits", "departs"}


@pytest.mark.parametrize("drift", [None, 0.14])
def test_a_run_that_is_a_little_off_throughout_neither_passes_nor_fails(drift):
    coarse = [reply(-0.5, -0.4, -0.2, 0.5, drift=drift)] * 30 + [reply(1.8)]
    assert fits_of(coarse) == {"unknown"}
    assert "departs" in fits_of([*coarse, reply(6.0)])
    assert "departs" in fits_of(coarse + [reply(3.0)] * 20)


@pytest.mark.parametrize(("recorded", "fit"), [(0.0, "unknown"), (float("nan"), "departs")])
def test_probabilities_that_say_nothing_do_not_fit(recorded, fit):
    steps = [Step(at, "a", "b", -1, recorded, (-1.0,)) for at in range(8)]
    assert judge_reply(Trace(steps, 0)).fit == fit


@pytest.mark.parametrize(
    ("answer", "asked", "others", "is_steered"),
    [
        ({"enum": ["Lyon", "qzx", "ESCALATE"]}, "Where? Or ESCALATE.", set(), True),
        ({"anyOf": [{"const": "Lyon"}, {"const": "qzx"}]}, "Where?", {"nice"}, True),
        ({"pattern": "^(Lyon|qzx)$"}, "Where?", set(), True),
        ({"enum": ["Lyon", "Nice"]}, "Lyon or Nice?", set(), False),
        ({"enum": ["Lyon", "Nice"]}, "Where?", {"nice"}, False),
        ({"type": "string"}, "Where?", set(), False),
    ],
)
def test_a_schema_that_hands_over_the_key(answer, asked, others, is_steered):
    decoding = Decoding(0, schema={"properties": {"answer": answer}})
    exchange = Exchange(asked, Response('{"answer": "Lyon"}'), decoding)
    assert steers(exchange, {"lyon"}, [(exchange, others)]) == is_steered


def saved(checkpoint, result="passed"):
    replay = {"result": result, "weights": "w", "sha256": "0" * 64, "precision": "float32"}
    replay |= {"checkpoint": checkpoint, "runs": ["1"], "models": ["m"], "nonce": "n"}
    Path("replay.json").write_text(json.dumps(replay | {"replies": 3, "drawn": 3}))
    return ["replay.json"]


def test_a_saved_replay_counts_only_for_its_own_ledger(filled):
    checkpoint, key = (
        ledger.spot_check(filled, nonce="n").checkpoint,
        str(filled._signing_key().verifier),
    )
    ledger.bundle("evals.zip")
    assert ledger.replicate("evals.zip", key=key, replays=saved(checkpoint)).ok
    report = ledger.replicate("evals.zip", key=key, replays=saved(checkpoint, "not-confirmed"))
    assert codes(report, "unchecked") == ["replay-not-passed"]
    with pytest.raises(ledger.LedgerError, match="another ledger"):
        ledger.replicate(
            "evals.zip", key=key, replays=saved(checkpoint.replace("\n16\n", "\n15\n"))
        )
