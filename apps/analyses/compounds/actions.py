from typing import Any

from apps.analyses import contrasts
from apps.analyses import selectors as analyses
from apps.analyses.compounds import downloads, schemas, selectors, services
from apps.analyses.compounds.models import Identification, Library
from apps.analyses.models import Analysis
from apps.core.inputs.forms import Choices
from apps.core.listing import ID, Column
from apps.core.models import Job
from apps.studies.endpoints import Action, Button, Detail, Download, Listing
from apps.studies.models import Member
from apps.studies.roles import Permission


def _library(library: Library, by: Member) -> dict[str, Any]:
    is_in_use = library == selectors.library_in_use(by)
    return {"library": library, "is_in_use": is_in_use, "first_entries": library.first_entries}


def _compounds(found: Identification, by: Member) -> dict[str, Any]:
    return {
        "identification": found,
        "is_stale": analyses.is_stale(found.analysis),
        "has_newer_library": found.library != selectors.library_in_use(by),
    }


def _row(found: Identification, by: Member) -> dict[str, Any]:
    """The row that asks for the same groups again."""
    groups = [
        [row["settings"]["case"], row["settings"]["control"]]
        for row in contrasts.rows(found.analysis)
    ]
    return {"row": groups.index([found.case, found.control]) + 1 if groups else 1}


def _contrasts(analysis: Analysis, by: Member) -> Choices:
    first: dict[str, str] = {}
    for number, row in enumerate(contrasts.rows(analysis), 1):
        first.setdefault(row["contrast"], str(number))
    return {"row": {number: contrast for contrast, number in first.items()}}


LIBRARY_LIST = Listing(
    "Spectral libraries",
    Permission.VIEW_ANALYSES,
    rows=lambda study, by: selectors.libraries(by),
    columns=[
        Column("number", "Library", type="integer", show="Library {}".format, link="library"),
        Column("name", "File"),
        Column("entries", type="integer"),
        Column("is_in_use", "In use", type="boolean"),
        Column("state", path="job__state", labels=dict(Job.State.choices)),
        Column("by", path="by__user__name"),
        Column("created_at", "Uploaded (UTC)", type="date-time"),
        Column("hash", "SHA-256", path="file", on_page=False),
        ID,
    ],
    ordering=["-number"],
    intro="The peaks of a GC-MS classifier are named by the newest library that could be read.",
    empty="The coordinator, data manager or statistician uploads a library as an MSP file.",
    buttons=[Button("Upload a library", "upload-library", Permission.UPLOAD_LIBRARY)],
)
UPLOAD_LIBRARY = Action(
    "Upload a spectral library",
    services.upload_library,
    schemas.NewLibrary,
    then="library",
    to_result=True,
    intro="Electron ionization spectra in MSP format, from NIST, MoNA, Golm, MS-DIAL or your own "
    "standards. Once it has been read, it replaces the library in use.",
    button="Upload the library",
    reply=schemas.LibraryReply,
)
LIBRARY = Detail(
    "Spectral library",
    Permission.VIEW_ANALYSES,
    _library,
    schemas.LibraryDetail,
    "analyses/compounds/library.html",
)
IDENTIFY = Action(
    "Find the compounds",
    services.identify,
    schemas.Identifying,
    then="compounds",
    to_result=True,
    intro="The mass spectra of the peaks that PLS-DA leans on in a GC-MS round, how each changes "
    "in cases, and their best matches in the study's library.",
    button="Find the compounds",
    reply=schemas.IdentificationReply,
    choices=_contrasts,
    hide=lambda analysis, by: [] if contrasts.rows(analysis) else ["row"],
    ready=services.require_source,
)
OF_ANALYSIS = Listing(
    "Compounds found",
    Permission.VIEW_ANALYSES,
    rows=selectors.of_analysis,
    columns=[
        Column("created_at", "Started (UTC)", type="date-time", link="compounds"),
        Column("library", path="library__name"),
        Column("state", path="job__state", labels=dict(Job.State.choices)),
        ID,
    ],
    ordering=["-created_at"],
    empty="The statistician finds compounds from the analysis's page.",
)
COMPOUNDS = Detail(
    "Compounds",
    Permission.VIEW_ANALYSES,
    _compounds,
    schemas.IdentificationDetail,
    "analyses/compounds/compounds.html",
    context=_row,
)
EXPORT = Download(
    "Compounds' spectra as msp, or their report as html or xlsx; with a table's number, that table",
    Permission.VIEW_ANALYSES,
    downloads.export,
    ["export", "table"],
)
