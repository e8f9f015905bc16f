import json
import sys
import time
from pathlib import Path

import pytest
from support import (
    ITEMS,
    cli,
    cli_json,
    codes,
    read_lines,
    read_records,
    record_run,
    rewrite,
    write_lines,
)

import ledger
from ledger._audit import audit

SCORE = "<!-- ledger: figure task_score -->"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def statuses(report):
    return {one.name: one.status for one in report.checks}


def test_the_defaults_check_the_ledger_its_pages_and_a_python_project(filled):
    write({"post.md": f"50%{SCORE}", "pyproject.toml": "", "README.md": "See [it](gone.md)."})
    report = ledger.run_audit()
    examined = {one.name: one.examined for one in report.checks}
    assert (examined["verify"], examined["scores"], examined["write-ups"]) == (16, 9, 1)
    assert statuses(report)["grades"] == "empty" and statuses(report)["docs.paths"] == "failed"
    assert report.ledgers[0].verification.signatures == "all"


def test_with_nothing_to_audit_it_never_passes():
    assert cli("audit").returncode == 2 and cli("audit", "docs").returncode == 1
    write({"pyproject.toml": ""})
    assert codes(ledger.run_audit()) == ["nothing-examined"]


def test_an_empty_ledger_or_an_unknown_signer_is_not_confirmed(book, monkeypatch):
    assert ledger.run_audit().exit_code == 3
    record_run(book, ITEMS, "abc")
    monkeypatch.setenv("LEDGER_HOME", "elsewhere")
    assert codes(ledger.run_audit()) == ["no-trusted-key"]


@pytest.mark.parametrize(
    "toml",
    [
        'key = "a.vkey"',
        "accept_grades = true",
        'write_ups = ["gone.md"]',
        'required = ["grade"]',
        'require = ["task_score"]',
        'ledger = "gone"',
        "timeout = 0",
        '[[guard]]\nname = "g"\ncommand = "true"\nrejects = []\naccepts = []\nneeds = []',
        "= 1",
    ],
)
def test_a_mistake_in_the_audit_file_is_refused(filled, toml):
    write({"audits/a.toml": toml})
    assert cli("audit").returncode == 2


def test_a_required_check_that_examined_nothing_fails(filled):
    spec = 'required = ["grades"]\nwrite_ups = ["../post.md"]\nrequire = ["task_score > 0.6"]'
    write({"audits/a.toml": spec, "post.md": "50%, unbound", "other.md": f"50%{SCORE}"})
    found = codes(ledger.run_audit())
    assert found == [
        "nothing-examined",
        "requirement-failed",
        "nothing-examined",
        "page-not-audited",
    ]


@pytest.mark.parametrize(
    ("fault", "code"),
    [(lambda *_: 1 / 0, "check-crashed"), (lambda *_: time.sleep(600), "check-timed-out")],
)
def test_a_check_that_crashes_or_hangs_fails_and_the_others_still_run(
    filled, monkeypatch, fault, code
):
    write({"audits/a.toml": "timeout = 2", "post.md": f"50%{SCORE}"})
    monkeypatch.setattr(audit, "check_narrations", fault)
    report = ledger.run_audit("a")
    assert codes(report) == [code] and statuses(report)["write-ups"] == "passed"


def test_a_forged_score_fails_before_any_page_is_compared_with_it(filled):
    records = read_records(filled)
    records[-1]["body"]["scores"][0]["value"] = 1.0
    rewrite(filled, records)
    report = ledger.run_audit(key=filled.verifier_key)
    assert codes(report) == ["score-mismatch"] and statuses(report)["write-ups"] == "not-checked"


def test_the_result_can_be_recorded_unless_the_ledger_is_damaged(filled):
    write({"post.md": f"70%{SCORE}"})
    code, output = cli_json("audit", "--record")
    (record,) = filled.records(kind="audit")
    assert (code, output["ledgers"][0]["record"]) == (1, record.seq)
    assert (record.body["status"], record.body["size"], list(record.body["files"])) == (
        "failed",
        16,
        ["post.md"],
    )
    assert ledger.recompute_scores().ok
    lines = read_lines(filled)
    write_lines(filled, [*lines[:4], lines[4].replace(b"42", b"41"), *lines[5:]])
    assert cli("audit", "--record").returncode == 1 and len(read_lines(filled)) == 17


def test_sarif_places_each_finding(filled):
    ledger.Grades().note(1, "[B?](x) {0}")
    write({"my post.md": f"\n70%{SCORE}"})
    assert cli("audit", "--sarif", "out.sarif").returncode == 1
    results = json.loads(Path("out.sarif").read_text())["runs"][0]["results"]
    places = [one["locations"][0]["physicalLocation"] for one in results]
    assert [(one["ruleId"], one["level"]) for one in results] == [
        ("open-question", "note"),
        ("stale-figure", "error"),
    ]
    assert [(one["artifactLocation"]["uri"], one["region"]["startLine"]) for one in places] == [
        ("evals.ledger/records/000000000000.jsonl", 17),
        ("my%20post.md", 2),
    ]
    assert r"\[B?\](x) {{0}}" in results[0]["message"]["text"]


def guard(script, needs=("grep",), extra="", command=("sh", "guard")):
    spec = f'name = "scan"\ncommand = {json.dumps(command)}\nneeds = {json.dumps(needs)}\n{extra}'
    files = 'rejects = ["bad"]\naccepts = ["good*"]\n'
    write({"audits/a.toml": f"[[guard]]\n{files}{spec}", "audits/guard": script})
    write({"audits/bad": "SECRET", "audits/good": "plain"})
    return ledger.run_audit(execute=True)


CLOSED = "grep -q SECRET; [ $? = 1 ] && exit 0; exit 2"


@pytest.mark.posix
def test_a_guard_runs_only_with_execute():
    report = guard(f"touch ran; {CLOSED}")
    assert report.ok and report.checks[0].examined == 4
    Path("audits/ran").unlink()
    assert (
        codes(ledger.run_audit(), "unchecked") == ["not-executed"]
        and not Path("audits/ran").exists()
    )


@pytest.mark.posix
@pytest.mark.parametrize(
    ("script", "options", "found"),
    [
        ("exit 0", {}, ["guard-missed"]),
        ("exit 1", {}, ["guard-refused"]),
        ("no-such-scanner", {}, ["guard-not-run"] * 2),
        ("", {"command": ["./no-such-scanner"]}, ["guard-not-run"]),
        ("sleep 600", {"extra": "timeout = 0.2"}, ["guard-not-run"] * 2),
        ("grep -q SECRET && exit 1; exit 0", {}, ["guard-fails-open"] * 2),
        (f"command -v grep || exit 0; {CLOSED}", {}, ["guard-fails-open"]),
        (
            "command -v grep || exit 1; " + CLOSED,
            {"extra": "reject_status = [2]"},
            ["guard-fails-open"],
        ),
        (f'[ -n "$RULES" ] || exit 0; {CLOSED}', {"needs": ["env:RULES"]}, ["guard-fails-open"]),
        (CLOSED, {"needs": ["jq"]}, ["dependency-not-broken"]),
        (
            "import sys\ntry:\n import msgspec\nexcept ImportError:\n sys.exit(0)\n"
            "sys.exit('SECRET' in open(sys.argv[1]).read())",
            {"needs": ["python:msgspec"], "command": [sys.executable, "guard", "{input}"]},
            ["guard-fails-open"],
        ),
    ],
)
def test_a_guard_that_does_not_guard_is_found(monkeypatch, script, options, found):
    monkeypatch.setenv("RULES", "set")
    assert codes(guard(script, **options)) == found
