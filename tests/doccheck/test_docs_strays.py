"""Names that the project lacks are reported only where the page presents them as its own."""

import pytest
from doccheck import (
    test_docs_certainty as certainty,
    test_docs_statements as statements,
    test_docs_unseen as unseen,
)
from doccheck.test_docs_statements import examine, problems

PY, SH = "```python\n{}\n```".format, "```sh\n{}\n```".format
OPTIONS = "- `--retries`: tries\n- `--mode`: speed\n- `--shelf`: place\n- `{}`: more"
FIELDS = "| Name | Meaning |\n|-|-|\n| `shelf_count` | a |\n| `pot_count` | b |\n| `{}` | c |"
KEYS = "```yaml\nshelf_count: 1\npot_count: 2\n{}: 3\n```"
# Text about something else, and text much like it that is about the project.
PAIRS = {
    "reader's function": ("Write your own `read_shelf()` function.", "Call `read_shelf()` first."),
    "reader's class": ("Define a class such as `GasOven`.", "The `GasOven` class heats a pot."),
    "reader's setting": ("Add a new `glaze_depth` setting to your app.", "Use the `glaze_depth` setting."),
    "reader's script": ("Save this as `bake_all.py`, and run it.", "Run `scripts/bake_all.py`."),
    "reader's test": ("Put your tests in `tests/test_pots.py`.", "See `src/kiln/pots.py`."),
    "reader's folder": ("In your project, create `src/settings.py`.", "The settings are in `src/kiln/settings.py`."),
    "output": ("It writes `docs/report.md`.", "It is described in `docs/report.md`."),
    "example's variable": (PY("pot_rack = 1") + "\n\nThen `pot_rack` is 1.", "The `pot_rack` argument is optional."),
    "example's class": (PY("class WoodOven: ...") + "\n\nPass a `WoodOven`.", "Use the `WoodOven` class."),
    "imported name": (PY("from clay import load_clay\nload_clay()"), PY("from kiln import fire\nload_shelves()")),
    "another library's method": ("Django's `save_shelf()` method does this.", "The `save_shelf()` method does this."),
    "standard library": ("It calls `os.path.load_shelves()`.", "It calls `load_shelves()`."),
    "linked library": ("See [Clay](https://example.org) and its `mix_clay` helper.", "Use the `mix_clay()` helper."),
    "git's option": ("Push with git and `--force-all`.", "Pass `--force-all` to skip the check."),
    "docker's option": (SH("docker run --shm-size 1 kiln") + "\n\nRaise `--shm-size`.", "Raise `--shelf-size`."),
    "pytest's option": ("Run pytest with `--last-failed`.", "Run it with the `--last-shelf` option."),
    "listed option": ("## pip\n\n- `--no-deps`: a\n- `--no-index`: b\n- `--pre-built`: c", OPTIONS.format("--vent-open")),
    "listed field": ("| Column | Meaning |\n|-|-|\n| `user_id` | a |\n| `item_id` | b |", FIELDS.format("rush_order")),
    "key": ("```yaml\nsite_name: a\nrepo_url: b\n```", KEYS.format("rush_order")),
    "another tool's table": ("```toml\n[tool.ruff]\nline_width = 1\n```", "```toml\n[tool.kiln]\nline_width = 1\n```"),
    "provider's key": (SH("export MISTRAL_API_KEY=a"), SH("export KILN_API_KEY=a")),
    "system's variable": ("It respects `XDG_CACHE_HOME`.", "It respects `KILN_CACHE_HOME`."),
    "script's variable": (SH("POT_FILE=a\ncat $POT_FILE"), SH("KILN_FILE=a kiln bake mug")),
    "another program": ("The `rsync` command copies it.", "The `roast` subcommand fires it."),
    "commands": ("## Tools\n\n- `wget`: a\n- `jq`: b", "## Commands\n\n- `bake`: a\n- `cool-down`: b\n- `reheat`: c"),
    "other language": ("```go\nread_shelf(a)\n```", "Call `read_shelf(a)`."),
    "comment": (PY("# as in my_module.load_rack()"), PY("# Use --retry-count to try again")),
    "default of a noun": ("The default shelf count is 6.", "The default shelf count is 7."),
    "default in help": ("```\n  --retries N  Tries (default: 3)\n```", "```\n  --retries N  Tries (default: 4)\n```"),
    "package": (PY("from clay import load_clay"), PY("from kilns import Oven, Recipe")),
    "arguments in JSON": ('```json\n{"args": ["other", "--max-depth"]}\n```', '```json\n{"args": ["kiln", "--retries", "--mode", "--shelf-name"]}\n```'),
}  # fmt: skip
# ruff: noqa: E501
# True statements, which make a page of a usual size around a case.
AROUND = "\n\n".join(
    f"## Part\n\n{text.replace('@', true)}" for text, true, *_ in statements.STATEMENTS
)


def cases():
    """Each small project, with the page that has a finding, if any. The points are fitted to these too."""
    for text, true, false, _ in statements.STATEMENTS:
        yield statements.PROJECT | {"README.md": text.replace("@", true)}, None
        yield statements.PROJECT | {"README.md": text.replace("@", false)}, "README.md"
    for text in statements.UNDECIDED:
        yield statements.PROJECT | {"README.md": text}, None
    for ending, text, true, false, _ in unseen.STATEMENTS:
        pages = {f"a.{ending}": text.replace("@", true), f"b.{ending}": text.replace("@", false)}
        yield unseen.MORE | pages, f"b.{ending}"
    yield unseen.MORE | unseen.OF_OTHERS, None
    for pair in certainty.PAIRS.values():
        for is_certain, page in enumerate(pair):
            file, text = page if isinstance(page, tuple) else ("README.md", page)
            yield certainty.PROJECT | {"site/v3/b.md": "", file: text}, file if is_certain else None
    yield statements.LAZY_GROUP | {"tool.py": statements.WITH_PLUGINS}, "README.md"
    for pair in PAIRS.values():
        for is_certain, text in enumerate(pair):
            for around in ("", AROUND):
                yield _project(text, around), "README.md" if is_certain else None


def _project(text, around):
    return unseen.MORE | {"README.md": f"{text}\n\n{around}"}


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("around", ["", AROUND], ids=["alone", "on a page"])
def test_a_stray_is_reported_only_as_the_projects_own(name, around):
    assert [len(problems(examine(_project(text, around)))) for text in PAIRS[name]] == [0, 1]


def test_a_stray_is_reported_once_on_a_page_with_what_it_may_stand_for():
    [problem] = problems(examine(_project("Call `read_shelf()`.\n\nCall `read_shelf()`.", "")))
    assert problem.message == "The code has no read_shelf. The nearest is load_shelf."


def test_a_page_of_mostly_strays_is_about_something_else():
    names = "".join(f"Call `fetch_{own}()`.\n\n" for own in "abcdefghijklmnopqrst")
    assert problems(examine(_project(f"Call `read_shelf()`.\n\n{names}", ""))) == []
