from operator import itemgetter

from apps.assays import selectors
from apps.assays.models import Settlement, Upload
from apps.assays.services.uploads import works_on
from apps.core.inputs.forms import Choices, named
from apps.core.listing import ID, Column
from apps.randomization.models import Round
from apps.randomization.selectors import of_round
from apps.randomization.tables import lab_options
from apps.studies.endpoints import Button, Listing
from apps.studies.models import Member
from apps.studies.roles import Permission


def takes_uploads(round: Round, by: Member) -> bool:
    return by.can(Permission.UPLOAD) and works_on(round, by) and not round.is_frozen


def _result_options(round: Round, by: Member) -> Choices:
    method = round.method
    statuses = dict.fromkeys(["status", "automatic_status"], method.statuses)
    return {**lab_options(round, by), "analyte": named(method.reported), **statuses}


def _details(round: Round, by: Member) -> list[Column]:
    return [
        Column(name, path="numbers", convert=itemgetter(at), type="number", on_page=False)
        for at, name in enumerate(round.method.details)
    ]


UPLOADS = Listing(
    "Uploads",
    Permission.VIEW_BENCH,
    rows=lambda round, by: of_round(selectors.uploads(by), round, by),
    columns=[
        Column("name", "Files", link="upload", search=True),
        Column("state", labels=dict(Upload.State.choices), filter=True),
        Column("lab", path="lab__name", filter=True),
        Column("by", path="by__user__name"),
        Column("created_at", "Received (UTC)", type="date-time"),
        ID,
    ],
    ordering=["-created_at"],
    options=lab_options,
    empty="When the lab has run its tubes, it uploads its results here.",
    buttons=[
        Button("Upload files", "add-upload", Permission.UPLOAD, takes_uploads),
        Button("Runs and their controls", "runs", Permission.VIEW_BENCH),
    ],
)
RESULTS = Listing(
    "Results",
    Permission.VIEW_BENCH,
    rows=selectors.reviewed_results,
    columns=[
        Column("code", path="aliquot__code", search=True, link="aliquot", link_path="aliquot"),
        Column("lab", path="aliquot__lab__name", filter=True),
        Column("analyte", filter=True),
        Column("qualifier", description="< or > where the value is only a bound."),
        Column("value", type="number", show="{:.5g}".format),
        Column("status", filter=True),
        Column("positive", type="boolean", description="Null where there is no call."),
        Column("reason"),
        Column("flags"),
        Column("review", labels=dict(Settlement.State.choices), filter=True),
        Column("automatic_status", "Automatic call", description="Where it is overridden."),
        Column("automatic_value", type="number", on_page=False),
        Column("override_reason", on_page=False),
        Column("aliquot", type="uuid", on_page=False),
    ],
    more_columns=_details,
    ordering=["aliquot__code", "analyte"],
    options=_result_options,
    empty="Results appear when an upload has been confirmed.",
)
