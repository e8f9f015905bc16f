"""Names of files, where operating systems differ."""

import glob
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from ledger._core.acceptor import LITTER

# A device, a character that is refused or starts a stream, or an ending that is dropped.
_NOT_ON_WINDOWS = re.compile(
    r'(?:con|prn|aux|nul|com[1-9]|lpt[1-9]) *(?:\..*)?|.*[<>:"|?*\x00-\x1f].*|.*[. ]', re.I | re.S
)


def without_litter(paths: Iterable[Path]) -> list[Path]:
    """Less what Finder and Explorer leave, and in one order everywhere: Windows ignores case."""
    kept = (path for path in paths if not LITTER.fullmatch(path.name))
    return sorted(kept, key=lambda path: path.parts)


def relative_name(path: Path, start: Path = Path()) -> str:
    """With forward slashes."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def can_be_made(relative: Path) -> bool:
    """Windows may write to such a name without an error, but to another place."""
    return sys.platform != "win32" or not any(map(_NOT_ON_WINDOWS.fullmatch, relative.parts))


def is_same(path: Path, other: Path) -> bool:
    """Where case or accents are folded, one file has many names, all of which `resolve` keeps."""
    try:
        return path.samefile(other)
    except (OSError, ValueError):
        return False


def expanded(path: Path) -> list[Path]:
    """Windows' shells leave wildcards to the program, and no name there holds one."""
    if sys.platform != "win32" or not {"*", "?"} & {*str(path)}:
        return [path]
    return without_litter(map(Path, glob.glob(str(path).replace("[", "[[]")))) or [path]  # noqa: PTH207
