"""`ledger bundle`, `disclose`, `replicate`, `check-attestation` and `file`."""

from typing import Any

import click

import ledger as library
from ledger._cli import options, people
from ledger._cli.options import take
from ledger._cli.output import done, finish, json_option, with_progress
from ledger._cli.passphrases import owned, passphrase_prompt
from ledger._report.audit import attestation_lines
from ledger._report.problems import problem_lines
from ledger._report.replication import replication_lines
from ledger._report.sharing import bundle_lines
from ledger._report.text import safe
from ledger._report.vouched import vouched_lines
from ledger._report.with_findings import with_findings
from ledger._util.words import count


@click.command("bundle")
@options.ledger_argument
@click.option(
    "--output", "-o", required=True, metavar="FILE", help="The archive, such as evals.zip."
)
@click.option("--audit", "spec", metavar="SPEC", help="The audit file. [default: this ledger's]")
@click.option(
    "--write-up",
    "write_ups",
    multiple=True,
    metavar="FILE",
    help="A page to include. [default: those that `ledger audit` checks]",
)
@click.option(
    "--withhold-item",
    "items",
    multiple=True,
    metavar="ID",
    help="Leave out this item's text, in every run.",
)
@click.option(
    "--withhold-slice", "slices", multiple=True, metavar="TAG=VALUE", help="That of these items."
)
@click.option(
    "--withhold-run", "runs", multiple=True, metavar="RUN", help="That of the runs that this names."
)
@click.option(
    "--withhold-record",
    "records",
    multiple=True,
    type=int,
    metavar="N",
    help="That of this record's attempt, or of a note.",
)
@click.option("--reason", help="Why it is withheld. It is signed, and shown to every verifier.")
@click.option("--allow-leaks", is_flag=True, help="Go on even if withheld text stands elsewhere.")
@options.ledger_jobs_and_json
def bundle_command(reason: str | None, **given: Any) -> None:
    """Write one archive from which a stranger can replicate the audit.

    \b
    Example: ledger bundle -o evals.zip --withhold-item q7 --reason "a private item"
    """
    chosen = take(given, "items", "slices", "runs", "records")
    if reason or any(chosen.values()):
        given["withhold"] = library.Withhold(reason or "", **chosen)
    report = with_progress(library.bundle, passphrase=passphrase_prompt(), **given)
    finish(report, lambda: [*bundle_lines(report), *problem_lines(report.problems)])


@click.command("disclose")
@click.argument("bundle")
@click.option(
    "--output", "-o", required=True, metavar="FILE", help="For the auditor's --disclosed."
)
@click.option("--item", "items", multiple=True, metavar="ID", help="Only this item's.")
@options.ledger_and_json
def disclose_command(output: str, **given: Any) -> None:
    """Write the bodies that a bundle withholds, for one auditor. The file is plain text."""
    written = library.disclose(output=output, **given)
    done([safe(f"Wrote {count(written, 'record')} to {output}.")], records=written)


@click.command("replicate")
@click.argument("bundle")
@people.trust_options
@click.option(
    "--disclosed", multiple=True, metavar="FILE", help="Withheld bodies that you were given."
)
@options.accept_grades_option
@options.suite_option
@click.option(
    "--replay",
    "replays",
    multiple=True,
    metavar="FILE",
    help="Your own result from `spot-check --weights --save`, to count and sign with this one.",
)
@click.option(
    "--strict", is_flag=True, help="Fail on any doubt, accepted or not, and any unbound claim."
)
@click.option("--verbose", "-v", is_flag=True, help="Show every score, claim, check and finding.")
@click.option(
    "--attest-as", metavar="NAME", help="Sign the result with this key; see `ledger key new`."
)
@click.option("--output", "-o", metavar="FILE", help="Where the signed result goes.")
@options.jobs_option
@json_option
def replicate_command(*, verbose: bool, **given: Any) -> None:
    """Verify, recompute and audit a bundle, offline and executing nothing from it.

    \b
    Example: ledger replicate evals.zip --key publisher.vkey
    """
    report = with_progress(library.replicate, passphrase=passphrase_prompt(), **given)
    finish(report, lambda: replication_lines(report, verbose=verbose))


@click.command("check-attestation")
@click.argument("file")
@click.argument("bundle")
@people.auditor_key_option
@json_option
def check_attestation_command(**given: Any) -> None:
    """Check that an auditor whom you know replicated this very bundle."""
    report = library.check_attestation(**given)
    lines = [*attestation_lines(report.attestation), ""] if report.attestation else []
    if report.attestation and report.attestation.vouched:
        lines += [*vouched_lines(report.attestation.vouched), ""]
    success = "an auditor whose key you hold attests that this bundle replicates"
    finish(report, lambda: with_findings(report, lines, success))


@click.command("file")
@click.argument("file")
@options.ledger_and_json
def file_command(file: str, ledger: str | None) -> None:
    """File an auditor's attestation or a cosigned checkpoint. Filing it again changes nothing."""
    report = library.file_statement(file, ledger=owned(ledger))
    place = "under witnessed/" if report.record is None else f"in record {report.record}"
    state = "is filed" if report.new else "was already filed"
    finish(report, lambda: [f"The {report.kind} {state} {place}."])
