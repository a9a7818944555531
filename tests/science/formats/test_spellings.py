"""Characters and signs as other keyboards, systems and trades write them."""

from datetime import date

import pandas as pd
import pytest

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.from_file import read_dataset
from biomarker_science.analyses.haemolysis.cells import cq_of
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.formats import qpcr
from biomarker_science.formats.export import write_csv, write_xlsx
from biomarker_science.formats.table import read_table
from biomarker_science.refusal import Refusal


def wide(text):
    return "".join(chr(ord(character) + 0xFEE0) for character in text)


@pytest.mark.parametrize("write", [write_csv, lambda *table: write_xlsx({"S": table})])
def test_full_width_numbers_and_split_accents(write):
    hospital = f"第{wide('1')}病院"
    rows = [["Zu\u0308rich", wide("-12.5"), wide("2024/03/05")], [hospital, "3", None]]
    table = read_table(write(["site", "value", "day"], rows), "t")
    assert table.frame["site"].tolist() == ["Zürich", hospital]
    assert table.numbers("value").tolist() == [-12.5, 3]
    assert table.dates("day").tolist() == [date(2024, 3, 5), None]


def test_a_full_width_cq():
    export = f"Sample,Target,Cq\nS1,miR-16,{wide('21.5')}\n"
    assert qpcr.read(export.encode(), "t").frame["cq"].tolist() == [21.5]


@pytest.mark.parametrize(
    ("cell", "cause"), [("(0.25)", "negative"), ("0.25-", "negative"), ("1.250", "thousands")]
)
def test_a_doubtful_number_stops_an_analysis_rather_than_passing_for_text(cell, cause):
    analysis = ANALYSES["screening"]
    content = f"outcome\tdelta\nill\t{cell}\nwell\t3\n".encode()
    with pytest.raises(Refusal, match=f"delta.*row 2.*{cause}"):
        read_dataset(content, "t", analysis, analysis.settings(case=["ill"]))


def test_a_dilution_series_knows_the_instruments_words_for_a_non_detect():
    cells = ["No Amp", "Undetected", "999", ">33", "NA", "20"]
    cq, undetected = cq_of(Dataset(pd.DataFrame({"m": cells})), "m", 35)
    assert cq.fillna(0).tolist() == [35, 35, 35, 33, 0, 20]
    assert undetected.tolist() == [True] * 4 + [False] * 2


@pytest.mark.parametrize("write", [write_csv, lambda *table: write_xlsx({"S": table})])
@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["P1", 61, 2.5], ["P2", 55, 3], ["Total", 116, 5.5]], "row 4.*sums up"),
        ([["P1", 61, 2.5], [None, "MEAN:", 2.5], ["P2", 55, 3]], "row 3.*sums up"),
        ([[None, "years", "ng/mL"], ["P1", 61, 2.5]], "row 2.*units"),
        ([[None, "(y)", "%"], ["P1", 61, "<0.1"]], "row 2.*units"),
    ],
)
def test_totals_and_units_are_refused_by_their_row(write, rows, cause):
    with pytest.raises(Refusal, match=cause):
        read_table(write(["participant", "age", "psa"], rows), "t")


@pytest.mark.parametrize(
    "text", ["test,truth\n-,-\n+,-", "code,analyte,value\nA,Free,1\nA,Total,5", "id,x\nP1,-\nP2,3"]
)
def test_real_rows_that_look_like_totals_or_units_stay(text):
    assert len(read_table(text.encode(), "t")) == 2


@pytest.mark.parametrize(
    "text",
    [
        "id,risk,fit\n1001,high,250\n1002,average,12\n1003,average,140",
        "id,resection,date\n1001,None,2024-01-05\n1002,None,2024-02-01\n1003,Total,2024-02-02",
        "risk,outcome,fit\nhigh,1,250\naverage,0,\naverage,1,140",
    ],
)
def test_a_category_beside_numbers_is_no_total(text):
    assert len(read_table(text.encode(), "t")) == 3


@pytest.mark.parametrize(
    "text",
    [
        ",id,x\n1,P1,2\n2,P2,3\n3,Total,5",
        "group,x\ncase,1\ncase,3\nMean,2",
        "site,id,x\nA,1,2\nA,2,3\nSubtotal,,5\nB,3,2\nSubtotal,,2",
        "site,id,x\nA,1,2\nA,2,3\n,Subtotal,5\nB,3,2\n,Subtotal,2",
    ],
)
def test_a_total_does_not_pass_for_a_category(text):
    with pytest.raises(Refusal, match=r"row 4.*sums up"):
        read_table(text.encode(), "t")


def test_no_amp_covers_a_rows_replicates_and_yields_to_a_status_of_amp():
    rows = "S,a,Undetermined,12,No Amp,N\nS,b,22,23,Amp,Y\nS,c,9,8,,Y\n"
    found = qpcr.read(f"Sample,Target,Cq 1,Cq 2,Amp Status,NOAMP\n{rows}".encode(), "t").amplified
    assert found["cq"].fillna(0).tolist() == [0, 0, 22, 23, 0, 0]
    assert found["verdict"].tolist()[2:4] == ["doubted"] * 2


def test_a_markdown_fence_is_no_row():
    table = read_table(b"```csv\r\ncode\r\nA\r\nB\r\n```", "t")
    assert table.frame["code"].to_dict() == {3: "A", 4: "B"}


def test_no_grid_of_a_plate_map_is_lost_to_its_header():
    def read(third):
        top = ",".join(["1", "2", third, *map(str, range(4, 13))])
        grids = f"Sample,{top}\nA,S1\n\nTarget,{top.replace(third, '3')}\nA,miR-16\n"
        return qpcr.read_plate_map(grids.encode(), "t").frame

    assert read(wide("3"))["sample"].tolist() == ["S1"]
    with pytest.raises(Refusal, match="row 1: Number the columns"):
        read("#REF!")
