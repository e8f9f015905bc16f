"""A name that the project had when a page gave it is the project's, however the page gives it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from doccheck.test_docs_statements import examine, problems

from ledger._doccheck import git_history
from ledger._doccheck.coverage import DocsCoverage
from ledger._doccheck.examine import examine_docs
from ledger._doccheck.settings import DocsSettings

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")

SOURCE = """import os
import sys

PORT = 8123


class WoodOven:
    def __init__(self):
        self.flue_width = os.environ.get("CHIMNEY_DRAUGHT")

    def rake_embers(self, settings):
        return settings["ash_depth"], "--bank-fire" in sys.argv
"""
PROJECT = {
    "kiln/__init__.py": SOURCE,
    "pyproject.toml": '[project]\nname = "kiln"\n[project.scripts]\nstoke-up = "kiln:main"\n',
}
# What is renamed, to what, and text that by itself does not show whose the name is.
RENAMINGS = {
    "class": ("WoodOven", "Furnace", "Anything like WoodOven will do."),
    "method": ("rake_embers", "tidy", "Most people rake_embers first."),
    "attribute": ("flue_width", "vent", "- `flue_width`: how wide it is"),
    "key": ("ash_depth", "residue", "```yaml\nash_depth: 3\n```"),
    "option": ("--bank-fire", "--idle", "Some people add `--bank-fire`."),
    "variable": ("CHIMNEY_DRAUGHT", "AIR", "It may help to raise `CHIMNEY_DRAUGHT`."),
    "program": ("stoke-up", "heat", "```sh\nstoke-up --help\n```"),
    "default": ("8123", "9000", "It listens on a `port`, such as yours, or on `8123` (default)."),
}


def git(*arguments, folder="project"):
    identity = ("-c", "user.name=a", "-c", "user.email=a@example.org")
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.check_output(command, env=environment, text=True).strip()


def commit(files):
    for name, text in files.items():
        Path("project", name).parent.mkdir(parents=True, exist_ok=True)
        Path("project", name).write_text(text, encoding="utf-8")
    git("init", "-q", "-b", "main")
    git("add", "-A")
    git("commit", "-q", "--allow-empty", "-m", "Change")
    return git("rev-parse", "HEAD")


def renamed(old, new):
    return {name: text.replace(old, new) for name, text in PROJECT.items()}


def cases():
    """What is committed, what is then written, and the page with a finding, for the fit."""
    for old, new, text in RENAMINGS.values():
        yield PROJECT | {"README.md": text}, renamed(old, new), "README.md"


def messages(files=None):
    return [problem.message for problem in problems(examine(files or {}))]


def coverage(folder="project"):
    covered = DocsCoverage()
    examine_docs(Path(folder), DocsSettings(), execute=False, coverage=covered)
    return covered.commits_read, covered.history_not_read


@pytest.fixture
def outdated():
    old, new, text = RENAMINGS["class"]
    first = commit(PROJECT | {"README.md": text})
    commit(renamed(old, new))
    return first


@pytest.mark.parametrize("kind", RENAMINGS)
def test_a_renaming_is_found_only_with_the_history(kind):
    old, new, text = RENAMINGS[kind]
    first = commit(PROJECT | {"README.md": text})
    assert messages() == []
    [uncommitted] = messages(renamed(old, new))
    assert old in uncommitted and uncommitted.endswith(f"at commit {first[:8]}.")
    commit({})
    commit({"other.txt": ""})
    assert messages() == [uncommitted]
    shutil.rmtree("project/.git")
    assert messages() == []


@pytest.mark.parametrize("kind", RENAMINGS)
def test_a_line_that_was_written_after_the_renaming_means_something_else(kind):
    old, new, text = RENAMINGS[kind]
    commit(PROJECT | {"README.md": "Kiln"})
    commit(renamed(old, new))
    commit({"README.md": text})
    assert messages() == []


def test_a_branch_that_kept_the_old_name_does_not_make_a_later_line_old():
    old, new, text = RENAMINGS["class"]
    commit(PROJECT)
    git("checkout", "-q", "-b", "side")
    commit({"kiln/__init__.py": SOURCE + "\n\nLIMIT = 1\n"})
    git("checkout", "-q", "main")
    commit(renamed(old, new))
    git("merge", "-q", "--no-edit", "side")
    commit({"README.md": text})
    commit({"other.txt": ""})
    assert messages() == []


def test_a_removed_file_is_found():
    first = commit(
        PROJECT | {"recipes/basic.json": "{}", "README.md": "Edit `recipes/basic.json`."}
    )
    git("rm", "-q", "recipes/basic.json")
    assert messages() == [
        f"There is no recipes/basic.json. It was in recipes/basic.json at commit {first[:8]}."
    ]


def test_a_page_and_a_module_keep_their_history_when_they_are_moved():
    old, new, text = RENAMINGS["default"]
    commit(PROJECT | {"OLD.md": text})
    commit(renamed(old, new))
    Path("project/src").mkdir()
    git("mv", "kiln", "src/kiln")
    git("mv", "OLD.md", "README.md")
    commit({})
    assert len(messages()) == 1


def test_a_project_in_a_folder_of_a_repository_has_its_own_history():
    old, new, text = RENAMINGS["class"]
    commit({f"inner/{name}": own for name, own in (PROJECT | {"README.md": text}).items()})
    commit({"outside.py": ""})
    commit({f"inner/{name}": own for name, own in renamed(old, new).items()})
    assert len(problems(examine_docs(Path("project/inner"), DocsSettings(), execute=False))) == 1
    assert coverage("project/inner") == (2, None)


def test_a_committed_file_is_read_though_a_pattern_ignores_it():
    commit(PROJECT | {"kiln/local.py": "def glaze(): ...", "README.md": "`kiln.local.glaze(a=1)`"})
    commit({".gitignore": "local.py"})
    assert messages() == ["kiln.local.glaze has no parameter a."]


def test_what_was_not_read_is_said(outdated, monkeypatch):
    assert coverage() == (2, None)
    git("clone", "-q", "--depth=1", Path("project").resolve().as_uri(), "shallow", folder=".")
    assert coverage("shallow") == (1, "the clone is shallow")
    shutil.rmtree("shallow/.git")
    assert coverage("shallow") == (0, "the project is in no repository")
    git("init", "-q", folder="shallow")
    assert coverage("shallow") == (0, "no commit has the project")
    blob = git("rev-parse", "HEAD~:kiln/__init__.py")
    Path("project/.git/objects", blob[:2], blob[2:]).unlink()
    assert coverage() == (2, "the repository lacks some files")
    monkeypatch.setattr(git_history, "_MAX_COMMITS", 1)
    assert coverage() == (1, "the rest is past the limit")
    monkeypatch.setenv("PATH", "")
    assert coverage() == (0, "git could not be started")


def test_a_program_that_the_repository_names_is_not_started(outdated):
    git("config", "core.fsmonitor", f"touch {Path('started').resolve()}")
    assert len(messages()) == 1 and not Path("started").exists()
    git("status")
    assert Path("started").exists()


def test_a_baseline_holds_in_a_clone_without_the_history(outdated):
    settings = DocsSettings(baseline="accepted.json")
    examine_docs(Path("project"), settings, execute=False, update_baseline=True)
    stored = Path("project/accepted.json").read_text()
    assert len(json.loads(stored)["accepted"]) == 1
    Path("project/.git").rename("aside")
    assert problems(examine_docs(Path("project"), settings, execute=False)) == []
    examine_docs(Path("project"), settings, execute=False, update_baseline=True)
    assert Path("project/accepted.json").read_text() == stored
    Path("aside").rename("project/.git")
    [stale] = problems(examine({"README.md": "Any Furnace."}, baseline="accepted.json"))
    assert stale.code == "stale-baseline"


@pytest.mark.parametrize(("home", "findings"), [("kiln/clay", 0), ("kiln/parts", 1)])
def test_a_removed_folder_may_have_become_the_dependency_of_its_name(home, findings):
    text = RENAMINGS["class"][2]
    commit({f"{home}/ovens.py": SOURCE, "kiln/__init__.py": "import clay", "README.md": text})
    git("rm", "-qr", home)
    commit({})
    assert len(messages()) == findings


@pytest.mark.parametrize(("imported", "findings"), [("clay", 0), ("json", 1)])
def test_removed_modules_may_have_moved_into_a_new_dependency(imported, findings):
    modules = {"kiln/ovens.py": SOURCE, "kiln/a.py": "A = 1", "kiln/b.py": "B = 1"}
    commit(modules | {"kiln/__init__.py": "", "README.md": RENAMINGS["class"][2]})
    git("rm", "-q", *modules)
    commit({"kiln/__init__.py": f"import {imported}"})
    assert len(messages()) == findings
