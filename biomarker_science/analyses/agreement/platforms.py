"""The same samples on two platforms: the agreement of numbers, for every marker that both have."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biomarker_science.analyses import columns, filters
from biomarker_science.analyses.agreement import numbers, panel, rows
from biomarker_science.analyses.agreement.numbers import plot
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.haemolysis.cells import cq_of, named
from biomarker_science.analyses.settings import AgreementSettings
from biomarker_science.analyses.settings.platforms import PlatformsSettings
from biomarker_science.executor import Executor
from biomarker_science.qpcr.names import key
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report
from biomarker_science.report.display import counted, stated_percent
from biomarker_science.report.measures import left_out_note, listed

FEWEST_FOR_A_MEAN = 10
RUN = ["lab", "sample", "replicate"]


def run(data: Dataset, settings: PlatformsSettings, executor: Executor) -> Report:
    data = filters.filtered(data, settings.where)
    table, notes = _shared(_results(data, settings))
    references: list[str] = []
    if settings.scale == "cq":
        table, references, said = _normalized(data, table, settings)
        notes += said
    elif settings.references:
        raise Refusal("Only Cq values are normalized. Leave this out.", field="references")
    plotted = named(settings.plots, table["marker"].unique(), "plots")
    usual = AgreementSettings(results="numbers", confidence=settings.confidence)
    found = numbers.find(rows.read(replace(data, table=table), usual), usual, executor)
    pairs = {pair.marker: pair for pair in [*found.pairs, *found.other_markers]}
    markers = panel.judged(list(pairs.values()), settings.least_concordance, references)
    if not markers:
        raise Refusal("No marker has a result for the same sample on both platforms.")
    if lacking := sorted({*table["marker"]} - {*pairs}):
        notes.append(f"No sample has a result on both platforms for {listed(lacking)}.")
    drawn = [pairs[n] for n in plotted if n in pairs and pairs[n].differences.sd is not None]
    if undrawn := [name for name in plotted if name not in {pair.marker for pair in drawn}]:
        notes.append(f"Too few numbers to plot: {listed(undrawn)}.")
    summary = {"samples": table["sample"].nunique(), **panel.summary(markers)}
    first, second = markers[0].pair.labs
    return Report(
        title="Agreement between platforms",
        answer=f"On {counted(table['sample'].nunique(), 'sample')}, {first} and {second} agree on "
        f"{summary['agree']} of {counted(len(markers), 'marker')} (concordance of at least "
        f"{settings.least_concordance:g}); below that: {summary['disagree']}; cannot tell: "
        f"{summary['cannot_tell']}.",
        notes=[*data.notes, *notes, *left_out_note(data.excluded)],
        summary=summary,
        figures=[
            *panel.figures(markers, settings.least_concordance),
            *(
                drawing.model_copy(
                    update={"section": pair.marker, "title": f"{pair.marker}. {drawing.title}"}
                )
                for pair in drawn
                for drawing in (plot.bland_altman(pair, found), plot.lab_against_lab(pair, found))
            ),
        ],
        tables=[panel.table(markers, settings.confidence)],
        methods=_methods(settings, references),
        artifacts={"references": references, "markers": [m.numbers() for m in markers]},
    )


def _results(data: Dataset, settings: PlatformsSettings) -> pd.DataFrame:
    """Under the agreement analysis's own column names, with each marker spelled one way."""

    def text(name: str) -> pd.Series:
        return columns.required(data, name, columns.groups(data.table[name]))

    side = columns.first_column(data, "platform", "lab") or columns.column(data, "platform")
    sample, marker, result = (columns.column(data, n) for n in ("sample", "marker", "result"))
    person = columns.participant_column(data, settings.participant) or sample
    replicate = columns.first_column(data, "replicate")
    qualifier = columns.first_column(data, f"{result}_qualifier")
    markers = text(marker)
    spelling: dict[str, str] = {}
    same = {name: spelling.setdefault(key(name), name) for name in markers.unique()}
    table = pd.DataFrame(
        {
            "lab": text(side),
            "sample": text(sample),
            "participant": text(person),
            "replicate": text(replicate) if replicate else "",
            "marker": markers.map(same),
            "result": data.table[result],
            "result_qualifier": data.table[qualifier] if qualifier else "",
        }
    )
    if (n := table["lab"].nunique()) != 2:
        message = f"This compares two platforms, and the table has {n}."
        raise Refusal(message, field=data.label(side))
    return table


def _shared(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    notes = []
    for name in ("sample", "marker"):
        both = table.groupby(name)["lab"].transform("nunique") == 2
        if not both.any():
            raise Refusal(f"The two platforms have no {name} in common.")
        if alone := table.loc[~both, name].nunique():
            notes.append(f"On one platform only, and so not compared: {counted(alone, name)}.")
        table = table[both]
    return table, notes


def _normalized(
    data: Dataset, table: pd.DataFrame, settings: PlatformsSettings
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """-dCq, by the same references on both sides. A non-detect becomes an upper bound."""
    cq, undetected = cq_of(replace(data, table=table), "result", settings.detection_limit)
    wells = table.assign(cq=cq.mask(undetected), missed=undetected).groupby([*RUN, "marker"])
    exact = wells["cq"].mean().mask(wells["missed"].any()).unstack("marker")
    # A run that failed altogether must not cost every other sample its references.
    exact = exact.dropna(how="all")
    references = named(settings.references, table["marker"].unique(), "references")
    if not references:
        references = list(exact.dropna(axis=1).columns)
        if len(references) < FEWEST_FOR_A_MEAN:
            raise Refusal(
                f"Both platforms detected only {counted(len(references), 'miRNA')} in every "
                f"sample, and a global mean takes {FEWEST_FOR_A_MEAN}. Name the reference miRNAs.",
                field="references",
            )
    level = exact[references].mean(axis=1, skipna=False).rename("level")
    base = table.join(level, on=RUN)["level"]
    notes = []
    if lost := len(table.loc[base.isna(), RUN].drop_duplicates()):
        notes.append(f"Left out for lack of a reference miRNA: {counted(lost, 'measurement')}.")
    table = table.assign(result=base - cq, result_qualifier=np.where(undetected, "<", ""))
    # A lone reference is 0 in every sample.
    if len(references) == 1:
        table = table[table["marker"] != references[0]]
    if table["result"].isna().all():
        raise Refusal("No sample has these references and another miRNA.", field="references")
    return table, references, notes


def _methods(settings: PlatformsSettings, references: list[str]) -> str:
    normalized = (
        "On both platforms, each Cq was subtracted from its sample's mean Cq of the same "
        f"{counted(len(references), 'miRNA')} ({listed(references)}), so that higher means more "
        "and 1 is a doubling. "
    )
    return (normalized if references else "") + (
        "Replicates were averaged; with a bound among them they became that bound. For each "
        "marker, Lin's concordance and Bland and Altman's bias and limits of agreement (the first "
        "platform less the second, ± 1.96 SD) used only the samples with a number on both. "
        "Non-detects entered only the agreement on detection. Intervals are "
        f"{stated_percent(settings.confidence)}, for each marker by itself, and allow for "
        "participants with several samples."
    )
