"""Asks git about a project, without running or fetching anything for it."""

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

_SECONDS = 60
_ENTRY = re.compile(r"\d+ blob (\w+)\t([^\0]*)\0")


class GitError(Exception):
    """Its text is the cause, as a clause."""


def git(root: Path, *arguments: str, lines: Iterable[str] = ()) -> bytes:
    if not any(os.access(folder / ".git", os.F_OK) for folder in (root, *root.parents)):
        raise GitError("the project is in no repository")
    # A hook's variables lead to its own repository. A partial clone would fetch what it lacks.
    environment = {name: own for name, own in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "LC_ALL": "C"}
    try:
        # Of the programs that a repository can name, the commands used here start only a monitor.
        finished = subprocess.run(
            ["git", "-C", str(root), "-c", "core.fsmonitor=", *arguments],
            input="".join(f"{line}\n" for line in lines).encode(),
            env=environment,
            capture_output=True,
            check=False,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git took over {_SECONDS} seconds") from None
    except OSError:
        raise GitError("git could not be started") from None
    if finished.returncode:
        said = finished.stderr.decode(errors="replace")
        cause = next(iter(re.findall("(?m)^fatal: (.*)", said)), said)
        if "bad revision 'HEAD'" in cause:
            raise GitError("no commit has the project")
        raise GitError(f"git said {cause[:100]!r}")
    return finished.stdout


def committed(root: Path) -> dict[str, str]:
    """The id of each file's content in the last commit."""
    listed = os.fsdecode(git(root, "ls-tree", "-rz", "HEAD"))
    return {path: blob for blob, path in _ENTRY.findall(listed)}
