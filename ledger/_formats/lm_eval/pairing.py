"""Which samples file belongs to which task of which results: by name, else by content.

Every model's run of a task has the same documents and hashes, so content can rule a file out and
never prove it right. A pair is made only where neither side has another candidate.
"""

import filecmp
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from ledger._formats.format import Found, look_at
from ledger._formats.json_stream import json_rows, json_value
from ledger._formats.lm_eval.outline import Outline, fits, outline_of
from ledger._formats.lm_eval.results import ResultsFile, results_in
from ledger._formats.log import UnreadableError
from ledger._formats.source import SourceFile
from ledger._util.paths import relative_name, without_litter

T = TypeVar("T")
_TIME = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.-]{8,15}"
SAMPLES_NAME = re.compile(rf"samples_(.+)_({_TIME})\.jsonl?(?:\.\w{{2,3}})?")
_JSON_NAME = re.compile(r".*\.(jsonl?|ndjson)(\.\w{2,3})?", re.IGNORECASE)
_OPENING = re.compile(r'"(results|configs|n-shot|doc_id|filtered_resps)"')
# Words that say what a file or folder holds, and not of which run.
_KIND = re.compile(r"(sample|result|score|metric|prediction|generation|output|log|eval)s?")
_UNREADABLE = (UnreadableError, OSError, ValueError, RecursionError)


def is_results(found: Found) -> bool:
    return found.has("results") and (found.has("configs") or found.has("n-shot", "versions"))


def is_samples(found: Found) -> bool:
    return found.has("doc_id", "resps", "filtered_resps")


def time_in(path: Path) -> str | None:
    time = re.search(rf"_({_TIME})\.json", path.name)
    return time[1] if time else None


def is_named_for(samples: Path, results: Path) -> bool:
    """As the harness names the files of one run."""
    name = SAMPLES_NAME.fullmatch(samples.name)
    return bool(name and name[2] == time_in(results)) and samples.parent.samefile(results.parent)


class Task(NamedTuple):
    results: Path
    name: str


class Match(NamedTuple):
    samples: Path | None
    by_content: bool = False
    # Files that fit and were not taken, and why.
    candidates: tuple[Path, ...] = ()
    why_not: str = ""


@dataclass
class _Folder:
    results: list[Path] = field(default_factory=list)
    samples: list[Path] = field(default_factory=list)
    by_name: dict[Task, Path] = field(default_factory=dict)
    # What names leave unpaired.
    waiting: list[Task] = field(default_factory=list)
    strays: list[Path] = field(default_factory=list)
    # Files that begin like results, and cannot be read.
    damaged: list[Path] = field(default_factory=list)


class Pairing:
    """For one command. It lists each folder, and reads each file, once. Paths are absolute."""

    def __init__(self, encoding: str, given: Iterable[Path]) -> None:
        self._encoding = encoding
        # No other folder is looked into.
        self._given = {folder.resolve() for folder in {path.parent for path in given}}
        self._listing = cache(_listing)
        self._named = cache(self._named_by_time)
        self._folder = cache(self._survey)
        self._found = cache(self._look_at)
        self._results = cache(self._read_results)
        self._outline = cache(self._read_outline)
        self._fitting = cache(self._find_fitting)
        self._around = cache(self._find_around)
        self._strays_around = cache(self._find_strays_around)

    def samples_of(self, results: Path) -> dict[str, Match]:
        """By task, with any task that a samples file of the same time names."""
        named = self._named(results.parent).get(time_in(results), {})
        matches = {task: Match(path) for task, path in named.items()}
        for name in self._unserved(results):
            matches[name] = self._match(Task(results, name))
        return matches

    def task_of(self, samples: Path) -> tuple[Task, Match] | None:
        """For a file whose name does not tie it to results beside it."""
        folder = self._folder(samples.parent)
        tasks = [task for task, path in folder.by_name.items() if path == samples]
        for task in tasks or self._wanting(samples):
            if (match := self._match(task)).samples == samples:
                return task, match
        return None

    def _named_by_time(self, folder: Path) -> dict[str | None, dict[str, Path]]:
        named: dict[str | None, dict[str, Path]] = {}
        for path in self._listing(folder):
            if name := SAMPLES_NAME.fullmatch(path.name):
                named.setdefault(name[2], {})[name[1]] = path
        return named

    def _unserved(self, path: Path) -> list[str]:
        results, inside = self._results(path) or (ResultsFile({}), ())
        named = self._named(path.parent).get(time_in(path), {})
        return [task for task in results.tasks if task not in named and task not in inside]

    def _survey(self, path: Path) -> _Folder:
        folder = _Folder()
        for file in self._listing(path):
            if SAMPLES_NAME.fullmatch(file.name):
                folder.samples.append(file)
            elif opening := self._read(file, _opening):
                found = self._found(file)
                if found and is_samples(found):
                    folder.samples.append(file)
                elif found and is_results(found) and self._results(file):
                    folder.results.append(file)
                elif opening == "results" and (not found or is_results(found)):
                    folder.damaged.append(file)
        times = set(map(time_in, folder.results)) - {None}
        free = {
            file.name: file
            for file in folder.samples
            if not (SAMPLES_NAME.fullmatch(file.name) and time_in(file) in times)
        }
        tasks = [Task(file, name) for file in folder.results for name in self._unserved(file)]
        by_old_name: dict[str, list[Task]] = {}
        for task in tasks:
            by_old_name.setdefault(self._old_name(task), []).append(task)
        for name, (task, *others) in by_old_name.items():
            # A later run of the same model overwrites the results, and may log no samples.
            if name in free and not others and not self._is_stale(free[name], task):
                folder.by_name[task] = free.pop(name)
        folder.waiting = [task for task in tasks if task not in folder.by_name]
        folder.strays = list(free.values())
        return folder

    def _old_name(self, task: Task) -> str:
        """Before 0.4.3: the model's arguments and the task."""
        arguments = str(self._stated(task).config.get("model_args") or "")
        return f"{re.sub('/|=', '__', arguments)}_{task.name}.jsonl"

    def _is_stale(self, samples: Path, task: Task) -> bool:
        return self._outline(samples) is not None and not self._fits(samples, task)

    def _stated(self, task: Task) -> ResultsFile:
        return (self._results(task.results) or (ResultsFile({}),))[0]

    def _fits(self, samples: Path, task: Task) -> bool:
        outline = self._outline(samples)
        return outline is not None and fits(outline, self._stated(task), task.name)

    def _find_around(self, path: Path) -> list[Path]:
        """The folders within, above and beside one. Only those that hold one kind take part."""
        return sorted(
            other
            for other in self._given - {path}
            if other == path.parent or other.parent in (path, path.parent)
        )

    def _find_strays_around(self, path: Path) -> list[Path]:
        others = map(self._folder, self._around(path))
        return [stray for other in others if not other.results for stray in other.strays]

    def _find_fitting(self, task: Task) -> list[Path]:
        home = self._folder(task.results.parent)
        strays = home.strays if home.samples else self._strays_around(task.results.parent)
        found = [
            path
            for path in strays
            if self._fits(path, task) and not self._names_another_task(path, task)
        ]
        return [path for path in found if _named_alike(path, task)] or found

    def _names_another_task(self, samples: Path, task: Task) -> bool:
        """Tasks of one run can look alike. The longest name that the file holds is its own."""
        if (name := SAMPLES_NAME.fullmatch(samples.name)) and name[1] in self._stated(task).results:
            return name[1] != task.name
        words = f"_{re.sub(r'[-. ]', '_', samples.name)}_"
        held = [
            one for one in self._stated(task).tasks if f"_{re.sub('[-. ]', '_', one)}_" in words
        ]
        return (
            bool(held)
            and task.name != max(held, key=len)
            and self._fits(samples, Task(task.results, max(held, key=len)))
        )

    def _wanting(self, samples: Path) -> list[Task]:
        folders = [self._folder(samples.parent)]
        if not folders[0].results:
            folders = list(map(self._folder, self._around(samples.parent)))
        tasks = [task for one in folders for task in one.waiting if samples in self._fitting(task)]
        return [task for task in tasks if _named_alike(samples, task)] or tasks

    def _match(self, task: Task) -> Match:
        if named := self._folder(task.results.parent).by_name.get(task):
            return Match(named)
        if not (fitting := self._fitting(task)):
            return Match(None)
        possible = [path for path in fitting if not self._objection(path, task)]
        if not possible:
            return Match(None, False, (fitting[0],), self._objection(fitting[0], task))
        if len(possible) > 1:
            return Match(None, False, tuple(possible), "nothing tells which is right")
        rivals = [other for other in self._wanting(possible[0]) if other != task]
        if rival := next((one for one in rivals if not self._objection(possible[0], one)), None):
            place = relative_name(rival.results, task.results.parent)
            return Match(None, False, (possible[0],), f"it also fits {rival.name} of {place}")
        return Match(possible[0], by_content=True)

    def _objection(self, samples: Path, task: Task) -> str:
        """Why a file that fits may be of another run all the same."""
        if _far_apart(time_in(samples), time_in(task.results)):
            return "the time in its name is that of another run"
        old_name = self._old_name(task)
        if all(name.startswith("pretrained__") for name in (samples.name, old_name)):
            ending = f"_{task.name}.jsonl"
            if samples.name.endswith(ending) and samples.name != old_name:
                return "its name gives other arguments of the model"
        home = self._folder(samples.parent)
        for other in set(home.samples).difference(home.strays):
            with suppress(OSError):
                if filecmp.cmp(samples, other, shallow=False):
                    return "it is a copy of another run's samples"
        if _has_its_time(samples, task):
            return ""
        here, there = task.results.parent, samples.parent
        if damaged := self._folder(here).damaged + home.damaged:
            return f"it may be of {damaged[0].name}, which cannot be read"
        inner = [one for one, other in ((here, there), (there, here)) if one != other.parent]
        if here != there and not all(_KIND.fullmatch(one.name.lower()) for one in inner):
            return "it is in another folder, which may be that of another run"
        own, other_label = _label(task.results, task), _label(samples, task)
        model = _words(self._stated(task).model)
        if own & model and not (other_label <= own | model):
            return "the results are named after their model, and it is named otherwise"
        return ""

    def _read(self, path: Path, read: Callable[[SourceFile], T]) -> T | None:
        """A file that cannot be read is reported when it is itself checked."""
        with suppress(*_UNREADABLE), closing(SourceFile(path, self._encoding)) as source:
            return read(source)
        return None

    def _look_at(self, path: Path) -> Found | None:
        return self._read(path, lambda _: look_at(path, self._encoding))

    def _read_results(self, path: Path) -> tuple[ResultsFile, set[str]] | None:
        """With the tasks whose samples it holds itself."""
        found = self._found(path)
        results = self._read(path, lambda source: results_in(json_value(source, [["samples"]])))
        return (results, set(tasks_inside(found))) if found and results else None

    def _read_outline(self, path: Path) -> Outline | None:
        return self._read(path, lambda source: outline_of(json_rows(source)))


def tasks_inside(found: Found) -> Iterator[str]:
    return (key.removeprefix("samples.") for key in found.keys if key.startswith("samples."))


def _listing(folder: Path) -> list[Path]:
    """Its regular files of JSON."""
    _, _, files = next(os.walk(folder), ("", [], []))
    paths = without_litter(folder / name for name in files if _JSON_NAME.fullmatch(name))
    return list(filter(os.path.isfile, paths))


def _opening(source: SourceFile) -> str | None:
    """The first of the harness's keys. It spares parsing large files of other kinds."""
    with source.text(newline="") as file:
        key = _OPENING.search(file.read(2**16))
    return key[1] if key else None


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


def _label(path: Path, task: Task) -> set[str]:
    """What someone called a run: the words of a name, less the kind of file, task and time."""
    stem = re.sub(_TIME, " ", re.sub(r"\.(jsonl?|ndjson)(\.\w{2,3})?$", "", path.name))
    stem = re.sub(rf"(?<![^\W_]){re.escape(task.name)}(?![^\W_])", " ", stem, count=1)
    return {word for word in _words(stem) if not _KIND.fullmatch(word)}


def _has_its_time(samples: Path, task: Task) -> bool:
    time = time_in(task.results)
    return time is not None and time in samples.name


def _named_alike(samples: Path, task: Task) -> bool:
    label = _label(task.results, task)
    return _has_its_time(samples, task) or (bool(label) and label == _label(samples, task))


def _far_apart(*times: str | None) -> bool:
    """A fork may read the clock once for each file."""
    if not all(times) or len(set(times)) == 1:
        return False
    try:
        digits = (re.sub(r"\D", "", str(time))[:14] + "Z" for time in times)
        one, other = (datetime.strptime(text, "%Y%m%d%H%M%S%z") for text in digits)
    except ValueError:
        return True
    return abs((one - other).total_seconds()) > 5
