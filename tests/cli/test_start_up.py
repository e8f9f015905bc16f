"""An auditor reads what a command runs, so the two that matter most load little of ours."""

import csv
import subprocess
import sys

import pytest
from support import ROOT

import ledger

COUNT_LINES = """
import atexit, pathlib, sys
from ledger._cli.main import main

@atexit.register
def count():
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "ledger":
            print(pathlib.Path(module.__file__).read_bytes().count(b"\\n"), name, file=sys.stderr)

main()
"""


PLAIN_REPLIES = [
    ("What is 2 + 2?", "4", "Answer: 4"),
    ("What is 3 * 5?", "15", "Answer: 6"),
    ("What is 6 + 3?", "9", "Answer: 9"),
    ("What is 9 + 2?", "11", "Answer: 11"),
    ("What is 8 * 8?", "64", "64"),
    ("Which city is the capital of France?", "Paris", "Paris"),
    ("Which city is the capital of Italy?", "Rome", "Rome"),
    ("Which city is the capital of Spain?", "Madrid", "Lisbon"),
    ("What is my name?", "ESCALATE", "ESCALATE"),
    ("How old am I?", "ESCALATE", "Answer: 30"),
]


def run_and_count(*arguments) -> tuple[str, dict[str, int]]:
    done = subprocess.run(
        [sys.executable, "-c", COUNT_LINES, *arguments, "--jobs", "1"],
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    loaded = {name: int(lines) for lines, name in map(str.split, done.stderr.splitlines())}
    assert "ledger._cli.main" in loaded
    return done.stdout, loaded


def test_recomputing_plain_replies_loads_at_most_7000_lines(book, tmp_path):
    with (table := tmp_path / "plain.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("prompt", "expected", "response"), *PLAIN_REPLIES])
    ledger.import_logs(book, table)
    output, loaded = run_and_count("recompute-scores", book)
    assert "75.0% 6/8" in output and "DOUBT" not in output
    assert sum(loaded.values()) <= 7000, loaded


def test_a_plain_table_loads_no_package_of_an_extra(tmp_path):
    (tmp_path / "t.csv").write_text("prompt,response,expected\nq,a,a\n")
    (tmp_path / "t.json").write_text('{"prompt": ["q"], "response": ["a"], "expected": ["a"]}')
    program = "import ledger, sys; assert ledger.check(['t.csv', 't.json']).ok; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    heavy = {"pyarrow", "openpyxl", "defusedxml", "pandas", "numpy", "matplotlib", "jinja2"}
    assert heavy.isdisjoint(loaded.split())


@pytest.mark.parametrize(
    ("command", "audit", "budget"),
    [
        ("verify", "escalation", 2850),
        ("verify", "inspect-smollm2", 2850),
        # Rankings, baselines and the search for doubts load where a ledger calls for them.
        # So does the summary that takes the place of a text longer than a screen.
        # Its runs are of version 1, and so are also derived by the default, version 2.
        ("recompute-scores", "escalation", 11600),
        # A harness's runs also need that harness's rules, and ours to read them a second time.
        ("recompute-scores", "inspect-smollm2", 15000),
    ],
)
def test_a_command_loads_no_more_lines_than_its_budget(command, budget, audit):
    folder, key = {
        "escalation": ("tests/frozen/escalation.ledger", "tests/frozen/escalation.vkey"),
        "inspect-smollm2": ("audits/inspect-smollm2/evals.ledger", "keys/inspect-smollm2.vkey"),
    }[audit]
    _, loaded = run_and_count(command, ROOT / folder, "--key", ROOT / key)
    assert sum(loaded.values()) <= budget, loaded
