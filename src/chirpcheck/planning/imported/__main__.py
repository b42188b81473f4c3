import sys
from pathlib import Path

from chirpcheck.errors import reported
from chirpcheck.planning.imported.write import write_campaign

ini, output, *folders = sys.argv[1:]
with reported():
    write_campaign(Path(ini), Path(output) if output else None, list(map(Path, folders)))
