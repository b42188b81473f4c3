"""How a new run takes the top of the results folder from the last one.

RECORD decides, and Nextflow carries out the steps and then publishes: see modules/support/run.nf. The summary is the
last file to reach either place, so after a kill at any step each recorded run is still whole in one of them.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from pathlib import Path

from chirpcheck.artifacts.paths import SUMMARY
from chirpcheck.errors import InputError
from chirpcheck.store.database.files import HISTORY, KEPT_RUN, altered_path, is_shared, run_path

Digests = Mapping[str, str]
"""SHA-256 by path."""
Step = tuple[str, ...]
"""copy SOURCE TARGET, move SOURCE TARGET or delete PATH, all within the results folder."""


@dataclass(frozen=True)
class Handover:
    run: int
    """The new run's number."""
    steps: list[Step]


def hand_over(found: Digests, new: Digests, last_run: int, last: Digests, made: Set[tuple[str, str]]) -> Handover:
    """`found` is in the folder now, and `new` is to be published.

    `last` are the own files of the store's newest run. `made` are the paths and digests that any record vouches for.
    """
    top = {path: sha256 for path, sha256 in found.items() if not (is_shared(path) or path.startswith(f"{HISTORY}/"))}
    ours = {path for path, sha256 in top.items() if (path, sha256) in made or last.get(path) == sha256}
    summaries = [KEPT_RUN.fullmatch(path.removesuffix(f"/{SUMMARY}")) for path in found]
    newest = max([last_run, *(int(match[1]) for match in summaries if match)])

    if last and _is_at_top(found, last_run, last, ours):
        # A file that the user has edited goes along. One that a killed run left in its place does not.
        number, keep = last_run, {path for path in top.keys() & last if path not in ours or top[path] == last[path]}
    elif SUMMARY in ours:  # a whole run that the store does not know, since it was lost or never published
        newest += 1
        number, keep = newest, ours
    else:
        number, keep = 0, set()

    steps = _keeping(found, keep, run_path(Path(), number))
    steps += [("delete", path) for path in sorted((ours | keep) - (keep & {SUMMARY}))]
    for path in sorted(new.keys() & found.keys() - ours - keep):
        if not is_shared(path):
            raise _in_the_way(path)
        if found[path] != new[path]:
            steps.append(("move", path, altered_path(path, found[path])))
    return Handover(newest + 1, steps)


def _is_at_top(found: Digests, run: int, files: Digests, ours: Set[str]) -> bool:
    kept = found.get(str(run_path(Path(), run) / SUMMARY))
    if SUMMARY in ours:
        return found[SUMMARY] == files.get(SUMMARY) != kept
    return kept is None


def _keeping(found: Digests, paths: Set[str], folder: Path) -> list[Step]:
    steps: list[Step] = []
    for path in sorted(paths, key=lambda path: (path == SUMMARY, path)):
        target = str(folder / path)
        if target not in found:
            steps.append(("move" if path == SUMMARY else "copy", path, target))
        elif found[target] != found[path] or path == SUMMARY:
            raise _in_the_way(target)
    return steps


def _in_the_way(path: str) -> InputError:
    return InputError(
        f"{path} in the results folder is not as chirpcheck made it, and would be overwritten",
        "Move it and run the same command, which redoes no recovery.",
    )
