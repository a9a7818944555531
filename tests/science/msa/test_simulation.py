from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from biomarker_science.msa.kind import MSA
from biomarker_science.msa.settings import MsaSettings
from biomarker_science.refusal import Refusal
from biomarker_science.simulate.msa import genemapper_export, simulate_pairs
from tests.science.msa.tables import LAB

CASE = np.arange(500) < 300
PAIRS = simulate_pairs(CASE.tolist(), np.random.default_rng(0))
SAMPLES = [(f"C{i:03}", pair) for i, pair in enumerate(PAIRS)]


def measure(seed, samples=SAMPLES, **options):
    data = genemapper_export(samples, np.random.default_rng(seed), run_name="Run 1", **options)
    return MSA.read(data, "run.txt")


def calls_of(run):
    covered = MSA.covers(run, [""] * len(run.readings), MsaSettings())
    rows = [
        (reading.name[:4], reading.name[5], analyte, reading.Index)
        for reading, analytes in zip(run.readings.itertuples(), covered, strict=True)
        if reading.role == "sample"
        for analyte in analytes
    ]
    uses = pd.DataFrame(rows, columns=["sample", "tube", "analyte", "reading"])
    return MSA.call(run.arrays, uses, MsaSettings(), LAB)


def scores(calls):
    return calls[calls.analyte == "loh_count"].set_index("sample")


@pytest.fixture(scope="module")
def calls():
    return calls_of(measure(1))


def test_planted_truth_is_recovered(calls):
    markers = calls[calls.analyte != "loh_count"]
    status = markers.status.to_numpy()
    genotype = np.concatenate([pair.genotype for pair in PAIRS])
    lost = np.concatenate([pair.lost for pair in PAIRS])
    new = np.concatenate([pair.new_allele for pair in PAIRS])
    clear = np.repeat([pair.tumour_fraction > 0.7 for pair in PAIRS], 15)
    called = status != "non_evaluable"
    heterozygous = genotype[:, 0] != genotype[:, 1]

    assert called.mean() > 0.93
    assert heterozygous.mean() == pytest.approx(0.8, abs=0.02)
    sizes = markers[["size_1", "size_2"]].to_numpy()
    np.testing.assert_allclose(
        sizes[called & heterozygous], genotype[called & heterozygous], atol=0.6
    )
    assert set(status[called & ~heterozygous & (new == 0)]) == {"non_informative"}
    assert (status[called & heterozygous & (lost < 0)] == "negative").mean() > 0.98
    planted = called & heterozygous & clear & (lost >= 0) & (new == 0)
    assert (status[planted] == "loh").mean() > 0.95
    found = planted & (status == "loh")
    np.testing.assert_array_equal(markers.value[found] > 1, lost[found] == 1)
    found = status == "new_allele"
    np.testing.assert_allclose(markers.new_allele_size[found], new[found], atol=0.6)
    assert found.sum() > 0.7 * (called & (new > 0)).sum() > 0


def test_the_assay_is_good_but_not_perfect(calls):
    first, second = scores(calls), scores(calls_of(measure(2)))
    assert first.positive[CASE].mean() == pytest.approx(0.85, abs=0.06)
    assert 1 - first.positive[~CASE].mean() == pytest.approx(0.85, abs=0.06)
    assert 0.88 < (first.positive == second.positive).mean() < 0.99
    assert "failed" in set(first.status)
    assert "mismatch" not in set(first.status)


def test_swapped_urines_are_mismatches():
    strong = [(code, pair) for code, pair in SAMPLES if pair.urine_yield > 0.3][:120]
    swaps = [(strong[i][0], strong[i + 1][0]) for i in range(0, 100, 2)]
    status = scores(calls_of(measure(3, strong, swaps=swaps))).status
    assert (status == "mismatch").tolist() == [True] * 100 + [False] * 20


def test_the_calls_are_the_same_without_marker_names_or_without_sizes():
    run = measure(4, SAMPLES[:60])
    expected = calls_of(run).status.tolist()
    unnamed = replace(run, arrays=run.arrays.assign(marker=""))
    assert calls_of(unnamed).status.tolist() == expected
    # Without sizes neither pull-up nor a tall off-ladder peak can be judged.
    labelled = calls_of(replace(run, arrays=run.arrays.assign(size=np.nan))).status
    assert (labelled == expected).mean() > 0.99


def test_the_export_has_controls_and_says_that_it_is_simulated():
    run = measure(5, SAMPLES[:2])
    counts = run.readings.role.value_counts().to_dict()
    assert counts == {"sample": 12, "ladder": 3, "positive_control": 3, "negative_control": 3}
    role = run.readings.role.to_numpy()[run.arrays.reading]
    assert run.arrays.height[role == "negative_control"].isna().all()
    control = run.arrays[(role == "positive_control") & (run.arrays.marker == "D16S310")]
    assert sorted(control.nlargest(2, "height")["size"].round()) == [155, 160]
    assert b"Run 1 (simulated)" in genemapper_export([], np.random.default_rng(0), run_name="Run 1")


def test_a_swap_of_an_unknown_code_is_refused():
    with pytest.raises(Refusal, match="C999"):
        measure(0, SAMPLES[:2], swaps=[("C000", "C999")])
