"""Where the pipeline's files are: beside `src/` in a checkout, and inside the package in a wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
PIPELINE = PACKAGE / "_pipeline" if (PACKAGE / "_pipeline").is_dir() else PACKAGE.parents[1]
"""The folder that holds main.nf, provenance/, schemas/, containers/ and examples/."""
