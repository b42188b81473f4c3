"""A results folder among the user's own files, through real runs. A closed form stands in for the sampler."""

import os
import random
import shutil
import time
from contextlib import suppress

import psutil
import pytest

from chirpcheck.hashing import file_sha256
from chirpcheck.runtime.source_copy import copy_source
from chirpcheck.store.database.files import files_in, run_path
from chirpcheck.store.folder.runs import find_run
from chirpcheck.store.verify.folder import verify_folder

BESIDE = [
    *(".work/tasks/ab/notes", ".work/setup.json", "history/thesis.tex", "exports/mine.txt", "notes.txt"),
    *(f"pipeline_info/{name}" for name in ("nextflow.log", "output.txt", "usage.json", "progress.json", "run.lock")),
    *("pipeline_info/replaceable.txt", "pipeline_info/draft.partial"),
]
AMONG = ["tables/mine.csv", "figures/mine.pdf", "inputs/source/notes.md", "records/mine.json", "measurements/a.json"]


@pytest.fixture(scope="session")
def closed_form(installed, repository, tmp_path_factory):
    pipeline = tmp_path_factory.mktemp("closed") / "pipeline"
    copy_source(repository, pipeline)
    shutil.copy(repository / "benchmarks/scale_campaign/recovery.py", pipeline / "src/chirpcheck/infer")
    return pipeline


class Desk:
    """The folder in which a user keeps a campaign, other files, and the results."""

    def __init__(self, folder, template):
        self.folder, self.template, self.users, self.reports = folder, template, {}, {}
        for name in BESIDE:
            self.write(name, f"inputs/plan.json\n{name}")
        self.edit(seed=1, repeats=2)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)
        self.note(name)

    def note(self, *parts):
        self.users |= {path: file_sha256(self.folder / path) for path in files_in(self.folder, parts)}

    def edit(self, seed, repeats):
        text = self.template.replace("seed: 1", f"seed: {seed}").replace("name: scale", f"name: seed{seed}")
        self.write("campaign.yaml", f"{text}repeats: {repeats}\n")

    def check(self, query):
        assert {path: file_sha256(self.folder / path) for path in self.users} == self.users
        if not (self.folder / "provenance.duckdb").exists():
            return []
        findings = verify_folder(self.folder).findings
        assert [item for item in findings if not (item.problem == "extra" and item.path in AMONG)] == []
        kept = [run for (run,) in query(self.folder, "SELECT run FROM runs WHERE files = 'kept'")]
        for run in kept:
            assert verify_folder(run_path(self.folder, run)).findings == ()
            report = file_sha256(find_run(run_path(self.folder, run)).locate("report.html"))
            assert self.reports.setdefault(run, report) == report
        return kept


@pytest.fixture
def desk(repository, tmp_path):
    return Desk(tmp_path / "desk", (repository / "benchmarks/scale_campaign/campaign.yaml").read_text())


def test_two_campaigns_among_foreign_files_and_damage_lose_nothing(
    desk, closed_form, chirpcheck, nextflow, shell, succeeds, query
):
    folder, environment = desk.folder, {"PYTHONPATH": str(closed_form / "src")}
    succeeds(chirpcheck("run", "campaign.yaml", "--outdir", ".", cwd=folder, env=environment))
    assert desk.check(query) == [1]

    for name in AMONG:
        desk.write(name, "mine")
    for kind in ("posteriors", "data", "measurements", "records"):
        os.truncate(min(folder.glob(f"{kind}/{'?' * 24}*")), 100)
    desk.edit(seed=1, repeats=3)
    arguments = ["--campaign", folder / "campaign.yaml", "--outdir", folder]
    succeeds(shell(*nextflow("strict"), "run", closed_form / "main.nf", *arguments))
    assert desk.check(query) == [1, 2]
    assert query(folder, "SELECT count(*) FROM recoveries WHERE status <> 'failed'") == [(6,)]
    assert len(list(folder.glob("history/altered/*"))) >= 4


@pytest.mark.slow
def test_an_earlier_run_reruns_and_a_file_in_the_way_is_refused(
    desk, closed_form, chirpcheck, succeeds, query, tmp_path
):
    run = ("run", desk.folder / "campaign.yaml", "--outdir", desk.folder)
    environment = {"PYTHONPATH": str(closed_form / "src")}
    succeeds(chirpcheck(*run, env=environment))
    desk.edit(seed=2, repeats=1)
    desk.write("history/run-1/report.html", "mine")
    refused = chirpcheck(*run, env=environment)
    assert (refused.returncode, refused.stderr.splitlines()[-1][:34]) == (2, "Error: history/run-1/report.html i")
    assert desk.check(query) == [1]
    (desk.folder / desk.users.popitem()[0]).unlink()
    succeeds(chirpcheck(*run, env=environment))
    assert succeeds(chirpcheck("rerun", desk.folder, "--run", 1, "--outdir", tmp_path / "again")).startswith(
        "identical"
    )


def kill_nextflow_when(process, condition):
    while process.poll() is None and not condition():
        time.sleep(0.01)
    with suppress(psutil.Error, IndexError):
        psutil.Process(process.pid).children()[0].kill()
    process.wait()


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_random_runs_edits_kills_exports_and_cleaning(desk, closed_form, start, chirpcheck, succeeds, query, seed):
    chance, folder, environment = random.Random(seed), desk.folder, {"PYTHONPATH": str(closed_form / "src")}
    run = ("run", folder / "campaign.yaml", "--outdir", folder, "--workers", 1)

    def changes(pattern):
        before = set(folder.glob(pattern))
        return lambda: set(folder.glob(pattern)) != before

    def kill(pattern):
        kill_nextflow_when(start(*run, env=environment), changes(pattern))

    def export():
        number, kind = chance.choice(kept), chance.choice(["ro-crate", "bilby"])
        target = f"exports/run-{number}/{kind}"
        expected = 2 if (folder / target).exists() else 0
        done = chirpcheck("export", folder, "--run", number, "--to", kind)
        assert done.returncode == expected, done.stderr
        assert kind == "bilby" or verify_folder(folder / target).findings == ()
        desk.note(target)

    actions = {
        "run": lambda: succeeds(chirpcheck(*run, env=environment)),
        "kill in the stages": lambda: kill("records/*"),
        "kill while the last run is copied": lambda: kill("history/run-*"),
        "kill once the last run has moved": lambda: kill("summary.json"),
        "kill while publishing": lambda: kill(f"inputs/source/{chance.choice(['bin', 'src/chirpcheck'])}/*"),
        "edit": lambda: desk.edit(chance.randint(1, 3), chance.randint(1, 3)),
        "add a file": lambda: desk.write(chance.choice(AMONG), str(chance.random())),
        "export": export,
        "clean": lambda: succeeds(chirpcheck("clean", folder, "--remove", "--keep", chance.choice(kept))),
    }
    events = [*actions, "run", "edit", "edit", "export", "export", "clean", "add a file"]
    chance.shuffle(events)
    for event in ["run", *events, "run"]:
        actions[event]()
        kept = desk.check(query)
        print(event, kept, "summary at the top:", (folder / "summary.json").exists())
    assert find_run(folder).folder == folder


@pytest.mark.slow
def test_a_growing_campaign_keeps_each_look(desk, closed_form, chirpcheck, succeeds, query):
    text = (desk.folder / "campaign.yaml").read_text().replace("amplitude: 1.1", "amplitude: 1.012")
    desk.write("campaign.yaml", f"{text}until: {{settled: true, most: 4}}\n")
    environment = {"PYTHONPATH": str(closed_form / "src")}
    output = succeeds(chirpcheck("run", "campaign.yaml", "--outdir", ".", cwd=desk.folder, env=environment))
    assert ("Not settled yet" in output, desk.check(query)) == (True, [1, 2])
    assert query(desk.folder, "SELECT count(*) FROM history.recoveries GROUP BY run ORDER BY run") == [(4,), (8,)]
