"""Start a script on a machine that may not know `#!`, or have no POSIX shell."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

_SHELLS = ("sh", "bash", "dash", "ksh", "zsh")


class NoInterpreterError(Exception):
    """Not the script's fault, but this machine's."""


def starter(program: str, folder: Path) -> list[str]:
    """The words that start `program`, as seen from `folder`."""
    if Path(program).name in _SHELLS and not (folder / program).is_file():
        return [_interpreter(program)]
    # Windows would look in our own folder, and not in the one where it is to run.
    path = str((folder / program).absolute()) if {"/", os.sep} & {*program} else None
    path = path or shutil.which(program) or program
    words = _first_line(path)
    if sys.platform == "win32" and words:
        return [_interpreter(words[0]), *words[1:], path]
    if words and Path(words[0]).name in _SHELLS:
        _interpreter(words[0])
    return [path]


def _first_line(script: str) -> list[str]:
    """What follows `#!`, less `env`."""
    with suppress(OSError, ValueError), Path(script).open("rb") as file:
        if file.read(2) == b"#!":
            words = file.readline(256).decode().split()
            through_env = bool(words) and Path(words[0]).name == "env"
            return words[1 + (words[1:2] == ["-S"]) :] if through_env else words
    return []


def _interpreter(name: str) -> str:
    folders = os.get_exec_path()
    if sys.platform == "win32":
        # The bash there only opens WSL, and the python only the Store.
        folders = [
            own for own in folders if Path(own).name.lower() not in ("system32", "windowsapps")
        ]
        name = Path(name).name if name.startswith("/") else name
    for spelling in (name, "python") if name == "python3" else (name,):
        if found := shutil.which(spelling, path=os.pathsep.join(folders)):
            return found
    raise NoInterpreterError(f"it needs {name}, which was not found on this machine")
