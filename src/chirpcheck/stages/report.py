"""REPORT: the page, its figures as PDF, and the tables as CSV and LaTeX."""

from pathlib import Path

from chirpcheck.report.content import Content
from chirpcheck.report.latex.tables import write_tables
from chirpcheck.report.page.render import render
from chirpcheck.report.spreadsheets import write_spreadsheets


def run(root: Path) -> None:
    write_spreadsheets(root)
    content = Content.read(root)
    (root / "report.html").write_text(render(content, write_tables(content)), encoding="utf-8")
