"""The tables that an update's report shares with the card of the model that it makes."""

from collections.abc import Mapping

from biomarker_science.analyses import normalized
from biomarker_science.analyses.settings.update import UPDATES
from biomarker_science.analyses.update import formula
from biomarker_science.analyses.update.findings import Findings, Judged
from biomarker_science.report import Cell, Column, Table, display, look
from biomarker_science.report.measures import counts, interval_columns
from biomarker_science.stats.logistic import Test

AS_FROZEN, APPARENT = "As frozen", "Updated (apparent)"
TEST_COLUMNS = [Column(title="χ²", format="decimal"), *counts("df"), Column(title="p", format="p")]


def cells(test: Test) -> list[Cell]:
    return [test.chi2, test.df, test.p]


def discrimination(
    judged: Mapping[str, Judged], first: str, level: float, title: str, section: str = ""
) -> Table:
    def row(one: Judged) -> list[Cell]:
        right = one.positive[one.case], ~one.positive[~one.case]
        shares = [float(calls.mean()) if len(calls) else None for calls in right]
        return [*map(len, right), one.auc.value, one.auc.low, one.auc.high, *shares]

    gaps = [f"{name}: {one.auc.why}" for name, one in judged.items() if one.auc.why]
    return Table(
        title=title,
        section=section,
        note=" ".join([*gaps, "Sensitivity and specificity are at the model's own threshold."]),
        columns=[
            Column(title=first),
            *counts("Cases", "Controls"),
            *interval_columns("AUC", "decimal", level),
            *(Column(title=name, format="percent") for name in ("Sensitivity", "Specificity")),
        ],
        rows=[[name, *row(one)] for name, one in judged.items()],
    )


def closed_test(found: Findings, section: str = "") -> Table:
    closed, rows = found.closed, []
    tried = list(closed.fits)
    for name, title in UPDATES.items():
        if name in closed.gaps:
            finding = "Not on offer"
        elif name == closed.chosen:
            finding = "Chosen"
        else:
            finding = "Rejected" if tried.index(name) < tried.index(closed.chosen) else "Not needed"
        deviance = -2 * closed.fits[name].likelihood if name in tried else None
        rows.append([title, deviance, *cells(closed.tests.get(name, Test())), finding])
    reading = (
        f"Each row is tested against the fullest update on offer, “{UPDATES[tried[-1]]}”. The "
        f"first with p above {display.number(found.settings.alpha)} is chosen, or else that one."
    )
    gaps = [f"“{UPDATES[name]}” is not on offer. {why}" for name, why in closed.gaps.items()]
    return Table(
        title="Closed test",
        section=section,
        note=" ".join([reading] * bool(closed.tests) + gaps),
        columns=[
            Column(title="Update"),
            Column(title="Deviance", format="decimal"),
            *TEST_COLUMNS,
            Column(title="Finding"),
        ],
        rows=rows,
    )


def changes(found: Findings, section: str = "") -> Table:
    assert found.updated
    old, new = found.model, found.updated.model
    if (then := formula.of(old)) and (now := formula.of(new)):
        names = [old.features[column] for column in then.columns]
        terms = ["Intercept", *map(found.people.data.label, names)]
        floors = normalized.floors(found.people.data, names)
        before, after = formula.in_own_units(old, then), formula.in_own_units(new, now)
        numbers = list(zip(before.tolist(), after.tolist(), strict=True))
    else:
        terms, floors = ["Intercept", f"Log-odds of {old.name}"], {}
        a, b = formula.line(found.method, found.closed.fits[found.method].coefficients)
        numbers = [(0, a), (1, b)]
    return Table(
        title="Updated formula",
        section=section,
        note="The log-odds of being a case are the intercept plus each coefficient times its "
        f"term. {found.updated.rule}",
        columns=[
            Column(title="Term"),
            *(Column(title=title, format="number") for title in (AS_FROZEN, "Updated", *floors)),
        ],
        rows=[
            [term, *look.rounded(pair, 10), *floor]
            for term, pair, *floor in zip(
                terms, numbers, *([None, *column] for column in floors.values()), strict=True
            )
        ],
    )


def p_is(p: float) -> str:
    shown = display.p_value(p)
    return f"p {shown}" if shown.startswith("<") else f"p = {shown}"
