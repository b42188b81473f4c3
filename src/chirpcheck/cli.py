"""The `chirpcheck` command. Each subcommand is a function in the module of the same name in `chirpcheck.commands`."""

import sys
from importlib import import_module
from typing import Annotated

import typer

from chirpcheck.errors import reported

SECTIONS = {
    "Prepare": {
        "import": "Write a campaign from a bilby_pipe configuration.",
        "inspect": "Show how an input file is understood.",
        "plan": "Check a campaign, and print its cost and precision.",
        "setup": "Install all that runs need, ahead of the first.",
    },
    "Run": {
        "run": "Run a campaign, or what is left of it, and print its verdicts.",
        "status": "Say how far a campaign has come.",
        "plot": "Draw one figure, or write one LaTeX table, for a paper.",
        "ingest": "Take back the posteriors of an offline arm's jobs.",
        "follow-up": "Write the campaign that tests the diagnoses.",
    },
    "Trace and archive": {
        "sql": "Query the store.",
        "why": "Trace a number or a file to its inputs, seeds and versions.",
        "verify": "Check that a results folder is intact.",
        "rerun": "Run a results folder again in a clean room, and compare.",
        "diff": "Say whether two runs agree, and why not.",
        "export": "Write bilby result files, an RO-Crate or an offline arm's jobs.",
        "clean": "Say what only earlier runs use, and remove it if asked.",
    },
}
FUNCTIONS = {"import": "import_ini", "follow-up": "follow_up"}
"""Where the command's name is no Python name."""


def print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"chirpcheck {version('chirpcheck')}")
        raise typer.Exit


def options(
    _: Annotated[
        bool, typer.Option("--version", callback=print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find where a gravitational-wave analysis gives a wrong answer, and why."""


def build_app(arguments: list[str]) -> typer.Typer:
    """Only a command that is named is imported, so that each starts at once. The others are only listed."""
    app = typer.Typer(callback=options, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    asked = next((word for word in arguments if not word.startswith("-")), None)
    for section, summaries in SECTIONS.items():
        for name, summary in summaries.items():
            function = FUNCTIONS.get(name, name)
            app.command(
                name,
                short_help=summary,
                rich_help_panel=section,
                # `why` is asked about numbers, and a negative one looks like an option.
                context_settings={"ignore_unknown_options": name == "why"},
            )(getattr(import_module(f"chirpcheck.commands.{function}"), function) if name == asked else lambda: None)
    return app


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # campaigns and CSV go there, in any locale
    with reported():
        build_app(sys.argv[1:])(prog_name="chirpcheck")
