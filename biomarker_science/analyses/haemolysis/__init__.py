"""From a red-cell dilution series: the miRNAs that haemolysis affects, and a calibration curve."""

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.haemolysis import curves, plot, series, shifts, tables
from biomarker_science.analyses.settings.haemolysis import HaemolysisSettings
from biomarker_science.executor import Executor
from biomarker_science.qpcr.haemolysis import LABELS
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report
from biomarker_science.report.display import counted, stated_percent
from biomarker_science.report.measures import left_out_note, listed


def run(data: Dataset, settings: HaemolysisSettings, executor: Executor) -> Report:
    tubes = series.read(data, settings)
    found = shifts.find(tubes, settings)
    fits = curves.fit_all(tubes, settings.confidence)
    fit = _chosen(fits, settings)
    curve = fit.curve if fit else None
    affected, unsure, steady = ([s.name for s in found if s.verdict == v] for v in shifts.ORDER[:3])
    tested, most = [s for s in found if s.verdict != "Reference"], tubes.percent.max()
    answer = (
        f"Up to {most:g}% red cells affect {len(affected):,} of {counted(len(tested), 'miRNA')}"
        + (f" ({listed(affected)})" if affected else "")
        + f"; unaffected: {len(steady):,}; cannot tell: {len(unsure):,}."
    )
    notes = [*tubes.data.notes, *left_out_note(tubes.data.excluded)]
    also_unsure = settings.leave_out == "all_but_unaffected"
    if unsure:
        fate = "They are listed to be left out" if also_unsure else "They stay in signatures"
        notes.append(f'"Cannot tell" is not "unaffected": {listed(unsure)}. {fate}.')
    if fit:
        label = LABELS[fit.index]
        notes.append(f"Contamination is estimated from this index: {label}. {fit.why}".strip())
    else:
        notes.append(f"There is no calibration curve. {_why_none(fits, settings)}")
    return Report(
        title="Haemolysis",
        answer=answer if tested else "The series has no miRNA to test.",
        notes=notes,
        summary={
            "rows": len(tubes.percent),
            "percentages": tubes.percent.nunique(),
            "mirnas": len(tested),
            "affected": len(affected),
            "unaffected": len(steady),
            "cannot_tell": len(unsure),
            "slope": curve.slope if curve else None,
            "intercept": curve.intercept if curve else None,
            "r_squared": fit.r_squared if fit else None,
        },
        figures=[
            *([plot.shifts(tested, settings.fold)] if tested else []),
            *([plot.calibration(fit, curve)] if fit and curve else []),
        ],
        tables=[
            *(tables.of_shifts(found, settings.confidence) if found else []),
            *([tables.of_curves(fits)] if fits else []),
            *([tables.read_back(fit, curve, settings.confidence)] if fit and curve else []),
        ],
        methods=_methods(settings),
        artifacts={
            "affected": affected + unsure if also_unsure else affected,
            "unaffected": steady,
            "curve": curve.model_dump() if curve else None,
        },
    )


def _why_none(fits: list[curves.Fit], settings: HaemolysisSettings) -> str:
    return " ".join(f"{LABELS[fit.index]}: {fit.why}" for fit in fits) or (
        f"It needs A414, or both {settings.steady_mirna} and {settings.red_cell_mirna}."
    )


def _chosen(fits: list[curves.Fit], settings: HaemolysisSettings) -> curves.Fit | None:
    if not settings.index:
        usable = [fit for fit in fits if fit.curve]
        return min(usable, key=lambda fit: bool(fit.why), default=None)
    for fit in fits:
        if fit.index == settings.index:
            if not fit.curve:
                raise Refusal(fit.why, field="index")
            return fit
    raise Refusal(f"The series lacks the columns for: {LABELS[settings.index]}.", field="index")


def _methods(settings: HaemolysisSettings) -> str:
    level = stated_percent(settings.confidence)
    scale = f", less the mean of {listed(settings.references)}," if settings.references else ""
    family = "its percentages" if settings.simultaneous == "each_mirna" else "all comparisons"
    known = f" Without replicates, an SD of {settings.replicate_sd} was taken as known."
    return (
        f"Each miRNA's mean Cq{scale} at each percentage of red cells was subtracted from the "
        f"clean tube's, a cycle being taken as a doubling. Its {level} intervals use Student's t "
        f"and the SD pooled within tubes, with Bonferroni's correction over {family}. They cover "
        "only what varied between the rows of a tube: with replicate wells alone, not extraction."
        f"{known if settings.replicate_sd else ''} A Cq from {settings.detection_limit:g} up was "
        "a non-detect, and gave a bound. A miRNA was affected if an interval lay wholly outside "
        f"{settings.fold:g}-fold either way, or if it appeared from non-detect; and unaffected if "
        "every interval lay inside. An index was regressed on the percentage by least squares "
        "(the miRNA difference on its log2, without the clean tube). An estimate's interval holds "
        f"the percentages whose {level} prediction interval holds the reading. The design follows "
        "Pizzamiglio and others (2017); the band and the intervals are not taken from that paper."
    )
