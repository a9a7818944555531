from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from biomarker_science.formats import dates, numbers
from biomarker_science.formats.table import read_table
from biomarker_science.refusal import Problem, Refusal


def table(*cells, beside="x", delimiter=";"):
    rows = [f"Value{delimiter}Other", *(f'"{cell}"{delimiter}"{beside}"' for cell in cells)]
    return read_table("\n".join(rows).encode(), "t.csv")


def messages(read):
    with pytest.raises(Refusal) as caught:
        read("value")
    return [problem.message for problem in caught.value.problems]


def test_the_sample_participants():
    people = read_table((Path(__file__).parent / "samples/participants.csv").read_bytes(), "p")
    assert people.frame["participantid"].tolist() == ["007", "008", "009", "010"]
    assert people.frame["note"].tolist() == ["first void, cloudy", "NA", "", "repeat"]
    assert people.dates("Enrolled")[5] == date(2023, 12, 31)
    assert people.datetimes("frozen_at")[3] == datetime(2024, 3, 18, 9, 5)
    assert people.numbers("Volume (mL)").dropna().to_dict() == {2: 12.5, 3: 0.75, 5: 1234.5}
    assert people.booleans("smoker").tolist() == [True, False, pd.NA, False]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-2.5", "+3", ".5", "1e3"], [1, -2.5, 3, 0.5, 1000]),
        (["1,5", "−2,25", "1,5E-2"], [1.5, -2.25, 0.015]),
        (["1.234,5", "2.000", "1,234"], [1234.5, 2000, 1.234]),
        (["1,234.5", "2,000", "1.234"], [1234.5, 2000, 1.234]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1 234,5", "1\u202f234", "1'234.5"], [1234.5, 1234, 1234.5]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1234.567", "1.234"], [1234.567, 1.234]),
        (["NA", "n/a", "", " ", "-", "#N/A", "nan", "7"], [np.nan] * 7 + [7]),
    ],
)
def test_numbers(cells, values):
    np.testing.assert_array_equal(table(*cells).numbers("value"), values)


@pytest.mark.parametrize(
    ("cell", "beside", "delimiter", "value"),
    [
        ("1.234", "2,5", ";", 1234),
        ("1.234", "2.5", ";", 1.234),
        ("1,234", "2,5", "\t", 1.234),
        ("1.234", "x", ",", 1.234),
        ("1,234", "2.5", ",", 1234),
    ],
)
def test_the_table_settles_what_the_column_cannot(cell, beside, delimiter, value):
    assert table(cell, beside=beside, delimiter=delimiter).numbers("value").tolist() == [value]


@pytest.mark.parametrize("cells", [["1.234"], ["1,234", "7"], ["1,234", "2.5", "2,5"]])
def test_an_ambiguous_number_is_not_guessed(cells):
    assert messages(table(*cells).numbers) == [numbers.AMBIGUOUS]


def test_a_quoted_comma_in_a_comma_separated_file_is_not_guessed():
    assert messages(table("1,234", delimiter=",").numbers) == [numbers.AMBIGUOUS]


def test_every_bad_number_is_listed_under_one_message():
    bad = ["5 mL", "inf", "1e999", "1,2,3", "<5", "1_000", "0x10", "12,34.5"]
    with pytest.raises(Refusal) as caught:
        table("1", *bad).numbers("value")
    assert caught.value.problems == [
        Problem(numbers.NOT_A_NUMBER, row, "Value", cell) for row, cell in enumerate(bad, start=3)
    ]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-05", "2024/3/5", "20240305", "2024-03-05T23:30:00-08:00", "5 March 2024"),
        *("05-Mar-24", "05MAR2024", "March 5th, 2024", "Tuesday, Mar. 5, 2024", "2024-Mar-05"),
    ],
)
def test_dates_with_one_meaning(cell):
    assert table(cell, "NA").dates("value").tolist() == [date(2024, 3, 5), None]


@pytest.mark.parametrize(
    ("cells", "beside"),
    [
        (["05/03/2024", "13/03/2024"], "x"),
        (["3/5/24", "3/13/24"], "x"),
        (["05.03.2024"], "31.01.2024 10:00"),
    ],
)
def test_a_proven_order_is_used(cells, beside):
    assert table(*cells, beside=beside).dates("value").iloc[0] == date(2024, 3, 5)


@pytest.mark.parametrize(
    ("cells", "found"),
    [
        (["05/03/2024", "04/04/2024", "2024-03-13"], [dates.AMBIGUOUS]),
        (["15/03/24"], [dates.AMBIGUOUS]),
        (["13/01/2024", "01/13/2024"], [dates.MIXED] * 2),
        (
            ["2023-02-29", "45356", "March 2024", "2024-03-05 25:00", "today"],
            [dates.NOT_A_DATE] * 5,
        ),
    ],
)
def test_doubtful_dates_are_refused(cells, found):
    assert messages(table(*cells).dates) == found


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-03-05 14:30", datetime(2024, 3, 5, 14, 30)),
        ("3/25/2024 12:05 AM", datetime(2024, 3, 25, 0, 5)),
        ("5 Mar 2024, 2:30:15.5 pm", datetime(2024, 3, 5, 14, 30, 15, 500_000)),
        ("2024-03-05T14:30:00Z", datetime(2024, 3, 5, 14, 30, tzinfo=UTC)),
        (
            "2024-03-05 14:30-03:30",
            datetime(2024, 3, 5, 14, 30, tzinfo=timezone(-timedelta(hours=3.5))),
        ),
    ],
)
def test_a_time_has_a_zone_only_when_one_is_written(cell, moment):
    assert table(cell).datetimes("value").iloc[0].isoformat() == moment.isoformat()


def test_booleans():
    found = table("Yes", "n", "TRUE", "0", "NA").booleans("value")
    assert found.tolist() == [True, False, True, False, pd.NA]
    assert len(messages(table("maybe", "2", "-", "yes").booleans)) == 3
