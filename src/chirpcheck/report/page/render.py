"""report.html: one file, with no script and nothing to download."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from chirpcheck.artifacts.measurement import LEVELS
from chirpcheck.assess.tables import SCHEMAS
from chirpcheck.report.content import Content
from chirpcheck.report.digits import number, with_error
from chirpcheck.report.page import details
from chirpcheck.report.page.gallery import sections
from chirpcheck.report.page.methods import methods
from chirpcheck.report.page.software import versions
from chirpcheck.report.words import printable


def render(content: Content, latex_tables: list[str]) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    environment.filters.update(number=number, with_error=with_error)
    software = versions() if content.plan else {}
    paragraph, references = methods(content, software)
    return environment.get_template("report.html").render(
        summary=content.summary,
        is_event=content.is_event,
        arms=details.arm_details(content),
        anchors={name: f"arm-{index}" for index, name in enumerate(content.arms)},
        grid=details.verdict_grid(content),
        failed=details.troubled(content, "failed"),
        flagged=details.troubled(content, "flagged"),
        sections=sections(content),
        provenance=details.provenance(content),
        software=software,
        methods=paragraph,
        references=references,
        levels=LEVELS,
        latex_tables=latex_tables,
        tables=list(SCHEMAS),
    )
