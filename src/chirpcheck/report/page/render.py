"""report.html: one file, with no script and nothing to download."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from chirpcheck.artifacts.measurement import LEVELS
from chirpcheck.assess.tables import SCHEMAS
from chirpcheck.assess.verdicts.phrases import TESTS
from chirpcheck.physics.parameters import SOLAR_MASS
from chirpcheck.report.advice import has_verdict, next_step, terms
from chirpcheck.report.content import Content
from chirpcheck.report.digits import number, with_error
from chirpcheck.report.page import details
from chirpcheck.report.page.gallery import sections
from chirpcheck.report.page.methods import methods
from chirpcheck.report.page.software import versions
from chirpcheck.report.tally import NOT_ASKED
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
        has_verdict=has_verdict(content.summary),
        terms=terms(content.summary),
        step=next_step(content.summary, "DIR", has_plan=content.plan is not None),
        tests=TESTS,
        not_asked=NOT_ASKED,
        units={name: each.unit.replace(SOLAR_MASS, "M\N{SUN}") for name, each in content.registry.items()},
        arms=details.arm_details(content),
        anchors={name: f"arm-{index}" for index, name in enumerate(content.arms)},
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
