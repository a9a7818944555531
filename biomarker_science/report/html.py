"""A report as HTML: a fragment for the portal's page, or one file that needs no network."""

import json

from jinja2 import Environment, PackageLoader, StrictUndefined

from biomarker_science.report.model import Report

_templates = Environment(
    loader=PackageLoader("biomarker_science.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["as_json"] = json.dumps


def render_body(report: Report) -> str:
    """Everything but the title, escaped, with no script or style. The page draws each `.figure`."""
    return _templates.get_template("body.html").render(report=report)


def render_page(report: Report) -> str:
    from plotly.offline import get_plotlyjs  # slow to import, and a fragment does without it

    return _templates.get_template("page.html").render(report=report, plotly_js=get_plotlyjs)
