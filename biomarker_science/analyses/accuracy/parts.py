"""The figures and tables that follow from the curve, in the order of the report."""

from biomarker_science.analyses.accuracy import clinical_use, comparison, tables, threshold_tables
from biomarker_science.analyses.accuracy.explorer import explorer
from biomarker_science.analyses.accuracy.findings import Findings
from biomarker_science.analyses.accuracy.plot import ss_pv_roc
from biomarker_science.analyses.accuracy.scene import scene_of
from biomarker_science.analyses.accuracy.threshold_plot import against_threshold
from biomarker_science.report import Figure, Table


def figures_and_tables(found: Findings) -> tuple[list[Figure], list[Table]]:
    if not found.curve:
        return [], [*tables.opening(found), *tables.samples(found)]
    scene = scene_of(found)
    use_figures, use_tables = clinical_use.parts(found, scene)
    figures = [
        ss_pv_roc(scene),
        explorer(scene, ask=found.needs_prevalence),
        *([against_threshold(scene)] if len(found.curve.tp) > 3 else []),
        *comparison.figures(found),
        *use_figures,
    ]
    return figures, [
        *tables.opening(found),
        *threshold_tables.all_of(found, scene),
        *comparison.tables(found),
        *use_tables,
        *tables.samples(found),
    ]
