from pathlib import Path

from chirpcheck.stages import inject
from chirpcheck.stages.folder import task_folder

with task_folder() as root:
    inject.run(Path("inject.json"), root)
