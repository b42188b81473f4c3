import shutil
from pathlib import Path

from chirpcheck.artifacts.paths import BATCHES, INPUTS
from chirpcheck.errors import InputError
from chirpcheck.launch.install.locks import lock_digest
from chirpcheck.layout import PIPELINE
from chirpcheck.runtime.folder import task_folder
from chirpcheck.runtime.refusal import write_refusal
from chirpcheck.runtime.source_copy import copy_source
from chirpcheck.runtime.task import recorded
from chirpcheck.stages import plan
from chirpcheck.stages.submission import Submission
from chirpcheck.store.folder.reuse import take_stock

asked = Submission.read(Path("submission"))
try:
    with task_folder() as root, recorded("plan", root, [], [INPUTS]):
        (root / INPUTS / "files").mkdir(parents=True)
        stock = take_stock(asked.found, Path("submission/records").glob("*.json"))
        batching = asked.batch_size, asked.workers, asked.sample
        made = plan.run(
            asked.campaign, asked.located, stock.intact, lock_digest(), root, *batching, growth=asked.growth
        )
        copy_source(PIPELINE, root / INPUTS / "source")
        shutil.rmtree(BATCHES, ignore_errors=True)
        (root / BATCHES).rename(BATCHES)
        Path("unusable.txt").write_text("".join(f"{path}\n" for path in stock.in_the_way_of(made)))
except InputError as error:
    shutil.rmtree(root)
    write_refusal(asked.in_users_terms(error))
