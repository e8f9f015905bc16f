"""The state of a run or of its judging, and the check of a suite, as text."""

from ledger._analysis.rescore import RescoreReport
from ledger._recording.status import RunReport
from ledger._recording.suite_check import SuiteReport
from ledger._report.amounts import amount
from ledger._report.comparison import rescore_lines
from ledger._report.problems import problem_lines
from ledger._report.scores import scores_text
from ledger._report.tables import shorten, table
from ledger._report.text import wrap
from ledger._report.with_findings import with_findings
from ledger._util.words import count


def run_lines(report: RunReport) -> list[str]:
    if report.estimated_input_tokens is not None:
        return [*_dry_run_lines(report, report.planned), *problem_lines(report.problems)]
    sent = f"Sent {count(report.sent, 'call')}" if report.sent else "Nothing was sent"
    if report.sent and report.batch and report.sent >= report.in_batch:
        some = f", {report.in_batch:,} of them" if report.sent > report.in_batch else ""
        sent += f"{some} as batch {report.batch}"
    if not report.sent and report.state == "finished":
        sent += "; another --label would run it again"
    state = f"{report.answered:,} of {count(report.planned, 'attempt')} answered"
    heading = wrap(f"Run {report.run} is {report.state}: {state}. {sent}.")
    return (
        scores_text(report, heading) if report.runs else [*heading, *problem_lines(report.problems)]
    )


def judged_lines(report: RescoreReport) -> list[str]:
    """How far any judge has got, and then what rescoring changes."""
    if report.estimated_input_tokens is not None:
        return [*_dry_run_lines(report, sum(judged.replies for judged in report.judged)), ""]
    lines = []
    for judged in report.judged:
        lines += wrap(
            f"Run {judged.run}: the judge {judged.judge} has answered on {judged.answered:,} of "
            f"{count(judged.replies, 'reply', 'replies')}."
        )
    if report.judged:
        lines += [f"Sent {count(report.sent, 'call')}." if report.sent else "Nothing was sent.", ""]
    return lines + rescore_lines(report)


def _dry_run_lines(report: RunReport | RescoreReport, planned: int) -> list[str]:
    most = report.most_output_tokens
    rows = [
        ["calls", f"{report.unsent:,} of {planned:,} planned"],
        ["input tokens", f"about {report.estimated_input_tokens:,}"],
        ["output tokens", "unknown without max_tokens" if most is None else f"at most {most:,}"],
        [
            "cost",
            "unknown; it needs --prices and max_tokens"
            if report.estimated_cost is None
            else f"up to about {amount(report.estimated_cost)}",
        ],
    ]
    return ["Dry run: nothing was sent.", *table(rows)]


def suite_lines(report: SuiteReport) -> list[str]:
    rows = [
        [shorten(shape or "(none)", 40), f"{n:,}", f"{report.unanswerable[shape]:,}"]
        for shape, n in report.items.items()
    ]
    title = wrap(f"{report.name}, SHA-256 {report.sha256}")
    lines = [*title, *table([["shape", "items", "unanswerable"], *rows]), ""]
    return with_findings(report, lines, "no repeated id, leaked answer or contradiction was found")
