"""The numbers behind the figures."""

from collections.abc import Sequence

import numpy as np

from biomarker_science.analyses.explore.clusters import Clustering
from biomarker_science.analyses.explore.colouring import Colouring
from biomarker_science.analyses.explore.components import Components
from biomarker_science.report import Cell, Column, Table
from biomarker_science.report.measures import counts

HEAVIEST = 15


def variance(pca: Components, fields: Sequence[Colouring]) -> Table:
    titles = ["Share of the variance", "With those before", *(f.label for f in fields)]
    note = (
        "Under a field is the share of that component which its groups explain, beyond chance. A "
        "dash means one group only, or a group for each sample."
    )
    return Table(
        title="Components",
        note=note if fields else "",
        columns=[*counts("Component"), *(Column(title=t, format="percent") for t in titles)],
        rows=[
            [place + 1, share, pca.share[: place + 1].sum()]
            + [field.explains(pca.scores[:, [place]]) for field in fields]
            for place, share in enumerate(pca.share)
        ],
    )


def loadings(pca: Components, labels: Sequence[str], pair: Sequence[int], section: str) -> Table:
    weights = pca.loadings[:, pair]
    heaviest = np.argsort(-np.abs(weights).max(axis=1), kind="stable")[:HEAVIEST]
    return Table(
        title="Loadings",
        section=section,
        note="Each feature's weight in the components that are drawn."
        + f" These are the {HEAVIEST} largest." * (len(labels) > HEAVIEST),
        columns=[
            Column(title="Feature"),
            *(Column(title=f"Component {place + 1}", format="decimal") for place in pair),
        ],
        rows=[[labels[j], *weights[j]] for j in heaviest],
    )


def membership(found: Clustering, fields: Sequence[Colouring]) -> Table:
    count = found.cluster.max() + 1
    rows: list[list[Cell]] = [["All", "", *np.bincount(found.cluster)]]
    rows += [
        [field.label, name, *np.bincount(found.cluster[has[found.samples.leaves]], minlength=count)]
        for field in fields
        for name, has, _ in field.shown()
    ]
    return Table(
        title="Samples in each cluster",
        section="Clusters",
        note="A tree can always be cut, so clusters appear even in noise.",
        columns=[
            Column(title="Field"),
            Column(title="Group"),
            *counts(*(f"Cluster {number + 1}" for number in range(count))),
        ],
        rows=rows,
    )
