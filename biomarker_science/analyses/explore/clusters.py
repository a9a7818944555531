"""Hierarchical clustering of the samples, and of the features that a heat map has room for."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.metrics import pairwise_distances

from biomarker_science.analyses.explore.components import Components
from biomarker_science.analyses.explore.samples import Samples
from biomarker_science.analyses.settings import ExploreSettings
from biomarker_science.refusal import Refusal

MOST_ROWS = 1_000
MOST_FEATURES = 40


@dataclass(frozen=True)
class Tree:
    """`leaves` are rows or columns of the matrix, in the order drawn; `merges` is SciPy's table."""

    leaves: np.ndarray
    merges: np.ndarray

    def branches(self) -> tuple[list[float | None], list[float | None]]:
        """One broken line: its positions along the leaves, and its heights."""
        count = len(self.leaves)
        place, height = np.zeros(2 * count - 1), np.r_[np.zeros(count), self.merges[:, 2]]
        place[hierarchy.leaves_list(self.merges)] = np.arange(count)
        along: list[float | None] = []
        high: list[float | None] = []
        for node, pair in enumerate(self.merges[:, :2].astype(int), count):
            place[node] = place[pair].mean()
            along += [*place[pair.repeat(2)].round(1), None]
            high += [*(height[[pair[0], node, node, pair[1]]] / (height[-1] or 1)).round(3), None]
        return along, high


@dataclass(frozen=True)
class Clustering:
    """`cluster` runs along the samples' leaves, and counts from 0 at the left."""

    samples: Tree
    features: Tree
    cluster: np.ndarray


def cluster(
    samples: Samples, pca: Components, settings: ExploreSettings, order: np.ndarray
) -> Clustering:
    """Takes the first rows of `order`. Their distances use every feature, drawn or not.

    The order is random: in a table sorted by outcome, ties would otherwise look like clusters.
    """
    rows = order[:MOST_ROWS]
    x = samples.x[rows]
    if settings.distance == "correlation" and not (varies := np.ptp(x, axis=1) > 1e-12).all():
        raise Refusal(
            f"{samples.names[rows[~varies][0]]} is level across the features, so it has no "
            "correlation with another sample. Use Euclidean distance.",
            field="distance",
        )
    distances = squareform(pairwise_distances(x, metric=settings.distance), checks=False)
    merges = hierarchy.linkage(distances, settings.linkage)
    leaves = hierarchy.leaves_list(merges)
    cut = hierarchy.fcluster(merges, settings.clusters, "maxclust")[leaves]

    carried = pca.loadings[:, :3] ** 2 @ pca.share[:3]
    drawn = np.sort(np.argsort(-carried, kind="stable")[:MOST_FEATURES])
    of_features = hierarchy.linkage(in_sds(samples, drawn)[rows].T, settings.linkage)
    return Clustering(
        Tree(rows[leaves], merges),
        Tree(drawn[hierarchy.leaves_list(of_features)], of_features),
        np.r_[0, np.cumsum(np.diff(cut) != 0)],
    )


def in_sds(samples: Samples, features: np.ndarray) -> np.ndarray:
    values = samples.x[:, features]
    return values / values.std(axis=0, ddof=1)
