"""lm-evaluation-harness: results and their samples files, as one run for each task or group."""

import marshal
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from msgspec.structs import replace

from ledger._formats import declare
from ledger._formats.format import Format, Found
from ledger._formats.json_stream import JsonStream, json_rows, json_value
from ledger._formats.lm_eval import leeway
from ledger._formats.lm_eval.claims import claims_of
from ledger._formats.lm_eval.documents import DocumentReader
from ledger._formats.lm_eval.pairing import (
    SAMPLES_NAME,
    Match,
    Pairing,
    is_named_for,
    is_results,
    is_samples,
    tasks_inside,
)
from ledger._formats.lm_eval.results import ResultsFile, matchers_of, results_in
from ledger._formats.lm_eval.rows import RowSource, TaskRows
from ledger._formats.log import Log, Raw, UnreadableError, expecting
from ledger._formats.options import ImportOptions
from ledger._formats.source import OpenFiles, SourceFile, naming
from ledger._formats.values import stated_time
from ledger._model.bodies import Claim, Notice, Run
from ledger._model.storable import storable
from ledger._store.redact import Redactor
from ledger._util.paths import relative_name, without_litter
from ledger._util.words import count, excerpt

_SETTINGS = (
    "config",
    "git_hash",
    "system_instruction",
    "fewshot_as_multiturn",
    "chat_template_sha",
)


class _Results(NamedTuple):
    path: Path
    stated: ResultsFile
    raw: dict[str, Any]
    # The samples that the file holds itself.
    inside: dict[str, RowSource]


def _pairing(found: Found) -> Pairing:
    if Pairing not in found.memo:
        found.memo[Pairing] = Pairing(
            found.memo.get("encoding", "utf-8"), found.memo.get("paths", ())
        )
    pairing: Pairing = found.memo[Pairing]
    return pairing


def _companions(found: Found) -> list[Path]:
    if not is_results(found):
        return []
    matches = _pairing(found).samples_of(_absolute(found.path))
    return [match.samples for match in matches.values() if match.samples]


def _absolute(path: Path) -> Path:
    return path.parent.resolve() / path.name


def _read(found: Found, files: OpenFiles, options: ImportOptions) -> Iterator[Log]:
    if not is_results(found):
        yield _of_samples(found, files, options)
        return
    results = _results(files, found.path)
    matches = _pairing(found).samples_of(_absolute(found.path))
    if not results.stated.tasks:
        raise UnreadableError("its results name no task")
    with tempfile.TemporaryFile() as spool:
        if any(tasks_inside(found)):
            results.inside.update(_spooled(files[found.path], spool))
        for top in results.stated.tops():
            tasks = results.stated.leaves(top)
            own = {task: matches.pop(task) for task in tasks if task in matches}
            yield _log(files, results, top, own, options)
    for task, match in matches.items():
        if match.samples:
            yield _without_results(files, match.samples, task, options)


def _of_samples(found: Found, files: OpenFiles, options: ImportOptions) -> Log:
    named = SAMPLES_NAME.fullmatch(found.path.name)
    task = named_task = named[1] if named else files[found.path].stem
    beside = without_litter(found.path.parent.glob(f"*_{named[2]}.json*")) if named else []
    for path in (file for file in beside if ".jsonl" not in file.suffixes[-2:]):
        if not SAMPLES_NAME.fullmatch(path.name):
            with naming(path):
                results = _results(files, path)
            if task in results.stated.tasks:
                return _log(files, results, task, {task: Match(found.path)}, options)
    if paired := _pairing(found).task_of(_absolute(found.path)):
        (path, task), match = paired
        log = _log(files, _results(files, path), task, {task: match}, options)
        log.as_released = _without_results(files, found.path, named_task, options).as_released
        return log
    return _without_results(files, found.path, task, options)


def _results(files: OpenFiles, path: Path) -> _Results:
    with expecting("a readable results file of lm-eval"):
        raw = storable(json_value(files[path], without=[["samples"], ["pretty_env_info"]]))
        return _Results(path, results_in(raw), raw, {})


def _spooled(source: SourceFile, spool: IO[bytes]) -> Iterator[tuple[str, RowSource]]:
    """Each task's rows, set aside in one pass, as the file may hold hundreds of tasks."""

    def rows(offsets: list[int]) -> Iterator[Raw]:
        for offset in offsets:
            spool.seek(offset)
            yield Raw(*marshal.load(spool))

    with source.text(newline="") as file:
        stream = JsonStream(file)
        for key in stream.members():
            if key != "samples":
                stream.skip()
                continue
            for task in stream.members():
                offsets = []
                for _ in stream.elements():
                    offsets.append(spool.tell())
                    row = stream.line, stream.value(), stream.last_size
                    with expecting("a sample of lm-eval", f"line {row[0]}"):
                        marshal.dump(row, spool)
                yield task, RowSource(source.path.name, partial(rows, offsets))


def _without_results(files: OpenFiles, path: Path, task: str, options: ImportOptions) -> Log:
    """All that can be had is what the rows themselves name."""
    results = _Results(path, ResultsFile({task: {}}), {}, {})
    log = _log(files, results, task, {task: Match(path)}, options)
    message = (
        "No results file belongs to these samples for certain, so their model, their filters and "
        "their number are not known."
    )
    log.run.notices.append(Notice("no-results-file", message))
    return log


def _log(
    files: OpenFiles, file: _Results, top: str, matches: dict[str, Match], options: ImportOptions
) -> Log:
    main, results, raw, inside = file
    samples = {task: match.samples for task, match in matches.items() if match.samples}
    tasks = results.leaves(top)
    redactor, notices = Redactor(), list[Notice]()
    redactor.learn(raw.get("config"))
    configs = {task: raw.get("configs", {}).get(task) for task in tasks}
    settings = {key: raw[key] for key in _SETTINGS if raw.get(key) is not None}
    settings = redactor.settings(settings | {"tasks": configs}, "settings")
    rows = {}
    for task in tasks:
        if path := samples.get(task):
            with naming(path, unless=main):
                source = RowSource(path.name, partial(json_rows, files[path]))
                rows[task] = TaskRows(source, task, results, notices)
        elif task in inside:
            rows[task] = TaskRows(inside[task], task, results, notices)
    keys = {task: own.keys for task, own in rows.items()}
    matchers = matchers_of(results, tasks, keys)
    results = leeway.with_sizes(results, rows)
    scorers = [
        declare.scorer(key, leeway.with_leeway(matcher, results, rows, notices))
        for key, matcher in matchers.items()
    ]
    model = redactor.settings(results.model, "model")
    run = Run(model, top, scorers, 0, settings, notices=notices, redacted=redactor.take_places())
    beside = (path for path in samples.values() if path != main)
    run.source = files.describe("lm-eval", main, *beside)
    run.source.part, run.source.expects_headline = top, True
    run.source.harness_version = results.lm_eval_version
    run.source.started = stated_time(results.date)
    sizes = [results.size(task) for task in tasks]
    run.source.declared_attempts = sum(size or 0 for size in sizes) or None
    notices += _pairing_notices(main, matches, [task for task in tasks if task not in rows])
    if rows and None in sizes and raw:
        message = (
            "The results do not say how many samples there were, so none is known to be missing."
        )
        notices.append(Notice("undeclared-size", message))
    first_targets = {task: own.first_target for task, own in rows.items()}
    reader = DocumentReader(run, results, first_targets, options.tags, redactor.secrets)
    documents = (document for own in rows.values() for document in own.documents())
    claims = [
        leeway.claim_with_leeway(claim, results, top, rows)
        for claim in claims_of(results, top, notices)
    ]
    log = Log(run, documents, reader, claims, results.seconds, repeats=range(1, 2))
    log.asked_for = options.tags if rows else ()
    log.as_released = _as_released(run, file, samples, keys)
    return log


def _as_released(
    run: Run, file: _Results, samples: dict[str, Path], keys: dict[str, list[str]]
) -> tuple[Run, list[Claim]]:
    """The first release paired files only by the time in their names, and had no leeway."""
    assert run.source
    results = file.stated
    if not file.raw.get("group_subtasks"):
        results = replace(results, group_subtasks={})
    named = {
        task: path.name
        for task, path in samples.items()
        if path == file.path or is_named_for(path, file.path)
    }
    beside = [own for own in run.source.companions if own.name in named.values()]
    in_rows = {task: keys[task] for task in named}
    matchers = matchers_of(results, results.leaves(run.task), in_rows)
    scorers = [declare.scorer(*pair) for pair in matchers.items()]
    released = replace(run, scorers=scorers, source=replace(run.source, companions=beside))
    return released, claims_of(results, run.task, [])


def _pairing_notices(main: Path, matches: dict[str, Match], absent: list[str]) -> Iterator[Notice]:
    def first_of(tasks: list[str]) -> str:
        return excerpt(tasks[0]) + f" and {count(len(tasks) - 1, 'other task')}" * (len(tasks) > 1)

    def place(path: Path | None) -> str:
        return relative_name(path or main, _absolute(main).parent)

    if taken := [task for task, match in matches.items() if match.by_content]:
        message = (
            f"The samples of {first_of(taken)} were found by their content, not by their name "
            f"({'first: ' * (len(taken) > 1)}{place(matches[taken[0]].samples)})."
        )
        yield Notice("paired-by-content", message)
    if unsure := [task for task in absent if task in matches and matches[task].candidates]:
        _, _, candidates, why_not = matches[unsure[0]]
        names = " or ".join(map(place, candidates[:3])) + " or others" * (len(candidates) > 3)
        message = f"No samples were taken for {first_of(unsure)}: {names} would fit, but {why_not}."
        yield Notice("ambiguous-samples", message, "unchecked")
    if absent := [task for task in absent if task not in unsure]:
        message = (
            f"Beside the results, there is no samples file for {first_of(absent)}. "
            "lm-eval writes them with --log_samples."
        )
        yield Notice("no-samples-file", message, "unchecked")


FORMAT = Format(
    "lm-evaluation-harness",
    lambda found: is_results(found) or is_samples(found),
    _read,
    companions=_companions,
)
