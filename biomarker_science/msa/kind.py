"""Microsatellite analysis, as the portal sees it."""

from biomarker_science.assay_kind import AssayKind, Measure, Words
from biomarker_science.formats.fragments import read_fragments
from biomarker_science.msa.calls import call
from biomarker_science.msa.controls import check_controls
from biomarker_science.msa.covers import covers
from biomarker_science.msa.dna import grade_yields
from biomarker_science.msa.figure import locus_figure
from biomarker_science.msa.overrides import OVERRIDES, regrade
from biomarker_science.msa.settings import BLOOD, DNA, SCORE, URINE, MsaLabSettings, MsaSettings
from biomarker_science.msa.words import STATUSES

MSA = AssayKind(
    name="msa",
    title="Microsatellite analysis (MSA)",
    settings=MsaSettings,
    lab_settings=MsaLabSettings,
    measures=lambda settings: {SCORE: Measure("LOH count", threshold=1)},
    statuses=STATUSES,
    tubes=lambda settings: {BLOOD: settings.reference_specimen, URINE: settings.test_specimen},
    groups=lambda settings: settings.multiplexes,
    analytes=lambda settings: [marker.name for marker in settings.markers],
    read=lambda data, name, settings=None: read_fragments(data, name),
    covers=covers,
    layout="plate_96",
    call=call,
    group_of=lambda settings: {marker.name: marker.multiplex for marker in settings.markers},
    check_controls=check_controls,
    needs_controls=lambda settings: True,
    overrides=OVERRIDES,
    regrade=regrade,
    extras={DNA: "Urine DNA (ng)"},
    grade_extras=grade_yields,
    fixed_while_blind=["min_called", "min_informative"],
    details=[
        *(f"{name}_{n}" for name in ("size", "reference_height", "test_height") for n in (1, 2)),
        *("new_allele_size", "called", "informative"),
    ],
    signal=lambda arrays: arrays.groupby("reading")["height"].max(),
    figure=locus_figure,
    analyses=["cutoffs"],
    words=Words(
        analyte="marker",
        value="Ratio",
        evidence="peaks",
        signal="Tallest peak (RFU)",
        set_aside="ladders and controls",
        counts={"samples": "Samples", "markers": "Markers", "peaks": "Peaks"},
        templates="msa",
    ),
)
