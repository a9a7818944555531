"""People's decisions, carried over to calls that have just been made."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from apps.assays.models import Decision, Settlement
from apps.core.bulk import among
from apps.randomization.models import Round

WORDS = ("qualifier", "reason", "flags")


def _still_says(decision: Decision, call: Mapping[Any, Any], details: Collection[str]) -> bool:
    """Whether this is the call that was decided on: the same words, from the same numbers."""
    saw = decision.automatic
    then = np.array([decision.automatic_value, *saw["numbers"]], float)
    now = np.array([call["value"], *(call[name] for name in details)], float)
    return (
        call["status"] == decision.automatic_status
        and all(call[name] == saw[name] for name in WORDS)
        and np.allclose(then, now, rtol=1e-6, atol=0, equal_nan=True)
    )


def apply(round: Round, called: pd.DataFrame, aliquots: Collection[Any]) -> pd.DataFrame:
    """`called`, with the overrides that still hold. Every other decision on these codes lapses."""
    settled = Settlement.objects.filter(aliquot__in=among(aliquots))
    standing = settled.exclude(state=Settlement.State.LAPSED).select_related("decision")
    decisions = {(str(s.aliquot_id), s.analyte): s.decision for s in standing}
    holding: dict[tuple[str, str], Decision] = {}
    if decisions and len(called):
        keys = pd.MultiIndex.from_frame(called[["sample", "analyte"]])
        for call in called[keys.isin(list(decisions))].to_dict("records"):
            key = call["sample"], call["analyte"]
            if _still_says(decisions[key], call, round.method.details):
                holding[key] = decisions[key]
        overrides = pd.DataFrame(
            [(*key, d.status) for key, d in holding.items() if d.status != d.automatic_status],
            columns=["sample", "analyte", "status"],
        )
        if len(overrides):
            called = round.method.regrade(called, overrides, round.assay_version.rules)
            # The kind passes over an override that it cannot honour, as in a mismatched pair.
            status = called["status"].set_axis(keys)
            holding = {key: d for key, d in holding.items() if status[key] == d.status}
    if lapsed := [d.pk for key, d in decisions.items() if key not in holding]:
        Settlement.objects.filter(decision__in=among(lapsed)).update(state=Settlement.State.LAPSED)
    return called
