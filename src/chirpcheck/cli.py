"""The `chirpcheck` command. Each subcommand is the function of the same name in `chirpcheck.commands`."""

import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from chirpcheck.errors import reported

COMMANDS = {
    "run": "run",
    "plan": "plan",
    "status": "status",
    "setup": "setup",
    "inspect": "inspect",
    "import": "import_ini",
    "sql": "sql",
    "why": "why",
    "verify": "verify",
    "rerun": "rerun",
    "diff": "diff",
    "follow-up": "follow_up",
    "export": "export",
}


def print_version(asked: bool) -> None:
    if asked:
        print(f"chirpcheck {version('chirpcheck')}")
        raise typer.Exit


def options(
    _: Annotated[
        bool, typer.Option("--version", callback=print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find where a gravitational-wave analysis gives a wrong answer, and why."""


def build_app(arguments: list[str]) -> typer.Typer:
    """Only the command that is asked for is imported, so that each starts at once."""
    app = typer.Typer(callback=options, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for name in [word for word in arguments[:1] if word in COMMANDS] or COMMANDS:
        command = getattr(import_module(f"chirpcheck.commands.{COMMANDS[name]}"), COMMANDS[name])
        # `why` is asked about numbers, and a negative one looks like an option.
        app.command(name, context_settings={"ignore_unknown_options": name == "why"})(command)
    return app


def main() -> None:
    with reported():
        build_app(sys.argv[1:])(prog_name="chirpcheck")
