"""`ledger run`, `submit`, `collect` and `suite`."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

import ledger as library
from ledger._cli import options
from ledger._cli.naming import run_argument
from ledger._cli.options import Command, Decorator, take, together
from ledger._cli.output import done, finish, json_option, with_progress
from ledger._cli.pairs import parse_pairs
from ledger._cli.passphrases import owned
from ledger._formats.suites.suite import shipped_names
from ledger._recording.connecting import PROVIDERS
from ledger._report.running import run_lines, suite_lines
from ledger._store.segments import is_ledger, locate


def _settings(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, Any]:
    settings = {}
    for name, text in parse_pairs(context, option, given).items():
        try:
            settings[name] = json.loads(text) if text else None
        except (ValueError, RecursionError):
            settings[name] = text
    return settings


_base_url_option = click.option(
    "--base-url", metavar="URL", help="The server, as in http://localhost:11434/v1."
)
_api_key_option = click.option(
    "--api-key-env", metavar="NAME", help="The variable with the key. [default: the provider's own]"
)
provider_option = click.option(
    "--provider", type=click.Choice(PROVIDERS), help="The protocol. [default: by the model's name]"
)
_endpoint_options = together(_base_url_option, provider_option, _api_key_option)
_ENDPOINT = ("provider", "base_url", "api_key_env")


def model_options(purpose: str) -> Decorator:
    """Gives a command `model`, which is None if none is named."""

    def as_model(command: Command) -> Command:
        @wraps(command)
        def gathered(model: str | None, **given: Any) -> None:
            endpoint = take(given, *_ENDPOINT)
            if any(endpoint.values()) and not model:
                raise click.UsageError("Name the model with --model too.")
            command(model=library.Model(model, **endpoint) if model else None, **given)

        return gathered

    name = click.option("--model", metavar="NAME", help=purpose)
    return together(name, _endpoint_options, as_model)


settings_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_settings,
    help="A setting, as in temperature=0.7. With no value, leave it to the provider.",
)
_timeout_option = click.option(
    "--timeout",
    type=float,
    default=600,
    metavar="SECONDS",
    help="For one call, from start to end. [default: 600]",
)
sending_options = together(
    _timeout_option,
    click.option(
        "--resend-unknown",
        is_flag=True,
        help="Send again the calls that may already have been paid for.",
    ),
)
_cap_options = together(
    click.option(
        "--max-calls", type=int, metavar="N", help="Stop, resumably, after this many calls."
    ),
    click.option(
        "--max-cost",
        type=float,
        metavar="X",
        help="Stop before this could be passed. Needs --prices.",
    ),
    click.option("--prices", metavar="FILE", help="TOML prices by model."),
    click.option(
        "--dry-run", is_flag=True, help="Show the calls and their estimated cost; send nothing."
    ),
)
limit_options = together(
    click.option(
        "--concurrency", type=int, default=4, metavar="N", help="Calls at once. [default: 4]"
    ),
    _cap_options,
)
_run_options = together(
    click.argument("suite"),
    click.option("--model", required=True, metavar="NAME", help="Or python:MODULE:FUNCTION."),
    _endpoint_options,
    settings_option,
    click.option(
        "--repeats", type=int, default=1, metavar="N", help="Attempts at each item. [default: 1]"
    ),
    click.option(
        "--limit",
        type=int,
        metavar="N",
        help="Only this many items, from each shape in turn. A group is kept whole.",
    ),
    click.option(
        "--constrain", is_flag=True, help="Have the server hold replies to the suite's JSON Schema."
    ),
    click.option(
        "--label", metavar="TEXT", help="Make a separate run with otherwise the same options."
    ),
    click.option("--judge", metavar="NAME", help="In place of the suite's judge model."),
    click.option("--judge-base-url", metavar="URL", help="The server of --judge."),
    click.option(
        "--judge-api-key-env", metavar="NAME", help="The variable with the key of --judge."
    ),
    sending_options,
    options.ledger_and_json,
)


def _job(given: dict[str, Any]) -> tuple[str, library.Model, library.RunOptions]:
    """Take out of `given` all that names the run."""
    timeout, judge = given.pop("timeout"), given.pop("judge")
    judge_endpoint = {name: given.pop(f"judge_{name}") for name in ("base_url", "api_key_env")}
    if any(judge_endpoint.values()) and not judge:
        raise click.UsageError("Name the judge with --judge too.")
    how = take(given, "settings", "repeats", "limit", "constrain", "label")
    how["judge"] = library.Model(judge, timeout=timeout, **judge_endpoint) if judge else None
    model = library.Model(given.pop("model"), timeout=timeout, **take(given, *_ENDPOINT))
    return given.pop("suite"), model, library.RunOptions(**how, whole_groups=True)


def _record(
    action: Callable[..., library.RunReport],
    /,
    *arguments: object,
    ledger: str | None,
    **given: Any,
) -> None:
    folder = locate(ledger)
    existed = is_ledger(folder)
    report = action(*arguments, ledger=owned(ledger) if existed else ledger, **given)
    if not existed and is_ledger(folder):
        said = f"Started a ledger at {folder}; `ledger key export` gives its public key."
        click.echo(said, err=True)
    finish(report, lambda: run_lines(report))


@click.command("run")
@_run_options
@limit_options
@click.option("--close", is_flag=True, help="Send nothing, and finish the run as it stands.")
@options.strict_option
def run_command(**given: Any) -> None:
    """Run a suite on a model. The same command again resumes the run, or sends nothing.

    SUITE is escalation, evidence-flip, or a path. A ledger is started if there is none.

    \b
    Example: ledger run escalation --model llama3.2 --base-url http://localhost:11434/v1
    """
    job = _job(given)
    _record(with_progress, library.run_suite, *job, **given)


@click.command("submit")
@_run_options
@_cap_options
def submit_command(**given: Any) -> None:
    """Send a run's calls as one OpenAI or Anthropic batch, and exit. It is never sent twice.

    \b
    Example: ledger submit escalation --model gpt-4.1-mini
    """
    job = _job(given)
    _record(library.submit, *job, **given)


@click.command("collect")
@run_argument
@_base_url_option
@_api_key_option
@_timeout_option
@options.ledger_and_json
def collect_command(**given: Any) -> None:
    """Record the results of a submitted batch, if it has ended; else exit with status 3."""
    _record(library.collect, **given)


@click.group("suite")
def suite_command() -> None:
    """List the shipped suites, or check one."""


@suite_command.command("check")
@click.argument("suite")
@json_option
def check_command(suite: str) -> None:
    """Find repeated ids, leaked answers and contradictions in a suite."""
    report = library.check_suite(suite)
    finish(report, lambda: suite_lines(report))


@suite_command.command("list")
@json_option
def list_command() -> None:
    """Print the names of the shipped suites."""
    done(shipped_names(), suites=shipped_names())
