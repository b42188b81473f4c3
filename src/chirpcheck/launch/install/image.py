"""The locked libraries as an Apptainer image that needs no registry and no root."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from chirpcheck.hashing import content_key, file_sha256
from chirpcheck.launch.install.home import built
from chirpcheck.launch.install.libraries import environment_key, install_science

PREFIX = Path("/opt/env")
SYSROOT = "x86_64-conda-linux-gnu/sysroot"
LINKS = {
    "bin": "opt/env/bin",
    "usr/bin": "../opt/env/bin",
    "lib64": f"opt/env/{SYSROOT}/lib64",
    "opt/env/bin/sh": "bash",
    "opt/env/bin/getconf": f"../{SYSROOT}/usr/bin/getconf",  # PyCBC calls these two on import
    "opt/env/bin/ldd": f"../{SYSROOT}/usr/bin/ldd",
}


def apptainer_build(tools: Path, target: Path, source: Path, *options: str) -> None:
    from chirpcheck.launch.install.packages import call

    environment = os.environ | {"PATH": f"{tools}/bin:{os.defpath}", "APPTAINER_TMPDIR": str(target.parent)}
    call([tools / "bin/apptainer", "build", *options, target, source], environment)


def build_tree(root: Path, pipeline: Path, home: Path, tools: Path) -> None:
    """The image's whole file system. Apptainer adds its own few files to a skeleton, which saves copying the rest."""
    skeleton = root.with_name("skeleton")
    for name in ("usr", "etc", "tmp", "var/tmp"):
        (skeleton / name).mkdir(parents=True)
    (skeleton / "etc/passwd").write_text("root:x:0:0::/root:/bin/bash\n")
    (skeleton / "etc/group").write_text("root:x:0:\n")
    apptainer_build(tools, root, skeleton, "--sandbox")
    shutil.rmtree(skeleton)
    (root / "tmp").chmod(0o1777)
    install_science(root / PREFIX.relative_to("/"), pipeline, home, PREFIX)
    for name, target in LINKS.items():
        (root / name).unlink(missing_ok=True)
        (root / name).symlink_to(target)


class Image(NamedTuple):
    path: Path
    sha256: str


def file_names(path: Path) -> list[str]:
    if path.is_file():
        return [str(path)]
    return sorted(f"{parent}/{name}" for parent, _, names in os.walk(path) for name in names)


def stamp(path: Path) -> str:
    """Changes when a file is lost, cut or written to, and is far quicker to take than a digest."""
    states = [os.lstat(file) for file in file_names(path)]
    return content_key([(state.st_size, int(state.st_mtime)) for state in states])


def digest(path: Path) -> str:
    if path.is_file():
        return file_sha256(path)
    files = [Path(file) for file in file_names(path) if not Path(file).is_symlink()]
    listing = "".join(f"{file_sha256(file)}  {file.relative_to(path)}\n" for file in files)
    return hashlib.sha256(listing.encode()).hexdigest()


def checked_image(path: Path, what: str, build: Callable[[], None]) -> Image:
    """Build the image unless it is there and undamaged."""
    facts = path.with_name("image.json")

    def is_intact() -> bool:
        known = json.loads(facts.read_text())
        return stamp(path) == known["stamp"] or digest(path) == known["sha256"]

    def build_and_describe(_: Path) -> None:
        build()
        facts.write_text(json.dumps({"sha256": digest(path), "stamp": stamp(path)}))

    built(path.parent, what, build_and_describe, is_intact)
    return Image(path, json.loads(facts.read_text())["sha256"])


def unpacked_image(pipeline: Path, home: Path, tools: Path) -> Image:
    root = home / f"image-{environment_key(pipeline)}" / "root"
    return checked_image(root, "the image", lambda: build_tree(root, pipeline, home, tools))


def packed_image(pipeline: Path, home: Path, tools: Path) -> Image:
    """One file, which suits a network file system. Each task pays for decompressing what it reads."""
    sif = home / f"sif-{environment_key(pipeline)}" / "chirpcheck.sif"

    def build() -> None:
        compression = "-comp zstd -Xcompression-level 3"  # 15 times as fast to build as the default
        apptainer_build(tools, sif, unpacked_image(pipeline, home, tools).path, "--mksquashfs-args", compression)

    return checked_image(sif, "the SIF image", build)
