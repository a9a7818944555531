"""`make bench ARGS=names` follows every link of a study of each kind; this takes qPCR's reports."""

import json
from html import escape

from biomarker_science.formats.export import write_csv, write_xlsx
from tests.planted_names import ODD, faults_in, looked_at, reports_of, small_qpcr


def test_the_search_finds_a_name_that_took_effect():
    plot = escape(json.dumps({"data": [{"name": ODD}]}))
    assert faults_in(f"<p>{ODD}</p>".encode(), "text/html")
    assert faults_in(f'<div data-figure="{plot}"></div>'.encode(), "text/html")
    assert faults_in(f"name\r\n{ODD}\r\n".encode(), "text/csv")
    assert faults_in(b"<c><f>cmd()</f></c>", "sheet1.xml")
    assert not faults_in(write_csv(["name"], [[ODD]]), "text/csv")
    assert not faults_in(write_xlsx({ODD: (["name"], [[ODD]])}), "")


def test_a_formula_and_a_link_in_every_name_stay_text(db):
    world, shown = small_qpcr(), 0
    for url in reports_of(world):
        answer, faults = looked_at(world.monitor, url)
        assert not faults
        shown += answer.status == 200 and answer.kind == "text/html" and escape(ODD) in answer.text
    assert shown >= 3
