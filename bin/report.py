from pathlib import Path

from chirpcheck.runtime.folder import task_folder, written_files
from chirpcheck.runtime.task import files_under, recorded
from chirpcheck.stages import report

with task_folder() as root:
    given = files_under(root, [Path("summary.json"), Path("tables"), Path("posteriors")])
    with recorded("report", root, given, written_files(root)):
        report.run(root)
