"""Running a bundle again, and saying whether it gave the same numbers."""

from importlib import import_module

from threadpoolctl import threadpool_limits

from biomarker_science.analyses.bundle.contents import Bundle, Numbers, versions
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.registry import Analysis
from biomarker_science.analyses.settings import Settings
from biomarker_science.executor import Executor
from biomarker_science.report import Report

DIFFERENCES_NAMED = 5


def as_a_worker(
    analysis: Analysis, data: Dataset, settings: Settings, executor: Executor
) -> Report:
    """With one numeric thread, since a sum that threads share can differ in its last bit."""
    # The limit reaches only the libraries that are loaded.
    for module in ("scipy.linalg", f"biomarker_science.analyses.{analysis.name}"):
        import_module(module)
    with threadpool_limits(1):
        return analysis.run(data, settings, executor)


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
