"""qPCR panels, as the portal sees them."""

import pandas as pd

from biomarker_science.assay_kind import AssayKind, Measure, Words
from biomarker_science.qpcr.calls import DETAILS, FAILED, SOME_FAILED, STATUSES, call, regrade
from biomarker_science.qpcr.controls import check_controls, with_controls
from biomarker_science.qpcr.features import STEP
from biomarker_science.qpcr.figure import wells_figure
from biomarker_science.qpcr.indexes import from_absorbances
from biomarker_science.qpcr.panel import on_every_card
from biomarker_science.qpcr.reader import covers, read_mapped, read_run, remarks
from biomarker_science.qpcr.settings import EXTRAS, SCORE, QpcrSettings


def _wells_with_cq(arrays: pd.DataFrame) -> "pd.Series[float]":
    counted = arrays["cq"].notna() & ~arrays["omitted"]
    return counted.groupby(arrays["reading"]).sum().astype(float)


QPCR = AssayKind(
    name="qpcr",
    title="qPCR panel: a Cq for each miRNA or gene",
    settings=QpcrSettings,
    statuses=STATUSES,
    tubes=lambda settings: {"": settings.specimen},
    analytes=lambda settings: list(settings.targets),
    measures=lambda settings: {SCORE: Measure("Targets detected")},
    read=read_run,
    read_mapped=read_mapped,
    repeat_flags=[SOME_FAILED],
    covers=covers,
    on_every_card=on_every_card,
    call=call,
    details=DETAILS,
    check_controls=check_controls,
    with_negatives=with_controls,
    overrides=[FAILED],
    regrade=regrade,
    extras=EXTRAS,
    grade_extras=from_absorbances,
    # With these, a failure rate could be made to count one target's non-detects, or its level.
    fixed_while_blind=[
        *("targets", "detection_limit", "min_detected", "ntc_margin", "spike_ins"),
        *("steady_mirna", "red_cell_mirna"),
    ],
    reread_for=["targets", "spike_ins", "detection_limit"],
    unready=QpcrSettings.unready,
    advice=QpcrSettings.advice,
    signal=_wells_with_cq,
    figure=wells_figure,
    remarks=remarks,
    normalization=STEP,
    analyses=["references"],
    words=Words(
        analyte="target",
        value="Cq",
        evidence="wells",
        signal="Wells with a Cq",
        upload="Drop the exports as the instrument's software wrote them, or a table of Cq "
        "values. Name each sample by its code, and each no-template control NTC.",
        counts={"sample_count": "Samples", "panel_targets": "Targets", "wells": "Wells"},
        templates="qpcr",
    ),
)
