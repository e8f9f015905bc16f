"""Each pair differs only in whether it is certain that the text is about the project's code."""

import pytest
from doccheck.test_docs_statements import examine, problems
from doccheck.test_docs_unseen import MORE

PROJECT = MORE | {
    "src/kiln/newer.py": """
type Cone = int

def stack[T](pots: list[T], rows=2):
    return f"{pots["a"]}"
""",
    "src/kiln/store.py": """
import os
from clay import Model

URL = os.getenv("STORE_BASE_URL")

class Table:
    def insert(self, row): ...
    def search(self, text): ...
    def remove(self, row): ...

class Net(Model):
    def save(self): ...

class Glaze:
    coat_count = IntegerField(default=2)
    def apply_coat(self):
        raise NotImplementedError
    @property
    def wet(self):
        return self

declare(env="STORE_RACK_ID")

limit = getattr(os, "FIRING_LIMIT", 5)

class Rack:
    def __iter__(self) -> "Iterator[Table]": ...

class Phases:
    def __getattr__(self, name): ...
    def is_state(self): ...

class Steps:
    def is_state(self): ...

def underline(page): ...

class Formats: ...

class State:
    OPEN, SHUT = range(2)

@dataclass
class Shelf:
    _slot: int

def feed(heat=1): ...
def stoke(**given):
    feed(given.pop("logs"), **given)

def rest(cool_seconds=-1, warm_seconds=5, log_encoding="utf-8"): ...

_table = Table()
search = _table.search

class Router:
    def __call__(self, base_url=None): ...

route = Router()

def connect(*, schemas, **others):
    return Model(**others)

def keep(lifetime_seconds=3600): ...
def cache(lifetime_seconds=None): ...
def wait_fixed(): ...
def wait_random(): ...
def stop_after_delay(): ...
""",
    "src/kiln/snap.py": """
import click
from click_default_group import DefaultGroup

@click.group(cls=DefaultGroup, default="shot")
def main(): ...

@main.command()
@click.argument("url")
@click.option("--browser-arg", "-c:a")
def shot(url, browser_arg): ...

if __name__ == "__main__":
    main()
""",
    "src/kiln/shim.py": "def __getattr__(name):\n    if name == 'OldOven': return 1\n    raise AttributeError(name)",
    "src/kiln/formats.py": "for name in formats:\n    setattr(store.Formats, name, 1)",
    "docs/index.md": "{!docs/part.md!}",
    "docs/part.md": "",
    "setup.cfg": "[extras]\nslip = clay",
    "src/kiln/stubbed.py": "",
    "src/kiln/stubbed.pyi": "class Message: ...",
    "src/kiln/tools/__main__.py": "import argparse\nargparse.ArgumentParser().parse_args()",
    "lab/models/__init__.py": "def train(): ...",
    "lab/fit.py": "import tyro\nclass Plan:\n    warmup_steps: int\ntyro.cli(Plan)",
    "compose.yaml": "POT_SHAPE: ${POT_SIZE}",
    "lab/start.py": "from lab.models import train",
    "examples/basic_use.py": "",
    ".gitignore": "docs/built/\n",
}
PROJECT["pyproject.toml"] = MORE["pyproject.toml"].replace(
    'mix = "', 'snap = "kiln.snap:main", mix = "'
)
GONE = "`kiln.ignite()`"
STORE = "```python\nfrom kiln.store import *\n"
REPOSITORY = "[a](https://github.com/a/{0}/blob/main/Makefile) [b](https://github.com/a/{0}/tree/main/src) [c](https://github.com/a/{0}/blob/main/lost.py)"
HEADINGS = "".join(f"## `{own}`\n\nText.\n\n" for own in ("STORE_BASE_URL", "STORE_RACK_ID", "{}"))
LABELLED = "## `STUDIO_SHELF_COUNT`\n\n: Shelves.\n\n    - **Required:** No, defaults to `{}`"
EXPORTED = "```sh\nexport STUDIO_SHELF_COUNT=9\n```\n\nDefaults to `{}`."
HELP = "```\nUsage: {} [OPTIONS]\n\nOptions:\n  --fast  Hurry.\n```"
# A page that raises nothing, and one much like it that has one finding. A pair names its file.
PAIRS = {
    "help of another main": (HELP.format("__main__.py"), HELP.format("kiln bake")),
    "help with a usage of its own": (HELP.format("other\n\n  Usage:\n\n    x"), HELP.format("kiln bake\n\n  Usage:\n\n    x")),
    "link that a site resolves": (("docs/a.md", "[a](../guide/)"), ("docs/a.md", "[a](../manual.md)")),
    "file that a build makes": ("[a](docs/built/a.md)", "[a](docs/lost/a.md)"),
    "included snippet": ('--8<-- "examples/basic_use.py"', '--8<-- "examples/first_use.py"'),
    "contributors": ("<!-- ALL-CONTRIBUTORS-LIST:START -->\n[a](#ideas-a)\n<!-- ALL-CONTRIBUTORS-LIST:END -->", "[a](#ideas-a)"),
    "another repository": ("[`kiln.ignite()`](https://example.org)", GONE),
    "another library": ("Click's `load_shelves()` function.", "The `load_shelves()` function."),
    "set aside": (f"Use `kiln.fire()` instead of {GONE}.", f"Use {GONE} instead of `kiln.fire()`."),
    "earlier version": (("docs/versions/0.14.0/a.md", GONE), ("docs/topics/a.md", GONE)),
    "highest version": (("site/v2/a.md", GONE), ("site/v3/a.md", GONE)),
    "migration": (("docs/migration/a.md", GONE), ("docs/migrations.md", GONE)),
    "plan": (f"## Non-goals\n\n## Open questions\n\n{GONE}", f"## Open questions\n\n{GONE}"),
    "draft": (f"**Status:** Draft\n\n{GONE}", f"**Status:** Stable\n\n{GONE}"),
    "working note": (("refactoring/01.md", GONE), ("refactoring/README.md", GONE)),
    "promise": ("```sh\nkiln bake --all # coming soon\n```", "```sh\nkiln bake --all # every pot\n```"),
    "reader's file": ("Create `scripts/deploy.sh`.", "Run `scripts/deploy.sh`."),
    "download": ("```sh\ncurl -Lo examples/a.pkl URL\n```", "```sh\npython examples/a.py\n```"),
    "placeholder path": ("See `docs/path/to/file.md`.", "See `docs/setup.md`."),
    "placeholder module": ("```py\nimport kiln.my_module\n```", "```py\nimport kiln.engine\n```"),
    "neighbour's default": ("## `--wait`\n\nUsed together with `--retries` (defaults to 120).", "## `--wait`\n\nUsed together with `--retries`. Defaults to 3."),
    "default of None": ("`lifetime_seconds` defaults to `None`.", "`lifetime_seconds` defaults to 60."),
    "Field's default": ("`shelf_count` defaults to 6.", "`shelf_count` defaults to 7."),
    "setting without prefix": ("- `SHELF_COUNT`: Default is 6.", "- `SHELF_COUNT`: Default is 7."),
    "TypeScript": ("```ts\nkiln.ignite()\n```\n\nCall `loadShelf()`.", "```py\nkiln.ignite()\n```"),
    "stub": ("`kiln.stubbed.Message`", "`kiln.stubbed.Record`"),
    "file's name": ("`kiln.uuid.report.jsonl`", "`kiln.uuid.report`"),
    "package's name": ("`kiln.deb`", "`kiln.debug_mode`"),
    "setting's key": ("`kiln.blue`", "`kiln.green`"),
    "argument's stand-in": ("- `load_shelf(folder)`: loads it", "## `load_shelf(folder=None)`"),
    "decorator's argument": (("a.rst", ".. decorator:: load_shelf(function)"), ("a.rst", ".. function:: load_shelf(function: str)")),
    "example's function": (("a.rst", ":func:`rack`::\n\n  def rack(): ..."), ("a.rst", ":func:`rack`::\n\n  rack()")),
    "annotation": ("## `fire(pot: Callable[..., Any])`", "## `fire(vase: Callable[..., Any])`"),
    "unknown base": (STORE + "Net().save_pretrained()\n```", STORE + "Table().insert_many()\n```"),
    "callable object": (STORE + "route(base_url=1)\n```", STORE + "route(root=1)\n```"),
    "lacking argument": (STORE + "connect(schemas=1, schema_names=1)\n```", STORE + "connect(schema_names=1)\n```"),
    "newer Python": ("Call `kiln.newer.stack(rows=1)`", "`kiln.newer.stack(layers=1)`"),
    "folder without __init__": ("`lab.models.train()`", "`lab.models.fit()`"),
    "entry point": ("`uvicorn kiln.wheel:app`", "`uvicorn kiln.server:app`"),
    "default command": ('```sh\nsnap a.org --browser-arg "--no-gpu"\n```', "```sh\nsnap a.org --retina\n```"),
    "its argument": ('```sh\nsnap "login"\n```', "```sh\nsnap login\n```"),
    "container's variable": ("```sh\ndocker run -e POSTGRES_USER=a b\n```", "```sh\ndocker run -e STORE_BASE_API_URL=a b\n```"),
    "workflow's variable": ("Set `KILN_KEY`.\n\n```yaml\na: ${{ vars.KILN_KEY }}\n```", "Set `KILN_KEY`."),
    "most of an owner's names": ("`kiln.blue_a` `kiln.blue_b` `kiln.blue_c` `kiln.blue_d`", "`kiln.blue_a`"),
    "most of a program's options": ("```sh\nkiln bake --aa --bb --cc --dd\n```", "```sh\nkiln bake --aa\n```"),
    "what the project made": ("```py\npot = other.fire()\npot.shelf_counter\n```", "```py\npot = kiln.fire()\npot.shelf_counter\n```"),
    "dictionary's key": ("```py\n{'name': 1, 'rush_order': 2}\n```", "```py\n{'pot_count': 1, 'rush_order': 2}\n```"),
    "lines without dots": ("```py\n>>> kiln.fire(1,\n      heat=2)\n3\n```", "```py\n>>> kiln.fire(1,\n      warmth=2)\n3\n```"),
    "runner's options": ("`uv run --with kiln other --fast`", "`uv run --with other kiln bake --fast`"),
    "own repository": (REPOSITORY.format("clay"), REPOSITORY.format("kiln")),
    "sentence's example": ("A method such as `load_shelves`.", "For example, the `load_shelves` method."),
    "default in getattr": ("`FIRING_LIMIT` defaults to 5.", "`FIRING_LIMIT` defaults to 6."),
    "another library's field": ("`coat_count` defaults to 2.", "`coat_count` defaults to 3."),
    "path as an argument": ("`other --out examples/basic_run.py`", "`other --with examples/basic_run.py`"),
    "example of a mistake": ("```py\nkiln.ignite()\n```\n\nWill raise an error.", "```py\nkiln.ignite()\n```\n\nWill start it."),
    "variable in a keyword": ("Set `STORE_RACK_ID`.", "Set `STORE_RACK_KEY`."),
    "variables as headings": (HEADINGS.format("POT_COLOUR").replace("`STO", "`X_STO"), HEADINGS.format("POT_COLOUR")),
    "reworded variable": ("`ID_OF_SHELF=1 kiln bake`", "`ID_OF_STORE_RACK=1 kiln bake`"),
    "labelled default": (LABELLED.format(6), LABELLED.format(7)),
    "other prompt": ("```\n$ ls\n> kiln bake --all\n```", "```\n> kiln bake --all\n```"),
    "property in a chain": (STORE + "Glaze().wet.apply_coat()\n```", STORE + "Glaze().wet.dip()\n```"),
    "model's field": ("```py\nkiln.studio.Order(pot_count=1)\n```", "```py\nkiln.studio.Order(preheat=1)\n```"),
    "class in apposition": ("`Oven` and `load_shelf` need a `ShelfMaker`.", "`Oven` and `load_shelf` need a class, `ShelfMaker`."),
    "variable that is only set": (HEADINGS.format("POT_SIZE"), HEADINGS.format("POT_SHAPE")),
    "module of a bare folder": ("`python -m lab.plugin`", "`python -m lab.start_run`"),
    "setting that is changed": ("Write `FIRING_LIMIT = 9`.", "`FIRING_LIMIT` defaults to 9."),
    "placeholder class": ("`kiln.OtherOven`", "`kiln.GasOven`"),
    "item of a loop": (STORE + "for a in Rack():\n  a.insert()\n```", STORE + "for a in Rack():\n  a.put()\n```"),
    "default below its variable": (EXPORTED.format(6), EXPORTED.format(7)),
    "variable given to a container": ("```sh\ndocker run -e OTHER_MODE=a b\n```", "```sh\ndocker run -e STORE_MODE=a b\n```"),
    "next version": (f"It works. v5 adds {GONE}.", f"It works. This adds {GONE}."),
    "member made at run time": (STORE + "Phases().is_RED()\n```", STORE + "Steps().is_RED()\n```"),
    "listed method": (STORE + "underline(self, text)\n```", STORE + "underline(page, text)\n```"),
    "column of a table": (STORE + "steps = Steps()\n```\n\nSee `steps.country`.", STORE + "steps = Steps()\n```\n\nSee `steps.country()`."),
    "name in angle brackets": ("`is_<glaze_kind>` holds for the `glaze_kind()` function.", "It holds for the `glaze_kind()` function."),
    "unread parser": ("`python lab/fit.py --warmup-steps 1`", "`python lab/fit.py --warmup-total 1`"),
    "members assigned together": (STORE + "State.SHUT\n```", STORE + "State.AJAR\n```"),
    "module's __getattr__": ("`kiln.shim.OldOven`", "`kiln.shim.GasOven`"),
    "keyword that is handed on": (STORE + "stoke(logs=1, heat=2)\n```", STORE + "stoke(pot=1)\n```"),
    "private field": (STORE + "Shelf(_slot=1)\n```", STORE + "Shelf(_rack=1)\n```"),
    "bound method": (STORE + "search(text=1)\n```", STORE + "search(row=1)\n```"),
    "prompt before output": ("```py\nimport kiln\nkiln.fire(1)\n>>> done\n```", "```py\nimport kiln\nkiln.ignite(1)\n>>> done\n```"),
    "IPython": ("```py\nIn [1]: kiln.fire(1)\n```", "```py\nIn [1]: kiln.ignite(1)\n```"),
    "removed line": ("```diff\nimport kiln\n-kiln.ignite()\n```", "```diff\nimport kiln\n+kiln.ignite()\n```"),
    "package's spelling": ("```py\nfrom kiln_web import Oven\n```", "```py\nfrom Kiln import Oven\n```"),
    "plural": ("`kiln.Ovens`", "`kiln.Stoves`"),
    "callback's signature": ("## `fire(sender: str, event: str)`", "## `fire(pot: str, event: str)`"),
    "wrapped signature": (("a.rst", ".. function:: fire(pot, \\\n   heat=900)"), ("a.rst", ".. function:: fire(pot, \\\n   heat=800)")),
    "automodule": (("a.rst", ".. automodule:: kiln.store\n\n.. autoclass:: Rack"), ("a.rst", ".. automodule:: kiln.store\n\n.. autoclass:: Oven")),
    "docutils' own file": (("a.rst", ".. include:: <isonum.txt>"), ("a.rst", ".. include:: isonum.txt")),
    "anchors that a build makes": (("docs/a.mdx", " ".join(f"[a](guide.md#{own})" for own in "abcd")), ("docs/a.mdx", "[a](guide.md#a)")),
    "badge": ("[![a](docs/guide.md)](#python)", "[a](#python)"),
    "link to a line": ("[a](src/kiln/core.py:3-5)", "[a](src/kiln/cores.py)"),
    "sentinel": ("`cool_seconds` defaults to 30.", "`warm_seconds` defaults to 30."),
    "spelling of a value": ("`log_encoding` defaults to `utf8`.", "`log_encoding` defaults to `ascii`."),
    "option with a colon": ("`snap shot -c:a 1 a.org`", "`snap shot -q 1 a.org`"),
    "moved elsewhere": ("`kiln.ext` was extracted to Clay.", "`kiln.ext_tools` extracts clay."),
    "pbr's extras": ("`pip install kiln[slip]`", "`pip install kiln[salt]`"),
    "common word": ("```py\nfeed(name=1)\n```", "```py\nfeed(heat=1, name=1)\n```"),
    "object named as its package": ("```py\nimport kiln\nkiln = kiln.Oven(1)\nkiln.Oven(2)\n```", "```py\nimport kiln\nkiln = kiln.Oven(1)\nkiln.Stove(2)\n```"),
    "member set from outside": (STORE + "Formats().csv\n```", STORE + "Steps().csv\n```"),
    "module that a build writes": ("`kiln._version`", "`kiln._edition`"),
    "link from a site's root": (("docs/topics/a.md", "[a](/guide.md)"), ("docs/topics/a.md", "[a](manual.md)")),
    "included page": (("docs/part.md", "[a](#other)"), ("docs/whole.md", "[a](#other)")),
    "notes": (("NOTES.md", GONE), ("USAGE.md", GONE)),
    "open prefix": (" ".join(f"`KILN_POT_{own}`" for own in "ABCDE"), "`KILN_POT_A`"),
}  # fmt: skip
# ruff: noqa: E501


@pytest.mark.parametrize(("key", "findings"), [("prefix + name.upper()", 0), ("'KILN_A'", 1)])
def test_a_variable_may_be_read_under_a_name_that_is_worked_out(key, findings):
    code = f"import os\ndef read(prefix, name, glaze_tint):\n    return os.environ[{key}]"
    files = {"src/kiln/env.py": code, "README.md": "Set `KILN_GLAZE_TINT`."}
    assert len(problems(examine(PROJECT | files))) == findings


@pytest.mark.parametrize(("config", "findings"), [("env_nested_delimiter='_'", 0), ("", 1)])
def test_a_variable_may_name_part_of_a_setting(config, findings):
    code = f"""
from pydantic_settings import BaseSettings
class Own(BaseSettings):
    model_config = dict({config})
    pot_rack: Rack
class Rack:
    width: int
"""
    files = {"src/kiln/env.py": code, "README.md": "Set `POT_RACK_WIDTH`."}
    assert len(problems(examine(PROJECT | files))) == findings


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("is_certain", [False, True])
def test_a_difference_is_reported_only_where_it_is_certain(name, is_certain):
    page = PAIRS[name][is_certain]
    file, text = page if isinstance(page, tuple) else ("README.md", page)
    examinations = examine(PROJECT | {"site/v3/b.md": "", file: text})
    assert [problem.file for problem in problems(examinations)] == [file] * is_certain


@pytest.mark.parametrize(("settings", "findings"), [("extensions = ['gallery']", 0), ("", 2)])
def test_an_extension_of_sphinx_may_make_labels_and_pages(settings, findings):
    files = {"docs/conf.py": settings, "docs/a.rst": ":ref:`gallery_one` :doc:`zebra`"}
    assert len(problems(examine(PROJECT | files))) == findings


@pytest.mark.parametrize(("name", "findings"), [("batch", 0), ("width", 1)])
def test_a_docstring_of_a_class_may_list_what_it_is_called_with(name, findings):
    code = f'''
class Layer:
    """A layer.

    Args:
        {name}: The input.
    """
    def __init__(self): ...
    def forward(self, batch): ...
'''
    assert len(problems(examine({"layer.py": code}))) == findings
