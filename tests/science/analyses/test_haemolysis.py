import numpy as np
import pandas as pd
import pytest
from scipy import stats

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.haemolysis import uploaded
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.qpcr import haemolysis as h
from biomarker_science.refusal import Refusal
from biomarker_science.simulate.haemolysis import series_csv

PERCENT = np.repeat([0, 0.1, 0.2, 0.4], 3)
WOBBLE = np.tile([-0.1, 0, 0.1], 4)


def run(table, name="haemolysis", **settings):
    data = table if isinstance(table, Dataset) else Dataset(pd.DataFrame(table))
    method = ANALYSES[name]
    return method.run(data, method.settings(**settings), LocalExecutor(1, workers=1))


def test_indexes_follow_their_formulas_and_a_non_detect_is_a_bound():
    given = {"A375": 0.2, "A380": 0.1, "A385": 0.1, "A414": 0.3, "A450": 0.05}
    wanted = {"a414": 0.3, "harboe": 378, "hs_score": 0.216, "h_ratio": 1.5}
    assert h.absorbance_indexes(given) == pytest.approx(wanted)
    absent, limits = h.Reading(35, ">"), h.HaemolysisLimits()
    assert h.mir_difference(absent, absent) is None
    graded = [
        h.grade("mir_difference", h.mir_difference(*pair), limits)
        for pair in [(absent, h.Reading(25)), (absent, h.Reading(33)), (h.Reading(28), absent)]
    ]
    assert graded == ["haemolysed", "unknown", "clear"]


def test_cannot_tell_is_not_unaffected_and_a_non_detect_is_no_number():
    table = {
        "percent": PERCENT,
        "rises": 25 - 10 * PERCENT + WOBBLE,
        "steady": 25 + WOBBLE,
        "noisy": 25 + 10 * WOBBLE,
        "appears": ["Undetermined"] * 6 + [34.9] * 6,
        "absent": [40] * 12,
        "flickers": [34.9, 35, 34.8] * 4,
    }
    report = run(table)
    rows = {row[0]: row for row in report.tables[0].rows}
    assert {name: row[1:3] for name, row in rows.items()} == {
        "rises": ["Affected", 0.2],
        "appears": ["Affected", 0.2],
        "steady": ["Unaffected", None],
        **{name: ["Cannot tell", None] for name in ("noisy", "absent", "flickers")},
    }
    half = stats.t.ppf(1 - 0.025 / 3, 8) * 0.1 * np.sqrt(2 / 3)
    assert rows["rises"][3:6] == pytest.approx([4, 4 - half, 4 + half])
    assert rows["appears"][3] is None
    assert len(run(table, leave_out="all_but_unaffected").artifacts["affected"]) == 5


def test_single_wells_need_a_known_sd():
    table = {"percent": [0, 1], "a": [30, 22], "b": [30, 30.1]}
    assert run(table).summary["cannot_tell"] == 2
    known = run(table, replicate_sd=0.2).artifacts
    assert (known["affected"], known["unaffected"]) == (["a"], ["b"])


def test_the_interval_inverts_the_prediction_interval_and_never_extrapolates():
    a414 = 0.1 + 2 * PERCENT + np.random.default_rng(1).normal(0, 0.03, 12)
    curve = h.Curve(**run({"percent": PERCENT, "A414": a414}).artifacts["curve"])
    found = h.contamination(curve, h.Reading(0.6))
    x, at = np.vander(PERCENT, 2), np.vander([found.low, found.percent.value, found.high], 2)
    line, squares, *_ = np.linalg.lstsq(x, a414)
    leverage = np.diag(at @ np.linalg.inv(x.T @ x) @ at.T)
    half = stats.t.ppf(0.975, 10) * np.sqrt(squares / 10 * (1 + leverage))
    assert at @ line + half * [1, 0, -1] == pytest.approx([0.6] * 3)
    assert h.contamination(curve, h.Reading(3)) == h.Contamination(h.Reading(0.4, ">"))
    assert h.contamination(curve, h.Reading(3, "<")) is None
    assert run({"percent": PERCENT, "A414": 0.3 + WOBBLE}).artifacts["curve"] is None


def test_the_mirna_difference_gives_a_curve_without_absorbances():
    red = 20 - np.log2(PERCENT + 1e-9).clip(-8) + WOBBLE
    curve = run({"percent": PERCENT, "hsa-miR-23a-3p": 27, "miR-451a": red})
    assert curve.artifacts["curve"] is None  # Three percentages above 0 are too few.
    percent = np.array([0, 0.1, 0.2, 0.4, 0.8])
    table = {"percent": percent, "hsa-miR-23a-3p": 27, "miR-451a": [28, 24, 23, 22, 21]}
    curve = h.Curve(**run(table).artifacts["curve"])
    assert h.contamination(curve, h.Reading(4.5)).percent.value == pytest.approx(0.2 * 2**0.5)
    assert h.contamination(curve, h.Reading(0)).percent == h.Reading(0.1, "<")


def test_a_table_and_an_export_give_the_same_findings():
    content = series_csv(np.random.default_rng(1), ["miR-16"], ["miR-30c"])
    wide = uploaded.read((content, "series.csv"), None, None)
    long = wide.table.set_axis([wide.label(c) for c in wide.table], axis=1).melt(
        "percent", ["miR-16", "miR-30c"], "Target", "Cq"
    )
    long["Sample"] = "RBC " + long["percent"] + "%"
    tubes = long[["Sample", "percent"]].to_csv(index=False).encode(), "tubes.csv"
    export = long.drop(columns="percent").to_csv(index=False).encode(), "export.csv"
    both = long.to_csv(index=False).encode(), "long.csv"
    wanted = run(wide).tables[0].display()
    assert [row[:2] for row in wanted] == [["miR-16", "Affected"], ["miR-30c", "Unaffected"]]
    for files in [(export, None), (export, tubes), (both, None)]:
        assert run(uploaded.read(*files, None)).tables[0].display() == wanted


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"a": [1, 2]}, 'Add a column "percent"'),
        ({"percent": [1, 2], "a": [20, 21]}, "needs a clean tube"),
        ({"percent": [0, 200], "a": [20, 21]}, "from 0 to 100"),
        ({"percent": [0, 1], "a": [20, "high"]}, "not a Cq"),
        ({"percent": [0, 1], "donor": ["x", "y"], "a": [20, 21]}, "one plasma"),
        ({"percent": [0, 1], "miR-16": [20, 21], "hsa-mir-16": [20, 21]}, "same miRNA"),
    ],
)
def test_a_bad_series_is_refused_with_its_cause(table, message):
    with pytest.raises(Refusal, match=message):
        run(table)


def two_platforms():
    """Each has its own loading of every sample. B reads `shifted` two cycles late."""
    rng = np.random.default_rng(1)
    truth = {name: rng.normal(26, 2, 30) for name in ("miR-1", "shifted", "faint")}
    parts = []
    for platform in "AB":
        load = rng.normal(0, 1, 30)
        cq = pd.DataFrame(truth | {"ref": 20.0}).add(load, axis=0) + rng.normal(0, 0.1, (30, 4))
        if platform == "B":
            cq["shifted"] += 2
            cq.loc[:4, "faint"] = 40
            cq = cq.rename(columns={"miR-1": "hsa-mir-1"})
        parts.append(cq)
    long = pd.concat(parts, keys=list("AB"), names=["platform", "sample"]).stack().dropna()
    return parts, long.rename_axis(["platform", "sample", "marker"]).reset_index(name="result")


def test_platforms_are_compared_on_the_same_references_without_their_non_detects():
    (a, b), table = two_platforms()
    report = run(table, "platforms", references=["ref"], plots=["hsa-miR-1"])
    found = {row["marker"]: row for row in report.artifacts["markers"]}
    assert set(found) == {"miR-1", "shifted", "faint"}
    assert (found["miR-1"]["verdict"], found["shifted"]["verdict"]) == ("Agrees", "Below the mark")
    assert found["shifted"]["mean_difference"] == pytest.approx(2, abs=0.1)
    x, y = ((side["ref"] - side["faint"])[5:] for side in (a, b))
    lin = 2 * np.cov(x, y, ddof=0)[0, 1] / (np.var(x) + np.var(y) + (x - y).mean() ** 2)
    faint = found["faint"]
    assert (faint["numbers_compared"], faint["first_only"], faint["second_only"]) == (25, 5, 0)
    assert faint["ccc"] == pytest.approx(lin)
    assert faint["upper_limit"] == pytest.approx((x - y).mean() + 1.959964 * (x - y).std())
    assert [figure.section for figure in report.figures] == ["", "miR-1", "miR-1"]
    with pytest.raises(Refusal, match="Name the reference"):
        run(table, "platforms")
    with pytest.raises(Refusal, match="has 1"):
        run(table, "platforms", where=["platform=A"])


def test_an_exports_notes_are_kept_unless_they_name_a_code():
    code = "V9PG-8JKG"
    table = "Target,RBC 0%,RBC 1%,{}\nmiR-432,20.5,,x\nmiR-432#,25.5,22.5,x\n"
    plain, coded = (
        uploaded.read((table.format(name).encode(), "t.csv"), None, None) for name in ("Lot", code)
    )
    assert plain.table["miR-432#"].tolist() == [25.5, 22.5]
    assert [note[:7] for note in plain.notes] == ["Columns", "Empty C"]
    assert coded.notes == plain.notes[1:]
