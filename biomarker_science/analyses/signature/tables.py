import numpy as np

from biomarker_science.analyses import normalized
from biomarker_science.analyses.signature.findings import CONFIDENCE, Findings
from biomarker_science.analyses.signature.searching import CRITERIA
from biomarker_science.learning import preparing
from biomarker_science.learning.signature.judging import Signature
from biomarker_science.learning.signature.options import EVENTS_PER_VARIABLE
from biomarker_science.report import Cell, Column, Format, Table, display
from biomarker_science.report import calibration as calibration_report
from biomarker_science.report.measures import counts

SEARCH, CALIBRATION, PENALTY, DETAILS = "The search", "Calibration", "Penalty", "Features"
MOST_LISTED = 25
HELD_OUT: dict[str, tuple[str, Format]] = {
    "auc": ("AUC, cross-validated", "decimal"),
    "sensitivity": ("Sensitivity, cross-validated", "percent"),
    "specificity": ("Specificity, cross-validated", "percent"),
}


def performance(found: Findings, row: int = 1) -> Table:
    whose = ": the search's own choice, not this row" * (row > 1)
    rows: list[list[Cell]] = [
        [title + whose, found.first.measures[name].mean, *found.spread(name)]
        for name, (title, _) in HELD_OUT.items()
    ]
    others = {
        "AUC, corrected by the bootstrap": found.corrected_auc,
        "AUC, apparent (do not quote)": found.search.ranked[row - 1].auc,
    }
    rows += [[title, auc, None, None] for title, auc in others.items() if auc is not None]
    formats = [format for _, format in HELD_OUT.values()]
    return Table(
        title="Performance",
        note="A probability above 0.5 calls a case. The spread runs from the lowest to the highest "
        "repeat. It shows the luck of the folds, and is not a confidence interval: new "
        "participants could give a figure well outside it.",
        columns=[
            Column(title="Measure"),
            *(Column(title=title, format=None) for title in ("Value", "Spread from", "Spread to")),
        ],
        rows=rows,
        row_formats=formats + ["decimal"] * (len(rows) - len(formats)),
    )


def formula(found: Findings, signature: Signature) -> Table:
    data, labels = found.gathered.cohort.data, found.labels(signature)
    terms = "".join(
        f" {'-' if b < 0 else '+'} {abs(b):.10g} × {label}"
        for label, b in zip(labels, signature.coefficients, strict=True)
    )
    said = [
        f"L = {signature.intercept:.10g}{terms}. The probability of a case is 1 / (1 + exp(-L)).",
        data.traced.step.method(data.traced.state)
        if data.traced
        else "Each feature is on its own scale, as in the table.",
    ]
    blank = preparing.fit(found.people.x[:, signature.columns], scale=False)["median"]
    if found.settings.blanks == "zero":
        first_covariate = len(found.people.features) - len(found.settings.covariates)
        blank[np.array(signature.columns) < first_covariate] = 0
    said.append("A frozen model fills in only as many blanks as its card allows.")
    names = [found.gathered.features.names[j] for j in signature.columns]
    more = normalized.floors(data, names) | {"If blank": [*map(display.tidied, blank)]}
    intercept, *slopes = map(display.tidied, [signature.intercept, *signature.coefficients])
    return Table(
        title="Formula",
        note=" ".join(said),
        columns=[
            Column(title="Term"),
            *(Column(title=title, format="number") for title in ("Coefficient", *more)),
        ],
        rows=[
            ["Intercept", intercept, *[None] * len(more)],
            *map(list, zip(labels, slopes, *more.values(), strict=True)),
        ],
    )


def failures(signature: Signature) -> list[str]:
    checks = {
        "too few events per variable": signature.enough_events,
        "AUC not significant": signature.significant,
        "shrinkage not finite": signature.finite_shrinkage,
    }
    return [fault for fault, passes in checks.items() if not passes]


def ranked(found: Findings) -> Table:
    search, method = found.search, found.settings.search
    rows: list[list[Cell]] = [
        [
            row,
            ", ".join(found.labels(one)),
            one.penalty,
            one.df,
            one.r_square if method == "r_square" else one.aic_c,
            one.auc,
            one.p,
            one.events_per_variable and round(one.events_per_variable, 2),
            "Eligible" if one.passes else f"Fails: {'; '.join(failures(one))}",
        ]
        for row, one in enumerate(search.ranked, 1)
    ]
    order = ""
    if method == "all_subsets":
        order = (
            f"Of {display.counted(search.tried, 'subset')}, {search.passing:,} are eligible; these "
            f"are the first {len(rows):,}, eligible ones first and then by corrected AIC, where "
            "higher is better. "
        )
    elif len(rows) > 1:
        order = "The rows go from the final model back to that of all candidates. "
    return Table(
        title="Ranked signatures (apparent figures)",
        section=SEARCH,
        note=f"Row 1 is the printed formula. {order}The filter asks for more than "
        f"{EVENTS_PER_VARIABLE} events per variable, a significant AUC, and a penalty under the "
        "grid's largest. Every figure here comes from the participants that the row was chosen and "
        "fitted on. After a search even noise passes, so neither the filter nor the apparent p is "
        "evidence: read the cross-validated AUC and its permutation p.",
        columns=[
            *counts("Row"),
            Column(title="Features"),
            Column(title="Penalty", format="number"),
            Column(title="Effective df", format="decimal"),
            Column(title="R-square" if method == "r_square" else "Corrected AIC", format="decimal"),
            Column(title="Apparent AUC", format="decimal"),
            Column(title="Apparent p (no test)", format="p"),
            Column(title="Events per variable", format="number"),
            Column(title="Filter"),
        ],
        rows=rows,
    )


def stability(found: Findings) -> Table:
    shares, own = found.shares, found.search.best.columns
    often = [j for j in np.argsort(-shares, kind="stable")[:MOST_LISTED].tolist() if shares[j]]
    shown = sorted({*often, *own}, key=lambda column: (-shares[column], column))
    standing = dict.fromkeys(found.search.candidates, "A candidate")
    standing |= dict.fromkeys(own, "In the signature")
    return Table(
        title="How often each feature was chosen",
        section=SEARCH,
        note=f"The search ran on {found.design.splits:,} training parts, and chose "
        f"{display.counted(int((shares > 0).sum()), 'feature')} at least once. The parts share "
        "most of their participants, so even a chance finding can be chosen often; one that is "
        "chosen seldom depends on a few people.",
        columns=[
            Column(title="Feature"),
            Column(title="Share of training parts", format="percent"),
            Column(title="In the search on everyone"),
        ],
        rows=[
            [found.people.features[j], shares[j], standing.get(j, "Screened out")] for j in shown
        ],
    )


def calibration(found: Findings) -> Table:
    scores = {"Held out, first repeat": found.calibration}
    return calibration_report.table(scores, CONFIDENCE, "Calibration", CALIBRATION)


def trace(found: Findings) -> Table:
    rows = found.search.trace
    gaps = " A dash marks a penalty at which the fit or the criterion does not exist."
    return Table(
        title="Penalty trace",
        section=PENALTY,
        note="Of the printed formula's features. Each criterion is the likelihood ratio less a "
        "charge for the effective df, so higher is better."
        + gaps
        * any(np.isnan(row["aic_c"]) for row in rows),
        columns=[
            Column(title="Penalty", format="number"),
            *(
                Column(title=title, format="decimal")
                for title in ("Effective df", "AIC", "BIC", "Corrected AIC")
            ),
            Column(title="Chosen"),
        ],
        rows=[
            [
                *(row[name] for name in CRITERIA),
                "Yes" * (row["penalty"] == found.search.best.penalty),
            ]
            for row in rows
        ],
    )
