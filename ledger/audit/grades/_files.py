"""The file in which a grader hands signed grades to the owner: one on each line."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from ledger.audit.grades._statements import Signed, opened
from ledger.chain import _json
from ledger.chain._bodies import DECODERS
from ledger.chain._durable import replace_file
from ledger.importers._log import UnreadableError
from ledger.importers._source import SourceFile
from ledger.importers._table_files import json_lines


def read_signed(path: Path) -> list[tuple[int, Signed]]:
    """Each statement with its line. Raises LedgerError naming the line."""
    try:
        with closing(SourceFile(path, "utf-8")) as source:
            return list(_statements(source))
    except UnreadableError as error:
        raise error.in_file(path) from None


def _statements(source: SourceFile) -> Iterator[tuple[int, Signed]]:
    for raw in json_lines(source):
        try:
            line = raw.data.encode()
            _json.require_object(line)
            yield raw.line, opened(_json.decode(line, DECODERS[b"stated-grade"]))
        except ValueError as error:
            raise UnreadableError(f"this is not a signed grade: {error}", raw.place) from None


def write_signed(path: Path, statements: Sequence[Signed]) -> None:
    replace_file(path, b"".join(_json.encode(one.envelope) + b"\n" for one in statements))
