import pytest
from playwright.sync_api import expect

from tests.portal import running_portal

pytestmark = pytest.mark.browser


def says_simulated(page):
    expect(page.get_by_role("banner")).to_contain_text("Simulated data")


def credits_its_source(page):
    expect(page.locator("body")).not_to_contain_text("simulated", ignore_case=True)
    expect(page.get_by_role("main")).to_contain_text("Mangasarian")


def test_the_demo_shows_a_report_and_takes_one_of_its_own_files(visitors):
    visitors.on_every_page = says_simulated
    with running_portal("demo", DEMO_STUDIES="msa,point-of-care,wisconsin") as portal:
        visitor = visitors.arrive("visitor", portal.address)
        visitor.click("Statistician", "Read the report")
        assert visitor.table("2×2 table")[-1] == ["Total", "300", "200", "500"]
        visitor.click("Switch role")

        name = "simulated_month_6_testing_lab_02.txt"
        plate = visitor.download(name)
        visitor.click("Testing lab").open_round("Month 6").upload(name, plate)
        visitor.click("Confirm and make the calls").sees("Confirmed: 120 readings for 20 codes")
        visitor.click("See the calls").sees("Codes 1 to 40 of 40")
        visitor.click("Uploads").sees(name, "simulated_month_6_testing_lab_01.txt")

        visitor.click("Switch role", visitor.main.get_by_role("link", name="point-of-care test"))
        visitor.click("Statistician", "Read the report").sees("reader (µg/L)")
        assert visitor.table("2×2 table")[-1] == ["Total", "111", "178", "289"]

        visitor.click("Switch role", visitor.main.get_by_role("link", name="Wisconsin"))
        visitors.on_every_page = credits_its_source
        visitor.click("Statistician", "Read the report")
        # The set's own description gives these sizes.
        visitor.sees("mean radius has an AUC", "212 cases and 357 controls")

        visitors.on_every_page = says_simulated
        visitor.menu("API reference")
        visitor.main.get_by_text("Your studies and roles").wait_for()
