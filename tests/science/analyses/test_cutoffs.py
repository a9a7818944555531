import json
import math
import statistics

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from biomarker_portal.cli.analyze import analyze
from biomarker_science.msa.settings import default_panel
from biomarker_science.refusal import Refusal

# Mean 1, and a standard deviation of 0.1 * sqrt(20/19) = 0.1026.
EVEN = [0.9, 1.1] * 10


@pytest.fixture
def cutoffs(analyse):
    def run(table, **settings):
        return analyse("cutoffs", {"outcome": "healthy", **table}, control=["healthy"], **settings)

    return run


@pytest.mark.parametrize(
    ("ratios", "settings", "limits"),
    [
        (EVEN, {"method": "sd", "k": 2}, (0.795, 1.205)),
        # The logs are -ln 2 and ln 2, so the limits are 2 to the power of ±3 * sqrt(20/19).
        ([0.5, 2] * 10, {}, (0.118, 8.444)),
        # Of 79 ratios, the 2nd and the 78th.
        (np.arange(61, 140) / 100, {"method": "percentile"}, (0.62, 1.38)),
    ],
)
def test_each_method(cutoffs, ratios, settings, limits):
    found = cutoffs({"FGA": ratios}, **settings).artifacts["limits"]
    assert found == {"FGA": {"lower": limits[0], "upper": limits[1]}}


def test_only_one_measured_ratio_of_each_healthy_participant_sets_the_limits(cutoffs):
    rows = [(f"p{n}", "healthy", ratio, "", 0) for n, ratio in enumerate(EVEN)] + [
        ("p0", "healthy", 3, "", 1),
        ("lost", "healthy", 0.07, "<", 1),
        ("failed", "healthy", 5, "", None),
        ("ill", "cancer", 0.2, "", 1),
    ]
    table = pd.DataFrame(
        rows, columns=["participant", "outcome", "FGA", "FGA_qualifier", "loh_count"]
    )
    report = cutoffs(table, method="sd", k=2)
    assert report.artifacts["limits"]["FGA"] == {"lower": 0.795, "upper": 1.205}
    assert (
        report.summary["false_positive_rate"]
        == report.summary["current_false_positive_rate"]
        == 1 / 21
    )
    assert report.notes[0].startswith("3 rows left out")


def test_each_pair_is_judged_by_limits_made_without_it(cutoffs):
    rng = np.random.default_rng(3)
    table = {name: np.where(rng.random(40) < 0.8, rng.normal(1, 0.1, 40), np.nan) for name in "ABC"}
    positive = set()
    for ratios in table.values():
        for at, ratio in enumerate(ratios):
            others = [r for i, r in enumerate(ratios) if i != at and not math.isnan(r)]
            if abs(ratio - statistics.mean(others)) > 1.5 * statistics.stdev(others):
                positive.add(at)
    summary = cutoffs(table, markers=list("ABC"), method="sd", k=1.5).summary
    assert summary["false_positive_rate"] == len(positive) / summary["pairs"]
    assert summary["current_false_positive_rate"] is None


@pytest.mark.parametrize("settings", [{"k": 2.5}, {"method": "percentile"}])
def test_both_rates_foretell_what_new_healthy_people_get(cutoffs, settings):
    rng, names = np.random.default_rng(1), [marker.name for marker in default_panel()]

    def people(n):
        ratios = rng.lognormal(0, 0.12, (n, 15))
        return pd.DataFrame(np.where(rng.random((n, 15)) < 0.8, ratios, np.nan), columns=names)

    rates, others = [], people(4000)
    for _ in range(12):
        report = cutoffs(people(64), **settings)
        limits = pd.DataFrame(report.artifacts["limits"])
        true = (others.lt(limits.loc["lower"]) | others.gt(limits.loc["upper"])).any(axis=1).mean()
        said = report.summary
        rates.append((true, said["expected_false_positive_rate"], said["false_positive_rate"]))
    true, by_formula, observed = np.mean(rates, axis=0)
    assert (by_formula, observed) == pytest.approx((true, true), abs=0.035)


def test_a_marker_with_too_few_keeps_its_limits_and_still_counts(cutoffs, table_of):
    report = cutoffs({"FGA": EVEN, "TH01": [0.3, 1] + [None] * 18})
    assert list(report.artifacts["limits"]) == ["FGA"]
    assert table_of(report, "Limits").rows[1] == [
        *("TH01", 2, 0, 0.1, 0.46, 1.53, None, None, 1, 0.05, "Fewer than 20 ratios")
    ]
    assert report.summary["false_positive_rate"] == 0.05


@pytest.mark.parametrize(
    ("table", "settings", "says"),
    [
        ({"FGA": EVEN[1:]}, {}, "need 20 measured ratios"),
        ({"FGA": EVEN}, {"method": "percentile"}, "need 39 measured ratios"),
        ({"FGA": EVEN, "participant": "one"}, {}, "more than 1"),
        ({"FGA": [1.0] * 20}, {}, "No marker gives limits"),
        ({"FGA": [0.1, 3] * 10}, {"method": "sd"}, "use the log ratio"),
        ({"FGA": [0, *EVEN]}, {}, "over 0"),
        ({"FGA": EVEN, "FGA_qualifier": "~"}, {}, "<, > or empty"),
        ({"FGA": EVEN}, {"current": ["FGA:0.6"]}, "FGA:0.6:1.43"),
        ({"FGA": EVEN}, {"markers": ["FGA", "FGB"]}, 'no column "FGB"'),
        ({"psa": EVEN}, {}, "Name its columns"),
    ],
)
def test_refusals(cutoffs, table, settings, says):
    with pytest.raises(Refusal, match=says):
        cutoffs(table, **settings)


def test_on_the_command_line(tmp_path):
    rows = [f"healthy,{ratio}," for ratio in EVEN] + ["healthy,0.05,<", "healthy,NA,"]
    (path := tmp_path / "pairs.csv").write_text("\n".join(["Outcome,FGA,FGA_qualifier", *rows]))
    options = [f"--set={pair}" for pair in ("control=healthy", "method=sd", "k=2")]
    done = CliRunner().invoke(
        analyze, ["cutoffs", str(path), *options, "--json"], catch_exceptions=False
    )
    report = json.loads(done.stdout)
    assert report["artifacts"]["limits"] == {"FGA": {"lower": 0.795, "upper": 1.205}}
    assert report["summary"]["false_positive_rate"] == 1 / 21
