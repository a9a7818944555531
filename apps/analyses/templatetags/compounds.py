from typing import Any

from django import template
from django.urls import reverse
from django.utils.safestring import SafeString

from apps.analyses import contrasts
from apps.analyses.compounds import selectors
from apps.analyses.compounds.models import Identification
from apps.analyses.templatetags.reports import with_links

register = template.Library()


@register.inclusion_tag("analyses/compounds/next.html", takes_context=True)
def next_steps(context: template.Context, part: dict[str, Any]) -> dict[Any, Any]:
    """What one can go on to from a finished classifier or table of contrasts."""
    analysis, by = part["analysis"], context["member"]
    if analysis.name not in selectors.SOURCES or not analysis.report:
        return {}
    steps = {
        **{name: context.get(name) for name in ("study", "may", "csrf_token")},
        **{"analysis": analysis, "rows": contrasts.rows(analysis), "is_stale": part["is_stale"]},
    }
    if selectors.has_spectra(analysis.round):
        found = selectors.of_analysis(analysis, by)
        steps |= {"has_spectra": True, "found": found, "library": selectors.library_in_use(by)}
    return steps


@register.simple_tag
def compounds_report(found: Identification) -> SafeString:
    export = reverse("export-compounds", args=[found.round.study_id, found.pk])
    return with_links(found.report, export)
