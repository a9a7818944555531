from typing import Any

from django import template
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.safestring import SafeString, mark_safe

from apps.analyses.models import Analysis
from biomarker_science.report import Report, Table
from biomarker_science.report.html import assets, render_body

register = template.Library()


@register.simple_tag
def report_assets() -> SafeString:
    plotly = static("plotly/plotly.min.js")
    sheets = ([static(f"report/{name}")] for name in assets(".css"))
    scripts = ([static(f"report/{name}"), plotly] for name in assets(".js"))
    return format_html_join("", '<link rel="stylesheet" href="{}">', sheets) + format_html_join(
        "", '<script src="{}" data-plotly="{}" defer></script>', scripts
    )


@register.filter
def report_body(report: Report | dict[str, Any]) -> SafeString:
    """The report's own template has escaped every text in it."""
    return mark_safe(render_body(Report.model_validate(report)))


@register.simple_tag
def stored_report(analysis: Analysis, opening: bool = False) -> SafeString:
    place = [analysis.round.study_id, analysis.pk]
    whole = reverse("analysis", args=place) if opening else ""
    return with_links(analysis.report, reverse("export-analysis", args=place), whole)


def with_links(stored: Any, export: str, whole: str = "") -> SafeString:
    """Its tables download through the export, which is audited."""
    report = Report.model_validate(stored)
    numbers = {id(table): number for number, table in enumerate(report.tables, 1)}

    def link(table: Table, format: str) -> str:
        return f"{export}?table={numbers[id(table)]}&export={format}"

    return mark_safe(render_body(report, link, whole))
