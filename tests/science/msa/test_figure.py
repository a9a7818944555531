import json

import plotly.graph_objects as go
import pytest

from biomarker_science.msa.figure import locus_figure
from biomarker_science.msa.kind import MSA
from biomarker_science.refusal import Refusal
from tests.science.msa.tables import LAB, arrays_of, assay, peak_rows, uses_of

BLOOD = {316: 150, 320: 2000, 331: 300, 332: 2100}


def figure_of(blood, urine, name="FGA", readings=(0, 1), **rules):
    settings = assay("FGA", "TH01", **rules)
    settings.markers[0] = settings.markers[0].model_copy(update={"name": name})
    arrays = arrays_of([*peak_rows(0, name, blood), *peak_rows(1, name, urine)])
    uses = uses_of({"s": readings}, [name])
    result = MSA.call(arrays, uses, settings, LAB).iloc[0].to_dict()
    figure = locus_figure(arrays, uses, name, result, settings, LAB)
    go.Figure(figure)  # refuses what Plotly does not know
    return json.loads(json.dumps(figure, allow_nan=False))


def test_each_peak_is_drawn_and_named():
    figure = figure_of(BLOOD, {320: 500, 332: 2100, 344: 900})
    *peaks, ratio = figure["data"]
    assert [(p["yaxis"], p["name"], max(p["y"])) for p in peaks] == [
        ("y", "stutter", 150),
        ("y", "allele 1", 2000),
        ("y", "plus-A", 300),
        ("y", "allele 2", 2100),
        ("y2", "allele 1", 500),
        ("y2", "allele 2", 2100),
        ("y2", "new allele", 900),
    ]
    assert ratio["text"] == ["<b>Ratio = 0.25</b>"]
    assert figure["layout"]["xaxis2"]["ticktext"] == ["0.6", "1.43"]


@pytest.mark.parametrize(
    ("blood", "urine", "readings", "words"),
    [
        (BLOOD, {332: 4000}, (0, 1), "no peak"),
        (BLOOD, {332: 4000}, (0, 1), "Ratio &lt; 0.05"),
        ({}, {}, (0, 1), "No peaks to show"),
        (BLOOD, {}, (0, None), "No reading yet"),
        ({"21": 900, "24.2": 900}, {"21": 900}, (0, 1), '"ticktext": ["21", "24.2"]'),
    ],
)
def test_what_is_missing_is_said(blood, urine, readings, words):
    assert words in json.dumps(figure_of(blood, urine, readings=readings))


def test_names_stay_text():
    text = json.dumps(figure_of(BLOOD, BLOOD, name="<a href='x'>FGA", test_specimen="<i>urine"))
    assert "<a " not in text
    assert "<i>" not in text


def test_the_score_has_no_peaks():
    with pytest.raises(Refusal, match="not a marker"):
        locus_figure(arrays_of([]), uses_of({}, []), "loh_count", {}, assay("FGA"), LAB)
