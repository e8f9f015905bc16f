"""Forms of pages and code, each in a project of its own. The points are not fitted to these."""

import pytest
from doccheck.test_docs_statements import PROJECT, examine, problems
from doccheck.test_docs_strays import AROUND
from doccheck.test_docs_unseen import MORE

DIAMOND = """
class Root:
    def light(self, match=1): ...
class Left(Root): ...
class Middle(Left): ...
class Right(Root):
    def light(self, torch=1): ...
class Far(Right): ...
class Both(Left, Far): ...
"""
LIMITS = """
def dry(drying_hours=12, file_mode=0o640): ...
class Fuel(enum.Enum):
    GAS = "gas"
    COAL = "lumps"
import pandas
MAX_BYTES = 65536
def stoke(fuel=Fuel.COAL): ...
def table() -> pandas.DataFrame: ...
def read(config):
    return config.getint("kiln", "soak_minutes", fallback=20)
"""
DOTS = """
import argparse
def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--log.level")
    parser.parse_args()
"""
FILES = MORE | {
    "src/kiln/diamond.py": DIAMOND,
    "pyproject.toml": MORE["pyproject.toml"]
    .replace("raku = []", "raku = [], slip = [], wood = []")
    .replace('mix = "', 'dots = "kiln.dots:main", mix = "'),
    "src/kiln/dots.py": DOTS,
    "examples/one.py": "",
    "examples/two.py": "",
    "tests/fakes.py": "class FakeOvenDoor: ...\nFakeOvenDoor(FakeOvenLid)",
    "Makefile.shared.make": "polish:\n\ttrue\n",
    "src/kiln/limits.py": LIMITS,
    "src/kiln/shelves.py": "def stale(): ...",
    "src/kiln/shelves/__init__.py": "def fresh(): ...",
}
# The page's name, its text, a word that makes it true, and one that makes it false.
FORMS = {
    "default in a comment": ("a.md", "```yaml\ndrying_hours: 1  # default: @\n```", "12", "24"),
    "default of a fallback": ("a.md", "- `soak_minutes`: the soak (default: @)", "20", "30"),
    "shared base": ("a.md", "```py\nfrom kiln.diamond import Both\nBoth().light(@=1)\n```", "torch", "match"),
    "package beside a module": ("a.md", "```py\nfrom kiln.shelves import @\n```", "fresh", "stale"),
    "command labelled as Python": ("a.md", "```python\npython -m kiln bake --@ mug\n```", "vent", "open"),
    "preformatted text": ("a.md", "<pre>\n$ kiln bake --@ mug\n</pre>", "vent", "open"),
    "comment after a backslash": ("a.md", "```sh\nkiln bake \\ # first\n  --@ mug\n```", "vent", "open"),
    "choice": ("a.md", "```sh\nkiln bake --mode @ mug\n```", "your_mode", "warm"),
    "section below the news": ("a.md", "# News\n\n2024-01-02: out\n\n## Use\n\n`kiln.@()`", "fire", "log"),
    "listed extra": ("a.md", "These are the extras:\n\n- `raku`: a\n- `slip`: b\n- `@`: c", "wood", "salt"),
    "table in HTML": ("a.md", "<table>\n<tr><th>Option<th>Default\n\n<tr>\n<td><code>--retries</code></td>\n<td>@</td></tr></table>", "3", "4"),
    "highlighted span": ("a.md", "`--retries` defaults to `#!python @`.", "3", "4"),
    "import in a span": ("a.md", "Write `from kiln import @`.", "Oven", "Stove"),
    "dotted name in a string": ("a.md", "```py\nBACKENDS = ['kiln.core.@']\n```", "load_shelf", "load_shelves"),
    "option with a dot": ("a.md", "```\nusage: dots [--@]\n```", "log.level", "log.depth"),
    "default in octal": ("a.md", "`dry()` has a default `file_mode` of `@`.", "0640", "0600"),
    "value of a directive": ("a.rst", ".. data:: MAX_SIZE\n   :value: @", "100", "200"),
    "field of a setting": ("a.rst", ".. confval:: drying_hours\n\n   :default: ``@``", "12", "24"),
    "name in bold": ("a.rst", "Call **kiln.@()** first.", "fire", "log"),
    "second automodule": ("a.rst", ".. automodule:: examples.one\n\n.. automodule:: examples.two\n\n.. automodule:: kiln.@", "core", "engine"),
    "included makefile": ("a.md", "```sh\nmake @\n```", "polish", "sand"),
    "anchor among attributes": ("a.md", "[a](#@)\n\nA picture{ width=3 #film }", "film", "photo"),
    "link to a library's class": ("a.md", "[a](@.Field)", "pydantic", "nothing"),
    "marker": ("a.md", "[@](TOC)", "", "contents"),
    "promise": ("a.md", "@ call `kiln.ignite()`.", "TODO:", "Now"),
    "example of a version": ("a.md", "@ v2:\n\n```py\nkiln.ignite()\n```", "Before", "With"),
    "library's function": ("a.md", "Call @'s `fire(warmth=1)`.", "Pydantic", "Kiln"),
    "member of an example's subclass": ("a.md", "```py\nclass Own(kiln.Oven):\n  def vent(self): ...\nkiln.Oven(1).@()\n```", "vent", "shut"),
    "unmatched quotes": ("a.md", "`cone` of `fire()` defaults to @'.", "''six", "'ten"),
    "field of a function": ("a.rst", ".. function:: fire(pot)\n\n   It has few parameters.\n\n   :@: A number.", "rtype", "param warmth"),
    "member of an enumeration": ("a.md", "| Name | @ |\n|-|-|\n| `Fuel.GAS` | `cosine` |", "Default", "Value"),
    "placeholder extra": ("a.md", "`pip install kiln[raku,@]`", "extraN", "salt"),
    "extras with a space": ("a.md", "```sh\npip install kiln[raku, @]\n```", "raku", "salt"),
    "setting to be changed": ("a.md", "@ these:\n\n- `MAX_SIZE = 5`", "Modify", "It has"),
    "thousands with a space": ("a.md", "| Name | Value |\n|-|-|\n| `MAX_BYTES` | @ |", "65 536", "64 000"),
    "default as a member": ("a.md", "`fuel` of `stoke()` defaults to `@`.", "COAL", "WOOD"),
    "table of something else": ("a.md", "## `fire`\n\n| @ | Type |\n|-|-|\n| `warmth` | int |", "Column", "Parameter"),
    "stressed denial": ("a.md", "There is @ second `kiln.ignite()`.", "deliberately no", "a"),
    "function after a path": ("a.md", "Call the `src/kiln/core.@()` function.", "load_shelf", "load_shelves"),
    "helper of the tests": ("a.md", "Use the `@` class.", "FakeOvenDoor", "FakeOvenLid"),
    "object of another package": ("a.md", "```py\nshelf = kiln.limits.@()\nshelf.load_shelves()\n```", "table", "dry"),
    "attribute that an example sets": ("a.md", "```py\nfrom kiln import Oven\nclass Own(Oven):\n  def a(self):\n    self.@ = Oven(1)\n    self.shelf_count = self.pot_count = self.pot_counts(1)\n```", "pot_counts", "b"),
    "module that the reader writes": ("a.md", "```py\n# src/kiln/@.py\nclass Wood: ...\n```\n\n```py\nfrom kiln.wood import Wood\n```", "wood", "core"),
}  # fmt: skip
# ruff: noqa: E501
LEFT_IN_EXAMPLE = MORE | {
    "examples/old.py": "import kiln\nkiln.read_shelf()",
    "README.md": f"{AROUND}\n\nCall the `read_shelf()` function.",
}


def cases():
    """As `test_docs_strays.cases`."""
    yield LEFT_IN_EXAMPLE, "README.md"
    for file, text, *words in FORMS.values():
        for is_false, word in enumerate(words):
            page = {file: text.replace("@", word), "README.md": AROUND}
            yield FILES | page, file if is_false else None


@pytest.mark.parametrize("name", FORMS)
def test_a_form_is_read(name):
    file, text, *words = FORMS[name]
    pages = ({file: text.replace("@", word), "README.md": AROUND} for word in words)
    assert [[own.file for own in problems(examine(FILES | page))] for page in pages] == [[], [file]]


@pytest.mark.parametrize(("extension", "findings"), [("autodoc", 1), ("apidoc", 0)])
def test_only_some_of_sphinxs_extensions_make_pages(extension, findings):
    files = {
        "docs/conf.py": f"extensions = ['sphinx.ext.{extension}']",
        "docs/index.rst": ".. toctree::\n\n   overview",
    }
    assert len(problems(examine(PROJECT | files))) == findings


@pytest.mark.parametrize("form", ["[a](docs/{}.md)", "[a](#{})"])
def test_a_readme_with_only_broken_links_has_a_finding_for_each(form):
    text = "\n\n".join(map(form.format, ["one", "two", "three", "four", "five"]))
    assert len(problems(examine(PROJECT | {"README.md": text}))) == 5


@pytest.mark.parametrize(
    ("file", "findings"),
    [
        ("docs/use.md", 1),
        ("src/kiln/templates/README.md", 0),
        ("docs/kiln-vs-clay.md", 0),
        ("docs/Phase2.md", 0),
        ("docs/user-stories.md", 0),
    ],
)
def test_a_template_a_plan_or_a_comparison_may_name_what_the_project_lacks(file, findings):
    assert len(problems(examine(PROJECT | {file: "`kiln.ignite()`"}))) == findings


def test_a_line_that_a_test_repeats_shows_the_present_name():
    line = "pots = studio.{}(first_batch, keep_warm)"
    files = {
        "src/kiln/shelf.py": "def unload_all(a, b): ...\ndef unstack(a, b): ...",
        "README.md": f"{AROUND}\n\n```py\nstudio = kiln.fire(1)\n{line.format('unload_pots')}\n```",
        "tests/test_shelf.py": line.format("unload_all"),
    }
    [problem] = problems(examine(MORE | files))
    assert problem.message == "The code has no unload_pots. The nearest is unload_all."


@pytest.mark.parametrize(
    ("parameters", "entry", "findings"),
    [("pot", "heat", 1), ("pot", "int", 0), ("pot, _", "heat", 0), ("pot, _heat", "heat", 0)],
)
def test_a_docstring_may_list_a_type_or_an_unused_parameter(parameters, entry, findings):
    code = f'def fire({parameters}):\n    """Fires.\n\n    :param {entry}: How hot.\n    """'
    assert len(problems(examine({"kiln.py": code}))) == findings


def test_a_name_that_only_an_example_still_has_is_found():
    [problem] = problems(examine(LEFT_IN_EXAMPLE))
    assert problem.message == "The code declares no read_shelf. The nearest is load_shelf."
    assert problems(examine(LEFT_IN_EXAMPLE | {"examples/old.py": "def read_shelf(): ..."})) == []


@pytest.mark.filterwarnings("error")
def test_an_odd_ignore_pattern_gives_no_warning():
    assert problems(examine({".gitignore": "[[b]uilt", "README.md": "[a](built)"})) == []


@pytest.mark.parametrize(("directive", "findings"), [("versionchanged", 0), ("note", 1)])
def test_a_docstring_may_speak_of_an_earlier_version(directive, findings):
    code = f'"""Fires.\n\n.. {directive}:: 2\n   It calls `kiln.ignite()`.\n"""'
    assert len(problems(examine({"kiln/__init__.py": code}))) == findings


@pytest.mark.parametrize(("line", "findings"), [("sys.argv.insert(1, 'dip')", 0), ("", 1)])
def test_a_program_may_insert_its_default_command(line, findings):
    code = PROJECT["src/kiln/glaze.py"] + f"    {line}"
    files = {"src/kiln/glaze.py": code, "README.md": "`glaze --coats 1`"}
    assert len(problems(examine(PROJECT | files))) == findings


@pytest.mark.parametrize(("anchor", "findings"), [("guide", 0), ("manual", 1)])
def test_myst_takes_an_anchor_for_the_name_of_a_page(anchor, findings):
    files = {"docs/conf.py": "", "docs/a.md": f"[a](#{anchor})"}
    assert len(problems(examine(PROJECT | files))) == findings


@pytest.mark.parametrize(
    "html",
    [
        "<pre>$ kiln bake --open</pre>",
        "<table><tr><td>a\n\n<tr><td><code>kiln.log()</code></table>",
    ],
)
def test_a_comment_ignores_the_html_below_it_and_no_more(html):
    for comment, findings in (("", 2), ("<!-- ledger: ignore -->", 1)):
        found = problems(examine(PROJECT | {"README.md": f"{comment}\n{html}\n\n`kiln.ignite()`"}))
        assert len(found) == findings
        assert any("ignite" in own.message for own in found)
