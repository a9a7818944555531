from itertools import groupby
from typing import Any

import pandas as pd

from apps.analyses.discordance.schemas import (
    Difference,
    DiscordantPair,
    DiscordantPairs,
    Side,
    Tube,
)
from apps.analyses.selectors import latest_revision
from apps.assays.models import Result
from apps.assays.selectors import current_results
from apps.core.bulk import among, frame, text
from apps.randomization.key.splits import split_pairs
from apps.randomization.models import Aliquot, Round
from apps.studies.models import Member
from biomarker_science.analyses.settings.agreement import TOLERANCE
from biomarker_science.assay_kind import Method
from biomarker_science.discordance import conflicts, nearest_cutoff

_READ = ("analyte", "status", "positive", "value", "qualifier")


def _side_by_side(round: Round, pairs: list[tuple[Any, Any]], analytes: list[str]) -> pd.DataFrame:
    """A row per pair and analyte, with its `kind` of conflict. The testing lab's code is first."""
    revision = latest_revision(round)
    aliquots = round.aliquots.filter(pk__in=among({pk for pair in pairs for pk in pair})).exclude(
        code__in=revision.withdrawn_codes if revision else []
    )
    in_order = aliquots.order_by("-lab__kind", "lab__name", "code")
    tubes = frame(in_order, id=text("pk"), code="code", lab="lab__name").reset_index(names="place")
    place = dict(zip(tubes["id"], tubes["place"], strict=True))
    both = [sorted(place.get(str(pk), -1) for pk in pair) for pair in pairs]
    results = current_results(round).filter(aliquot__in=among(place), analyte__in=analytes)
    read = frame(
        results.exclude(status=Result.INCOMPLETE), id=text("aliquot"), **{n: n for n in _READ}
    )
    table = pd.DataFrame(both, columns=["place_1", "place_2"]).merge(
        pd.DataFrame({"analyte": analytes}), how="cross"
    )
    for end in ("_1", "_2"):
        side = tubes.merge(read, on="id").set_index("analyte").add_suffix(end).reset_index()
        table = table.merge(side, on=[f"place{end}", "analyte"])
    return table.assign(kind=conflicts(table, round.method, TOLERANCE))


def _side(method: Method, row: dict[Any, Any], end: str) -> Side:
    value, qualifier, status = (row[name + end] for name in ("value", "qualifier", "status"))
    value = None if pd.isna(value) else value
    cutoff = None if value is None else nearest_cutoff(method, row["analyte"], value)
    distance = None if value is None or cutoff is None or qualifier else value - cutoff
    return Side(
        status=status,
        value=value,
        qualifier=qualifier,
        cutoff=cutoff,
        distance=distance,
        relative_distance=distance / abs(cutoff) if distance is not None and cutoff else None,
    )


def _discordant(round: Round, pairs: list[tuple[Any, Any]]) -> DiscordantPairs:
    method = round.method
    if method.step:  # Such results have no call, and their numbers mean little before the step.
        return DiscordantPairs(compared=0, tolerance=TOLERANCE, pairs=[])
    table = _side_by_side(round, pairs, [a for a in method.reported if a not in method.extras])
    rows = table[table["kind"] != ""].to_dict("records")
    found = []
    for _, group in groupby(rows, lambda row: (row["id_1"], row["id_2"])):
        own = list(group)
        found.append(
            DiscordantPair(
                aliquots=[
                    Tube(**{name: own[0][name + end] for name in Tube.model_fields})
                    for end in ("_1", "_2")
                ],
                overall=any(row["analyte"] == method.score for row in own),
                differences=[
                    Difference(
                        analyte=row["analyte"],
                        kind=row["kind"],
                        results=[_side(method, row, end) for end in ("_1", "_2")],
                    )
                    for row in own
                ],
            )
        )
    # Never in the key's order, which follows enrolment.
    found.sort(key=lambda pair: (not pair.overall, [tube.code for tube in pair.aliquots]))
    compared = len(table.drop_duplicates(["id_1", "id_2"]))
    return DiscordantPairs(compared=compared, tolerance=TOLERANCE, pairs=found)


def of_round(round: Round, by: Member) -> DiscordantPairs:
    return _discordant(round, split_pairs(round, by))


def of_aliquot(aliquot: Aliquot, by: Member) -> DiscordantPairs:
    own = [pair for pair in split_pairs(aliquot.round, by) if aliquot.pk in pair]
    return _discordant(aliquot.round, own)


def count_overall(round: Round, by: Member) -> int:
    """Pairs in which the sample's own result differs."""
    table = _side_by_side(round, split_pairs(round, by), [round.method.score])
    return int((table["kind"] != "").sum())
