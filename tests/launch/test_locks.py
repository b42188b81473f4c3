import json
import re

import pytest

from chirpcheck.errors import ChirpcheckError
from chirpcheck.launch.install.locks import Lock, read_lock
from chirpcheck.launch.install.packages import install_environment, install_jars
from chirpcheck.runtime.source_copy import PARTS
from chirpcheck.runtime.task_environment import CPU_SETTINGS


def test_every_package_has_a_digest_and_no_address(repository):
    for path in repository.glob("containers/*.lock.json"):
        entries = {name: digest for table in json.loads(path.read_text()).values() for name, digest in table.items()}
        assert entries
        assert all(re.fullmatch("[0-9a-f]{64}", digest) and "//" not in name for name, digest in entries.items())


def test_a_conda_package_that_differs_from_its_lock_is_refused(tmp_path):
    path = next(path for path in read_lock("science").conda if "/nomkl-" in path)
    with pytest.raises(ChirpcheckError, match="could not install"):
        install_environment(Lock(conda={path: "0" * 64}), tmp_path / "prefix", tmp_path)


def test_a_jar_that_differs_from_its_lock_is_refused(tmp_path):
    jar = tmp_path / "maven/org/example/thing/1/thing-1.jar"
    jar.parent.mkdir(parents=True)
    jar.write_text("damaged")
    with pytest.raises(ChirpcheckError, match="does not match"):
        install_jars(Lock(maven={"org.example:thing:1": "0" * 64}), tmp_path / "lib", tmp_path)
    assert not jar.exists()


def test_nextflow_and_python_agree_on_their_shared_lists(repository):
    assert str(list(CPU_SETTINGS)) in (repository / "conf/setup.config").read_text()
    assert str([*PARTS, "src"]) in (repository / "modules/support/submission.nf").read_text()
