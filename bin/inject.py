from pathlib import Path

from chirpcheck.runtime.folder import task_folder
from chirpcheck.stages import inject

with task_folder() as root:
    inject.run(Path("inject.json"), root)
