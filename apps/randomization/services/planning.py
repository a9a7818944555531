"""What a wave's layout is drawn from, and how well it came out."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from apps.core.bulk import among
from apps.randomization.eligibility import Candidate
from apps.randomization.models import Round
from apps.randomization.schemas import FactorBalance, NewWave
from apps.specimens import facts
from apps.specimens.models import Specimen, Visit
from apps.studies.models import Lab, Study
from biomarker_science.design.batches import Indices, balance
from biomarker_science.design.fields import Field
from biomarker_science.design.layouts import CHIP, LAYOUTS, BatchDesign, BatchMap, lay_out
from biomarker_science.design.splits import stratified_share
from biomarker_science.refusal import Refusal

_NOT_COVARIATES = {"site", "in_round", "volume_left_ml"}


@dataclass(frozen=True)
class LabLayout:
    """`samples` are the lab's share of the wave; the rest counts rows of that share."""

    lab: Lab
    samples: list[Candidate]
    batch: Indices
    maps: list[BatchMap]


def completed(round: Round, data: NewWave) -> NewWave:
    """With the usual choice for whatever was left open."""
    method = round.method
    layout = data.layout or method.layout
    on_chip = LAYOUTS[layout] is CHIP
    controls = int(method.check_controls is not None and not on_chip)
    usual = {
        "layout": layout,
        "references": int(on_chip),
        "positive_controls": controls,
        "negative_controls": controls,
        "blank_every": None if LAYOUTS[layout].rows else method.blank_every,
    }
    settled = {name: value for name, value in usual.items() if getattr(data, name) is None}
    return data.model_copy(update={**settled, "one_place": data.one_place or on_chip})


def batch_design(round: Round, data: NewWave) -> BatchDesign:
    counts = {
        "reference": data.references,
        "positive_control": data.positive_controls,
        "negative_control": data.negative_controls,
    }
    return BatchDesign(
        LAYOUTS[str(data.layout)],
        width=1 if data.one_place else len(round.tube_types),
        controls=[role for role, count in counts.items() for _ in range(count or 0)],
        control_places=data.control_places,
        batch_size=data.batch_size,
        blank_every=data.blank_every,
    )


def covariates(study: Study) -> dict[str, Field]:
    fields = [*facts.BUILT_IN, *facts.own_fields(study)]
    return {field.name: field for field in fields if field.name not in _NOT_COVARIATES}


def factors(round: Round, taken: Sequence[Candidate], names: Sequence[str]) -> pd.DataFrame:
    """A column for outcome, site and each covariate. A specimen's are of the one under test."""
    columns = [pd.Series([c.outcome for c in taken]), pd.Series([c.site for c in taken])]
    titles = ["Outcome", "Site"]
    if names:
        known, tested = covariates(round.study), list(round.tube_types)[-1]
        if unknown := [name for name in names if name not in known]:
            raise Refusal(f'"{unknown[0]}" is not one of: {", ".join(known)}.', field="covariates")
        ids = [str(c.specimens[tested]) for c in taken]
        visits = Visit.objects.filter(pk__in=among(c.visit for c in taken))
        rows = facts.table(round.study, visits, Specimen.objects.filter(pk__in=among(ids)))[0]
        rows = rows.set_index("specimen_id").loc[ids].reset_index()
        for field in (field for name, field in known.items() if name in names):
            values = rows[field.name]
            is_date = field.kind == "date"
            columns.append((values - values.min()).dt.total_seconds() if is_date else values)
            titles.append(field.label)
    return pd.concat(columns, axis=1).set_axis(titles, axis=1)


def fingerprint(*inputs: Any) -> str:
    return hashlib.sha256(json.dumps(inputs, default=repr).encode()).hexdigest()


def draw(
    taken: list[Candidate],
    table: pd.DataFrame,
    labs: Sequence[Lab],
    data: NewWave,
    design: BatchDesign,
    rng: np.random.Generator,
) -> list[LabLayout]:
    """Each lab on its own; a QC lab gets only its share."""
    layouts = []
    for lab in labs:
        rows = np.arange(len(taken))
        if lab.kind == Lab.Kind.QC:
            strata = [(c.outcome, c.site) for c in taken]
            rows = stratified_share(strata, data.qc_percent / 100, rng)
        drawn = lay_out(table.iloc[rows], data.replicates, design, rng)
        layouts.append(LabLayout(lab, [taken[row] for row in rows], *drawn))
    return layouts


def _percent(share: float | None) -> float | None:
    # Coarse, so that the figure cannot be matched to one layout among those that are possible.
    return None if share is None else round(100 * share, 1)


def balance_report(table: pd.DataFrame, testing: Sequence[LabLayout]) -> list[FactorBalance]:
    report = []
    for title, column in table.items():
        found = [balance(column, layout.batch) for layout in testing]
        worst = max(found, key=lambda b: b.explained or 0)
        gaps = [b.widest_gap for b in found if b.widest_gap is not None]
        report.append(
            FactorBalance(
                factor=str(title),
                explained_percent=_percent(worst.explained),
                by_chance_percent=_percent(worst.by_chance),
                widest_gap=max(gaps, default=None),
            )
        )
    return report
