"""A ledger.toml applies only where, and as, its user approved it."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import ROOT

import ledger
from ledger._cli.main import cli

SETTINGS = 'accept-grades = true\n[column]\nresponse = "said"\n[grade]\nyes = "correct"\n'


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


def applied(*arguments):
    return json.loads(run(*arguments, "--json").stdout).get("settings", {}).get("applied")


@pytest.fixture
def project(monkeypatch):
    Path("mine").mkdir()
    monkeypatch.chdir("mine")
    Path("ledger.toml").write_text(SETTINGS)
    Path("t.csv").write_text("prompt,said,other,expected,grade\nq,a,b,a,yes\n")
    assert "--accept-grades" in run("trust", "--settings").output
    assert run("init").exit_code == run("import", "t.csv").exit_code == 0
    return Path.cwd()


def test_approved_settings_apply_and_say_so(project, monkeypatch):
    done = run("recompute-scores")
    assert done.exit_code == 0
    assert done.stdout.startswith("Settings applied from ledger.toml: --accept-grades\n")
    assert run("--no-settings", "recompute-scores").exit_code == 3
    assert ledger.recompute_scores().exit_code == 3
    assert applied("recompute-scores", "--accept-grades") is None
    assert "--column response=said" not in applied("check", "t.csv", "--column", "response=other")
    assert applied("report") == applied("rescore", "--errors", "wrong") == ["--accept-grades"]
    run("bundle", "-o", "b.zip")
    assert run("replicate", "b.zip").exit_code == 3
    Path("below").mkdir()
    monkeypatch.chdir("below")
    assert "Settings applied from" in run("check", "absent.csv").stderr
    assert run("check", "../t.csv").exit_code == 0 and applied("audit", "docs") is None


def test_columns_give_way_to_a_harness(project):
    log = ROOT / "tests/formats/inspect_files/00-control.json"
    assert applied("check", log) == ["--accept-grades"]
    assert run("check", log, "--column", "response=other").exception.code == "bad-option"


@pytest.mark.posix
@pytest.mark.parametrize("how", ["copied", "nested", "linked", "changed", "garbled"])
def test_a_file_that_was_not_approved_is_not_applied(project, monkeypatch, how):
    folder = {"copied": project.parent / "clone", "nested": project / "clone"}.get(how, project)
    if how == "linked":
        (folder := project.parent / "clone").mkdir()
        (folder / "ledger.toml").symlink_to(project / "ledger.toml")
    elif folder != project:
        folder.mkdir()
        shutil.copy2("ledger.toml", folder)
    else:
        Path("ledger.toml").write_bytes(b"\xff[" if how == "garbled" else b"accept-grades = true")
    monkeypatch.chdir(folder)
    done = run("recompute-scores", project / "evals.ledger")
    assert done.exit_code == 3 and "ledger.toml is not applied" in done.stderr


@pytest.mark.parametrize(
    "line",
    [
        'key = "k.vkey"',
        "execute = true",
        'model = "python:a:b"',
        'strict = "no"',
        'parser = "x"',
        "[",
    ],
)
def test_only_harmless_options_can_be_approved(line):
    Path("ledger.toml").write_text(line)
    assert run("trust", "--settings").exception.code == "unreadable-input"
    assert not Path("home/settings").exists()
