"""A plain table of Cq values, normalized for `biomarker-portal analyze` as the portal would."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from biomarker_portal.cli.frozen import Named
from biomarker_science.analyses import normalized, one_feature
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.from_file import dataset_of, table_of
from biomarker_science.analyses.registry import Analysis
from biomarker_science.analyses.settings import Settings
from biomarker_science.qpcr import cq_table
from biomarker_science.qpcr.step_settings import CqTable
from biomarker_science.refusal import Refusal

KIND = "qpcr"
OF_THE_TABLE = {"cq_columns", "detection_limit"}
OF_ONE_FEATURE = {"accuracy": one_feature.as_columns, "agreement": one_feature.as_results}


def is_asked(given: dict[str, Any], model: Named, is_bundle: bool) -> bool:
    """Only a setting, or a model that normalizes, says that a table holds Cq values."""
    if given and is_bundle:
        raise Refusal("A bundle's table is analysed as it is. Leave this out.", field=min(given))
    if model.step and (stated := set(given) - OF_THE_TABLE):
        raise Refusal("This comes from the frozen model. Leave it out.", field=min(stated))
    if given and model.text and not model.step:
        raise Refusal("The model was not trained on normalized Cq values.", field=min(given))
    if given and not model.step and "normalization" not in given:
        raise Refusal(
            "This is for a table of Cq values. Add --set normalization=global_mean or "
            "--set normalization=references.",
            field=min(given),
        )
    return bool(given or model.step) and not is_bundle


def read(
    path: Path, analysis: Analysis, settings: Settings, how: CqTable, model: Named
) -> tuple[Dataset, Settings]:
    """The settings come back with any feature under its own name."""
    state = model.step.state if model.step else {}
    if "detection_limit" not in how.model_fields_set and state.get("limit"):
        how = how.model_copy(update={"detection_limit": state["limit"]})
    wide = replace(analysis, shape="samples")
    table = table_of(path.read_bytes(), path.name, wide, settings, model.columns)
    targets = cq_table.targets(table, how, [*state.get("members", ()), *state.get("features", ())])
    typed, said = cq_table.read(table, targets, how.detection_limit)
    data = replace(dataset_of(table, wide, settings, model.columns, typed), notes=tuple(said))
    if model.step:
        data = normalized.as_frozen(data, targets, model.step, model.columns, "The model")
    else:
        data = normalized.fitted(data, targets, KIND, how)
    if narrow := OF_ONE_FEATURE.get(analysis.name):
        names = settings.model_dump()
        if not names["marker"]:
            raise Refusal("Name the miRNA to compare.", field="marker")
        data = narrow(data, names)
        return data, settings.model_copy(update=names)
    # A model calls a sample with no features indeterminate.
    scores = model.step and analysis.name != "bias"
    return data if scores else normalized.usable(data), settings
