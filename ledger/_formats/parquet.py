"""Rows out of a Parquet file, as JSON would hold them, within the limits on size."""

import hashlib
import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from ledger._formats.log import Raw, UnreadableError
from ledger._formats.parquet_pages import Page, pages
from ledger._formats.source import MAX_LINES, MAX_SAMPLE_BYTES, SourceFile, check_unzipped_size
from ledger._util.errors import missing_extra

MAX_ROW_BYTES = 64 * 2**20
_MAX_FOOTER_BYTES = 16 * 2**20
_BATCH_BYTES = 8 * 2**20
# What any value is taken to need, beside its text. A run of equal ones takes no room in the file.
_VALUE_BYTES = 8


def parquet_columns(source: SourceFile) -> list[str]:
    with _opened(source) as file:
        return [*file.schema_arrow.names, *_counted_columns(file)]


def parquet_classes(source: SourceFile) -> dict[str, list[str]]:
    """The names of the numbers in each column that Hugging Face's datasets calls a ClassLabel."""
    with _opened(source) as file, suppress(ValueError, LookupError, TypeError, AttributeError):
        features = json.loads(file.schema_arrow.metadata[b"huggingface"])["info"]["features"]
        return {
            name: list(map(str, feature["names"]))
            for name, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    return {}


def _counted_columns(file: Any) -> dict[str, Sequence[int]]:
    """Of a named index that counts evenly, pandas stores only the range."""
    with suppress(ValueError, LookupError, TypeError):
        return {
            index["name"]: numbers
            for index in file.schema_arrow.pandas_metadata["index_columns"]
            if isinstance(index, dict) and isinstance(index["name"], str)
            if index["name"] not in file.schema_arrow.names
            if len(numbers := range(index["start"], index["stop"], index["step"]))
            == file.metadata.num_rows
        }
    return {}


def parquet_rows(source: SourceFile, columns: Collection[str] | None = None) -> Iterator[Raw]:
    """Each as a dictionary. With `columns`, of only those that the file has."""
    with _opened(source) as file:
        footer, names = file.metadata, file.schema_arrow.names
        counted = _counted_columns(file) if columns is None else {}
    if len(set(names)) < len(names):
        raise UnreadableError("two of its columns have the same name")
    wanted = [name for name in names if columns is None or name in columns]
    # Left packed, so that what a dictionary expands to is known before it does.
    packed: list[str] = []
    with _understood():
        step = _survey(source, footer, packed)
    with _opened(source, metadata=footer, read_dictionary=packed) as file:

        def batches() -> Iterator[tuple[Any, int]]:
            for group in range(footer.num_row_groups):
                for batch in file.iter_batches(step, [group], wanted, use_threads=False):
                    yield from _pieces(batch)

        unzipped = 0
        for _, size in batches():
            check_unzipped_size(unzipped := unzipped + size, source.size)
        number = 0
        for batch, size in batches():
            for values in zip(*map(_values, batch.columns), strict=True):
                row = dict(zip(batch.schema.names, values, strict=True))
                row |= {name: numbers[number] for name, numbers in counted.items()}
                number += 1
                yield Raw(0, row, size // len(batch), f"row {number}")
        if wanted and number != footer.num_rows:
            raise ValueError(f"it says that it has {footer.num_rows:,} rows, and has {number:,}")


@contextmanager
def _understood() -> Iterator[None]:
    try:
        import pyarrow
    except ModuleNotFoundError:
        raise UnreadableError(missing_extra("a Parquet file", "tables").message) from None
    try:
        yield
    except MemoryError:
        raise UnreadableError("its Parquet data needs more memory than there is") from None
    except (
        pyarrow.ArrowException,
        OSError,
        ValueError,
        LookupError,
        OverflowError,
        RecursionError,
    ) as error:
        detail = " ".join(str(error).split())[:200]
        raise UnreadableError(f"its Parquet data is damaged or cut short ({detail})") from None


@contextmanager
def _opened(source: SourceFile, **options: Any) -> Iterator[Any]:
    with _understood(), source.path.open("rb") as file:
        from pyarrow.parquet import ParquetFile

        file.seek(-8, 2)
        end = file.read(8)
        if end[4:] == b"PAR1" and int.from_bytes(end[:4], "little") > _MAX_FOOTER_BYTES:
            limit = f"the limit of {_MAX_FOOTER_BYTES >> 20} MiB"
            raise UnreadableError(f"its Parquet footer is larger than {limit}")
        yield ParquetFile(
            file, buffer_size=2**20, pre_buffer=False, page_checksum_verification=True, **options
        )


def _survey(source: SourceFile, footer: Any, packed: list[str]) -> int:
    """Check the sizes, fill in the columns to leave packed, and say how many rows to take at once.

    The footer's sizes bind nobody: memory is set aside by those in the header of each page.
    """
    groups = [footer.row_group(at) for at in range(footer.num_row_groups)]
    if sum(group.num_rows for group in groups) > MAX_LINES:
        raise UnreadableError(f"it has more than the limit of {MAX_LINES:,} rows")
    unzipped, widest, unpackable, texts = 0, 1, set(), set()
    for group in groups:
        held = row = 0
        for at in range(group.num_columns):
            chunk, column = group.column(at), footer.schema.column(at)
            size = largest = 0
            shares_prefixes = False
            for page in _pages_of(source, chunk):
                size += page.size + page.values * max(_VALUE_BYTES, column.length or 0)
                check_unzipped_size(unzipped + size, source.size)
                largest = max(largest, page.size)
                shares_prefixes |= page.shares_prefixes
                if page.shares_prefixes and column.max_repetition_level:
                    size += page.size * page.values // max(1, group.num_rows)
                if page.is_delta:
                    unpackable.add(column.path)
            if chunk.physical_type == "BYTE_ARRAY":
                texts.add(column.path)
            unzipped, held = unzipped + size, held + largest
            row += max(size // max(1, group.num_rows), largest if shares_prefixes else 0)
        if held > MAX_SAMPLE_BYTES:
            limit = f"the limit of {MAX_SAMPLE_BYTES >> 20} MiB"
            raise UnreadableError(f"its Parquet pages or dictionaries are larger than {limit}")
        if row > MAX_ROW_BYTES:
            raise _row_too_large()
        widest = max(widest, row, held if unpackable else 0)
    packed += texts - unpackable
    return max(1, min(4096, _BATCH_BYTES // widest))


def _row_too_large() -> UnreadableError:
    return UnreadableError(f"a row is larger than the limit of {MAX_ROW_BYTES >> 20} MiB")


def _pieces(batch: Any) -> Iterator[tuple[Any, int]]:
    """Stretches of rows that are small enough to unpack, with their sizes."""
    size = sum(map(_size, batch.columns))
    if size > _BATCH_BYTES and len(batch) > 1:
        yield from _pieces(batch.slice(0, len(batch) // 2))
        yield from _pieces(batch.slice(len(batch) // 2))
    elif size > MAX_ROW_BYTES:
        raise _row_too_large()
    else:
        yield batch, size


def _size(array: Any) -> int:
    import pyarrow
    from pyarrow import compute, types

    array = getattr(array, "storage", array)
    kind, own = array.type, _VALUE_BYTES * len(array)
    if types.is_dictionary(kind) and not types.is_primitive(kind.value_type):
        lengths = compute.binary_length(array.dictionary).take(array.indices)
        return own + int(compute.sum(lengths).as_py() or 0)
    if types.is_struct(kind):
        return 8 * own + sum(map(_size, array.flatten()))
    if types.is_map(kind):
        array = array.cast(pyarrow.list_(kind.field(0)))
    if types.is_nested(kind):
        return 8 * own + _size(array.flatten())
    return max(own, int(array.nbytes))


def _values(array: Any) -> list[Any]:
    from pyarrow import types

    if types.is_float32(array.type):
        # By its shortest spelling, or 0.1 would be 0.10000000149.
        return [text and float(text) for text in array.cast("string").to_pylist()]
    if types.is_temporal(array.type):
        return [text and _without_zeros(text) for text in array.cast("string").to_pylist()]
    return list(map(_plain, array.to_pylist(maps_as_pydicts="strict")))


def _without_zeros(moment: str) -> str:
    whole, _, fraction = moment.partition(".")
    return moment if fraction.strip("0") else whole.removesuffix(" 00:00:00")


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {str(_plain(key)): _plain(member) for key, member in value.items()}
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            # Such as an image.
            return "sha256:" + hashlib.sha256(value).hexdigest()
    return str(value)


def _pages_of(source: SourceFile, chunk: Any) -> Iterator[Page]:
    with source.path.open("rb") as file:
        yield from pages(file, chunk)
