from pathlib import Path

from chirpcheck.runtime.folder import task_folder
from chirpcheck.stages import record

earlier = Path("history/provenance.duckdb")
with task_folder() as root:
    record.run(root, Path("history/run.json"), earlier if earlier.exists() else None)
