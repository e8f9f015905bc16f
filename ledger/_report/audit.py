"""An audit, its predictions and a narration as text."""

from collections.abc import Iterable
from itertools import groupby, islice

from ledger._audit.attestations import AttestationResult
from ledger._audit.audit import AuditReport, LedgerAudit
from ledger._audit.checks import Check
from ledger._audit.narrate import NarrationReport
from ledger._audit.predictions.review import PredictionResult
from ledger._doccheck.coverage import DocsCoverage
from ledger._model.problems import Problem
from ledger._report.grades import origins_line
from ledger._report.problems import problem_lines
from ledger._report.replay import replay_text
from ledger._report.tables import aligned, shorten
from ledger._report.text import (
    SCREEN_LINES,
    bullets,
    closing_lines,
    opening_lines,
    safe,
    spaced,
    wrap,
)
from ledger._report.verification import summary_lines
from ledger._util.words import count

_STATUS = {
    "passed": "ok",
    "failed": "FAILED",
    "not-checked": "NOT CHECKED",
    "empty": "nothing to examine",
}


def audit_lines(report: AuditReport, *, verbose: bool = False) -> list[str]:
    things = count(sum(check.examined for check in report.checks), "thing")
    success = f"{things} examined, and no check failed"
    head, foot = opening_lines(report, success), closing_lines(report, success, verbose=verbose)
    foot = [*_coverage_lines(report, every=verbose), *foot]
    body = audit_body(report, with_heads=True, every=verbose)
    if not verbose and len(body) > (room := SCREEN_LINES - len(head) - len(foot)):
        from ledger._report.audit_summary import audit_summary

        body = audit_summary(report, room)
    return [*head, *body, *foot]


def _coverage_lines(report: AuditReport, *, every: bool) -> list[str]:
    lines: list[str] = []
    for docs in report.docs:
        text = (
            f"Read {count(docs.pages_read, 'page')} and {count(docs.docstrings_read, 'docstring')}."
        )
        groups = {"Undecided, as history, plans or notes": docs.pages_of_other_times}
        for page in docs.pages_not_read:
            groups.setdefault(f"Not read, {page.reason}", []).append(page.file)
        groups["Folders not entered"] = docs.folders_not_entered
        for title, names in groups.items():
            if names and (every or len(names) == 1):
                text += f" {title}: {', '.join(names) if every else shorten(names[0], 50)}."
            elif names:
                text += f" {title}: {len(names):,}, such as {shorten(names[0], 40)}."
        text += "" if docs.pages_not_read else " No page was left unread."
        if docs.accepted_by_baseline:
            text += f" The baseline accepts {count(docs.accepted_by_baseline, 'finding')}."
        lines += wrap(f"{text} {_history(docs)}", "", "    ")
    return lines


def _history(docs: DocsCoverage) -> str:
    read = f"Read {count(docs.commits_read, 'commit')}" if docs.commits_read else "Read no history"
    if not docs.history_not_read:
        return f"{read}."
    return f"{read}, as {docs.history_not_read}, so more renamings may be missed."


def audit_body(report: AuditReport, *, with_heads: bool, every: bool = False) -> list[str]:
    lines: list[str] = []
    # Problems are listed in the order of their checks.
    remaining = iter(report.problems)
    for name, group in groupby(report.checks, lambda check: check.audit):
        checks, own = list(group), [audit for audit in report.ledgers if audit.audit == name]
        head = wrap(name, f"{'Audit':<11}") if name else []
        head += [line for audit in own if with_heads for line in summary_lines(audit.verification)]
        found = list(islice(remaining, sum(sum(check.codes.values()) for check in checks)))
        doubted = {problem.code for problem in found if problem.doubt and problem.doubt.stands}
        rows = [
            ("Check", "Examined", "Undecided", "Result"),
            *(check_row(check, doubted) for check in checks),
        ]
        lines += [*spaced(head), *aligned(rows, "  "), ""]
        lines += [line for audit in own for line in _ledger_lines(audit)]
        lines += _findings(found, every=every)
    return [*lines, *_findings(remaining, every=every)]


def _findings(problems: Iterable[Problem], *, every: bool) -> list[str]:
    return spaced(problem_lines(problems, name_runs=True, files_first=True, every=every))


def check_row(check: Check, doubted: set[str]) -> tuple[str, ...]:
    undecided = f"{check.undecided:,}" if check.undecided else ""
    result = _STATUS[check.status]
    if check.status == "passed" and (
        doubted if check.name == "doubts" else doubted & {*check.codes}
    ):
        result = "ok, but DOUBTED"
    return shorten(check.name, 50), f"{check.examined:,}", undecided, result


def _ledger_lines(audit: LedgerAudit) -> list[str]:
    lines = [*origins_line(audit.origins), ""] if any(audit.origins.values()) else []
    for prediction in audit.predictions:
        lines += [*prediction_lines(prediction), ""]
    for attestation in audit.attestations:
        lines += [*attestation_lines(attestation), ""]
    if audit.record is not None:
        lines += [f"The result is signed in record {audit.record}.", ""]
    return lines


def attestation_lines(attestation: AttestationResult) -> list[str]:
    place = "" if attestation.record is None else f" {attestation.record}"
    # Holding an auditor's key shows who signed, and not that they are anyone but the publisher.
    standing = "a key you hold" if attestation.independent else "NOT KNOWN AS INDEPENDENT"
    result, answers = attestation.result.replace("-", " "), attestation.answers
    said = f"{attestation.auditor} ({standing}) says: {result}, at {attestation.time}"
    details = f"{count(attestation.records or 0, 'record')}; "
    details += f"{count(answers.from_responses, 'score')} from responses, "
    details += f"{answers.from_grades:,} from grades"
    if answers.withheld_bodies:
        details += f"; the auditor did not see {count(answers.withheld_bodies, 'withheld record')}"
    details += "; with --strict" if answers.strict else "; without --strict"
    details += "; grades were taken on trust" * answers.accepted_grades
    for kind, codes in {"doubt": answers.doubts, "accepted doubt": answers.accepted_doubts}.items():
        if codes:
            details += f"; {count(sum(codes.values()), kind)}: {', '.join(list(codes)[:8])}"
    replays = (f"replay {replay_text(replay)}" for replay in answers.replays)
    return wrap(said, f"Attestation{place}: ", "    ") + bullets([details, *replays])


def outside_times(prediction: PredictionResult) -> list[str]:
    if not (first := prediction.existed_by):
        return ["No outside time bounds it"]
    times = [f"It existed by {first.time}, says {first.name}"]
    if last := prediction.seen_before_its_runs:
        times.append(f"Its runs were not yet in the ledger that {last.name} saw at {last.time}")
    return [*times, "That cannot show when a run really happened"]


def prediction_lines(prediction: PredictionResult) -> list[str]:
    late = ", RECORDED AFTER ITS DATA" if prediction.late else ""
    late += "".join(f", {caveat.upper()}" for caveat in prediction.caveats)
    title = f"Prediction {prediction.record}, {prediction.status.upper()}{late}: "
    scope = f", on {prediction.task}" if prediction.task else ""
    scope += f", slice {prediction.slice}" if prediction.slice else ""
    details = [
        f"Hit if {prediction.condition}{scope}"
        if prediction.condition
        else "Decided by a stated grade",
        *(f"Group {name}: {', '.join(models)}" for name, models in prediction.groups.items()),
        *prediction.evidence[:20],
        f"Time claimed by the author: {prediction.claimed_time}",
        *outside_times(prediction),
    ]
    return wrap(title + prediction.claim, "", "    ") + bullets(details)


def narration_lines(report: NarrationReport) -> list[str]:
    if report.sentence is None:
        return []
    boxes = [line for at, box in enumerate(report.boxes, 1) for line in wrap(box, f"  [{at}] ")]
    lines = ["Facts", *boxes, ""]
    if report.written_by == "code" and report.draft is not None:
        lines += wrap(shorten(report.draft, 600), "Refused draft: ", "    ")
        lines += [*bullets(report.reasons[:10]), ""]
    author = "the model, and checked by code" if report.written_by == "model" else "code"
    signed = "" if report.record is None else f", in record {report.record}"
    return [*lines, safe(f"Written by {author}{signed}:"), *wrap(report.sentence, "  "), ""]
