"""A report's tables as Markdown that `ledger audit` holds to the ledger."""

import re
from collections.abc import Iterator, Sequence

from ledger._analysis.words import RATE_NAMES, percent
from ledger._model.problems import Problem
from ledger._model.scores import Score
from ledger._report.choices import choice_text
from ledger._report.numbers import bounds_note, rate_cell
from ledger._report.page.boards import Board, BoardRow, Rates, has_rates, slice_name
from ledger._report.page.doubts import doubts_by_run, without_text
from ledger._report.page.local_paths import model_names, without_folders
from ledger._report.page.opening import Named, Piece, main_finding, result_of
from ledger._report.partly_derived import basis_cell
from ledger._report.text import label_of, safe
from ledger._scoring.scored_run import ScoredRun

MARK = "[//]: # (Made by ledger report, which may replace a file that starts with this line.)"
_ACTIVE = re.compile(r"[!-,/:-@\[-`{-~]|(?<=www)\.", re.IGNORECASE)
# What can stand between quotes in a comment in a table.
_NAMEABLE = re.compile(r"(?:(?!--)[\w .,:/()@+=-])+")


def _text(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", safe(text))


def _prose(text: str) -> str:
    return _text(without_folders(" ".join(text.split())))


def markdown_of(
    boards: Sequence[Board],
    runs: Sequence[ScoredRun],
    problems: Sequence[Problem],
    tolerance: float,
    *,
    signed: bool,
) -> str:
    doubts, models = doubts_by_run(problems), model_names(run.model for run in runs)
    result = "".join(_piece(piece, signed=signed) for piece in result_of(boards, runs, tolerance))
    lines = [MARK, "", f"{result} {_main_finding(problems)}", ""]
    lines += [] if signed else ["These figures are from an unsigned log.", ""]
    for board in boards:
        more = f", and {len(board.tasks) - 5:,} more" * (len(board.tasks) > 5)
        more += ", on a part of its items" * board.is_a_part
        lines += [f"## {_text(', '.join(board.tasks[:5]))}{more}", ""]
        lines += [f"**Not like with like.** {_prose(board.unlike)}", ""] if board.unlike else []
        lines += _rates_table(board, [(row, None, row.rates) for row in board.rows], signed=signed)
        parts = [(row, name, row.slices[name]) for row in board.rows for name in row.listed]
        if len(parts) < sum(len(row.slices) for row in board.rows):
            lines += ["The slices are too many to list, so these are each run's weakest.", ""]
        lines += _rates_table(board, parts, signed=signed) if parts else []
        for row in board.rows:
            if notes := [
                *map(_text, row.caveats),
                *_left_out(row, bound=signed and _is_plain(row.run.model)),
            ]:
                lines += [f"Run {row.run.label}: {_text('; ').join(notes)}.", ""]
            lines += _choice_lines(row.run) + _doubt_lines(doubts.get(row.run.label, []))
    for run in runs:
        if run.counts and not has_rates(run):
            lines += [f"## {_text(models[run.model])} on {_text(run.summary.task)}", ""]
            whole = (score for score in run.scores if score.slice is None)
            cells = [_score_cells(score, signed=signed) for score in whole]
            lines += _table(["Scorer", "Metric", "Value", "From", "Status"], cells)
            lines += _choice_lines(run) + _doubt_lines(doubts.get(run.label, []))
        elif run.summary.withdrawn:
            lines += [f"## Withdrawn: {_text(models[run.model])} on {_text(run.summary.task)}", ""]
            lines += [f"Run {run.label} was withdrawn: {_prose(run.summary.withdrawn)}", ""]
            measured = (own for own in run.scores if own.slice is None and own.value is not None)
            cells = [_score_cells(score, signed=signed) for score in measured]
            lines += _table(["Scorer", "Metric", "Value", "From", "Status"], cells)
        elif run.summary.state == "abandoned":
            reason = _prose(run.summary.reason or "")
            lines += [f"Run {run.label} ({_text(models[run.model])}) was abandoned: {reason}", ""]
    return "\n".join(lines)


def _piece(piece: Piece, *, signed: bool) -> str:
    if isinstance(piece, str | Named):
        return piece if isinstance(piece, str) else _text(piece.text)
    named = f"{piece.metric} run={piece.run.label}" + f' slice="{piece.slice}"' * bool(piece.slice)
    bound = signed and _is_plain(piece.run.model) and _NAMEABLE.fullmatch(piece.slice or "all")
    binding = f"<!-- ledger: figure {named} -->" if bound else ""
    return f"{percent(piece.rate.value or 0)}%{binding}"


def _main_finding(problems: Sequence[Problem]) -> str:
    title, problem = main_finding(problems)
    if not problem:
        return title
    return f"**{title}:** `{problem.code}`" + f", about run {problem.run}" * bool(problem.run) + "."


def _choice_lines(run: ScoredRun) -> list[str]:
    said = (f"Run {run.label}. {_prose(choice_text(choice))}" for choice in run.choices)
    return [line for text in said for line in (text, "")]


def _is_plain(name: str) -> bool:
    return bool(name) and name == " ".join(safe(name).split())


def _left_out(row: BoardRow, *, bound: bool) -> Iterator[str]:
    for name, rate in row.rates.items():
        if note := bounds_note(rate):
            number, _, rest = note.partition(" ")
            binding = f"<!-- ledger: figure {name}.left_out run={row.run.label} -->" * bound
            yield f"{_text(f'{RATE_NAMES[name]}: ')}{number}{binding} {_text(rest)}"


def _doubt_lines(problems: Sequence[Problem]) -> list[str]:
    """This report holds no text of an item, and so no doubt's message or examples."""
    lines = []
    for problem in problems:
        assert problem.doubt
        size, reason = without_text(problem.doubt), problem.doubt.accepted
        line = f"**{label_of(problem).capitalize()}** about run {problem.run}: `{problem.code}`"
        line += f" ({_text(size)})." if size else "."
        lines += [line + (f" Reason: {_prose(reason)}" if reason else ""), ""]
    return lines


def _table(header: list[str], rows: list[list[str]]) -> list[str]:
    titles, *body = (f"| {' | '.join(cells)} |" for cells in [header, *rows])
    return [titles, "|---" * len(header) + "|", *body, ""]


def _rates_table(
    board: Board, parts: Sequence[tuple[BoardRow, str | None, Rates]], *, signed: bool
) -> list[str]:
    sliced, metrics = parts[0][1] is not None, board.measured or list(RATE_NAMES)
    # A path is not shown whole, so it cannot bind a row. The run's number does that alone.
    named = all(row.name.startswith(row.run.model) for row in board.rows)
    header = [
        "Run",
        *["Model"] * named,
        *["Slice"] * sliced,
        *(RATE_NAMES[name].capitalize() for name in metrics),
    ]
    rows = []
    for row, part, rates in parts:
        labels = [row.run.label, *[_text(row.run.model)] * named, *[_text(part or "")] * sliced]
        rows.append([*labels, *(rate_cell(rates[name]) for name in metrics)])
    # A name that must be escaped is no longer the ledger's, so its table cannot be bound by it.
    names = [text for row, part, _ in parts for text in (row.run.model, slice_name(part))]
    if all(map(_is_plain, names)):
        binding = "<!-- ledger: table -->"
    else:
        binding = "This table is not bound, since a name in it had to be escaped."
    key = "; ".join(f"run {row.run.label} is {_text(row.name)}" for row in board.rows)
    after = [] if named or sliced else [f"Here {key}.", ""]
    return ([binding, ""] if signed else []) + _table(header, rows) + after


def _score_cells(score: Score, *, signed: bool) -> list[str]:
    value = "not measured" if score.value is None else f"{score.value:.4f}"
    if signed and score.value is not None and _NAMEABLE.fullmatch(score.metric + score.scorer):
        named = f'metric="{score.metric}" scorer="{score.scorer}" run={score.run}'
        value += f"<!-- ledger: figure {named} -->"
    return [_text(score.scorer), _text(score.metric), value, basis_cell(score), score.status]
