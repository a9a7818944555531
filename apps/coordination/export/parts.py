"""The tables of a study's export. Their rows are read only as they are written."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse

from apps.analyses import dataset
from apps.analyses.selectors import latest_revision, require_current
from apps.assays import traces
from apps.assays.tables import RESULTS
from apps.core.inputs.forms import Choices
from apps.core.listing import Column
from apps.randomization.models import Round
from apps.randomization.selectors import rounds
from apps.randomization.tables import KEY, ROUNDS
from apps.specimens import selectors as clinic
from apps.specimens.tables import PARTICIPANTS, SPECIMENS, VISITS
from apps.studies import tables as design
from apps.studies.endpoints import Listing
from apps.studies.models import AssayVersion, Member
from apps.studies.registers import Register
from apps.studies.registers.routes import listing
from apps.studies.roles import Permission
from biomarker_science.refusal import Refusal

SET_UP = (design.SITES, design.LABS, design.GROUPS, design.COHORTS, design.FIELDS)
CLINICAL = (PARTICIPANTS, VISITS, SPECIMENS)
ASSAY_VERSIONS = Listing(
    "Assay versions",
    Permission.VIEW_STUDY,
    rows=lambda study, by: AssayVersion.objects.filter(assay__study=study),
    columns=[
        Column("assay", path="assay__name"),
        Column("kind", path="assay__kind"),
        Column("version", path="number", type="integer"),
        Column("settings", "Panel and rules", convert=json.dumps, description="As JSON."),
    ],
    ordering=["assay__name", "number"],
    empty="",
)
TRACES = [
    Column("code", "The blind code"),
    Column("address", "Its processed trace in the API, after the portal's own address"),
    Column("sha256", "The hash of the trace as it is stored, which a lock covers"),
]


@dataclass(frozen=True)
class Part:
    """`choices` are a column's allowed values, where they depend on the study."""

    title: str
    columns: Sequence[Column]
    count: int
    cells: Iterable[Sequence[Any]]
    note: str = ""
    choices: Choices = field(default_factory=dict)


def _listed(
    shown: Listing, target: Any, by: Member, title: str = "", only: QuerySet[Any] | None = None
) -> Part:
    columns, rows = shown.query(target, by, {})
    table = shown.for_file(columns, rows if only is None else only)
    left_out, note = table.left_out, ""
    if only is not None:
        left_out = rows.count() - table.rows.count()
        note = f"Rows left out, of withdrawn participants or void codes: {left_out:,}."
    elif shown.withheld:
        note = shown.withheld.note(left_out)
    return Part(title or shown.title, table.columns, table.rows.count(), table.cells(), note)


def _registered(register: Register, by: Member) -> Part:
    return replace(_listed(listing(register), by.study, by), choices=register.choices(by))


def _dataset_columns(round: Round, clinical: Iterable[Column]) -> dict[str, Column]:
    method = round.method
    markers = {name: f"Marker {name}" for name in method.analytes(round.assay_version.rules)}
    labels = {name: measure.label for name, measure in method.measured.items()}
    columns = [
        *clinical,
        Column("outcome", description="What the reference standard found; empty while pending."),
        Column("outcome_kind", "Whether the outcome counts as case, control or other"),
        Column("lab", "The lab that ran this aliquot"),
        Column("replicate", "The aliquot's number among its visit's at that lab", type="integer"),
    ]
    for name, title in {**markers, **labels, **method.extras}.items():
        columns += [
            Column(name, title, type="number"),
            Column(f"{name}_qualifier", f"< or > where {name} is only a bound"),
            Column(f"{name}_reason", f"Why {name} has no value"),
        ]
    return {column.name: column for column in columns}


def _traces(round: Round, title: str, aliquots: QuerySet[Any]) -> Part:
    """Where each trace is. Together they would be gigabytes of text."""
    kept = traces.current(round).filter(aliquot__in=aliquots).order_by("aliquot__code")
    rows = [
        (code, reverse("api:trace-file", args=[round.study_id, aliquot]), sha256)
        for code, aliquot, sha256 in kept.values_list("aliquot__code", "aliquot", "file")
    ]
    note = f"Where to download each usable code's {round.method.score}, as CSV."
    return Part(title, TRACES, len(rows), rows, note)


def _of_round(round: Round, number: int, by: Member, clinical: list[Column]) -> list[Part]:
    if not round.is_revealed:
        raise Refusal("Its codes and results stay sealed until it is unblinded.")
    require_current(round)
    revision = latest_revision(round)
    data, known = dataset.build(round, "samples", revision), _dataset_columns(round, clinical)
    notes = [f"{round}: outcomes beside results, a row for each code.", *data.notes]
    if revision:
        notes.append(f"Revision {revision.number}, SHA-256 {revision.hash}.")
    notes += [f"Rows left out, {why}: {count:,}." for why, count in data.excluded.items()]
    # A revision may hold a field that the study has since removed.
    columns = [known.get(name) or Column(name) for name in data.table.columns]
    cells = data.table.itertuples(index=False, name=None)

    withdrawn = clinic.participants(by).exclude(withdrawn_on=None).values("code")
    key = KEY.rows(round, by).exclude(participant__in=withdrawn)
    results = RESULTS.rows(round, by).filter(
        aliquot__in=key.values("aliquot"), aliquot__is_retired=False
    )
    results = results.exclude(aliquot__code__in=revision.withdrawn_codes if revision else [])
    found = [
        Part(f"Round {number} dataset", columns, len(data.table), cells, " ".join(notes)),
        _listed(RESULTS, round, by, f"Round {number} results", results),
        _listed(KEY, round, by, f"Round {number} key", key),
    ]
    if round.method.features:
        found.append(_traces(round, f"Round {number} traces", results.values("aliquot")))
    return found


def parts(by: Member) -> Iterator[Part]:
    """A round that cannot be exported gives a part with no columns, whose note says why."""
    yield from (_registered(register, by) for register in SET_UP)
    yield from (_listed(shown, by.study, by) for shown in (ASSAY_VERSIONS, ROUNDS))
    clinical = [_registered(register, by) for register in CLINICAL]
    yield from clinical
    columns = [column for part in clinical for column in part.columns]
    # A round's name may be too long for a sheet, or no file's name, so rounds go by number.
    for number, round in enumerate(rounds(by).order_by("created_at"), 1):
        try:
            yield from _of_round(round, number, by, columns)
        except Refusal as refusal:
            yield Part(f"Round {number}", (), 0, (), f"{round} is left out. {refusal}")
