"""Open a log as bytes or text, within the limits on its size."""

import codecs
import hashlib
import io
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ledger._formats import compression
from ledger._formats.log import UnreadableError
from ledger._formats.mistaken import ANNEXED, START_BYTES, mistaken_for_text
from ledger._model.bodies import Companion, Source
from ledger._util.errors import LedgerError
from ledger._util.words import excerpt

MAX_ROW_CHARACTERS = 16 * 2**20
MAX_SAMPLE_BYTES = 256 * 2**20
MAX_UNZIPPED_BYTES = 32 * 2**30
MAX_LINES = 50_000_000
# A reader that goes this far is not just looking at the top of the file.
_COUNT_LINES_AT = 100
# Real logs shrink 5 to 50 times. Past the grace size, a far higher ratio is a bomb.
MAX_RATIO = 500
RATIO_GRACE_BYTES = 256 * 2**20
# The name of a zip's first member starts at byte 30.
_OFFICE_ZIP = re.compile(
    rb"PK\x03\x04.{26}(?:\[Content_Types\]\.xml|_rels/|docProps/|xl/|mimetypeapplication/vnd)",
    re.DOTALL,
)


def check_unzipped_size(unzipped: int, zipped: int) -> None:
    if unzipped > MAX_UNZIPPED_BYTES:
        raise UnreadableError(f"it unzips to more than the limit of {MAX_UNZIPPED_BYTES >> 30} GiB")
    if unzipped > max(RATIO_GRACE_BYTES, zipped * MAX_RATIO):
        limit = f"{RATIO_GRACE_BYTES >> 20} MiB and {MAX_RATIO} times its size"
        raise UnreadableError(f"it unzips to more than the limit of {limit}")


def _is_too_long(line: str) -> bool:
    return len(line.removesuffix("\n").removesuffix("\r")) > MAX_ROW_CHARACTERS


class SourceFile:
    """One file, which is read several times and must not change meanwhile.

    It is open only while it is read, since one log can have more files than a process may open.
    """

    def __init__(self, path: Path, encoding: str) -> None:
        if not path.is_file():
            if path.is_symlink() and "annex" in path.readlink().parts:
                raise UnreadableError(ANNEXED)
            cause = "it is a folder; name the files in it" if path.is_dir() else "no such file"
            raise UnreadableError("it is not a regular file" if path.is_fifo() else cause)
        try:
            # Also refuses codecs, such as base64, that do not make text.
            b"\n".decode(encoding, "ignore")
            self._encoding = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        except (LookupError, ValueError):
            message = f"{excerpt(encoding)} is not a text encoding."
            raise LedgerError("bad-option", message) from None
        self.path = path
        self._stamp = self._current_stamp()
        self.size = self._stamp[0]
        self._handles: list[io.BufferedReader] = []
        self._reached = 0
        with self._reading() as file:
            self._start = file.read(START_BYTES)
        self._compression = compression.compression_of(self._start)
        self.is_workbook = bool(_OFFICE_ZIP.match(self._start))
        self.is_zip = self._start[:4] in (b"PK\x03\x04", b"PK\x05\x06") and not self.is_workbook
        self.is_parquet = self._start.startswith(b"PAR1\x15")
        name = compression.uncompressed_name(path.name)
        self.stem, self.suffix = Path(name).stem, Path(name).suffix.lower()
        self._line_feeds: int | None = None

    def close(self) -> None:
        for file in self._handles:
            file.close()

    def _current_stamp(self) -> tuple[int, int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns, status.st_ino

    def require_unchanged(self) -> None:
        if self._current_stamp() != self._stamp:
            raise UnreadableError("it changed while it was being read")

    @property
    def position(self) -> int:
        return self._handles[-1].tell() if self._handles else self._reached

    def bytes(self) -> io.BufferedReader:
        """Open until `close`."""
        self._handles.append(file := self.path.open("rb"))
        return file

    @contextmanager
    def _reading(self) -> Iterator[io.BufferedReader]:
        with self.bytes() as file:
            try:
                yield file
            finally:
                self._reached = self._reached if file.closed else file.tell()
                self._handles.remove(file)

    def digest(self, algorithm: str = "sha256") -> str:
        # A handle of its own, so that a reader keeps its place.
        with self.path.open("rb") as file:
            hasher = hashlib.new(algorithm, usedforsecurity=False)
            return hashlib.file_digest(file, lambda: hasher).hexdigest()

    def as_companion(self) -> Companion:
        return Companion(self.path.name, self.size, self.digest())

    def _measure(self, kind: str) -> None:
        """A compressed file does not state its size, so unzip it once before any slow work."""
        unzipped = line_feeds = 0
        try:
            with self._reading() as raw, compression.unzipping(raw, kind) as file:
                while block := file.read(2**22):
                    if not unzipped:
                        self._start = block[:START_BYTES]
                        self._require_text()
                    unzipped += len(block)
                    line_feeds += block.count(b"\n")
                    check_unzipped_size(unzipped, raw.tell())
        except compression.ERRORS as error:
            raise UnreadableError(compression.cause_of(error, kind)) from None
        self._line_feeds = line_feeds

    def _require_text(self) -> None:
        if cause := mistaken_for_text(self._start):
            raise UnreadableError(cause)

    def _has_too_many_lines(self) -> bool:
        """Counting takes a moment, where reading rows up to the limit would take an hour."""
        if self._line_feeds is None and self.size > MAX_LINES:
            with self.path.open("rb") as file:
                blocks = iter(lambda: file.read(2**20), b"")
                self._line_feeds = sum(block.count(b"\n") for block in blocks)
        # In UTF-16, that byte is also a part of other characters.
        is_line_feed = b"\n".decode(self._encoding, "ignore") == "\n"
        return is_line_feed and (self._line_feeds or 0) > MAX_LINES

    @contextmanager
    def text(self, newline: str) -> Iterator[IO[str]]:
        if not (kind := self._compression):
            self._require_text()
        elif self._line_feeds is None:
            self._measure(kind)
        with self._reading() as raw:
            unzipped = compression.unzipping(raw, kind) if kind else raw
            # Named, so that it does not close `raw` before its position is noted.
            file = io.TextIOWrapper(unzipped, self._encoding, newline=newline)
            yield file

    def lines(self, newline: str) -> Generator[str, None, None]:
        """Lines with their ends. With newline="\\n", nothing else ends one."""
        with self.text(newline) as file:
            number = 0
            try:
                while line := file.readline(MAX_ROW_CHARACTERS + 2):
                    number += 1
                    if len(line) > MAX_ROW_CHARACTERS and _is_too_long(line):
                        cause = f"it is longer than the limit of {MAX_ROW_CHARACTERS:,} characters"
                        raise UnreadableError(cause, f"line {number}")
                    if number > MAX_LINES or (
                        number == _COUNT_LINES_AT and self._has_too_many_lines()
                    ):
                        raise UnreadableError(f"it has more than the limit of {MAX_LINES:,} lines")
                    yield line
            except UnicodeError as error:
                raise undecodable(error, number) from None


class OpenFiles:
    """The files that one log is kept in. None may change until it has been read."""

    def __init__(self, encoding: str) -> None:
        self._encoding = encoding
        self._open: dict[Path, SourceFile] = {}

    def __getitem__(self, path: Path) -> SourceFile:
        if path not in self._open:
            self._open[path] = SourceFile(path, self._encoding)
        return self._open[path]

    def describe(self, format_name: str, main: Path, *companions: Path) -> Source:
        source = Source(main.name, self[main].size, self[main].digest(), format_name)
        source.companions = [self[path].as_companion() for path in companions]
        return source

    def progress(self) -> tuple[int, int]:
        total = sum(file.size for file in self._open.values())
        return min(sum(file.position for file in self._open.values()), total - 1), total

    def require_unchanged(self) -> None:
        for file in self._open.values():
            file.require_unchanged()

    def close(self) -> None:
        for file in self._open.values():
            file.close()


@contextmanager
def naming(path: Path | None, unless: Path | None = None) -> Iterator[None]:
    """Put a file's name into the place of any refusal, `unless` that names it anyway."""
    try:
        yield
    except UnreadableError as error:
        if path is None or path == unless:
            raise
        place = f"with {path.name} {error.place or ''}".strip()
        raise UnreadableError(error.cause, place) from None


def undecodable(error: UnicodeError, lines_read: int) -> UnreadableError:
    place = None
    if isinstance(error, UnicodeDecodeError):
        place = "line " + str(lines_read + error.object[: error.start].count(b"\n") + 1)
    encoding = getattr(error, "encoding", "that encoding's").upper()
    cause = (
        f"it is not {encoding} text. Save it as UTF-8, or name its encoding, "
        "as in --encoding cp1252 or --encoding utf-16"
    )
    return UnreadableError(cause, place)
