"""Where and when each code was run, as columns of the samples table."""

import pandas as pd
from django.db.models import Max, Q
from django.db.models.fields.json import KeyTextTransform

from apps.assays.models import Run
from apps.core.bulk import frame
from apps.randomization.models import Round


def handling(round: Round) -> pd.DataFrame:
    """By aliquot: its planned `batch`, and `assayed_on`, the day its newest run in use came in.

    Where files say when they were run, that is `injected_at`, and gives the day.
    """
    active = Q(assignments__run__state=Run.State.ACTIVE)
    aliquots = round.aliquots.annotate(
        day=Max("assignments__run__upload__created_at__date", filter=active),
        stamp=Max(KeyTextTransform("injected_at", "assignments__run__summary"), filter=active),
    )
    table = frame(aliquots, aliquot="pk", batch="batch__number", assayed_on="day", stamp="stamp")
    table["batch"] = table["batch"].map("{:.0f}".format, na_action="ignore")
    table["assayed_on"] = table["assayed_on"].map(str, na_action="ignore")
    if (stamps := table.pop("stamp")).notna().any():
        table["assayed_on"] = stamps.str[:10].fillna(table["assayed_on"])
        table["injected_at"] = stamps
    return table.set_index("aliquot")
