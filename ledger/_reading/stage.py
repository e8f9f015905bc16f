"""Read a whole log and score it, spooling its records if they are to be appended afterwards.

Everything that can refuse a file happens here, before the ledger is touched.
"""

import unicodedata
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import KW_ONLY, dataclass, replace as replace_fields
from functools import partial
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from ledger._formats.detect import Inputs, may_be_no_log
from ledger._formats.format import Format, Found
from ledger._formats.log import Log, Unattempted, UnreadableError, UnrecognisedError
from ledger._formats.options import ImportOptions, with_fewer_names
from ledger._formats.rulebook import harness_rules
from ledger._formats.source import OpenFiles
from ledger._model.bodies import MAX_REPEATS, Claim, Close, Notice, Run
from ledger._model.plans import Planner
from ledger._model.problems import Problem, Severity
from ledger._reading.converting import RUN, Part, batches, convert_batch
from ledger._scoring.attempts import Attempt
from ledger._scoring.doubts.thinning import Thinner
from ledger._scoring.marks import Marks
from ledger._scoring.scored_run import ScoredRun
from ledger._scoring.scorekeeper import Scorekeeper
from ledger._scoring.to_record import closing_record
from ledger._store.drafts import Draft, draft
from ledger._util.arguments import Progress
from ledger._util.parallel import Workers
from ledger._util.words import count, excerpt


@dataclass
class StagedRun:
    path: Path
    body: Run
    plans: list[Draft]
    close: Close
    scored: ScoredRun
    # Offset and length in the spool of each CallDrafts, as MessagePack.
    spooled: list[tuple[int, int]]
    # That of its first sample to have one.
    refusal: UnreadableError | None
    has_accepted: bool
    # Those of the options given that apply to it.
    options: ImportOptions
    as_released: tuple[Run, list[Claim]] | None

    def require_readable(self) -> None:
        if self.refusal:
            raise self.refusal.in_file(self.path)

    def problems(self) -> list[Problem]:
        found = self.scored.tally.findings.problems()
        placed = [replace(problem, file=str(self.path), run=self.scored.label) for problem in found]
        # The table's own judgement has not been checked.
        return [
            replace(problem, severity="unchecked") if problem.code == "unused-grades" else problem
            for problem in placed
        ]


_Outcome = tuple[list[StagedRun], list[Exception]]


@dataclass(frozen=True)
class Stager:
    options: ImportOptions
    pool: Workers
    progress: Progress
    _: KW_ONLY
    accept_grades: bool = False
    spool: IO[bytes] | None = None

    def stage(self, inputs: Inputs) -> list[StagedRun]:
        """Every run of every log, once. `inputs` says whether an unreadable one stops the rest."""
        with closing(inputs):
            return _without_copies(self._stage(inputs, spare=False), inputs)

    def stage_for_import(self, inputs: Inputs) -> list[StagedRun]:
        """The caller must `require_readable` each run that its ledger does not hold already."""
        with closing(inputs):
            return self._stage(inputs, spare=True)

    def _stage(self, inputs: Inputs, *, spare: bool) -> list[StagedRun]:
        staged: list[StagedRun] = []
        for found, reader in inputs.logs:
            runs, errors = replace_fields(self, options=inputs.options_for(reader))._read_as_fits(
                found, reader, inputs
            )
            if not spare:
                errors += [run.refusal for run in runs if run.refusal]
                runs = [run for run in runs if not run.refusal]
            for error in errors:
                inputs.refuse(found.path, error, found, unsure=may_be_no_log(found, reader, error))
            staged += runs
        inputs.require_any(bool(staged))
        inputs.require_options_used([run.options for run in staged])
        return staged

    def _read_as_fits(self, found: Found, reader: Format, inputs: Inputs) -> _Outcome:
        """Among several, a log that lacks the columns or tags that were named is read without."""
        shown = inputs.shown(found.path)
        runs, errors = self._read(found, reader, shown)
        lacks = next((error for error in errors if isinstance(error, UnrecognisedError)), None)
        for fewer in () if inputs.is_one_file or not lacks else with_fewer_names(self.options):
            others, failures = replace_fields(self, options=fewer)._read(found, reader, shown)
            if lacks and not failures:
                inputs.note_unused(found.path, self.options, fewer, lacks)
                return others, []
        return runs, errors

    def _read(self, found: Found, reader: Format, shown: Path) -> _Outcome:
        """One file may hold several runs, of which only some are damaged."""
        step = f"Reading {found.path.name}"
        runs: list[StagedRun] = []
        errors: list[Exception] = []
        with closing(OpenFiles(self.options.encoding)) as files:
            try:
                for log in reader.read(found, files, self.options):
                    try:
                        runs += self._finish(log, self._collect(log, step, files), shown)
                    except UnreadableError as error:
                        errors.append(error)
            except Exception as error:
                errors.append(error)
            try:
                files.require_unchanged()
            except (UnreadableError, OSError) as error:
                return [], errors or [error]
            self.progress(step, *[files.progress()[1]] * 2)
        return runs, errors

    def _collect(self, log: Log, step: str, files: OpenFiles) -> dict[str, "_Collector"]:
        """By model. A harness's run is there even if it has no samples."""
        runs = defaultdict[str, _Collector](
            partial(_Collector, log, accept_grades=self.accept_grades)
        )
        convert = partial(convert_batch, keep_drafts=self.spool is not None)
        if log.repeats or log.claims or log.unattempted:
            runs[log.run.model] = _Collector(log, accept_grades=self.accept_grades)
        jobs = ((log.run, log.convert, batch) for batch in batches(log.samples))
        for parts in self.pool.map(convert, jobs):
            for model, part in parts.items():
                runs[model].add(part, self.spool)
            self.progress(step, *files.progress())
        return {model: run for model, run in runs.items() if run.has_samples} or runs

    def _finish(self, log: Log, runs: dict[str, "_Collector"], path: Path) -> list[StagedRun]:
        for name in log.asked_for:
            if not any(name in collector.found for collector in runs.values()):
                raise UnrecognisedError(f"no row or sample has {excerpt(name)}")
        if self.options.reported and len(runs) > 1:
            raise UnreadableError("it holds several models, and --reported is the figure of one")
        log.run.notices += _near_twins("model", list(runs))
        part = log.run.source.part if log.run.source else None
        label = f"{path}#{part}" if part else str(path)
        return [
            collector.finish(
                model, f"{label}#{model}" if model and len(runs) > 1 else label, path, self.options
            )
            for model, collector in runs.items()
        ]


def _without_copies(staged: list[StagedRun], inputs: Inputs) -> list[StagedRun]:
    """A copy would count as a repeat, and make an interval narrower than it is."""
    firsts: dict[object, StagedRun] = {}
    kept, copies = [], {}
    for run in staged:
        source = run.body.source
        assert source
        companions = (companion.sha256 for companion in source.companions)
        first = firsts.setdefault((source.sha256, source.part, run.body.model, *companions), run)
        if first.path == run.path:
            kept.append(run)
        else:
            copies[run.path] = first.path
    for copy, original in copies.items():
        message = f"{copy} repeats {original} byte for byte, so that is counted once."
        inputs.skipped.append(Problem("copied-log", "warning", message, file=str(copy)))
    return kept


class _Collector:
    """The attempts of one model, refused if they could be read in two ways."""

    def __init__(self, log: Log, *, accept_grades: bool) -> None:
        self._log = log
        self._keeper = Scorekeeper(harness_rules, accept_grades=accept_grades)
        self._first: dict[str, Attempt] = {}
        self._later: dict[str, dict[int, Attempt]] = {}
        self._numeric_ids: set[str] = set()
        self._notices: Counter[tuple[str, str, Severity]] = Counter()
        self._first_noticed: dict[tuple[str, str, Severity], str] = {}
        self._spooled: list[tuple[int, int]] = []
        self._marks: dict[Marks, Marks] = {}
        self._thinner = Thinner() if log.run.scorers and log.run.scorers[0].parser else None
        self._has_accepted = False
        self._refusal: UnreadableError | None = None
        self.found: set[str] = set()
        self.tags: dict[tuple[tuple[str, str], ...], dict[str, str]] = {}

    @property
    def has_samples(self) -> bool:
        return bool(self._first)

    def add(self, part: Part, spool: IO[bytes] | None) -> None:
        for attempt, name, numeric_id in part.attempts:
            attempt.tags = self.tags.setdefault(tuple(attempt.tags.items()), attempt.tags)
            attempt.marks = attempt.marks.shared(self._marks)
            if self._thinner and attempt.usage.symptoms:
                self._thinner.thin(attempt)
            first = self._first.setdefault(attempt.item, attempt)
            if first is not attempt:
                self._add_repeat(
                    first, attempt, name or f"line {attempt.first}", numeric_id=numeric_id
                )
            elif numeric_id:
                self._numeric_ids.add(attempt.item)
        self.found |= part.found
        self._has_accepted |= part.has_accepted
        self._refusal = self._refusal or part.refusal
        for problem in part.problems:
            self._keeper.findings.add(problem)
        for notice, place in part.notices:
            self._notices[kind := (notice.code, notice.message, notice.severity)] += 1
            self._first_noticed.setdefault(kind, place)
        if spool:
            self._spooled.append((spool.tell(), len(part.drafts)))
            spool.write(part.drafts)

    def _add_repeat(
        self, first: Attempt, attempt: Attempt, place: str, *, numeric_id: bool
    ) -> None:
        item = attempt.item
        later = self._later.setdefault(item, {})
        twin = (
            first if first.repeat == attempt.repeat else later.setdefault(attempt.repeat, attempt)
        )
        other = first if twin is attempt else twin
        there = f"on line {other.first}" if other.first else "in another sample"
        if numeric_id != (item in self._numeric_ids):
            ids = [item, f'"{item}"'][:: 1 if numeric_id else -1]
            cause = f"the ids {ids[0]} here and {ids[1]} {there} may be one item or two. Rename one"
        elif twin is not attempt:
            cause = (
                f"the id {excerpt(item)} is also {there}, with the same model and repeat. "
                "Number its repeats, or give each item its own id"
            )
        elif (attempt.tags, attempt.answerable) != (first.tags, first.answerable):
            cause = (
                f"the id {excerpt(item)} is also {there}, with other tags or another kind of answer"
            )
        elif len(later) >= MAX_REPEATS:
            cause = f"the id {excerpt(item)} has more than the limit of {MAX_REPEATS:,} repeats"
        else:
            return
        raise UnreadableError(cause, place)

    def _plan(self) -> Planner:
        planner, log = Planner(), self._log
        absent: dict[str, list[Unattempted]] = {}
        for unattempted in log.unattempted:
            absent.setdefault(unattempted[0], []).append(unattempted)
        for item in {**self._first, **absent} if log.items is None else dict.fromkeys(log.items):
            first, unmade = self._first.get(item), absent.get(item, ())
            numbers = {*self._later.get(item, ()), first.repeat} if first else set()
            if unmade:
                numbers.update(unattempted[1] for unattempted in unmade)
            repeats = log.repeats or sorted(numbers) or [1]
            kind = (
                (first.answerable, first.tags) if first else unmade[0][2:] if unmade else (None, {})
            )
            planner.add(item, repeats, *kind)
        return planner

    def finish(self, model: str, label: str, path: Path, options: ImportOptions) -> StagedRun:
        planner = self._plan()
        notices = list(self._log.run.notices)
        for kind, number in self._notices.items():
            code, message, severity = kind
            others = f" and {count(number - 1, 'other')}" if number > 1 else ""
            notices.append(
                Notice(code, f"{self._first_noticed[kind]}{others}: {message}", severity)
            )
        for name in sorted({name for tags in self.tags.values() for name in tags}):
            notices += _near_twins(
                name, [tags[name] for tags in self.tags.values() if name in tags]
            )
        body = replace(self._log.run, model=model, planned=planner.attempts, notices=notices)
        attempts = self._take_attempts()
        tally = self._keeper.open_run(RUN, body, log=label)
        plans = []
        for plan in planner.records():
            plans.append(draft(plan))
            self._keeper.add_plan(RUN, plan)
        del planner
        while attempts:
            self._keeper.add_attempt(attempts.pop())
        claims, seconds = list(self._log.claims), self._log.seconds
        scored = self._keeper.end_run(RUN, Close("finished", scores=claims, seconds=seconds))
        close = closing_record(tally, claims, seconds)
        return StagedRun(
            path,
            body,
            plans,
            close,
            scored,
            self._spooled,
            self._refusal,
            self._has_accepted,
            options,
            self._log.as_released,
        )

    def _take_attempts(self) -> list[Attempt]:
        """The last comes first. Its own tables make way for the tally's."""
        attempts = [*self._first.values()]
        attempts += (attempt for later in self._later.values() for attempt in later.values())
        self._first, self._later, self._numeric_ids = {}, {}, set()
        return attempts[::-1]


def _near_twins(kind: str, names: list[str]) -> list[Notice]:
    spellings: dict[str, str] = {}
    for name in names:
        plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")
        if (other := spellings.setdefault(plain, name)) != name:
            message = (
                f"The {kind} {excerpt(other)} is also spelled {excerpt(name)}; they count apart."
            )
            return [Notice("near-duplicate-label", message)]
    return []
