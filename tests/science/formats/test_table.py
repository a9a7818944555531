import io
from datetime import date

import pytest
import xlsxwriter

from biomarker_science.formats.table import normalize, read_table
from biomarker_science.refusal import Refusal

ROWS = [["007", "Malmö", "1"], ["008", "NA", ""]]
PLAIN = "ID,Site,Visit\n007,Malmö,1\n008,NA,\n"


def read(text, **options):
    return read_table(text.encode(), "t.csv", **options)


def refusal(data, **options):
    with pytest.raises(Refusal) as caught:
        read_table(data.encode() if isinstance(data, str) else data, "t.csv", **options)
    assert caught.value.source == "t.csv"
    return caught.value


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def test_headers_have_one_spelling():
    spellings = ["Height 1", "height.1", "HEIGHT_1", "Height#1", " Height\xa01 "]
    assert {normalize(header) for header in spellings} == {"height1"}


@pytest.mark.parametrize("expected", [(), ("id", "site", "visit"), ("site", "absent")])
@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (PLAIN, [2, 3]),
        (PLAIN.replace(",", ";").replace("\n", "\r\n"), [2, 3]),
        (PLAIN.replace(",", "\t").replace("\n", "\r"), [2, 3]),
        (PLAIN.replace(",", " , ").rstrip(), [2, 3]),
        (PLAIN.replace("\n", ",,\n"), [2, 3]),
        ("sep=|\n" + PLAIN.replace(",", "|"), [3, 4]),
        ("Enrolment, March\n\n" + PLAIN, [4, 5]),
        ("Enrolment,,\n,,\n" + PLAIN + ",,\n\n", [4, 5]),
        ("ID,Site,Visit\n\n007,Malmö,1,,\n , ,\n008,NA\n", [3, 5]),
        ("ID,Site,Visit\n007,Malmö,1\nID,Site,Visit\n008,NA,\n", [2, 4]),
        ('"ID", "Site", "Visit"\n"007", "Malmö", "1"\n"008", "NA", ""\n', [2, 3]),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text, lines, expected):
    table = read(text, expected=expected)
    assert table.headers == ["ID", "Site", "Visit"]
    assert list(table.frame.columns) == ["id", "site", "visit"]
    assert table.frame.to_numpy().tolist() == ROWS
    assert list(table.frame.index) == lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    assert read_table(PLAIN.encode(encoding), "t").frame.to_numpy().tolist() == ROWS


@pytest.mark.parametrize("text", ["−1", "µ", "≥5 °C", "北京"])
def test_utf8_is_never_taken_for_cp1252(text):
    assert read(f"a\tb\n1\t{text}\n2\t{text}\n").frame["b"].tolist() == [text, text]


def test_the_header_alone_gives_the_delimiter():
    assert read("a,b\n1;2;3;4,x\n").frame["a"].tolist() == ["1;2;3;4"]
    assert read("Weight, kg;Height, cm\n70,5;180\n").headers == ["Weight, kg", "Height, cm"]
    assert read("volume\n1,5\n2,5\n").frame["volume"].tolist() == ["1,5", "2,5"]


def test_lines_count_the_breaks_inside_cells():
    table = read('a,b\n1,"two\r\nlines"\n2,5" tube\n')
    assert table.frame["b"].to_dict() == {2: "two\r\nlines", 4: '5" tube'}


@pytest.mark.parametrize(
    "text", ['a,b\n1,x\n2,"open\n3,y\n', 'a,b\n1,x\n2,"\n3,"\n4,z\n', 'a,b\n1,x\n"2,y']
)
def test_a_stray_quote_never_swallows_cells(text):
    (problem,) = refusal(text).problems
    assert problem.row == 3
    assert "quotation mark" in problem.message


def test_a_row_with_too_many_cells_is_refused():
    (problem,) = refusal("a,b\n" + "1,2\n" * 300 + "3,4,5,6\n").problems
    assert (problem.row, problem.value) == (302, "5")


def test_a_column_without_a_header_is_kept():
    assert read(',a\n"r1",2\n').frame.to_dict("list") == {"column1": ["r1"], "a": ["2"]}


def test_repeated_headers_are_refused():
    problems = refusal("Site ID,x,site_id\n1,2,3\n").problems
    assert [problem.value for problem in problems] == ["Site ID", "site_id"]


def test_a_header_alone_is_an_empty_table():
    for data in (b"a,b", workbook(S=[["a", "b"]])):
        table = read_table(data, "t")
        assert table.frame.shape == (0, 2)
        assert table.numbers("a").empty
        assert table.dates("a").empty


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b" \n,,\n", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a table"),
        (b"%PDF-1.7\n1 0 obj", "not a table"),
        (b"<html><table><tr><td>1", "not a table"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut short", "damaged"),
    ],
)
def test_other_files_are_refused(data, cause):
    assert cause in str(refusal(data))


def test_the_row_limit(monkeypatch):
    monkeypatch.setenv("MAX_TABLE_ROWS", "3")
    assert len(read("a\n1\n2\n\n3\n")) == 3
    for data in ("a\n1\n2\n3\n4\n", "a\r" + "1\r" * 999, workbook(S=[["a"], *[[1]] * 999])):
        assert "MAX_TABLE_ROWS" in str(refusal(data))


def test_a_stray_far_cell_is_refused_before_it_fills_memory():
    far = [None] * 16_000 + ["x"]
    assert "stray" in str(refusal(workbook(S={0: ["a", "b"], 900_000: far})))
    assert "stray" in str(refusal("a,b\n" + "1,2\n" * 10_000 + "," * 100_000))


def test_formatting_far_below_the_data_is_not_rows():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a", 1])
        sheet.write_blank(1_048_575, 5, None, book.add_format({"border": 1}))
    assert len(read_table(file.getvalue(), "t")) == 1


def test_spreadsheet_cells_become_text_on_their_own_rows():
    rows = {
        1: ["Enrolment"],
        3: [None, "ID", "Seen", "Volume", "Fasting"],
        4: [None, 1001, date(2024, 2, 1), 1.234, True],
        6: [None, "007", None, "2,5", False],
    }
    table = read_table(workbook(S=rows), "t.xlsx")
    assert table.frame.to_dict("index") == {
        5: {"id": "1001", "seen": "2024-02-01", "volume": "1.234", "fasting": "TRUE"},
        7: {"id": "007", "seen": "", "volume": "2,5", "fasting": "FALSE"},
    }
    assert table.numbers("volume").tolist() == [1.234, 2.5]


def test_the_sheet_is_found_by_its_columns():
    data = workbook(
        Help=[["Column", "Meaning"], ["id", "The study ID"], ["site", "Where"]],
        Visits=[["id", "date", "outcome"], ["1", "x", "y"]],
        People=[["id", "site", "cohort"], ["1", "A", "c"]],
    )
    assert read_table(data, "t", expected=["id", "site", "cohort"]).frame["site"].tolist() == ["A"]


@pytest.mark.parametrize("expected", [(), ("id", "site", "cohort", "age", "sex")])
def test_a_second_sheet_that_fits_is_never_ignored(expected):
    data = workbook(
        North=[["id", "site", "cohort", "age", "sex"], [1, "N", "c", 50, "F"]],
        South=[["id", "site"], [2, "S"]],
    )
    assert '"North", "South"' in str(refusal(data, expected=expected))


def test_dates_that_a_spreadsheet_half_converted_are_refused():
    data = workbook(S=[["seen"], [date(2024, 1, 2)], ["13/02/2024"]])
    with pytest.raises(Refusal, match="swapped day and month"):
        read_table(data, "t").dates("seen")


@pytest.mark.public_data
@pytest.mark.parametrize("name", ["quantstudio6_legacy.xls", "quantstudio7_crt.xlsx"])
def test_results_are_found_below_an_instruments_title_block(public_data, name):
    data = (public_data / "data/qpcr" / name).read_bytes()
    table = read_table(data, name, expected=["Sample Name", "Target Name"], sheet="Results")
    assert table.headers[0] == "Well"
    assert table.lines[0] > 20


def test_a_mirnas_other_arm_is_a_column_of_its_own():
    headers = "miR-432,miR-432#,miR-432*,hsa-let-7b,hsa-let-7b#,Sample #"
    table = read_table(f"{headers}\n1,2,3,4,5,6\n".encode(), "t.csv")
    asked = ["MIR-432", "mir-432#", "miR-432*", "hsa-let-7b", "hsa-let-7b#", "sample"]
    assert [table.text(name)[0].as_py() for name in asked] == list("123456")
    assert normalize("miR-432#_qualifier") == normalize(normalize("miR-432#") + "_qualifier")
