"""The mapping as the page shows it, and as the page sends it back."""

import json
from typing import Any

from django.http import QueryDict
from django.template.defaultfilters import pluralize
from django.utils.datastructures import MultiValueDict

from apps.analyses.quick.examining import Examined
from apps.analyses.quick.schemas import LISTS, MARKER, ROLES, SIDES
from biomarker_science.refusal import Refusal

# Past this many, markers get no row of their own, and one choice stands for them all.
MARKERS_SHOWN, OTHERS_SHOWN = 30, 300
PLAIN = ["name", "source", "marker", "direction", "threshold", "design"]
ASKED = {
    "participant": "Which column says whose row it is? Choose it under Columns, or tick that "
    "every row is a different person."
}


def _texts(written: str) -> list[str]:
    try:
        return list(map(str, json.loads(written)))
    except (ValueError, TypeError):
        raise Refusal("The page is out of date. Load it again.") from None


def entered(sent: QueryDict, files: MultiValueDict[str, Any]) -> dict[str, Any]:
    """Headers and outcomes travel as JSON, since a browser rewrites the line breaks in a value."""
    values: dict[str, Any] = {"file": files["file"]} if "file" in files else {}
    if "columns" not in sent:
        return values
    values |= {name: sent[name] for name in PLAIN if sent.get(name)}
    values |= dict.fromkeys(ROLES, "") | {name: [] for name in (*LISTS, *SIDES)}
    for written, use in zip(sent.getlist("columns"), sent.getlist("use"), strict=False):
        if use in LISTS:
            values[use] += _texts(written)
        elif use in ROLES:
            if values[use]:
                raise Refusal(f"Only one column can be: {ROLES[use]}.")
            values[use] = "".join(_texts(written))
    if not values["participant"] and "one_row_each" not in sent:
        # With every column spoken for there is nothing left to guess, so this is asked.
        del values["participant"]
    if _texts(sent.get("outcomes_of", "[]")) == [values["outcome"]]:
        for place, value in enumerate(_texts(sent.get("outcomes", "[]"))):
            if (side := sent.get(f"side.{place}")) in SIDES:
                values[side].append(value)
    values["marker"] = "".join(_texts(values.get("marker", "[]")))
    if values["marker"] not in values[MARKER]:
        del values["marker"]
    return values


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}"


def in_words(found: Examined) -> str:
    if not (n := found.counts):
        return ""
    where = [_count(k, noun) for k, noun in [(n.sites, "site"), (n.labs, "lab")] if k > 1]
    parts = [_count(n.participants, "participant"), _count(n.visits, "visit"), *where]
    return (
        f"{_count(len(found.table), 'row')}: {', '.join(parts)}, {_count(n.markers, 'marker')}. "
        f"Outcomes pending: {n.pending_visits:,}. Results missing or invalid: "
        f"{n.missing_results:,} of {n.results + n.missing_results:,}."
    )


def column_list(found: Examined) -> dict[str, Any]:
    """Drawn once for a file. From then on it is the reader's to change."""
    mapping = found.mapping
    others = [header for header, use in found.uses.items() if use != MARKER]
    folded = {*mapping.markers[MARKERS_SHOWN:]}
    if len(others) > OTHERS_SHOWN:
        raise Refusal(
            f"{len(others):,} columns hold no results, and the page can list {OTHERS_SHOWN}. "
            "Delete those that you do not need.",
            source=found.table.name,
        )
    return {
        "uses": {"Many columns can be": LISTS, "One column can be": ROLES},
        "columns": [(found.column(h), json.dumps([h])) for h in found.uses if h not in folded],
        "folded": mapping.markers[MARKERS_SHOWN:],
        "folded_json": json.dumps(mapping.markers[MARKERS_SHOWN:]),
    }


def shown(found: Examined) -> dict[str, Any]:
    mapping, outcomes = found.mapping, found.outcomes.values if found.outcomes else []
    return {
        "mapping": mapping,
        "sides": SIDES,
        "markers": [(header, json.dumps([header])) for header in mapping.markers],
        "outcomes": outcomes,
        "outcomes_of": json.dumps([mapping.outcome]),
        "outcomes_json": json.dumps([outcome.value for outcome in outcomes]),
        "questions": [ASKED.get(q.field or "", q.message) for q in found.questions],
        "refusal": Refusal(found.errors, source=found.table.name) if found.errors else None,
        "summary": in_words(found),
        "notes": found.notes,
    }
