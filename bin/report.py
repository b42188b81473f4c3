from pathlib import Path

from chirpcheck.stages import report
from chirpcheck.stages.folder import task_folder, written_files
from chirpcheck.stages.task import files_under, recorded

with task_folder() as root:
    given = files_under(root, [Path("summary.json"), Path("tables"), Path("posteriors")])
    with recorded("report", root, given, written_files(root)):
        report.run(root)
