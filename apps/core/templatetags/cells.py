"""How values read on a page."""

import json
from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

from django import template
from django.conf import settings

register = template.Library()


@register.filter
def cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case date():
            return value.isoformat()
        case float():
            return f"{value:.10g}"
    return str(value)


def in_words(value: Any) -> str:
    """JSON without its quotes and braces: `site: North; roles: site, monitor`."""
    if isinstance(value, dict):
        return "; ".join(f"{name}: {in_words(item) or '—'}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(f"({in_words(v)})" if isinstance(v, dict) else in_words(v) for v in value)
    return cell(value)


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


@register.filter
def get(mapping: Mapping[Any, Any] | None, key: Any) -> Any:
    return mapping.get(key, "") if mapping else ""


@register.filter
def as_json(value: Any) -> str:
    return json.dumps(value)


@register.simple_tag
def is_demo() -> bool:
    return settings.DEMO
