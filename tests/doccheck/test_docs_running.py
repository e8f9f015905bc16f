"""Marked examples, named tests, and projects that are broken or hostile."""

import os
import time
from pathlib import Path

import pytest
from doccheck.test_docs_statements import examine, found, problems

from ledger._doccheck.examine import examine_docs
from ledger._doccheck.settings import DocsSettings
from ledger._util.errors import LedgerError

TOOL = {
    "pyproject.toml": "[project.scripts]\ngreet = 'greeter:main'",
    "greeter.py": "def main():\n    print('hello')\n    print('at 12:07')\n",
}
EXAMPLES = """
<!-- ledger: run -->
```console
$ mkdir out && cd out
$ export WHO=Ada
$ greet > said.txt
```

<!-- ledger: run -->
```console
$ echo $WHO; cat said.txt
Ada
...
at ...
```

<!-- ledger: run -->
```python
import greeter
total = 6 * 7
print(total)
```

Output:

```text
42
```

<!-- ledger: run -->
```pycon
>>> total + 1
43
>>> int("x")
Traceback (most recent call last):
  ...
ValueError: invalid literal ...
```

<!-- ledger: run status=3 -->
```sh
exit 3
```
"""


@pytest.mark.posix
def test_examples_share_a_copy_of_the_project_and_pass():
    examinations = examine(TOOL | {"README.md": EXAMPLES}, execute=True)
    assert problems(examinations) == []
    assert {examination.name: examination.examined for examination in examinations}[
        "docs.examples"
    ] == 5
    assert not Path("project/out").exists()


@pytest.mark.posix
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("\nAda", "\nEve", ("wrong-output", 11)),
        ("\n42", "\n41", ("wrong-output", 19)),
        ("\n43", "\n44", ("wrong-output", 32)),
        ("ValueError", "TypeError", ("wrong-output", 34)),
        (" status=3", "", ("example-failed", 42)),
        ("exit 3", "false | cat\nexit 3", ("example-failed", 42)),
    ],
)
def test_an_example_that_differs_is_found(old, new, expected):
    assert found(TOOL | {"README.md": EXAMPLES.replace(old, new)}, execute=True) == [expected]


@pytest.mark.posix
@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("Done. more End", []),
        ("Done. End", []),
        ("Done! more End", [("wrong-output", 3)]),
    ],
)
def test_a_line_of_dots_may_follow_a_full_stop(printed, expected):
    page = f"<!-- ledger: run -->\n```console\n$ printf '%s\\n' {printed}\nDone.\n...\nEnd\n```\n"
    assert found({"README.md": page}, execute=True) == expected


@pytest.mark.posix
def test_an_example_that_hangs_fails_and_later_ones_are_not_checked():
    page = "<!-- ledger: run -->\n```sh\nsleep 60\n```\n" * 2
    expected = [("example-failed", 3), ("example-not-run", 7)]
    assert found({"README.md": page}, execute=True, seconds=0.5) == expected


@pytest.mark.posix
def test_nothing_runs_without_execute(tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\ndef test_a(): ...\n"
    page = f"<!-- ledger: run -->\n```python\n{trap}```\n"
    page += "`pkg.test_a` <!-- ledger: test t.py::test_a -->"
    files = dict.fromkeys(["pkg/__init__.py", "setup.py", "conftest.py", "t.py", "a.pth"], trap)
    reported = problems(examine(files | {"README.md": page}))
    assert [(problem.code, problem.severity) for problem in reported] == [
        ("example-not-run", "unchecked"),
        ("test-not-run", "unchecked"),
    ]
    assert not (tmp_path / "ran").exists()


TESTS = """
import pytest
def test_passes(): ...
def test_fails(): assert False
@pytest.mark.skip
def test_skipped(): ...
@pytest.mark.xfail
def test_expected_to_fail(): assert False
@pytest.mark.parametrize("n", [1, 2])
def test_some(n): assert n == 1
class TestGroup:
    def test_inner(self): ...
def helper(): ...
"""


def test_a_named_test_must_have_run_and_passed(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    outcomes = {
        "test_passes": None,
        "test_fails": "test-failed",
        "test_skipped": "test-skipped",
        "test_expected_to_fail": "test-skipped",
        "test_some": "test-failed",
        "test_some[1]": None,
        "test_some[3]": "missing-test",
        "TestGroup::test_inner": None,
        "test_absent": "missing-test",
    }
    page = "".join(f"It holds. <!-- ledger: test tests/test_a.py::{n} -->\n" for n in outcomes)
    reported = found({"tests/test_a.py": TESTS, "README.md": page}, execute=True)
    assert reported == [(code, line) for line, code in enumerate(outcomes.values(), 1) if code]


def test_a_function_that_is_no_test_does_not_hide_the_others(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    page = "<!-- ledger: test test_a.py::test_passes -->\n<!-- ledger: test test_a.py::helper -->"
    assert found({"test_a.py": TESTS, "README.md": page}, execute=True) == [("missing-test", 2)]


@pytest.mark.posix
@pytest.mark.parametrize(
    ("page", "code"),
    [
        ("<!-- ledger: test tests/test_a.py::test_absent -->", "missing-test"),
        ("<!-- ledger: test ../test_a.py::test_passes -->", "missing-test"),
        ("<!-- ledger: test -->", "bad-comment"),
        ("<!-- ledger: rnu -->", "bad-comment"),
        ("<!-- ledger: run -->\nText.\n```sh\nls\n```", "bad-comment"),
        ("<!-- ledger: run -->\n```rust\nls\n```", "bad-comment"),
        ("<!-- ledger: run twice -->\n```sh\nls\n```", "bad-comment"),
    ],
)
def test_a_faulty_comment_is_found_without_execute(page, code):
    assert found({"tests/test_a.py": TESTS, "README.md": page}) == [(code, 1)]


def test_which_pages_are_read():
    names = ["README.md", "docs/a.md", "tests/b.md", ".hidden/c.md", "made/d.md", "env/e.md"]
    files = dict.fromkeys(names, "[x](absent.md)") | {
        ".gitignore": "made\n!\n",
        "env/pyvenv.cfg": "",
    }

    def read(**settings):
        return [problem.file for problem in problems(examine(files, **settings))]

    assert read() == ["README.md", "docs/a.md"]
    assert read(exclude=["docs"]) == ["README.md"]
    assert read(include=["tests/*.md"]) == ["tests/b.md"]


@pytest.mark.posix
def test_unreadable_files_are_not_checked_and_links_are_not_followed(tmp_path):
    (tmp_path / "outside.md").write_text("[x](absent.md)")
    examine({"pkg/__init__.py": "", "pkg/new.py": "def (", "README.md": "`pkg.new.thing()`"})
    Path("project/latin.md").write_bytes(b"caf\xe9")
    Path("project/link.md").symlink_to(tmp_path / "outside.md")
    Path("project/loop").symlink_to(tmp_path)
    os.mkfifo("project/pipe.md")
    assert [(problem.file, problem.severity) for problem in problems(examine({}))] == [
        ("latin.md", "unchecked"),
        ("pkg/new.py", "unchecked"),
    ]


def test_hostile_source_and_pages_end_quickly():
    files = {
        "pkg/__init__.py": "from pkg.a import *\nfrom pkg.a import X\nclass C(C): ...\n"
        "HUGE = 9 ** 9 ** 9\nLONG = 'a' * 10 ** 12\nA = B\nB = A\nSUM = " + "1 + " * 900 + "1",
        "pkg/a.py": "from pkg import *\nfrom pkg import X\nWIDE = 0x" + "f" * 9000,
        "long.md": "`pkg.a.WIDE` is 1.\n\n" + "`pkg.A` " * 5000,
        "README.md": "`pkg.HUGE` is 1. `pkg.LONG` is 1. `pkg.A` is 1. `pkg.X` `pkg.C.d`\n\n"
        + "`a` defaults to 1e999999 " * 1000
        + "\n\n```python\npkg"
        + "()" * 900
        + "\n```\n\n[a](%00) <![x]> `f(\x00)`",
    }
    start = time.monotonic()
    assert all(problem.severity == "unchecked" for problem in problems(examine(files)))
    assert time.monotonic() - start < 20


def test_a_missing_project_is_refused():
    with pytest.raises(LedgerError, match="no such folder"):
        examine_docs(Path("absent"), DocsSettings(), execute=False)
