"""What a person does on the portal's pages: only what can be clicked, typed or read.

With SCREENSHOTS set to a folder, each different page on the way is saved there.
"""

import csv
import io
import os
import re
from pathlib import Path

from playwright.sync_api import expect

from tests import authenticator

PASSWORD = "correct horse battery"
ADMINISTRATOR = "coordinator@study.example"
PATIENCE = 60_000
BUSY = "[data-reload], [data-outcome][aria-busy], [aria-busy] [data-sending]"
IDS = re.compile(r"[\w-]{30,}")


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


class Visitors:
    """Gives each person a browser of their own, and keeps what went wrong in any of them."""

    def __init__(self, browser, name):
        self.browser, self.name = browser, name
        self.faults, self.pictured, self.contexts = [], set(), []
        self.on_every_page = None
        self.keys = {}
        expect.set_options(timeout=PATIENCE)

    def arrive(self, role, address):
        context = self.browser.new_context(
            viewport={"width": 1280, "height": 800}, reduced_motion="reduce"
        )
        context.set_default_timeout(PATIENCE)
        self.contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: self.faults.append(f"{page.url}: {error}"))
        page.on("console", self._check_message)
        page.on("response", self._check_response)
        page.on("dialog", lambda dialog: dialog.accept())
        return Person(self, role, page).go(address)

    def _check_message(self, message):
        # A refused form is logged as a failed load, and plotly.js asks for a stylesheet for maps.
        refused = "status of 4" in message.text
        for_maps = "Applying inline style" in message.text and "plotly" in message.location["url"]
        if message.type == "error" and not (refused or for_maps):
            self.faults.append(f"{message.page.url}: {message.text}")

    def _check_response(self, response):
        if response.status >= (400 if "/static/" in response.url else 500):
            self.faults.append(f"{response.url}: {response.status}")

    def picture(self, person):
        if not (folder := os.environ.get("SCREENSHOTS")):
            return
        page = person.page
        notices = page.locator("h1, [role=alert], .empty, .h2, .h3, .list-group")
        sight = IDS.sub("", page.url), *notices.all_inner_texts()
        if sight not in self.pictured:
            self.pictured.add(sight)
            title = page.title().partition(" · ")[0]
            name = re.sub(r"\W+", "-", f"{self.name} {len(self.pictured):03} {person.role} {title}")
            page.screenshot(path=Path(folder, f"{name.lower()}.png"), full_page=True)

    def leave(self):
        for context in self.contexts:
            context.close()


class Person:
    """Steps return the person, so that they chain."""

    def __init__(self, visitors, role, page):
        self.visitors, self.role, self.page = visitors, role, page
        self.main = page.locator("main")

    def _settle(self):
        """Wait out previews and workers, and until every figure is drawn."""
        self.page.locator(f"body:not(:has({BUSY}))").wait_for()
        self.page.wait_for_load_state()
        for figure in self.page.locator("[data-figure]").all():
            figure.locator(".main-svg").first.wait_for()
        assert not self.visitors.faults, self.visitors.faults
        if self.visitors.on_every_page:
            self.visitors.on_every_page(self.page)
        self.visitors.picture(self)
        return self

    def _control(self, name):
        links, buttons = (
            self.page.get_by_role(r, name=name, exact=True) for r in ("link", "button")
        )
        return links.or_(buttons).first

    def go(self, address):
        self.page.goto(address)
        return self._settle()

    def click(self, *controls):
        """Each is a link's or a button's text, or a locator."""
        for control in controls:
            (self._control(control) if isinstance(control, str) else control).click()
            self._settle()
        return self

    def menu(self, item):
        self.page.locator("details.menu summary").click()
        return self.click(item)

    def fill(self, values):
        """Values by label. True ticks a box."""
        for label, value in values.items():
            field = self.main.get_by_label(re.compile(rf"^\s*{re.escape(label)}(\W*$|:)"))
            if isinstance(value, bool):
                field.set_checked(value)
            elif field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(value)
            else:
                field.fill(str(value))
        return self

    def attach(self, label, name, content):
        with self.page.expect_file_chooser() as chooser:
            self.main.get_by_label(label).click()
        chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})
        return self

    def download(self, name):
        with self.page.expect_download() as download:
            self._control(name).click()
        return download.value.path().read_bytes()

    def sees(self, *texts):
        for text in texts:
            expect(self.main).to_contain_text(text, use_inner_text=True)
        return self

    def table(self, title=None):
        """The cells of the page's first table, or of the one under `title`, header first."""
        heading = self.page.get_by_role("heading", name=title, exact=True)
        within = self.main.locator(".card", has=heading) if title else self.main
        cells = "table => [...table.rows].map(row => [...row.cells].map(c => c.innerText.trim()))"
        return within.locator("table").first.evaluate(cells)

    def secret(self):
        """The link or token that the page offers for copying."""
        return self.main.get_by_label("To copy").input_value()

    def choose_password(self, button):
        twice = {"Choose a password": PASSWORD, "The password again": PASSWORD}
        self.fill(twice).click(button)
        return self.set_up_second_factor() if "second-factor" in self.page.url else self

    def set_up_second_factor(self):
        key = self.main.get_by_label("type this key").input_value()
        self.visitors.keys[self.main.locator("#address").inner_text()] = key
        self.fill({"Authenticator code": authenticator.code(key)}).click("Turn it on")
        return self.sees("Keep your recovery codes").click("Continue")

    def become_administrator(self):
        self.fill({"E-mail": ADMINISTRATOR, "Your name": "Coordinator"})
        return self.choose_password("Create the account")

    def found_study(self, name):
        return self.click("New study").fill({"Name": name}).click("Create the study")

    def sign_in(self, email, password=PASSWORD):
        """A code counts once, so one person can sign in once in 30 seconds."""
        self.fill({"Email": email, "Password": password}).click("Sign in")
        if "second-factor/authenticate" in self.page.url:
            code = authenticator.code(self.visitors.keys.get(email, authenticator.KEY))
            self.fill({"Code": code}).click("Sign in")
        return self

    def invite(self, name, role, **place):
        """The invited person, once they have opened the link and made their account."""
        self.click("People", "Invite someone")
        email = f"{name.lower().replace(' ', '.')}@study.example"
        self.fill({"E-mail": email, role: True, **place}).click("Make the invitation")
        guest = self.visitors.arrive(name, self.secret()).sees(f"is invited as {role}")
        return guest.fill({"Your name": name}).choose_password("Accept the invitation")

    def check_file(self, name, content):
        return self.attach("CSV or Excel file", name, content).click("Check the file")

    def import_rows(self, tab, header, rows):
        self.click(tab, "Import a file").check_file(f"{tab}.csv", as_csv([header, *rows]))
        return self.click("Import").sees(f"{len(rows)} added")

    def open_round(self, name):
        return self.click("Rounds", name)

    def upload(self, name, content):
        """From any page of the round, to the review of what was read."""
        self.click("Uploads", "Upload files")
        return self.attach("Instrument exports", name, content).click("Upload")
