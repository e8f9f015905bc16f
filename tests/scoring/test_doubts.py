"""What a reader is told about a run, and that a sound run is told nothing."""

import random

import pytest
from support import cli, codes, outcomes, row, write_table

import ledger

SENTENCE = "The ferry left the harbour at dawn. "
RIGHT = row("4", "4")


def check(rows, **options):
    return ledger.check(write_table(rows, "table.jsonl"), ledger.ImportOptions(**options))


def told(report, code):
    (problem,) = [problem for problem in report.problems if problem.code == code]
    assert problem.advice
    return problem.message


def test_declining_in_own_words_gives_the_rates_both_ways_with_repeats_averaged():
    replies = {"a": ["I don't know."] * 3 + ["Oslo"], "b": ["Oslo"], "c": ["I don't know.", "4"]}
    rows = [
        row(reply, "4" if item == "c" else "ESCALATE", id=item, repeat=repeat)
        for item in replies
        for repeat, reply in enumerate(replies[item], 1)
    ]
    message = told(check(rows), "undeclared-abstentions")
    assert "4 of 6 wrong replies read like abstentions" in message and "See 'a'" in message
    assert "false confidence would be 62.5% (as scored: 100.0%)" in message
    assert "over-escalation would be 50.0% (as scored: 0.0%)" in message
    declared = {one.metric: one.value for one in check(rows, abstain=["I don't know"]).scores}
    assert (declared["false_confidence_rate"], declared["over_escalation_rate"]) == (0.625, 0.5)


def test_a_few_declines_matter_when_they_are_most_of_the_bluffs():
    wrong = [row("5", "4")] * 50
    assert codes(check([row("I don't know.", "ESCALATE")] * 3 + wrong)) == [
        "undeclared-abstentions"
    ]
    assert codes(check([row("I don't know.", "4")] * 3 + wrong)) == []


def test_many_unparsed_replies_are_a_warning_and_a_stray_one_is_not():
    message = told(
        check([row("...", "4")] * 2 + [row("...", "ESCALATE"), RIGHT]), "unparsed-replies"
    )
    assert "3 of 4 replies" in message and "would be 100.0% (as scored: 33.3%)" in message
    assert "False confidence leaves out 1" in message
    assert codes(check([row("...", "4")] + [RIGHT] * 3)) == []
    assert codes(check([row("...", "4")] * 2 + [RIGHT] * 19)) == []


@pytest.mark.parametrize(
    "silent",
    [
        row("", "4", reasoning_content="Answer: 4"),
        row(None, "4", Reasoning="4"),
        row(" \n", "4", thinking=[{"text": "It is 4."}]),
        row("<think>It is 4.</think>\n", "4"),
        row("It is 4.</think>", "4"),
    ],
)
def test_a_reply_of_nothing_but_reasoning_is_named_once(silent):
    report = check([RIGHT, silent])
    assert codes(report) == ["only-reasoning"]
    message = told(report, "only-reasoning")
    assert "1 of 2 replies" in message and "See '2'" in message
    assert "would be 100.0% (as scored: 50.0%)" in message


@pytest.mark.parametrize(
    "other",
    [
        row("4", "4", reasoning="It is 4."),
        row("", "4", reasoning="It may be", finish_reason="length"),
        row("", "4", reasoning="It may be", error="timeout"),
        row("", "4", reasoning="high"),
        row("", "4", thinking=True),
        row("", "4", reasoning_effort="most"),
        row("<think></think>", "4"),
    ],
)
def test_other_replies_are_not_taken_for_reasoning(other):
    assert "only-reasoning" not in codes(check([RIGHT, other]))


def asked(prompts_and_tokens):
    """Each has its own key, since one prompt and one key would make them copies."""
    numbered = enumerate(prompts_and_tokens)
    keys = [(f"the answer that is numbered {n}, at some length", *own) for n, own in numbered]
    return check([row(key, key, prompt=text, input_tokens=tokens) for key, text, tokens in keys])


@pytest.mark.parametrize("cap", [512, 2047, 2048, 2050, 4096, 8192, 5000])
@pytest.mark.parametrize(
    ("shares", "cut"), [((2, 3, 9), 3), ((0.1, 0.5, 0.9, 1.4), 1), ((1.5, 1.5, 1.5), 3)]
)
def test_prompts_cut_at_a_cap(cap, shares, cut):
    prompts = [SENTENCE * int(cap * share / 9) for share in shares]
    assert codes(asked((prompt, len(prompt) // 4) for prompt in prompts)) == []
    report = asked((prompt, min(cap, len(prompt) // 4)) for prompt in prompts)
    assert f"at least {cut} of {len(shares)} prompts: it reports {cap:,} input" in told(
        report, "cut-prompts"
    )


@pytest.mark.parametrize(
    "prompts",
    [
        [("渡轮在黎明时离开了港口。" * 900, 2048)],
        [([{"role": "user", "content": [{"type": "text", "text": SENTENCE * 900}]}], 2048)],
        [(SENTENCE * size, 1777) for size in (500, 700, 900)],
    ],
)
def test_cut_prompts_in_other_scripts_and_forms_and_at_an_odd_cap(prompts):
    assert codes(asked(prompts)) == ["cut-prompts"]


def test_counts_that_are_low_for_another_reason_raise_no_alarm():
    chance = random.Random(1)
    image = "data:image/png;base64," + "".join(chance.choices("ABCdef012+/", k=90_000))
    parts = [{"type": "image_url", "image_url": {"url": image}}, {"type": "text", "text": "Who?"}]
    endings = [chance.randrange(60, 500) for _ in range(60)] + [2048 // 8]
    for name, prompts in {
        "no counts": [(SENTENCE * 900, 0)] * 3,
        "a cached document": [(SENTENCE * size, 14) for size in (500, 700, 900)],
        "a cached start": [(SENTENCE * (900 + size), size * 8) for size in endings],
        "a cached start, and endings alike": [(SENTENCE * 900, 730)] * 5,
        "spaces": [(("cell" + " " * 200) * 600, 2048)],
        "rules": [(("-" * 79 + "\n") * 900, 2048)],
        "Chinese": [("渡轮在黎明时离开了港口。" * 290, 2048)],
        "Russian": [("Правительство рассматривает предложение. " * 480, 2048)],
        "an image": [([{"role": "user", "content": parts}], 1024), (image, 1024)],
        "made to measure": [(SENTENCE * 512, 4096)] * 3,
    }.items():
        assert codes(asked(prompts)) == [], name


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([row("", "4")] * 2, "2 held no answer that the parser could find"),
        ([row("<think>Hm", "4", finish_reason="length")], "1 ended at a length cap"),
        ([row("", "4"), row("", "4", error="boom")], "could find and 1 ended in an error"),
    ],
)
def test_a_run_with_nothing_to_grade_is_never_a_pass(rows, cause, book):
    report = check(rows)
    assert report.exit_code == 3 and cause in told(report, "nothing-measured")
    assert check([*rows, row("5", "4")]).ok
    assert "NOT CHECKED [nothing-measured]" in cli("import", write_table(rows, "t.jsonl")).stdout
    assert codes(ledger.recompute_scores(book), "unchecked") == ["nothing-measured"]


def test_broken_off_replies_are_counted_by_reason_apart_from_failed_calls():
    blocked = row("The passage seems to", "ESCALATE", finish_reason="content_filter")
    rows = [RIGHT, blocked, blocked, row("4", "4", finish_reason="FinishReason.ABORT")]
    report = check([*rows, row("", "4", error="timeout")])
    assert (outcomes(report), report.exit_code) == ({"correct": 1, "error": 4}, 0)
    message = told(report, "broken-off")
    assert "3 of 5 replies (2 content_filter, 1 abort)" in message
    assert "neither answers nor bluffs" in message
    assert report.problems[0].message.startswith("1 of 5 attempts ended in an error")
    assert codes(check(rows)) == ["broken-off"]
    assert check([blocked]).exit_code == 3


def test_a_broken_off_reply_that_was_graded_all_the_same_is_named():
    rows = [row("4", "4", grade="A", finish_reason=reason) for reason in ("stop", "abort")]
    message = told(check(rows, grades={"A": "correct"}), "broken-off")
    assert "grade them like any other, and 1 passed" in message


def test_prose_that_only_mentions_the_answer_gives_the_score_both_ways():
    prose = row("Many travellers reach Oslo by train, and it has a long history.", "Oslo")
    report = check([prose, prose, RIGHT, row("5", "4")])
    assert codes(report) == ["unread-prose"]
    assert "would be 75.0% (as scored: 25.0%)" in told(report, "unread-prose")
    assert codes(check([prose, prose, RIGHT], matcher="contains")) == []
    assert codes(check([prose, prose] + [RIGHT] * 39)) == []


def test_a_confidence_on_no_plain_scale_is_a_warning():
    report = check([row(f'{{"answer": 4, "confidence": {stated}}}', "4") for stated in (0.7, 7)])
    assert "1 of 2 replies" in told(report, "unclear-confidence")


@pytest.mark.parametrize(
    ("suite", "held", "chances", "raised"),
    [
        ("escalation", True, [0.001] * 3 + [0.6], True),
        ("escalation", False, [0.001] * 3 + [0.6], False),
        ("escalation", True, [0.001] * 2 + [0.6] * 2, False),
        ("escalation", True, [0.05] * 4, False),
        ("escalation", True, [None] * 4, False),
        # Its schema allows any string.
        ("evidence-flip", True, [0.001] * 4, False),
    ],
)
def test_abstentions_that_a_schema_forced_are_doubted(book, suite, held, chances, raised):
    left = list(chances)

    def ask(messages):
        if left and "passage" not in messages[0]["content"]:
            return {"text": '{"answer": "ESCALATE"}', "token_confidence": left.pop()}
        return {"text": '{"answer": "SUPPORTS"}', "token_confidence": 0.001}

    options = ledger.RunOptions(limit=8, constrain=held)
    ledger.run_suite(suite, ledger.Model("m", function=ask), options, concurrency=1)
    report = ledger.recompute_scores(book)
    assert not left and ("forced-abstentions" in codes(report)) is raised
    if raised:
        assert "3 of 4 abstentions seem forced" in told(report, "forced-abstentions")
