"""Checks of the idle limit and the content security policy, for a person who is signed in."""

from playwright.sync_api import expect

from tests.browser.accessibility import barriers
from tests.browser.steps import Person


def a_form_outlasts_its_session(person, address, email):
    page = person.page
    page.clock.install()
    person.go(f"{address}/studies/add/").fill({"Name": "Typed before lunch"})
    page.context.clear_cookies()
    page.clock.set_system_time(page.evaluate("Date.now()") / 1000 + 3600)
    person.main.get_by_role("button", name="Create the study").click()
    expect(page.get_by_role("alert")).to_contain_text("You have been signed out")
    expect(person.main).to_be_hidden()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in again").click()
    Person(person.visitors, person.role, opened.value).sign_in(email).page.close()
    # Coming back to the tab may be enough, and then the button is gone.
    page.locator("[data-signed-in-again]").dispatch_event("click")
    person.click("Create the study").sees("Typed before lunch")


def the_policy_allows_the_api_reference_and_no_inline_script(person, address):
    page, faults = person.page, person.visitors.faults
    page.goto(f"{address}/api/docs/")
    expect(page.get_by_role("button", name="Authorize").first).to_be_visible()
    assert faults == []
    assert barriers(page) == []
    with page.expect_console_message(lambda said: "Content Security Policy" in said.text):
        page.evaluate("""() => document.body.append(
            Object.assign(document.createElement("script"), { text: "window.ran = true" }))""")
    assert page.evaluate("window.ran") is None
    # So a violation fails any browser test.
    assert "Content Security Policy" in faults.pop()


def a_waiting_page_outlasts_an_outage(person, address):
    person.go(f"{address}/").page.evaluate("""() => {
        const answers = [[503, "Not available"], [200, "The job is done"]];
        window.fetch = async () => {
            const [status, text] = answers.shift();
            return new Response(`<main><div data-messages></div>${text}</main>`, { status });
        };
        document.querySelector("main").dataset.reload = "";
        refreshWhileWaiting();
    }""")
    expect(person.main).to_have_text("The job is done")
