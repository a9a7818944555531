"""The one place where outcomes meet results."""

import hashlib

import pandas as pd
from django.db.models import QuerySet

from apps.analyses import clinical
from apps.analyses.models import Revision
from apps.assays.selectors import current_results
from apps.core.bulk import among, frame
from apps.randomization import key
from apps.randomization.models import Aliquot, Round
from apps.studies.models import Cohort, Lab
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.refusal import Refusal

NO_RESULT = "No result from the lab"
WITHDRAWN = "Result withdrawn by an amendment"


def _notes(round: Round) -> tuple[str, ...]:
    notes = {
        "These data are simulated. They say nothing about any real test.": round.study.simulated,
        "This round was open: whoever handled its results could see the outcomes.": round.state
        == Round.State.OPEN,
    }
    return tuple(note for note, applies in notes.items() if applies)


def _results(round: Round, revision: Revision | None, aliquots: QuerySet[Aliquot]) -> pd.DataFrame:
    """A row per aliquot and analyte. An aliquot with no result still has its score's row."""
    issued = frame(aliquots, aliquot="pk", code="code", lab="lab__name")
    columns = {name: name for name in ("aliquot", "analyte", "value", "positive", "reason")}
    found = frame(current_results(round).filter(aliquot__in=aliquots), **columns)
    withdrawn = issued.loc[
        issued["code"].isin(revision.withdrawn_codes if revision else []), "aliquot"
    ]
    found = found[~found["aliquot"].isin(withdrawn)]
    results = issued.merge(found, on="aliquot", how="left")
    absent = results["analyte"].isna()
    results = results.astype({"analyte": object, "reason": object, "value": float})
    results.loc[absent, ["analyte", "reason"]] = round.method.score, NO_RESULT
    results.loc[results["aliquot"].isin(withdrawn), "reason"] = WITHDRAWN
    return results


def _long(results: pd.DataFrame) -> pd.DataFrame:
    calls = results["positive"].map({True: "positive", False: "negative"})
    table = results[["sample", "participant", "lab"]].assign(
        marker=results["analyte"], result=calls, result_reason=results["reason"].where(calls.isna())
    )
    return table.sort_values(["sample", "lab", "marker", "result"], ignore_index=True)


def _wide(round: Round, results: pd.DataFrame, visits: pd.DataFrame) -> pd.DataFrame:
    analytes = [round.method.score, *round.method.analytes(round.assay_version.rules)]
    if clash := set(analytes) & set(visits.columns):
        raise Refusal(f'"{min(clash)}" is both a field of the study and a marker of the assay.')
    by_aliquot = results.set_index(["aliquot", "analyte"])
    values = by_aliquot["value"].unstack().reindex(columns=analytes)
    reasons = by_aliquot["reason"].unstack().reindex(columns=analytes)
    # Where a code has no result at all, its score's reason is every analyte's.
    reasons = reasons.apply(lambda column: column.fillna(reasons[round.method.score]))
    reasons = reasons.where(values.isna()).add_suffix("_reason")
    places = results.drop_duplicates("aliquot").set_index("aliquot")[
        ["inclusion", "lab", "replicate"]
    ]
    table = places.join(visits, on="inclusion").join([values, reasons])
    table = table[[*visits.columns, "lab", "replicate", *analytes, *reasons.columns]]
    return table.sort_values(["participant", "visit", "lab", "replicate"], ignore_index=True)


def visits_of(round: Round, revision: Revision | None) -> pd.DataFrame:
    visits = clinical.frozen(revision) if revision else clinical.live(round)
    table = pd.DataFrame(list(visits.values()), index=list(visits))
    return table.reindex(columns=[*clinical.COLUMNS, *sorted({*table} - {*clinical.COLUMNS})])


def _anonymous(round: Round, revision: Revision | None) -> pd.DataFrame:
    """Only samples that two labs have run: the rest would tell the clinic how many are positive."""
    scored = current_results(round).filter(analyte=round.method.score)
    groups = key.anonymous_groups(round).merge(frame(scored, aliquot="aliquot", at="aliquot__lab"))
    groups = groups[groups.groupby("sample")["at"].transform("nunique") > 1]
    shared = round.aliquots.filter(pk__in=among(groups["aliquot"]))
    return _long(_results(round, revision, shared).merge(groups, on="aliquot"))


def _joined(round: Round, shape: str, revision: Revision | None, lab: Lab | None) -> pd.DataFrame:
    if revision is None and round.is_frozen:
        raise ValueError("A locked round is read through one of its revisions.")
    visits = visits_of(round, revision)
    results = _results(
        round, revision, round.aliquots.filter(lab=lab) if lab else round.aliquots.all()
    )
    results = results.merge(key.links(round).astype({"inclusion": str}), on="aliquot")
    if shape == "samples":
        return _wide(round, results, visits)
    named = results.join(visits[["participant", "visit"]], on="inclusion")
    return _long(named.assign(sample=named["participant"] + " / " + named["visit"]))


def build(
    round: Round, shape: str, revision: Revision | None = None, lab: Lab | None = None
) -> Dataset:
    """Until a round is unblinded this gives results only, in anonymous groups."""
    if not round.aliquots.exists():
        raise Refusal("The round has no samples yet.")
    if round.is_revealed:
        table = _joined(round, shape, revision, lab)
    elif shape == "results":
        table = _anonymous(round, revision)
    else:
        raise Refusal("Outcomes and results stay apart until the round is unblinded.")
    return Dataset(
        table,
        notes=_notes(round),
        case_control=round.cohort.design == Cohort.Design.CASE_CONTROL,
        labels={round.method.score: round.method.score_label},
    )


def digest(data: Dataset) -> str:
    return hashlib.sha256(data.table.to_csv(index=False).encode()).hexdigest()
