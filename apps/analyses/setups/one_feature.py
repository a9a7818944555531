"""Analyses of a single feature. The analysis's settings take the feature's own name."""

from apps.analyses.models import Analysis
from apps.core.jobs import Attempt
from biomarker_science.analyses import one_feature
from biomarker_science.analyses.dataset import Dataset


def as_columns(data: Dataset, analysis: Analysis, attempt: Attempt | None) -> Dataset:
    return one_feature.as_columns(data, analysis.settings)


def as_results(data: Dataset, analysis: Analysis, attempt: Attempt | None) -> Dataset:
    return one_feature.as_results(data, analysis.settings)
