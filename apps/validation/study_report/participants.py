"""Everyone who was enrolled, and where each of them went."""

from collections import Counter
from dataclasses import replace

import pandas as pd
from django.db.models import Exists, OuterRef

from apps.analyses import dataset
from apps.analyses.models import Analysis, Revision
from apps.randomization.models import Round
from apps.specimens.models import Participant, Specimen
from apps.studies.models import OutcomeGroup, StudyField
from biomarker_science.analyses import columns
from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.filters import filtered
from biomarker_science.report import Report, Table, baseline, flow
from biomarker_science.report.flow import Branch, Flow, Step

WITHDRAWN = "consent withdrawn"
PENDING = "Pending"
KINDS = [OutcomeGroup.Kind.CASE.value, OutcomeGroup.Kind.CONTROL.value]
CHARACTERISTICS = {
    "age": "Age",
    "sex": "Sex",
    "site": "Site",
    "stage": "Stage",
    "grade": "Grade",
    "cytology": "Cytology",
    "collected_at": "Year of collection",
    "freeze_thaws": "Freeze-thaws",
}


def _enrolled(round: Round) -> Step:
    everyone = Participant.objects.filter(study=round.study)
    outside = everyone.exclude(pk__in=round.inclusions.values("visit__participant")).annotate(
        has_specimen=Exists(Specimen.objects.filter(visit__participant=OuterRef("pk")))
    )

    def reason(cohort: str, withdrawn_on: object, has_specimen: bool) -> str:
        if cohort != round.cohort.name:
            return f"in another cohort ({cohort})"
        if withdrawn_on:
            return WITHDRAWN
        return "not taken into this round" if has_specimen else "no specimen recorded"

    facts = outside.values_list("cohort__name", "withdrawn_on", "has_specimen")
    return Step("Enrolled in the study", everyone.count(), Counter(reason(*row) for row in facts))


def _included(round: Round, visits: pd.DataFrame, samples: pd.DataFrame, at: str) -> Step:
    """`visits` are those of people who still consent, by inclusion."""
    person = {str(pk): who for pk, who in round.inclusions.values_list("pk", "visit__participant")}
    withdrawn = set(person.values()) - {person[pk] for pk in visits.index}
    unsent = set(visits["participant"]) - set(samples["participant"])
    left_out = {WITHDRAWN: len(withdrawn), f"no sample for {at}": len(unsent)}
    return Step("In this round", len(set(person.values())), left_out)


def _as_planned(verdict: Analysis) -> Flow:
    report = Report.model_validate(verdict.report)
    n = {name: int(value or 0) for name, value in report.summary.items()}
    *before, classed, called = (Step(**step) for step in report.artifacts["flow"])
    classes = f"cases {n['indeterminate_cases']:,}, controls {n['indeterminate_controls']:,}"
    return Flow(
        [*before, replace(classed, leaving_as=f"Indeterminate ({classes})"), called],
        [
            Branch("Test positive", {"Cases": n["tp"], "Controls": n["fp"]}),
            Branch("Test negative", {"Cases": n["fn"], "Controls": n["tn"]}),
        ],
    )


def _unplanned(samples: pd.DataFrame, score: str) -> Flow:
    """With no index visit, a participant goes as far as any of their samples does."""
    classed = samples[samples["outcome_kind"].isin(KINDS)]
    unclassed = samples[~samples["participant"].isin(classed["participant"])]
    outcomes = unclassed.groupby("participant")["outcome"].first()
    why = [
        "outcome pending" if pd.isna(o) else f'outcome "{o}", neither case nor control'
        for o in outcomes
    ]
    called = classed[classed[score].notna()]
    uncalled = classed[~classed["participant"].isin(called["participant"])]
    # A large panel has no column of reasons for an analyte that lacks no value.
    reason = f"{score}_reason"
    uncalled = uncalled.reindex(columns=["participant", reason])
    reasons = uncalled.groupby("participant")[reason].first()
    # Someone who is a control at one visit and a case at another counts as a case.
    people = called.sort_values(["outcome_kind", "outcome"]).drop_duplicates("participant")
    named = people["outcome"].map('Outcome "{}"'.format)
    unknown = Counter(columns.texts(reasons).replace("", dataset.NO_RESULT))
    return Flow(
        [
            Step("With a sample for this test", samples["participant"].nunique(), Counter(why)),
            Step("Cases and controls", classed["participant"].nunique(), unknown, "No result"),
            Step("With a result", len(people)),
        ],
        [
            Branch(f"{kind.title()}s", Counter(named[people["outcome_kind"] == kind]))
            for kind in KINDS
        ],
    )


def _index_rows(samples: pd.DataFrame, verdict: Analysis | None) -> tuple[pd.DataFrame, str]:
    settings = verdict.settings if verdict else {}
    if name := settings.get("visit"):
        samples = samples[samples["visit"].map(columns.key) == columns.key(name)]
    samples = samples.sort_values(["date", "visit"], kind="stable")
    first = samples.groupby("participant")["visit"].transform("first")
    passed = filtered(Dataset(samples[samples["visit"] == first]), settings.get("where", []))
    note = "Each participant with a sample counts once, at " + (
        f'the visit "{name}".' if name else "their earliest visit (first by name, if undated)."
    )
    if settings.get("where"):
        note += " Those outside the plan's filters are not counted."
    return passed.table.drop_duplicates("participant"), note


def _baseline(round: Round, samples: pd.DataFrame, verdict: Analysis | None) -> Table:
    people, note = _index_rows(samples, verdict)
    # Free text could name someone, and dates have no useful summary here.
    own = StudyField.objects.filter(study=round.study, name__in=list(people.columns))
    fields = list(own.exclude(type__in=["text", "date"]).order_by("name"))
    labels = CHARACTERISTICS | {field.name: field.label or field.name for field in fields}
    numeric = {"age", "freeze_thaws", *(f.name for f in fields if f.type == "number")}

    def shown(name: str) -> pd.Series:
        if name in numeric:
            return pd.to_numeric(people[name])
        words = people[name].map(
            lambda v: ("no", "yes")[v] if isinstance(v, bool) else str(v), na_action="ignore"
        )
        return words.astype("str").str[: 4 if name == "collected_at" else None]

    order = people.dropna(subset="outcome").sort_values(["outcome_kind", "outcome"])["outcome"]
    groups = pd.CategoricalDtype(list(dict.fromkeys([*order, PENDING])))
    group = people["outcome"].astype(object).fillna(PENDING).astype(groups)
    return baseline.table(pd.DataFrame({n: shown(n) for n in labels}), group, labels, note)


def chapter(round: Round, revision: Revision | None, verdict: Analysis | None) -> Report:
    data = dataset.build(round, "samples", revision, verdict.lab if verdict else None)
    samples = data.table
    if verdict:
        at, rest = str(verdict.lab), _as_planned(verdict)
        caption = "Participants, as the registered plan counts them."
    else:
        testing = round.study.lab_set.filter(kind="testing").values_list("name", flat=True)
        samples = samples[samples["lab"].isin(list(testing))]
        at, rest = "a testing lab", _unplanned(samples, round.method.score)
        caption = (
            "Participants, each followed as far as any of their samples at a testing lab goes. "
            "The analyses count samples, so their totals differ where a person has several."
        )
    included = _included(round, dataset.visits_of(round, revision), samples, at)
    whole = Flow([_enrolled(round), included, *rest.steps], rest.branches)
    enrolled, *_, last = (step.participants for step in whole.steps)
    return Report(
        title="Participants",
        answer=f"Of {enrolled:,} enrolled, {included.participants:,} were in this round, and "
        f"{last:,} are cases or controls with a result.",
        notes=[
            f"Samples that belong to nobody in the flow: {why} ({n:,})."
            for why, n in data.excluded.items()
            if why != WITHDRAWN
        ],
        figures=[flow.diagram(whole, f"{caption} Enrolment is as of the day of this report.")],
        tables=[flow.table(whole), _baseline(round, samples, verdict)],
    )
