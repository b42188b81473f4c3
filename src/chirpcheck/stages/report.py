"""REPORT: the page, its figures as PDF, and the tables as CSV."""

from pathlib import Path

from chirpcheck.report.content import Content
from chirpcheck.report.page.render import render
from chirpcheck.report.spreadsheets import write_spreadsheets


def run(root: Path) -> None:
    write_spreadsheets(root)
    (root / "report.html").write_text(render(Content.read(root)), encoding="utf-8")
