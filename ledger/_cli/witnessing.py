"""`ledger cosign`, `timestamp`, `prove`, `check-proof` and `spot-check`."""

from typing import Any

import click

import ledger as library
from ledger._cli import options
from ledger._cli.grades import target_options
from ledger._cli.ledger_first import ledger_and_runs
from ledger._cli.output import finish, json_option, with_progress
from ledger._cli.passphrases import passphrase_prompt
from ledger._cli.running import model_options
from ledger._report.problems import problem_lines
from ledger._report.replay import replay_lines
from ledger._report.sharing import cosign_lines, proof_lines, spot_check_lines
from ledger._report.text import wrap
from ledger._report.with_findings import with_findings
from ledger._util.words import count

_PROVEN = "these records are sealed by the key, and the verdict follows from the reply"


@click.command("cosign")
@options.ledger_argument
@click.option("--as", "name", required=True, metavar="NAME", help="Your key; see `ledger key new`.")
@click.option(
    "--output", "-o", required=True, metavar="FILE", help="For the owner's `ledger file`."
)
@options.key_option
@options.ledger_jobs_and_json
def cosign_command(**given: Any) -> None:
    """Cosign someone's checkpoint, if it extends the last one that you cosigned.

    \b
    Example: ledger cosign evals.zip --key publisher.vkey --as my-name -o cosigned.txt
    """
    report = with_progress(library.cosign, passphrase=passphrase_prompt(), **given)
    finish(report, lambda: with_findings(report, cosign_lines(report), "cosigned"))


@click.command("timestamp")
@click.argument("url")
@options.timestamp_root_option
@options.ledger_and_json
def timestamp_command(**given: Any) -> None:
    """Get an RFC 3161 timestamp for the checkpoint from the authority at URL."""
    report = library.timestamp(**given)
    who = report.authority or "The authority"
    said = wrap(f"{who} dates the first {count(report.records, 'record')} at {report.time}.")
    finish(report, lambda: [*said, *problem_lines(report.problems)])


@click.command("prove")
@click.argument("target")
@target_options
@click.option("--output", "-o", required=True, metavar="FILE", help="For `ledger check-proof`.")
@options.key_option
@options.ledger_and_json
def prove_command(**given: Any) -> None:
    """Write one attempt with its inclusion proofs. TARGET is a response's number, or a run.

    \b
    Example: ledger prove my-model --item q7 -o q7.json
    """
    report = library.prove(**given)
    lines = [*wrap(f"Wrote {given['output']}, with {count(len(report.records), 'proof')}."), ""]
    finish(report, lambda: with_findings(report, lines, _PROVEN))


@click.command("check-proof")
@click.argument("file")
@options.key_option
@json_option
def check_proof_command(**given: Any) -> None:
    """Check what `ledger prove` wrote, with the public key alone, and show the attempt."""
    report = library.check_proof(**given)
    finish(report, lambda: with_findings(report, proof_lines(report), _PROVEN))


@click.command("spot-check")
@ledger_and_runs("Draw only from this")
@click.option(
    "--nonce",
    required=True,
    metavar="TEXT",
    help="Words of your own, chosen after you got the ledger.",
)
@click.option(
    "--size", "-n", type=int, default=30, metavar="N", help="Of the sample. [default: 30]"
)
@click.option(
    "--sheet", "--output", "-o", metavar="FILE", help="Write the sample as a CSV sheet to grade."
)
@click.option("--grades", metavar="FILE", help="Read that sheet back, and correct the score by it.")
@model_options("Ask this model again, and compare the verdicts.")
@click.option(
    "--weights",
    metavar="NAME",
    help="Replay the replies under these open weights: a folder, or a name on the hub.",
)
@click.option("--save", metavar="FILE", help="Keep the replay's result, for `replicate --replay`.")
@options.key_option
@options.ledger_jobs_and_json
def spot_check_command(**given: Any) -> None:
    """Draw a reproducible sample of replies, to measure the grader or test the model.

    \b
    Example: ledger spot-check evals.zip --key publisher.vkey --nonce "my words" --sheet sample.csv
    """
    report = with_progress(library.spot_check, **given)
    if replay := report.replay:
        fit = "the sample fits these weights"
        finish(report, lambda: with_findings(report, replay_lines(replay), fit))
    lines = spot_check_lines(report, blind=given["sheet"] is not None)
    if given["sheet"] and lines:
        lines[-1:] = [*wrap(f"Grade {given['sheet']}, then give it to --grades."), ""]
    success = "compared" if report.agreement else "drawn, and not yet compared with anything"
    finish(report, lambda: with_findings(report, lines, success))
