"""True statements in a project's docs raise nothing, and planted differences are found."""

from pathlib import Path

import pytest

from ledger._doccheck.examine import examine_docs
from ledger._doccheck.settings import DocsSettings

PROJECT = {
    "pyproject.toml": '[project.scripts]\nkiln = "kiln.cli:main"\nglaze = "kiln.glaze:main"\n',
    "docs/guide.md": "# Guide\n\n## First firing\n",
    "scripts/release.sh": "",
    "src/kiln/__init__.py": "from .core import *\nfrom . import core\n",
    "src/kiln/__main__.py": "from kiln.cli import main\n\nmain()\n",
    "src/kiln/core.py": """
import os
from dataclasses import dataclass
from elsewhere import Widget

MAX_SIZE = 100
CHUNK_BYTES = 4 * 1024
FUEL = "gas"
HOME = os.environ.get("KILN_HOME", "/var/kiln")
WORKERS = int(os.getenv("KILN_WORKERS", "4"))

def fire(pot, heat=900, *, slow=False, cone="six"): ...
def load_shelf(path, limit=MAX_SIZE): ...
def forward(**options): ...

class Base:
    def close(self): ...

class Oven(Base):
    def __init__(self, name, timeout=30.0):
        self.name = name
    def __enter__(self):
        return self
    def preheat(self, minutes=15): ...

@dataclass
class Recipe:
    title: str
    layers: int = 2

class Panel(Widget): ...

class Bag:
    def __getattr__(self, name): ...
""",
    "src/kiln/cli.py": """
import click

RETRIES = 3
verbose = click.option("-v", "--verbose", is_flag=True)

def shared(command):
    return click.option("--shelf", default="top", envvar="KILN_SHELF")(verbose(command))

@click.group()
@click.option("--config", default="kiln.toml")
def main(config): ...

@main.command()
@click.argument("pot")
@click.option("--retries", default=RETRIES)
@click.option("--mode", type=click.Choice(["fast", "slow"]), default="fast")
@click.option("--vent/--no-vent", default=True)
@shared
def bake(**given): ...

@click.command("cool-down")
@click.option("--wait", default=120)
def cool(wait): ...

main.add_command(cool)
""",
    "src/kiln/glaze.py": """
import argparse

def common(parser):
    parser.add_argument("--colour", default="blue")

def build():
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers()
    one = commands.add_parser("dip")
    one.add_argument("-c", "--coats", type=int, default=2)
    common(one)
    one = commands.add_parser("spray")
    one.add_argument("--pressure", default=1.5)
    return parser

def main():
    build().parse_args()
""",
}
TABLE = "| {} | Default | Meaning |\n|---|---|---|\n"
HELP = "```\nUsage: kiln bake [OPTIONS] POT\n\nOptions:\n  "

# The text, a word that makes it true, one that makes it false, and the problem's code.
STATEMENTS = [
    ("See `kiln.@`.", "core", "engine", "unknown-name"),
    ("Call `kiln.@()`.", "fire", "ignite", "unknown-name"),
    ("Call `@()` first.", "load_shelf", "read_rack", "unknown-name"),
    ("The `@` class holds pots.", "Oven", "Furnace", "unknown-name"),
    ("Then `Oven.@()`.", "close", "shut", "unknown-name"),
    ("```python\nfrom kiln import @\n```", "Recipe", "Formula", "unknown-name"),
    ("```py\nimport kiln\nwith kiln.Oven(1) as o:\n  o.@()\n```", "preheat", "w", "unknown-name"),
    ("```pycon\n>>> kiln.fire(1, @=2)\n```", "heat", "warmth", "unknown-parameter"),
    ("```python\nkiln.fire(1, 2@)\n```", "", ", 3", "too-many-arguments"),
    ("Use `Recipe(@=1)`.", "layers", "coats", "unknown-parameter"),
    ("`fire()` takes a `@` argument.", "slow", "gentle", "unknown-parameter"),
    ("## `fire(pot, heat=@)`", "900", "800", "wrong-default"),
    ("## fire(pot, @=900)", "heat", "degrees", "unknown-parameter"),
    ("```python\ndef fire(pot, heat: int = @) -> None\n```", "900", "1", "wrong-default"),
    ("## `fire`\n\n- `@`: what to fire", "pot", "vase", "unknown-parameter"),
    ("## fire\n\nParameters:\n\n- **slow** (bool, default: @)", "False", "True", "wrong-default"),
    ("## `Oven`\n\n" + TABLE.format("Parameter") + "| `timeout` | @ |", "30", "6", "wrong-default"),
    ("The `limit` of `load_shelf()` defaults to @.", "100", "10", "wrong-default"),
    ("`fire()` uses a default `cone` of `@`.", '"six"', '"ten"', "wrong-default"),
    ("`minutes` defaults to @.", "15", "20", "wrong-default"),
    ("`Oven` waits for `timeout` seconds (@ by default).", "30", "10", "wrong-default"),
    ("`MAX_SIZE` is @.", "100", "200", "wrong-value"),
    ("`kiln.CHUNK_BYTES` is @ KiB.", "4", "8", "wrong-value"),
    ("`FUEL = @`", '"gas"', '"wood"', "wrong-value"),
    ("| Constant | Value |\n|-|-|\n| `MAX_SIZE` | @ |", "100", "99", "wrong-value"),
    ("At most `MAX_SIZE` (@) pots fit.", "100", "50", "wrong-value"),
    ("`@` is 100.", "MAX_SIZE", "POT_LIMIT", "unknown-name"),
    ("```sh\nkiln --config a.toml @ mug\n```", "bake", "roast", "unknown-command"),
    ("Run `kiln @`.", "cool-down", "cool", "unknown-command"),
    ("The `@` command fires it.", "bake", "broil", "unknown-command"),
    ("```console\n$ kiln bake mug \\\n  --@ 2\ndone\n```", "retries", "wait", "unknown-option"),
    ("```sh\npython -m kiln bake -@ mug | cat -n\n```", "v", "q", "unknown-option"),
    ("```sh\nkiln bake --mode @ mug\n```", "slow", "warm", "wrong-choice"),
    ("```sh\nglaze @ --colour red\n```", "dip", "spray", "unknown-option"),
    ("```sh\nuv run glaze @\n```", "spray", "brush", "unknown-command"),
    ("Pass `--@` for more.", "no-vent", "chatty", "unknown-option"),
    ("## kiln bake\n\n- `--@`: text", "shelf", "wait", "unknown-option"),
    ("`--retries` defaults to @.", "3", "5", "wrong-default"),
    ("Use `--retries` to try again. The default is @.", "three", "five", "wrong-default"),
    ("By default, `--wait` is @ minutes.", "2", "3", "wrong-default"),
    ("- `-c`, `--coats N`: coats (default: @)", "2", "5", "wrong-default"),
    ("`kiln bake` tries @ times by default (`--retries`).", "3", "4", "wrong-default"),
    (TABLE.format("Option") + "| `--colour` | @ | x |", "blue", "red", "wrong-default"),
    (HELP + "--@ TEXT  Where.\n```", "shelf", "rack", "unknown-option"),
    (HELP + "--retries N  Tries.\n         [default: @]\n```", "3", "4", "wrong-default"),
    ("Set `KILN_@` to move it.", "HOME", "ROOT", "unknown-variable"),
    ("```sh\nexport KILN_@=low\n```", "SHELF", "RACK", "unknown-variable"),
    ("Set the `@` environment variable.", "KILN_HOME", "POTTERY_HOME", "unknown-variable"),
    (TABLE.format("Variable") + "| `KILN_WORKERS` | `@` | x |", "4", "8", "wrong-default"),
    ("`KILN_HOME` defaults to `@`.", "/var/kiln", "/opt/kiln", "wrong-default"),
    ("The code is in `src/kiln/@.py`.", "core", "engine", "missing-path"),
    ("```sh\n./scripts/@.sh\n```", "release", "publish", "missing-path"),
    ("See docs/@.md for more.", "guide", "manual", "missing-path"),
    ("- `--retries`\n  - Default: @", "3", "9", "wrong-default"),
    ("--retries defaults to 3 and --wait to @.", "120", "9", "wrong-default"),
    ("`--mode` is `fast` or `slow`; the default is `@`.", "fast", "slow", "wrong-default"),
    ("`kiln bake` accepts `--@`.", "retries", "wait", "unknown-option"),
    ("```\nusage: glaze [-h] {dip,@} ...\n```", "spray", "brush", "unknown-command"),
    ("```python\nfire(\n  pot,\n  heat=@,\n) -> None\n```", "900", "1", "wrong-default"),
    ("```pycon\n>>> kiln.MAX_SIZE\n@\n```", "100", "5", "wrong-value"),
    ("[Guide](docs/@.md)", "guide", "manual", "broken-link"),
    ('<img src="docs/@.md">', "guide", "logo", "broken-link"),
    ("[Guide](docs/guide.md#@-firing)", "first", "last", "broken-anchor"),
]


def examine(files, execute=False, **settings):
    for name, text in files.items():
        path = Path("project", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return examine_docs(Path("project"), DocsSettings(**settings), execute=execute)


def problems(examinations):
    return [problem for examination in examinations for problem in examination.problems]


def found(files, **settings):
    return [(problem.code, problem.line) for problem in problems(examine(files, **settings))]


@pytest.mark.parametrize(("text", "true", "false", "code"), STATEMENTS)
def test_a_statement_is_confirmed_and_its_opposite_is_found(text, true, false, code):
    confirmed = examine(PROJECT | {"README.md": text.replace("@", true)})
    assert problems(confirmed) == []
    assert sum(examination.examined for examination in confirmed)
    [problem] = problems(examine({"README.md": text.replace("@", false)}))
    assert (problem.code, problem.severity, problem.file) == (code, "error", "README.md")
    line = text.count("\n", 0, text.index("@")) + 1
    assert problem.line == line


UNDECIDED = [
    "## Changelog\n\n- `kiln.ignite()` and `--chatty`",
    "`--chatty` was removed.",
    "`Panel.resize()` and `Bag.anything`",
    "`forward(anything=1)`",
    "Run pip with `--user`.",
    "```sh\nexport HTTPS_PROXY=x\n```",
    "Create `docs/notes.md` in your project.",
    "[Site](https://example.org/missing)",
    "`--retries` defaults to 5 on Windows.",
    "`--config` defaults to the nearest one.",
    "<!-- ledger: ignore -->\n- a\n- `kiln.ignite()`",
    "`kiln.ignite()` <!-- ledger: ignore -->",
    "Settings are in `kiln.yaml`.",
]


@pytest.mark.parametrize("text", UNDECIDED)
def test_what_cannot_be_decided_is_counted_and_raises_nothing(text):
    examinations = examine(PROJECT | {"README.md": text})
    assert problems(examinations) == []
    assert sum(examination.undecided for examination in examinations)


def test_a_finding_says_what_the_code_has():
    [problem] = problems(examine(PROJECT | {"README.md": "`--retries` defaults to 5."}))
    assert problem.message == "The default of --retries is given as 5, but the code has 3."


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n        {name} (int): How many. Defaults to {value}.",
        "Parameters\n    ----------\n    {name} : int, default {value}\n        How many.",
        ":param int {name}: How many, defaults to {value}",
    ],
)
def test_docstrings_of_each_style(section):
    source = f'def stack(height=3):\n    """\n    Stack.\n\n    {section}\n    """\n'
    line = source.count("\n", 0, source.index("{name}")) + 1
    assert found({"pots.py": source.format(name="height", value=3)}) == []
    assert found({"pots.py": source.format(name="height", value=4)}) == [("wrong-default", line)]
    assert found({"pots.py": source.format(name="size", value=3)}) == [("unknown-parameter", line)]


SCRIPT = """
import argparse
def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--size")
if __name__ == "__main__":
    main()
"""


@pytest.mark.parametrize(
    ("name", "text", "command"),
    [
        ("setup.py", "setup(entry_points={'console_scripts': ['go=tool:main']})", "go"),
        ("setup.cfg", "[options.entry_points]\nconsole_scripts =\n  go = tool:main", "go"),
        ("pyproject.toml", "[tool.poetry.scripts]\ngo = 'tool:main'", "go"),
        ("notes.txt", "", "python3 tool.py"),
        ("notes.txt", "", "python -m tool"),
    ],
)
def test_each_way_to_name_a_program(name, text, command):
    readme = f"```sh\n{command} --size 1\n{command} --weight 1\n```"
    assert found({name: text, "tool.py": SCRIPT, "README.md": readme}) == [("unknown-option", 3)]


LAZY_GROUP = {
    "pyproject.toml": "[project.scripts]\ngo = 'tool:main'",
    "later.py": "import click\n@click.command('mix')\n@click.option('--wet')\ndef f(): ...",
    "README.md": "`go mix --wet 1`\n`go mix --dry`\n`go stir`",
    "tool.py": """
import click
HOMES = {"mix": "later"}
class Lazy(click.Group):
    def get_command(self, context, name):
        return load(HOMES[name])
@click.group(cls=Lazy)
def main(): ...
""",
}
WITH_PLUGINS = LAZY_GROUP["tool.py"] + "plugins.register(main)"


def test_a_group_that_loads_commands_lazily_is_decided_and_one_with_plugins_is_not():
    assert found(LAZY_GROUP) == [("unknown-option", 2), ("unknown-command", 3)]
    assert found({"tool.py": WITH_PLUGINS}) == [("unknown-option", 2)]
    handed_on = LAZY_GROUP["tool.py"] + "decorate(main)"
    assert found({"tool.py": handed_on}) == [("unknown-option", 2), ("unknown-command", 3)]


def test_flags_that_are_computed_are_decided_only_as_far_as_they_are_known():
    tool = """
from argparse import *
class Parser(ArgumentParser): ...
parser = Parser()
for side in ("left", "right"):
    parser.add_argument(f"--{side}")
parser.add_argument("--{}-size".format(kind()))
"""
    readme = "`python tool.py --left 1 --any-size 2`\n`python tool.py --top 1`"
    assert found({"tool.py": tool, "README.md": readme}) == [("unknown-option", 2)]


def test_a_function_may_hide_the_module_of_its_name():
    files = {
        "trim/__init__.py": "from .trim import *",
        "trim/trim.py": "def trim(width): ...",
        "README.md": "```python\nfrom trim import trim\ntrim(width=1)\ntrim(height=1)\n```",
    }
    assert found(files) == [("unknown-parameter", 4)]
