"""The one place where outcomes meet results."""

import hashlib
from dataclasses import replace

import pandas as pd
from django.db.models import QuerySet

from apps.analyses import bench, clinical
from apps.analyses.models import Revision
from apps.assays.overrides.selectors import review_counts
from apps.assays.selectors import current_results
from apps.core.bulk import among, frame, text
from apps.randomization import key
from apps.randomization.models import Aliquot, Round
from apps.studies.models import Cohort, Lab
from biomarker_science import discordance
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.refusal import Refusal

CALL = "_call"
NO_RESULT = "No result from the lab"
NO_THRESHOLD = "The assay states no threshold"
WITHDRAWN = "Result withdrawn by an amendment"


def _notes(round: Round) -> tuple[str, ...]:
    notes = {
        "These data are simulated. They say nothing about any real test.": round.study.simulated,
        f"Source of the data: {round.study.source}": bool(round.study.source),
        "This round was open: whoever handled its results could see the outcomes.": round.state
        == Round.State.OPEN,
    }
    said = [note for note, applies in notes.items() if applies]
    if round.is_revealed and (n := sum(c.overridden for c in review_counts(round).values())):
        said.append(f"Marker calls in this round that a person overrode, with a reason: {n:,}.")
    return tuple(said)


def markers(round: Round) -> dict[str, str]:
    """The columns that can be judged against one threshold, with their labels."""
    method = round.method
    measured = method.measured
    called = [
        name
        for name in method.analytes(method.rules)
        if name not in measured or measured[name].threshold is not None
    ]
    labels = {name: measure.label for name, measure in measured.items()}
    return labels | {f"{name}{CALL}": f"{name} (1 if positive)" for name in called}


def _results(
    round: Round, revision: Revision | None, aliquots: QuerySet[Aliquot], score_only: bool = False
) -> pd.DataFrame:
    """A row per aliquot and analyte. An aliquot with no result still has its score's row."""
    aliquots = aliquots.filter(is_retired=False)
    issued = frame(aliquots, aliquot="pk", code="code", lab="lab__name")
    read = ("aliquot", "analyte", "value", "qualifier", "status", "positive", "reason")
    columns = {name: name for name in read} | {"aliquot": text("aliquot")}
    rows = current_results(round).filter(aliquot__in=aliquots)
    found = frame(rows.filter(analyte=round.method.score) if score_only else rows, **columns)
    found["aliquot"] = (
        found["aliquot"].map({str(pk): pk for pk in issued["aliquot"]}).astype(object)
    )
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


def _long(round: Round, results: pd.DataFrame) -> pd.DataFrame:
    """A quantitative analyte has its number beside its call, if it has a threshold for one."""
    results = results[~results["analyte"].isin(list(round.method.extras))]
    calls = results["positive"].map({True: "positive", False: "negative"}).astype(object)
    table = results[["sample", "participant", "lab"]].assign(
        marker=results["analyte"],
        result=calls.mask(results["status"] == discordance.HOMOZYGOUS, "non-informative"),
        result_reason=results["reason"].where(calls.isna()),
    )
    if quantities := discordance.quantities(round.method):
        numeric = results["analyte"].isin(quantities)
        table["result_value"] = results["value"].where(numeric)
        table["result_qualifier"] = results["qualifier"].where(numeric)
    return table.sort_values(list(table.columns), ignore_index=True)


def _wide(round: Round, results: pd.DataFrame, visits: pd.DataFrame) -> pd.DataFrame:
    """A marker has a value (for MSA a ratio) and a call, which is 1 for positive and 0 for not."""
    method = round.method
    markers = method.analytes(round.assay_version.rules)
    analytes = method.reported
    if clash := set(analytes) & set(visits.columns):
        raise Refusal(f'"{min(clash)}" is both a field of the study and a marker of the assay.')
    by_aliquot = results.set_index(["aliquot", "analyte"])
    values, qualifiers, reasons, positive = (
        by_aliquot[name].unstack().reindex(columns=analytes)
        for name in ("value", "qualifier", "reason", "positive")
    )
    calls = positive[markers].astype(float)
    # Where a code has no result at all, its score's reason is every analyte's.
    whole = reasons[method.score].fillna(NO_RESULT)
    reasons = reasons.astype(object).apply(lambda column: column.fillna(whole))
    # A value that nothing is wrong with has no call only for want of a threshold.
    uncalled = reasons[markers].mask(reasons[markers] == "", NO_THRESHOLD)
    more = [
        calls.add_suffix(CALL),
        qualifiers[markers].add_suffix("_qualifier"),
        reasons.where(values.isna()).add_suffix("_reason"),
        uncalled.where(calls.isna()).add_suffix(f"{CALL}_reason"),
    ]
    places = results.drop_duplicates("aliquot").set_index("aliquot")
    table = places[["inclusion", "lab", "replicate"]].join(visits, on="inclusion")
    table = table[[*visits.columns, "lab", "replicate"]].join([values, *more])
    # A study's own field of the same name, such as an imported table's batch, stands.
    table = table.join(bench.handling(round).drop(columns=table.columns, errors="ignore"))
    return table.sort_values(["participant", "visit", "lab", "replicate"], ignore_index=True)


def visits_of(round: Round, revision: Revision | None) -> pd.DataFrame:
    """By inclusion. Those of people who have withdrawn consent are not among them."""
    held = clinical.frozen(revision) if revision else clinical.live(round)
    visits = {pk: visit for pk, visit in held.items() if clinical.WITHDRAWN not in visit}
    table = pd.DataFrame(list(visits.values()), index=list(visits))
    return table.reindex(columns=[*clinical.COLUMNS, *sorted({*table} - {*clinical.COLUMNS})])


def _anonymous(round: Round, revision: Revision | None, score_only: bool) -> pd.DataFrame:
    """Only samples that two labs have run: the rest would tell the clinic how many are positive."""
    scored = current_results(round).filter(analyte=round.method.score)
    groups = key.anonymous_groups(round)
    scored = scored.filter(aliquot__in=among(groups["aliquot"]))
    groups = groups.merge(frame(scored, aliquot="aliquot", at="aliquot__lab"))
    groups = groups[groups.groupby("sample")["at"].transform("nunique") > 1]
    shared = round.aliquots.filter(pk__in=among(groups["aliquot"]))
    return _long(round, _results(round, revision, shared, score_only).merge(groups, on="aliquot"))


def renumbered(data: Dataset) -> Dataset:
    """Anonymous groups in an order that follows from their results, so that resamples repeat.

    Not for a blind reader, to whom the resamples would then hint at those results.
    """
    table = data.table
    hashes = pd.util.hash_pandas_object(table.drop(columns=["sample", "participant"]), index=False)
    order = table[["sample", "participant"]].copy()
    for name in ("sample", "participant"):
        sums = hashes.groupby(table[name]).transform("sum")
        order[f"of_{name}"] = hashes = pd.util.hash_pandas_object(sums, index=False)
    order = order.sort_values(["of_participant", "participant", "of_sample", "sample"])
    numbers = {name: pd.factorize(order[name])[0] for name in ("sample", "participant")}
    return replace(data, table=table.loc[order.index].assign(**numbers))


def _joined(round: Round, shape: str, revision: Revision | None, lab: Lab | None) -> Dataset:
    if revision is None and round.is_frozen:
        raise ValueError("A locked round is read through one of its revisions.")
    visits = visits_of(round, revision)
    aliquots = round.aliquots.filter(lab=lab) if lab else round.aliquots.all()
    links = key.links(round).astype({"inclusion": str})
    results = _results(round, revision, aliquots).merge(links, on="aliquot", how="left")
    unclaimed, consenting = results["inclusion"].isna(), results["inclusion"].isin(visits.index)
    left_out = {
        "consent withdrawn": results[~unclaimed & ~consenting],
        "kit used, but recorded for no participant": results[
            unclaimed & (results["reason"] != NO_RESULT)
        ],
    }
    results = results[consenting]
    if results.empty:
        raise Refusal("The round has no sample of a consenting participant here.")
    if shape == "samples":
        table = _wide(round, results.astype({"replicate": int}), visits)
    else:
        named = results.join(visits[["participant", "visit"]], on="inclusion")
        table = _long(round, named.assign(sample=named["participant"] + " / " + named["visit"]))
    counted = {why: rows["aliquot"].nunique() for why, rows in left_out.items() if len(rows)}
    return Dataset(table, excluded=counted)


def build(
    round: Round,
    shape: str,
    revision: Revision | None = None,
    lab: Lab | None = None,
    *,
    score_only: bool = False,
) -> Dataset:
    """Until a round is unblinded this gives results only, in anonymous groups.

    `score_only` then leaves the other markers out.
    """
    if not round.aliquots.exists():
        raise Refusal("The round has no samples yet.")
    if round.is_revealed:
        data = _joined(round, shape, revision, lab)
    elif shape == "results":
        data = Dataset(_anonymous(round, revision, score_only))
    else:
        raise Refusal("Outcomes and results stay apart until the round is unblinded.")
    return replace(
        data,
        notes=_notes(round),
        case_control=round.cohort.design == Cohort.Design.CASE_CONTROL,
        labels={name: measure.label for name, measure in round.method.measured.items()},
    )


def digest(data: Dataset) -> str:
    # Left to itself, pandas writes a table of thousands of markers a few rows at a time.
    written = data.table.to_csv(index=False, chunksize=10_000)
    facts = repr((sorted(data.excluded.items()), data.case_control))
    return hashlib.sha256((facts + written).encode()).hexdigest()
