from apps.assays.models import Settlement
from apps.assays.overrides import schemas, selectors, services
from apps.core.inputs.forms import Choices, named
from apps.core.listing import ID, Column
from apps.randomization.models import Round
from apps.randomization.tables import lab_options
from apps.studies.endpoints import Action, Button, Listing
from apps.studies.models import Member
from apps.studies.registers.declaration import YES_NO
from apps.studies.roles import Permission

CODE = Column("code", path="aliquot__code", search=True, link="aliquot", link_path="aliquot")
LAB = Column("lab", path="aliquot__lab__name", filter=True)
MARKER = Column("analyte", "Marker", filter=True)
ALIQUOT = Column("aliquot", type="uuid", on_page=False)


def call_options(round: Round, by: Member) -> Choices:
    words = round.method.statuses
    return {
        **lab_options(round, by),
        "analyte": named(round.method.analytes(round.assay_version.rules)),
        **dict.fromkeys(["status", "sample_status", "automatic_status"], words),
    }


def _has_work(round: Round, by: Member) -> bool:
    return selectors.may_review(round, by) and selectors.queue(round, by).exists()


QUEUE = Listing(
    "Review queue",
    Permission.VIEW_BENCH,
    rows=selectors.queue,
    columns=[
        CODE,
        LAB,
        MARKER,
        Column("status", "Call"),
        Column("qualifier", on_page=False),
        Column("value", "Value", type="number", show="{:.4g}".format),
        Column("flags"),
        Column(
            "lapsed",
            "Earlier decision lapsed",
            path="review",
            type="boolean",
            convert=lambda state: state == Settlement.State.LAPSED,
        ),
        Column("sample_status", "Sample's call"),
        Column("decisive", "Could change it", type="boolean", labels=YES_NO, filter=True),
        ALIQUOT,
    ],
    ordering=["aliquot", "analyte"],
    options=call_options,
    intro="Borderline and flagged calls that nobody has settled. Reviewing starts with those "
    "that could change a sample's call. Until it is settled, the automatic call counts.",
    empty="No call waits for review.",
    buttons=[
        Button("Start reviewing", "next-review", Permission.REVIEW_CALLS, _has_work),
        Button("Decisions so far", "decisions", Permission.VIEW_BENCH),
    ],
)
DECISIONS = Listing(
    "Decisions",
    Permission.VIEW_BENCH,
    rows=selectors.decisions,
    columns=[
        CODE,
        LAB,
        MARKER,
        Column("automatic_status", "Automatic call"),
        Column("automatic_value", "Value", type="number", show="{:.4g}".format),
        Column("status", "Decided"),
        Column("reason"),
        Column(
            "state", labels={**dict(Settlement.State.choices), "replaced": "Replaced"}, filter=True
        ),
        Column("by", path="by__user__name"),
        Column("by_qc_reviewer", "As QC reviewer", type="boolean", on_page=False),
        Column("assay_version", path="assay_version__number", type="integer", on_page=False),
        Column("created_at", "Decided (UTC)", type="date-time"),
        ALIQUOT,
        ID,
    ],
    ordering=["-created_at"],
    options=call_options,
    intro="Every decision stays listed. One lapses when its automatic call changes.",
    empty="Calls that are kept or overridden in review appear here.",
    buttons=[Button("Review queue", "review-queue", Permission.VIEW_BENCH)],
)
SETTLE = Action(
    "Keep or override a call",
    services.settle,
    schemas.Settling,
    then="aliquot",
    reply=schemas.DecisionReply,
    ready=services.require_reviewable,
    template="assays/settle.html",
)
