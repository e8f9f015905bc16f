"""The answer comes first and fits on a screen, and no limit on display hides a failure."""

import json
import random
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import ROOT, write_table

import ledger
from ledger._cli.main import cli

COMMANDS = ("results", "recompute-scores", "compare", "audit")
SHAPES = ("classify", "ground", "judge", "route")
LONG = "accounts/some-organisation/models/a-very-long-family-name-instruct-{}b-2026-quantised"


def run(*arguments, status=0):
    done = CliRunner().invoke(cli, [*arguments, "--jobs", "1"], catch_exceptions=False)
    assert done.exit_code == status, done.output
    lines = done.stdout.splitlines()
    assert "--json" in arguments or max(map(len, lines)) <= 100, done.stdout
    return lines


def rows(number, items, *, unanswerable=True, refusing=False):
    chance, skill = random.Random(number), 0.3 + 0.12 * (number % 6)
    for n in range(items):
        key = "ESCALATE" if unanswerable and n % 5 == 0 else str(n + 1)
        right = chance.random() < skill
        wrong = "I cannot answer that." if refusing else str(1000 + n + number)
        yield {
            "id": f"q{n}",
            "prompt": f"What comes after {n}?",
            "expected": key,
            "response": key if right else wrong,
            "shape": SHAPES[n % 4],
            "model": LONG.format(number),
            "confidence": 0.9 if right else 0.4,
        }


def fill(book, runs, items, **options):
    table = [row for n in range(runs) for row in rows(n, items, refusing=n % 3 == 1, **options)]
    ledger.import_logs(book, write_table(table, "t.jsonl"))


def test_six_runs_fit_on_a_screen_and_verbose_has_the_rest(book):
    fill(book, 6, 80)
    starts = ("6 runs. On ", "DOUBTED: ", "6 runs: a difference is real in ", "DOUBTED: ")
    for command, start in zip(COMMANDS, starts, strict=True):
        lines = run(command)
        assert len(lines) <= 45 and lines[0].startswith(start), "\n".join(lines)
        assert "[undeclared-abstentions]" in (text := "\n".join(lines))
        assert sum(line.startswith(("Not checked", "Nor:")) for line in lines) <= 2
        assert "  - that no newer checkpoint exists" in run(command, "--verbose")
        if command != "audit":
            assert all(f"{number}b" in text for number in range(6)), text


def test_200_runs_still_lead_with_a_summary(book):
    fill(book, 200, 4, unanswerable=False)
    for command in ("results", "recompute-scores", "audit"):
        lines = run(command)
        assert len(lines) <= 45 and re.match("200 runs|OK|DOUBTED", lines[0]), "\n".join(lines)
        assert "false confidence" not in "\n".join(lines)
    lines = run("compare", *(LONG.format(number) for number in range(30)))
    assert len(lines) <= 45 and lines[0] == "30 runs: a difference is real in 0 of 435 pairs."


def test_a_failure_among_many_runs_and_doubts_is_shown(book):
    fill(book, 40, 20)
    last = ledger.recompute_scores(book).runs[-1].run
    lines = run("recompute-scores", "--run", last, "--require", "task_score>1", status=1)
    assert len(lines) <= 45 and lines[0].startswith("FAILED")
    first_row = lines[[line[:4] for line in lines].index("run ") + 1]
    assert first_row.startswith(last) and first_row.endswith("FAILED")
    assert any(line.startswith("FAILED [") for line in lines)
    figure = f"1%<!-- ledger: figure task_score run={last} -->\n\n"
    Path("post.md").write_text(figure * 30)
    text = "\n".join(run("audit", status=1))
    assert all(f"[stale-figure] post.md:{line}: " in text for line in range(1, 60, 2))


def test_the_demo_ends_with_at_most_60_lines(monkeypatch):
    monkeypatch.chdir(ROOT)
    makefile = Path("Makefile").read_text()
    recipe = makefile.partition("\ndemo:")[2].partition("\n\n")[0]
    recipe = recipe.replace("$(SIGNERS)", re.search("SIGNERS := (.*)", makefile)[1])
    commands = re.findall(r"\$\(LEDGER\) (.*)", recipe)
    assert commands and sum(1 + len(run(*shlex.split(own))) for own in commands) <= 60


def test_names_keep_what_differs_and_an_unmeasured_rate_has_no_column(book):
    fill(book, 3, 20, unanswerable=False)
    for command in (("recompute-scores", "-v"), ("resources",), ("compare", "-v"), ("results",)):
        text = "\n".join(line for line in run(*command) if "%" in line or "  " in line.strip())
        assert not re.search("false conf|not measured|Spearman", text, re.I), text
        assert "accounts/some-organ..." not in text and "accounts/some-organis..." not in text
    assert all(f"{n}b" in "\n".join(run("resources")) for n in range(3))


def test_by_slices_a_comparison_and_a_calibration(book):
    fill(book, 6, 80)
    two = LONG.format(0), LONG.format(5)
    assert "  shape=judge" in run("compare", *two, "--by", "shape")
    (pair,) = json.loads(run("compare", *two, "--by", "shape", "--json")[0])["comparisons"]
    assert [own[0]["n"] for own in pair["slices"].values()] == [16] * 4
    assert len(run("compare", "--by", "shape")) <= 45
    report = ledger.Results().calibration(two[0], by="shape")
    assert sum(own.n for own in report.slices) == report.calibrations[0].n
    assert any(line.startswith("  shape=route") for line in run("calibration", "--by", "shape"))
    with pytest.raises(ledger.LedgerError, match="No run has the tag"):
        ledger.Results().compare(by="topic")


def test_a_withdrawn_run_leaves_the_board_and_is_marked_in_the_summary(book):
    fill(book, 6, 20)
    CliRunner().invoke(cli, ["abandon", "1", "--withdraw", "--reason", "wrong checkpoint"])
    board = run("results")
    assert board[0].startswith("5 runs.") and "wrong checkpoint" in " ".join(
        " ".join(board).split()
    )
    assert any(re.fullmatch("1 .*%.* withdrawn", line) for line in run("recompute-scores"))
