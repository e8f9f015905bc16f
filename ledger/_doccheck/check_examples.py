"""Runs the examples marked with `<!-- ledger: run -->`, and compares their output."""

import doctest
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ledger._doccheck.files import Files
from ledger._doccheck.findings import DocFindings, Place
from ledger._doccheck.pages import Block, Comment, Page
from ledger._doccheck.shell import PLAIN, SESSIONS
from ledger._doccheck.snippets import PYTHON_BLOCKS
from ledger._util.processes import run_command
from ledger._util.words import excerpt

_MAX_COPIED_BYTES = 2**30
_MAX_OUTPUT_BYTES = 2**20
_RUNNER = Path(__file__).with_name("_example_runner.py")
_TRACEBACK = "Traceback (most recent call last):\n"


@dataclass
class _Step:
    place: Place
    # "shell", or a mode of Python's `compile`.
    mode: str
    code: str
    # None where the page shows no output to compare with.
    output: str | None
    status: int = 0


def interpreter(project: Path) -> Path:
    own = project / ".venv" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    return own if own.exists() else Path(sys.executable)


class ExampleCheck:
    def __init__(self, files: Files, entry_points: dict[str, str], seconds: float) -> None:
        self.findings = DocFindings("docs.examples")
        self._files, self._entry_points, self._seconds = files, entry_points, seconds

    def check(self, page: Page, *, execute: bool) -> None:
        examples = []
        for comment in page.comments_with("run"):
            try:
                examples.append(_steps(comment))
            except ValueError as error:
                self.findings.differs(comment.place, "bad-comment", f"ledger: run: {error}.")
        if not execute:
            self._not_run(examples, "examples run only with --execute")
        elif any(step.mode == "shell" for steps in examples for step in steps) and (
            sys.platform == "win32" or not shutil.which("bash")
        ):
            self._not_run(examples, "the page's shell examples need bash, on Linux or macOS")
        elif examples and sum(self._files.paths.values()) > _MAX_COPIED_BYTES:
            self._not_run(examples, "the project is too large to copy, at over 1 GiB")
        elif examples:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                try:
                    timed_out = self._run(examples, Path(scratch))
                except OSError as error:
                    self._not_run(examples, str(error))
                else:
                    self._judge(examples, Path(scratch), timed_out=timed_out)

    def _not_run(self, examples: list[list[_Step]], cause: str) -> None:
        for steps in examples:
            message = f"The example was not run: {cause}."
            self.findings.unchecked(steps[0].place, "example-not-run", message)

    def _run(self, examples: list[list[_Step]], scratch: Path) -> bool:
        copy, programs = scratch / "project", scratch / "bin"
        for folder in self._files.folders:
            (copy / folder).mkdir(parents=True, exist_ok=True)
        for path in self._files.paths:
            shutil.copy2(self._files.root / path, copy / path)
        python = interpreter(self._files.root)
        programs.mkdir()
        launchers = {"python": "", "python3": ""} | {
            name: "-c "
            + shlex.quote(
                f"import pkgutil, sys; sys.argv[0] = {name!r}; "
                f"sys.exit(pkgutil.resolve_name({target!r})())"
            )
            for name, target in self._entry_points.items()
        }
        for name, arguments in launchers.items():
            launch = f'#!/bin/sh\nexec {shlex.quote(str(python))} {arguments} "$@"\n'
            (programs / name).write_text(launch, encoding="utf-8")
            (programs / name).chmod(0o700)
        steps = [(step.mode, step.code) for steps in examples for step in steps]
        (scratch / "steps.json").write_text(json.dumps(steps), encoding="utf-8")
        environment = os.environ | {
            "PATH": search_path("PATH", programs, python.parent),
            "PYTHONPATH": search_path("PYTHONPATH", copy, copy / "src"),
            "PYTHONUNBUFFERED": "1",
            "PYTHONIOENCODING": "utf-8",
        }
        command = [str(python), str(shutil.copy(_RUNNER, scratch)), str(scratch)]
        return run_command(command, copy, self._seconds, environment).status is None

    def _judge(self, examples: list[list[_Step]], scratch: Path, *, timed_out: bool) -> None:
        first = 0
        for index, steps in enumerate(examples):
            for number, step in enumerate(steps, first):
                if not (scratch / f"{number}.status").exists():
                    cause = "ended the interpreter"
                    if timed_out:
                        cause = f"was still running after {self._seconds:g} seconds"
                    self.findings.differs(step.place, "example-failed", f"The example {cause}.")
                    self._not_run(examples[index + 1 :], "an earlier one did not finish")
                    return
                if fault := _fault(step, scratch, number):
                    self.findings.differs(step.place, *fault)
                    break
            else:
                self.findings.holds()
            first += len(steps)


def search_path(variable: str, *folders: Path) -> str:
    return os.pathsep.join(filter(None, [*map(str, folders), os.environ.get(variable)]))


def _fault(step: _Step, scratch: Path, number: int) -> tuple[str, str] | None:
    status = int((scratch / f"{number}.status").read_bytes())
    with (scratch / f"{number}.out").open("rb") as file:
        output = file.read(_MAX_OUTPUT_BYTES).decode(errors="replace")
    if status != step.status:
        last = excerpt(output.strip().rpartition("\n")[2], 200)
        message = f"The example ended with status {status}, not {step.status}. Last output: {last}."
        return "example-failed", message
    if step.output is None or _matches(step.output, output):
        return None
    shown, printed = step.output.strip().splitlines(), output.strip().splitlines()
    while shown and printed and _matches(shown[0], printed[0]) and shown[0].strip() != "...":
        del shown[0], printed[0]
    expected, actual = (excerpt("\n".join(lines), 200) for lines in (shown, printed))
    return "wrong-output", f"The page shows {expected}, but the example printed {actual}."


def _matches(shown: str, printed: str) -> bool:
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    # A line of dots may stand for no lines at all.
    pieces = re.split(r"\s*^ *\.\.\. *$\s*|\.\.\.", shown, flags=re.MULTILINE)
    # Doctest would take a full stop just before the dots for the first of them.
    shown = "...".join(piece.replace(".", "\0") for piece in pieces)
    return doctest.OutputChecker().check_output(shown, printed.replace(".", "\0"), flags)


def _steps(comment: Comment) -> list[_Step]:
    block = comment.block
    setting = re.fullmatch(r"(?:status=(\d{1,3}))?", comment.directive.arguments)
    if not setting:
        raise ValueError("all that it takes is the expected exit status, as in status=1")
    if not block:
        raise ValueError("no code block follows it")
    following = block.following
    output = following.text if following and following.language in PLAIN else None
    is_shell = block.language in ("sh", "bash", "shell", *SESSIONS)
    if block.language in (*PYTHON_BLOCKS, "") and block.text.lstrip().startswith(">>>"):
        steps = _python_session(block)
    elif (is_shell or not block.language) and block.text.lstrip().startswith("$ "):
        steps = _shell_session(block)
    elif is_shell or block.language in PYTHON_BLOCKS:
        steps = [_Step(block.place, "shell" if is_shell else "exec", block.text, output)]
    else:
        raise ValueError("the block's language must be console, sh, python or pycon")
    if not steps or not block.text.strip():
        raise ValueError("the block is empty")
    if setting[1]:
        steps[-1].status = int(setting[1])
    return steps


def _python_session(block: Block) -> list[_Step]:
    return [
        _Step(
            block.place.below(example.lineno),
            "single",
            example.source,
            f"...{_TRACEBACK}{example.exc_msg}" if example.exc_msg else example.want,
            status=int(example.exc_msg is not None),
        )
        for example in doctest.DocTestParser().get_examples(block.text)
    ]


def _shell_session(block: Block) -> list[_Step]:
    steps: list[_Step] = []
    here_document = None
    for index, line in enumerate(block.text.splitlines()):
        if steps and (here_document or steps[-1].code.endswith("\\")):
            line = line.removeprefix("> ")
            steps[-1].code += f"\n{line}"
            here_document = None if line.strip() == here_document else here_document
        elif line.lstrip().startswith("$ "):
            steps.append(_Step(block.place.below(index), "shell", line.lstrip()[2:], None))
            marker = re.search(r"(?<!<)<<-?\s*['\"]?(\w+)", line)
            here_document = marker[1] if marker else None
        elif steps and (line.strip() or steps[-1].output):
            steps[-1].output = f"{steps[-1].output or ''}{line}\n"
    return steps
