"""A round's dataset with a column per feature, for a kind with a step that makes them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from apps.analyses import dataset, fitting
from apps.analyses.dataset import Hashes
from apps.analyses.fitting import Fitted, Source
from apps.analyses.models import FrozenModel, Revision
from apps.assays.traces import Traces
from apps.core.jobs import Attempt
from apps.randomization.models import Round
from apps.studies.models import Lab
from biomarker_science.analyses import normalized
from biomarker_science.analyses.dataset import NO_TRACE, TRACE, Dataset, Traced
from biomarker_science.refusal import Refusal

UNMEASURED = "No feature could be measured, as in a short, flat or misaligned run"


def with_features(round: Round, data: Dataset, hashes: Hashes, made: Fitted) -> Dataset:
    """`data` was built with `hashes`. The score is no marker, so only its reason stays."""
    traced = Traced(round.method.name, made.state, Traces(hashes.values()))
    table, score, names = data.table, round.method.score, list(traced.positions)
    reason = f"{score}_reason"
    if "marker" in table and reason not in table:
        table, reason = table[table["marker"] == score], "result_reason"
    why = table[reason].astype(object).replace("", None).fillna(dataset.NO_RESULT)
    why = why.where(table[TRACE].isna())
    own = [name + end for name in round.method.reported for end in normalized.ENDINGS]
    table = table.drop(columns=own, errors="ignore")
    if clash := set(names) & set(table.columns):
        raise Refusal(f'"{min(clash)}" is both a field of the study and a feature of the assay.')
    # A code with no trace takes the blank row at the end.
    values = np.vstack([made.values, np.full(len(names), np.nan)])
    rows = values[table[TRACE].fillna(-1).to_numpy(int)]
    table[NO_TRACE] = why.mask(why.isna() & np.isnan(rows).all(axis=1), UNMEASURED)
    table = pd.concat([table, pd.DataFrame(rows, table.index, names)], axis=1)
    labels = {name: label for name, label in data.labels.items() if name in table}
    return replace(data, table=table, traced=traced, labels=labels)


def normalize(round: Round, data: Dataset, source: Source) -> Dataset:
    """`data` has a row per code. The score is no marker, so only its reason stays."""
    method, table = round.method, data.table
    why = table.get(f"{method.score}_reason", pd.Series(None, table.index, dtype=object))
    table = table.drop(columns=[method.score + end for end in normalized.ENDINGS], errors="ignore")
    data = replace(data, table=table.assign(**{NO_TRACE: why.replace("", dataset.NO_RESULT)}))
    targets = method.analytes(method.rules)
    if isinstance(source, FrozenModel):
        traced = Traced(method.name, fitting.frozen_state(source))
        return normalized.as_frozen(data, targets, traced, source.features, str(source))
    return normalized.fitted(data, targets, method.name, source)


def usable(round: Round, data: Dataset) -> Dataset:
    """Without the codes that have no trace or no feature, which are counted by their reasons."""
    if round.method.normalization:
        return normalized.usable(data)
    if data.table[NO_TRACE].notna().all():
        raise Refusal(f"No sample here has a usable {round.method.score}.")
    return normalized.usable(data, f"usable {round.method.score}")


def table(
    round: Round,
    revision: Revision | None,
    shape: str,
    lab: Lab | None,
    source: Source,
    attempt: Attempt | None,
) -> Dataset:
    """Every code has its row. A step is fitted on all labs' traces, but on `lab`'s own table."""
    if round.method.normalization:
        return normalize(round, dataset.build(round, "samples", revision, lab), source)
    hashes = dataset.traces_of(round, revision)
    data = dataset.build(round, shape, revision, lab, hashes=hashes)
    return with_features(round, data, hashes, fitting.fitted(round, hashes, source, attempt))
