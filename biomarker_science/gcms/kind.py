"""GC-MS, as the portal sees it."""

from biomarker_science.assay_kind import AssayKind, Measure, Words
from biomarker_science.gcms.calls import CHROMATOGRAM, DETAILS, STATUSES, call
from biomarker_science.gcms.features import STEP
from biomarker_science.gcms.figures import run_figure
from biomarker_science.gcms.reader import read
from biomarker_science.gcms.settings import NO_WINDOW, GcmsSettings, InternalStandard
from biomarker_science.general.calls import regrade

GCMS = AssayKind(
    name="gcms",
    title="GC-MS (gas chromatography with mass spectrometry)",
    settings=GcmsSettings,
    statuses=STATUSES,
    tubes=lambda settings: {"": settings.specimen},
    analytes=lambda settings: [CHROMATOGRAM],
    measures=lambda settings: {CHROMATOGRAM: Measure("Internal standard's area")},
    read=read,
    reread_for=list(InternalStandard.model_fields),
    fixed_while_blind=list(InternalStandard.model_fields),
    unready=lambda settings: "" if settings.window else NO_WINDOW,
    judging_only=[
        n
        for n in GcmsSettings.model_fields
        if n not in {*InternalStandard.model_fields, "specimen"}
    ],
    call=call,
    details=DETAILS,
    overrides=["failed"],
    regrade=regrade,
    signal=lambda arrays: arrays.groupby("reading")["ion"].max(),
    figure=run_figure,
    remarks=lambda summary: summary.get("remarks", []),
    features=STEP,
    blank_every=5,
    words=Words(
        analyte="result",
        value="Standard's area",
        evidence="chromatogram",
        signal="Standard's ion (highest count)",
        set_aside="blanks",
        counts={"scans": "Scans", "minutes": "Length (minutes)"},
        upload="Drop each injection's ANDI (AIA) NetCDF file, named with its code, or a zip of "
        'them. Add the blanks, with "blank" in their names.',
    ),
)
