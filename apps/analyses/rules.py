"""A marker's rule for a positive: what the assay declares, and what cannot be meant."""

from typing import Any

from apps.analyses import dataset
from apps.randomization.models import Round
from biomarker_science.refusal import Refusal

OF_A_CALL = {"direction": "higher", "threshold": 1}


def declared(round: Round) -> dict[str, dict[str, Any]]:
    """The direction and threshold of each of the round's markers."""
    measured = round.method.measured
    return {
        name: {"direction": measured[name].direction, "threshold": measured[name].threshold}
        if name in measured
        else OF_A_CALL
        for name in dataset.markers(round)
    }


def require_fit_for_calls(round: Round, settings: dict[str, Any]) -> None:
    """A threshold left over from another marker would call everyone alike."""
    marker, measure = settings["marker"], round.method.measured.get(settings["marker"])
    if not (measure.qualitative if measure else marker in dataset.markers(round)):
        return
    if settings["direction"] != "higher":
        raise Refusal(f"{marker} is 1 for a positive, so choose higher.", field="direction")
    if settings["threshold"] is not None and not 0 < settings["threshold"] <= 1:
        raise Refusal(f"{marker} is 1 or 0, so its threshold is 1.", field="threshold")


def require_as_declared(round: Round, settings: dict[str, Any]) -> None:
    require_fit_for_calls(round, settings)
    direction = declared(round)[settings["marker"]]["direction"]
    if settings["direction"] != direction:
        raise Refusal(
            f"The assay says that {direction} values of {settings['marker']} point to disease. "
            "Plan and assay have to agree.",
            field="direction",
        )
