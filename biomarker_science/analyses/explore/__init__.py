"""What shape the measurements have, and whether outcome, lab or batch goes with it."""

import numpy as np

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.explore import (
    clusters,
    colouring,
    components,
    plot,
    samples,
    tables,
    words,
)
from biomarker_science.analyses.explore.heat_map import heat_map
from biomarker_science.analyses.settings import ExploreSettings
from biomarker_science.executor import Executor
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report

OTHER_FIELDS, FEATURES = "By other fields", "Features"


def run(data: Dataset, settings: ExploreSettings, executor: Executor) -> Report:
    if settings.across == settings.up:
        raise Refusal("This component is already drawn across. Choose another.", field="up")
    if settings.linkage == "ward" and settings.distance != "euclidean":
        message = "Ward's linkage needs Euclidean distance. Use average or complete linkage."
        raise Refusal(message, field="linkage")
    found = samples.read(data, settings)
    fields = colouring.read(found.data, settings)
    pca, pair = components.principal(found.x), [settings.across - 1, settings.up - 1]
    if max(pair) >= len(pca.share):
        raise Refusal(
            f"There is no component {max(pair) + 1}: the first {len(pca.share)} hold all the "
            "variance. Add features, or draw an earlier component.",
            field="up" if settings.up > settings.across else "across",
        )

    count = len(found.x)
    order = np.random.default_rng(settings.seed).permutation(count)
    plane = plot.Plane(pca.scores[:, pair], found.names, list(map(pca.title, pair)), order)
    tree = clusters.cluster(found, pca, settings, order)
    clustered = tree.samples.leaves
    first, *others = fields or [colouring.Colouring("", ["All"], np.zeros(count, dtype=int))]
    sampled = f"The clusters are of a random {len(clustered):,} of the {count:,} samples."
    return Report(
        title="Exploration",
        answer=words.answer(found, pca, pair, fields),
        notes=[*data.notes, *found.notes(), *[sampled] * (len(clustered) < count)],
        summary={
            "samples": count,
            "participants": found.participants,
            "features": found.x.shape[1],
            "variance_1": pca.share[0],
            "variance_2": pca.share[1],
            "clusters": tree.cluster.max() + 1,
            "blanks": found.blanks,
            "left_out": sum(found.data.excluded.values()),
        },
        figures=[
            plot.scatter(plane, first, ""),
            *plot.surfaces(plane, first, ""),
            *(plot.scatter(plane, field, OTHER_FIELDS) for field in others),
            heat_map(found, tree, fields),
        ],
        tables=[
            tables.variance(pca, fields),
            tables.membership(tree, fields),
            tables.loadings(pca, found.measured.labels, pair, FEATURES),
            found.measured.table(FEATURES),
        ],
        methods=words.methods(found, settings),
        artifacts={
            "features": found.measured.labels,
            "loadings": pca.loadings[:, pair].round(6),
            "samples": {
                "number": found.numbers[clustered],
                "cluster": tree.cluster + 1,
                "scores": plane.points[clustered],
            },
        },
    )
