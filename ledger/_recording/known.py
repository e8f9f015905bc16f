"""Tell whether a ledger holds a file's run already, as it is or as it was before an edit."""

import hashlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

from msgspec import msgpack
from msgspec.structs import replace

from ledger._formats.options import ImportOptions
from ledger._formats.suites.suite import load_suite
from ledger._model.bodies import Close, Run
from ledger._model.problems import Problem
from ledger._model.values import encode
from ledger._reading.converting import CallDrafts
from ledger._reading.stage import StagedRun
from ledger._recording.content import Content, difference, is_table
from ledger._recording.first_rules import of_version_1
from ledger._store.catalog import Imported, Listed, bodies_of_run, imported_as, listing, source_key
from ledger._store.drafts import body_of

# A changed table is compared with only so many of the latest runs, so that the cost has a bound.
_COMPARED = 3
# Nor is one under another name compared with a run that is more than so many times its size.
_LARGER = 10


def fingerprint_of(body: Run, close: Close, options: ImportOptions) -> str:
    """A run is named by its content and how it is read."""
    assert body.source
    # By content, so that renaming the files changes nothing.
    content = [source_key(body.source), *(companion.sha256 for companion in body.source.companions)]
    reading = (sorted(options.columns.items()), sorted(options.tags), options.task, body.suite)
    figures = (
        [(claim.metric, claim.rule) for claim in close.scores],
        sorted(options.reported.items()),
    )
    return hashlib.sha256(encode((content, body.model, reading, body.scorers, figures))).hexdigest()


class Known:
    """The runs that a ledger holds, as those of the files that were `staged`.

    A run's records are read only if its file is new and the ledger has a run of that model which
    it could be, so most imports read none.
    """

    def __init__(
        self, folder: Path, runs: dict[int, Listed], staged: list[StagedRun], spool: IO[bytes]
    ) -> None:
        self._folder, self._runs, self._spool = folder, runs, spool
        suite = next((run.options.suite for run in staged if run.options.suite), None)
        self._suite = load_suite(suite) if suite else None
        self._staged = {
            (source_key(run.body.source), imported_as(run.body).model)
            for run in staged
            if run.body.source
        }
        self._finished: dict[str | None, int] = {}
        self._interrupted: dict[str | None, list[int]] = {}
        self._captured = {run.captured: seq for seq, run in runs.items() if run.captured}
        self._by_model: dict[bytes, list[tuple[int, Imported]]] = {}
        self._by_source: dict[str | None, tuple[int, Imported]] = {}
        # Those of this import, which are not yet on disk.
        self._added: dict[int, StagedRun] = {}
        self._digests: dict[str | None, bytes] = {}
        for seq, run in runs.items():
            if run.state == "finished":
                self._note(seq, run)
                if run.imported:
                    self._by_source[run.source] = seq, run.imported
            elif run.state == "open" and run.fingerprint and run.imported:
                # An import holds the lock to its end, so this one is dead. A live capture has
                # no fingerprint.
                self._interrupted.setdefault(run.fingerprint, []).append(seq)
        self._begun = {*self._finished, *self._interrupted}

    def _note(self, seq: int, run: Listed) -> None:
        self._finished[run.fingerprint] = seq
        if run.imported:
            self._by_model.setdefault(run.imported.model, []).append((seq, run.imported))

    def add(self, seq: int, run: StagedRun) -> None:
        self._runs[seq] = listed = listing(run.body, "finished")
        assert listed.imported
        listed.imported.content = self._digests.get(run.body.fingerprint)
        self._added[seq] = run
        self._note(seq, listed)

    def _as_released(self, run: StagedRun) -> Run:
        if run.as_released:
            return run.as_released[0]
        released = replace(run.body, scorers=list(map(of_version_1, run.body.scorers)))
        if self._suite and released.suite and released.suite.sha256 == self._suite.sha256:
            released.suite = replace(released.suite, sha256=self._suite.first_sha256)
            if (judge := released.scorers[0].judge) and (rubric := self._suite.rubric(1)):
                judge.args = judge.args | {"grades": rubric.grades}
        return released

    def _fingerprints(self, run: StagedRun) -> tuple[str | None, str]:
        """As it is read now, and as the first release read it."""
        close = replace(run.close, scores=run.as_released[1]) if run.as_released else run.close
        return run.body.fingerprint, fingerprint_of(self._as_released(run), close, run.options)

    def _rules(self, run: StagedRun) -> set[bytes]:
        # The first release could not be told to read accepted answers.
        released = [] if run.options.columns.get("accepted") else [self._as_released(run)]
        return {imported_as(body).rules for body in (run.body, *released)}

    def _of_its_model(self, run: StagedRun) -> list[tuple[int, Imported]]:
        """The latest first."""
        return self._by_model.get(imported_as(run.body).model, [])[::-1]

    def _shares_file(self, seq: int, run: StagedRun) -> bool:
        assert run.body.source
        return self._runs[seq].source == source_key(run.body.source)

    def _content(self, run: StagedRun | int) -> Content:
        if isinstance(run, int) and run not in self._added:
            return Content(partial(bodies_of_run, self._folder, run))
        staged = self._added[run] if isinstance(run, int) else run
        return Content(partial(_staged_bodies, staged, self._spool))

    def _same_rows(self, seq: int, earlier: Imported, run: StagedRun) -> bool:
        if earlier.attempts != run.body.planned:
            return False
        earlier.content = earlier.content or self._content(seq).digest()
        if run.body.fingerprint not in self._digests:
            self._digests[run.body.fingerprint] = self._content(run).digest()
        return earlier.content == self._digests[run.body.fingerprint]

    def holding(self, run: StagedRun) -> int | None:
        assert run.body.source
        for fingerprint in self._fingerprints(run):
            if fingerprint in self._finished:
                return self._finished[fingerprint]
        if not run.options.tags and run.body.source.sha256 in self._captured:
            return self._captured[run.body.source.sha256]
        own, rules = imported_as(run.body), self._rules(run)
        # A table's task is by default only the name of its file, which a copy does not keep.
        any_task = is_table(run.body) and not run.options.task
        for seq, earlier in sorted(self._of_its_model(run), key=lambda it: it[1].task != own.task):
            if (
                earlier.rules in rules
                and (earlier.task == own.task or (any_task and not self._shares_file(seq, run)))
                and self._same_rows(seq, earlier, run)
            ):
                return seq
        return None

    def take_interrupted(self, run: StagedRun) -> list[int]:
        return [seq for own in self._fingerprints(run) for seq in self._interrupted.pop(own, [])]

    def take_outdated(self, run: StagedRun) -> list[int]:
        """Interrupted imports of what may be this run's file, before an edit or read otherwise.

        Call it once every run of the command has taken its own.
        """
        assert run.body.source
        own, source, found = imported_as(run.body), source_key(run.body.source), list[int]()
        if not self._interrupted or not self._begun.isdisjoint(self._fingerprints(run)):
            return []
        for fingerprint, numbers in list(self._interrupted.items()):
            cut = self._runs[numbers[0]]
            assert cut.imported
            is_akin = own.model == cut.imported.model or own.file == cut.imported.file
            if is_akin or source == cut.source:
                found += self._interrupted.pop(fingerprint)
        return found

    def still_interrupted(self) -> list[int]:
        return sorted(seq for numbers in self._interrupted.values() for seq in numbers)

    def earlier_rules(self, seq: int, run: StagedRun) -> list[Problem]:
        held = self._runs[seq]
        if run.as_released:
            now, released = self._fingerprints(run)
            if held.fingerprint != released or now == released:
                return []
            message = (
                f"Run {seq} was imported before these results and samples could be paired. To "
                "score them together, import them into another ledger."
            )
            apart = Problem("earlier-rules", "warning", message, file=str(run.path), run=str(seq))
            return [apart] if run.as_released[0].source != run.body.source else []
        if held.captured or not held.imported or held.imported.rules == imported_as(run.body).rules:
            return []
        message = (
            f"Run {seq} was imported under version 1 of the rules. To score it by version 2, use "
            f"`ledger rescore {seq}`; add --append and a --reason to adopt the result."
        )
        if run.has_accepted:
            message += (
                " It was stored without accepted answers. To count those of a table, import it as "
                "another run, with --column accepted=accepted."
            )
        return [Problem("earlier-rules", "warning", message, file=str(run.path), run=str(seq))]

    def _twin(self, run: StagedRun, own: Imported) -> int | None:
        assert run.body.source
        for seq, earlier in self._of_its_model(run):
            if self._shares_file(seq, run) or (
                earlier.task == own.task and self._same_rows(seq, earlier, run)
            ):
                return seq
        # The file may have been imported under another model's name.
        other = self._by_source.get(source := source_key(run.body.source))
        return other[0] if other and (source, other[1].model) not in self._staged else None

    def kin(self, run: StagedRun, *, as_new_run: bool) -> tuple[int | None, list[Problem]]:
        """Of a run that is not held: the one that it is an edit of, if any, and what to say."""
        if not self._interrupted.keys().isdisjoint(self._fingerprints(run)):
            return None, []
        own, rules, runs = imported_as(run.body), self._rules(run), self._of_its_model(run)
        if (seq := self._twin(run, own)) is not None:
            what = "came from the same file" if self._shares_file(seq, run) else "has these rows"
            message = f"Run {seq} {what}, read with other options. Both are scored."
            return None, [Problem("imported-twice", "warning", message, file=str(run.path))]
        if not is_table(run.body):
            return None, []
        # Without --task, a table that was saved under another name has another task too.
        runs = [
            (seq, earlier)
            for seq, earlier in runs
            if earlier.task == own.task or not (run.options.task or seq in self._added)
        ]
        runs.sort(key=lambda it: (it[1].task != own.task, it[1].file != own.file))
        said, later = list[Problem](), self._content(run)
        for seq, earlier in runs[:_COMPARED]:
            # Two files of one command are two files, whatever their names.
            same_file = (earlier.file, earlier.task) == (own.file, own.task)
            same_file &= seq not in self._added
            if said and not same_file:
                break
            if not same_file and earlier.attempts > _LARGER * own.attempts:
                continue
            if not (found := difference(self._content(seq), later)):
                continue
            if found.other_replies and earlier.task != own.task and run.body.model == "unknown":
                continue  # such files are most often of two models
            if found.is_edit and same_file and earlier.rules in rules and not as_new_run:
                message = (
                    f"Its rows differ from those of run {seq}: {found.words}. Nothing was written "
                    f"for it. To keep it as another run beside run {seq}, add --as-new-run."
                )
                return seq, [Problem("run-changed", "unchecked", message, file=str(run.path))]
            if not said and (found.is_edit or same_file):
                message = (
                    f"Run {seq}, of the same model, has {found.same_replies:,} of these replies. "
                    f"This one has {found.words}. Both are scored."
                )
                said = [Problem("similar-run", "warning", message, file=str(run.path))]
        return None, said


def spooled_calls(run: StagedRun, spool: IO[bytes]) -> Iterator[CallDrafts]:
    for offset, length in run.spooled:
        spool.seek(offset)
        yield msgpack.decode(spool.read(length), type=CallDrafts)


def _staged_bodies(run: StagedRun, spool: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
    yield b"run", encode(run.body)
    for drafts, _ in spooled_calls(run, spool):
        for record in drafts:
            yield record[0], body_of(record)
    yield b"close", encode(run.close)
