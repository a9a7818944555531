import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from biomarker_science.refusal import Refusal


def numbers(*rows, labs="AB"):
    """Each argument is one sample's results, lab by lab."""
    cells = [
        (f"K7M2-{sample}", lab, result)
        for sample, row in enumerate(rows)
        for lab, result in zip(labs, row, strict=True)
    ]
    return pd.DataFrame(cells, columns=["sample", "lab", "result"])


SOUND = [(10.5, 11), (20, 19), (30, 33), (41, 40), (50, 56)]


@pytest.mark.public_data
def test_repeated_spectra_match_r(analyse, reference, public_data):
    peaks = pd.read_csv(public_data / "data/seldi/peak_tables/liver_biomarker_wizard.csv")
    peaks = peaks[peaks.Peak == 1].sort_values("Spectrum")
    peaks = peaks.assign(lab=peaks.groupby("SampleTag").cumcount()).query("lab < 2")
    table = peaks.rename(columns={"SampleTag": "sample", "Intensity": "result"})
    found, r = analyse("agreement", table).summary, reference["quantitative_agreement"]
    assert found["numbers_compared"] == r["pairs"]
    for keys, values in [
        (["icc", "icc_low", "icc_high"], r["icc2_1"]),
        (["ccc", "ccc_low", "ccc_high"], r["lin_ccc"]),
        (["mean_difference", "sd_difference"], r["first_minus_second"]),
    ]:
        assert [found[key] for key in keys] == pytest.approx(list(values.values()), abs=1e-6)


def test_bounds_are_counted_and_not_averaged(analyse, table_of):
    more = [("<5", "< 5"), (">300", "≥300"), ("<5", 3), ("<5", 40), ("<5", ">300"), ("invalid", 9)]
    plain, report = (analyse("agreement", numbers(*SOUND, *rows)) for rows in ([], more))
    for key in ("mean_difference", "ccc", "icc", "slope", "between_lab_cv"):
        assert report.summary[key] == pytest.approx(plain.summary[key])
    assert table_of(report, "Samples with a bound").rows == [["A and B", 5, 1, 1, 1, 2]]
    assert table_of(report, "Why").rows == [["A", "Invalid", 1]]
    assert report.summary["close"] == 8 / 10
    assert "K7M2" not in report.model_dump_json()
    assert [len(go.Figure(figure.plotly).data[0].x) for figure in report.figures] == [5, 5]


def test_replicates_are_averaged_unless_one_is_a_bound(analyse):
    rows = [(9, 11, 9), (18, 22, 19), (27, 33, 29), ("<5", 6, 5)]
    summary = analyse("agreement", numbers(*rows, labs="AAB")).summary
    assert (summary["mean_difference"], summary["with_a_bound"]) == (1, 1)
    assert summary["within_lab_cv"] == pytest.approx(np.sqrt(np.expm1(np.log(11 / 9) ** 2 / 2)))


def test_planted_cvs_over_several_labs(analyse):
    rng = np.random.default_rng(0)
    logs = rng.normal(3, 1, (500, 1, 1)) + rng.normal(0, 0.12, (500, 3, 1))
    values = np.exp(logs + rng.normal(0, 0.05, (500, 3, 2))).reshape(500, 6)
    report = analyse("agreement", numbers(*values, labs="AABBCC"))
    found = [report.summary[f"{key}_cv"] for key in ("within_lab", "lab_component", "between_lab")]
    assert found == pytest.approx([0.05, 0.12, 0.13], rel=0.06)
    assert "Set differences to percent" in report.notes[0]
    assert len(report.artifacts["number_pairs"]) == 3


def test_differences_in_percent(analyse):
    report = analyse(
        "agreement", numbers((11, 9), (110, 90), (0, 0), (9, 11)), differences="percent"
    )
    assert report.summary["mean_difference"] == pytest.approx(5)


def test_decimal_commas(analyse):
    table = numbers(*SOUND)
    written = table.assign(result=[f"{value:.1f}".replace(".", ",") for value in table.result])
    assert analyse("agreement", written) == analyse("agreement", table)


def test_zeros_and_ones_are_calls_unless_said_otherwise(analyse):
    table = numbers((0, 0), (1, 1), (1, 0), (1, 1))
    assert analyse("agreement", table).summary["agreement"] == 0.75
    assert analyse("agreement", table, results="numbers").summary["mean_difference"] == 0.25


@pytest.mark.parametrize(
    ("rows", "values", "message"),
    [
        ([(1, 2), (2, 2), (1, 1)], {}, "could be codes"),
        ([(0, 1), (1, 11), (0, 0)], {}, "could be codes"),
        ([*SOUND, ("neg", 4)], {}, "row 10: This marker has both calls and numbers"),
        ([("pos", "neg"), ("pos", 7)], {}, "row 3: This marker has both"),
        (SOUND, {"results": "calls"}, "not a call"),
        ([*SOUND, ("12 ng", 4)], {}, "without its unit"),
        ([("1,234", "950"), ("2,500", "870")], {}, "thousands or decimals"),
        ([*SOUND, (1e300, 4)], {}, "too large"),
        ([*SOUND, (-1, 4)], {"differences": "percent"}, "below zero"),
    ],
)
def test_what_is_ambiguous_is_refused(analyse, rows, values, message):
    with pytest.raises(Refusal, match=message):
        analyse("agreement", numbers(*rows), **values)


@pytest.mark.parametrize(
    ("rows", "missing", "why"),
    [
        (SOUND[:2], "ccc", "Fewer than 3"),
        ([("<5", "<5")] * 4, "mean_difference", "Fewer than 3"),
        ([(2.5, 2.5)] * 4, "icc", "the same number"),
        ([(v, v) for v in (1.5, 2, 7, 9)], "icc_low", "match exactly"),
        ([(v, 10 - v) for v in (1.5, 2, 7, 9)], "slope", "do not rise together"),
        ([(-a, -b) for a, b in SOUND], "between_lab_cv", "above zero"),
    ],
)
def test_what_cannot_be_computed_says_why(analyse, rows, missing, why):
    report = analyse("agreement", numbers(*rows))
    assert report.summary[missing] is None
    assert any(why in table.note for table in report.tables)


def test_one_lab_has_only_its_own_cv(analyse):
    assert "the within-lab CV is" in analyse("agreement", numbers(*SOUND, labs="AA")).answer
