"""Java, Apptainer and the pinned Nextflow."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from chirpcheck.hashing import content_key, file_sha256
from chirpcheck.launch.install.home import built, downloads
from chirpcheck.launch.install.locks import lock_path, read_lock
from chirpcheck.runtime.source_copy import copy_source

OPENED = (
    "java.lang java.io java.nio java.net java.util java.nio.file.spi java.util.regex java.util.concurrent.locks "
    "java.util.concurrent.atomic sun.nio.ch sun.nio.fs sun.net.www.protocol.http sun.net.www.protocol.https "
    "sun.net.www.protocol.ftp sun.net.www.protocol.file jdk.internal.misc jdk.internal.vm"
)
# The head process mostly starts and waits, so it takes the quick compiler and the collector with no threads.
JAVA_OPTIONS = [
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Xms128m",
    "-Xmx1500m",
    "-Xlog:disable",
    "-Djava.awt.headless=true",
    *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED.split()),
]
SCRIPT = """#!/usr/bin/env bash
export LC_ALL=C.UTF-8 NXF_CLI=nextflow NXF_DISABLE_CHECK_LATEST=true NXF_HOME="${{NXF_HOME:-$HOME/.nextflow}}"
exec {java} ${{NXF_OPTS:-}} nextflow.cli.Launcher "$@"
"""


def tools_prefix(pipeline: Path, home: Path) -> Path:
    def build(prefix: Path) -> None:
        from chirpcheck.launch.install.packages import install_environment

        install_environment(read_lock("tools", pipeline), prefix, downloads(home))

    return built(home / f"tools-{file_sha256(lock_path('tools', pipeline))[:12]}", "Java and Apptainer", build)


def write_script(script: Path, java: list[str]) -> None:
    script.write_text(SCRIPT.format(java=shlex.join(java)))
    script.chmod(0o755)


def rehearse(script: Path, pipeline: Path) -> None:
    """Run the pipeline's stubs, so that Java sees which classes a run loads. If it fails, runs only start slower."""
    with tempfile.TemporaryDirectory() as scratch:
        copy_source(pipeline, Path(scratch, "pipeline"))
        Path(scratch, "campaign.yaml").write_text("name: rehearsal")
        arguments = ["-stub-run", "-profile", "native", "--campaign", "campaign.yaml", "--outdir", "results"]
        environment = {"PATH": os.defpath, "HOME": scratch}
        command = [str(script), "run", "pipeline/main.nf", *arguments]
        subprocess.run(command, cwd=scratch, env=environment, capture_output=True, check=False)


def nextflow_script(pipeline: Path, home: Path, lock: str = "nextflow") -> Path:
    """A `nextflow` command that needs no network."""
    tools = tools_prefix(pipeline, home)

    def build(folder: Path) -> None:
        from chirpcheck.launch.install.packages import install_jars

        jars = install_jars(read_lock(lock, pipeline), folder / "lib", downloads(home))
        java = [str(tools / "bin/java"), *JAVA_OPTIONS, "-cp", os.pathsep.join(map(str, jars))]
        write_script(folder / "nextflow", [*java, f"-XX:ArchiveClassesAtExit={folder}/classes.jsa"])
        rehearse(folder / "nextflow", pipeline)
        write_script(folder / "nextflow", [*java, f"-XX:SharedArchiveFile={folder}/classes.jsa"])

    key = content_key(file_sha256(lock_path(lock, pipeline)), tools.name, JAVA_OPTIONS, SCRIPT)[:12]
    return built(home / f"{lock}-{key}", "Nextflow", build) / "nextflow"
