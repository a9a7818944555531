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
