"""The library takes the numbers that researchers' code really has, and refuses ambiguous ones."""

import math
from decimal import Decimal
from fractions import Fraction

import pytest
from support import ITEMS, row, write_suite, write_table

import ledger

np, pd = pytest.importorskip("numpy"), pytest.importorskip("pandas")


class Tensor:
    """As much of a torch tensor as is used, without the seconds that importing torch takes."""

    def __init__(self, value, dtype="float32"):
        self._array, self.dtype = np.array(value, dtype), f"torch.{dtype}"

    def tolist(self):
        return self._array.tolist()


FIFTHS = [np.float32(0.8), np.float16(0.8), np.longdouble(0.8), np.array(0.8), Tensor(0.8)]
FIFTHS += [Tensor([0.8]), Decimal("0.8"), Fraction(4, 5)]
TWOS = [np.int64(2), np.uint8(2), 2.0, np.float32(2), Tensor(2, "int64"), Tensor([2.0])]
TWOS += [Decimal("2.0"), Fraction(2)]


def bodies(book, kind):
    return [record.body for record in book.records(kind=kind)]


def members(fifth, two):
    return {"confidence": fifth, "token_confidence": fifth, "cost": fifth, "input_tokens": two}


def test_record_takes_every_kind_of_number(book):
    items = [ledger.Item(str(n), "q", "a") for n in range(len(TWOS))]
    with book.run(model=np.str_("m"), task=np.str_("t"), items=items, repeats=2.0) as run:
        for n, (fifth, two) in enumerate(zip(FIFTHS, TWOS, strict=True)):
            run.record(np.int64(n), np.str_("a"), repeat=two, **members(fifth, two))
    assert bodies(book, "response") == [{"text": "a", **members(0.8, 2)}] * len(TWOS)
    assert {type(body["input_tokens"]) for body in bodies(book, "response")} == {int}


def test_a_missing_value_is_none(book):
    with book.run(model="m", task="t", items=ITEMS[:2]) as run:
        gaps = members(pd.NA, pd.NA) | {"seconds": pd.NaT, "grade": pd.NA, "judge_reply": pd.NA}
        run.record("sum", "42", error=pd.NA, finish_reason=math.nan, model=pd.NA, **gaps)
        run.record("city", math.nan, error="timed out")
    assert bodies(book, "response") == [{"text": "42"}, {"text": None, "error": "timed out"}]


def test_what_is_ambiguous_is_refused_and_the_run_goes_on(book):
    with book.run(model="m", task="t", items=ITEMS[:1]) as run:
        for name, value, said in [
            ("input_tokens", 2.5, "input_tokens must be a whole number"),
            ("input_tokens", True, "whole number, not True"),
            ("output_tokens", np.True_, "whole number, not True"),
            ("output_tokens", math.inf, "whole number"),
            ("output_tokens", np.float32("nan"), "Give None"),
            ("output_tokens", np.int8(-1), "output_tokens"),
            ("confidence", Decimal("NaN"), "Give None"),
            ("confidence", Decimal("sNaN"), "cannot be stored"),
            ("confidence", np.True_, "a number"),
            ("confidence", Tensor([0.2, 0.8]), "confidence"),
            ("cost", np.complex64(1), "complex"),
            ("seconds", np.timedelta64(5, "ns"), "timedelta"),
            ("repeat", 1.5, "plan"),
            ("repeat", True, "plan"),
            ("response", math.nan, "NaN"),
        ]:
            with pytest.raises(ledger.LedgerError, match=said):
                run.record("sum", **{"response": "42", name: value})
        run.record("sum", "42")
    assert ledger.recompute_scores(book).ok


def test_items_and_settings_from_a_data_frame(book):
    tags = {"level": np.int64(3), "hard": np.True_, "gap": pd.NA, "empty": math.nan}
    answers = [np.int64(7), np.float32(0.1), Fraction(1, 3), Decimal("1.50"), np.True_]
    items = [
        ledger.Item(np.int64(n), np.str_("q"), answer, shape=pd.NA, tags=tags, accepted=pd.NA)
        for n, answer in enumerate(answers)
    ]
    settings = {"top_p": np.float32(0.9), "stop": np.array(["a"]), "sample": np.False_}
    with book.run(model="m", task="t", items=items, settings=settings) as run:
        replies = zip(items, ["7", "0.1", "1/3", "1.5", "true"], strict=True)
        assert [run.record(*pair) for pair in replies] == ["correct"] * 5
    assert bodies(book, "run")[0]["settings"] == {"top_p": 0.9, "stop": ["a"], "sample": False}
    prompts = bodies(book, "prompt")
    assert [prompt["expected"] for prompt in prompts] == [7, 0.1, "1/3", "1.50", True]
    assert (prompts[0]["item"], prompts[0]["tags"]) == ("0", {"hard": "true", "level": "3"})
    for name, answer in [
        (2.5, 1),
        (True, 1),
        (pd.NA, 1),
        (1e17, 1),
        (1, pd.NA),
        (1, np.float32("nan")),
    ]:
        with pytest.raises(ledger.LedgerError):
            book.run(model="m", task="t", items=[ledger.Item(name, "q", answer)])


def test_a_function_may_return_them(book):
    def model(_, temperature):
        assert type(temperature) is float
        given = {
            "logprobs": [(np.str_("4"), Tensor(-0.5))],
            "output_tokens": 2.5,
            "reasoning": pd.NA,
        }
        return {"text": np.str_("4"), **members(Tensor([0.8]), 2.0), **given}

    settings = {"temperature": np.float32(0.7)}
    options = ledger.RunOptions(repeats=np.int64(1), limit=1.0, settings=settings)
    assert ledger.run_suite(write_suite(), ledger.Model("f", function=model), options).answered
    (response,) = bodies(book, "response")
    assert response.items() >= (members(0.8, 2) | {"logprobs": [["4", -0.5]]}).items()
    assert "output_tokens" not in response


def test_grades_claimed_scores_and_policies(book):
    meanings = {np.int64(1): "correct", np.int64(0): "wrong"}
    with book.run(model="m", task="t", items=ITEMS[:2], grades=meanings) as run:
        assert run.record("sum", "x", grade=np.float32(1)) == "correct"
        assert run.record("city", "x", grade=Tensor(0, "int64")) == "wrong"
    ledger.new_key("reader")
    stated = ledger.Grades(book).grade(
        np.int64(1), Tensor(4, "int64"), grader="reader", scale="1..5"
    )
    assert stated.value == "4"
    table = write_table([row("a", "a", id=n, grade=int(n == 0)) for n in range(4)])
    for claimed in (np.float32(0.25), Fraction(1, 4), Decimal("0.250"), Tensor(0.25)):
        options = ledger.ImportOptions(grades=meanings, reported={"task_score": claimed})
        ledger.import_logs(book, table, options)
        assert ledger.check(table, options, accept_grades=True).scores[0].status == "match"
    policy = ledger.Policy(tier_tag="level", thresholds={"3": 0.7})
    decided = policy.decide("?", "4", confidence=np.float32(0.7), tags={"level": np.int64(3)})
    assert decided == ledger.Answer("4", 0.7)
