"""Text that public projects drew false alarms with, beside text much like it that is wrong."""

import pytest
from doccheck.test_docs_statements import PROJECT, examine, problems

PY, SH = "```python\n{}\n```".format, "```sh\n{}\n```".format
VIEW = "class View:\n    def {}(cls, names):\n        for name in names:\n            setattr(cls, name, 1)"
SWAP = "class View:\n    def __init__(self, kind):\n        self.{} = kind"
USE = PY("from kiln.views import View\nView(list).shade")
CRS = 'def warp(crs="{}"):\n    """Warp.\n\n    Args:\n        crs: Defaults to longlat.\n    """'
# Files in which `@` stands for the first word, which is right, or the second, which is wrong.
CASES = {
    "promised link": ({"a.md": "[API](api.md) (@)"}, "coming soon", "all of it"),
    "promised command": ({"a.md": "`kiln roast` is @."}, "yet to come", "quick"),
    "command shown as a mistake": ({"a.md": SH("kiln bake mug --chatty  # @")}, "✗ ignored", "loud"),
    "diagram": ({"a.md": "```\n@ a; kiln roast\n```"}, "│", "cd"),
    "option in quotes": ({"a.md": SH("kiln bake @")}, '"[--time=2]"', "mug [--time=2]"),
    "members that a subclass gets": ({"src/kiln/views.py": VIEW.format("@"), "a.md": USE.replace("(list)", "()")}, "__init_subclass__", "fill"),
    "object that changes its class": ({"src/kiln/views.py": SWAP.format("@"), "a.md": USE}, "__class__", "kind"),
    "base that a call makes": ({"src/kiln/views.py": "from typing import NamedTuple\nclass View(@): ...", "a.md": "`kiln.views.View.shade()`"}, "NamedTuple('V', FIELDS)", "NamedTuple"),
    "described default": ({"src/kiln/maps.py": CRS.format("@")}, "+proj=longlat +no_defs", "mercator"),
    "page that a build copies": ({"mkdocs.yml": "", "docs/base/a.md": "[B](b.md)", "docs/out/@.md": "", "docs/out/b.md": ""}, "a", "c"),
    "link above Sphinx's folder": ({"docs/conf.py": "", "docs/use/a.rst": ":doc:`../../@`", "docs/b.rst": ""}, "b", "c"),
    "rewritten page": ({"docs/@/a.md": "`kiln.ignite()`"}, "generated", "written"),
    "specification": ({"docs/@.md": "`kiln.ignite()`"}, "spec_v1", "usage_v1"),
    "summary of a change": ({"docs/CONFIG_@.md": "`kiln.ignite()`"}, "SUMMARY", "GUIDE"),
    "stub of autosummary": ({"docs/@.rst": ".. rubric:: Functions\n\n.. autosummary::\n\n   kiln.ignite"}, "kiln.core", "api"),
    "aside on a constant": ({"a.md": "`kiln.MAX_SIZE` (@)."}, "4×", "4"),
    "link on a MyST site": ({"docs/@.yml": "", "docs/use/a.md": "[B](b-label)", "docs/b.md": "(b-label)=\n# B"}, "myst", "other"),
    "target of another project": ({"@Makefile": "SPHINXBUILD = a\nhtml:", "a.md": "Run `make config`."}, "docs/", ""),
    "method of an example": ({"a.md": PY("class Shelf:\n    def @(self):\n        return 1") + "\n\nCall `read_shelf()` first."}, "read_shelf", "other"),
    "extension's directive": ({"a.rst": ".. autoenum:: kiln.@"}, "Oven", "Stove"),
    "click's directive": ({"a.rst": ".. click:: kiln:@"}, "fire", "ignite"),
    "argparse's directive": ({"a.rst": ".. argparse::\n   :module: kiln\n   :func: @"}, "fire", "ignite"),
}  # fmt: skip
# ruff: noqa: E501


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("is_wrong", [False, True])
def test_only_the_wrong_text_is_a_finding(name, is_wrong):
    files, *words = CASES[name]
    own = {
        path.replace("@", words[is_wrong]): text.replace("@", words[is_wrong])
        for path, text in files.items()
    }
    assert len(problems(examine(PROJECT | own))) == is_wrong
