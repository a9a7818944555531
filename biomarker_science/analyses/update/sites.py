"""The frozen model at each site, and whether the sites differ."""

import numpy as np
import pandas as pd

from biomarker_science.analyses.update import tables
from biomarker_science.analyses.update.findings import Findings, Part, judge
from biomarker_science.executor import Executor
from biomarker_science.report import Column, Table, calibration
from biomarker_science.report.measures import listed
from biomarker_science.stats import updating_sites
from biomarker_science.stats.heterogeneity import FEWEST

SECTION = "As frozen, by site"
MOST_SITES = 50
NO_SITE = "Site not recorded"
TITLES = {
    "auc": "Discrimination (AUC)",
    "intercept": "Calibration intercept",
    "slope": "Calibration slope",
}
METHOD = (
    "Sites' AUCs are compared by Cochran's Q. Their calibration is compared by likelihood ratios: "
    "an intercept for each site beside a common slope, and then a slope for each."
)


def _why_none(site: np.ndarray | None) -> str:
    if site is None:
        return "the table has no site column"
    if (count := len(set(site) - {""})) > MOST_SITES:
        return f"there are {count:,} sites, and the limit is {MOST_SITES}"
    return "fewer than two sites have participants with a score" if count < 2 else ""


def part(found: Findings, executor: Executor) -> Part:
    cohort, level, case = found.people.cohort, found.settings.confidence, found.case
    site = cohort.site
    if site is not None:
        site = pd.Series(site).groupby(cohort.participant).first().to_numpy()[found.known]
    if (why := _why_none(site)) or site is None:
        return Part({}, [f"There are no figures by site, since {why}."], [], [])
    rows = {name or NO_SITE: np.flatnonzero(site == name) for name in sorted(set(site))}
    judged = {
        name: judge(found.model, found.score[at], case[at], level, executor)
        for name, at in rows.items()
    }
    tested = [n for n, at in rows.items() if n != NO_SITE and updating_sites.is_testable(case[at])]
    sloped = [name for name in tested if judged[name].calibration.slope.value is not None]
    tests = {
        "auc": updating_sites.discrimination(found.score, case, [rows[n] for n in tested]),
        "intercept": updating_sites.intercepts(found.odds, case, [rows[n] for n in tested]),
        "slope": updating_sites.slopes(found.odds, case, [rows[n] for n in sloped]),
    }
    said = [f"{TITLES[name]}: {test.why}" for name, test in tests.items() if test.why]
    if len(tested) < 2:
        said = [updating_sites.TOO_FEW]
    if small := [name for name in rows if name not in (*tested, NO_SITE)]:
        said.append(f"Not tested, with under {FEWEST} cases or controls: {listed(small)}.")
    if flat := [name for name in tested if name not in sloped]:
        said.append(f"Not in the test of slopes, having none: {listed(flat)}.")
    said.append(
        "Intercepts also differ where sites enrolled different shares of cases. With few "
        "participants at a site, a large p does not show that the sites are alike."
    )
    effect = Table(
        title="Do the sites differ?",
        section=SECTION,
        note=" ".join(said),
        columns=[Column(title="In"), *tables.TEST_COLUMNS],
        rows=[[TITLES[name], *tables.cells(test)] for name, test in tests.items()],
    )
    differing = [
        f"{TITLES[name][0].lower()}{TITLES[name][1:]} ({tables.p_is(test.p)})"
        for name, test in tests.items()
        if test.p is not None and test.p < 0.05
    ]
    calibrated = {name: one.calibration for name, one in judged.items()}
    return Part(
        {f"site_{name}_p": test.p for name, test in tests.items()},
        [f"The sites differ in {listed(differing)}. An update is the same for all of them."]
        * bool(differing),
        [],
        [
            tables.discrimination(judged, "Site", level, "Discrimination by site", SECTION),
            calibration.table(calibrated, level, "Calibration by site", SECTION),
            effect,
        ],
        METHOD,
    )
