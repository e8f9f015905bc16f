"""Stating, filing and reviewing grades. A grade is never inferred from anything else."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ledger._analysis.runs import RunNames, select
from ledger._audit.grades import targets
from ledger._audit.grades.review import review
from ledger._audit.grades.scales import CORRECTNESS, HIT_MISS, read_scale
from ledger._audit.grades.signing import GradeSigner
from ledger._audit.grades.stated import StatedGrades
from ledger._audit.grades.statements import SignedGrade
from ledger._audit.grades.types import Grade, GradeReport, Question, Ungraded
from ledger._core.refusal import Refusal
from ledger._model.remarks import Note, Prediction, Scale
from ledger._model.storable import storable
from ledger._reading.in_part import PartlyScored, in_outline, opening_of
from ledger._reading.scored_ledger import ScoredLedger
from ledger._store import people, segments
from ledger._store.durable import replace_file
from ledger._store.handle import as_handle
from ledger._store.private_keys import Passphrase
from ledger._store.redact import without_credentials
from ledger._store.sealed_lines import SealedLine
from ledger._store.signing import SigningKey
from ledger._store.verify import Scrutiny
from ledger._util.arguments import KeySource, PathLike, Progress, no_progress, several
from ledger._util.errors import LedgerError, within
from ledger._util.scalars import figure

GRADES_NOT_CHECKED = "that a grader judged well, or is a person"
# The runs that something needs scored, by the records that open them.
_Needs = Callable[[PartlyScored], set[int]]


def _every_run(scored: PartlyScored) -> set[int]:
    return set(map(opening_of, scored.runs))


def _runs_of(records: Iterable[int]) -> _Needs:
    listed = list(records)
    return lambda scored: scored.lineage.runs_above(listed)


class Grades:
    """The grades and notes of a ledger.

    Graders count as identified by `grader_key`, or without it and without `key`, by pins. With
    `output`, grades are signed into that file, for the owner to `add`, and the ledger is only read.
    """

    def __init__(
        self,
        ledger: PathLike | None = None,
        *,
        key: KeySource | None = None,
        grader_key: KeySource | None = None,
        output: PathLike | None = None,
        passphrase: Passphrase = None,
        jobs: int = 1,
        progress: Progress = no_progress,
    ) -> None:
        self._book = as_handle(ledger, passphrase)
        self._scrutiny = Scrutiny(key, jobs=jobs, progress=progress)
        self._grader_key, self._passphrase = grader_key, passphrase
        self._output = None if output is None else Path(output)
        self._keys: dict[str, SigningKey] = {}
        self._read: tuple[bytes | None, StatedGrades] | None = None
        self._in_output: list[SignedGrade] = []
        self._scored: PartlyScored
        self._has_all = False

    def _known(self) -> people.KnownKeys:
        return people.KnownKeys(self._grader_key, use_pins=self._scrutiny.key is None)

    def _head(self) -> bytes | None:
        return segments.read_note(self._book.path / "checkpoint")

    def _state(self, needs: _Needs = lambda _: set()) -> StatedGrades:
        """Read again only if someone else has written since, or a run `needs` to be scored."""
        head = self._head()
        if self._read and self._read[0] == head:
            if self._has_all or needs(self._scored) <= self._scored.wanted:
                return self._read[1]
            if self._scored.wanted:
                # Else grades that go from run to run would each score one again.
                needs = _every_run
        self._read, scored = None, in_outline(self._book, self._scrutiny)
        scored.require_intact()
        wanted = needs(scored)
        self._scored = PartlyScored(scored.lineage, wanted) if wanted else scored
        self._has_all = wanted >= _every_run(scored)
        stated = StatedGrades(self._scored, self._known())
        if self._output and self._output.exists():
            from ledger._audit.grades import files

            lines = files.read_signed(self._output)
            self._take(stated, self._output, lines)
            self._in_output = [signed for _, signed in lines]
        self._read = head, stated
        return stated

    @contextmanager
    def _changing(self, needs: _Needs) -> Iterator[tuple[StatedGrades, list[SignedGrade]]]:
        """Write all that the block lists, or nothing."""
        stated, new = self._state(needs), list[SignedGrade]()
        taken = len(stated.entries)
        try:
            yield stated, new
            if new and self._output:
                from ledger._audit.grades import files

                files.write_signed(self._output, [*self._in_output, *new])
                self._in_output += new
            elif new:
                numbers = self._book._append(
                    (signed.envelope, signed.said.target) for signed in new
                )
                for signed, seq in zip(new, numbers, strict=True):
                    stated.filed_as(signed, seq)
                self._caught_up(stated, numbers)
        except BaseException:
            self._read = self._read if len(stated.entries) == taken else None
            raise

    def _caught_up(self, stated: StatedGrades, numbers: list[int]) -> None:
        head = self._head()
        ours_alone = head and head.split(b"\n")[1] == b"%d" % (stated.size + len(numbers))
        stated.size += len(numbers)
        self._read = (head, stated) if ours_alone else None

    def review(self) -> GradeReport:
        """Every grade with its origin, the open questions, and agreement between graders."""
        scored = ScoredLedger(self._book, self._scrutiny, accept_grades=True)
        report = review(StatedGrades(scored, self._known())) if scored.sound else GradeReport()
        # The scores are not what was asked about.
        scored.report_into(report, lambda found: found.run is None and found.code != "no-scores")
        report.not_checked = [GRADES_NOT_CHECKED, *scored.verification.not_checked]
        return report

    def grade(
        self,
        target: str | int,
        value: str | float,
        *,
        grader: str,
        scale: str | None = None,
        item: str | None = None,
        repeat: int | None = None,
        reason: str | None = None,
        model: str | None = None,
    ) -> Grade:
        """Sign `value` with the key named `grader`. A regrade needs a `reason`.

        `target` is a record's number, or with `item`, a run. With `model`, `value` is that model's
        raw reply, and counts only if it states a value of the scale.
        """
        key = self._signing_key(grader)
        with self._changing(partial(targets.runs_to_find, target=target, item=item)) as (
            stated,
            new,
        ):
            seq = targets.find_target(stated.scored, target, item, repeat)
            quoted = stated.scored.records.quote([seq])[seq]
            chosen = self._scale(stated, scale, seq, quoted)
            signer = GradeSigner(stated, new, key, model, answers_notes=True)
            return signer.state(seq, quoted, chosen, str(figure(value)), reason)

    def _signing_key(self, grader: str) -> SigningKey:
        if grader not in self._keys:
            self._keys[grader] = people.signing_key(grader, self._passphrase)
            if self._read:
                self._read[1].known = self._known()  # the key may be newer than what was read
        return self._keys[grader]

    def unlock(self, grader: str) -> None:
        """Load the grader's key now, and not with the first grade."""
        self._signing_key(grader)

    def questions(self) -> list[Question]:
        """The notes that might be grades, about records that nobody has graded since."""
        return self._state().questions()

    @staticmethod
    def _scale(stated: StatedGrades, text: str | None, seq: int, target: SealedLine) -> Scale:
        if text:
            return read_scale(text, stated.scales)
        if isinstance(target.decoded(), Prediction):
            return HIT_MISS
        if seq in stated.scored.attempts:
            return CORRECTNESS
        raise LedgerError("bad-scale", "Name a scale for this grade, as in --scale letter=A,B,C.")

    def scale_values(self, scale: str | None = None) -> list[str]:
        """The values of a scale, by default those of `correctness`."""
        return list(read_scale(scale or "correctness", self._state().scales).values)

    def note(
        self,
        target: str | int,
        text: str,
        *,
        item: str | None = None,
        repeat: int | None = None,
        by: str | None = None,
    ) -> int:
        """Keep words about a record as words, under the ledger's key. Returns the note's number."""
        if not text.strip():
            raise LedgerError("bad-option", "The note is empty.")
        stated = self._state(partial(targets.runs_to_find, target=target, item=item))
        seq = targets.find_target(stated.scored, target, item, repeat)
        note = Note(without_credentials(text), by and storable(by))
        (number,) = self._book._append([(note, seq)])
        stated.scored.keeper.remarks[number] = (seq, note)
        self._caught_up(stated, [number])
        return number

    def add(self, file: PathLike) -> list[Grade]:
        """File a grader's signed grades, all or none. Returns those that were not there yet."""
        from ledger._audit.grades import files

        path = Path(file)
        if not (lines := files.read_signed(path)):
            raise LedgerError("unreadable-input", f"{path}: it holds no grade.")
        with self._changing(_runs_of(signed.said.target for _, signed in lines)) as (stated, new):
            new += self._take(stated, path, lines)
            return [stated.by_digest[signed.digest] for signed in new]

    @staticmethod
    def _take(
        stated: StatedGrades, path: Path, lines: list[tuple[int, SignedGrade]]
    ) -> list[SignedGrade]:
        quoted = stated.scored.records.quote(signed.said.target for _, signed in lines)
        taken = []
        for line, signed in lines:
            if signed.digest in stated.by_digest:
                continue
            try:
                stated.admit(signed, quoted.get(signed.said.target))
            except Refusal as error:
                message = f"{path} line {line}: this grade cannot be filed: {error}."
                raise LedgerError(error.code, message) from None
            taken.append(signed)
        return taken

    def queue(
        self,
        runs: RunNames = (),
        *,
        grader: str | None = None,
        scale: str | None = None,
        outcomes: Sequence[str] = (),
        sample: int | None = None,
        seed: int = 0,
    ) -> list[Ungraded]:
        """Responses, or a `sample` of them, that `grader` has not yet graded on the scale."""
        stated = self._state(lambda scored: set(map(opening_of, select(scored.runs, runs))))
        chosen = read_scale(scale or "correctness", stated.scales)
        found = targets.responses(stated.scored, runs, several(outcomes), sample, seed)
        done = {
            grade.target
            for grade, signed in stated.entries
            if (grade.grader, grade.origin) == (grader, "person") and signed.said.scale == chosen
        }
        return targets.for_grading(stated.scored, [seq for seq in found if seq not in done])

    def write_sheet(
        self, file: PathLike, responses: Sequence[Ungraded], *, scale: str | None = None
    ) -> None:
        """A CSV file with an empty `grade` column. One that exists is never overwritten."""
        from ledger._audit.grades import sheet

        if (path := Path(file)).exists():
            raise LedgerError("file-exists", f"{path} exists, and may hold someone's grades.")
        chosen = read_scale(scale or "correctness", self._state().scales)
        replace_file(path, sheet.sheet_bytes(responses, chosen))

    def read_sheet(
        self, file: PathLike, *, grader: str, model: str | None = None, encoding: str = "utf-8"
    ) -> list[Grade]:
        """Sign the grades typed into a sheet, all or none. Returns those that are new."""
        from ledger._audit.grades import sheet

        key, rows = self._signing_key(grader), sheet.read_sheet(Path(file), encoding)
        if not rows:
            raise LedgerError("unreadable-input", f"{file}: no row has a grade.")
        with self._changing(_runs_of(row.target for row in rows)) as (stated, new):
            quoted = stated.scored.records.quote(row.target for row in rows)
            signer = GradeSigner(stated, new, key, model)
            scales: dict[str, Scale] = {}
            first: dict[tuple[int, str], sheet.SheetRow] = {}
            for row in rows:
                with within(f"{file} line {row.line}"):
                    target = quoted.get(row.target)
                    if not target or not target.id.startswith(row.id_start):
                        raise LedgerError("no-such-record", "Its target is not in this ledger.")
                    if row.scale not in scales:
                        scales[row.scale] = self._scale(stated, row.scale, row.target, target)
                    scale = scales[row.scale]
                    twin = first.setdefault((row.target, scale.name), row)
                    if twin.grade.casefold() != row.grade.casefold():
                        message = f"Line {twin.line} gives the same target another grade."
                        raise LedgerError("unreadable-input", message)
                    if twin is row:
                        signer.state(row.target, target, scale, row.grade, row.reason)
            return [stated.by_digest[signed.digest] for signed in new]
