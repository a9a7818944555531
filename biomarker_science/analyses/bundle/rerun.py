"""Saying whether a bundle, run again, gave the same numbers."""

from biomarker_science.analyses.bundle.contents import Bundle, Numbers, versions
from biomarker_science.report import Report

DIFFERENCES_NAMED = 5


def compare(bundle: Bundle, report: Report) -> tuple[bool, str]:
    """Whether every number is the bundle's, and a sentence that says so."""
    found = bundle.expected.differences(Numbers.of(report))
    if not found:
        return True, "Every number of the summary and the tables is the same as in the bundle."
    if len(found) > DIFFERENCES_NAMED:
        found[DIFFERENCES_NAMED:] = [f"and {len(found) - DIFFERENCES_NAMED:,} more"]
    here = versions()
    other = [
        f"{name} {made} (here {here[name]})"
        for name, made in bundle.manifest.versions.items()
        if here.get(name, made) != made
    ]
    cause = (
        f"It was made with {', '.join(other)}."
        if other
        else "The versions are the same. Another kind of processor can change a last digit; a "
        "larger difference means that the bundle was rewritten."
    )
    return False, f"The numbers are NOT the same as in the bundle: {'; '.join(found)}. {cause}"
