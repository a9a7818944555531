"""Which contrasts the settings ask for."""

from biomarker_science.analyses import cohort, columns
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.settings import ContrastsSettings
from biomarker_science.analyses.settings.contrasts import MOST_CONTRASTS, Contrast, parse
from biomarker_science.refusal import Refusal


def chosen(data: Dataset, settings: ContrastsSettings) -> list[Contrast]:
    """Each once. Row filters play no part: a contrast that they empty says so in its row."""
    asked = list(map(parse, settings.contrasts)) or _usual(data, settings)
    distinct: dict[tuple[frozenset[str], ...], Contrast] = {}
    for contrast in asked:
        distinct.setdefault(tuple(frozenset(map(columns.key, side)) for side in contrast), contrast)
    if len(distinct) > MOST_CONTRASTS:
        raise Refusal(
            f"These groups make {len(distinct):,} contrasts, and the limit is {MOST_CONTRASTS}. "
            "Name fewer.",
            field="control",
        )
    return list(distinct.values())


def _usual(data: Dataset, settings: ContrastsSettings) -> list[Contrast]:
    if not settings.case:
        raise Refusal("Name the case groups, or write contrasts of your own.", field="case")
    everyone = cohort.select(data, settings.model_copy(update={"where": []}))
    if not (controls := settings.control or everyone.group_names(case=False)):
        raise Refusal("Every group is among the cases, so there are no controls.", field="case")
    return [Contrast(settings.case, side) for side in (*([name] for name in controls), controls)]


def none_can_run(refused: list[tuple[Contrast, Refusal]]) -> Refusal:
    """A cause that all share, such as a misspelt feature, is given once."""
    if len({str(refusal) for _, refusal in refused}) == 1:
        return refused[0][1]
    causes = " ".join(f"{contrast}: {refusal}" for contrast, refusal in refused)
    return Refusal(f"No contrast can be run. {causes}")
