"""Giving an analysis the frozen model that its settings name."""

from dataclasses import replace

from apps.analyses.frozen import checks, selectors
from apps.analyses.models import Analysis, FrozenModel
from apps.core import files
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.refusal import Refusal


def text_of(model: FrozenModel) -> str:
    if not model.file:
        raise Refusal(f"{model} has not been frozen.")
    return files.read(model.file).decode()


def with_model(data: Dataset, analysis: Analysis, *, to_export: bool = False) -> Dataset:
    if not (sha256 := analysis.settings.get("frozen")):
        return data
    model = selectors.by_hash(analysis.round.study_id, sha256)
    if to_export and model.holds_rows and selectors.withdrawn(model):
        raise Refusal(f"{model} holds measurements of someone who has withdrawn consent.")
    notes = checks.require_same_assay(model, analysis.round)
    return replace(data, model=text_of(model), notes=(*data.notes, *notes))
