"""The one place where outcomes meet results."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import QuerySet

from apps.analyses import bench, clinical
from apps.analyses.models import Revision
from apps.assays import traces
from apps.assays.overrides.selectors import review_counts
from apps.assays.selectors import current_results
from apps.core.bulk import among, frame
from apps.randomization import key
from apps.randomization.models import Aliquot, Round
from apps.studies.models import Cohort, Lab
from biomarker_science import discordance
from biomarker_science.analyses.dataset import TRACE, Dataset
from biomarker_science.refusal import Refusal

CALL = "_call"
NO_RESULT = "No result from the lab"
NO_THRESHOLD = "The assay states no threshold"
WITHDRAWN = "Result withdrawn by an amendment"
# With more analytes, a column of calls, bounds or reasons is there only if it can say something.
LARGE_PANEL = 100
Hashes = Mapping[str, str]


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
    if method.step:
        return {}
    measured = method.measured
    called = [
        name
        for name in method.analytes(method.rules)
        if name not in measured or measured[name].threshold is not None
    ]
    labels = {name: measure.label for name, measure in measured.items()}
    return labels | {f"{name}{CALL}": f"{name} (1 if positive)" for name in called}


def _issued(aliquots: QuerySet[Aliquot]) -> pd.DataFrame:
    return frame(aliquots.filter(is_retired=False), aliquot="pk", code="code", lab="lab__name")


def traces_of(round: Round, revision: Revision | None) -> dict[str, str]:
    """Each usable trace's hash by aliquot, in the order of the column `TRACE`.

    They are sorted by hash, which tells nothing of whose they are.
    """
    aliquots = round.aliquots.filter(is_retired=False)
    aliquots = aliquots.exclude(code__in=revision.withdrawn_codes if revision else [])
    ids = frame(aliquots, aliquot="pk")
    if round.is_revealed:
        links = key.links(round).astype({"inclusion": str})
        ids = ids.merge(links[links["inclusion"].isin(visits_of(round, revision).index)])
    hashes, _ = traces.of(round, ids["aliquot"])
    return dict(sorted(hashes.items(), key=lambda item: item[::-1]))


def _trace_numbers(aliquots: pd.Series | pd.Index, hashes: Hashes) -> np.ndarray:
    numbers = {aliquot: number for number, aliquot in enumerate(hashes)}
    return np.array([numbers.get(str(aliquot), np.nan) for aliquot in aliquots], dtype=float)


def _results(
    round: Round, revision: Revision | None, issued: pd.DataFrame, score_only: bool = False
) -> pd.DataFrame:
    """A row per aliquot and analyte. An aliquot with no result still has its score's row.

    Each has the columns of its row of `issued`, and that row's `place`.
    """
    withdrawn = issued["code"].isin(revision.withdrawn_codes if revision else []).to_numpy()
    rows = current_results(round).filter(aliquot__in=among(issued["aliquot"][~withdrawn]))
    if score_only:
        rows = rows.filter(analyte=round.method.score)
    # A code's like results travel as one row, since a wide panel has a million of them.
    alike = ["aliquot", "qualifier", "status", "positive", "reason"]
    grouped = rows.values_list(*alike).annotate(names=ArrayAgg("analyte"), at=ArrayAgg("value"))
    places = {pk: place for place, pk in enumerate(issued["aliquot"])}
    found = [(places[pk], *rest) for pk, *rest in grouped]
    found += [
        (place, None, None, None, why, [round.method.score], [None])
        for place in sorted({*places.values()} - {row[0] for row in found})
        for why in [WITHDRAWN if withdrawn[place] else NO_RESULT]
    ]
    groups = pd.DataFrame(found, columns=["place", *alike[1:], "analyte", "value"], dtype=object)
    analytes, values = (list(chain(*groups.pop(name))) for name in ("analyte", "value"))
    # As objects, which are repeated by reference.
    about = issued.astype(dict.fromkeys(issued.select_dtypes("str"), object))
    groups = groups.astype({"place": int}).join(about.reset_index(drop=True), on="place")
    results = groups.loc[groups.index.repeat([len(row[-1]) for row in found])]
    results = results.reset_index(drop=True)
    return results.assign(analyte=pd.Series(analytes, dtype=object), value=np.array(values, float))


def _long(round: Round, results: pd.DataFrame, hashes: Hashes | None = None) -> pd.DataFrame:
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
    if hashes is not None:
        table[TRACE] = _trace_numbers(results["aliquot"], hashes)
    return table.sort_values(list(table.columns), ignore_index=True)


def _measurements(
    round: Round, results: pd.DataFrame, hashes: Hashes | None
) -> list[pd.DataFrame | pd.Series]:
    """A marker has a value (for MSA a ratio) and a call, which is 1 for positive and 0 for not."""
    method = round.method
    analytes = method.reported
    places = results.drop_duplicates("place").set_index("aliquot")
    row = pd.Index(places["place"]).get_indexer(pd.Index(results["place"]))
    column = pd.Index(analytes, dtype=object).get_indexer(
        pd.Index(results["analyte"], dtype=object)
    )

    def spread(name: str, kind: type) -> np.ndarray:
        # The spare column takes whatever is not one of the assay's analytes.
        cells: np.ndarray = np.full((len(places), len(analytes) + 1), np.nan, dtype=kind)
        cells[row, column] = results[name].to_numpy(kind, na_value=np.nan)
        return cells[:, :-1]

    def block(cells: np.ndarray, ending: str, kept: Any = slice(None)) -> pd.DataFrame:
        names = pd.Index(analytes)[kept] + ending
        return pd.DataFrame(cells[:, kept], places.index, names, dtype=cells.dtype)

    values, calls = spread("value", float), spread("positive", float)
    qualifiers, reasons = spread("qualifier", object), spread("reason", object)
    # Where a code has no result at all, its score's reason is every analyte's.
    whole = np.where(pd.isna(reasons[:, :1]), NO_RESULT, reasons[:, :1])
    reasons = np.where(pd.isna(reasons), whole, reasons)
    # A value that nothing is wrong with has no call only for want of a threshold.
    uncalled = np.where(reasons == "", NO_THRESHOLD, reasons)
    called = bounded = pd.Index(analytes).isin(method.analytes(method.rules))
    explained = np.ones(len(analytes), dtype=bool)
    if len(analytes) > LARGE_PANEL:
        called = (pd.Index(analytes) + CALL).isin(list(markers(round)))
        bounded = bounded & (pd.notna(qualifiers) & (qualifiers != "")).any(axis=0)
        explained = np.isnan(values).any(axis=0)
    return [
        block(values, ""),
        block(calls, CALL, called),
        block(qualifiers, "_qualifier", bounded),
        block(np.where(np.isnan(values), reasons, np.nan), "_reason", explained),
        block(np.where(np.isnan(calls), uncalled, np.nan), f"{CALL}_reason", called),
        *(
            []
            if hashes is None
            else [pd.Series(_trace_numbers(places.index, hashes), places.index, name=TRACE)]
        ),
    ]


def _wide(
    round: Round, results: pd.DataFrame, visits: pd.DataFrame, hashes: Hashes | None
) -> pd.DataFrame:
    if clash := set(round.method.reported) & set(visits.columns):
        raise Refusal(f'"{min(clash)}" is both a field of the study and a marker of the assay.')
    places = results.drop_duplicates("place").set_index("aliquot")
    table = places[["inclusion", "lab", "replicate"]].join(visits, on="inclusion")
    table = table[[*visits.columns, "lab", "replicate"]].join(_measurements(round, results, hashes))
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
    shared = _issued(round.aliquots.filter(pk__in=among(groups["aliquot"])))
    return _results(round, revision, shared.merge(groups, on="aliquot"), score_only)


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


def _joined(
    round: Round, shape: str, revision: Revision | None, lab: Lab | None, hashes: Hashes | None
) -> Dataset:
    if revision is None and round.is_frozen:
        raise ValueError("A locked round is read through one of its revisions.")
    visits = visits_of(round, revision)
    aliquots = round.aliquots.filter(lab=lab) if lab else round.aliquots.all()
    links = key.links(round).astype({"inclusion": str})
    results = _results(round, revision, _issued(aliquots).merge(links, on="aliquot", how="left"))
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
        table = _wide(round, results.astype({"replicate": int}), visits, hashes)
    else:
        named = results.join(visits[["participant", "visit"]], on="inclusion")
        table = _long(
            round, named.assign(sample=named["participant"] + " / " + named["visit"]), hashes
        )
    counted = {why: rows["aliquot"].nunique() for why, rows in left_out.items() if len(rows)}
    return Dataset(table, excluded=counted)


def build(
    round: Round,
    shape: str,
    revision: Revision | None = None,
    lab: Lab | None = None,
    *,
    score_only: bool = False,
    hashes: Hashes | None = None,
) -> Dataset:
    """Until a round is unblinded this gives results only, in anonymous groups.

    `score_only` then leaves the other markers out. `hashes`, from `traces_of`, add `TRACE`.
    """
    if not round.aliquots.exists():
        raise Refusal("The round has no samples yet.")
    if round.is_revealed:
        data = _joined(round, shape, revision, lab, hashes)
    elif shape == "results":
        data = Dataset(_long(round, _anonymous(round, revision, score_only)))
    else:
        raise Refusal("Outcomes and results stay apart until the round is unblinded.")
    labels = {name: measure.label for name, measure in round.method.measured.items()}
    if shape == "samples":
        own = round.study.studyfield_set.exclude(label="").values_list("name", "label")
        labels |= {name: label for name, label in own if name in data.table}
    return replace(
        data,
        notes=_notes(round),
        case_control=round.cohort.design == Cohort.Design.CASE_CONTROL,
        labels=labels,
    )


def to_score(round: Round, revision: Revision | None, hashes: Hashes | None = None) -> Dataset:
    """A row for each code with its sample, participant, lab and results, for a frozen model.

    Until the round is unblinded these are anonymous groups, with nothing of the clinic's.
    """
    if round.is_revealed:
        data = build(round, "samples", revision, hashes=hashes)
        sample = data.table["participant"] + " / " + data.table["visit"]
        return replace(data, table=data.table.assign(sample=sample))
    results = _anonymous(round, revision, score_only=False)
    table = results.drop_duplicates("aliquot").set_index("aliquot")[
        ["sample", "participant", "lab"]
    ]
    if len(table):
        table = table.join(_measurements(round, results, hashes))
    return Dataset(table.reset_index(drop=True), notes=_notes(round))


def digest(data: Dataset, hashes: Hashes | None = None) -> str:
    """Numbers go in as their bytes, since writing a million of them out takes seconds."""
    table, is_number = data.table, (data.table.dtypes == "float64").to_numpy()
    facts = sorted(data.excluded.items()), data.case_control, [*table], is_number.tolist()
    # Left to itself, pandas writes a table of thousands of columns a few rows at a time.
    written = table.loc[:, ~is_number].to_csv(index=False, chunksize=10_000)
    numbers = table.loc[:, is_number].to_numpy(float)
    exact = np.where(np.isnan(numbers), np.nan, numbers).astype("<f8").tobytes()
    written += "".join(hashes.values() if hashes else ())
    return hashlib.sha256((repr(facts) + written).encode() + exact).hexdigest()
