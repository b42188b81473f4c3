import shutil
from pathlib import Path

from chirpcheck.artifacts.paths import BATCHES, INPUTS
from chirpcheck.errors import InputError
from chirpcheck.launch.install.locks import lock_digest
from chirpcheck.layout import PIPELINE
from chirpcheck.runtime.folder import task_folder
from chirpcheck.runtime.source_copy import copy_source
from chirpcheck.runtime.task import recorded
from chirpcheck.stages import plan
from chirpcheck.stages.submission import Submission

asked = Submission.read(Path("submission"))
try:
    with task_folder() as root, recorded("plan", root, [], [INPUTS]):
        (root / INPUTS / "files").mkdir(parents=True)
        batching = asked.batch_size, asked.workers, asked.sample
        plan.run(asked.campaign, asked.located, asked.existing, lock_digest(), root, *batching)
        copy_source(PIPELINE, root / INPUTS / "source")
        shutil.rmtree(BATCHES, ignore_errors=True)
        (root / BATCHES).rename(BATCHES)
except InputError as error:  # an answer, not a failed task: Nextflow would bury the message under the task's details
    shutil.rmtree(root)
    Path("refusal.txt").write_text(asked.in_users_terms(str(error)))
