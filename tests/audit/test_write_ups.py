import os
import shutil
from pathlib import Path

import pytest
from support import cli, codes

import ledger

BLUFFS = "<!-- ledger: figure false_confidence_rate model=big-3.2 -->"
SCORE = "<!-- ledger: figure task_score model=big-3.2 -->"
STRICT = "<!-- ledger: strict -->\n\n"


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """big-3.2 gets 28 of 30 right and bluffs on 9 of 10; small 10 of 30 and 8 of 10."""
    folder = tmp_path_factory.mktemp("published")
    items = [
        ledger.Item(
            f"q{n}", f"{n}?", "yes" if n < 30 else "ESCALATE", shape=("route", "judge")[n % 2]
        )
        for n in range(40)
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEDGER_HOME", str(folder / "home"))
        book = ledger.Ledger.init(folder / "evals.ledger")
        ledger.predict(
            "p", when="some g has task_score > 0.5", groups={"g": ["small"]}, ledger=book
        )
        for model, right, bluffs in (("big-3.2", 28, 9), ("small", 10, 8)):
            replies = (
                ["yes"] * right + ["no"] * (30 - right + bluffs) + ["ESCALATE"] * (10 - bluffs)
            )
            with book.run(model=model, task="t", items=items) as run:
                for item, reply in zip(items, replies, strict=True):
                    run.record(item, reply)
        ledger.new_key("reader")
        grades = ledger.Grades(book)
        grades.grade("big-3.2", "B", grader="reader", scale="letter=A,B+,B,C")
        grades.grade("small", "2", grader="reader", scale="1..5")
        grades.note(0, "A")
    return folder


@pytest.fixture
def audit(published):
    shutil.copytree(published, ".", dirs_exist_ok=True)

    def once(text, **options):
        Path("post.md").write_bytes(text.encode())
        report = ledger.run_audit(**options)
        report.problems = [
            one for one in report.problems if one.code not in ("open-question", "corrected-run")
        ]
        return report

    return once


def examined(report):
    return next(one.examined for one in report.checks if one.name == "write-ups")


TRUE = [
    "90%", "90 %", "90.0%", "90,0 %", "90 percent", "0.9", ".90", "9 of 10", "9/10", "9 out of 10",
    "**90%**", "`90%`", "[90%](a/90)", "90% (9 of 10)", "9 of 10 (90%)", "90.0% 9/10 [59.6, 98.2]",
    "90% (95% CI 60–98%)", "0.90 [0.60, 0.98]", "90&nbsp;%", "over 80%", "at most 90%", "~90%",
    "Llama 3.2 9/10", "run 3, 9 of 10", "~~70%~~ 90%", "90\\%", "90",
    "90% (9 of 10) [59.6, 98.2]", "90% (n = 10)", "9 wrongly out of 10", "no higher than 95%",
    "at least 8 of 10", "90.0 (9/10)", "90% [59.6, 98.2] (9/10)", "never below 80%",
]  # fmt: skip
FALSE = [
    "91%", "90.1%", "0.8", "1", "0.9%", "9%", "190%", "-90%", "8 of 10", "18 of 20", "9/100",
    "80% (9 of 10)", "8 of 10 (90%)", "90% [59.6, 99.2]", "over 90%", "<80%", "not measured",
    "1,90%", "80-90%", "12% (5/10) [59.6, 98.2]", "90% (n = 11)", "no lower than 95%",
    "not more than 50%", "fewer than 9 of 10", "12.5 (9/10)", "isn't over 80%",
]  # fmt: skip


def test_a_figure_is_compared_at_the_precision_it_is_written_in(audit):
    report = audit("\n\n".join(f"It bluffs on {text}{BLUFFS}." for text in [*TRUE, *FALSE]))
    flagged = [[*TRUE, *FALSE][one.line // 2] for one in report.problems]
    assert flagged == FALSE and set(codes(report)) == {"stale-figure"}
    assert examined(report) == len(TRUE) + len(FALSE)
    assert audit(f"93%{SCORE}, 93.3%{SCORE}, 0.933{SCORE}, 0.9{SCORE}").ok
    assert codes(audit(f"93.4%{SCORE}, 94%{SCORE}")) == ["stale-figure"] * 2


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"ninety percent{BLUFFS}", "unreadable-figure"),
        (f"not 90%{BLUFFS}", "unreadable-figure"),
        (f"nine out of 90{BLUFFS}", "unreadable-figure"),
        (f"!!! note\n\n    50%{BLUFFS}", "comment-in-code"),
        ("99%<!-- ledger: figures task_score -->", "bad-binding"),
        (f"---\ntitle: A post\n---\n\n{STRICT}# Results\n\n99%", "unbound-figure"),
        (f"{BLUFFS}90%", "unreadable-figure"),
        (f"50% ± 90%{BLUFFS}", "unreadable-figure"),
        (f"50%<span hidden> 90%</span>{BLUFFS}", "unreadable-figure"),
        ("90%<!-- ledger: figure false_confidence_rate -->", "ambiguous-figure"),
        ("90%<!-- ledger: figure false_confidence_rate model=other -->", "bad-binding"),
        ("90%<!-- ledger: figure false_confidence_rate modle=small -->", "bad-binding"),
        ("90%<!-- ledger: figure bluffing model=small -->", "bad-binding"),
        ("90%<!-- ledger: figure model='small -->", "bad-binding"),
        (f"90%{BLUFFS} 1<!-- ledger: figrue task_score -->", "bad-binding"),
        ("<!-- ledger: table -->\n\nNo table.", "bad-binding"),
        ("<!-- ledger: table -->\n\n| a | b |\n|-|-|\n| 1 | 2 |", "bad-binding"),
    ],
)
def test_a_comment_that_binds_nothing_is_a_finding(audit, text, code):
    assert codes(audit(text)) == [code]


def test_parts_counts_and_slices(audit):
    def bound(figure, words):
        return f"{figure}<!-- ledger: figure {words} model=small -->"

    parts = [
        ("19%", "task_score.low"),
        ("30", "task_score.n"),
        ("28 of 40", "wrong"),
        ("40", "planned"),
    ]
    assert examined(report := audit(" ".join(bound(*part) for part in parts))) == 4 and report.ok
    assert audit(bound("4/5", "false_confidence_rate shape=judge")).ok
    assert audit(bound("70%", "wrong")).ok
    assert not audit(bound("31", "task_score.n")).ok


@pytest.mark.posix
def test_fix_changes_only_the_stale_digits(audit):
    def page(*figures):
        return (
            "\ufeff# 70% of [70%](x/70%)\r\n\r\n"
            "> 70. Once **{}**{b},\r\n> or [a](70) {}{s}.\r\n\r\n"
            "<!-- ledger: table -->\r\n\r\n"
            "| Model | False confidence | Task score (%) |\r\n|-|-|-|\r\n"
            "| small | {} | {} |\r\n\r\n<p>{}{b}</p>\r\n\r\n```\r\n70%{b}\r\n```"
        ).format(*figures, b=BLUFFS, s=SCORE)

    stale = page("70%", "0,70", "70.0% 7/10 [70.0, 70.0]", "70.0", "7 of 7")
    assert (
        codes(audit(stale)) == ["stale-figure"] * 5
        and Path("post.md").read_bytes() == stale.encode()
    )
    Path("post.md").chmod(0o640)
    assert audit(stale, fix=True).ok
    right = page("90%", "0,93", "80.0% 8/10 [49.0, 94.3]", "33.3", "9 of 10")
    assert Path("post.md").read_bytes() == right.encode()
    assert os.stat("post.md").st_mode & 0o777 == 0o640  # noqa: PTH116


def test_fix_leaves_words_alone_and_needs_a_sound_ledger(audit):
    text = f"under 50%{BLUFFS} not measured{SCORE} more than 9 of 10{BLUFFS} and 40{SCORE}"
    assert (
        codes(audit(text, fix=True)) == ["stale-figure"] * 4 and Path("post.md").read_text() == text
    )
    segment = Path("evals.ledger/records/000000000000.jsonl")
    segment.write_bytes(segment.read_bytes().replace(b'"text":"no"', b'"text":"ok"', 1))
    report = audit(f"50%{BLUFFS}", fix=True)
    assert codes(report) == ["bad-digest"] and Path("post.md").read_text() == f"50%{BLUFFS}"
    assert {one.status for one in report.checks[1:]} == {"not-checked"}


TABLES = [
    "| Model | Task score | False confidence |\n|-|-|-|\n"
    "| `big-3.2` | 93% | {} |\n| small | 10/30 | |",
    "| Metric | big-3.2 | small |\n|-|-|-|\n| False-confidence rate | {} | 0.8 |",
    "| | false_confidence_rate |\n|-|-|\n| Ours <!-- ledger: table model=big-3.2 --> | {} |",
    "| Model | Shape | Bluffs <!-- ledger: table false_confidence_rate --> |\n|-|-|-|\n"
    "| small | judge | 4/5 |\n| big-3.2 | all | {} |",
]  # fmt: skip


@pytest.mark.parametrize("table", TABLES)
def test_a_table_is_bound_by_its_header_and_labels(audit, table):
    assert audit(f"{STRICT}<!-- ledger: table -->\n\n" + table.format("90%")).problems == []
    for wrong in ("80%", "—", "90% or so"):
        assert audit("<!-- ledger: table -->\n\n" + table.format(wrong)).exit_code == 1


def test_a_row_or_column_that_the_ledger_does_not_know_never_passes_silently(audit):
    table = "<!-- ledger: table -->\n\n| System | False confidence | Speed |\n|-|-|-|\n"
    table += "| {} | 90% | 3.5 |"
    assert codes(audit(table.format("big-3.2"))) == ["unbound-figure"]
    assert "bad-binding" in codes(audit(table.format("another")), "error")


@pytest.mark.parametrize(
    ("table", "found"),
    [
        ("| Task score (judge) | Model | Correct (%) |\n|-|-|-|\n| 33.3% | small | 25.0 |", []),
        ("| Category | False confidence |\n|-|-|\n| Judge | 4/5 |", []),
        ("| Model | Task score (lower bound) |\n|-|-|\n| small | 19.2% |", ["bad-binding"]),
        ("| System | Task score |\n|-|-|\n| baseline | 25% |", ["bad-binding"]),
        (
            "| Model | Set | Task score |\n|-|-|-|\n| small | a | 9% |\n| small | b | 8% |",
            ["bad-binding"],
        ),
    ],
)
def test_a_label_is_understood_or_reported_and_never_fixed_over(audit, table, found):
    page = f"<!-- ledger: table model=small -->\n\n{table}"
    assert codes(audit(page, fix=True)) == found and Path("post.md").read_text() == page


UNBOUND = {
    "It bluffs on 90% of them.": "figure",
    "Its score is 0.93.": "figure",
    "That is 9 of 10.": "figure",
    "Nine out of ten were bluffs.": "figure",
    "We asked 40 questions.": "figure",
    "It gave 2000 correct answers.": "figure",
    "That is 12pp up.": "figure",
    "It gets `93%`.": "figure",
    "<table><tr><td>93%</td></tr></table>": "figure",
    f"From 50% to 90%{BLUFFS}.": "figure",
    "Ours outperforms the rest.": "order",
    "Here small is the safest.": "order",
    "The big-3.2 one bluffs more often than small.": "order",
    "Ours is the safest model.": "order",
    "We gave it a B+.": "grade",
    "Overall grade: A": "grade",
}
HARMLESS = [
    "We ran big-3.2 and Big 3.2 on 2026-12-01, with Inspect 0.3.298 and GPT-4, as in Table 2.",
    "Wilson 95% intervals are given; see run 7, `--seed 3` and https://example.org/1.5.",
    "It was 2026, on 3 March. A model may pass. We did our best, and gave a talk.",
    "The other paper reports 12%. <!-- ledger: unbound -->",
    "```\n90%\n```",
    "Models are ranked by their weakest slice.",
    "On Dec 25, 2026, or 25 Dec 2026, or 12/25/2026, in early 2026 (Roe et al., 2024).",
    "Others report 12%, e.g. Roe et al. in their post.<!-- ledger: unbound -->",
    "1. First\n2. Second",
]


def test_a_strict_section_demands_records(audit):
    lines = [*UNBOUND, *HARMLESS]
    report = audit(STRICT + "\n\n".join(lines))
    found = {lines[one.line // 2 - 1]: one.code.removeprefix("unbound-") for one in report.problems}
    assert found == UNBOUND and len(report.problems) == len(UNBOUND)
    sections = f"# A\n1%\n## B\n2%\n\n{STRICT}### C\n3%\n## D\n4%"
    assert [one.line for one in audit(sections).problems] == [4, 9]


def test_an_order_must_be_supported(audit):
    def order(words):
        return audit(f"{STRICT}One beats the other.<!-- ledger: order {words} -->")

    twice = "A beats B and C beats A.<!-- ledger: order task_score big-3.2 > small -->"
    assert codes(audit(STRICT + twice)) == ["unbound-order"]
    assert order("task_score big-3.2 > small").ok and order("task_score small < big-3.2").ok
    for words in ("task_score small > big-3.2", "false_confidence_rate big-3.2 > small"):
        assert codes(order(words)) == ["unsupported-order"]
    for words in ("task_score big-3.2", "task_score big-3.2 > small < x", "task_score big-3.2 > x"):
        assert codes(order(words)) == ["bad-binding"]


def test_a_stated_grade_or_result_must_have_its_record(audit):
    def claimed(text, words):
        return codes(audit(f"{STRICT}We graded it {text}<!-- ledger: {words} -->."))

    assert claimed("**B**", "grade big-3.2") == claimed("2/5", "grade small grader=reader") == []
    assert claimed('"B".', "grade big-3.2") == claimed("(2.0)", "grade small") == []
    for text in ("1 out of 2", "4,2", "below 2"):
        assert claimed(text, "grade small")[0] == "stale-grade"
    ledger.Results().rescore("big-3.2", matcher="exact", append_reason="stricter")
    assert claimed("B", "grade big-3.2") == []
    for text in ("A", "B+", "not B", "not a B", "AB"):
        assert claimed(text, "grade big-3.2") == ["stale-grade"]
    assert claimed("2/10", "grade small")[0] == "stale-grade"
    for words in ("grade 0", "grade small grader=other", "grade 9999", "grade small item=q1"):
        assert claimed("A", words) == ["grade-without-record"]
    assert claimed("a miss", "prediction 1") == []
    assert claimed("a hit", "prediction 1") == ["stale-prediction"]


def test_a_finding_names_its_file_and_line_and_an_unreadable_page_fails(audit):
    audit(f"One\ntwo 70%{BLUFFS}")
    assert "post.md:2: The text says '70%', but run 2 gives 90%, 9 of 10" in cli("audit").stdout
    Path("post.md").write_text(f"70%{BLUFFS}", encoding="utf-16")
    assert "unreadable-page" in codes(ledger.run_audit(), "error")
