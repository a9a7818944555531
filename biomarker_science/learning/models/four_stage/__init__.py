"""Boosting with a marker count, outlier removal, up-sampling and a choice of markers."""

from biomarker_science.learning.importance import REPEATS
from biomarker_science.learning.learner import Learner, Options
from biomarker_science.learning.models import xgboost
from biomarker_science.learning.models.four_stage import explaining, outliers, panel, stages


def method(options: Options) -> str:
    asked = options.get("markers_kept", "auto")
    kept = {
        "auto": f"the top 4, 6, 8 or all were kept, by their AUC over {options['folds']} folds "
        f"that each ranked them afresh ({stages.REPEATS_IN_A_FOLD:,} repeats)",
        "all": "all were kept",
    }.get(asked, f"the top {asked} were kept")
    return (
        "The four-stage model took each step inside the training part. The count of positive 0/1 "
        "markers became a feature. Participants whose outlyingness, from the proximities of a "
        f"random forest of {outliers.TREES} trees, lay more than one SD above their class's mean "
        "were removed. The smaller class was up-sampled to the size of the larger. Markers were "
        f"ranked by the rise in RMSE on shuffling them (up to {REPEATS:,} repeats, with the count "
        f"following), and {kept}. The rows of the table of stages share one tuning, made at stage "
        f"1; the whole model has its own, made at stage 3. {xgboost.method(options)}"
    )


LEARNER = Learner(
    fit=stages.fit,
    predict=panel.predict,
    method=method,
    variants=stages.variants,
    explain=explaining.explain,
)
