from pathlib import Path

from chirpcheck.stages import recover
from chirpcheck.stages.folder import task_folder

with task_folder() as root:
    recover.run(Path("recover.json"), root)
