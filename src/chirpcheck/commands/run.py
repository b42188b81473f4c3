"""`chirpcheck run`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from chirpcheck.artifacts.summary import failures, read_summary
from chirpcheck.campaign.load import check_campaign
from chirpcheck.commands.options import EngineOption, NextflowArguments, NextflowOption, Outdir, WorkOption
from chirpcheck.errors import ChirpcheckError, InputError
from chirpcheck.launch.commit import source_commit
from chirpcheck.launch.install.home import home
from chirpcheck.launch.install.installation import engine_for, install_for
from chirpcheck.launch.install.tools import nextflow_script
from chirpcheck.launch.run.pipeline import Launch, run_pipeline
from chirpcheck.launch.run.preview import is_refused
from chirpcheck.layout import PIPELINE


def run(
    campaign: Annotated[Path, typer.Argument(help="The campaign file.")],
    outdir: Outdir,
    arguments: NextflowArguments = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Tasks at once. By default one a core.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Recoveries in one task.")] = None,
    fail_on_verdict: Annotated[
        bool, typer.Option("--fail-on-verdict", help="Exit with 1 if a verdict is `fail`.")
    ] = False,
    engine: EngineOption = None,
    work_dir: WorkOption = None,
    nextflow: NextflowOption = None,
) -> None:
    """Run a campaign and print its verdicts. Run again, it does only what the results folder lacks."""
    from chirpcheck.launch.run.receipt import Receipt
    from chirpcheck.report.terminal.results import print_results

    checked = check_campaign(campaign)  # most mistakes are found here, before any set-up
    launch = Launch(
        pipeline=PIPELINE,
        installation=install_for(campaign, PIPELINE, home(), engine or engine_for(arguments or []), outdir),
        nextflow=nextflow or nextflow_script(PIPELINE, home()),
        campaign=campaign,
        results=outdir.resolve(),
        cache=home() / "cache",
        work_parent=work_dir,
        parameters={"workers": workers, "batch_size": batch_size, "commit": source_commit()},
        arguments=arguments or [],
    )
    if (receipt := Receipt(launch, checked.files)).is_settled():
        print("Nothing to do: the results are up to date.", file=sys.stderr)
        summary = read_summary(outdir)
    elif is_refused(campaign, checked, launch.installation):
        raise typer.Exit(InputError.exit_status)
    else:
        summary = _run_to_the_end(launch)
        if not failures(summary):
            receipt.write()
    print_results(outdir)
    print(f"The report is {outdir / 'report.html'}")
    if complaint := failures(summary):
        raise ChirpcheckError(complaint)
    if fail_on_verdict and summary["verdict"] == "fail":
        raise ChirpcheckError("the campaign's verdict is `fail`")


def _run_to_the_end(launch: Launch) -> dict[str, Any]:
    """Returns the last summary."""
    while True:
        run_pipeline(launch)
        summary = read_summary(launch.results)
        if not ((growth := summary.get("growth")) and growth["next"]):
            return summary
        print(f"Not settled yet: growing to {max(growth['next'].values()):,} {growth['of']} where they are needed.")
