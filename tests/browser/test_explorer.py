"""The sliders of an accuracy report, against the analysis's own numbers."""

import numpy as np
import pandas as pd
import pytest
from django.conf import settings as portal
from plotly.offline import get_plotlyjs

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.report import display, html

ORIGIN = "http://localhost"
MARKER = "<i>level</i>"
CASE = np.arange(200) < 80
TABLE = pd.DataFrame(
    {
        "outcome": np.where(CASE, "cancer", "healthy"),
        MARKER: np.random.default_rng(4).lognormal(2 + CASE).round(),
    }
)


def analysed(case_control=None, **values):
    settings = ANALYSES["accuracy"].settings(
        marker=MARKER, case=["cancer"], resamples=200, **values
    )
    data = Dataset(TABLE, case_control=case_control)
    return ANALYSES["accuracy"].run(data, settings, LocalExecutor(1))


def as_in_the_portal(page, report):
    """The fragment, with its scripts as files, under the portal's content security policy."""
    directives = portal.CONTENT_SECURITY_POLICY["DIRECTIVES"]
    policy = "; ".join(f"{name} {' '.join(sources)}" for name, sources in directives.items())
    scripts = "".join(
        f'<script src="/{n}" data-plotly="/plotly.js"></script>' for n in html.assets(".js")
    )
    files = {name: (html.STATIC / name).read_text(encoding="utf-8") for name in html.assets(".js")}
    files["plotly.js"] = get_plotlyjs()
    files[""] = f'<!doctype html><meta charset="utf-8">{scripts}{html.render_body(report)}'

    def serve(route):
        name = route.request.url.rpartition("/")[2]
        kind = "text/javascript" if name else "text/html"
        headers = {"Content-Security-Policy": policy, "Content-Type": f"{kind}; charset=utf-8"}
        route.fulfill(body=files.get(name, ""), headers=headers)

    page.route("**/*", serve)
    page.goto(ORIGIN)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []

    def check(said):
        # plotly.js asks for a stylesheet for maps, which the policy refuses.
        if said.type == "error" and not (
            "inline style" in said.text and "plotly" in said.location["url"]
        ):
            faults.append(said.text)

    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", check)
    yield page
    page.close()
    assert not faults


def shown(page):
    places = page.locator("[data-show]")
    return dict(places.evaluate_all("all => all.map(e => [e.dataset.show, e.textContent])"))


def agrees(page, report):
    summary, said = report.summary, shown(page)
    for cell in ("tp", "fp", "fn", "tn"):
        assert said[cell] == str(summary[cell])
    for name in ("sensitivity", "specificity", "ppv", "npv"):
        assert said[name] == display.percent(summary[name])
    people = int(said["people"].replace(",", ""))
    found = people * summary["prevalence"] * summary["sensitivity"]
    assert int(said["expected-tp"]) == pytest.approx(found, abs=0.501)

    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    drawn = page.locator("section:has([data-explorer]) .figure").evaluate("figure => figure.data")
    (expected,) = (figure.plotly["data"] for figure in report.figures if figure.explorer)
    for ours, theirs in zip(drawn, expected, strict=True):
        xy = [np.array([trace["x"], trace["y"]], float) for trace in (ours, theirs)]
        np.testing.assert_allclose(*xy, atol=1e-6)


def test_the_keyboard_moves_plot_and_tables_under_the_portals_policy(page):
    report = analysed(threshold=10, prevalence=0.05)
    as_in_the_portal(page, report)
    threshold, prevalence = (
        page.get_by_role("slider", name=n) for n in ("Threshold", "Prevalence")
    )
    threshold.wait_for()
    agrees(page, report)
    assert f"Positive if {MARKER} is ≥ 10" in page.locator(".explorer").inner_text()

    for _ in range(3):
        threshold.press("ArrowRight")
    prevalence.press("ArrowLeft")
    assert threshold.get_attribute("aria-valuetext") == "≥ 13"
    agrees(page, analysed(threshold=13, prevalence=0.04))


def test_offline_a_case_control_cohort_waits_for_its_prevalence(page, tmp_path):
    file = tmp_path / "report.html"
    file.write_text(html.render_page(analysed(True, direction="lower")), encoding="utf-8")
    page.goto(file.as_uri())
    box = page.get_by_role("spinbutton")
    box.wait_for()
    for wrong in ("", "100", "-3"):
        box.fill(wrong)
        said = shown(page)
        assert [said[name] for name in ("ppv", "npv", "expected-tp")] == ["–"] * 3
        assert "share of cases" in said["ask"]
    box.fill("0.3")
    threshold = float(shown(page)["condition"].removeprefix("≤ "))
    agrees(page, analysed(direction="lower", threshold=threshold, prevalence=0.003))
