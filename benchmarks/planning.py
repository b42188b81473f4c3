"""The cost of PLAN and INJECT, and how soon a bad campaign is refused. Run it where chirpcheck is installed.

python benchmarks/planning.py refusals [plan|run]   wall seconds of the command
python benchmarks/planning.py scale                 CPU seconds and memory; needs the science libraries
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = (Path(__file__).parents[1] / "examples" / "quickstart.yaml").read_text()
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
MISTAKES = {
    "unknown key": ("repeats:", "repeets:"),
    "unknown waveform": ("IMRPhenomXHM", "IMRPhenomXMH"),
    "missing file": ("H1: {asd: aLIGO", "H1: {asd: curves/aLIGO"),
    "ASD given as PSD": ("H1: {asd:", "H1: {psd:"),
    "signal too long": ("chirp_mass: 30", "chirp_mass: 8"),
    "too many units": ("repeats: 8", "repeats: 1000000"),
    "too many samples": ("duration: 4", "duration: 100000"),
    "too large a file": ("seed: 1", "seed: 1\n" + "# padding\n" * 200_000),
    "too many values": ("seed: 1", "seed: [" + "1, " * 300_000 + "]"),
    "too deep": ("seed: 1", "seed: " + "[" * 100_000),
    "alias bomb": ("seed: 1\n", ALIASES),
}


def refusals(folder: Path, command: str = "plan") -> None:
    for mistake, change in MISTAKES.items():
        (folder / "campaign.yaml").write_text(EXAMPLE.replace(*change))
        arguments = [command, "campaign.yaml", *(["--outdir", "results"] if command == "run" else [])]
        start, before = time.monotonic(), children().ru_utime + children().ru_stime
        done = subprocess.run(
            [sys.executable, "-m", "chirpcheck", *arguments], cwd=folder, capture_output=True, text=True
        )
        cpu = children().ru_utime + children().ru_stime - before
        print(f"{mistake}: status {done.returncode}, {time.monotonic() - start:.1f} s wall, {cpu:.1f} s CPU")
        print(f"    {done.stderr.strip()}")
    print(f"Largest process: {children().ru_maxrss / 1024:.0f} MB")


def children() -> resource.struct_rusage:
    return resource.getrusage(resource.RUSAGE_CHILDREN)


def scale(folder: Path) -> None:
    from chirpcheck.stages import plan

    start, end = EXAMPLE.index("injections:"), EXAMPLE.index("control:")
    for count in (10, 1_000, 10_000, 100_000):
        text = f"{EXAMPLE[:start]}injections: {{from_prior: {count}}}\n{EXAMPLE[end : EXAMPLE.index('factors:')]}"
        (folder / "campaign.yaml").write_text(text)
        before = time.process_time()
        plan.run(folder / "campaign.yaml", None, set(), "", folder / str(count), batch_size=1000)
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"PLAN, {count:,} prior draws: {time.process_time() - before:.1f} s CPU, {memory:.0f} MB")
    code = "import pathlib; from chirpcheck.stages import inject; "
    code += "inject.run(pathlib.Path('batches/00000/inject.json'), pathlib.Path())"
    for count in (10, 1_000):
        before = children().ru_utime + children().ru_stime
        subprocess.run([sys.executable, "-c", code], cwd=folder / str(count), check=True)
        print(f"INJECT, {count:,} units: {children().ru_utime + children().ru_stime - before:.1f} s CPU, with imports")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"refusals": refusals, "scale": scale}[sys.argv[1]](Path(scratch), *sys.argv[2:])
