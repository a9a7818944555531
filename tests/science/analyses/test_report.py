import io
import json
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.report import Column, Figure, Report, Table
from biomarker_science.report.html import render_body, render_page
from biomarker_science.report.sheets import to_csv, to_xlsx
from tests.browser import conftest

browser = conftest.browser

MARKUP = '<b>"x"</b> & $y$'


@pytest.fixture
def report(analyse):
    table = {"outcome": [MARKUP] * 3 + ["=1+1"] * 3, MARKUP: [3.0, 2, 0, 1, 0, 0]}
    return analyse("accuracy", table, marker=MARKUP, case=[MARKUP], threshold=1)


def test_a_report_holds_plain_finite_values():
    figure = Figure(title="", plotly={"x": np.array([1, np.nan, np.inf])})
    report = Report(title="", answer="", summary={"a": np.nan, "n": np.int64(3)}, figures=[figure])
    dumped = json.loads(json.dumps(report.model_dump(mode="json"), allow_nan=False))
    assert dumped["summary"] == {"a": None, "n": 3}
    assert dumped["figures"][0]["plotly"] == {"x": [1, None, None]}


def test_display_never_rounds_an_exception_away():
    columns = [Column(title="", format=f) for f in ("percent", "percent", "p", "count", "decimal")]
    table = Table(title="", columns=columns, rows=[[0.9999, 0.0001, 1e-9, 12345, None]])
    assert table.display() == [[">99.9%", "<0.1%", "<0.0001", "12,345", "–"]]


def test_the_fragment_has_no_script_style_or_users_markup(report):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(render_body(report))
    assert not {"b", "script", "style"} & {tag for tag, _ in tags}
    names = {name for _, found in tags for name in found}
    plain = {"class", "scope", "id", "type", "title", "href", "download", "tabindex"}
    sliders = {"min", "max", "step", "hidden"}
    assert {name for name in names if not name.startswith(("data-", "aria-"))} <= plain | sliders
    drawn = [json.loads(found["data-figure"]) for _, found in tags if "data-figure" in found]
    assert drawn == [figure.plotly for _, figures, _ in report.sections() for figure in figures]


@pytest.mark.browser
def test_the_page_draws_a_square_offline_with_users_text_as_text(report, browser, tmp_path):
    (path := tmp_path / "report.html").write_text(render_page(report), encoding="utf-8")
    page = browser.new_context(offline=True).new_page()
    page.goto(path.as_uri())
    assert f"Positive if {MARKUP} ≥" in page.locator(".annotation-text").first.text_content()
    square = page.locator(".nsewdrag").first.bounding_box()
    assert square["width"] == pytest.approx(square["height"], abs=1)


def test_spreadsheets_keep_numbers_whole_and_formulas_as_text(report, table_of):
    book = CalamineWorkbook.from_filelike(io.BytesIO(to_xlsx(report)))
    assert len(book.sheet_names) == len(report.tables) + 2
    rows = book.get_sheet_by_name("2 Accuracy", load_merged_cells=False).to_python()
    assert rows[1][:4] == ["Sensitivity", 2, 3, pytest.approx(2 / 3, abs=1e-15)]
    assert b"\r\n'=1+1,Control,3," in to_csv(table_of(report, "Positives by outcome"))


def test_every_setting_can_be_put_on_a_form():
    for analysis in ANALYSES.values():
        for field in analysis.settings.model_fields.values():
            assert field.title
            assert field.description


def test_the_web_process_loads_no_numerical_library_to_list_and_show_analyses():
    code = (
        "import sys, biomarker_science.analyses.registry, biomarker_science.report.html;"
        "print({'scipy', 'plotly', 'pandas', 'numpy', 'django'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
