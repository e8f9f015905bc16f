"""Many logs on one screen: the answer, a line for each log, and each kind of finding once."""

from collections.abc import Sequence

from ledger._analysis.score_report import ScoreReport
from ledger._model.problems import DOUBTED
from ledger._report.findings import cut_lines, finding_lines, kinds_of
from ledger._report.log_rows import LogRow, folded, row_lines, rows_of, tally_of
from ledger._report.scores import scores_text, success_of
from ledger._report.text import SCREEN_LINES, label_of, spaced, wrap
from ledger._util.words import count

# However much was found, so many logs get their line.
_FEWEST_ROWS = 12
_AT_THE_FOOT = ("copied-log", "test-fixtures")


def folder_text(report: ScoreReport) -> list[str]:
    """A lone log is shown in full, unless that would overrun the screen."""
    if len(report.log_files) == 1:
        lines = scores_text(report)
        if len(lines) <= SCREEN_LINES:
            return lines
    return _summary(report)


def _summary(report: ScoreReport) -> list[str]:
    logs = rows_of(report, by_run=False)
    verdict, answer = _answer(report, logs)
    head, foot = spaced(wrap(f"{verdict}: {answer}")), _foot(report, verdict)
    # Less the table's heading, what its rows share, and the line after it.
    room = SCREEN_LINES - len(head) - len(foot) - 3
    runs = rows_of(report, by_run=True)
    noun, rows = ("run", runs) if len(runs) <= _FEWEST_ROWS or len(logs) == 1 else ("log", logs)
    noun = "log" if len(rows) == len(logs) else noun
    rows = folded(rows) if noun == "log" else rows
    lines, is_whole = _body(report, rows, noun, room)
    if not is_whole:
        # The findings name a file that was not read, and only its row has a log's score.
        lines, _ = _body(report, sorted(rows, key=lambda row: not row.runs), noun, room)
    return [*head, *lines, *foot]


def _body(report: ScoreReport, rows: list[LogRow], noun: str, room: int) -> tuple[list[str], bool]:
    """The table and the findings, and whether every row had room."""
    findings = kinds_of([own for own in report.problems if own.code not in _AT_THE_FOOT], rows)
    # A finding names a row by its number only if it is shown, and that many surely are.
    sure = len(rows) if len(rows) <= _FEWEST_ROWS else _FEWEST_ROWS - 1
    found = finding_lines(findings, rows[:sure], rows, noun, room - min(len(rows), _FEWEST_ROWS))
    room -= len(found)
    shown = rows if len(rows) <= room else rows[: max(sure, room - 1)]
    table = row_lines(shown, rest := rows[len(shown) :])
    if rest:
        more = count(sum(row.size for row in rest), f"more {noun}")
        table.append(f"... and {more}: {tally_of(rest)}.")
    return [*table, "", *found], not rest


def _copies(report: ScoreReport) -> list[str]:
    return [problem.file or "" for problem in report.problems if problem.code == "copied-log"]


def _answer(report: ScoreReport, logs: Sequence[LogRow]) -> tuple[str, str]:
    runs = f" with {count(len(report.runs), 'run')}" * (len(report.runs) > len(logs))
    if copies := _copies(report):
        runs += f" (and {count(len(copies), 'copy', 'copies')})"
    tally = f"{count(len(logs), 'log')}{runs}: {tally_of(logs)}."
    errors = {problem.code for problem in report.problems if problem.severity == "error"}
    if errors:
        return "FAILED", f"{'--strict allows no doubt. ' * (errors == {DOUBTED})}{tally}"
    if report.exit_code:
        return "NOT CONFIRMED", f"nothing failed, but not all could be checked. {tally}"
    if any(label_of(problem) == "DOUBT" for problem in report.problems):
        return "DOUBTED", f"the arithmetic holds, but read the doubts below. {tally}"
    return "OK", f"{count(len(logs), 'log')}{runs}; {success_of(report.scores)}."


def _foot(report: ScoreReport, verdict: str) -> list[str]:
    lines = asides_of(report)
    lines += wrap(f"Not checked: {'; '.join(report.not_checked)}.")
    ignored = [
        count(len(paths), noun)
        for noun, paths in (("file", report.ignored_files), ("folder", report.passed_over_folders))
        if paths
    ]
    if fixtures := [own.file or "" for own in report.problems if own.code == "test-fixtures"]:
        said = (
            f"Not read unless named, since they seem to be fixtures: logs in {', '.join(fixtures)}"
        )
        lines += cut_lines(said, "", 2)
    if copies := _copies(report):
        which = "; --verbose names each" if copies[1:] else f", {copies[0]}"
        said = f"Not counted twice: {count(len(copies), 'copy', 'copies')} of a log above{which}."
        lines += cut_lines(said, "", 2)
    if ignored:
        lines.append(f"Ignored as no logs: {' and '.join(ignored)}, which --json lists.")
    ranked = any(len(ranking.standings) > 1 for ranking in report.rankings)
    rest = "every score, finding and ranking" if ranked else "every score and finding"
    how = "add --verbose" + " or name one log" * (len(report.log_files) > 1)
    return [*lines, f"{verdict}. For {rest}, {how}."]


def asides_of(report: ScoreReport) -> list[str]:
    lines = []
    for text in dict.fromkeys(result.requirement for result in report.requirements):
        held = [result.holds for result in report.requirements if result.requirement == text]
        lines += wrap(f"Required {text}: holds in {sum(held):,} of {count(len(held), 'place')}.")
    if suspects := sum(suspect.strong for suspect in report.suspects):
        items = count(suspects, "item")
        lines.append(f"Suspect keys: on {items}, models share another answer, or a mistake.")
    return lines
