"""Run the checks of one or more audits, and say of each what it examined."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec

from ledger._analysis.requirements import Requirement, check_requirements
from ledger._analysis.retagging import retagged
from ledger._audit.acceptances import accept_doubts, failures_with_advice
from ledger._audit.attestations import AttestationResult, check_attestations
from ledger._audit.checked_claims import CheckedClaim, of_predictions, of_requirements
from ledger._audit.checks import Check, attempt, concluded
from ledger._audit.grades.grades import GRADES_NOT_CHECKED
from ledger._audit.grades.review import review
from ledger._audit.grades.stated import StatedGrades
from ledger._audit.grades.types import Grade, Question
from ledger._audit.guards import try_guard
from ledger._audit.narrations import check_narrations
from ledger._audit.predictions.review import PredictionResult, review_predictions
from ledger._audit.result_record import record_result
from ledger._audit.spec import (
    Plan,
    audit_files,
    bound_pages,
    bundle_plan,
    default_plan,
    names_a_bundle,
    plan_of,
    shown,
)
from ledger._audit.write_ups.pages import check_write_ups
from ledger._doccheck.coverage import DocsCoverage
from ledger._doccheck.settings import DocsSettings
from ledger._model.choices import Choice
from ledger._model.examination import Examination
from ledger._model.problems import Problem, Report
from ledger._model.remarks import Attestation
from ledger._model.scores import Score
from ledger._reading.scored_ledger import ITEMS_NOT_FIXED, ScoredLedger
from ledger._reading.strict import strict_failures
from ledger._reading.suite_claims import CODES_OF_SUITES, given_suites
from ledger._reading.suite_items import Reference
from ledger._recording.ledger import Ledger
from ledger._store.location import LedgerFolder, open_folder
from ledger._store.people import KnownKeys
from ledger._store.verification import Verification, Witnesses
from ledger._store.verified_files import require_bundled
from ledger._store.verify import Scrutiny
from ledger._util.arguments import KeySource, PathLike, Paths, Progress, no_progress
from ledger._util.errors import LedgerError
from ledger._util.words import excerpt

_OF_A_LEDGER = ("grades", "predictions", "narrations", "requirements", "write-ups", "attestations")
_OF_DOCS = ("api", "commands", "environment", "paths", "examples", "tests")


class LedgerAudit(msgspec.Struct, kw_only=True):
    """What one audit found in its ledger."""

    audit: str | None
    ledger: str
    verification: Verification
    # How many grades there are of each origin. Those that a grader signed are also in `grades`.
    origins: dict[str, int] = {}
    grades: list[Grade] = []
    questions: list[Question] = []
    predictions: list[PredictionResult] = []
    attestations: list[AttestationResult] = []
    # The record that holds this result.
    record: int | None = None


class AuditReport(Report, kw_only=True):
    checks: list[Check] = []
    ledgers: list[LedgerAudit] = []
    scores: list[Score] = []
    choices: list[Choice] = []
    claims: list[CheckedClaim] = []
    docs: list[DocsCoverage] = []


@dataclass(frozen=True)
class Options:
    scrutiny: Scrutiny
    graders: KnownKeys
    auditors: KnownKeys
    accept_grades: bool = False
    execute: bool = False
    fix: bool = False
    strict: bool = False
    # The auditor's strictness: of every page, and of every doubt, whoever has accepted it.
    demanding: bool = False
    suites: Sequence[Reference] = ()
    update_baseline: bool = False

    @classmethod
    def checked(
        cls,
        scrutiny: Scrutiny,
        grader_key: KeySource | None,
        auditor_key: KeySource | None,
        *,
        accept_grades: bool,
        strict: bool,
        suite: Paths = (),
    ) -> "Options":
        """Raises for what the caller got wrong, which is no finding of a check."""
        KnownKeys(scrutiny.key, use_pins=False)
        scrutiny.witness_check()
        use_pins = scrutiny.key is None
        people = (KnownKeys(grader_key, use_pins), KnownKeys(auditor_key, use_pins))
        suites = given_suites(suite)
        return cls(scrutiny, *people, accept_grades=accept_grades, strict=strict, suites=suites)


def run_audit(
    spec: PathLike | None = None,
    *,
    ledger: PathLike | None = None,
    key: KeySource | None = None,
    grader_key: KeySource | None = None,
    auditor_key: KeySource | None = None,
    since: Paths = (),
    witnesses: Witnesses | None = None,
    suite: Paths = (),
    accept_grades: bool = False,
    execute: bool = False,
    fix: bool = False,
    record: bool = False,
    strict: bool = False,
    jobs: int = 1,
    progress: Progress = no_progress,
) -> AuditReport:
    """Run the audit file `spec`; or each one under ./audits; or, with none, the default checks.

    Commands run only with `execute`. `fix` rewrites stale figures, and `record` has the owner sign
    the result. Whom to trust is never read from an audit file. A bundle brings its own audit.
    `suite` is your own copy of one or more suites, whose runs must have just its items.
    With `strict`, a doubt fails unless the audit file accepts it.
    """
    scrutiny = Scrutiny(key, since, witnesses, fast=False, jobs=jobs, progress=progress)
    options = Options.checked(
        scrutiny, grader_key, auditor_key, accept_grades=accept_grades, strict=strict, suite=suite
    )
    options = replace(options, execute=execute, fix=fix)
    if spec is not None and ledger is None and names_a_bundle(spec):
        spec, ledger = None, spec
    source = None if ledger is None else open_folder(ledger)
    if spec is None and source and source.is_bundle:
        if fix or record:
            raise LedgerError("read-only", f"{source} is a bundle, and cannot be written to.")
        return finished(Audit(bundle_plan(source), options, AuditReport()).run().report)
    files = audit_files(spec)
    if source and len(files) > 1:
        raise LedgerError("bad-option", "There are several audit files. With a ledger, name one.")
    plans = [plan_of(file, source) for file in files] or [default_plan(source)]
    for plan in plans:
        _require_known_checks(plan)
    owner = ledger if isinstance(ledger, Ledger) else None
    books = {plan.ledger: owner or Ledger(plan.ledger) for plan in plans if plan.ledger and record}
    for book in books.values():
        book._require_original()
    if record and not books:
        raise LedgerError("no-ledger", "This audit has no ledger in which to record its result.")
    report = AuditReport()
    for plan in plans:
        audit = Audit(plan, options, report).run()
        if plan.ledger in books and audit.scored and audit.scored.verified:
            report.ledgers[-1].record = record_result(
                books[plan.ledger],
                audit.scored,
                audit.checks,
                audit.digests,
                executed=execute,
                accepted_grades=accept_grades,
            )
    if suite and not report.ledgers:
        message = "This audit has no ledger to compare with your suite."
        report.problems.append(Problem("suite-not-compared", "unchecked", message))
    if spec is None and files:
        _report_uncovered_pages(plans, report)
    return finished(report)


def finished(report: AuditReport) -> AuditReport:
    if not report.ledgers:
        report.not_checked.insert(0, "any ledger")
    if not any(check.examined for check in report.checks) and report.exit_code == 0:
        report.problems.append(Problem("nothing-examined", "error", "No check examined anything."))
    notes = report.not_checked
    if len(bare := [note for note in notes if note.startswith(ITEMS_NOT_FIXED)]) > 1:
        joined = f"{ITEMS_NOT_FIXED}: {len(bare)} ledgers have plans that do not fix the items"
        notes = [joined if note in bare else note for note in notes]
    report.not_checked = list(dict.fromkeys(notes))
    return report


def _require_known_checks(plan: Plan) -> None:
    known = ["verify", "scores", *_OF_A_LEDGER] if plan.ledger else []
    known += ["docs", *(f"docs.{name}" for name in _OF_DOCS)] if plan.project else []
    for name in set(plan.spec.required) - set(known):
        message = (
            f"{plan.file}: {excerpt(name)} is required, but its checks are: {', '.join(known)}."
        )
        raise LedgerError("unreadable-input", message)


def _report_uncovered_pages(plans: list[Plan], report: AuditReport) -> None:
    covered = {path.resolve() for plan in plans for path in plan.write_ups.values()}
    for path in bound_pages(Path()):
        if path.resolve() not in covered:
            message = (
                "This page binds figures to a ledger, but no audit file lists it in write_ups."
            )
            report.problems.append(
                Problem("page-not-audited", "unchecked", message, file=shown(path))
            )


class Audit:
    def __init__(self, plan: Plan, options: Options, report: AuditReport) -> None:
        self.plan, self.options, self.report = plan, options, report
        self.name = shown(plan.file) if plan.file else None
        self.checks: list[Check] = []
        self.scored: ScoredLedger | None = None
        self._stated: StatedGrades | None = None
        self.digests: dict[str, str] = {}
        if plan.file:
            self.digests[shown(plan.file)] = hashlib.sha256(plan.file.read_bytes()).hexdigest()

    def run(self) -> "Audit":
        plan = self.plan
        if plan.ledger:
            self._ledger_checks(plan.ledger)
        if plan.project:
            self._docs(plan.project)
        for guard in plan.spec.guard:
            check = partial(try_guard, guard, plan.folder, execute=self.options.execute)
            self._check(f"guard: {guard.name}", check, required=True)
        if self.options.demanding and self.scored and self.scored.verified:
            failures = strict_failures(self.report.problems, accepted_too=True)
            self._conclude(Examination("strict", len(self.scored.runs), problems=failures))
        self.report.checks += self.checks
        self.report.problems += plan.problems
        return self

    def _check(
        self, name: str, check: Callable[[Examination], object], *, required: bool = False
    ) -> None:
        self._conclude(attempt(name, self.plan.spec.timeout, check), required=required)

    def _conclude(self, examination: Examination, *, required: bool = False) -> None:
        required = required or examination.name in self.plan.spec.required
        self.checks.append(concluded(examination, self.name, required=required))
        self.report.problems += map(self._placed, examination.problems)

    def _placed(self, problem: Problem) -> Problem:
        """With a path that leads to the file from here, as editors and code review need."""
        source, top = self.plan.ledger, (problem.file or "").partition("/")[0]
        if source and not source.is_copy and top in ("records", "checkpoint"):
            in_ledger = source.folder / (problem.file or "")
            if problem.file not in self.plan.write_ups and not Path(problem.file or "").exists():
                return msgspec.structs.replace(problem, file=shown(in_ledger))
        return problem

    def _ledger_checks(self, source: LedgerFolder) -> None:
        spec, first_problem = self.plan.spec, len(self.report.problems)
        self._check("verify", partial(self._verify, source), required=True)
        scored = self.scored
        if scored and scored.verified:
            self._check("scores", partial(self._scores, scored))
            if self.options.suites:
                self._check("suite", partial(self._suite, scored))
        else:
            self._skip("scores", "the ledger did not verify")
        steps = (
            self._grades,
            self._predictions,
            check_narrations,
            self._requirements,
            self._write_ups,
            self._attestations,
        )
        for name, step in zip(_OF_A_LEDGER, steps, strict=True):
            if name == "requirements" and not (spec.require or name in spec.required):
                continue
            filed = scored and next(scored.remarks(Attestation), None)
            if name == "attestations" and not (filed or name in spec.required):
                continue
            if not scored or not scored.sound:
                self._skip(name, "it would rest on records that failed")
            elif name != "grades" and not self._stated:
                self._skip(name, "the grades could not be read")
            else:
                self._check(
                    name,
                    partial(step, scored),
                    required=name == "write-ups" and bool(spec.write_ups),
                )
        if scored and scored.verified and (spec.accept or self.options.strict):
            self._doubts(scored, first_problem)

    def _doubts(self, scored: ScoredLedger, start: int) -> None:
        """Last, since pages and predictions raise doubts too. It is listed after the scores."""
        found, doubts = self.report.problems[start:], Examination("doubts")
        models = {run.label: run.model for run in scored.runs}
        idle = accept_doubts(found, self.plan.spec.accept, models)
        self.report.problems[start:] = found
        doubts.examined = sum(run.counts for run in scored.runs)
        doubts.problems = [msgspec.structs.replace(problem, file=self.name) for problem in idle]
        doubts.problems += failures_with_advice(found) if self.options.strict else []
        self._conclude(doubts)
        self.checks.insert(2 + bool(self.options.suites), self.checks.pop())

    def _skip(self, name: str, why: str) -> None:
        self.report.not_checked.append(f"{name}: {why}")
        self.checks.append(
            Check(
                name=name, audit=self.name, status="not-checked", examined=0, undecided=0, codes={}
            )
        )

    def _verify(self, source: LedgerFolder, examination: Examination) -> None:
        options = self.options
        read = ScoredLedger(
            source, options.scrutiny, accept_grades=options.accept_grades, suites=options.suites
        )
        for name, digest in self.plan.taken_from.items() if read.verified else ():
            require_bundled(read.records, name, digest)
        self.scored = read
        verification = self.scored.verification
        examination.examined = verification.records_in_place
        examination.problems += self.scored.problems
        self.report.not_checked += verification.not_checked
        name = source.name if source.is_copy else shown(source.folder)
        self.report.ledgers.append(
            LedgerAudit(audit=self.name, ledger=name, verification=verification)
        )

    def _scores(self, scored: ScoredLedger, examination: Examination) -> None:
        scores = [score for run in scored.runs for score in run.scores]
        examination.undecided = sum(
            score.status in ("incomplete", "not-recomputable") for score in scores
        )
        examination.examined = len(scores) - examination.undecided
        apart = CODES_OF_SUITES if self.options.suites else ()
        examination.problems += [found for found in scored.findings() if found.code not in apart]
        examination.problems += retagged(scored.runs)
        self.report.scores += scores
        self.report.choices += [choice for run in scored.runs for choice in run.choices]
        self.report.not_checked += scored.not_checked_of_items()
        if scored.verification.withheld_bodies:
            self.report.not_checked.append("what doubts the withheld text would raise")

    def _suite(self, scored: ScoredLedger, examination: Examination) -> None:
        compared = (run for run in scored.runs if run.summary.suites and not run.summary.corrects)
        examination.examined = sum(1 for run in compared for _ in run.tally.items())
        examination.problems += [own for own in scored.findings() if own.code in CODES_OF_SUITES]

    def _grades(self, scored: ScoredLedger, examination: Examination) -> None:
        stated = StatedGrades(scored, self.options.graders)
        found, own = review(stated), self.report.ledgers[-1]
        own.origins, own.questions = found.origins, found.questions
        own.grades = [grade for grade, _ in stated.entries]
        examination.examined = len(found.grades) + stated.filed - len(stated.entries)
        examination.undecided = len(found.questions)
        examination.problems += found.problems
        self.report.not_checked += [GRADES_NOT_CHECKED] if found.grades else []
        self._stated = stated

    def _predictions(self, _: ScoredLedger, examination: Examination) -> None:
        assert self._stated
        self.report.ledgers[-1].predictions = results = review_predictions(
            self._stated, examination
        )
        self.report.claims += of_predictions(results)
        self.report.not_checked += ["when a run really happened"] * bool(results)

    def _requirements(self, scored: ScoredLedger, examination: Examination) -> None:
        requirements = [Requirement.parse(text) for text in self.plan.spec.require]
        runs = [run for run in scored.runs if run.counts]
        results, examination.problems = check_requirements(requirements, runs, None)
        examination.examined = len(results)
        self.report.claims += of_requirements(results)

    def _write_ups(self, _: ScoredLedger, examination: Examination) -> None:
        assert self._stated
        predictions = self.report.ledgers[-1].predictions
        self.digests |= check_write_ups(
            self.plan.write_ups,
            self._stated,
            predictions,
            examination,
            self.report.claims,
            listed=self.plan.listed,
            fix=self.options.fix,
            strict=self.options.demanding,
        )
        if self.plan.write_ups:
            self.report.not_checked.append(
                "pictures, the words around a bound figure"
                + ", and unbound figures outside strict sections" * (not self.options.demanding)
            )

    def _attestations(self, scored: ScoredLedger, examination: Examination) -> None:
        pages = {self.digests[name] for name in self.plan.write_ups if name in self.digests}
        self.report.ledgers[-1].attestations = check_attestations(
            scored, self.options.auditors, pages, examination
        )

    def _docs(self, project: Path) -> None:
        from ledger._doccheck.examine import examine_docs

        parts: list[Examination] = []
        coverage = DocsCoverage(shown(project))
        examine = partial(
            examine_docs,
            project,
            self.plan.spec.docs or DocsSettings(),
            execute=self.options.execute,
            update_baseline=self.options.update_baseline,
            coverage=coverage,
        )
        whole = attempt("docs", self.plan.spec.timeout, lambda _: parts.extend(examine()))
        self.report.docs.append(coverage)
        for part in parts:
            part.problems = [
                msgspec.structs.replace(
                    problem, file=problem.file and shown(project / problem.file)
                )
                for problem in part.problems
            ]
            self._conclude(part)
        required = bool(self.plan.file) or "docs" in self.plan.spec.required
        if whole.problems or (
            required and not any(part.examined or part.problems for part in parts)
        ):
            self._conclude(whole, required=required)
        self.report.not_checked.append("what the docs say in other ways, and web links")
