"""Tell from a file's content which importer reads it."""

from ledger._problems import LedgerError
from ledger.chain._bodies import Notice
from ledger.importers import _inspect_files
from ledger.importers._inspect import read_inspect
from ledger.importers._json_stream import JsonStream
from ledger.importers._log import Log, UnreadableError
from ledger.importers._options import ImportOptions
from ledger.importers._source import SourceFile
from ledger.importers._table import Form, read_table

_TABLE_ONLY = ("columns", "grades", "abstain", "reported", "parser", "matcher", "model", "task")


def open_log(source: SourceFile, options: ImportOptions) -> Log:
    notices: list[Notice] = []
    if source.is_zip:
        header, samples = _inspect_files.read_zip(source, notices)
    elif (form := _table_form(source)) is not None:
        return read_table(source, form, options)
    else:
        header, samples = _inspect_files.json_header(source), _inspect_files.json_samples(source)
    defaults = ImportOptions()
    for name in _TABLE_ONLY:
        if getattr(options, name) and getattr(options, name) != getattr(defaults, name):
            message = (
                f"{source.path} is an Inspect log, which is scored by its own rules; "
                f"--{name.removesuffix('s')} applies to plain tables only."
            )
            raise LedgerError("bad-option", message)
    return read_inspect(source, header, samples, notices, options)


def _table_form(source: SourceFile) -> Form | None:
    """None for an Inspect log."""
    with source.text(newline="") as file:
        stream = JsonStream(file)
        opening = stream.peek()
        if source.suffix in (".csv", ".tsv") and not (opening == "{" and _starts_object(stream)):
            return "csv"
        if opening == "[":
            return "json"
        if opening != "{":
            if opening and source.suffix in (".json", ".jsonl", ".ndjson", ".eval"):
                kind = "a zip or JSON" if source.suffix == ".eval" else "JSON objects"
                raise stream.error(f"it starts with {opening!r}, so it is not {kind}")
            return "csv"
    with source.text(newline="") as file:
        stream = JsonStream(file)
        stream.peek()
        first_line = stream.line
        keys: list[str] = []
        for key in stream.members():
            if key == "eval" and stream.peek() == "{" and not {"prompt", "expected"} & {*keys}:
                if "task" in stream.value():
                    return None
            else:
                stream.skip()
            keys.append(key)
        if stream.line == first_line:
            return "jsonl"
    raise UnreadableError(
        "it is neither an Inspect log nor a table. A table in JSON is an array of objects, or one "
        f"object on each line; this is an object with the keys {', '.join(map(repr, keys[:10]))}"
    )


def _starts_object(stream: JsonStream) -> bool:
    try:
        return next(stream.members(), None) is not None
    except UnreadableError:
        return False
