"""A report's first words: the result, and the main reason to doubt it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ledger._analysis.differences import lower_is_better
from ledger._analysis.runs import Estimate
from ledger._analysis.words import RATE_NAMES
from ledger._model.problems import Problem
from ledger._report.amounts import amount
from ledger._report.page.boards import Board, BoardRow, has_rates
from ledger._report.page.local_paths import model_names
from ledger._report.page.risk import over_claims
from ledger._report.problems import in_order
from ledger._scoring.scored_run import ScoredRun
from ledger._util.words import count


class Quoted(NamedTuple):
    """A rate in a sentence, which each form of the report ties to its records."""

    run: ScoredRun
    metric: str
    rate: Estimate
    slice: str | None = None


class Named(NamedTuple):
    """Text from the records, which must not run into the words around it."""

    text: str


Piece = str | Quoted | Named


def result_of(boards: Sequence[Board], runs: Sequence[ScoredRun], tolerance: float) -> list[Piece]:
    """Of the largest group of runs. The worst over-claiming is sought in all of them."""
    models = model_names(run.model for run in runs)
    counting = [run for run in runs if run.counts]
    whole = (own for own in boards if own.ranked and not own.is_a_part)
    board = max(whole, key=lambda own: len(own.rows), default=None)
    if board and len(board.rows) > 1:
        pieces, told = list(_of_several(board)), len(board.rows)
    elif board and has_rates(board.rows[0].run):
        pieces, told = list(_of_one(board)), 1
    elif own_scores := next(
        filter(None, (_of_a_harness(run, models[run.model]) for run in counting)), None
    ):
        pieces, told = own_scores, 1
    else:
        return ["No score could be worked out."]
    pieces += _worst_slice(boards, tolerance)
    if len(counting) > told:
        pieces.append(f" This report also has {count(len(counting) - told, 'other run')}.")
    firsts = (run.summary for run in runs if not run.summary.corrects)
    if gone := sum(bool(own.withdrawn or own.state == "abandoned") for own in firsts):
        pieces.append(f" The result leaves out {count(gone, 'withdrawn or abandoned run')}.")
    return pieces


def main_finding(problems: Sequence[Problem]) -> tuple[str, Problem | None]:
    """What to call it, and the finding. An accepted doubt still qualifies the result."""
    for problem in in_order(problems):
        if problem.severity != "warning":
            return "Failed" if problem.severity == "error" else "Not confirmed", problem
        if problem.doubt and not problem.doubt.superseded_by:
            return "Main doubt" + ", which the author accepts" * (not problem.doubt.stands), problem
    return "No doubt was raised about the scores.", None


def _quoted(row: BoardRow, metric: str) -> Quoted:
    return Quoted(row.run, metric, row.rates[metric])


def _caveats(row: BoardRow) -> list[Piece]:
    return [" (", Named("; ".join(row.caveats)), ")"] if row.caveats else []


def _on(board: Board) -> list[Piece]:
    others = len(board.tasks) - 1
    return [
        "On ",
        Named(board.tasks[0]),
        f" and {count(others, 'other task')}, " if others else ", ",
    ]


def _of_one(board: Board) -> Iterator[Piece]:
    row = board.rows[0]
    yield from (*_on(board), Named(row.label), *_caveats(row), " has ")
    for at, metric in enumerate(board.ranked):
        yield from (" and " * at + f"a {RATE_NAMES[metric]} of ", _quoted(row, metric))
    yield "."


def _of_several(board: Board) -> Iterator[Piece]:
    yield from _on(board)
    ordered = {
        metric: sorted(
            (row for row in board.rows if row.rates[metric].n),
            key=lambda row: row.rates[metric].value or 0,
            reverse=not lower_is_better(metric),
        )
        for metric in board.ranked
    }
    if board.unlike:
        yield f"the {len(board.rows):,} runs are not like with like, so none is called best: "
    last, close = None, []
    for at, (metric, rows) in enumerate(ordered.items()):
        name, best = RATE_NAMES[metric], rows[0].rates[metric]
        equal = sum(row.rates[metric].value == best.value for row in rows[1:])
        who: list[Piece] = [Named(rows[0].label), *_caveats(rows[0])]
        if len(rows) == 1:
            yield from ("; " * at + "only ", *who, f" has a measured {name}, ")
        elif board.unlike:
            yield from ("; " * at + f"{name} goes from ", _quoted(rows[-1], metric), " to ")
        else:
            if rows[0] is last and not equal:
                yield ", and"
            else:
                yield from (
                    "; " * at,
                    *who,
                    f" and {count(equal, 'other')} share" if equal else " has",
                )
            most = "low" if lower_is_better(metric) else "high"
            yield f" the {most}{'est' if rows[2:] or equal else 'er'} {name}"
            yield f" of {len(rows):,} runs" * (not at or len(rows) < len(board.rows)) + ", "
            last = None if equal else rows[0]
            close += [name] * any(best.overlaps(row.rates[metric]) for row in rows[1 + equal :])
        yield _quoted(rows[0], metric)
    yield "."
    if close:
        yield f" The intervals overlap, so the lead in {' and in '.join(close)} may be chance."


def _of_a_harness(run: ScoredRun, model: str) -> list[Piece]:
    valued = [score for score in run.scores if score.value is not None]
    if not valued:
        return []
    score = next((score for score in valued if score.slice is None), valued[0])
    doubt = {"match": "", "unreported": "", "mismatch": ", which is not what was reported"}
    pieces: list[Piece] = ["On ", Named(run.summary.task), ", ", Named(model)]
    pieces += f" gets {amount(score.value)} for ", Named(score.metric)
    if score.slice:
        pieces += " in ", Named(score.slice)
    return [*pieces, doubt.get(score.status, ", which is not confirmed") + "."]


def _worst_slice(boards: Sequence[Board], tolerance: float) -> list[Piece]:
    """The surest over-claiming that a run's whole rate would hide."""
    metric = "false_confidence_rate"
    found = [
        (rates[metric], name, row)
        for board in boards
        for row in board.rows
        for name, rates in (row.slices | row.other_slices).items()
        if over_claims(rates, tolerance)
        and (rates[metric].low or 0) > (row.rates[metric].value or 0)
    ]
    if not found:
        return []
    rate, name, row = max(found, key=lambda own: own[0].low or 0)
    tag, _, value = name.partition("=")
    pieces: list[Piece] = [" False confidence reaches ", Quoted(row.run, metric, rate, name)]
    pieces += " for ", Named(row.label), " where ", Named(tag), " is ", Named(value)
    if len(boards) > 1:
        pieces += ", on ", Named(row.run.summary.task)
    return [*pieces, "."]
