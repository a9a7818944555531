"""The bench's lists and forms beside its uploads: runs, repeats and DNA yields."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Case, F, Q, QuerySet, When

from apps.assays import repeats, schemas, selectors
from apps.assays.actions import lab_choices, only_lab
from apps.assays.models import Result, Run
from apps.assays.models.runs import HAS_RESULT
from apps.assays.services import replacements, uploads, yields
from apps.assays.tables import takes_uploads
from apps.core.downloads import Attachment
from apps.core.inputs.forms import Choices
from apps.core.inputs.schema import describe
from apps.core.inputs.sheets import dictionary
from apps.core.listing import ID, Column
from apps.randomization.models import Aliquot, Round
from apps.randomization.selectors import of_round
from apps.randomization.tables import lab_options
from apps.studies.endpoints import Action, Button, Download, Listing
from apps.studies.models import Member
from apps.studies.roles import Permission
from apps.studies.schemas import Nothing
from biomarker_science.formats.export import write_xlsx
from biomarker_science.msa.settings import DNA
from biomarker_science.msa.words import STATUSES
from biomarker_science.refusal import Refusal

TYPED_ROWS = 48
CODE = Column("code", path="aliquot__code", search=True, link="aliquot", link_path="aliquot")
LAB = Column("lab", path="aliquot__lab__name", filter=True)
ALIQUOT = Column("aliquot", type="uuid", on_page=False)


def _repeats(round: Round, by: Member) -> Any:
    return repeats.repeats(round, by).annotate(
        to_ask=Case(
            When(~repeats.ASKED & ~HAS_RESULT & Q(analyte=round.method.score), then=F("aliquot"))
        ),
        to_cancel=Case(When(repeats.LAB_ASKED, then=F("aliquot"))),
    )


def _link(label: str, route: str, path: str) -> Column:
    return Column(
        "", " ", path, convert=lambda id: label if id else " ", link=route, link_path=path
    )


def _requests(round: Round, by: Member) -> list[Column]:
    which = [Column("analyte")] if len(round.method.outcomes) > 1 else []
    if not takes_uploads(round, by):
        return which
    return [
        *which,
        _link("Ask for a new aliquot", "ask-for-aliquot", "to_ask"),
        _link("Cancel the request", "cancel-aliquot-request", "to_cancel"),
    ]


def _repeat_options(round: Round, by: Member) -> Choices:
    words = round.method.statuses
    causes = {s: words[s] for s in (Result.FAILED, Result.QNS, Result.MISMATCH) if s in words}
    causes = causes | ({"usable": words["usable"]} if round.method.repeat_flags else {})
    return {**lab_options(round, by), "status": causes | {Result.INCOMPLETE: "Not reported"}}


def _yield_options(round: Round, by: Member) -> Choices:
    words = {word: STATUSES[word] for word in ("enough_dna", "low_dna")}
    return {**lab_options(round, by), "status": words}


def own_codes(round: Round, by: Member) -> QuerySet[Aliquot]:
    labs = uploads.own_labs(round, by)
    return round.aliquots.filter(lab__in=labs, is_retired=False).order_by("lab__name", "position")


def _to_type(round: Round, by: Member) -> dict[str, Any]:
    """Someone who works for several labs has yet to say which."""
    codes = own_codes(round, by).exclude(entries__analyte=DNA).values_list("code", flat=True)
    return {"rows": [{"code": code} for code in codes[:TYPED_ROWS]] if only_lab(round, by) else []}


def _template(round: Round, by: Member, query: Mapping[str, Any]) -> Attachment:
    yields.require_dna(round, by)
    rows = [
        [code, None, lab] for code, lab in own_codes(round, by).values_list("code", "lab__name")
    ]
    guide = dictionary(describe(schemas.YieldRow))
    sheets: dict[str, Any] = {"Urine DNA": (["code", DNA, "lab"], rows), "Guide": guide}
    return Attachment("urine DNA.xlsx", write_xlsx(sheets, text_columns=["code"]))


def _takes_yields(round: Round, by: Member) -> bool:
    return DNA in round.method.extras and takes_uploads(round, by)


def _results_template(round: Round, by: Member, query: Mapping[str, Any]) -> Attachment:
    """The codes that still lack a result, in run order."""
    uploads.require_bench(round, by)
    method = round.method
    if not method.table_guide:
        raise Refusal("This round's assay takes the instrument's exports, not a filled-in table.")
    labels = [measure.label for measure in method.measured.values()]
    wanted = own_codes(round, by).exclude(pk__in=selectors.with_results(round))
    several = not only_lab(round, by)
    rows = [
        [code, *[None] * len(labels), *[lab] * several]
        for code, lab in wanted.values_list("code", "lab__name")
    ]
    sheets: dict[str, Any] = {
        "Results": (["code", *labels, *["lab"] * several], rows),
        "Guide": (["Column", "What goes in it"], method.table_guide(method.rules)),
    }
    return Attachment(f"{round} - results.xlsx", write_xlsx(sheets, text_columns=["code"]))


def _subject(aliquot: Aliquot, by: Member) -> dict[str, Any]:
    return {"subject": aliquot}


RUNS = Listing(
    "Runs and their controls",
    Permission.VIEW_BENCH,
    rows=lambda round, by: of_round(selectors.runs(by), round, by).filter(
        upload__confirmed_at__isnull=False
    ),
    columns=[
        Column("name", "File", link="upload", link_path="upload", search=True),
        Column("lab", path="lab__name", filter=True),
        Column("state", labels=dict(Run.State.choices), filter=True),
        Column("controls", labels=dict(Run.Controls.choices), filter=True),
        Column("faults", "What was wrong", convert=" ".join),
        Column("controls_reason", "The lab's reason"),
        Column("confirmed_at", "Confirmed (UTC)", "upload__confirmed_at", type="date-time"),
        Column("upload", type="uuid", on_page=False),
        ID,
    ],
    ordering=["-upload__confirmed_at", "number"],
    options=lab_options,
    empty="A run appears here once its upload has been confirmed.",
)
REPEATS = Listing(
    "Repeat list",
    Permission.VIEW_BENCH,
    rows=_repeats,
    intro="Codes that lack a result. Each leaves the list when a new upload gives it one. "
    "One that fails twice (QNS: quantity not sufficient) may need a new aliquot.",
    columns=[
        CODE,
        LAB,
        Column("status", filter=True),
        Column("reason"),
        Column("flags"),
        Column("next_step", path="step", convert=repeats.STEPS.get),
        ALIQUOT,
    ],
    more_columns=_requests,
    ordering=["aliquot", "analyte"],
    options=_repeat_options,
    empty="Failed samples, mismatches and the samples of rejected runs are listed here.",
    buttons=[Button("Upload repeats", "add-upload", Permission.UPLOAD, takes_uploads)],
)
ASK_FOR_ALIQUOT = Action(
    "Ask for a new aliquot",
    replacements.ask_for_aliquot,
    Nothing,
    then="repeats",
    intro="If material is left, the repository sends it under a new code and retires this one. "
    "It is not told why you ask.",
    button="Ask the repository",
    done="The repository has been asked.",
    ready=replacements.require_holder,
    context=_subject,
)
CANCEL_REQUEST = Action(
    "Cancel the request for a new aliquot",
    replacements.cancel_request,
    Nothing,
    then="repeats",
    button="Cancel the request",
    done="The request is cancelled.",
    ready=replacements.require_holder,
    context=_subject,
)
YIELDS = Listing(
    "Urine DNA",
    Permission.VIEW_BENCH,
    rows=lambda round, by: selectors.results(round, by).filter(analyte=DNA),
    intro="A sample with little DNA is flagged for review, and keeps its call.",
    columns=[
        CODE,
        LAB,
        Column(DNA, "Urine DNA (ng)", "value", type="number", show="{:,.10g}".format),
        Column("status", filter=True),
        Column("reason"),
        ALIQUOT,
    ],
    ordering=["aliquot__code"],
    options=_yield_options,
    empty="The lab types or imports the DNA that each code's urine gave.",
    buttons=[Button("Enter yields", "add-dna", Permission.UPLOAD, _takes_yields)],
)
ENTER_YIELDS = Action(
    "Enter urine DNA",
    yields.enter_yields,
    schemas.Yields,
    then="dna",
    intro="Type the yields or import a table. If any row is wrong, nothing is saved.",
    done=lambda reply: f"Yields saved: {reply.saved:,}. Reload if one is not listed yet.",
    reply=schemas.YieldsReply,
    choices=lab_choices,
    hide=only_lab,
    ready=yields.require_dna,
    initial=_to_type,
    context=lambda round, by: {"spare": [{}]},
    template="assays/yields.html",
)
RESULTS_TEMPLATE = Download(
    "A table of your codes that lack a result, to fill in", Permission.UPLOAD, _results_template
)
YIELD_TEMPLATE = Download(
    "A table of your codes, for their urine DNA", Permission.UPLOAD, _template
)
