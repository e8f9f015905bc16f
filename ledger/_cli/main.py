"""The `ledger` command: finds the subcommand, and turns every failure into a message."""

import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import click

# The module of each. Its place in `ledger --help` is in jobs.py.
_COMMANDS = {
    "check": "logs",
    "init": "keys",
    "import": "logs",
    "run": "running",
    "runs": "runs",
    "verify": "verify",
    "recompute-scores": "recompute",
    "audit": "audit",
    "report": "report",
    "bundle": "sharing",
    "replicate": "sharing",
    "grade": "grades",
    "grades": "grades",
    "note": "grades",
    "predict": "claims",
    "narrate": "claims",
    "results": "analyses",
    "compare": "analyses",
    "failures": "analyses",
    "rescore": "rescore",
    "resources": "analyses",
    "calibration": "analyses",
    "policy": "policy",
    "export": "data",
    "query": "data",
    "spot-check": "witnessing",
    "disclose": "sharing",
    "file": "sharing",
    "check-attestation": "sharing",
    "cosign": "witnessing",
    "timestamp": "witnessing",
    "prove": "witnessing",
    "check-proof": "witnessing",
    "submit": "running",
    "collect": "running",
    "suite": "running",
    "log": "records",
    "show": "records",
    "key": "keys",
    "trust": "keys",
    "abandon": "runs",
    "recover": "records",
}


def settings_file() -> Path | None:
    """The nearest one, whoever wrote it."""
    with suppress(OSError):
        files = (folder / "ledger.toml" for folder in (Path.cwd(), *Path.cwd().parents))
        return next(filter(Path.is_file, files), None)
    return None


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"ledger._cli.{_COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name.replace('-', '_')}_command")
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.params["no_settings"] and (file := settings_file()):
            from ledger._cli.settings import with_settings

            command = with_settings(command, file)
        return name, command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from ledger._cli.jobs import write_jobs

        write_jobs(formatter)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--ledger", metavar="FOLDER", help="The ledger, for any command.")
@click.option("--no-settings", is_flag=True, help="Leave the project's ledger.toml unread.")
@click.version_option(package_name="eval-ledger", prog_name="ledger")
@click.pass_context
def cli(context: click.Context, /, ledger: str | None, **_: bool) -> None:
    """Signed, recomputable records of AI evaluations.

    Exit status: 0 all that was asked holds; 1 a check failed; 2 wrong usage or unreadable
    input; 3 nothing failed, but something could not be checked.
    """
    from ledger._util.parallel import tune_process

    tune_process()
    context.obj = ledger


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Windows, a file or a pipe would get a code page that lacks most letters.
            utf8 = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
            stream.reconfigure(encoding="utf-8" if utf8 else None, errors="backslashreplace")
    try:
        with cli.make_context("ledger", sys.argv[1:]) as context:
            cli.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as stop:
        sys.exit(stop.exit_code)
    except (KeyboardInterrupt, click.Abort):
        click.echo("\nInterrupted.", err=True)
        sys.exit(130)
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again on its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except Exception as error:
        from ledger._cli.failure import fail

        fail(error)
    sys.exit(0)
