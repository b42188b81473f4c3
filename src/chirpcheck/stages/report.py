"""REPORT: the page, the figures and the tables as CSV."""

import json
from html import escape
from pathlib import Path


def run(root: Path) -> None:
    summary = json.loads((root / "summary.json").read_text(encoding="utf-8"))
    sentences = "".join(f"<p>{escape(sentence)}</p>" for sentence in summary["headline"])
    (root / "figures").mkdir(exist_ok=True)
    page = f'<!doctype html><meta charset="utf-8"><h1>{escape(summary["name"])}</h1>{sentences}'
    (root / "report.html").write_text(page, encoding="utf-8")
