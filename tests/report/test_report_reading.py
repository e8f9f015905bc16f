"""What a reader takes from a report: its first words, its judgements, and its layout."""

import base64
import html
import re
from pathlib import Path

import pytest
from reports import altered, checked
from support import row, write_table

import ledger
from ledger._report.page import boards, figures
from ledger._report.page.local_paths import without_folders

LONG = "accounts/some-host/models/Meta-Llama-3.1-{}-Instruct-sft-step{}-lr2e-5-merged-awq-int4"
# What spills out of its cell, or out of the page.
SPILT = """() => [...document.querySelectorAll("main *")].filter((one) => {
  const box = one.getBoundingClientRect(), cell = one.parentElement.closest("th, td");
  const edge = cell ? cell.getBoundingClientRect().right : document.documentElement.clientWidth;
  return box.width && !one.closest(".unseen") && box.right > edge + 1;
}).map((one) => one.outerHTML.slice(0, 120))"""


@pytest.fixture
def undrawn(monkeypatch):
    """Figures take most of a small report's time."""
    monkeypatch.setattr(figures, "_MAX_RUNS", 0)


def answers(model, right, wrong, key="a", shape="s", **columns):
    return [
        row(key if n < right else "b", key, model=model, shape=shape, **columns)
        | {"id": f"{shape}-{key}-{n}", "prompt": f"{shape} {key} {n}?"}
        for n in range(right + wrong)
    ]


def reported(book, rows, **options):
    ledger.import_logs(book, write_table(rows, "exam.jsonl"), **options)
    ledger.write_report("report.html")
    ledger.write_report("report.md", markdown=True)
    assert [found for found in ledger.run_audit().problems if found.file == "report.md"] == []
    return Path("report.md").read_text("utf-8")


def section(name):
    found = re.search(f'<section id="{name}".*?</section>', Path("report.html").read_text(), re.S)
    text = re.sub("<[^>]*>", "", re.sub("</t[dh]>", " | ", found[0]))
    return " ".join(html.unescape(text).split())


def labels(svg):
    return re.findall(r"<text[^>]*>([^<]*)</text>", svg)


@pytest.mark.parametrize("most_listed", [60, 3])
def test_a_bluff_in_one_of_thirty_slices_is_never_cleared(book, monkeypatch, undrawn, most_listed):
    monkeypatch.setattr(boards, "MAX_LISTED_SLICES", most_listed)
    rows = answers("m", 20, 0) + answers("m", 0, 20, "ESCALATE", "z-bad")
    for shape in range(28):
        rows += answers("m", 6, 0, "ESCALATE", f"fine-{shape}")
    text = reported(book, rows)
    assert "m | z-bad | none shown | z-bad (it over-claims)" in section("risk")
    assert "reaches 100.0% 20/20" in section("opening") and "z-bad" in section("opening")
    assert "z-bad | not measured | 100.0% 20/20" in section("results")
    assert re.search(r"z-bad \| not measured \| 100.0% 20/20", text)
    assert ("weakest 3 are listed" in section("results")) == (most_listed == 3)
    assert ("too many to list" in text) == (most_listed == 3)


def test_over_claiming_is_found_where_small_slices_or_another_tag_spread_it(book, undrawn):
    rows = []
    for shape in range(12):
        rows += answers("always", 0, 1, "ESCALATE", str(shape), topic="law")
        rows += answers("on-law", 0, 1, "ESCALATE", str(shape), topic="law")
        rows += answers("on-law", 7, 0, "ESCALATE", str(shape), topic="art")[1:]
    reported(book, rows, options=ledger.ImportOptions(tags=["topic"]))
    assert "always | all items together" in section("risk")
    assert "on-law | topic=law | " in section("risk")


@pytest.mark.scale
def test_a_late_prediction_is_listed_however_many_came_before(filled, undrawn):
    for number in range(201):
        ledger.predict(f"Claim {number}!", ledger=filled)
    ledger.write_report("report.html")
    assert "Claim 200!" in section("audit")


def test_a_rate_that_was_not_measured_has_no_column_and_orders_nothing(book, undrawn):
    text = reported(book, answers("weak", 2, 28) + answers("strong", 28, 2))
    results = section("results")
    assert "Ordered by task score." in results and results.index("strong") < results.index("weak |")
    assert "False confidence ↓" not in results and "not measured |" not in results
    assert "Over-claims on" not in section("risk") and "Cost" not in section("audit")
    assert "False confidence" not in text and text.index("| strong") < text.index("| weak")
    assert section("opening") == (
        "On exam, strong has the higher task score of 2 runs, 93.3% 28/30 [78.7, 98.2]. "
        "No doubt was raised about the scores."
    )
    assert text.splitlines()[2].startswith("On exam, strong has the higher task score")


def test_a_trial_on_some_items_stands_apart_and_leaves_the_rest_ranked(book, undrawn):
    trial = write_table(answers("weak", 5, 0), "trial.jsonl")
    ledger.import_logs(book, trial, ledger.ImportOptions(task="exam"))
    reported(book, answers("strong", 28, 2) + answers("weak", 10, 20))
    assert "strong has the higher task score of 2 runs" in section("opening")
    assert "also has 1 other run" in section("opening")
    assert "exam, on a part of its items" in section("results")


def test_runs_with_other_items_have_no_winner(book, undrawn):
    reported(
        book, answers("few", 10, 0) + answers("all", 15, 15) + answers("all", 5, 0, "ESCALATE")
    )
    assert "not like with like, so none is called best" in section("opening")
    assert "It was not measured for the last 1 run" in section("results")


def test_the_opening_gives_an_uncertain_lead_and_the_main_doubt(book, undrawn):
    rows = answers("first", 15, 5) + answers("second", 14, 6)
    for failed in rows[:6]:
        failed |= {"response": None, "error": "timed out"}
    text = reported(book, rows)
    assert "may be chance. Main doubt (first, run 1): 6 of 20" in section("opening")
    assert "**Main doubt:** `errors-left-out`" in text.splitlines()[2]
    Path("post.md").write_text("It is 9%<!-- ledger: figure task_score model=first -->.\n")
    ledger.write_report("report.html")
    assert "Failed (" in section("opening")


def test_no_folder_of_the_author_is_shown(book, tmp_path, undrawn):
    (folder := tmp_path / "alice's work").mkdir()
    rows = [row("a", "a"), row("b", "a", prompt="R?")]
    logs = [write_table(rows, folder / name) for name in ("one.csv", "copy.csv")]
    for given in (logs, [log.relative_to(tmp_path) for log in logs]):
        assert "alice" in str(ledger.write_report("report.html", logs=given).problems)
        assert "one.csv" in section("audit") and "alice" not in Path("report.html").read_text()
    item = ledger.Item("q", "Q?", "a")
    for name in ("x", "y"):
        settings = {"adapter": f"/home/alice/lora/{name}"}
        with book.run(model="m", task="t", items=[item], settings=settings) as run:
            run.record(item, "a")
    book.run(model="m", task="t", items=[item]).abandon("No C:\\Users\\alice\\w.bin\r\nat all")
    for name in ("report.html", "report.md"):
        ledger.write_report(name, markdown=name.endswith(".md"))
        assert not re.search("alice[/\\\\]", Path(name).read_text())
    assert "No …/w.bin at all" in section("audit")
    assert "leaves out 1 withdrawn or abandoned run" in section("opening")


def test_a_model_named_by_its_path_is_shown_and_checked_by_its_ending(book, visit, undrawn):
    rows = answers("/home/alice/a/final", 9, 1) + answers("/home/alice/b/final", 2, 8)
    text = reported(book, rows)
    assert "alice" not in text and "<!-- ledger: table -->" in text
    page = visit()
    assert "…/a/final" in page.inner_text("#list") and "alice" not in page.inner_html("main")
    result, said = checked(page, book.verifier_key)
    assert result == "valid", said
    vague = visit(altered('(data-model="1">)…/a/final', r"\1…/final"), into=page)
    assert checked(vague, book.verifier_key)[0] == "invalid"


@pytest.mark.parametrize("text", ["https://host/v1/x", "org/model/v2", "1/2 and/or 3 / 4", "/x"])
def test_what_is_no_local_path_is_kept(text):
    assert without_folders(text) == text


def test_names_that_would_look_alike_stay_apart():
    for names in (
        [LONG.format(size, 1000 * step) for size in ("8B", "70B") for step in range(1, 21)],
        ["/home/a/final", "/home/b/final", "final"],
        [LONG, LONG + "-v2", LONG[:-1]],
    ):
        short = boards.short_names(names).values()
        assert len(set(short)) == len(names) and max(map(len, short)) <= 36


def test_long_names_and_many_slices_fit_a_phone_and_a_sheet(book, visit):
    models = [LONG.format("8B", 1000), LONG.format("8B", 2000), LONG.format("70B", 1000)]
    rows = [
        made
        for model in models
        for shape in range(30)
        for made in answers(model, 1, 0, shape=f"a_subject_with_a_long_name_{shape}")
        + answers(
            model, shape != 29, shape == 29, "ESCALATE", f"a_subject_with_a_long_name_{shape}"
        )
    ]
    rows[0] |= {"prompt": "מה זה?\r\nשורה", "response": "לא יודע.\r\nAnswer: a"}
    ledger.import_logs(book, write_table(rows, "exam.jsonl"))
    ledger.write_report("report.html")
    page = visit()
    drawn = re.findall(r"svg\+xml;base64,([^\"]*)", Path("report.html").read_text())
    texts = [labels(base64.b64decode(svg).decode()) for svg in drawn]
    assert len(texts) == 7 and any("…29" in own or own.endswith("29") for own in texts[2])
    assert all(
        {"…8B-Instruct-sft-step2000…", "…70B-Instruct-sft-step1000…"} < {*own} for own in texts
    )
    page.locator("#results summary").click()
    for media, width in (("screen", 1280), ("print", 690), ("screen", 340)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(SPILT) == [], (media, width)
    page.locator("#list button, #list a").first.click()
    prompt = page.locator("#attempt pre").first
    assert prompt.inner_text() == "מה זה?\nשורה"
    ends_at_the_right = """(pre) => {
      const range = document.createRange();
      range.selectNodeContents(pre);
      return pre.getBoundingClientRect().right - range.getBoundingClientRect().right < 20;
    }"""
    assert prompt.evaluate(ends_at_the_right)
