"""`ledger results`, `compare`, `failures`, `resources` and `calibration`."""

from typing import Any

import click

import ledger as library
from ledger._analysis.failures import CATEGORIES
from ledger._cli import options
from ledger._cli.naming import runs_argument
from ledger._cli.questions import ask, question_options, show
from ledger._report.analyses import calibration_lines, failure_lines, resource_lines
from ledger._report.leaderboard import leaderboard_text
from ledger._report.many_pairs import comparison_text

_by_option = click.option("--by", metavar="TAG", help="Also give each slice of this tag.")


@click.command("results")
@runs_argument
@_by_option
@options.verbose_option
@question_options
def results_command(*, verbose: bool, **given: Any) -> None:
    """The leaderboard: each run's rates, which differences are real, and the doubts.

    Runs are ranked together only if they have the same items, keys, tags, rules and task.

    \b
    Example: ledger results --by shape
    """
    show(library.Results.leaderboard, lambda own: leaderboard_text(own, verbose=verbose), **given)


@click.command("compare")
@runs_argument
@_by_option
@options.verbose_option
@question_options
def compare_command(*, verbose: bool, **given: Any) -> None:
    """Compare runs item by item, and give the agreement of each model's repeats.

    With no RUN, all comparable runs are compared; among over 50, each only with the best.

    \b
    Example: ledger compare small-model large-model
    """
    show(library.Results.compare, lambda own: comparison_text(own, verbose=verbose), **given)


@click.command("failures")
@runs_argument
@click.option(
    "--category",
    "categories",
    multiple=True,
    type=click.Choice(CATEGORIES),
    metavar="NAME",
    help=f"One of: {', '.join(CATEGORIES)}.",
)
@click.option("--item", metavar="ID", help="Open this item's failures.")
@click.option(
    "--full", is_flag=True, help="Open each: prompt, response, expected answer and verdict."
)
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(0),
    default=20,
    metavar="N",
    help="How many to print. [default: 20]",
)
@question_options
def failures_command(*, full: bool, limit: int, **given: Any) -> None:
    """List every unsuccessful attempt under one category.

    \b
    Example: ledger failures my-model --category bluffed --full
    """
    full = full or given["item"] is not None
    ask(library.Results.failures, lambda report: failure_lines(report, limit, full=full), **given)


@click.command("resources")
@runs_argument
@click.option(
    "--prices", metavar="FILE", help="TOML prices by model, for calls without a recorded cost."
)
@question_options
def resources_command(**given: Any) -> None:
    """Tokens, cost, time and the score-against-cost frontier. What is unknown stays unknown."""
    ask(library.Results.resources, resource_lines, **given)


@click.command("calibration")
@runs_argument
@click.option(
    "--bins", type=int, default=10, metavar="N", help="Equal bins of confidence. [default: 10]"
)
@_by_option
@question_options
def calibration_command(**given: Any) -> None:
    """How well stated confidence, token probabilities and a judge tell right from wrong."""
    ask(library.Results.calibration, calibration_lines, **given)
