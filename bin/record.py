from pathlib import Path

from chirpcheck.stages import record
from chirpcheck.stages.folder import task_folder

earlier = Path("history/provenance.duckdb")
with task_folder() as root:
    record.run(root, Path("history/run.json"), earlier if earlier.exists() else None)
