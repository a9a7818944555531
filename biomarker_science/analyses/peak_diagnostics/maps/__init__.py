"""Heat maps of the spectra around a few peaks, in which a bias from storage shows."""

import numpy as np
import pandas as pd

from biomarker_science.analyses.cohort import Cohort
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.peak_diagnostics import rounds
from biomarker_science.analyses.peak_diagnostics.maps import chosen, findings, plot, report
from biomarker_science.analyses.settings.peak_diagnostics import ROUND, TRAINING, HeatMapsSettings
from biomarker_science.design.differences import holm
from biomarker_science.executor import Executor
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report
from biomarker_science.report.measures import left_out_note

NO_SPECTRA = "Heat maps need the spectra, which a table or a bundle lacks. Draw them in the portal."


def _people(data: Dataset, settings: HeatMapsSettings) -> dict[str, Cohort]:
    """By round; a round by itself has no name."""
    if ROUND not in data.table or TRAINING not in set(data.table[ROUND]):
        everyone = pd.Series(True, data.table.index)
        return {"": rounds.people(data, everyone, settings, settings.visit)}
    training = data.table[ROUND] == TRAINING
    return {
        TRAINING: rounds.people(data, training, settings, None),
        rounds.VALIDATION: rounds.people(data, ~training, settings, settings.visit),
    }


def run(data: Dataset, settings: HeatMapsSettings, executor: Executor) -> Report:
    if not data.traced or not data.traced.traces:
        raise Refusal(NO_SPECTRA)
    people = _people(data, settings)
    masses, how = chosen.peaks(next(iter(people.values())), data.traced, settings, executor)
    by_round = {
        name: findings.groups(found, data.traced.traces, masses, settings.span)
        for name, found in people.items()
    }
    everyone = [group for groups in by_round.values() for group in groups]
    figures = []
    trends: list[findings.Trend] = []
    for peak, mass in enumerate(masses):
        if all(np.isnan(group.heights[:, peak]).all() for group in everyone):
            raise Refusal(f"No spectrum has any signal at m/z {mass:g}.", field="around")
        colours = plot.colour_range(everyone, peak)
        for name, groups in by_round.items():
            drawn = plot.heat_map(groups, peak, mass, settings.span, colours)
            title = f"Peak {peak + 1}: m/z {mass:.1f}{report.within(name)}"
            figures.append(plot.figure(title, drawn, is_first=not trends))
            trends += [findings.trend(name, group, peak, mass) for group in groups]
    tested = iter(holm([trend.p for trend in trends if trend.p is not None]))
    adjusted = [None if trend.p is None else float(next(tested)) for trend in trends]
    known = [(p, trend.mass) for p, trend in zip(adjusted, trends, strict=True) if p is not None]
    notes = [note for name, found in people.items() for note in rounds.left_out(found, name)]
    return Report(
        title="Heat maps around peaks",
        answer=report.answer(trends, adjusted),
        notes=[*data.notes, *left_out_note(data.excluded), *notes],
        summary={
            "peaks": len(masses),
            "participants": sum(len(group.dates) for group in everyone),
            "peaks_with_trend": len({m for p, m in known if p < report.LEVEL}) if known else None,
            "smallest_p": min(known)[0] if known else None,
        },
        figures=figures,
        tables=[report.trends_table(trends, adjusted), report.dates_table(by_round)],
        methods=report.methods(how, data.combine, settings.visit),
        artifacts={"masses": masses},
    )
