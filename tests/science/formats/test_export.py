import csv
import io
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from biomarker_science.formats.export import write_csv, write_xlsx
from biomarker_science.formats.grid import SPACES
from biomarker_science.formats.table import read_table
from biomarker_science.refusal import Refusal

FORMULAS = ["=cmd()", "+1+1", "-2+3", "@SUM(A1)", "{=A1}", "'=quoted", "a;=1"]


def write_sheet(headers, rows):
    return write_xlsx({"Sheet": (headers, rows)})


def part(data, name):
    return zipfile.ZipFile(io.BytesIO(data)).read(name).decode()


either = pytest.mark.parametrize("write", [write_csv, write_sheet])


@either
@settings(max_examples=60)
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")), max_size=6))
@example([*FORMULAS, "007", "1e5", "NA", "-", "-5", "it's", "<r>&</r>", "_x000D_", 'a\r\n"b"'])
def test_text_comes_back_as_written(write, texts):
    table = read_table(write(["n", "=Text"], enumerate(texts)), "t")
    assert table.headers == ["n", "=Text"]
    assert table.frame["=text"].tolist() == [text.strip(SPACES) for text in texts]


@either
def test_values_come_back_as_written(write):
    columns = {
        "number": [1.234, -5, np.float64(1e-7 / 3), Decimal("2.50"), float("nan"), None],
        "flag": [True, np.False_, pd.NA, None, False, True],
        "day": [date(2024, 2, 1), date(1899, 1, 2), None, pd.NaT, None, None],
        "moment": [
            *(datetime(2024, 2, 1, 9, 30, 1), datetime(2024, 2, 1, 9, 30, tzinfo=UTC)),
            *(pd.Timestamp("2024-02-01"), datetime(2024, 2, 1, 0, 0, 0, 123456), None, None),
        ],
        "barcode": [12345678901234567890, 1001, "007", None, None, None],
    }
    table = read_table(write(list(columns), zip(*columns.values(), strict=True)), "t")
    np.testing.assert_array_equal(
        table.numbers("number"), [1.234, -5, 1e-7 / 3, 2.5, np.nan, np.nan]
    )
    assert table.booleans("flag").tolist() == [True, False, pd.NA, pd.NA, False, True]
    assert table.dates("day").tolist() == [*columns["day"][:2], *[None] * 4]
    assert table.datetimes("moment").tolist() == columns["moment"]
    assert table.frame["barcode"].tolist()[:3] == ["12345678901234567890", "1001", "007"]


def test_no_csv_cell_starts_a_formula():
    data = write_csv(["=a"], [[text] for text in [*FORMULAS, "\t=1", " =1"]])
    cells = [cell for (cell,) in csv.reader(io.StringIO(data.decode("utf-8-sig")))]
    assert len(cells) == 10
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


def test_negative_numbers_stay_numbers_in_csv():
    assert write_csv(["a", "b"], [[-1.5, -1e-9]]).endswith(b"-1.5,-1e-09\r\n")


def test_no_xlsx_cell_is_a_formula_or_link():
    rows = [[text] for text in [*FORMULAS, "https://example.org"]]
    sheet = part(write_sheet(["=a"], rows), "xl/worksheets/sheet1.xml")
    assert sheet.count('t="s"') == 1 + len(rows)
    assert "<f" not in sheet
    assert "hyperlink" not in sheet


def test_a_template_formats_whole_columns_as_text():
    data = write_xlsx({"People": (["age", "id"], [])}, text_columns=["id"])
    age, identifier = part(data, "xl/worksheets/sheet1.xml").split("<col ")[1:]
    assert "style=" not in age
    assert "style=" in identifier
    assert 'numFmtId="49"' in part(data, "xl/styles.xml")  # Excel's built-in Text format


def test_any_title_makes_a_sheet_name():
    titles = ["SS/PV-ROC: [all]", "x" * 40, "X" * 41, ""]
    data = write_xlsx({title: (["a"], []) for title in titles})
    assert part(data, "xl/workbook.xml").count("<sheet ") == 4


def test_text_too_long_for_a_cell_is_refused_rather_than_cut():
    with pytest.raises(Refusal, match="as CSV"):
        write_sheet(["a"], [["x" * 40_000]])
