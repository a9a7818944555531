"""Every relative link in the manual leads to a file, and to a heading if it names one."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them: a heading that comes again gets -1, -2 and so on."""
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.M)
    slugs = Counter(re.sub(r"[^\w -]", "", h.strip().lower()).replace(" ", "-") for h in headings)
    return {slug + f"-{n}" * (n > 0) for slug, times in slugs.items() for n in range(times)}


def broken_links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def test_every_link_in_the_manual_resolves():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
    assert ROOT / "docs/roles/lab.md" in pages
    assert [f"{page.name}: {link}" for page in pages for link in broken_links(page)] == []


def test_a_missing_page_or_heading_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# A `b`'s 1.\n[x](#a-bs-1) [x](a.md#c) [x](b.md) [x](https://example.org)")
    assert list(broken_links(page)) == ["a.md#c", "b.md"]
