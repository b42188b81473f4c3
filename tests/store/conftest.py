"""Real results folders, made by calling the stages as the pipeline does, but in this process."""

import json
import shutil
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest

from chirpcheck.artifacts.record import RunInfo
from chirpcheck.hashing import file_sha256
from chirpcheck.runtime.task import recorded
from chirpcheck.store.database.connection import STORE, open_store, rows
from chirpcheck.store.database.files import KEYED, files_in

PRIOR = """
chirp_mass = Uniform(minimum=25, maximum=35)
mass_ratio = Uniform(minimum=0.5, maximum=1)
chi_1 = 0.0
chi_2 = 0.0
luminosity_distance = PowerLaw(alpha=2, minimum=200, maximum=3000)
dec = Cosine()
ra = Uniform(minimum=0, maximum=2 * np.pi, boundary='periodic')
theta_jn = Sine()
psi = Uniform(minimum=0, maximum=np.pi, boundary='periodic')
phase = Uniform(minimum=0, maximum=2 * np.pi, boundary='periodic')
"""
POINT = {"chirp_mass": 30, "mass_ratio": 0.8, "chi_1": 0, "chi_2": 0, "luminosity_distance": 1200, "geocent_time": 0}
POINT |= {"ra": 1.9, "dec": -1.2, "theta_jn": 0.5, "psi": 1.0, "phase": 2.0}
SEGMENT = {"duration": 4, "sample_rate": 512, "f_low": 20, "f_high": 250, "f_ref": 20, "trigger_time": 1126259462.4}
CAMPAIGN = {
    "name": "small",
    "seed": 7,
    "detectors": {"H1": {"psd": "psd.txt"}, "L1": {"psd": "psd.txt"}},
    "segment": SEGMENT,
    "injections": {"points": [POINT]},
    "control": {
        "inject": {"waveform": "IMRPhenomXAS"},
        "recover": {"waveform": "IMRPhenomXAS", "prior": "small.prior", "sampler": {"ess": 400}},
    },
}
RESEEDED = {"factors": {"sampler": {"reseeded": {"recover": {"sampler": {"seed": 1}}}}}}


def write_campaign(folder, **changes):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "psd.txt").write_text("".join(f"{f} {2e-47 * (1 + (45 / f) ** 4):.6e}\n" for f in range(10, 300)))
    (folder / "small.prior").write_text(PRIOR)
    (folder / "campaign.yaml").write_text(json.dumps(CAMPAIGN | changes, indent=1))
    return folder / "campaign.yaml"


def carry_out(root, verb, source, target=None):
    if verb == "delete":
        return (root / source).unlink()
    (root / target).parent.mkdir(parents=True, exist_ok=True)
    return (shutil.copyfile if verb == "copy" else shutil.move)(root / source, root / target)


def conclude(work, root, **facts):
    """RECORD, and what modules/support/run.nf does around it. `work` holds the new run's own files."""
    from chirpcheck.stages import record

    usual = {"name": "test", "session_id": "0", "command": "nextflow run .", "profile": "native"}
    info = RunInfo(**usual | {"started": datetime.now(UTC), "nextflow_version": "24.10.0"} | facts)
    earlier = work.with_name("earlier")
    earlier.mkdir()
    (earlier / "run.json").write_text(info.model_dump_json())
    found = files_in(root, ["inputs", "tables", "figures", "history", *(path.name for path in root.glob("*.json"))])
    (earlier / "found.json").write_text(json.dumps({str(path): file_sha256(root / path) for path in found}))
    (earlier / "present.txt").write_text("\n".join(map(str, files_in(root, KEYED))))
    if (root / STORE).exists():
        shutil.copy(root / STORE, earlier)
    for step in record.run(work, earlier, work.with_name("new")):
        carry_out(root, *step)
    for path in files_in(work, [path.name for path in work.iterdir() if not path.is_symlink()]):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(work / path, root / path)
    (work.with_name("new") / STORE).replace(root / STORE)


@contextmanager
def working(root, copied=()):
    """A folder for a run's own files, with links to those that runs share."""
    root.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        work = Path(scratch, "work")
        work.mkdir()
        for name in (*KEYED, "records"):
            (root / name).mkdir(exist_ok=True)
            (work / name).symlink_to(root / name)
        for path in files_in(root, copied):
            (work / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(root / path, work / path)
        yield work


def record_run(root, **facts):
    """Another run, whose own files are those at the top now."""
    with working(root, ["inputs", "tables", "summary.json", "conclusions.json"]) as work:
        conclude(work, root, **facts)


def summarise_in(work, root):
    from chirpcheck.stages import summarise

    inputs = [Path("inputs/plan.json"), *files_in(work, ["measurements"])]
    with recorded("summarise", work, inputs, [Path("tables"), Path("summary.json"), Path("conclusions.json")]):
        summarise.run(work)
    conclude(work, root)


def summarise_run(root):
    with working(root, ["inputs"]) as work:
        summarise_in(work, root)


def run_stages(campaign, root, sample=None):
    import nessai.flowsampler  # noqa: F401 (each forked worker would import it again)

    from chirpcheck.stages import inject, plan, recover, residual

    existing = {path.relative_to(root).as_posix() for name in KEYED for path in root.glob(f"{name}/*")}
    with working(root) as work:
        with recorded("plan", work, [], [Path("inputs")]):
            plan.run(campaign, None, existing, "lock", work, None, 1, sample)
            (work / "inputs/source").mkdir(exist_ok=True)
            (work / "inputs/source/main.nf").write_text("workflow {}\n")
        for batch in sorted(work.glob("batches/*")):
            for name, stage in (("inject", inject), ("recover", recover), ("residual", residual)):
                stage.run(batch / f"{name}.json", work)
        shutil.rmtree(work / "batches", ignore_errors=True)
        summarise_in(work, root)
    return root


class Pipeline:
    write = staticmethod(write_campaign)
    run = staticmethod(run_stages)
    summarise = staticmethod(summarise_run)
    record = staticmethod(record_run)
    point, reseeded = POINT, RESEEDED


@pytest.fixture(scope="session")
def pipeline():
    return Pipeline


@pytest.fixture(scope="session")
def one_recovery(tmp_path_factory):
    base = tmp_path_factory.mktemp("one")
    return run_stages(write_campaign(base), base / "results")


@pytest.fixture(scope="session")
def two_runs(tmp_path_factory, one_recovery):
    """The second run adds a repeat and an arm, so it reuses one recovery and makes three."""
    base = tmp_path_factory.mktemp("two")
    shutil.copytree(one_recovery, base / "results")
    return run_stages(write_campaign(base, repeats=2, **RESEEDED), base / "results")


@pytest.fixture
def results(two_runs, tmp_path):
    """A copy to damage, in a folder whose name would break SQL or a file pattern that was built without care."""
    return Path(shutil.copytree(two_runs, tmp_path / "it's [moved] arm=*"))


@pytest.fixture(scope="session")
def ask():
    def query(folder, sql):
        with open_store(folder) as store:
            return rows(store, sql)

    return query


@pytest.fixture(scope="session")
def flip_byte():
    def flip(path, fraction=0.5):
        content = bytearray(path.read_bytes())
        content[int(fraction * (len(content) - 1))] ^= 1
        path.write_bytes(content)

    return flip
