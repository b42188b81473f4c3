"""A model of the results folder, in which runs are killed at any step and the user adds and edits files."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chirpcheck.errors import InputError
from chirpcheck.store.folder.handover import hand_over

NAMES = ["report.html", "tables/a.csv", "tables/b.csv", "inputs/plan.json", "inputs/files/1/psd.txt"]
PLACES = [*NAMES, "summary.json", "tables/mine.csv", "history/run-1/report.html", "history/run-2/tables/a.csv"]


class Folder:
    """A file's content stands for its digest."""

    def __init__(self):
        self.files, self.runs, self.made, self.users = {}, {}, set(), set()

    def run(self, new, killed_after=None):
        last = max(self.runs, default=0)
        own = {path: text for path, text in self.runs.get(last, {}).items() if not path.startswith("inputs/files")}
        handover = hand_over(self.files, new, last, own, self.made | set(new.items()))
        publishing = [("publish", path) for path in sorted(new, key="summary.json".__eq__)]
        for verb, *paths in [*handover.steps, ("record",), *publishing, ("store",)][:killed_after]:
            if verb in ("copy", "move"):
                assert paths[1] not in self.files
                self.files[paths[1]] = self.files[paths[0]]
            if verb in ("move", "delete"):
                del self.files[paths[0]]
            elif verb == "record":
                self.made |= set(new.items())
            elif verb == "publish":
                assert self.files.setdefault(paths[0], new[paths[0]]) == new[paths[0]]
            elif verb == "store":
                self.runs[handover.run] = new

    def own_files(self, number):
        moved = f"history/run-{number}/summary.json" in self.files
        folder = f"history/run-{number}/" if moved else ""
        paths = [path for path in self.runs[number] if not path.startswith("inputs/files")]
        return {path: self.files.get(folder + path) for path in paths}


def files_of(version, names):
    return {name: name if name.startswith("inputs/files") else f"{name} {version}" for name in [*names, "summary.json"]}


RUNS = st.tuples(
    st.builds(files_of, st.integers(0, 2), st.sets(st.sampled_from(NAMES))), st.none() | st.integers(0, 18)
)


@settings(max_examples=500)
@given(st.lists(RUNS, max_size=8))
def test_whatever_is_killed_every_recorded_run_stays_whole_and_the_next_one_starts(runs):
    folder = Folder()
    for new, killed_after in runs:
        folder.run(new, killed_after)
        for number, files in folder.runs.items():
            assert folder.own_files(number).items() <= files.items()


@settings(max_examples=500)
@given(st.lists(RUNS | st.sampled_from(PLACES), max_size=10))
def test_nothing_that_the_user_wrote_is_ever_lost(events):
    folder, written = Folder(), {}
    for index, event in enumerate(events):
        if isinstance(event, str):
            written.pop(folder.files.get(event), None)
            folder.files[event] = f"the user's {index}"
            written[folder.files[event]] = event
            continue
        before = dict(folder.files)
        try:
            folder.run(*event)
        except InputError:
            assert folder.files == before
        assert written.keys() <= set(folder.files.values())
        ever_ours = {path for path, _ in folder.made} | {"inputs/files/1/psd.txt"}
        assert all(folder.files[path] == text for text, path in written.items() if path not in ever_ours)


@pytest.mark.parametrize("remembered", [0, 1])
def test_a_lost_store_or_an_older_copy_of_it_costs_no_run(remembered):
    folder = Folder()
    for version in range(3):
        folder.run(files_of(version, NAMES))
    folder.runs = {number: files for number, files in folder.runs.items() if number <= remembered}
    folder.run(files_of(3, NAMES))
    reports = [
        folder.files[f"{place}report.html"] for place in ("history/run-1/", "history/run-2/", "history/run-3/", "")
    ]
    assert (reports, max(folder.runs)) == ([f"report.html {version}" for version in range(4)], 4)
