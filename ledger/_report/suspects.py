"""Suspect keys as text: only the strong ones, since the rest may well be chance."""

from ledger._analysis.score_report import ScoreReport, Suspect, SuspectOrder
from ledger._report.tables import shorten, table
from ledger._report.text import wrap
from ledger._util.words import count

_SHOWN = 5
_SWAPS = 3
_NEXT = (
    "Models also share mistakes, so read each item first. In a ledger, `ledger rescore` then "
    "takes --leave-out ITEM and --rekey ITEM=KEY."
)


def suspect_lines(report: ScoreReport) -> list[str]:
    lines = []
    for order in report.suspect_orders:
        strong = [found for found in report.suspects if found.strong and found.run in order.runs]
        if strong:
            lines += wrap(
                f"Suspect keys in {order.task}: on {len(strong):,} of "
                f"{count(order.items, 'item')}, models agree on another answer"
            )
            header = ["item", "key", "preferred", "models for it"]
            lines += table([header, *map(_row, strong[:_SHOWN])]) + wrap(_fate(order), "  ")
    return [*lines, *wrap(_NEXT, "  "), ""] if lines else []


def _row(found: Suspect) -> list[str]:
    answers = (shorten(text or "(a long text)", 24) for text in (found.key, found.preferred))
    return [shorten(found.item, 30), *answers, f"{found.for_preferred:.4g} of {found.models:,}"]


def _fate(order: SuspectOrder) -> str:
    without = f"Without the {count(order.suspects, 'suspect')} in --json, the order of the models"
    if order.survives is None:
        return f"{without} is not known: no other item has a verdict for every model."
    if order.survives:
        return f"{without} survives."
    swaps = [
        f"{lower} passes {higher}, from "
        f"{100 * (order.before[higher] - order.before[lower]):.2g} points behind"
        for higher, lower in order.swaps[:_SWAPS]
    ]
    more = len(order.swaps) - _SWAPS
    return f"{without} changes: {'; '.join(swaps)}{f'; and {more:,} more' * (more > 0)}."
