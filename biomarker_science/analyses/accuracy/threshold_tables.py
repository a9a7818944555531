"""Tables of thresholds: those that a rule picks, and a list along the curve."""

from biomarker_science.analyses.accuracy.findings import ASK, Findings
from biomarker_science.analyses.accuracy.plot import HANDFUL, Scene
from biomarker_science.analyses.accuracy.threshold_plot import SECTION
from biomarker_science.report import Cell, Column, Format, Table, display
from biomarker_science.report.measures import counts
from biomarker_science.stats import thresholds
from biomarker_science.stats.estimate import Estimate
from biomarker_science.stats.predictive import FN, FP, TN, TP, likelihood_ratios, performance
from biomarker_science.stats.tally import Tally


def with_limits(format: Format, *titles: str) -> list[Column]:
    """With several measures in a table, a limit's title starts like its measure's."""
    found = []
    for title in titles:
        stem = title if len(title) <= 4 else f"{title[:4]}."
        ends = (f"{stem} lower", f"{stem} upper") if len(titles) > 1 else ("Lower", "Upper")
        found += [Column(title=name, format=format) for name in (title, *ends)]
    return found


def cells(*estimates: Estimate) -> list[Cell]:
    return [cell for one in estimates for cell in (one.value, one.low, one.high)]


def limits_note(found: Findings) -> str:
    return f"Lower and upper are {display.stated_percent(found.settings.confidence)} limits."


def threshold_cell(found: Findings, threshold: float) -> Cell:
    if threshold == found.settings.threshold:
        return threshold
    return found.reading.limits.bound(threshold) or threshold


def rule_names(found: Findings) -> dict[str, str]:
    settings = found.settings
    return {
        "youden": "Youden's index",
        "at_sensitivity": f"Sensitivity ≥ {display.stated_percent(settings.at_sensitivity)}",
        "at_specificity": f"Specificity ≥ {display.stated_percent(settings.at_specificity)}",
    }


def all_of(found: Findings, scene: Scene) -> list[Table]:
    assert found.operating
    listed = dict(found.operating.listed)
    if found.at:
        listed = {
            t: table for t, table in listed.items() if scene.curve.point(t) != scene.set_point
        }
        listed[found.at.threshold] = found.at.table
    listed = dict(sorted(listed.items(), key=lambda item: scene.curve.sign * item[0]))
    chosen = [_chosen(found)] if found.operating.chosen else []
    return [*chosen, _counts(found, scene, listed), _predictive(found, listed)]


def _first_column(found: Findings) -> Column:
    return Column(title=f"Positive if {found.beyond}", format="number")


def _chosen(found: Findings) -> Table:
    assert found.operating
    rows: list[list[Cell]] = []
    gaps = []
    for rule, name in rule_names(found).items():
        one = found.operating.chosen[rule]
        if isinstance(one, str):
            gaps.append(f"{name}: {one}")
            rows.append([name, *[None] * 6])
            continue
        for measure in ("sensitivity", "specificity"):
            row: list[Cell] = [name, threshold_cell(found, one.threshold), measure.capitalize()]
            rows.append([*row, getattr(one.apparent, measure).value, *cells(getattr(one, measure))])
    columns = [Column(title="Aim"), _first_column(found), Column(title="Measure")]
    columns += [
        Column(title="In these data", format="percent"),
        *with_limits("percent", "Corrected"),
    ]
    note = (
        "A threshold fits the samples that chose it. The corrected value is what to expect "
        f"in new ones, and is the one to quote. {limits_note(found)} Youden's index is "
        "sensitivity + specificity − 1, at its highest. Confirm a chosen threshold on new samples."
    )
    title = "Chosen from these data"
    return Table(
        title=title, section=SECTION, note=" ".join([*gaps, note]), columns=columns, rows=rows
    )


def _counts(found: Findings, scene: Scene, listed: dict[float, Tally]) -> Table:
    rows: list[list[Cell]] = []
    for threshold, table in listed.items():
        one = performance(table, None)
        totals = [table.total(cell) for cell in (TP, FP, FN, TN)]
        remarks = ["set"] * (threshold == found.settings.threshold)
        people = min(scene.curve.fewest[scene.curve.point(threshold)], *totals)
        remarks += ["few"] * bool(people < HANDFUL)
        shares = cells(one.sensitivity, one.specificity)
        rows.append([threshold_cell(found, threshold), *totals, *shares, ", ".join(remarks)])
    return Table(
        title="Thresholds",
        section=SECTION,
        note=("" if thresholds.is_discrete(scene.curve) else "Round values along the curve. ")
        + "TP, FP, FN and TN are true and false positives, and false and true negatives. "
        f"{limits_note(found)} Few: a cell holds fewer than {HANDFUL} people."
        + (" Set: the threshold of the 2×2 table." if found.at else ""),
        columns=[
            _first_column(found),
            *counts("TP", "FP", "FN", "TN"),
            *with_limits("percent", "Sensitivity", "Specificity"),
            Column(title="Remark"),
        ],
        rows=rows,
    )


def _predictive(found: Findings, listed: dict[float, Tally]) -> Table:
    asking = found.needs_prevalence
    rows: list[list[Cell]] = []
    for threshold, table in listed.items():
        one = performance(table, found.settings.prevalence)
        values = [] if asking else cells(one.ppv, one.npv)
        rows.append([threshold_cell(found, threshold), *cells(*likelihood_ratios(one)), *values])
    return Table(
        title=f"Likelihood ratios{'' if asking else ' and predictive values'} by threshold",
        section=SECTION,
        note="LR+ and LR− are the likelihood ratios of a positive and of a negative result. "
        + (f"For PPV and NPV: {ASK}" if asking else f"PPV and NPV are at {found.prevalence_text}.")
        + f" {limits_note(found)} There is a dash where nobody has that result, or where no "
        "control has it and so the ratio has no upper end.",
        columns=[
            _first_column(found),
            *with_limits("decimal", "LR+", "LR−"),
            *([] if asking else with_limits("percent", "PPV", "NPV")),
        ],
        rows=rows,
    )
