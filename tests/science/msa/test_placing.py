import pandas as pd
import pytest

from biomarker_science.assay_kind import RunFile
from biomarker_science.msa.kind import MSA
from biomarker_science.msa.settings import Marker, MsaSettings
from biomarker_science.refusal import Refusal
from tests.science.msa.tables import LAB, arrays_of, assay, peak_rows, uses_of

MP1 = ("D4S243", "FGA", "D9S747", "D17S654", "D17S695")
MP3 = ("D21S1245", "D20S48", "D9S171", "D16S476")


def covered(markers, word="", settings=None, **texts):
    readings = pd.DataFrame([{"name": "x", "source": "", "group": ""} | texts])
    run = RunFile("", readings, arrays_of([{"marker": name} for name in markers]), {})
    return MSA.covers(run, [word], settings or MsaSettings())[0]


def test_named_markers_cover_themselves_however_they_are_spelled():
    assert covered(["tho1", "IFNA", "vWA"], name="x_MP1") == ("TH01", "IFN-A")
    assert covered(["vWA"]) == ()
    settings = assay("FGA")
    settings.markers = [
        Marker(name="FGA", lower=0.6, upper=1.4, repeat_length=4, aliases="a,FIBRA")
    ]
    assert covered(["Fibra"], settings=settings) == ("FGA",)


@pytest.mark.parametrize(
    ("clues", "expected"),
    [
        ({"word": "MP3", "name": "x_MP1"}, MP3),
        ({"name": "K7M2-9QXD-B_MP1"}, MP1),
        ({"source": "A01_x_mp-3.fsa"}, MP3),
        ({"group": "Bladder MP3"}, MP3),
        ({"name": "MP1X-9QXD-B"}, None),
        ({"name": "x_MP1", "group": "MP3"}, None),
        ({}, None),
        ({"settings": assay("FGA", "D9S747")}, ("FGA", "D9S747")),
    ],
)
def test_unnamed_peaks_cover_their_multiplex(clues, expected):
    assert covered([""], **clues) == expected


def test_a_named_marker_tells_the_multiplex_of_unnamed_peaks():
    assert covered(["", "D20S48"]) == MP3


def test_an_unknown_multiplex_is_refused():
    with pytest.raises(Refusal, match="MP1, MP2, MP3"):
        covered([""], word="MP9")


def call_unnamed(blood, urine, marker, more=()):
    rows = [*peak_rows(0, "", blood, dye="Y"), *peak_rows(1, "", urine, dye="Y"), *more]
    calls = MSA.call(arrays_of(rows), uses_of({"s": (0, 1)}, [marker]), MsaSettings(), LAB)
    return calls.set_index("analyte").loc[marker]


def test_unnamed_peaks_are_placed_by_dye_and_size():
    blood = {60: 31_000, 120: 1000, 126: 1000, 255: 900, 261: 900}
    green = peak_rows(1, "", {113: 3000}, dye="G")
    urine = blood | {120: 500}
    assert call_unnamed(blood, urine, "D9S171", green)[["status", "value"]].tolist() == ["loh", 0.5]
    assert call_unnamed(blood, urine, "D20S48").status == "negative"


def test_an_allele_on_the_edge_of_the_range_is_neither_lost_nor_new():
    inside, outside = {108.6: 2000, 120: 2000}, {108.4: 2000, 120: 2000}
    assert call_unnamed(inside, outside, "D9S171").status == "negative"
    assert call_unnamed(outside, inside, "D9S171").status == "non_evaluable"


def test_a_named_marker_takes_no_unnamed_peaks():
    named = [row for tube in (0, 1) for row in peak_rows(tube, "D9S171", {300: 900, 310: 900})]
    assert call_unnamed({120: 3000}, {126: 3000}, "D9S171", named).status == "negative"
