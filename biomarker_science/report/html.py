"""A report as HTML: a fragment for the portal's page, or one file that needs no network."""

import base64
import json
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from biomarker_science.report.model import Report, Table

STATIC = Path(__file__).parent / "static"
MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

# The address of a table's download, in the format named.
Links = Callable[[Table, str], str]


@cache
def assets(suffix: str) -> list[str]:
    """The scripts or style sheets that every report needs, the shared one first."""
    names = sorted(path.name for path in STATIC.glob(f"*{suffix}"))
    return sorted(names, key=lambda name: name != f"report{suffix}")


_templates = Environment(
    loader=PackageLoader("biomarker_science.report"),
    extensions=["jinja2.ext.do"],
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(
    as_json=lambda value: json.dumps(value, separators=(",", ":")),
    assets=assets,
    asset=lambda name: (STATIC / name).read_text(encoding="utf-8"),
)
_templates.tests["hash"] = re.compile("[0-9a-f]{64}").fullmatch


def _embedded(table: Table, format: str) -> str:
    from biomarker_science.report.sheets import table_file  # loads pandas

    content = base64.b64encode(table_file(table, format)).decode()
    return f"data:{MEDIA_TYPES[format]};base64,{content}"


def render_body(report: Report, links: Links = _embedded, rest_at: str = "") -> str:
    """Everything but the title, escaped, with no script or style. The page draws each `.figure`.

    With `rest_at`, only the opening, with links to the sections at that address.
    """
    parts: Any = _templates.get_template("parts.html").module
    return str(parts.body(report, links, level=2 if rest_at else 1, rest_at=rest_at))


def render_page(report: Report, chapters: Sequence[Report] = ()) -> str:
    """`chapters` follow the report, each under its own title."""
    from plotly.offline import get_plotlyjs  # slow to import, and a fragment does without it

    return _templates.get_template("page.html").render(
        report=report, chapters=chapters, links=_embedded, plotly_js=get_plotlyjs
    )
