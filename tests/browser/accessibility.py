"""Whether anyone can read and work a page: axe-core's rules, its width, and the keyboard."""

from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe

from tests.browser.steps import IDS

TABLET = {"width": 768, "height": 1024}
GRAVE = {"serious", "critical"}
MOST_TABS, MOST_PAUSES = 200, 50
OVERHANG = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
REDRAWN = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
# A file's input is unseen, so its ring is on the zone around it.
RINGED = """control => {
    const style = getComputedStyle(control.closest('.drop-zone') ?? control);
    return style.outlineStyle !== 'none' && parseFloat(style.outlineWidth) > 0;
}"""


def _overhang(page):
    """Plotly fits a figure to a new width only after a pause."""
    for _ in range(MOST_PAUSES):
        page.evaluate(REDRAWN)
        if (extra := page.evaluate(OVERHANG)) <= 0:
            return []
        page.wait_for_timeout(100)
    return [f"scrolls sideways by {extra} px at {page.viewport_size['width']} px"]


def barriers(page):
    """axe-core runs at a tablet's width, where tables scroll and so must take the focus."""
    desktop, found = page.viewport_size, _overhang(page)
    page.set_viewport_size(TABLET)
    found += _overhang(page)
    for broken in Axe().run(page).response["violations"]:
        if broken["impact"] in GRAVE:
            nodes = broken["nodes"]
            found.append(f"{broken['id']} in {len(nodes)} places, as in {nodes[0]['html'][:200]}")
    page.set_viewport_size(desktop)
    return found


def sweep(found):
    """A check for every page, which adds to `found` and looks at each kind of page once."""
    seen = set()

    def check(page):
        if (path := IDS.sub("*", urlsplit(page.url).path)) not in seen:
            seen.add(path)
            found.extend(f"{path}: {barrier}" for barrier in barriers(page))

    return check


def tab_to(control):
    """Press Tab until the control has the focus, which must then show."""
    element = control.element_handle()
    for _ in range(MOST_TABS):
        if element.evaluate("control => control === document.activeElement"):
            assert element.evaluate(RINGED), f"The focus does not show on {control}"
            return control.page.keyboard
        control.page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {control}")
