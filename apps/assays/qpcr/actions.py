from collections.abc import Mapping
from typing import Any

from apps.assays import lab_work, selectors
from apps.assays.actions import lab_choices, only_lab
from apps.assays.models import Run
from apps.assays.qpcr import plates, schemas, services
from apps.assays.schemas import UploadReply, YieldsReply
from apps.assays.tables import takes_uploads
from apps.core import files
from apps.core.downloads import Attachment
from apps.core.inputs.schema import describe
from apps.core.inputs.sheets import dictionary
from apps.core.listing import Column
from apps.randomization.models import Round
from apps.randomization.tables import lab_options
from apps.studies.endpoints import Action, Button, Detail, Download, Listing
from apps.studies.models import Assay, Member
from apps.studies.roles import Permission
from apps.studies.schemas import AssayReply
from biomarker_science.formats.export import write_xlsx
from biomarker_science.qpcr.indexes import STATUSES
from biomarker_science.qpcr.kind import QPCR
from biomarker_science.qpcr.settings import EXTRAS
from biomarker_science.refusal import Refusal


def _to_type(round: Round, by: Member) -> dict[str, Any]:
    codes = lab_work.own_codes(round, by).filter(entries=None).values_list("code", flat=True)
    rows = [{"code": code} for code in codes[: lab_work.TYPED_ROWS]]
    return {"rows": rows if only_lab(round, by) else []}


def _template(round: Round, by: Member, query: Mapping[str, Any]) -> Attachment:
    services.require_bench(round, by)
    specs = describe(schemas.AbsorbanceRow)
    rows = [[code.code, *[None] * len(specs[1:])] for code in lab_work.own_codes(round, by)]
    sheets: dict[str, Any] = {
        "Absorbances": ([spec.name for spec in specs], rows),
        "Guide": dictionary(specs),
    }
    return Attachment("absorbances.xlsx", write_xlsx(sheets, text_columns=["code"]))


def _plate_map(run: Run, by: Member, query: Mapping[str, Any]) -> Attachment:
    if not run.plate_map:
        raise Refusal("This run has no plate map.")
    return Attachment(run.plate_map_name.rpartition("/")[2], files.stream(run.plate_map))


def _takes_absorbances(round: Round, by: Member) -> bool:
    return round.method.name == QPCR.name and takes_uploads(round, by)


def _panel_now(assay: Assay) -> str:
    rules = assay.latest.rules
    return (
        f"{assay.latest} has {len(rules.targets):,} targets and {len(rules.spike_ins)} spike-ins."
    )


ADD_TARGETS = Action(
    "Take targets from an export",
    services.add_targets,
    schemas.PanelExports,
    then="assay",
    intro="Those that the panel lacks are added to it, as a new version. Usual spike-ins, such as "
    "cel-miR-39 and UniSp6, go among the spike-ins.",
    button="Add the targets",
    done=_panel_now,
    reply=AssayReply,
    ready=lambda assay, by: services.require_qpcr(assay.kind),
)
ADD_PLATE_MAP = Action(
    "Add a plate map",
    services.add_plate_map,
    schemas.NewPlateMap,
    then="upload",
    to_result=True,
    intro="The export is read again with it.",
    button="Add the map",
    reply=UploadReply,
    ready=services.require_open_to_map,
    context=lambda run, by: {"subject": run},
)
PLATE_MAP = Download("The run's plate map, as it was uploaded", Permission.VIEW_BENCH, _plate_map)
WELLS = Detail("A qPCR run's wells", Permission.VIEW_BENCH, plates.every_well, schemas.PlatesReply)
ABSORBANCES = Listing(
    "Haemolysis",
    Permission.VIEW_BENCH,
    rows=lambda round, by: selectors.results(round, by).filter(
        analyte__in=[name for name in EXTRAS if name in round.method.extras]
    ),
    intro="Each code's absorbances and indexes. A haemolysed sample is flagged, and keeps its Cq "
    "values. The limits are the assay's.",
    columns=[
        lab_work.CODE,
        lab_work.LAB,
        Column("measure", path="analyte", labels=EXTRAS, filter=True),
        Column("qualifier", description="< or > where the value is only a bound."),
        Column("value", type="number", show="{:.4g}".format),
        Column("status", labels=STATUSES, filter=True),
        lab_work.ALIQUOT,
    ],
    ordering=["aliquot__code", "analyte"],
    options=lab_options,
    empty="The lab types or imports absorbances. The miRNA difference comes with the Cq values.",
    buttons=[Button("Enter absorbances", "add-absorbances", Permission.UPLOAD, _takes_absorbances)],
)
ENTER_ABSORBANCES = Action(
    "Enter absorbances",
    services.enter_absorbances,
    schemas.Absorbances,
    then="absorbances",
    intro="Type them or import a table, and leave empty what you did not measure. To correct a "
    "value, give its code again. If any row is wrong, nothing is saved.",
    done=lambda reply: f"Absorbances saved: {reply.saved:,}. Reload if one is not listed yet.",
    reply=YieldsReply,
    choices=lab_choices,
    hide=only_lab,
    ready=services.require_bench,
    initial=_to_type,
    context=lambda round, by: {"wide": True},
    template="assays/qpcr/absorbances.html",
)
TEMPLATE = Download("A table of your codes, for their absorbances", Permission.UPLOAD, _template)
