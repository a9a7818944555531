"""What the frozen model adds to an existing model or test: likelihood, AUC and net benefit."""

import numpy as np

from biomarker_science.analyses.accuracy.clinical_use import benefit_figure
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.update import existing, tables
from biomarker_science.analyses.update.findings import Findings, Part
from biomarker_science.executor import Executor
from biomarker_science.report import Cell, Column, Figure, Table, display, look
from biomarker_science.report.measures import counts, interval_columns, listed, with_interval
from biomarker_science.stats import roc
from biomarker_science.stats.added_value import Added, Gain, added_value
from biomarker_science.stats.logistic import NoFit

SECTION = "Added value"
TABLED = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
NO_PREVALENCE = (
    "There is no net benefit yet: people were enrolled by outcome, so their share of cases is no "
    "prevalence. Run this again with the prevalence among those who would be tested."
)
METHOD = (
    "For the added value, logistic regressions on the existing tests, without and with the frozen "
    "model's log-odds, were fitted to the same participants and compared by their likelihood "
    "ratio. Both were fitted again to {:,} resamples, drawn within cases and controls, to take "
    "the optimism from AUC and net benefit. A change's interval is the resamples' percentiles, "
    "shifted by that optimism."
)


def _risks(prevalence: float) -> np.ndarray:
    """Up to where a positive would have to multiply the odds by ten."""
    top = min(10 * prevalence / (1 + 9 * prevalence), 0.9)
    return np.union1d(np.linspace(0, top, 41)[1:], [risk for risk in TABLED if risk <= top])


def _cells(gain: Gain, times: int = 1) -> list[Cell]:
    numbers = gain.without, gain.both, gain.change.value, gain.change.low, gain.change.high
    return [None if number is None else times * number for number in numbers]


def _gain_columns(level: float) -> list[Column]:
    sides = [Column(title=title, format="decimal") for title in ("Existing", "With the model")]
    return [*sides, *interval_columns("Change", "decimal", level)]


def _benefit(
    found: Findings, added: Added, old: str, prevalence: float, risks: np.ndarray
) -> tuple[Figure, Table]:
    stated = display.percent(prevalence)
    if not found.settings.prevalence:
        stated += " (the sample's own; if people were enrolled by outcome, give the population's)"
    without, both = np.array([[gain.without, gain.both] for gain in added.benefit]).T
    lines = [
        (f"With {found.model.name}", both, look.BLUE, "solid"),
        (old, without, look.BROWN, "dashdot"),
    ]
    table = Table(
        title="Net benefit per 100 people",
        section=SECTION,
        note=f"At a prevalence of {stated}, corrected for optimism.",
        columns=[
            Column(title="Risk at which you would act", format="percent"),
            *_gain_columns(found.settings.confidence),
        ],
        rows=[
            [risk, *_cells(gain, 100)]
            for risk, gain in zip(risks.tolist(), added.benefit, strict=True)
            if risk == risks[-1] < TABLED[0] or (risk in TABLED and risk >= prevalence / 10)
        ],
    )
    figure = benefit_figure(lines, risks, prevalence, stated, "Corrected for optimism.")
    return figure.model_copy(update={"section": SECTION}), table


def _areas(added: Added, alone: float, level: float) -> Table:
    without, both = added.auc.apparent
    return Table(
        title="Change in AUC",
        section=SECTION,
        note=f"On these people the model alone has an AUC of {display.decimal(alone)}. The "
        "interval tells the size of the change; whether there is one, the likelihood ratio tells.",
        columns=[Column(title="AUC"), *_gain_columns(level)],
        rows=[
            ["Corrected for optimism", *_cells(added.auc)],
            ["Apparent", without, both, both - without, None, None],
        ],
    )


def part(found: Findings, data: Dataset, executor: Executor) -> Part:
    settings, level = found.settings, found.settings.confidence
    if not (settings.existing or settings.existing_model):
        return Part({}, [], [], [])
    names, values, said = existing.gather(found, data)
    whole, old = ~np.isnan(values).any(axis=1), listed(names)
    case, odds, lost = found.case[whole], found.odds[whole], found.case[~whole]
    out = f"Left out for lack of a value: {display.counted(int(lost.sum()), 'case')} and "
    out += f"{display.counted(int((~lost).sum()), 'control')}."
    said += [out] * bool(len(lost))
    summary: dict[str, float | None] = {
        "added_participants": len(case),
        "added_left_out": len(lost),
    }
    prevalence = settings.prevalence or float(case.sum() / max(len(case), 1))
    has_benefit = bool(settings.prevalence or not data.case_control)
    risks = _risks(prevalence) if has_benefit else np.empty(0)
    try:
        added = added_value(
            values[whole],
            odds,
            case,
            risks=risks,
            prevalence=prevalence,
            confidence=level,
            resamples=settings.resamples,
            executor=executor,
        )
    except NoFit as why:
        note = " ".join([f"What the model adds to {old} cannot be estimated. {why}", *said])
        return Part(summary | {"added_p": None, "added_auc": None}, [note], [], [])

    test = Table(
        title="Likelihood ratio",
        section=SECTION,
        note=" ".join(["Every figure of this section is of these same participants.", *said]),
        columns=[Column(title="Added to"), *counts("Cases", "Controls"), *tables.TEST_COLUMNS],
        rows=[[old, case.sum(), (~case).sum(), *tables.cells(added.test)]],
    )
    notes = [
        f"Added to {old}, on {display.counted(len(case), 'participant')}, the model changes the "
        f"AUC by {with_interval(added.auc.change, level, display.decimal)}; likelihood ratio "
        f"{tables.p_is(added.test.p or 0)}."
        + f" {out}" * bool(len(lost))
        + " Its weight is negative: beside those tests, a higher score points to a control."
        * (added.coefficient < 0)
    ]
    alone = float(roc.placements(odds, case)[case].mean())
    figures, shown = [], [test, _areas(added, alone, level)]
    if has_benefit:
        figure, table = _benefit(found, added, old, prevalence, risks)
        figures, shown = [figure], [*shown, table]
    else:
        notes.append(NO_PREVALENCE)
    summary |= {"added_chi2": added.test.chi2, "added_p": added.test.p}
    summary |= {"auc_existing": added.auc.without, "auc_combined": added.auc.both}
    summary |= added.auc.change.named("added_auc")
    return Part(summary, notes, figures, shown, METHOD.format(settings.resamples))
