from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html

register = template.Library()


@register.simple_tag(takes_context=True)
def about(context: template.RequestContext, *subjects: str) -> bool:
    """Whether this page's route names one of these, as `import-visits` names `visit`."""
    name = context["request"].resolver_match.url_name
    words = {name, *name.split("-")}
    return any(subject in words or f"{subject}s" in words for subject in subjects)


@register.simple_tag(takes_context=True)
def tab(
    context: template.RequestContext,
    label: str,
    route: str,
    *subjects: str,
    on: Any = None,
    current: Any = None,
) -> str:
    """A link to a route about the study, or about `on`, marked while its subject is shown."""
    link = reverse(route, args=[context["study"].pk, *([on.pk] if on else [])])
    is_here = current or link == context["request"].path or about(context, *subjects)
    marked = format_html(' aria-current="{}"', "page") if is_here else ""
    return format_html('<a href="{}"{}>{}</a>', link, marked, label)
