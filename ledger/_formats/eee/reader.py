"""Every Eval Ever: an aggregate and its instance file, alone or together, as one run."""

import math
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from ledger._formats import declare
from ledger._formats.compression import SUFFIXES, uncompressed_name
from ledger._formats.eee.results import Aggregate, EeeHeadlines, InstanceFile
from ledger._formats.eee.rows import SCORER, InstanceReader, InstanceRows
from ledger._formats.format import Format, Found
from ledger._formats.json_stream import json_value
from ledger._formats.log import Log, UnreadableError, expecting
from ledger._formats.options import ImportOptions
from ledger._formats.source import OpenFiles, SourceFile, naming
from ledger._formats.values import stated_time, tag_value
from ledger._model.bodies import Notice, Run
from ledger._model.storable import storable
from ledger._scoring.harness.rules import StoredGrade
from ledger._store.redact import Redactor
from ledger._util.paths import without_litter
from ledger._util.words import count, excerpt

_SETTINGS = ("model_info", "eval_library", "source_metadata")
_LARGEST_AGGREGATE = 16 * 2**20


def _is_aggregate(found: Found) -> bool:
    return found.has("schema_version", "evaluation_results", "model_info")


def _recognises(found: Found) -> bool:
    return _is_aggregate(found) or found.has("schema_version", "sample_id", "input", "evaluation")


def _rows_of(path: Path) -> Path | None:
    """An aggregate's instance file. Of the path that it states, only the last part is used."""
    names = [f"{uncompressed_name(path.name).removesuffix('.json')}_samples.jsonl"]
    # Reading it says what is wrong.
    with suppress(UnreadableError, LookupError, TypeError, AttributeError):
        with closing(SourceFile(path, "utf-8")) as source:
            whole = json_value(source, [["evaluation_results"]])
        if "model_info" not in whole:
            return None
        stated = whole["detailed_evaluation_results"]["file_path"]
        names.insert(0, PurePosixPath(stated.replace("\\", "/")).name)
    for name in (name + suffix for name in names for suffix in ("", *SUFFIXES)):
        with suppress(OSError, ValueError):
            if (rows := path.with_name(name)) != path and rows.is_file():
                return rows
    return None


def _aggregate_of(rows: Path) -> Path | None:
    usual = rows.with_name(rows.name.removesuffix("_samples.jsonl") + ".json")
    if usual.is_file() and _rows_of(usual) == rows:
        return usual
    small = (
        path
        for path in without_litter(rows.parent.glob("*.json"))
        if path != rows and path.is_file() and path.stat().st_size < _LARGEST_AGGREGATE
    )
    found = [path for path in small if _rows_of(path) == rows]
    return found[0] if len(found) == 1 else None


def _companions(found: Found) -> list[Path]:
    return [rows] if _is_aggregate(found) and (rows := _rows_of(found.path)) else []


def _aggregate(source: SourceFile) -> tuple[Aggregate, dict[str, Any]]:
    with expecting("an aggregate of Every Eval Ever"):
        raw = json_value(source)
        aggregate = msgspec.convert(raw, Aggregate)
        settings = {key: raw[key] for key in _SETTINGS if raw.get(key)}
        configs = [result.get("generation_config") for result in raw["evaluation_results"]]
        if configs and configs[0] and all(config == configs[0] for config in configs):
            settings["generation_config"] = configs[0]
        return aggregate, storable(settings)


def _read(found: Found, files: OpenFiles, options: ImportOptions) -> Iterator[Log]:
    path = found.path
    main, beside = (path, _rows_of(path)) if _is_aggregate(found) else (_aggregate_of(path), path)
    with naming(main, unless=path):
        aggregate, settings = _aggregate(files[main]) if main else (None, {})
    with naming(beside, unless=path):
        rows = InstanceRows(files[beside]) if beside else None
    series, first = (rows.series, rows.first) if rows else ({}, None)
    results = aggregate.evaluation_results if aggregate else []
    headlines, redactor = EeeHeadlines(results, series), Redactor()
    settings = redactor.settings(settings, "settings")
    names = {name for own in series.values() for name in own.names}
    names = names or {result.evaluation_name for result in results}
    whole = aggregate.evaluation_id.partition("/")[0] if aggregate else files[path].stem
    task = tag_value(names.pop() if len(names) == 1 else whole)
    model = aggregate.model_info.model if aggregate else first.model_id if first else "unknown"
    model, task = redactor.settings(storable([model, task]), "model")
    run = Run(model, task, [declare.scorer(SCORER, StoredGrade())], 0, settings)
    run.redacted, run.notices = redactor.take_places(), headlines.notices
    run.source = source = files.describe("every-eval-ever", *filter(None, (main, beside)))
    source.expects_headline, source.not_compared = True, list(headlines.not_compared)
    version = aggregate.schema_version if aggregate else first.schema_version if first else ""
    source.harness_version = storable(f"schema {version[:40]}")
    if not version.removeprefix("instance_level_eval_").startswith(("0.2.", "0.3.")):
        message = f"Its schema version is {excerpt(version)}; it was read as 0.2 and 0.3 are."
        run.notices.append(Notice("unknown-version", message, "unchecked"))
    if twins := [name for name, own in series.items() if own.has_twins]:
        message = f"Rows of {excerpt(twins[0])} share a sample_id, and were read as repeats."
        run.notices.append(Notice("repeated-ids", message))
    if aggregate:
        details = aggregate.detailed_evaluation_results or InstanceFile()
        source.started, source.declared_attempts = _time(aggregate), details.total_rows
        if rows:
            run.notices += _disagreements(aggregate, details, rows)
        elif details.file_path:
            message = "The instance file that it names is not in its folder."
            run.notices.append(Notice("no-samples-file", message, "unchecked"))
    reader = InstanceReader(
        model if aggregate else None,
        headlines.tags_results,
        headlines.grouped,
        options.tags,
        redactor.secrets,
    )
    log = Log(run, rows.samples() if rows else iter(()), reader, headlines.claims)
    log.asked_for, log.repeats = (options.tags, None) if first else ((), range(1, 2))
    yield log


def _time(aggregate: Aggregate) -> str | None:
    try:
        seconds = float(aggregate.evaluation_timestamp)
    except (TypeError, ValueError, OverflowError):
        return stated_time(aggregate.evaluation_timestamp)
    return stated_time(seconds) if 1e8 < seconds < math.inf else None


def _disagreements(
    aggregate: Aggregate, details: InstanceFile, rows: InstanceRows
) -> Iterator[Notice]:
    name = rows.source.path.name
    stated = rows.total if details.total_rows is None else details.total_rows
    if rows.total > stated:
        message = f"The aggregate declares {count(stated, 'row')}, and {name} has {rows.total:,}."
        yield Notice("count-mismatch", message, "error")
    # A file that was cut short is reported as such, and cannot have the checksum.
    if details.checksum and rows.total >= stated:
        checksum = details.checksum.lower().rpartition(":")[2]
        algorithm = details.hash_algorithm or ("md5" if len(checksum) == 32 else "sha256")
        if algorithm not in ("sha256", "md5"):
            message = f"The checksum's algorithm, {excerpt(algorithm)}, is not one of the schema's."
            yield Notice("unknown-checksum", message, "unchecked")
        elif rows.source.digest(algorithm) != checksum:
            message = f"{name} does not have the checksum that the aggregate states."
            yield Notice("hash-mismatch", message, "error")
    # Before 0.3.0, converters wrote the file's name here.
    is_keyed = aggregate.schema_version.startswith("0.3.")
    if is_keyed and rows.evaluation_ids - {aggregate.evaluation_id}:
        message = f"Rows of {name} have another evaluation_id than the aggregate."
        yield Notice("other-evaluation", message, "unchecked")


FORMAT = Format("Every Eval Ever", _recognises, _read, companions=_companions)
