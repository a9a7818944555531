"""Quantitative and qualitative tests, as the portal sees them."""

from itertools import repeat

import pandas as pd

from biomarker_science.assay_kind import AssayKind, Measure, Words
from biomarker_science.general import values as v
from biomarker_science.general.calls import DETAILS, STATUSES, call, regrade
from biomarker_science.general.controls import check_controls
from biomarker_science.general.figure import wells_figure
from biomarker_science.general.reader import read_results, remarks
from biomarker_science.general.settings import GeneralSettings


def _measures(settings: GeneralSettings) -> dict[str, Measure]:
    return {
        a.name: Measure(a.label, a.positive_from, a.direction, a.unit, a.is_qualitative)
        for a in settings.analytes
    }


def _valid_wells(arrays: pd.DataFrame) -> "pd.Series[float]":
    return (arrays["word"] != v.INVALID).groupby(arrays["reading"]).sum().astype(float)


def _guide(settings: GeneralSettings) -> list[tuple[str, str]]:
    number = "A number, a bound such as <5 or >300, or invalid."
    return [
        *(
            (a.label, "pos, neg, equivocal or invalid." if a.is_qualitative else number)
            for a in settings.analytes
        ),
        ("Replicates", "Copy the code's row, and give each well a row. They are combined."),
        ("Not run yet", "Leave the cell empty, and send it in a later table."),
        ("Controls", 'Add rows with "positive control" or "negative control" in place of a code.'),
    ]


GENERAL = AssayKind(
    name="general",
    title="General test: a number, or positive or negative (ELISA, point of care)",
    settings=GeneralSettings,
    statuses=STATUSES,
    tubes=lambda settings: {"": settings.specimen},
    analytes=lambda settings: list(settings.by_name),
    measures=_measures,
    read=read_results,
    covers=lambda run, groups, settings: list(
        map({name: (name,) for name in settings.by_name}.get, run.readings["group"], repeat(()))
    ),
    call=call,
    details=DETAILS,
    check_controls=check_controls,
    needs_controls=lambda settings: settings.controls_required,
    overrides=["failed"],
    fixed_while_blind=["analytes"],
    regrade=regrade,
    signal=_valid_wells,
    values_recur=True,
    figure=wells_figure,
    remarks=remarks,
    table_guide=_guide,
    words=Words(
        evidence="wells",
        signal="Valid wells",
        counts={"samples": "Samples", "analytes": "Analytes", "values": "Values"},
        upload="Drop a CSV file or a workbook with the codes and a column for each analyte, or "
        "with the columns code, analyte and value.",
    ),
)
