"""Kaggle Benchmarks: a run file, with the files of its items, as one run."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ledger._formats.declare import scorer
from ledger._formats.format import Format, Found
from ledger._formats.kaggle import files as downloads
from ledger._formats.kaggle.formula import parse_formulas
from ledger._formats.kaggle.headline import ItemSummary, claims_of, stated_numbers
from ledger._formats.kaggle.items import SCORER, ItemReader, own_calls
from ledger._formats.kaggle.passes import Slot, assign_passes
from ledger._formats.kaggle.rules import members_in
from ledger._formats.kaggle.runs import TaskRun, digest
from ledger._formats.log import Log, Raw, UnreadableError, UnrecognisedError, expecting
from ledger._formats.options import ImportOptions
from ledger._formats.source import OpenFiles, naming
from ledger._formats.values import seconds_between, tag_value
from ledger._model.bodies import Companion, Notice, Run, Source, SuiteRef
from ledger._model.storable import storable
from ledger._scoring.harness.rules import StoredGrade
from ledger._scoring.text import is_answerable
from ledger._store.redact import Redactor
from ledger._util.errors import LedgerError
from ledger._util.words import count, excerpt

# Ids are public where item text is withheld, so one that reads like text is not used.
_PLAIN_ID = re.compile(r"\S{1,100}")


def _is_run(found: Found) -> bool:
    return found.form != "json" and (found.has("taskVersion.name") or found.has("pyRunId", "state"))


def _recognises(found: Found) -> bool:
    named = found.path.name.endswith(".task.json") and found.has("name")
    is_task = named or found.has("versionNumber", "name", "definition")
    return _is_run(found) or (found.form != "json" and is_task)


def _companions(found: Found) -> list[Path]:
    return downloads.files_with(found.path) if _is_run(found) else []


def _read(found: Found, files: OpenFiles, options: ImportOptions) -> Iterator[Log]:
    if options.suite and (options.formula is not None or options.tags):
        message = "--suite brings its own scorer and tags, so --formula and --tag do not apply."
        raise LedgerError("bad-option", message)
    if options.scored_pass is not None and options.scored_pass < 1:
        raise LedgerError("bad-option", "--pass counts from 1.")
    if not _is_run(found):
        beside = downloads.runs_beside(found.path, found.path.name.removesuffix(".task.json"))
        runs = beside[0].name if beside else "a .run.json file"
        raise UnrecognisedError(
            f"it defines a Kaggle task and holds no results, which are in run files. Name {runs}"
        )
    with expecting("a readable Kaggle run"):
        reading = _RunReading(found.path, files, options)
        log = reading.by_suite() if options.suite else reading.by_results()
    yield log


class _RunReading:
    """The subruns are read twice: to tell items and passes apart, and then as samples."""

    def __init__(self, path: Path, files: OpenFiles, options: ImportOptions) -> None:
        self.files, self.options = files, options
        self.download = downloads.download_of(path, options.encoding)
        self.main = self.download.parent or self.download.items[0]
        with naming(self.main, unless=path):
            self.head = head = downloads.head_of(files[self.main])
        self.parent = self.head if self.download.parent else None
        self.seconds = seconds_between(head.start_time, head.end_time) if self.parent else None
        self.companions: dict[Path, Companion] = {}
        self.models: set[str] = set()
        self.redactor = Redactor()
        self.redactor.learn(self.head.error_message)

    def _item_file(self, path: Path) -> Raw:
        raw, companion = downloads.read_item(path, self.options.encoding)
        if self.companions.setdefault(path, companion) != companion:
            raise UnreadableError("it changed while it was being read", raw.place)
        return raw

    def _subruns(self) -> Iterator[Raw]:
        for raw in downloads.subruns_of(self.files[self.main]) if self.parent else ():
            copy = self.download.copies.get(downloads.key_of(raw.data))
            if copy and not raw.data.conversations:
                # A merge lists the result that it counted, without the transcript.
                results, raw = raw.data.results, self._item_file(copy)
                raw.data.results = results
            yield raw
        yield from map(self._item_file, self.download.items)

    def _once_each(self, subruns: Iterator[Raw]) -> Iterator[Raw]:
        seen = set()
        for raw in subruns:
            key = downloads.key_of(raw.data)
            if key in seen and key.started and key.run_id:
                raise UnreadableError(f"the subrun {excerpt(key.run_id)} occurs twice", raw.place)
            seen.add(key)
            self.models.add(key.model)
            yield raw

    def _passes(self, slots: list[Slot]) -> int:
        passes, asked = max((slot.repeat for slot in slots), default=1), self.options.scored_pass
        if asked and asked > passes:
            found = count(passes, "pass", "passes")
            raise UnreadableError(f"it holds {found} over its items, so --pass {asked} names none")
        return passes

    def _run(self) -> tuple[Run, Source]:
        source = self.files.describe("kaggle", self.main)
        source.companions = [file for path, file in self.companions.items() if path != self.main]
        source.started = self.head.started or None
        source.status = self.parent.status if self.parent else None
        head, models = self.head, self.models - {""}
        model = head.model or (models.pop() if len(models) == 1 else "unknown")
        model, version = self.redactor.data(storable(model), "model"), head.task_version
        settings = {"task_version": version.version_number, "code": digest(version.definition)}
        scorers = [scorer(SCORER, StoredGrade())]
        run = Run(model, storable(head.task), scorers, 0, storable(settings), source)
        run.notices, run.redacted = list(self._notices()), self.redactor.take_places()
        return run, source

    def _notices(self) -> Iterator[Notice]:
        if not self.parent:
            message = (
                f"No parent run lists the {count(len(self.download.items), 'item file')} of this "
                "task and model. They were read as one run; whether any is missing is not known."
            )
            yield Notice("no-parent-run", message, "unchecked")
        elif self.parent.error:
            message = (
                f"The run's state is {self.parent.status}, not completed: it states no score, and "
                "may lack items."
            )
            yield Notice("run-not-completed", message, "unchecked")
        if differing := self.download.differing:
            message = (
                f"The run and {count(len(differing), 'item file')} beside it give different "
                f"results for the same subrun (first: {storable(differing[0].name)})."
            )
            yield Notice("item-file-differs", message, "error")

    def by_results(self) -> Log:
        formulas, scored_pass = parse_formulas(self.options.formula), self.options.scored_pass
        slots, assertions = list[Slot](), list[list[bool]]()
        # By task, the types of what its subruns returned.
        types: dict[str, set[type]] = {}
        nested, has_text = 0, False
        for position, raw in enumerate(self._once_each(self._subruns()), 1):
            subrun: TaskRun = raw.data
            slots.append(self._slot(subrun, position))
            returned = None if subrun.error else subrun.result.returned
            checked = () if returned is None else subrun.assertions
            assertions.append([bool(assertion.passed) for assertion in checked])
            types.setdefault(subrun.task, set()).add(type(returned))
            nested += len(subrun.subruns)
            has_text |= isinstance(subrun.members.get("text"), str)
        scoring = frozenset(task for task, kinds in types.items() if kinds & {dict, float})
        passes_known = assign_passes(slots)
        own = bool(self.parent and (self.parent.assertions or not slots))
        _name_items(slots, {"part": "items"} if own else {})
        counted = (at for at, slot in enumerate(slots) if scored_pass in (None, slot.repeat))
        passed = [held for at in counted for held in assertions[at]]
        cached = any(not (slot.started or slot.id or slot.prompt) for slot in slots)
        held = ItemSummary(
            items=len(slots),
            passes=self._passes(slots),
            passes_known=passes_known,
            assertions=passed,
            has_results=any(bool in types[task] for task in types.keys() - scoring),
            may_repeat=cached and any(slot.started for slot in slots),
            has_text=has_text,
        )
        claims, unlisted = claims_of(self.parent, held, formulas, scored_pass)
        run, source = self._run()
        source.expects_headline = True
        outside = len(self.head.requests()) if self.parent and not own else 0
        unread = {"nested subrun": nested, "further stated number": unlisted}
        unread["parent-level request"] = outside
        source.not_compared = [count(size, what) for what, size in unread.items() if size]
        calls = list(own_calls(self.head, {"part": "assertions"} if slots else {})) if own else []

        def samples() -> Iterator[Raw]:
            for slot, raw in zip(slots, self._subruns(), strict=False):
                yield Raw(raw.line, (raw.data, slot), raw.size, raw.name)
            yield from (Raw(0, call, 2**14, call.prompt.item) for call in calls)

        wanted = frozenset(name for tree in formulas.values() for name in members_in(tree))
        reader = ItemReader(run.model, scoring, len(types) > 1, wanted, self.redactor.secrets)
        return Log(run, samples(), reader, claims, self.seconds, asked_for=self.options.tags)

    def _slot(self, run: TaskRun, position: int) -> Slot:
        sent = [part for each in run.requests() for part in each.contents if part.speaker == "user"]
        stated = run.stated_id
        tags = {
            name: storable(tag_value(int(value) if _is_whole(value) else value))
            for name in ("shape", *self.options.tags)
            if isinstance(value := run.members.get(name), str | int | float)
        }
        other_model = f"@{run.model}" if run.model not in ("", self.head.model) else ""
        return Slot(
            position,
            self.redactor.data(storable(run.task + other_model), "task"),
            run.started,
            stated if stated and _PLAIN_ID.fullmatch(stated) else None,
            digest([part.parts for part in sent]) if sent else None,
            tags,
        )

    def by_suite(self) -> Log:
        from ledger._formats.kaggle.suite import SuiteItems, reply_sample, suite_sent

        items = SuiteItems(suite_sent(self.options.suite or "", self._leaves()))
        suite, only, slots = items.suite, self.options.scored_pass, []
        for position, raw in enumerate(self._once_each(self._leaves()), 1):
            with raw.blamed():
                item = items.id_of(raw.data)
            model = raw.data.model or self.head.model
            slots.append(Slot(position, model, raw.data.started, item, None))
        passes_known = assign_passes(slots)
        passes = self._passes(slots)
        run, source = self._run()
        run.task, run.scorers, run.suite = suite.name, [suite.scorer()], SuiteRef(suite.sha256)
        source.part = f"pass {only}" if only else None
        source.not_compared = ["the task's own result"] * bool(stated_numbers(self.parent))
        if unknown := sum(not slot.id for slot in slots if only in (None, slot.repeat)):
            message = f"{count(unknown, 'subrun')} failed without naming an item of the suite."
            run.notices.append(Notice("unidentified-subruns", message))
        if only and not passes_known:
            message = "The passes are of unequal size, so an item's pass is its nth recorded reply."
            run.notices.append(Notice("uncertain-passes", message, "unchecked"))

        def samples() -> Iterator[Raw]:
            for slot, raw in zip(slots, self._leaves(), strict=False):
                if slot.id and only in (None, slot.repeat):
                    prompt = suite.prompt(items.by_id[slot.id], 1 if only else slot.repeat)
                    yield Raw(raw.line, (raw.data, prompt), raw.size, raw.name)

        reader = partial(reply_sample, run.model, self.redactor.secrets)
        repeats = range(1, (1 if only else passes) + 1)
        log = Log(run, samples(), reader, (), self.seconds, list(items.by_id), repeats)
        # So that an item which the run lacks is missing from its own slice.
        log.unattempted = [
            (item.id, 1, is_answerable(item.expected), item.tags) for item in suite.items
        ]
        return log

    def _leaves(self) -> Iterator[Raw]:
        """The runs that are items of a suite, however many tasks are wrapped around them."""
        raw = None
        for raw in self._subruns():
            runs = list(_innermost(raw.data))
            yield from (Raw(raw.line, run, raw.size // len(runs), raw.name) for run in runs)
        if raw is None:
            yield Raw(1, self.head, 0)


def _innermost(run: TaskRun) -> Iterator[TaskRun]:
    if run.stated_id or not run.subruns or any(talk.requests for talk in run.conversations):
        yield run
    else:
        for subrun in run.subruns:
            yield from _innermost(subrun)


def _is_whole(value: object) -> bool:
    return isinstance(value, float) and value.is_integer()


def _name_items(slots: list[Slot], tags: dict[str, str]) -> None:
    """Keep the items of different subtasks apart, and give all passes of an item its tags."""
    several = len({slot.group for slot in slots}) > 1
    by_item: dict[str, dict[str, str]] = {}
    for slot in slots:
        if several:
            slot.item, slot.tags["task"] = f"{slot.group}/{slot.item}", tag_value(slot.group)
        shared = by_item.setdefault(slot.item, dict(tags))
        shared.update(slot.tags | shared)
        slot.tags = shared


_OPTIONS = ("tags", "formula", "scored_pass", "suite")
FORMAT = Format("Kaggle Benchmarks", _recognises, _read, _OPTIONS, _companions)
