"""The work of one RECOVER task. It holds no truth."""

from chirpcheck.campaign.recover import Analysis
from chirpcheck.settings import Settings


class RecoveryJob(Settings):
    analysis: Analysis
    seed: int
    data_key: str
    psd_key: str
    posterior_key: str


class RecoveryBatch(Settings):
    jobs: tuple[RecoveryJob, ...]
