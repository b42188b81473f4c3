"""Run the example, and keep its summary as the reference that the tests compare against."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent

with tempfile.TemporaryDirectory() as scratch:
    results = Path(scratch, "results")
    command = [sys.executable, "-m", "chirpcheck"]
    subprocess.run([*command, "run", HERE.parents[1] / "examples/quickstart.yaml", "--outdir", results], check=True)
    reference = HERE / "quickstart.json"
    if reference.exists():
        subprocess.run([*command, "diff", reference, results], check=False)
    shutil.copyfile(results / "summary.json", reference)
