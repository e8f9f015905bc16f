"""A zip of logs, unpacked into a temporary folder so that it can be read as one."""

import re
import shutil
import stat
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

from ledger._formats.log import UnreadableError
from ledger._formats.search import MARKERS, PASSED_OVER
from ledger._formats.source import check_unzipped_size
from ledger._util.paths import can_be_made

MAX_MEMBERS = 100_000
# An Inspect log, a workbook and a bundle are zips too.
_OF_ANOTHER_KIND = {"_journal/start.json", "[Content_Types].xml", "mimetype"}
_ERRORS = (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError, OSError)


def is_archive(path: Path) -> bool:
    if path.suffix.lower() != ".zip" or not path.is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
    except _ERRORS:
        return False  # reading it as a file says what is wrong
    is_inspect = "header.json" in names and all(
        "/" not in name or name.startswith(("samples/", "_journal/")) for name in names
    )
    return not (is_inspect or names & _OF_ANOTHER_KIND)


class Archive:
    """Only the members that are `wanted` are unpacked. They last until `remove`, at most."""

    def __init__(self, path: Path, wanted: Callable[[Path], bool]) -> None:
        self.path = path
        self.folder = Path(tempfile.mkdtemp(prefix="ledger-")).resolve() / path.name
        self.remove = weakref.finalize(self, shutil.rmtree, self.folder.parent, ignore_errors=True)
        self.folder.mkdir()
        # Both by the path that is shown.
        self.ignored: list[Path] = []
        self.refused: dict[Path, UnreadableError] = {}
        with zipfile.ZipFile(path) as archive:
            if len(archive.infolist()) > MAX_MEMBERS:
                raise UnreadableError(f"it has more than the limit of {MAX_MEMBERS:,} files")
            members = self._chosen(archive, wanted)
            size = sum(info.file_size for info, _ in members)
            check_unzipped_size(size, path.stat().st_size)
            if size > shutil.disk_usage(self.folder).free:
                cause = f"the temporary folder has no room for its {size >> 20:,} MiB. Set TMPDIR"
                raise UnreadableError(cause)
            for info, inner in members:
                try:
                    self._unpack(archive, info, inner)
                except UnreadableError as error:
                    self.refused[path / inner] = error

    def _chosen(
        self, archive: zipfile.ZipFile, wanted: Callable[[Path], bool]
    ) -> list[tuple[zipfile.ZipInfo, Path]]:
        members = []
        for info in archive.infolist():
            # Without its root or drive. Windows has written names with backslashes.
            *folders, name = re.split(r"[/\\]", re.sub(r"^[A-Za-z]:", "", info.filename))
            inner = Path(*folders, name)
            if not name or not PASSED_OVER.isdisjoint(folders):
                continue
            if wanted(inner) or name in MARKERS:
                members.append((info, inner))
            else:
                self.ignored.append(self.path / inner)
        return members

    def _unpack(self, archive: zipfile.ZipFile, info: zipfile.ZipInfo, inner: Path) -> None:
        target = self.folder / inner
        if ".." in inner.parts or not target.is_relative_to(self.folder):
            raise UnreadableError("its name leads out of the zip")
        if not can_be_made(inner):
            raise UnreadableError("Windows allows no such name. Unzip it first, under another")
        if stat.S_ISLNK(info.external_attr >> 16):
            raise UnreadableError("it is a link, which is not followed in a zip")
        if info.flag_bits & 1:
            raise UnreadableError("it is encrypted. Unzip it first")
        # For other methods, `zipfile` puts no bound on the memory that one read takes.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnreadableError("it is compressed by another method than deflate. Unzip it first")
        check_unzipped_size(info.file_size, info.compress_size)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as file:
                try:
                    with archive.open(info) as member:
                        shutil.copyfileobj(member, file)
                except _ERRORS:
                    target.unlink()
                    raise
        except FileExistsError:
            raise UnreadableError("the zip holds a second file of this name") from None
        except _ERRORS as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise UnreadableError(f"it cannot be unzipped ({cause})") from None
