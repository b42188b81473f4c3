"""A whole recovery by an engine."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from chirpcheck.artifacts.observation import Observation
from chirpcheck.artifacts.posterior import Posterior
from chirpcheck.campaign.engine import Engine
from chirpcheck.campaign.recover import Analysis
from chirpcheck.errors import ChirpcheckError, InputError
from chirpcheck.formats.posteriors.reader import read_posterior
from chirpcheck.formats.priors.reader import load_prior
from chirpcheck.infer.engines import stock_bilby
from chirpcheck.infer.engines.adopt import adopt
from chirpcheck.infer.engines.command import run_command, with_log
from chirpcheck.infer.engines.job import job_name, write_job
from chirpcheck.infer.engines.stock_pycbc import pycbc_command
from chirpcheck.infer.likelihood.exact import ExactLikelihood
from chirpcheck.runtime.cores import Cores


def recover_with_engine(
    observation: Observation, analysis: Analysis, inputs: Path, seed: int, cores: int = 1
) -> Posterior:
    engine, segment = analysis.recover.engine, analysis.segment
    assert engine is not None
    priors = load_prior(analysis.recover.prior, inputs, segment.trigger_time, analysis.cosmology)
    with tempfile.TemporaryDirectory(prefix="chirpcheck-job-", ignore_cleanup_errors=True) as name:
        folder, log = Path(name), ""
        if engine.name != "offline":
            write_job(folder, observation, analysis, priors, inputs, seed)
            log = run_command(_command(engine, folder, inputs, cores), folder, engine.minutes, cores)
        try:
            path = (
                _written(folder)
                if engine.name != "offline"
                else inputs / _ingested(engine, job_name(observation, analysis, seed))
            )
            exact = ExactLikelihood(observation, analysis, inputs, cores=Cores(cores))
            return adopt(read_posterior(path), exact, priors, np.random.default_rng(seed))
        except InputError as error:
            raise ChirpcheckError(with_log(str(error).replace(f"{folder}/", "").rstrip("."), log)) from None


def _command(engine: Engine, folder: Path, inputs: Path, cores: int) -> list[str]:
    if engine.name == "bilby":
        return [
            sys.executable,
            "-m",
            stock_bilby.__name__,
            engine.model_dump_json(include={"sampler", "settings", "likelihood"}),
        ]
    if engine.config:
        return pycbc_command(inputs / engine.config, folder, cores)
    program, *arguments = engine.command
    return [f"./{program}" if (folder / program).is_file() and "/" not in program else program, *arguments]


def _written(folder: Path) -> Path:
    found = sorted(path for path in folder.glob("posterior.*") if path.suffix not in (".bkup", ".checkpoint"))
    if len(found) != 1:
        wrote = " and ".join(path.name for path in found) or "no posterior"
        raise InputError(
            f"the engine wrote {wrote}", "have it write one, such as posterior.csv, in the folder where it runs"
        )
    return found[0]


def _ingested(engine: Engine, job: str) -> str:
    if job in engine.posteriors:
        return engine.posteriors[job]
    if engine.posteriors:
        raise InputError("the ingested posterior is for other data or settings", "export the jobs again, and run them")
    raise InputError("no posterior has been ingested", "use `chirpcheck export --to jobs`, then `chirpcheck ingest`")
