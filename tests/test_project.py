"""What the repository publishes: schemas, docs and stored ledgers."""

import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from support import ITEMS, ROOT, cli_json, record_run, row, schema, write_table

import ledger

LEDGERS = [
    *[
        (folder, ROOT / f"keys/{folder.parent.name}.vkey")
        for folder in ROOT.glob("audits/*/*.ledger")
    ],
    *[(folder, folder.with_suffix(".vkey")) for folder in ROOT.glob("tests/frozen/*.ledger")],
]


def test_generated_files_are_current():
    # In a process of its own, as `make generated` runs it, whatever other tests left in this one.
    program = "import json, generate; print(json.dumps(generate.generated_files()))"
    files = json.loads(subprocess.check_output([sys.executable, "-c", program], cwd=ROOT / "tools"))
    stale = [name for name, text in files.items() if (ROOT / name).read_text("utf-8") != text]
    assert not stale, "run `make generated`"
    assert {ROOT / name for name in files} >= set(ROOT.glob("schemas/[!v]*/*.json"))


@pytest.mark.parametrize(("folder", "key"), LEDGERS, ids=lambda path: path.stem)
def test_stored_ledgers_verify_recompute_and_fit_the_schemas(folder, key):
    for command in (["verify"], ["recompute-scores", "--accept-grades"]):
        code, output = cli_json(*command, folder, "--key", key)
        assert code == 0, output["problems"]
        jsonschema.validate(output, schema(f"output/{command[0]}"))
    assert output["scores"] and {one["status"] for one in output["scores"]} == {"match"}
    validators = {
        path.stem: jsonschema.Draft202012Validator(schema(f"records/{path.stem}"))
        for path in ROOT.glob("schemas/records/*.json")
    }
    for record in ledger.Ledger(folder).records():
        validators[record.kind].validate(record.body)


def test_check_output_fits_its_schema():
    jsonschema.validate(cli_json("check", write_table([row("a", "b")]))[1], schema("output/check"))


def test_a_ledger_survives_a_checkout_that_converts_line_ends(filled):
    git = ["git", "-c", "core.autocrlf=true", "-c", "user.name=t", "-c", "user.email=t@t.example"]
    for command in (
        ["init", "-q"],
        ["add", "evals.ledger"],
        ["commit", "-qm", "m"],
        ["clone", "-q", ".", "clone"],
    ):
        subprocess.run(git + command, check=True)
    assert ledger.verify("clone/evals.ledger").ok


@pytest.mark.scale
def test_this_project_passes_its_own_audit_but_for_what_must_be_executed(monkeypatch):
    monkeypatch.chdir(ROOT)
    report = ledger.run_audit(key=list(ROOT.glob("keys/*.vkey")))
    assert [one for one in report.problems if one.severity == "error"] == []


@pytest.mark.parametrize(
    "page", ["docs/reference/library.md", "docs/guides/policies.md", "docs/guides/running.md"]
)
def test_python_examples_run(book, page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    write_table([row("a", "a")], "results.csv")
    Path("policy.toml").write_text(
        re.findall(r"```toml\n(.*?)```", (ROOT / "docs/guides/policies.md").read_text(), re.DOTALL)[
            0
        ]
    )
    record_run(book, ITEMS, "abc")
    assert examples
    models = {
        "ask_my_model": lambda prompt: "Answer: 42",
        "ask_my_judge": lambda prompt: "GRADE: A",
    }
    exec("\n".join(examples), models)
    assert ledger.recompute_scores(accept_grades=True).ok


def test_version_1_of_each_suite_keeps_the_digest_that_was_stored():
    for record in ledger.Ledger(ROOT / "tests/frozen/escalation.ledger").records(kind="run"):
        suite = ledger.check_suite(f"{record.body['task']}@1")
        assert record.body["suite"]["sha256"] == suite.sha256
