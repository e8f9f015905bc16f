"""A drawing of folders is compared with the project only if it is evidently of the project."""

import pytest
from doccheck.test_docs_statements import examine, problems

FILES = dict.fromkeys(["kiln/__init__.py", "kiln/oven.py", "kiln/pots/mug.py", "setup.py"], "")
FILES[".gitignore"] = "local.py"
TREE = """checkout/
├── 📁 kiln/          # the package
│   ├── __init__.py
│   ├── pots/
│   │   └── mug.py
│   │
│   ├── oven.py
│   └── {}
└── setup.py"""
IN_ASCII = str.maketrans({"├": "|", "└": "`", "│": "|", "─": "-"})


def found(tree, above=""):
    page = f"{above}\n\n```\n{tree}\n```"
    return [(own.line, own.message) for own in problems(examine(FILES | {"README.md": page}))]


@pytest.mark.parametrize("tree", [TREE, TREE.translate(IN_ASCII)])
def test_a_file_that_is_gone_is_found_once(tree):
    message = "There is no kiln/ovens.py. The nearest is kiln/oven.py."
    assert found(tree.format("ovens.py")) == [(11, message)]
    assert found(tree.format("oven.py")) == []


def test_a_folder_that_is_gone_is_found_in_place_of_its_files():
    [(line, message)] = found(TREE.format("clay/\n│       ├── red.py\n│       └── white.py"))
    assert (line, message.partition(". ")[0].rstrip(".")) == (11, "There is no kiln/clay")


def test_a_tree_may_start_at_an_inner_folder():
    [(_, message)] = found("kiln/\n├── __init__.py\n├── oven.py\n├── pots/\n└── mug.py")
    assert message == "There is no kiln/mug.py. The nearest is kiln/pots/mug.py."


@pytest.mark.parametrize(
    "entry",
    ["...", "<name>.py", "my_glaze.py", "local.py", "out.csv", "logs/", "glaze.py  # generated"],
)
def test_an_entry_may_be_made_up_or_made_later(entry):
    assert found(TREE.format(entry)) == []


def test_a_tree_may_be_of_the_readers_project():
    tree = TREE.format("ovens.py")
    assert found(tree, "Create these files:") == []
    assert found(tree.replace("checkout", "my-project")) == []
    assert found("shop/\n├── README.md\n├── setup.py\n├── .gitignore\n└── app.py") == []
