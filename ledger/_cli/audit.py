"""`ledger audit` and `ledger audit docs`."""

from pathlib import Path
from typing import Any

import click

import ledger as library
from ledger._audit.spec import names_a_bundle
from ledger._cli import options, people
from ledger._cli.output import finish, to_json, with_progress
from ledger._report.audit import audit_lines
from ledger._report.sarif import sarif
from ledger._store.durable import replace_file
from ledger._store.segments import is_ledger


@click.command("audit")
@click.argument("words", metavar="[SPEC | LEDGER | docs [PROJECT]]", nargs=-1)
@people.trust_options
@options.accept_grades_option
@options.strict_option
@options.suite_option
@click.option("--execute", is_flag=True, help="Also run marked examples, named tests and guards.")
@click.option("--baseline", metavar="FILE", help="With docs: accept the findings in this file.")
@click.option("--update-baseline", is_flag=True, help="Write the first baseline, or shrink it.")
@click.option("--fix", is_flag=True, help="Rewrite stale figures in the write-ups.")
@click.option("--record", is_flag=True, help="Sign the result into the ledger.")
@click.option("--sarif", "sarif_file", metavar="FILE", help="Also write the findings as SARIF.")
@options.verbose_option
@options.ledger_jobs_and_json
def audit_command(
    *,
    words: tuple[str, ...],
    execute: bool,
    baseline: str | None,
    update_baseline: bool,
    sarif_file: str | None,
    jobs: int,
    verbose: bool,
    **given: Any,
) -> None:
    """Verify and recompute, then check grades, predictions, write-ups, docs and guards.

    SPEC is an audit file or a bundle. Without one, each under ./audits is run, or else the
    default checks.

    `ledger audit docs` only checks a Python project's docs against its source.

    \b
    Example: ledger audit --key publisher.vkey
    Example: ledger audit docs path/to/project
    """
    only_docs = words[:1] == ("docs",)
    if len(words) > 1 + only_docs:
        raise click.UsageError("Name one audit file, or docs and one project.")
    if (baseline is not None or update_baseline) and not only_docs:
        raise click.UsageError("--baseline and --update-baseline are for `ledger audit docs`.")
    if sarif_file and (Path(sarif_file).is_dir() or not Path(sarif_file).parent.is_dir()):
        raise click.UsageError("--sarif names a file, in a folder that exists.")
    if words and not only_docs and _is_only_a_ledger(words[0]):
        given["ledger"], words = options.name_ledger(words[0]), ()
    if not only_docs:
        report = with_progress(library.run_audit, *words, execute=execute, jobs=jobs, **given)
    elif given.pop("witnesses") != library.Witnesses() or any(given.values()):
        raise click.UsageError(
            "`ledger audit docs` takes only --execute, --baseline, --update-baseline, --sarif, "
            "--verbose and --json."
        )
    else:
        report = library.audit_docs(
            *words[1:], execute=execute, baseline=baseline, update_baseline=update_baseline
        )
    if sarif_file:
        replace_file(Path(sarif_file), to_json(sarif(report)).encode() + b"\n")
    finish(report, lambda: audit_lines(report, verbose=verbose))


def _is_only_a_ledger(word: str) -> bool:
    """A bundle brings an audit of its own, and so does a folder with an audit file."""
    audits = (
        Path(word, "audit.toml"),
        Path("audits", f"{word}.toml"),
        Path("audits", word, "audit.toml"),
    )
    return is_ledger(Path(word)) and not names_a_bundle(word) and not any(map(Path.is_file, audits))
