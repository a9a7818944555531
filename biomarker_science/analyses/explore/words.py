"""The report's answer and its methods."""

from collections.abc import Sequence

from biomarker_science.analyses.explore.colouring import Colouring
from biomarker_science.analyses.explore.components import Components
from biomarker_science.analyses.explore.samples import Samples
from biomarker_science.analyses.settings import ExploreSettings
from biomarker_science.report import display
from biomarker_science.report.measures import listed

LINKAGES = {"ward": "Ward's", "average": "average", "complete": "complete"}
DISTANCES = {"euclidean": "Euclidean distance", "correlation": "one minus the correlation"}


def answer(samples: Samples, pca: Components, pair: list[int], fields: Sequence[Colouring]) -> str:
    rows, features = samples.x.shape
    said = (
        f"Components {pair[0] + 1} and {pair[1] + 1} hold {display.percent(pca.share[pair].sum())} "
        f"of the variance of {features:,} features in {rows:,} samples"
    )
    shares = [(field.explains(pca.scores[:, pair]), field.label) for field in fields]
    known = sorted(((share, label) for share, label in shares if share is not None), reverse=True)
    parts = [
        f"{label} {'' if place else 'explains '}{display.percent(share)}"
        for place, (share, label) in enumerate(known)
    ]
    return f"{said}; of that, {listed(parts)}." if parts else f"{said}."


def methods(samples: Samples, settings: ExploreSettings) -> str:
    return (
        f"Features were {'log-transformed and ' * (settings.transform == 'log')}centred"
        f"{', and divided by their SD' if samples.is_scaled else ', but not scaled'}; a blank took "
        "the feature's median. Principal components came from the singular value decomposition. A "
        "group's density is a normal kernel estimate, with Scott's bandwidth on each axis. The "
        "share that a field explains is R² between its groups, adjusted for their number; numbers "
        f"and dates were grouped in quarters. Samples were clustered by "
        f"{LINKAGES[settings.linkage]} linkage on {DISTANCES[settings.distance]}, and features by "
        "the same linkage on their standardized values. Outcomes and fields only colour the "
        "figures. Nothing here is a test, and groups that overlap may still be told apart by a "
        "classifier."
    )
