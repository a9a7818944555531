import struct

import pandas as pd
import pytest

from biomarker_science.report import Column, Figure, Repeat, Report, Table, baseline, flow, look
from biomarker_science.report.flow import Branch, Flow, Step
from biomarker_science.report.html import render_body, render_page
from biomarker_science.report.text import render_text
from tests.browser import conftest

browser = conftest.browser


def figure(section):
    plotly = look.figure([{"x": [0, 1], "y": [0, 1]}], height=600)
    return Figure(title=f"Figure/{section}", section=section, plotly=plotly)


def table(section):
    columns = [Column(title="Share", format="percent")]
    return Table(title=f"Table {section}", section=section, columns=columns, rows=[[1 / 3]])


REPORT = Report(
    title="Long",
    answer="Yes.",
    repeats=[Repeat(label="Without North", where=["site!=North"])],
    figures=[figure(section) for section in ("", "A", "B", "D", "D", "D", "D")],
    tables=[table(section) for section in ("A", "C", "", "D")],
    methods="By counting.",
)


def test_a_section_with_only_figures_keeps_its_place():
    assert [name for name, _, _ in REPORT.sections()] == ["", "A", "B", "C", "D"]


def test_the_terminal_and_the_round_page_get_the_opening_and_name_the_rest():
    text, opening = render_text(REPORT), render_body(REPORT, rest_at="/full/")
    assert "Also in this report: A; B; C; D; Methods." in text
    assert "--set 'where=site!=North'" in text
    assert '<a href="/full/#section-3">C</a>' in opening
    assert "Table C" not in text + opening
    assert "Table C" in render_text(REPORT, full=True)
    assert 'id="section-3">C<' in render_body(REPORT)


@pytest.mark.browser
def test_offline_everything_downloads_and_printing_draws_what_was_out_of_sight(browser, tmp_path):
    (path := tmp_path / "report.html").write_text(render_page(REPORT), encoding="utf-8")
    page = browser.new_context(offline=True).new_page()
    page.add_init_script("window.requestIdleCallback = () => {}")  # a browser that is never idle
    page.goto(path.as_uri())
    drawn = page.locator("[data-figure] .scatterlayer .trace")
    drawn.first.wait_for()
    assert drawn.count() < 3

    def saved(name):
        with page.expect_download() as download:
            page.get_by_text(name, exact=True).last.click()
        return download.value.suggested_filename, download.value.path().read_bytes()

    assert saved("CSV") == ("Table D.csv", "\ufeffShare\r\n0.3333333333333333\r\n".encode())
    assert saved("xlsx")[1].startswith(b"PK")
    name, svg = saved("SVG")
    assert (name, b"scatterlayer" in svg) == ("Figure D.svg", True)
    assert struct.unpack(">II", saved("PNG")[1][16:24]) == (3 * 680, 3 * 600)
    page.pdf()
    assert drawn.count() == 7


def test_a_flow_that_loses_someone_cannot_be_drawn():
    with pytest.raises(ValueError, match='after "Enrolled"'):
        Flow([Step("Enrolled", 9, {"withdrew": 1}), Step("Tested", 7)], [Branch("All", {"n": 7})])


def test_many_reasons_are_pooled_in_the_diagram_and_all_given_in_the_table():
    reasons = {f"<reason {n}>": n for n in range(1, 9)}
    many = Flow([Step("Enrolled", 40, reasons), Step("Tested", 4)], [Branch("All", {"Ill": 4})])
    aside = flow.diagram(many, "").plotly["layout"]["annotations"][1]["text"].split("<br>")
    assert aside[:2] == ["Left out: <b>n = 36</b>", "<b>8</b>  &lt;reason 8&gt;"]
    assert aside[-1] == "<b>6</b>  Other reasons, in the table"
    assert [row[3] for row in flow.table(many).rows[1:9]] == [8, 7, 6, 5, 4, 3, 2, 1]


def test_the_baseline_counts_blanks_apart():
    people = pd.DataFrame({"age": [50, 60, 70, None], "sex": ["f", "m", None, "f"], "no": None})
    group = pd.Series(pd.Categorical(["ill"] * 3 + ["well"], ["ill", "other", "well"]))
    assert baseline.table(people, group, {"age": "Age", "sex": "Sex", "no": "No"}, "").rows == [
        ["Participants", "", 3, 1, 4],
        ["Age", "Median (quartiles)", "60 (55 to 65)", "–", "60 (55 to 65)"],
        ["", "Not recorded", "0", "1", "1"],
        ["Sex", "f", "1 (50%)", "1 (100%)", "2 (67%)"],
        ["", "m", "1 (50%)", "0 (0%)", "1 (33%)"],
        ["", "Not recorded", "1", "0", "1"],
    ]
