from pathlib import Path

from chirpcheck.artifacts.paths import BATCHES, INPUTS
from chirpcheck.launch.locks import lock_digest
from chirpcheck.launch.source import copy_source
from chirpcheck.layout import PIPELINE
from chirpcheck.stages import plan
from chirpcheck.stages.folder import task_folder
from chirpcheck.stages.submission import Submission, refusals_written
from chirpcheck.stages.task import recorded

asked = Submission.read(Path("submission"))
with task_folder() as root:
    (root / BATCHES).mkdir()
    (root / INPUTS / "files").mkdir(parents=True)
    with refusals_written(Path("refusal.txt"), asked), recorded("plan", root, [], [INPUTS]):
        batching = asked.batch_size, asked.workers, asked.sample
        plan.run(asked.campaign, asked.located, asked.existing, lock_digest(), root, *batching)
        copy_source(PIPELINE, root / INPUTS / "source")
    (root / BATCHES).rename(BATCHES)
