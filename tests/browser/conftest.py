import os
import shutil

import pytest

from tests.portal import ONE_OF_EACH, running_portal

PROGRAMS = [
    "chromium-headless-shell",  # the same engine without the application around it, so quicker
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable"),
]
UNUSED_FEATURES = [
    # Each person's window would load pages of Chromium's own, such as its address bar's.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI"),
    *("WebUIReloadButton", "PreloadTopChromeWebUI", "SpareRendererForSitePerProcess"),
    # A new frame for every page.
    "RenderDocument",
    # This list replaces Playwright's, so it repeats what matters of that one.
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "HttpsUpgrades"),
    *("PaintHolding", "LensOverlay", "MediaRouter", "OptimizationHints", "AimEnabled"),
    *("NetworkTimeServiceQuerying", "PreconnectToSearch", "HttpsFirstBalancedModeAutoEnable"),
]
FLAGS = ["--disable-gpu", f"--disable-features={','.join(UNUSED_FEATURES)}"]


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium, or the one that the variable CHROMIUM names.

    Playwright runs an event loop while this lasts, and Django refuses queries beside one. So it
    lasts for one module, whose tests reach the portal through its pages and API.
    """
    from playwright.sync_api import sync_playwright

    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, PROGRAMS)), None)
    if not path:
        pytest.skip("No Chromium on PATH, and CHROMIUM is not set")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture
def visitors(browser, request):
    """The test fails on a JavaScript error or a 5xx in any of their browsers.

    With ACCESSIBILITY set, it also fails on a barrier on any kind of page that they visit.
    """
    from tests.browser.accessibility import sweep
    from tests.browser.steps import Visitors

    everyone = Visitors(browser, request.module.__name__.rpartition("test_")[2])
    barriers = []
    if os.environ.get("ACCESSIBILITY"):
        everyone.on_every_page = sweep(barriers)
    yield everyone
    everyone.leave()
    assert not everyone.faults
    assert not barriers, "\n".join(barriers)


@pytest.fixture(scope="package")
def portal():
    """For tests that need no empty portal. Each makes a study of its own in it."""
    with running_portal(SECOND_FACTOR="optional", **ONE_OF_EACH) as running:
        running.has_administrator = False
        yield running


@pytest.fixture
def administrator(visitors, portal):
    from tests.browser.steps import ADMINISTRATOR

    if portal.has_administrator:
        return visitors.arrive("coordinator", portal.address).sign_in(ADMINISTRATOR)
    portal.has_administrator = True
    return visitors.arrive("coordinator", portal.first_administrator_link).become_administrator()
