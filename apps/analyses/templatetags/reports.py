from typing import Any

from django import template
from django.utils.safestring import SafeString, mark_safe

from biomarker_science.report import Report
from biomarker_science.report.html import render_body

register = template.Library()


@register.filter
def report_body(report: Report | dict[str, Any]) -> SafeString:
    """The report's own template has escaped every text in it."""
    return mark_safe(render_body(Report.model_validate(report)))
