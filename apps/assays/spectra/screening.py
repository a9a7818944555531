"""A spectrum held against its own lab's: excluded by the lab's model, or flagged as an outlier."""

from typing import Any

import numpy as np
import pandas as pd

from apps.assays import measurements, selectors
from apps.assays.models import Run, Settlement
from apps.assays.spectra import references
from apps.assays.spectra.models import QualityModel, Rating
from apps.core import audit
from apps.core.bulk import text
from apps.randomization.models import Round
from apps.studies.models import Lab, Member
from biomarker_science.refusal import Refusal
from biomarker_science.seldi import screening
from biomarker_science.seldi.calls import DETAILS, excluding
from biomarker_science.seldi.kind import SELDI
from biomarker_science.seldi.settings import Processing
from biomarker_science.seldi.stored import processed

DEGRADED = "Probably degraded"


def applies(round: Round) -> bool:
    return round.method.name == SELDI.name


def processing(round: Round) -> dict[str, Any]:
    return round.method.rules.model_dump(mode="json", include=set(Processing.model_fields))


def measured(round: Round, lab: Lab) -> pd.DataFrame:
    """By aliquot, in run order: the `flags` and quality measures of the lab's whole spectra."""
    own = selectors.current_results(round).filter(aliquot__lab=lab, aliquot__is_retired=False)
    rows = own.order_by("aliquot__position").values_list(text("aliquot"), "flags", "numbers")
    found = [(pk, flags, *numbers) for pk, flags, numbers in rows if None not in numbers]
    table = pd.DataFrame(found, columns=["sample", "flags", *DETAILS]).set_index("sample")
    return table.astype(dict.fromkeys(DETAILS, float))


def ratings(round: Round, lab: Lab) -> dict[tuple[str, int], Rating]:
    """The rating that stands, by run and position. A spectrum that was run again still teaches."""
    rows = Rating.objects.filter(run__round=round, run__lab=lab, run__state=Run.State.ACTIVE)
    return {(str(r.run_id), r.position): r for r in rows.order_by("created_at")}


def latest_model(round: Round, lab: Lab) -> QualityModel | None:
    return QualityModel.objects.filter(round=round, lab=lab).order_by("number").last()


def fit(round: Round, lab: Lab) -> screening.Degradation:
    rules, now, rows, degraded = round.method.rules, processing(round), [], []
    for rating in ratings(round, lab).values():
        measures = rating.measures
        if rating.processing != now:
            arrays = measurements.load(rating.run).arrays
            try:
                measures = processed(arrays[arrays["reading"] == rating.position], rules).quality
            except Refusal:
                continue  # It is excluded whatever the model says.
        rows.append(measures)
        degraded.append(rating.degraded)
    return screening.fit(np.array(rows), np.array(degraded), rules.degraded_above)


def keep(
    round: Round,
    lab: Lab,
    fitted: screening.Degradation | Refusal | None,
    by: Member,
    reason: str = "",
) -> QualityModel:
    """None removes the lab's model. The caller holds the round."""
    old = latest_model(round, lab)
    model = QualityModel.objects.create(
        round=round,
        lab=lab,
        number=old.number + 1 if old else 1,
        processing=processing(round),
        fitted=fitted.model_dump() if isinstance(fitted, screening.Degradation) else None,
        refusal=str(fitted) if isinstance(fitted, Refusal) else "",
        by=by,
    )
    audit.record(
        "quality_model.removed" if model.is_removal else "quality_model.fitted",
        model,
        by=by,
        old=old.fitted if old else None,
        new=model.fitted,
        reason=f"{reason} {model.refusal}".strip(),
        sealed_by=round.pk,
    )
    return model


def _in_force(round: Round, lab: Lab) -> screening.Degradation | None:
    """A recall that changes the measures has the model fitted again."""
    model = latest_model(round, lab)
    if model and not model.is_removal and model.processing != processing(round):
        fitted: screening.Degradation | Refusal
        try:
            fitted = fit(round, lab)
        except Refusal as refusal:
            fitted = refusal
        by = round.recalls.latest("created_at").by
        model = keep(round, lab, fitted, by, f"Recalled under {round.assay_version}.")
    return screening.Degradation(**model.fitted) if model and model.fitted else None


def _flags(round: Round, lab: Lab, spectra: pd.DataFrame, has_model: bool) -> dict[str, str]:
    """A call that a person has settled keeps its flag, or else the decision would lapse."""
    flags = dict.fromkeys(spectra.index, "")
    if not has_model:
        found = screening.outlier_flags(spectra[list(DETAILS)].to_numpy(float))
        flags = dict(zip(spectra.index, found, strict=True))
    settled = Settlement.objects.filter(aliquot__round=round, aliquot__lab=lab)
    standing = settled.exclude(state=Settlement.State.LAPSED)
    seen = standing.values_list(text("aliquot"), "decision__automatic")
    return flags | {pk: automatic["flags"] for pk, automatic in seen}


def apply(round: Round, lab: Lab, called: pd.DataFrame) -> pd.DataFrame:
    """`called`, with its exclusions and flags. The caller holds the round."""
    if not applies(round) or called.empty:
        return called
    own = called.dropna(subset=list(DETAILS))
    if own.empty:
        return called
    spectra = own.set_index("sample")[list(DETAILS)]
    if model := _in_force(round, lab):
        chance = pd.Series(model.probability(spectra.to_numpy(float)), own.index)
        limit = round.method.rules.degraded_above
        if len(chance := chance[chance > limit]):
            # One reason for all, as reports and bench totals count by reason.
            called = excluding(called, chance.index, f"{DEGRADED}: probability above {limit:g}")
    else:
        others = measured(round, lab).drop(spectra.index, errors="ignore")
        spectra = pd.concat([spectra, others[list(DETAILS)]])
    flags = _flags(round, lab, spectra, bool(model))
    return called.assign(flags=[flags.get(sample, "") for sample in called["sample"]])


def refresh(round: Round, lab: Lab) -> set[str]:
    """After a lab's calls: measure new reference spots, and give the codes whose flag is stale."""
    if not applies(round):
        return set()
    references.record(round, lab)
    spectra = measured(round, lab)
    flags = _flags(round, lab, spectra, bool(_in_force(round, lab)))
    return {str(pk) for pk, flag in spectra["flags"].items() if flag != flags[str(pk)]}


def locked(round: Round) -> list[Any]:
    """What a lock's hash covers: every model, and the ratings."""
    if not applies(round):
        return []
    models = QualityModel.objects.filter(round=round)
    rated = Rating.objects.filter(run__round=round)
    return [
        *models.values_list(text("lab"), "number", "processing", "fitted"),
        *rated.values_list(text("pk"), text("run"), "position", "degraded"),
    ]
