from pathlib import Path

from chirpcheck.runtime.folder import task_folder
from chirpcheck.stages import residual

with task_folder() as root:
    residual.run(Path("residual.json"), root)
