"""Other markups, other command-line libraries, and text that is not about the project's code."""

import json
import unicodedata
from pathlib import Path

import pytest
from click.testing import CliRunner
from doccheck.test_docs_statements import PROJECT, examine, found, problems

import ledger
from ledger._cli.audit import audit_command

MORE = PROJECT | {
    "pyproject.toml": """
[project]
name = "kiln"
optional-dependencies = {raku = []}
scripts = {kiln = "kiln.cli:main", wheel = "kiln.wheel:app", mix = "kiln.mix:main"}
""",
    "Makefile": "check-all: lint\n\ttrue\n",
    "mkdocs.yml": "",
    "web/index.ts": "export function loadShelf(shelf_width) {}",
    "src/kiln/wheel.py": """
import enum, typer
from typing import Annotated

class Clay(str, enum.Enum):
    red = "red"

app = typer.Typer()
tools = typer.Typer()
app.add_typer(tools, name="tools")

@app.command()
def throw_pot(name: str, top_speed: int = 80, wet: bool = False, clay: Clay = Clay.red): ...

@tools.command("trim")
def cut(depth: Annotated[int, typer.Option("--mm", envvar="KILN_DEPTH")] = 2): ...
""",
    "src/kiln/mix.py": """
import fire

class Mixer:
    def stir(self, batch_size=4): ...

def main():
    fire.Fire(Mixer)
""",
    "src/kiln/studio.py": """
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated
from pydantic import BaseModel, Field
from pydantic_settings import BaseSettings, SettingsConfigDict
from kiln.core import Oven, fire

class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="STUDIO_")
    shelf_count: int = Field(6, ge=1)

class Order(BaseModel):
    pot_count: Annotated[int, Field(default=12)]
    rush_job: bool = False

@contextmanager
def rented() -> Iterator[Oven]: ...

def refire(pot, **options):
    return fire(pot, **options)
""",
}
STUDIO = "```python\nfrom kiln.studio import *\n"
TABLE = "====== =======\nOption Default\n====== =======\n``-v`` False\n"
# The page's ending, its text, a word that makes it true, one that makes it false, and the code.
STATEMENTS = [
    ("md", "`wheel @ mug`", "throw-pot", "spin", "unknown-command"),
    ("md", "`wheel throw-pot mug --@`", "no-wet", "dry", "unknown-option"),
    ("md", "`wheel throw-pot mug --clay @`", "red", "white", "wrong-choice"),
    ("md", "`wheel tools trim --@ 1`", "mm", "depth", "unknown-option"),
    ("md", "`--top-speed` defaults to @.", "80", "90", "wrong-default"),
    ("md", "`mix @`", "stir", "shake", "unknown-command"),
    ("md", "`mix stir --@=2`", "batch-size", "amount", "unknown-option"),
    ("md", "Set `KILN_@`.", "DEPTH", "WIDTH", "unknown-variable"),
    ("md", "Set `STUDIO_@`.", "SHELF_COUNT", "TIMEOUT", "unknown-variable"),
    ("md", "`STUDIO_SHELF_COUNT` defaults to @.", "6", "7", "wrong-default"),
    ("md", "`Order.pot_count` defaults to @.", "12", "7", "wrong-default"),
    ("md", STUDIO + "Order(@=1)\n```", "pot_count", "amount", "unknown-parameter"),
    ("md", STUDIO + "refire(1, @=1)\n```", "heat", "warmth", "unknown-parameter"),
    ("md", STUDIO + "with rented() as oven:\n  oven.@()\n```", "preheat", "warm", "unknown-name"),
    ("md", "```py\n%time it\nkiln.fire(\n  <pot>,\n  @=1,\n  ...\n)\n```", "heat", "h", "unknown-parameter"),
    ("md", "See `Oven.@`.", "preheat", "warm", "unknown-name"),
    ("md", "Use the `@` setting.", "rush_job", "in_hurry", "unknown-name"),
    ("md", "## History\n\nCall `kiln.@()` to list firings.", "fire", "log", "unknown-name"),
    ("md", "!!! note\n\n    Call `kiln.@()`.", "fire", "log", "unknown-name"),
    ("md", "::: kiln.core.@", "Oven", "Stove", "unknown-name"),
    ("md", "```{eval-rst}\n.. autoclass:: kiln.@\n```", "Oven", "Stove", "unknown-name"),
    ("md", "<h2>Set up</h2>\n\n[a](#@)", "set-up", "usage", "broken-anchor"),
    ("md", "`pip install 'kiln[@]'`", "raku", "salt", "unknown-extra"),
    ("md", "```sh\nmake @\n```", "check-all", "verify", "unknown-target"),
    ("md", "```toml\n[tool.kiln]\n@ = 1\n```", "shelf-count", "racks", "unknown-setting"),
    ("mdx", "import A from 'a'\n\n<A b={{c: 1}}>\n      ```py\n      kiln.@()\n      ```\n</A>", "fire", "log", "unknown-name"),
    ("mdx", "<Note>\n    Call `kiln.@()`.\n</Note>", "fire", "log", "unknown-name"),
    ("rst", "Title\n=====\n\nOne\ntwo ``kiln.@()``.", "fire", "log", "unknown-name"),
    ("rst", ".. odd:: x\n   :a: b\n\n   .. code:: python\n\n      kiln.@()", "fire", "log", "unknown-name"),
    ("rst", "Run::\n\n  $ kiln bake --@", "vent", "open", "unknown-option"),
    ("rst", ">>> 1\n1\n>>> kiln.fire(@=1)", "heat", "h", "unknown-parameter"),
    ("rst", ":odd:`x` and :meth:`it <Oven.@>`", "preheat", "warm", "unknown-name"),
    ("rst", ".. currentmodule:: kiln.core\n\n.. autofunction:: @", "fire", "stir", "unknown-name"),
    ("rst", ".. function:: fire(pot)\n\n   :param @: How hot.", "heat", "h", "unknown-parameter"),
    ("rst", "``--retries``\n  Tries. Defaults to @.", "3", "4", "wrong-default"),
    ("rst", "``layers``\n  Coats.\n\n  ``@`` by default.", "2", "4", "wrong-default"),
    ("md", "## Top speed\n\n- Type: int\n- Default: `@`", "80", "90", "wrong-default"),
    ("rst", TABLE + "--mode @\n====== =======", "fast", "slow", "wrong-default"),
    ("rst", ".. list-table::\n\n   * - Name\n     - Default\n   * - ``--wait``\n     - @", "120", "5", "wrong-default"),
    ("rst", ".. _setup:\n\nSee :ref:`@`.", "setup", "usage", "broken-anchor"),
    ("rst", ".. toctree::\n\n   docs/@", "guide", "manual", "broken-link"),
]  # fmt: skip
# ruff: noqa: E501


@pytest.mark.parametrize(("ending", "text", "true", "false", "code"), STATEMENTS)
def test_a_statement_is_confirmed_and_its_opposite_is_found(ending, text, true, false, code):
    pages = {
        f"{word}.{ending}": text.replace("@", own) for word, own in [("a", true), ("b", false)]
    }
    [problem] = problems(examine(MORE | pages))
    assert (problem.code, problem.file) == (code, f"b.{ending}")
    assert problem.line == text.count("\n", 0, text.index("@")) + 1


OF_OTHERS = {
    "README.md": "## History\n\n### 1.2.0\n\n`kiln.ignite()`",
    "docs/plans/next.md": "`kiln.ignite()`",
    "docs/site.md": "[a](../guide/) [b](/guide#first-firing) [c](api/oven.md)",
    "docs/reader.md": "Write your own `load_rack()` function, or the `my_module` setting.",
    "docs/web.md": "The `shelf_width` argument of the `loadShelf()` function.",
    "docs/near.md": "- `heat`: matters with `cone`, and that defaults to 6.",
    "docs/old.md": "Before:\n\n```python\nkiln.ignite()\n```",
    "docs/other.md": "```sh\npython main.py --fast\npip install 'clay[wet]'\n```",
    "tools/main.py": "import argparse\nargparse.ArgumentParser().parse_args()",
}


def test_text_about_something_else_raises_nothing():
    assert found(MORE | OF_OTHERS) == []


def test_rst_includes_nothing(tmp_path):
    (tmp_path / "outside.txt").write_text("``kiln.ignite()``")
    page = ".. include:: ../outside.txt\n\n.. csv-table::\n   :file: ../outside.txt\n"
    assert found(PROJECT | {"a.rst": page + "\n.. raw:: html\n\n   ``kiln.ignite()``"}) == []


def audit(*words):
    return CliRunner().invoke(audit_command, ["docs", "project", *words])


def test_the_summary_says_which_pages_were_not_read():
    names = ("a.rst", "b.mdx", "c.ipynb", ".github/CONTRIBUTING.md", ".github/bug.md", "tests/d.md")
    examine(PROJECT | dict.fromkeys(names, "``kiln.fire()``"))
    [docs] = json.loads(audit("--json").output)["docs"]
    assert docs["pages_read"] == 4
    unread = [page["file"] for page in docs["pages_not_read"]]
    assert unread == [".github/bug.md", "c.ipynb", "tests/d.md"]
    text = " ".join(audit().output.split())
    assert "Read 4 pages" in text and "in another format: c.ipynb" in text


def test_a_baseline_only_shrinks():
    def codes(page, update=False):
        examine(PROJECT | {"README.md": f"`kiln.fire()`\n\n{page}"})
        report = ledger.audit_docs("project", baseline="b.json", update_baseline=update)
        return [problem.code for problem in report.problems]

    assert codes("`kiln.one()` `kiln.two()`", update=True) == []
    first = Path("b.json").read_bytes()
    assert codes("Moved.\n\n`kiln.two()`\n\n`kiln.one()`") == []
    assert codes("`kiln.one()` `kiln.two()`\n\n`kiln.two()`", update=True) == ["unknown-name"]
    assert Path("b.json").read_bytes() == first
    assert codes("`kiln.one()`") == ["stale-baseline"]
    assert codes("`kiln.one()` `kiln.three()`", update=True) == ["unknown-name"]
    assert codes("`kiln.one()` `kiln.two()`") == ["unknown-name"]
    assert codes("", update=True) == []
    assert codes("`kiln.one()`", update=True) == ["unknown-name"]


def test_a_baseline_in_the_project_is_not_taken_for_its_source():
    examine(PROJECT | {"README.md": "Call `read_rack()`. See [this](naïve.md)."})
    path = Path("project/b.json")
    ledger.audit_docs("project", baseline=path, update_baseline=True)
    path.write_text(unicodedata.normalize("NFD", path.read_text("utf-8")), "utf-8")
    assert ledger.audit_docs("project", baseline=path).problems == []
    assert len(ledger.audit_docs("project").problems) == 2


@pytest.mark.parametrize("text", [None, "", "[]", '{"accepted": [{"file": 1}]}'])
def test_a_missing_or_damaged_baseline_is_refused(text):
    examine(PROJECT)
    if text is not None:
        Path("b.json").write_text(text)
    with pytest.raises(ledger.LedgerError, match="baseline"):
        ledger.audit_docs("project", baseline="b.json", update_baseline=text is not None)
