import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from scipy.cluster import hierarchy
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from biomarker_portal.cli import main
from biomarker_science.analyses.explore import clusters, components, plot, samples
from biomarker_science.refusal import Refusal

PEAKS = [f"p{n}" for n in range(6)]


@pytest.fixture
def table():
    """Labs differ much, and outcomes a little."""
    rng, n = np.random.default_rng(0), np.arange(60)
    x = rng.normal(size=(60, 6)) + np.outer(n % 2, [6, 6, 6, 6, 0, 0])
    x[:, 4:] += 2 * (n < 30)[:, None]
    return pd.DataFrame(x * [1, 10, 100, 1, 1, 1], columns=PEAKS).assign(
        outcome=np.where(n < 30, "cancer", "healthy"), lab=np.where(n % 2, "North", "South")
    )


def placed(report):
    return pd.DataFrame(report.artifacts["samples"]).sort_values("number")


def test_components_are_scikit_learns_with_blanks_filled_in_and_counted(analyse, table):
    table.loc[[1, 5, 9], "p1"] = np.nan
    expected = PCA().fit(x := scale(SimpleImputer(strategy="median").fit_transform(table[PEAKS])))
    table = table.assign(level=3.0, rare=pd.Series([1.0, 2.0]))
    table.loc[60], table.loc[61] = {"outcome": "cancer"}, {"outcome": "cancer", "p0": 1.0}
    report = analyse("explore", table)
    shares = [row[1] for row in report.tables[0].rows]
    assert shares == pytest.approx(expected.explained_variance_ratio_)
    scores = expected.transform(x)[:, :2] * np.sqrt(59 / 60)
    assert np.stack(placed(report)["scores"]) == pytest.approx(scores)
    assert [report.summary[key] for key in ("samples", "blanks", "left_out")] == [60, 3, 2]
    for said in ("constant: level", "half blank: rare", "no value for any feature (1)", "3 blank"):
        assert said in " ".join(report.notes)


def test_the_solver_for_large_tables_is_exact(monkeypatch):
    monkeypatch.setattr(components, "SMALL", 20)
    x = scale(np.random.default_rng(0).normal(size=(30, 80)))
    left, sizes, _ = np.linalg.svd(x, full_matrices=False)
    found = components.principal(x)
    assert np.abs(found.scores) == pytest.approx(np.abs(left * sizes)[:, :10])
    assert found.share == pytest.approx(sizes[:10] ** 2 / (sizes**2).sum())


@pytest.mark.parametrize(
    ("linkage", "distance"),
    [("ward", "euclidean"), ("complete", "euclidean"), ("average", "correlation")],
)
def test_clusters_and_their_order_are_scipys(analyse, table, linkage, distance):
    report = analyse("explore", table, linkage=linkage, distance=distance, clusters=4)
    rows = np.random.default_rng(1).permutation(60)
    x = stats.zscore(table[PEAKS].to_numpy()[rows], ddof=1)
    merges = hierarchy.linkage(x, linkage, distance)
    expected = hierarchy.fcluster(merges, 4, "maxclust")
    assert adjusted_rand_score(expected, placed(report)["cluster"].iloc[rows]) == 1
    drawn = hierarchy.dendrogram(merges, no_plot=True)
    assert report.artifacts["samples"]["number"] == (rows[drawn["leaves"]] + 1).tolist()
    heat = report.figures[-1].plotly
    order = [PEAKS.index(name) for name in heat["layout"]["yaxis"]["ticktext"]]
    shown = x[np.ix_(drawn["leaves"], order)].T
    assert np.array(heat["data"][0]["z"]) == pytest.approx(shown, abs=0.051)
    along = np.array(heat["data"][1]["x"], float)
    assert np.sort(along[~np.isnan(along)]) == pytest.approx(
        np.sort(drawn["icoord"], axis=None) / 10 - 0.5, abs=0.051
    )


def test_equal_samples_are_not_drawn_sorted_by_outcome_and_nobody_is_named(analyse, table):
    table.loc[2:, PEAKS] = 0
    report = analyse("explore", table.assign(participant=[f"zzP{n}" for n in range(60)]))
    is_case = np.array(report.artifacts["samples"]["number"]) <= 30
    assert np.diff(is_case).sum() > 15
    assert "zzP" not in report.model_dump_json()


def test_a_density_is_the_mean_of_normal_kernels_and_its_outline_holds_its_share():
    points = np.random.default_rng(0).normal(size=(400, 2)) * [1, 5]
    grid = components.grid_over(points)
    surface = components.density(points, grid)
    widths = points.std(axis=0, ddof=1) * stats.gaussian_kde(points.T).scotts_factor()
    expected = stats.norm.pdf([grid[0, 12], grid[1, 25]], points, widths).prod(axis=1).mean()
    assert surface[25, 12] == pytest.approx(expected)
    inside = surface >= components.level_holding(surface, 0.8)
    assert surface[inside].sum() / surface.sum() == pytest.approx(0.8, abs=0.005)


def test_a_lab_effect_is_named_first_and_measured_as_adjusted_r_squared(analyse, table, table_of):
    report = analyse("explore", table)
    assert "of that, Lab explains" in report.answer
    fitted = stats.linregress(table["lab"] == "North", np.stack(placed(report)["scores"])[:, 0])
    assert report.tables[0].rows[0][-1] == pytest.approx(1 - (1 - fitted.rvalue**2) * 59 / 58)
    by_lab = [row[2:] for row in table_of(report, "Samples in each").rows if row[0] == "Lab"]
    assert sorted(by_lab) == [[0, 30], [30, 0]]


def test_any_field_colours_and_its_text_stays_text(analyse, table):
    table = table.assign(
        age=[np.nan] * 20 + list(range(40, 80)),
        taken=pd.date_range("2001-01-01", periods=60).astype(str),
        operator=["<b>A</b>"] * 40 + list("abcdefghijklmnopqrst"),
    )
    report = analyse("explore", table, colour=["age", "taken", "operator"])
    ages, dates, operators = (
        [trace["name"] for trace in figure.plotly["data"] if trace["type"] == "scatter"]
        for figure in report.figures
        if figure.title.startswith("Principal")
    )
    assert ages == [*(f"{n} to {n + 9} (10)" for n in (40, 50, 60, 70)), "Not recorded (20)"]
    assert dates[0] == "2001-01-01 to 2001-01-15 (15)"
    assert (len(operators), operators[-1]) == (10, "12 others (12)")
    assert "<b>" not in json.dumps([figure.plotly for figure in report.figures])
    assert report.artifacts["features"] == PEAKS


def test_outcomes_are_optional_and_named_groups_leave_the_others_out(analyse, table):
    assert analyse("explore", table[PEAKS]).answer.endswith("6 features in 60 samples.")
    table.loc[:4, "outcome"] = None
    assert analyse("explore", table).summary["samples"] == 60
    assert analyse("explore", table, case=["cancer"]).summary["left_out"] == 5


def test_past_the_limits_figures_take_a_sample_and_say_so(analyse, monkeypatch):
    monkeypatch.setattr(clusters, "MOST_ROWS", 100)
    monkeypatch.setattr(plot, "MOST_POINTS", 100)
    x = np.random.default_rng(0).normal(size=(200, 300))
    x[:, 77] *= 9
    table = pd.DataFrame(x).add_prefix("p").assign(lab=["Small"] * 3 + ["Large"] * 197)
    report = analyse("explore", table)
    points, heat = report.figures[0], report.figures[-1]
    assert [len(trace["x"]) for trace in points.plotly["data"] if "x" in trace] == [98, 3]
    assert "101 of the 200" in points.caption
    assert np.shape(heat.plotly["data"][0]["z"]) == (40, 100)
    assert "p77" in heat.plotly["layout"]["yaxis"]["ticktext"]
    assert "random 100 of the 200" in report.notes[-1]
    monkeypatch.setattr(samples, "MOST_CELLS", 1_000)
    with pytest.raises(Refusal, match="limit for exploring"):
        analyse("explore", table)


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({}, {"features": ["p0"]}, "needs 2 features"),
        ({}, {"colour": ["shoe"]}, 'no column "shoe"'),
        ({}, {"transform": "log"}, "value above 0"),
        ({}, {"distance": "correlation"}, "needs Euclidean"),
        ({}, {"up": 1}, "already drawn"),
        ({}, {"up": 7}, "no component 7"),
        ({}, {"control": ["healthy"]}, "Name the cases"),
        ({"n": range(60)}, {"where": ["n<2"]}, "needs 3 samples"),
        ({"p0": 1e200}, {}, "too large"),
        ({"grade": [1] * 30 + [0] * 30}, {}, "gives the outcome away"),
    ],
)
def test_what_cannot_be_explored_says_why(analyse, table, change, settings, message):
    with pytest.raises(Refusal, match=message):
        analyse("explore", table.assign(**change), **settings)


def test_the_command_line_gives_the_same_numbers(analyse, table, tmp_path):
    table.to_csv(path := tmp_path / "peaks.csv", index=False)
    run = CliRunner().invoke(main, ["analyze", "explore", str(path), "--json"])
    assert json.loads(run.stdout)["summary"] == pytest.approx(analyse("explore", table).summary)
