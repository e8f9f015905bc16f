"""Pack a bundle into the same bytes every time, and unpack one that nobody vouches for."""

import copy
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from ledger._core.archive import check_entries
from ledger._core.manifest import MAX_FILES, TOO_MANY_FILES
from ledger._util.errors import LedgerError
from ledger._util.paths import can_be_made

MAX_UNPACKED_BYTES = 64 * 2**30
# Records shrink about four times, since their hashes and signatures do not shrink at all.
_MAX_RATIO, _RATIO_GRACE_BYTES = 200, 256 * 2**20
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    NotImplementedError,
    RuntimeError,
    ValueError,
    EOFError,
    zlib.error,
)


class _Entries(list[zipfile.ZipInfo]):
    def append(self, entry: zipfile.ZipInfo) -> None:
        if len(self) >= MAX_FILES:
            raise ValueError(TOO_MANY_FILES)
        super().append(entry)


class _Bundle(zipfile.ZipFile):
    """`ZipFile` lists every entry as it opens, however few the archive says that it has."""

    def _RealGetContents(self) -> None:
        self.filelist = _Entries()
        super()._RealGetContents()  # type: ignore[misc]


def is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK" or path.suffix.lower() == ".zip"


def pack(folder: Path, names: Iterable[str], archive: Path) -> None:
    with zipfile.ZipFile(archive, "w") as packed:
        for name in sorted(names):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, (stat.S_IFREG | 0o644) << 16
            packed.writestr(entry, (folder / name).read_bytes(), zipfile.ZIP_DEFLATED, 6)


def unpack(archive: Path, folder: Path) -> None:
    """Raises ValueError if it is no sound bundle, and LedgerError if it is too large to open."""
    try:
        with archive.open("rb") as raw, _Bundle(raw) as packed:
            entries = packed.infolist()
            _check(entries, packed.start_dir, raw)
            _require_few_folders(entries)
            _require_room(archive, sum(entry.file_size for entry in entries), folder)
            names = {entry.filename for entry in entries}
            _require_kept({name for name in names if not can_be_made(Path(name))})
            for entry in entries:
                _extract(packed, entry, folder / entry.filename)
            # Two folders that differ only in case may have become one.
            _require_kept(names - {own.relative_to(folder).as_posix() for own in folder.rglob("*")})
    except _ZIP_ERRORS as error:
        raise ValueError(str(error) or "it is cut short") from None
    except OSError as error:
        # An offset before the start of the file.
        if error.errno != 22:
            raise
        raise ValueError("its directory is damaged") from None


def _require_kept(changed: set[str]) -> None:
    if changed:
        message = f"This system cannot hold the bundle's file {min(changed)} under that name."
        raise LedgerError("unreadable-input", f"{message} Check the bundle on another.")


def _extract(packed: zipfile.ZipFile, entry: zipfile.ZipInfo, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # `ZipFile` stops at the stated size, and so would hide the rest that another tool unpacks.
    longer = copy.copy(entry)
    longer.file_size += 1
    with packed.open(longer) as content, path.open("xb") as file:
        shutil.copyfileobj(content, file)
        inflater = content._decompressor  # type: ignore[attr-defined]
    if path.stat().st_size != entry.file_size or (inflater and not inflater.eof):
        raise ValueError(f"{entry.filename} is not of its stated size")


def _check(entries: list[zipfile.ZipInfo], directory: int, raw: BinaryIO) -> None:
    def read(offset: int, length: int) -> bytes:
        raw.seek(offset)
        return raw.read(length)

    for entry in entries:
        name = entry.filename.rpartition("/")[2]
        if name in ("", ".DS_Store") or name.startswith("._"):
            listed = "Finder's files" if name else "folders"
            raise ValueError(
                f"it lists {listed}, as if zipped again; unpack it, and name that folder"
            )
    check_entries(entries, directory, read)
    if any(entry.filename != entry.orig_filename for entry in entries):
        raise ValueError("a name in it has two spellings")


def _require_few_folders(entries: list[zipfile.ZipInfo]) -> None:
    """Each takes room on the disk, and one name can make a hundred."""
    folders: set[str] = set()
    for entry in entries:
        name = entry.filename
        while (name := name.rpartition("/")[0]) and name not in folders:
            folders.add(name)
        if len(folders) > MAX_FILES:
            message = f"The bundle unpacks to more than the limit of {MAX_FILES:,} folders."
            raise LedgerError("unreadable-input", message)


def _require_room(archive: Path, unpacked: int, folder: Path) -> None:
    limits = {
        "the limit of 64 GiB": MAX_UNPACKED_BYTES,
        f"the limit of 256 MiB and {_MAX_RATIO} times its size": max(
            _RATIO_GRACE_BYTES, _MAX_RATIO * archive.stat().st_size
        ),
        "the room for temporary files": shutil.disk_usage(folder).free,
    }
    for name, limit in limits.items():
        if unpacked > limit:
            raise LedgerError("unreadable-input", f"The bundle unpacks to more than {name}.")
