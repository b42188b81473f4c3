from pathlib import Path

from chirpcheck.runtime.folder import task_folder
from chirpcheck.runtime.kernels import take_over
from chirpcheck.stages import recover

take_over(Path("kernels"))
with task_folder() as root:
    recover.run(Path("recover.json"), root)
