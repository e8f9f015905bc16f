"""Where an output may go, and how it gets there whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ledger._store.durable import rename
from ledger._store.location import LedgerFolder
from ledger._util.errors import LedgerError
from ledger._util.paths import is_same


def require_free(path: Path, source: LedgerFolder, is_folder: bool = False) -> None:
    place = path.resolve()
    inside = any(is_same(own, source.folder) for own in (place, *place.parents))
    if inside or is_same(place, Path(source.name)):
        raise LedgerError("bad-option", f"{path} is part of the ledger. Name a place outside it.")
    if not path.parent.is_dir():
        raise LedgerError("bad-option", f"There is no folder {path.parent}.")
    if path.is_dir() and (not is_folder or any(path.iterdir())):
        raise LedgerError("file-exists", f"{path} is a folder{' with files in it' * is_folder}.")
    if path.exists() and not path.is_dir() and (is_folder or not path.is_file()):
        raise LedgerError("file-exists", f"{path} exists, and cannot be replaced by this.")


@contextmanager
def staged(output: Path | IO[bytes]) -> Iterator[Path]:
    """A place for a file or a folder, which becomes the output only if the block ends well."""
    beside = output.parent if isinstance(output, Path) else None
    with tempfile.TemporaryDirectory(prefix=".ledger-", dir=beside) as scratch:
        yield (path := Path(scratch, "output"))
        if isinstance(output, Path):
            if path.is_dir() and output.is_dir():
                output.rmdir()  # Windows replaces no folder, not even an empty one
            rename(path, output)
        else:
            with path.open("rb") as file:
                shutil.copyfileobj(file, output)


def read_limited(path: Path, limit: int) -> bytes:
    with path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise LedgerError("unreadable-input", f"{path}: it is over the limit of {limit >> 20} MiB.")
    return data
