"""Why a frozen model may not be used. Light, so that the portal can say so before any job."""

from collections.abc import Sequence

from biomarker_science.refusal import Refusal
from biomarker_science.report.display import counted
from biomarker_science.report.measures import listed

HOLDS_ROWS = (
    "This kind of model keeps training participants' measurements, as support vectors, so it is "
    "not written to a file of its own."
)


def refuse_trainees(name: str, ids: Sequence[str]) -> None:
    if ids:
        raise Refusal(
            f"{name} was trained on {counted(len(ids), 'participant')} of these data "
            f"({listed(ids)}), and would look better on them than it is. Leave them out with a "
            "row filter, or use other people's samples.",
            field="frozen",
        )


def refuse_absent(name: str, features: Sequence[str], lacking: str) -> None:
    if features:
        raise Refusal(
            f"{name} needs {listed(dict.fromkeys(features))}, which {lacking}. It scores only "
            "results of the same assay and panel.",
            field="frozen",
        )
