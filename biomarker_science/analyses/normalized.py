"""A dataset through a step that makes features of a table's own columns, as for qPCR."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import BaseModel

from biomarker_science.analyses import columns, features
from biomarker_science.analyses.dataset import NO_TRACE, Dataset, Traced, table_step_of
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report, display
from biomarker_science.traces import Levels, State, TableStep

ENDINGS = ("", "_qualifier", "_reason", "_call", "_call_reason")
NO_VALUES = "No target has a result"
MOST_REASONS = 12
SECTION = "How the features were found"


def levels_of(data: Dataset, targets: Sequence[str]) -> Levels:
    """`targets` are columns. A non-detect has the limit as its value, and the qualifier >."""
    values = features.matrix(data, list(targets))
    return Levels(list(map(data.label, targets)), values, features.marked(data, targets, ">"))


def _through(
    data: Dataset, targets: Sequence[str], levels: Levels, traced: Traced, needed: list[str] | None
) -> Dataset:
    made, names = (
        table_step_of(traced.kind).apply(traced.state, levels, needed),
        [*traced.positions],
    )
    own = columns.present(data, (name + end for name in targets for end in ENDINGS))
    table = data.table.drop(columns=own)
    if clash := set(names) & set(table.columns):
        raise Refusal(f'"{min(clash)}" is both a field of the study and a feature of the assay.')
    why = pd.Series(made.why, table.index).mask(np.isnan(levels.values).all(axis=1), NO_VALUES)
    why = why.where(why != "")
    if NO_TRACE in table:
        why = table.pop(NO_TRACE).astype(object).combine_first(why)
    has = why.isna().to_numpy()[:, None]
    bounded = (made.below & has).any(axis=0)
    signs = np.where(made.below & has, "<", "").astype(object)[:, bounded]
    parts = [
        table.assign(**{NO_TRACE: why}),
        pd.DataFrame(np.where(has, made.values, np.nan), table.index, names),
        pd.DataFrame(signs, table.index, pd.Index(names)[bounded] + "_qualifier", dtype=object),
    ]
    labels = {name: label for name, label in data.labels.items() if name in table}
    return replace(data, table=pd.concat(parts, axis=1), traced=traced, labels=labels)


def fitted(data: Dataset, targets: Sequence[str], kind: str, settings: BaseModel) -> Dataset:
    """Features in place of `targets`. Every row stays, and `NO_TRACE` says why one has none."""
    levels = levels_of(data, targets)
    if np.isnan(levels.values).all():
        raise Refusal("No sample here has a result yet.")
    state: State = table_step_of(kind).fit(levels, settings)
    return _through(data, targets, levels, Traced(kind, state), None)


def as_frozen(
    data: Dataset, targets: Sequence[str], traced: Traced, reads: Sequence[str], model: str
) -> Dataset:
    """By the named model's step, unchanged. The panel needs only the features that it `reads`."""
    levels, needed = levels_of(data, targets), [n for n in traced.positions if n in reads]
    table_step_of(traced.kind).require_panel(traced.state, needed, levels.names, model)
    return _through(data, targets, levels, traced, needed)


def usable(data: Dataset, lacking: str = "usable features") -> Dataset:
    """Without the rows that have no features, which are counted by their reasons."""
    why = data.table[NO_TRACE].dropna()
    common = dict(Counter(sorted(why)).most_common(MOST_REASONS))
    causes = (text.rstrip(".") if text in common else "other reasons" for text in why)
    lost = Counter(f"no {lacking} ({cause})" for cause in causes)
    table = data.table.drop(index=why.index)
    if table.empty:
        raise Refusal(f"Every sample is left out: {'; '.join(lost) or 'there is none'}.")
    return replace(data, table=table, excluded={**data.excluded, **lost})


def floors(data: Dataset, names: Sequence[str]) -> dict[str, list[float | None]]:
    """Further columns of a formula, without which a non-detect could not be scored by hand."""
    if not (data.traced and "floor" in (state := data.traced.state)):
        return {}
    floor = np.where(np.isfinite(state["floor"]), state["floor"], np.nan)
    more = {"Floor": floor, "If undetected": np.where(np.isnan(floor), state["lowest"], floor)}
    found = {}
    for title, values in more.items():
        pairs = zip(state["features"], values.tolist(), strict=True)
        known = {name: display.tidied(value) for name, value in pairs if not np.isnan(value)}
        if not known.keys().isdisjoint(names):
            found[title] = list(map(known.get, names))
    return found


def described(report: Report, data: Dataset, is_frozen: bool) -> Report:
    """With what the step did, if `data` went through one."""
    if not (data.traced and isinstance(step := data.traced.step, TableStep)):
        return report
    state = data.traced.state
    tables = [] if is_frozen else step.explain(state)
    method = "" if step.method(state) in report.methods else step.method(state)
    return report.model_copy(
        update={
            "notes": [*report.notes, *step.notes(state, is_frozen)],
            "tables": [
                *report.tables,
                *(t.model_copy(update={"section": SECTION}) for t in tables),
            ],
            "methods": f"{method} {report.methods}".strip(),
        }
    )
