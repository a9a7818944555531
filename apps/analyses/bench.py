"""Where and when each code was run, as columns of the samples table."""

import pandas as pd
from django.db.models import Max, Q

from apps.assays.models import Run
from apps.core.bulk import frame
from apps.randomization.models import Round


def handling(round: Round) -> pd.DataFrame:
    """By aliquot: its planned `batch`, and `assayed_on`, the day its newest run in use came in."""
    uploaded = Max(
        "assignments__run__upload__created_at__date",
        filter=Q(assignments__run__state=Run.State.ACTIVE),
    )
    aliquots = round.aliquots.annotate(day=uploaded)
    table = frame(aliquots, aliquot="pk", batch="batch__number", assayed_on="day")
    table["batch"] = table["batch"].map("{:.0f}".format, na_action="ignore")
    table["assayed_on"] = table["assayed_on"].map(str, na_action="ignore")
    return table.set_index("aliquot")
