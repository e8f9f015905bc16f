"""A few items on a real model behind llama.cpp."""

import pytest
from support import outcomes, write_table

import ledger


@pytest.mark.scale
def test_a_few_items_and_a_real_error(real_model, book):
    options = ledger.RunOptions(limit=4, constrain=True, settings={"max_tokens": 64})
    report = ledger.run_suite("escalation", real_model, options, concurrency=1)
    assert report.state == "finished" and set(outcomes(report)) <= {
        "correct",
        "wrong",
        "abstained",
        "truncated",
    }
    assert all(
        one.body["logprobs"] and one.body["input_tokens"] for one in book.records(kind="response")
    )
    assert ledger.run_suite("escalation", real_model, options).sent == 0
    assert ledger.recompute_scores(book).ok
    too_long = write_table([{"id": "long", "input": "word " * 5000, "expected": "4"}], "long.jsonl")
    report = ledger.run_suite(too_long, real_model)
    assert len(report.failed) == 1 and "HTTP 400" in report.problems[0].message


@pytest.mark.scale
def test_narrate_checks_a_real_draft(real_model, filled):
    report = ledger.narrate(model=real_model, record=True)
    assert report.draft and (report.written_by == "model") == (not report.reasons)
    assert ledger.check_sentence(report.sentence, report.boxes) and ledger.run_audit().ok
