"""Which files of a Kaggle download are one run.

The SDK writes a file for every subrun and also nests the subrun in its parent's file. The parent
is what counts. An item's own file is read only where the parent lacks the item, or there is none.
"""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ledger._formats.compression import uncompressed_name
from ledger._formats.json_stream import json_elements, json_value
from ledger._formats.kaggle.runs import TaskRun, digest, task_run
from ledger._formats.log import Raw, UnreadableError
from ledger._formats.source import SourceFile, naming
from ledger._formats.values import stated_time
from ledger._model.bodies import Companion
from ledger._util.paths import without_litter

_RUN = ".run.json"
_ITEM = "-run_param_id_"


class RunKey(NamedTuple):
    task: str
    model: str
    run_id: str
    started: str


class _Outline(NamedTuple):
    key: RunKey
    ended: str
    result: str
    # From each subrun, at any depth, to the digest of its result.
    subruns: dict[RunKey, str]
    # A merge of run files, by a release that did not list them.
    is_bare_merge: bool


@dataclass
class Download:
    # None for items that were evaluated outside any task.
    parent: Path | None
    # Files whose items the parent does not list.
    items: list[Path] = field(default_factory=list)
    # Files of the items that it lists. For a merge, only these hold the transcripts.
    copies: dict[RunKey, Path] = field(default_factory=dict)
    differing: list[Path] = field(default_factory=list)
    # Files from which cached results may have come.
    cached: list[Path] = field(default_factory=list)
    tasks: set[str] = field(default_factory=set)

    @property
    def members(self) -> list[Path]:
        return [*self.items, *self.copies.values(), *self.cached]


def key_of(run: TaskRun) -> RunKey:
    return RunKey(run.task, run.model, run.py_run_id, run.started)


def _file_stem(task: str) -> str:
    return re.sub(r"[^\w.-]", "", re.sub(r"[ /\\]", "_", task), flags=re.ASCII)


def head_of(source: SourceFile) -> TaskRun:
    """The run without its subruns."""
    return task_run(json_value(source, without=[["subruns"]]))


def subruns_of(source: SourceFile) -> Iterator[Raw]:
    for raw in json_elements(source, ["subruns"]):
        raw.data = task_run(raw.data, raw.place)
        yield raw


def read_item(path: Path, encoding: str) -> tuple[Raw, Companion]:
    """There may be more of these files than can be open at once."""
    with naming(path), closing(SourceFile(path, encoding)) as source:
        run, companion = task_run(json_value(source)), source.as_companion()
        source.require_unchanged()
    return Raw(0, run, source.size, f"with {path.name}"), companion


def _outline(path: Path, encoding: str) -> _Outline:
    status = path.stat()
    return _read_outline(path.absolute(), encoding, (status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=2**16)
def _read_outline(path: Path, encoding: str, stamp: tuple[int, int]) -> _Outline:
    with closing(SourceFile(path, encoding)) as source:
        run = head_of(source)
        nested = (subrun for raw in subruns_of(source) for subrun in raw.data.walk())
        subruns = {key_of(subrun): digest(subrun.results) for subrun in nested}
    is_bare = not (subruns or run.conversations or run.assertions) and "#" not in run.py_run_id
    ended = stated_time(run.end_time) or ""
    return _Outline(key_of(run), ended, digest(run.results), subruns, is_bare)


def runs_beside(path: Path, *tasks: str) -> list[Path]:
    """The run files in its folder, or just those named after one of `tasks`."""
    prefixes = tuple(f"{_file_stem(task)}-" for task in tasks) or ("",)
    folder = path.parent.resolve()
    return [
        file
        for file in without_litter(path.parent.glob(f"*{_RUN}"))
        if file.name.startswith(prefixes) and file.is_file() and file.resolve().parent == folder
    ]


def _readable(paths: list[Path], encoding: str) -> Iterator[tuple[Path, _Outline]]:
    """A damaged neighbour belongs to no run, and so is refused on its own account."""
    for path in paths:
        with suppress(UnreadableError, OSError):
            yield path, _outline(path, encoding)


def _under(parent: Path, outline: _Outline, encoding: str) -> Download:
    own, listed = outline.key, outline.subruns
    download = Download(parent, tasks={own.task, *(key.task for key in listed)})
    if not (listed or outline.is_bare_merge):
        return download
    untimed = {key[:2] for key in listed if not key.started}
    for path, other in _readable(runs_beside(parent, *download.tasks), encoding):
        key, stub = other.key, other.key._replace(started="")
        if key == own:
            continue
        if key in listed:
            download.copies[key] = path
            download.differing += [path] * (listed[key] != other.result)
        elif outline.is_bare_merge:
            within = own.started <= key.started and other.ended <= outline.ended
            download.items += [path] * (key[:2] == own[:2] and within and not other.is_bare_merge)
        elif key.task == own.task and stub in listed and stub not in download.copies:
            download.copies[stub] = path
            download.differing += [path] * (listed[stub] != other.result)
        elif key[:2] in untimed and (_ITEM in path.name or stub in listed):
            download.cached.append(path)
    return download


def download_of(path: Path, encoding: str) -> Download:
    """The run that a run file is, or is an item of."""
    own = _outline(path, encoding)
    if _ITEM not in path.name or path not in (beside := runs_beside(path)):
        return _under(path, own, encoding)
    taken: set[Path] = set()
    for parent, outline in _readable([file for file in beside if _ITEM not in file.name], encoding):
        download = _under(parent, outline, encoding)
        if path in download.members:
            return download
        taken.update(download.members)
    download = Download(None, tasks={own.key.task})
    prefix = path.name.partition(_ITEM)[0] + _ITEM
    for file in beside:
        if file in taken or not file.name.startswith(prefix):
            continue
        with naming(file):
            outline = _outline(file, encoding)
        if outline.key[:2] == own.key[:2]:
            under = _under(file, outline, encoding)
            download.items.append(file)
            download.copies |= under.copies
            download.tasks |= under.tasks
    return download


def files_with(path: Path) -> list[Path]:
    """What need not be read once this run file is. Never its parent, which takes its place."""
    try:
        download = download_of(path, "utf-8")
    except UnreadableError:
        return []
    runs = [path, *download.members]
    converted = [
        file.with_name(uncompressed_name(file.name).removesuffix(_RUN) + suffix)
        for file in runs
        for suffix in (".atif.json", ".result.json")
    ]
    tasks = [path.with_name(f"{_file_stem(task)[:200]}.task.json") for task in download.tasks]
    return [*runs, *converted, *tasks]
