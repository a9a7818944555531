import datetime
import json

import pandas as pd
import pytest
from click.testing import CliRunner

from biomarker_portal.cli import main

FILE = """Patient ID;Outcome;PSA (ng/mL);PSA (ng/mL) reason;Collected
007;2;4,5;;31.01.1996
7;3;3,25;;01.02.1996
7;3;8;;05.03.1997
8;2;;Too little;01.02.1996
9;1;4,1;;01.02.1996
10;1;0,5;;01.02.1996
11;1;0,7;;31.12.1995
12;;0,7;;01.02.1996
"""
USUAL = ["--set", "marker=psa (ng/ml)", "--set", "case=2,3"]


@pytest.fixture
def command(tmp_path):
    (path := tmp_path / "psa.csv").write_text(FILE)
    return lambda *more: CliRunner().invoke(main, ["analyze", "accuracy", str(path), *more])


def test_a_file_and_the_portals_typed_table_give_the_same_numbers(command, analyse):
    where = "collected>=1996-01-01"
    printed = command(*USUAL, "--set", "threshold=4", "--set", f"where={where}", "--json")
    typed = pd.DataFrame(
        {
            "participant": ["007", "7", "7", "8", "9", "10", "11", "12"],
            "outcome": [2, 3, 3, 2, 1, 1, 1, None],
            "psa": [4.5, 3.25, 8, None, 4.1, 0.5, 0.7, 0.7],
            "collected": [datetime.date(1995 if row == 6 else 1996, 2, 1) for row in range(8)],
        }
    )
    report = analyse("accuracy", typed, marker="psa", case=["2", "3"], threshold=4, where=[where])
    assert json.loads(printed.stdout)["summary"] == report.summary
    names = ("tp", "fn", "fp", "tn", "participants", "left_out")
    assert [report.summary[name] for name in names] == [2, 1, 1, 1, 5, 2]


def test_it_prints_tables_and_writes_a_page(command, tmp_path):
    printed = command(*USUAL, "--out", str(tmp_path / "report.html"))
    assert "PSA (ng/mL) has an AUC of 0.889" in printed.stdout
    assert "Too little" in printed.stdout
    assert "Plotly.newPlot" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (USUAL[:2], "case: Add --set case=VALUE."),
        ([*USUAL, "--set", "treshold=4"], "Did you mean threshold?"),
        ([*USUAL, "--set", "prevalence=5"], "0.05 for 5%"),
        ([*USUAL, "--set", "threshold=nan"], "threshold: Input should be a finite number"),
        ([*USUAL, "--set", "marker=x"], "marker: This is set twice"),
        ([*USUAL, "--set", "seed"], "Write NAME=VALUE"),
        ([*USUAL, "--out", "psa.csv"], "Name an .html file"),
        (["--set", "marker=PSA (ng/mL) reason", *USUAL[2:]], 'row 5 ("Too little")'),
    ],
)
def test_a_refusal_exits_2(command, arguments, message):
    printed = command(*arguments)
    assert (printed.exit_code, printed.stdout) == (2, "")
    assert message in printed.stderr


def test_help_lists_each_analysiss_settings(command):
    text = " ".join(command("--help").stdout.split())
    assert "Settings of agreement" in text
    assert "[higher | lower; default: higher]" in text
