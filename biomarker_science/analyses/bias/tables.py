from collections.abc import Sequence

import numpy as np

from biomarker_science.analyses.bias.findings import Findings
from biomarker_science.analyses.bias.strata import Offer
from biomarker_science.design import comparability
from biomarker_science.design.fields import Field
from biomarker_science.report import Cell, Column, Table
from biomarker_science.report.measures import counts, listed
from biomarker_science.stats.association import areas

NONE, UNTESTED = "None found", "Not tested"


def _moved(found: Findings, field: Field) -> str:
    if places := found.moved(field):
        return listed(found.results.labels[place] for place in places)
    return NONE if any(one.field == field for one in found.effects) else UNTESTED


def _reading(found: Findings, field: Field) -> str:
    if field in found.confounding:
        return "Confounds the results"
    if field in found.inseparable:
        return "Cannot be told from the outcome"
    if found.differs(field):
        return "Unbalanced"
    if found.moves(field):
        return "Affects the results"
    if any(one.field.name == field.name for one in found.differing):
        return "Recorded unevenly"
    tested = [*(one.field for one in found.corrected), *(one.field for one in found.effects)]
    return "No finding" if field in tested else UNTESTED


def by_field(found: Findings, section: str) -> Table:
    tested = {one.field for one in found.corrected}
    return Table(
        title="Findings by field",
        section=section,
        note="“Not tested”: the field does not vary, or too few people have it recorded.",
        columns=[
            Column(title=title)
            for title in ("Field", "Finding", "Cases against controls", "Results that go with it")
        ],
        rows=[
            [
                field.label,
                _reading(found, field),
                "Differs" if found.differs(field) else NONE if field in tested else UNTESTED,
                _moved(found, field),
            ]
            for field in dict.fromkeys([*found.flagged, *found.fields.found])
        ],
    )


def against_outcome(found: Findings, section: str) -> Table:
    table = comparability.table("Fields against outcome", found.comparisons, found.corrected)
    return table.model_copy(update={"section": section})


def within_groups(found: Findings, section: str) -> list[Table]:
    strength = (
        "Strength is a rank correlation; for a category, the root of the share of the ranks' "
        "variance that it explains beyond chance."
    )
    start = [Column(title="Field"), Column(title="Group"), *counts("Participants")]
    middle = [Column(title="Strength", format="decimal"), Column(title="Test")]
    corrected = Column(title="Corrected p", format="p")
    of_score: list[list[Cell]] = []
    of_features: list[list[Cell]] = []
    for one in sorted(found.effects, key=lambda one: one.p):
        who: list[Cell] = [one.field.label, one.group, one.people]
        if one.is_score:
            of_score.append([*who, one.strength, one.test, one.p, one.corrected])
        else:
            name = found.results.labels[one.place]
            of_features.append([*who, len(one.moved), name, one.strength, one.test, one.corrected])
    tables = [
        Table(
            title="Fields against the score, within each outcome group",
            section=section,
            note=strength,
            columns=[*start, *middle, Column(title="p", format="p"), corrected],
            rows=of_score,
        ),
        Table(
            title="Fields against the features, within each outcome group",
            section=section,
            note=f"The last three columns are those of the closest feature. {strength}",
            columns=[
                *start,
                *counts("Features affected"),
                Column(title="Closest feature"),
                *middle,
                corrected,
            ],
            rows=of_features,
        ),
    ]
    return [table for table in tables if table.rows]


def repeats(found: Findings, offers: Sequence[Offer], sign: int, section: str) -> Table:
    case, scored = found.cohort.case, found.results.has_score

    def area(rows: np.ndarray) -> list[Cell]:
        score = sign * found.results.values[rows, :1]
        return [float(areas(score, case[rows])[0])] if scored else []

    everyone = int(found.people.case.sum()), int((~found.people.case).sum())
    return Table(
        title="Without a suspect stratum",
        section=section,
        note="Exploratory: the strata were chosen from these data. Add the row filters to any "
        "analysis to repeat it."
        + (" The AUC is that of the same scores, with nothing fitted again." if scored else ""),
        columns=[
            Column(title="Field"),
            Column(title="Row filters"),
            *counts("Cases", "Controls"),
            *([Column(title="AUC of the score", format="decimal")] if scored else []),
        ],
        rows=[
            ["Everyone", None, *everyone, *area(np.ones(len(case), dtype=bool))],
            *(
                [o.field.label, ", ".join(o.repeat.where), o.cases, o.controls, *area(o.kept)]
                for o in offers
            ),
        ],
    )
