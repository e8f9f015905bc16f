"""Comparing runs, and rescoring them."""

import pytest
from support import (
    ITEMS,
    ROOT,
    cli,
    codes,
    fits_a_terminal,
    imported,
    read_records,
    recompute,
    record_run,
    rewrite,
    row,
    snapshot,
    write_table,
)

import ledger
from ledger._analysis import alike, compare


def answers(model, replies, **columns):
    return [row(reply, "1", id=n, model=model, **columns) for n, reply in enumerate(replies)]


def test_the_paired_difference_and_the_items_that_flipped(book):
    results = imported(
        book, answers("a", "1" * 20 + "2" * 20) + answers("b", "2" + "1" * 31 + "2" * 8)
    )
    (pair,) = results.compare().comparisons
    found = pair.differences[0]
    assert (found.metric, found.value, found.n, found.up, found.down) == (
        "task_score",
        11 / 40,
        40,
        12,
        1,
    )
    assert found.p == pytest.approx(28 / 8192) and found.p_adjusted == pytest.approx(2 * found.p)
    assert (
        found.separated
        and 0 < found.low < found.value < found.high
        and 0.2 < found.detectable < 0.3
    )
    assert [(flip.item, flip.first, flip.second) for flip in pair.flips[:1]] == [
        ("0", ["correct"], ["wrong"])
    ]
    assert "They differ in task score" in fits_a_terminal("compare", "a", "b")


def test_replies_cut_by_a_cap_are_parse_flips_and_not_changed_answers(book):
    whole = answers("m", ["Answer: 1"] * 195 + ["Answer: 2"] * 5)
    cut = [
        one | {"response": "Answ", "finish_reason": "length"} if one["id"] % 49 == 0 else one
        for one in whole
    ]
    imported(book, whole, "first.csv")
    report = imported(book, cut, "second.csv").compare()
    for found in (*report.comparisons, *report.agreements):
        assert (found.parse_flips, found.changed_answers, found.error_flips) == (5, 0, 0)
    (agreement,) = report.agreements
    assert (agreement.agreement.k, agreement.agreement.n, agreement.answer_agreement.value) == (
        195,
        200,
        1,
    )
    assert "0 changed answers, 5 parse flips" in fits_a_terminal("compare")


def test_no_order_is_claimed_from_agreements_whose_intervals_overlap(book):
    rows = []
    for model, same in zip("abcd", (199, 195, 195, 194), strict=True):
        rows += answers(model, "2" * 200, repeat=1) + answers(
            model, "2" * same + "3" * (200 - same), repeat=2
        )
    found = imported(book, rows).compare().agreements
    assert [one.agreement.k for one in found] == [199, 195, 195, 194]
    assert [len(one.not_separated_from) for one in found] == [3] * 4 and found[
        3
    ].changed_answers == 6


def test_an_id_with_other_content_is_not_paired(book):
    other = answers("b", "1111")
    other[3]["prompt"] = "Another question"
    report = imported(book, answers("a", "11112") + other).compare()
    assert report.comparisons[0].paired_items == 3 and codes(report) == [
        "prompts-differ",
        "items-differ",
    ]


def without_ids(model, replies, order=range(12)):
    return [row(replies[at], "1", prompt=f"Question {at}?", model=model) for at in order]


@pytest.mark.parametrize("ids", [False, True])
def test_rows_without_ids_pair_by_content_in_any_order(book, ids):
    first = without_ids("a", "111111111000")
    imported(book, [own | {"id": own["prompt"][9:]} for own in first] if ids else first, "a.csv")
    results = imported(book, without_ids("b", "000000111000", range(10, -1, -1)), "b.jsonl")
    report = results.compare()
    (pair,) = report.comparisons
    assert (pair.paired_items, pair.differences[0].down, pair.differences[0].up) == (11, 6, 0)
    assert codes(report) == ["items-differ"] and "1 row in only one" in report.problems[0].message
    # Their intervals overlap, so only the paired test can tell them apart.
    (ranking,) = ledger.check(["a.csv", "b.jsonl"]).rankings
    assert [floor.not_separated_from for floor in ranking.floors["task_score"]] == [[], []]
    assert not ranking.same_items


def test_a_repeated_or_unstated_question_without_an_id_is_not_paired(book):
    rows = without_ids("a", "111", [0, 1, 2, 2]) + without_ids("b", "000", [2, 1, 0])
    rows += [row("7", "7", prompt="", model=model) for model in "ab"]
    report = imported(book, rows).compare()
    assert report.comparisons[0].paired_items == 2
    assert "4 rows whose question is repeated or not stated" in report.problems[0].message


def test_as_many_rows_are_not_the_same_items():
    rows = without_ids("a", "1111", [0, 1, 2]) + without_ids("b", "1111", [1, 2, 3])
    assert not ledger.check(write_table(rows)).rankings[0].same_items


def test_row_numbers_never_pair(book):
    report = imported(book, [row(m, "a", model=m) for m in "aabb"]).compare()
    found = report.comparisons[0].differences[0]
    assert (report.exit_code, codes(report), found.n, found.p, found.value) == (
        3,
        ["not-paired"],
        0,
        None,
        -1,
    )


def test_differing_settings_and_rules_raise_warnings(book):
    record_run(book, ITEMS, "abc", settings={"temperature": 0})
    record_run(book, ITEMS, "abc", model="n", matcher="exact")
    report = ledger.Results(book).compare()
    assert codes(report) == ["settings-differ", "rules-differ"]
    assert "temperature is 0 against its default" in report.problems[0].message


def test_one_run_without_repeats_or_an_unknown_run(filled):
    assert (cli("compare").returncode, cli("compare", "m", "nobody").returncode) == (3, 2)


@pytest.mark.parametrize(
    "command",
    [
        ["compare"],
        ["failures"],
        ["resources"],
        ["calibration"],
        ["rescore", "--errors", "wrong"],
        ["policy", "fit", "--target", "0.1"],
    ],
)
def test_nothing_is_analysed_in_a_ledger_that_fails(filled, command):
    records = read_records(filled)
    records[10]["body"]["outcome"] = "correct"
    rewrite(filled, records)
    text = fits_a_terminal(*command, "--key", filled.verifier_key, status=1)
    assert text.startswith("FAILED") and "FAILED [verdict-mismatch]" in text


@pytest.fixture
def wordy(book):
    rows = answers("terse", "1112") + answers("wordy", ["It is 1"] * 3 + ["So 1."])
    return imported(book, rows, parser="whole")


def test_rescoring_shows_what_changes_and_writes_nothing(book, wordy):
    before = snapshot(book.path)
    report = wordy.rescore(parser="last-number")
    assert [one.changes for one in report.rescored] == [{}, {"wrong -> correct": 4}]
    (order,) = [one for one in report.orders if one.metric == "task_score"]
    assert (order.before, order.after, order.survives) == (
        [["terse"], ["wordy"]],
        [["wordy"], ["terse"]],
        False,
    )
    assert "CHANGES from terse > wordy to wordy > terse" in " ".join(
        fits_a_terminal("rescore", "--parser", "last-number").split()
    )
    assert snapshot(book.path) == before


def task_scores(book):
    return [
        (one.model, one.value, one.status, bool(one.superseded_by))
        for one in recompute(book).scores
        if one.metric == "task_score"
    ]


def test_a_correction_counts_and_the_original_stays_beside_it(book, wordy):
    assert cli("rescore", "wordy", "--parser", "last-number", "--append").returncode == 2
    wordy.rescore("wordy", parser="last-number", append_reason="replies are prose")
    assert task_scores(book)[1:] == [("wordy", 0, "match", True), ("wordy", 1, "match", False)]
    assert "replies are prose" in " ".join(fits_a_terminal("recompute-scores").split())
    assert (
        wordy.failures("wordy").failures == []
        and wordy.compare().comparisons[0].changed_answers == 1
    )
    assert (
        wordy.rescore("wordy", parser="last-number", append_reason="again").rescored[0].correction
        is None
    )
    wordy.rescore("wordy", parser="whole", append_reason="on second thoughts")
    assert [(value, old) for _, value, _, old in task_scores(book)[1:]] == [
        (0, True),
        (1, True),
        (0, False),
    ]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda body: body["scores"][0].update(value=0.9), "score-mismatch"),
        (lambda body: body["scorer"]["parser"].update(name="whole"), "count-mismatch"),
        (lambda body: body.update(supersedes=1), "bad-correction"),
        (lambda body: body.update(reason=" "), "bad-correction"),
    ],
)
def test_a_correction_is_recomputed_too(book, wordy, change, code):
    wordy.rescore("wordy", parser="last-number", append_reason="why")
    records = read_records(book)
    change(records[-1]["body"])
    rewrite(book, records)
    assert code in codes(recompute(book), "error")


def test_the_error_rule(book):
    results = imported(book, [row("1", "1"), row("", "1", error="down")])
    (found,) = results.rescore(errors="wrong").rescored
    assert (found.before["task_score"].value, found.after["task_score"].value) == (1, 0.5)


def test_an_inspect_run_can_be_rescored_by_our_rules(book):
    ledger.import_logs(book, ROOT / "audits/inspect-smollm2/logs/many-scorers.eval")
    ledger.Results(book, jobs=2).rescore(parser="auto", append_reason="our own rules")
    report = recompute(book)
    assert report.ok and report.rankings[0].standings[0].false_confidence_rate.n > 0


def test_many_small_gains_and_a_few_large_losses_name_no_winner(book):
    rows = []
    for repeat in range(1, 6):
        rows += answers("a", "2" * 20 + "1" * 5, repeat=repeat)
        rows += answers("b", ("1" if repeat == 1 else "2") * 20 + "2" * 5, repeat=repeat)
    report = imported(book, rows).compare()
    found = report.comparisons[0].differences[0]
    assert (found.up, found.down) == (20, 5) and found.p_adjusted < 0.05 and found.value < 0
    assert not found.separated and codes(report) == ["test-and-means-differ"]
    assert "They differ" not in fits_a_terminal("compare")


def test_nor_does_a_lead_on_the_paired_items_that_the_rates_reverse(book):
    failing = answers("b", "1" * 10 + "2" * 40)
    for one in failing[20:]:
        one.update(response="", error="down")
    report = imported(book, answers("a", "2" * 20 + "1" * 30) + failing).compare()
    found = report.comparisons[0].differences[0]
    assert (found.first.value, found.second.value, found.value) == (0.6, 0.5, 0.5)
    assert not found.separated and "test-and-means-differ" in codes(report)
    assert found.second.left_out == 30 and "30 attempts left out" in fits_a_terminal("compare")


def test_many_runs_meet_only_the_best_and_the_rest_are_counted(book, monkeypatch):
    monkeypatch.setattr(compare, "_EVERY_PAIR_UP_TO", 4)
    monkeypatch.setattr(compare, "_SMALL_BOARD", 3)
    right = {"a": 2, "b": 5, "best": 20, "c": 9, "d": 18}
    rows = [own for model, k in right.items() for own in answers(model, "1" * k + "2" * (20 - k))]
    results = imported(book, rows + answers("easy", "111"), task="t")
    thinned, every = results.compare(), results.compare("t")
    assert [pair.models for pair in thinned.comparisons] == [
        *[(model, "best") for model in "ab"],
        *[("best", model) for model in ("c", "d", "easy")],
    ]
    assert (thinned.pairs_left_out, every.pairs_left_out, len(every.comparisons)) == (10, 0, 15)
    assert thinned.not_checked[0].startswith("10 other pairs")
    whole = {pair.runs: pair.differences[0] for pair in every.comparisons}
    for pair in thinned.comparisons:
        found, within_all = pair.differences[0], whole[pair.runs]
        assert found.p == within_all.p and found.p_adjusted >= within_all.p_adjusted
    assert thinned.comparisons[0].differences[0].separated


def test_runs_on_other_items_are_not_held_against_each_other_to_be_grouped(book, monkeypatch):
    held, likeness = [], alike.likeness
    monkeypatch.setattr(alike, "likeness", lambda *own: held.append(own) or likeness(*own))
    rows = [row("1", "1", id=1, model=n, prompt=f"Q{n % 5}?") for n in range(6)]
    boards = imported(book, rows).leaderboard().boards
    assert ([len(board.rows) for board in boards], len(held)) == ([2, 1, 1, 1, 1], 1)
