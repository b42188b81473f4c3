"""The git commit that this copy of chirpcheck came from."""

import json
import shutil
import subprocess
from importlib import metadata

from chirpcheck.layout import PIPELINE


def source_commit() -> str | None:
    """In a checkout with uncommitted changes it ends in `-dirty`."""
    if (PIPELINE / ".git").exists() and shutil.which("git"):
        describe = ["git", "-C", str(PIPELINE), "describe", "--always", "--abbrev=40", "--exclude=*", "--dirty"]
        return subprocess.run(describe, capture_output=True, text=True, check=False).stdout.strip() or None
    for installed in metadata.distributions(name="chirpcheck"):
        return json.loads(installed.read_text("direct_url.json") or "{}").get("vcs_info", {}).get("commit_id")
    return None
