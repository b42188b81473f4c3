"""RECOVER: a posterior from data and an analysis. It is given no truth."""

import os
from functools import partial
from pathlib import Path

from chirpcheck.artifacts.observation import Observation
from chirpcheck.artifacts.paths import INPUTS, data_path, posterior_path, psd_path
from chirpcheck.artifacts.recovery_batch import RecoveryBatch, RecoveryJob
from chirpcheck.campaign.files import named_files
from chirpcheck.infer.engines.recovery import recover_with_engine
from chirpcheck.infer.recovery import recover
from chirpcheck.runtime.journal import checkpoint_path
from chirpcheck.runtime.task import Job, run_units


def run(batch: Path, root: Path) -> None:
    jobs = RecoveryBatch.model_validate_json(batch.read_bytes()).jobs
    run_units("recover", root, [_job(job, root) for job in jobs])


def _job(job: RecoveryJob, root: Path) -> Job:
    named = [INPUTS / file for file in sorted(set(named_files(job.analysis)))]
    return Job(
        job.posterior_key,
        partial(_recover, job, root),
        [data_path(job.data_key), psd_path(job.psd_key), *named],
        [posterior_path(job.posterior_key)],
        {"sampler": job.seed},
    )


def _recover(job: RecoveryJob, root: Path) -> None:
    observation = Observation.read(root / data_path(job.data_key), root / psd_path(job.psd_key))
    workers, checkpoint = int(os.environ.get("CHIRPCHECK_CPUS", "1")), checkpoint_path(job.posterior_key)
    if job.analysis.recover.engine:
        posterior = recover_with_engine(observation, job.analysis, root / INPUTS, job.seed, workers)
    else:
        posterior = recover(observation, job.analysis, root / INPUTS, job.seed, workers, checkpoint)
    posterior.write(root / posterior_path(job.posterior_key))
