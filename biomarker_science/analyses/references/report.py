"""The choice in words and tables."""

from itertools import compress

import numpy as np

from biomarker_science.analyses.references.panel import Panel
from biomarker_science.analyses.settings import ReferencesSettings
from biomarker_science.qpcr.stability_choice import Choice
from biomarker_science.report import Column, Table, display, measures

RANKINGS, FINDINGS = "geNorm and NormFinder", "Findings under each normalization"
SMALL_PANEL, WEAK_KAPPA = 50, 0.6


def _decimals(*titles: str) -> list[Column]:
    return [Column(title=title, format="decimal") for title in titles]


def answer(panel: Panel, found: Choice) -> str:
    many = display.counted(len(panel.candidates), "candidate")
    if not found.size:
        return f"No set was chosen: fewer than two of the {many} pass the filters."
    names, at = measures.listed(panel.candidates[place] for place in found.chosen), found.size - 2
    if not found.by_kappa:
        distance = display.decimal(found.distance[at])
        return f"Of {many}, {names} follow the global mean with an SD of {distance} cycles."
    own, benchmark = found.calls[at], found.benchmark
    return (
        f"Of {many}, {names} reproduce {(own & benchmark).sum():,} of the global mean's "
        f"{display.counted(int(benchmark.sum()), 'finding')} and add {(own & ~benchmark).sum():,} "
        f"(kappa {display.decimal(found.kappa[at])})."
    )


def notes(panel: Panel, found: Choice, settings: ReferencesSettings) -> list[str]:
    said = list(panel.notes)
    if not found.size:
        said.append("The table of candidates gives each one's reason. The filters are settings.")
    elif not found.by_kappa:
        how_many = "every" if found.benchmark.any() else "no"
        why = f"Under the global mean {how_many} miRNA differs between the groups"
        is_close = found.distance[found.size - 2] <= settings.close_enough
        said.append(
            f"{why if panel.group_names else 'There are no findings to reproduce'}, so kappa "
            "cannot decide. The set is instead "
            + ("the smallest" if is_close else "the closest, as none is")
            + f" within {settings.close_enough:g} cycles (SD) of the global mean."
        )
    elif found.kappa[found.size - 2] < WEAK_KAPPA:
        said.append("The set reproduces the global mean's findings only weakly. Try a larger one.")
    if found.by_kappa:
        said.append(
            f"A finding here is an unadjusted p below {settings.alpha:g}, which chance gives to "
            f"about {settings.alpha * len(panel.labels):,.0f} of {len(panel.labels):,} targets. "
            "Use screening to find candidates."
        )
    if len(panel.candidates) < SMALL_PANEL:
        said.append(
            f"A mean of only {len(panel.candidates)} targets is a weak benchmark, above all if "
            "they were picked for differing. Go by geNorm and NormFinder too."
        )
    said.append(
        "The choice is NqA-style: it follows the aim of Verderio et al. (2014), whose published "
        "steps could not be checked."
        + " It looks at outcomes, so confirm it in new people."
        * bool(panel.group_names)
    )
    return said


def sets(panel: Panel, found: Choice) -> Table:
    names, benchmark = [panel.candidates[place] for place in found.shortlist], found.benchmark
    by_calls = bool(panel.group_names)
    counted = measures.counts("Findings kept", "Lost", "Added") + _decimals("Kappa")
    return Table(
        title="Sets of references",
        note="Each set is the one above it and one more. Findings are those of the global mean."
        + " Kappa needs some findings, and some targets without." * (not found.by_kappa),
        columns=[
            *measures.counts("Size"),
            Column(title="Adds"),
            *(counted if by_calls else []),
            *_decimals("SD from the global mean"),
            Column(title="Chosen"),
        ],
        rows=[
            [
                *(at + 2, names[at + 1] if at else measures.listed(names[:2])),
                *[(own & benchmark).sum(), (~own & benchmark).sum(), (own & ~benchmark).sum()]
                * by_calls,
                *[found.kappa[at]] * by_calls,
                *(found.distance[at], "Yes" if at + 2 == found.size else ""),
            ]
            for at, own in enumerate(found.calls)
        ],
    )


def candidates(panel: Panel, found: Choice) -> Table:
    names, rank, grouped = panel.candidates, found.genorm.rank, found.grouped
    standing = dict.fromkeys(found.shortlist, "Tried") | dict.fromkeys(found.chosen, "Chosen")
    by_group = [*_decimals("NormFinder, with groups"), Column(title="p, groups", format="p")]
    return Table(
        title="Candidates, steadiest first",
        section=RANKINGS,
        note="In order of the sum of their geNorm and NormFinder ranks. Lower values are steadier. "
        "M is among all candidates; geNorm's rank comes from dropping the worst in turn.",
        columns=[
            Column(title="Candidate"),
            *measures.counts("geNorm rank"),
            *_decimals("geNorm M", "NormFinder, no groups"),
            *([] if grouped is None else by_group),
            *_decimals("SD from the global mean"),
            Column(title="Standing"),
        ],
        rows=[
            [
                *(names[at], rank[at], found.genorm.m[at], found.alone[at]),
                *(() if grouped is None else (grouped[at], found.p[at])),
                *(found.spread[at], standing.get(at, found.why_not[at])),
            ]
            for at in found.merged.tolist()
        ],
    )


def steps(panel: Panel, found: Choice) -> Table:
    names = panel.candidates
    best, v = [names[at] for at in found.genorm.order], [*found.genorm.v, None]
    return Table(
        title="geNorm's steps",
        section=RANKINGS,
        note="V is what one more gene would change. The last step has none to add.",
        columns=[*measures.counts("Genes"), Column(title="Adds"), *_decimals("Mean M", "V")],
        rows=[
            [at + 2, best[at + 1] if at else measures.listed(best[:2]), m, v[at]]
            for at, m in enumerate(found.genorm.mean_m)
        ],
    )


def findings(panel: Panel, found: Choice) -> list[Table]:
    if not found.size or not (either := found.benchmark | found.calls[found.size - 2]).any():
        return []
    calls = np.where([found.benchmark, found.calls[found.size - 2]], "Differs", "No").T
    rows = [[name, *both] for name, both in zip(panel.labels, calls.tolist(), strict=True)]
    return [
        Table(
            title="Targets that differ between groups",
            section=FINDINGS,
            columns=[Column(title=t) for t in ("Target", "Global mean", "Chosen references")],
            rows=list(compress(rows, either)),
        )
    ]


def methods(panel: Panel, found: Choice, settings: ReferencesSettings) -> str:
    scale = f"Cq values, with {settings.detection_limit:g} or more a non-detect"
    said = [
        f"The data were {scale if settings.values == 'cq' else 'relative quantities, in log2'}, of "
        f"{len(panel.group):,} participants; a participant's samples were averaged. Candidates "
        "were detected in every sample, and their mean was the global mean. They were ranked by "
        "geNorm (Vandesompele et al. 2002) and NormFinder (Andersen et al. 2004), and ordered by "
        "the sum of the two ranks.",
        f"Each target was compared between {measures.listed(panel.group_names)} by a rank test at "
        f"{settings.alpha:g}, with non-detects lowest. Candidates that differed were dropped, and "
        "NormFinder's rank was that with groups." * bool(panel.group_names),
        f"The {display.stated_percent(settings.steadiest)} that varied least around the global "
        f"mean were kept, and at least {settings.most_references} where there were as many; of two "
        f"with a rank correlation above {settings.correlation:g}, the better. Nested sets of up to "
        f"{settings.most_references} were tried in that order.",
        "The tests were repeated under each set's mean, and the smallest set was chosen whose "
        f"kappa with the global mean's calls was within {settings.kappa_slack:g} of the best."
        * found.by_kappa,
        "This is an NqA-style procedure; the published steps could not be checked.",
    ]
    return " ".join(filter(None, said))
