import json
import shutil
from pathlib import Path

from chirpcheck.errors import ChirpcheckError
from chirpcheck.runtime.folder import task_folder
from chirpcheck.runtime.refusal import write_refusal
from chirpcheck.stages import record

try:
    with task_folder() as root:
        steps = record.run(root, Path("results"), Path("store"))
    Path("store/provenance.duckdb").rename(root / "provenance.duckdb")
    Path("handover.json").write_text(json.dumps(steps))
except ChirpcheckError as error:
    shutil.rmtree(root)
    write_refusal(error)
