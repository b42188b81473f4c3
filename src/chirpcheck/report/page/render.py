"""report.html: one file, with no script and nothing to download."""

import math
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from chirpcheck.artifacts.measurement import LEVELS
from chirpcheck.assess.tables import SCHEMAS
from chirpcheck.report.content import Content
from chirpcheck.report.figures.gallery import sections
from chirpcheck.report.page import details
from chirpcheck.report.page.methods import methods
from chirpcheck.report.words import printable


def number(value: float | None, digits: int = 3) -> str:
    if value is None or not math.isfinite(value):
        return "\N{EN DASH}"
    if abs(value) >= 1e8:  # a GPS time
        return f"{value:.4f}"
    text = f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"
    return text.replace("-", "\N{MINUS SIGN}")


def with_error(value: float | None, error: float | None) -> str:
    """To the second digit of the error."""
    if value is None or not error:
        return number(value)
    places = min(max(0, 1 - math.floor(math.log10(error))), 8)
    return f"{value:+.{places}f} \N{PLUS-MINUS SIGN} {error:.{places}f}".replace("-", "\N{MINUS SIGN}")


def render(content: Content) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    environment.filters.update(number=number, with_error=with_error)
    paragraph, references = methods(content)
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
        methods=paragraph,
        references=references,
        levels=LEVELS,
        tables=list(SCHEMAS),
    )
