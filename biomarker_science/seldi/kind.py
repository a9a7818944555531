"""SELDI-TOF, as the portal sees it."""

from biomarker_science.assay_kind import AssayKind, Measure, Words
from biomarker_science.seldi.calls import DETAILS, FAILED, SCORE, STATUSES, USABLE, call, regrade
from biomarker_science.seldi.features import STEP
from biomarker_science.seldi.figures import call_figure
from biomarker_science.seldi.reader import read, remarks
from biomarker_science.seldi.settings import Processing, SeldiSettings

SELDI = AssayKind(
    name="seldi",
    title="SELDI-TOF or MALDI-TOF spectra",
    settings=SeldiSettings,
    statuses=STATUSES,
    tubes=lambda settings: {"": settings.specimen},
    analytes=lambda settings: [SCORE],
    measures=lambda settings: {SCORE: Measure("Ion current")},
    read=read,
    reread_for=list(Processing.model_fields),
    judging_only=[n for n in SeldiSettings.model_fields if n not in Processing.model_fields],
    call=call,
    details=DETAILS,
    overrides=[FAILED, USABLE],
    regrade=regrade,
    figure=call_figure,
    remarks=remarks,
    features=STEP,
    layout="chip_8",
    signal=lambda arrays: arrays.groupby("reading")["intensity"].max(),
    words=Words(
        analyte="reading",
        value="Ion current",
        evidence="points",
        signal="Highest intensity",
        set_aside="reference spots",
        counts={"spectra": "Spectra", "points": "Points"},
        upload="Drop the spectra or peak tables, or a zip of them. Put the code in each sample's "
        'or file\'s name, and "pooled_ref" in that of a reference spot.',
    ),
)
