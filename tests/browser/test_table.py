import pytest

from tests.browser import safeguards
from tests.browser.steps import ADMINISTRATOR, as_csv

pytestmark = pytest.mark.browser

# The case is lower in three of the four pairs.
ROWS = [
    ["patient", "finding", "<b>CA125</b>", "HE4"],
    ["a", "tumour", 1, 9],
    ["b", "tumour", 3, 8],
    ["c", "clear", 2, 7],
    ["d", "clear", 4, ""],
    ["e", "", 5, 6],
]


def test_a_dropped_table_ends_in_a_plot(administrator, portal):
    person = administrator.click("Analyse a table")
    person.attach("CSV or Excel file", "ovary.csv", as_csv(ROWS))
    person.sees("Which column holds the outcome?").fill({"finding": "Outcome"})
    person.main.get_by_role("radiogroup", name="tumour").get_by_label("Case").check()
    person.fill({"Marker to plot": "<b>CA125</b>"}).click("Analyse")
    person.sees("Do higher or lower values of the marker point to a case?")
    person.fill({"Lower": True}).click("Analyse").page.wait_for_url("**/report/")
    person.sees("Outcomes pending: 1. Results missing or invalid: 1 of 10.", "0.75")
    person.main.locator(".main-svg").first.wait_for()

    # Here, because they need a running portal and someone signed in.
    safeguards.a_waiting_page_outlasts_an_outage(person, portal.address)
    safeguards.a_form_outlasts_its_session(person, portal.address, ADMINISTRATOR)
    safeguards.the_policy_allows_the_api_reference_and_no_inline_script(person, portal.address)
