import pandas as pd
import pytest

from biomarker_science.analyses.agreement.blind import run_blind
from biomarker_science.analyses.agreement.two_models import side_by_side
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import AgreementSettings
from biomarker_science.local_executor import LocalExecutor

# Which of 84 samples each lab called positive: sets that give the counts of Tables 2 and 3 of
# the six-laboratory SELDI-TOF study.
POSITIVE = {
    "Intensities": {"CTRC": range(3), "EVMS": range(3), "UAB": range(5)},
    "Ranks": {"CTRC": [0, 1, *range(11, 22)], "EVMS": range(16), "UAB": range(4)},
}
LABS = ["CTRC", "EVMS", "UAB"]


def calls(model):
    rows = [
        {"sample": n, "lab": lab, "marker": model, "result": "pos" if n in positive else "neg"}
        for lab, positive in POSITIVE[model].items()
        for n in range(84)
    ]
    return Dataset(pd.DataFrame(rows), notes=("Simulated.",))


def test_the_matrix_gives_the_six_lab_studys_cells(analyse):
    report = side_by_side({model: analyse("agreement", calls(model)) for model in POSITIVE}, LABS)
    matrix, rates = report.tables
    assert matrix.rows == [
        ["CTRC", None, "100.0%‡ (93.1%)", "97.6%‡ (90.9%)"],
        ["EVMS", "82.1%‡ (71.4%)", None, "97.6%‡ (90.9%)"],
        ["UAB", "84.5% (81.2%)", "85.7%‡ (78.0%)", None],
    ]
    assert "Above the diagonal: Intensities. Below: Ranks." in matrix.note
    assert rates.rows[1] == ["Ranks", "15.5% (13/84)", "19.0% (16/84)", "4.8% (4/84)"]
    assert report.summary["below_min"] == pytest.approx(69 / 84)
    assert report.notes.count("Simulated.") == 1


def test_blind_reports_give_observed_agreement_alone():
    blind = {
        model: run_blind(calls(model), AgreementSettings(marker=model), LocalExecutor(1))
        for model in POSITIVE
    }
    report = side_by_side(blind, LABS[::-1])
    [matrix] = report.tables
    assert matrix.rows[1] == ["EVMS", "82.1%", None, "97.6%"]
    assert report.answer == (
        "Two labs agreed on 97.6% to 100.0% of samples under Intensities, and on 82.1% to 85.7% "
        "of samples under Ranks."
    )
    assert len(report.notes) == 2
