from pathlib import Path

from chirpcheck.stages import residual
from chirpcheck.stages.folder import task_folder

with task_folder() as root:
    residual.run(Path("residual.json"), root)
