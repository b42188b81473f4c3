"""`chirpcheck plan`."""

from pathlib import Path
from typing import Annotated

import typer


def plan(
    campaign: Annotated[Path, typer.Argument(help="The campaign file.")],
    forecast: Annotated[
        bool, typer.Option("--forecast", help="Also predict widths and shifts by the linear approximation.")
    ] = False,
) -> None:
    """Check a campaign without sampling, and print its arms, cost and precision."""
    from chirpcheck.campaign.load import check_campaign
    from chirpcheck.launch.run.science import run_module

    check_campaign(campaign)  # refuses most mistakes before the locked environment is set up or started
    raise typer.Exit(run_module("chirpcheck.planning.show", [str(campaign), *(["--forecast"] if forecast else [])]))
