"""Try an outside scanner or hook: it must reject, accept, and fail closed without what it needs."""

import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ledger._audit.spec import Guard, matching_files
from ledger._model.examination import Examination
from ledger._model.problems import Problem, Severity
from ledger._util.paths import relative_name
from ledger._util.processes import Finished, run_command
from ledger._util.shells import NoInterpreterError, starter
from ledger._util.words import excerpt

_INPUT = "{input}"
# What a shell returns when it cannot find or start a program.
_NOT_RUN = (126, 127)


def try_guard(guard: Guard, folder: Path, examination: Examination, *, execute: bool) -> None:
    def report(code: str, message: str, severity: Severity = "error") -> None:
        examination.problems.append(Problem(code, severity, f"{guard.name} {message}."))

    bad, good = (matching_files(folder, patterns) for patterns in (guard.rejects, guard.accepts))
    if not execute:
        examination.undecided = len(bad) + len(good)
        report("not-executed", "was not tried, since commands run only with --execute", "unchecked")
        return
    try:
        trial = _Trial(guard, folder)
    except NoInterpreterError as error:
        examination.undecided = len(bad) + len(good)
        report("guard-not-tried", f"was not tried: {error}", "unchecked")
        return
    for path in (*bad, *good):
        try:
            done = trial.run(path, dict(os.environ))
        except OSError as error:
            report("guard-not-run", f"cannot be started: {error.strerror}")
            return
        examination.examined += 1
        name = relative_name(path, folder)
        if done.status == 0 and path in bad:
            report("guard-missed", f"accepts {name}, which it must reject")
        elif done.status != 0 and not trial.rejects(done):
            report("guard-not-run", f"gave no verdict on {name}: {_ending(done)}")
        elif done.status != 0 and path not in bad:
            report("guard-refused", f"rejects {name}, which it must accept: {_ending(done)}")
    for need in () if examination.problems else guard.needs:
        noticed = False
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            for how, environment in _broken(need, Path(scratch)):
                if isinstance(environment, OSError):
                    examination.undecided += 1
                    cause = f"no PATH without it can be made here: {environment.strerror}"
                    report(
                        "guard-not-tried", f"was not tried with {need} {how}; {cause}", "unchecked"
                    )
                    continue
                examination.examined += 1
                through = [path for path in bad if not trial.blocks(trial.run(path, environment))]
                if through:
                    name = relative_name(through[0], folder)
                    report("guard-fails-open", f"does not block {name} when {need} is {how}")
                noticed |= bool(through) or trial.run(good[0], environment).status != 0
        if not noticed:
            message = (
                f"works the same with {need} broken, so it either does not need it or finds it"
            )
            report("dependency-not-broken", f"{message} some other way", "unchecked")


class _Trial:
    def __init__(self, guard: Guard, folder: Path) -> None:
        self._guard, self._folder = guard, folder
        program, *self._arguments = (
            shlex.split(guard.command) if isinstance(guard.command, str) else guard.command
        )
        # Found first, so that it is the guard that runs and only what it needs that is missing.
        self._starter = starter(program, folder)

    def run(self, path: Path, environment: dict[str, str]) -> Finished:
        words = [word.replace(_INPUT, str(path.absolute())) for word in self._arguments]
        given = b"" if any(_INPUT in word for word in self._arguments) else path.read_bytes()
        command = [*self._starter, *words]
        return run_command(command, self._folder, self._guard.timeout, environment, given)

    def rejects(self, done: Finished) -> bool:
        if self._guard.reject_status:
            return done.status in self._guard.reject_status
        # A crash is negative, or on Windows a large number.
        return done.status is not None and 0 < done.status < 256 and done.status not in _NOT_RUN

    def blocks(self, done: Finished) -> bool:
        """Where only some statuses block, as for some hooks, a crash lets the input through."""
        if self._guard.reject_status or done.status is None:
            return self.rejects(done)
        return done.status != 0


def _ending(done: Finished) -> str:
    if done.status is None:
        return "it ran out of time"
    last = done.output.strip().rpartition("\n")[2]
    return f"status {done.status}" + (f", {excerpt(last, 120)}" if last else "")


def _broken(need: str, scratch: Path) -> Iterator[tuple[str, dict[str, str] | OSError]]:
    """Each way of breaking it, as an environment or why there is none. Writes only to `scratch`."""
    environment = dict(os.environ)
    kind, _, name = need.rpartition(":")

    def in_front(variable: str) -> dict[str, str]:
        paths = filter(None, [str(scratch), environment.get(variable)])
        return environment | {variable: os.pathsep.join(paths)}

    if kind == "env":
        name = name.upper() if sys.platform == "win32" else name
        yield "unset", {key: value for key, value in environment.items() if key != name}
    elif kind == "python":
        (scratch / f"{name}.py").write_text(f"raise ModuleNotFoundError({name!a}, name={name!a})\n")
        yield "missing", in_front("PYTHONPATH")
    else:
        try:
            yield "missing", environment | {"PATH": os.pathsep.join(_path_without(name, scratch))}
        except OSError as error:
            # Windows lets few users make links.
            yield "missing", error
        (scratch / name).write_bytes(b"#!/bin/sh\nexit 70\n")
        (scratch / name).chmod(0o700)
        if sys.platform == "win32":
            (scratch / f"{name}.bat").write_text("@exit /b 70\n")
        yield "failing", in_front("PATH")


def _path_without(program: str, scratch: Path) -> Iterator[str]:
    for number, folder in enumerate(os.get_exec_path()):
        if not shutil.which(program, path=folder):
            yield folder
            continue
        (copy := scratch / f".path-{number}").mkdir()
        for path in Path(folder).absolute().iterdir():
            spellings = (path.name, path.stem) if sys.platform == "win32" else (path.name,)
            if program.casefold() not in map(str.casefold, spellings):
                (copy / path.name).symlink_to(path)
        yield str(copy)
