from dataclasses import replace
from functools import partial, update_wrapper
from typing import Any

from apps.analyses import (
    adopting,
    dataset,
    downloads,
    platforms,
    schemas,
    selectors,
    services,
    setups,
)
from apps.analyses.diagnostics import actions as diagnostics
from apps.analyses.frozen import selectors as frozen
from apps.analyses.models import Analysis
from apps.core.inputs.forms import Choices, named
from apps.core.inputs.schema import describe
from apps.core.listing import ID, Column
from apps.core.models import Job
from apps.randomization.models import Round
from apps.randomization.selectors import labs_in
from apps.studies import selectors as design
from apps.studies.endpoints import Action, Button, Detail, Download, Listing
from apps.studies.models import Member
from apps.studies.roles import Permission
from apps.studies.schemas import AssayReply, Nothing
from biomarker_science.analyses.registry import ANALYSES, ON_REQUEST

STANDING = {True: "primary", False: "exploratory"}


def _detail(analysis: Analysis, by: Member) -> dict[str, Any]:
    return {
        "analysis": analysis,
        "is_stale": selectors.is_stale(analysis),
        "title": downloads.title_of(analysis),
        "adoptable": adopting.offered(analysis),
    }


def _choices(name: str, round: Round, by: Member) -> Choices:
    method = round.method
    visits = dataset.visits_of(round, selectors.latest_revision(round))
    analytes = method.analytes(round.assay_version.rules)
    numeric = list(visits.dropna(axis=1, how="all").select_dtypes("number").columns)
    more = numeric if ANALYSES[name].shape == "samples" else []
    offered = {
        "marker": {method.score: method.score_label, **named([*analytes, *more])},
        "column": named([*visits.dropna(axis=1, how="all").columns, "lab", "batch"]),
        "group": named(sorted(visits["outcome"].dropna().unique())),
    }
    if method.normalization:
        offered["marker"] = named([*analytes, *more])
    if method.features:
        del offered["marker"]  # Features are typed: there are thousands, and found only later.
    specs = describe(ANALYSES[name].settings)
    chosen = {s.name: offered[s.hints["choose"]] for s in specs if s.hints.get("choose") in offered}
    labs = design.names(labs_in(round, by)) | services.pooled_labs(name, round, by)
    return setups.of(name).choices(round, by, {**chosen, "lab": labs})


def _suits(name: str, round: Round, by: Member) -> bool:
    return services.suits(name, round)


def _has_models(round: Round, by: Member) -> bool:
    return frozen.finished(by).exists()


def starting(name: str) -> Action:
    method, setup = ANALYSES[name], setups.of(name)
    usual = Action(
        method.title,
        update_wrapper(partial(services.start, name=name), services.start),
        schemas.new_analysis(name),
        then="analysis",
        to_result=True,
        intro=method.description,
        button="Run the analysis",
        reply=schemas.AnalysisReply,
        choices=partial(_choices, name),
        initial=lambda round, by: services.usual_settings(name, round),
        hide=lambda round, by: [*services.OWN_COLUMNS, *setup.dictated(round)],
        ready=partial(services.require_offered, name),
    )
    form = setup.form(usual)
    return replace(
        form,
        schema_for=lambda round, by: schemas.with_step(form.schema, round.method.name, method.raw),
    )


ANALYSIS_LIST = Listing(
    "Analyses",
    Permission.VIEW_ANALYSES,
    rows=selectors.of_round,
    columns=[
        Column(
            "name", "Analysis", labels={n: a.title for n, a in ANALYSES.items()}, link="analysis"
        ),
        Column("lab", path="lab__name"),
        Column("marker", path="settings__marker"),
        Column("state", path="job__state", labels=dict(Job.State.choices)),
        Column("standing", path="name", convert=lambda name: STANDING[name == "verdict"]),
        Column("is_standard", "Part of the report", type="boolean"),
        Column("revision", path="revision__number", type="integer"),
        Column("by", path="by__user__name"),
        Column("created_at", "Started (UTC)", type="date-time"),
        ID,
    ],
    ordering=["-created_at"],
    intro="Every analysis of this round stays listed, so that none can be quietly dropped.",
    empty="The statistician runs analyses here.",
    buttons=[
        Button(
            f"Analyse {a.title[0].lower()}{a.title[1:]}",
            f"new-{name}",
            Permission.ANALYSE,
            partial(_suits, name),
        )
        for name, a in ON_REQUEST.items()
    ]
    + [Button("Validate a frozen model", "new-validation", Permission.ANALYSE, _has_models)]
    + [Button("Update a frozen model", "new-update", Permission.ANALYSE, _has_models)]
    + [platforms.BUTTON]
    + diagnostics.BUTTONS,
)
ANALYSIS = Detail(
    "Analysis", Permission.VIEW_ANALYSES, _detail, schemas.AnalysisDetail, "analyses/analysis.html"
)
EXPORT = Download(
    "An analysis as html, xlsx or bundle; with a table's number, that table as csv or xlsx",
    Permission.VIEW_ANALYSES,
    downloads.export,
    ["export", "table"],
)
CANCEL = Action(
    "Cancel the analysis", services.cancel, Nothing, "analysis", reply=schemas.AnalysisReply
)
ADOPT = Action(
    "Make an assay version with these limits or references",
    adopting.adopt,
    Nothing,
    then="assay",
    to_result=True,
    intro="It is the assay's newest version with what this analysis found in place of its own. A "
    "round keeps the version that it has until you recall it.",
    button="Make the version",
    done=lambda assay: (
        f"{assay.latest} is saved. New rounds use it; recall an older one to move it."
    ),
    reply=AssayReply,
    ready=adopting.require_adoptable,
)
REPORT = Detail(
    "Report",
    Permission.VIEW_ANALYSES,
    lambda round, by: {"parts": [_detail(a, by) for a in selectors.standard(round, by)]},
    schemas.RoundReport,
    "analyses/report.html",
)
REMAKE_REPORT = Action(
    "Make the report",
    services.remake_report,
    Nothing,
    then="report",
    button="Make the report",
    ready=selectors.require_revealed,
)
AGREEMENT = Detail(
    "Agreement between labs",
    Permission.VIEW_TOTALS,
    lambda round, by: {"report": selectors.agreement_so_far(round, by)},
    schemas.AgreementSoFar,
    "analyses/agreement.html",
)
DATASET = Download(
    "Outcomes beside results, a row for each code",
    Permission.VIEW_ANALYSES,
    downloads.table_of_round,
    ["export", "lab"],
)
