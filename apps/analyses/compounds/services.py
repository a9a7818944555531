from pathlib import PurePath
from uuid import uuid4

from django.db.models import Max

from apps.analyses import contrasts
from apps.analyses import selectors as analyses
from apps.analyses.compounds import selectors
from apps.analyses.compounds.models import Identification, Library
from apps.analyses.compounds.schemas import Identifying, NewLibrary
from apps.analyses.models import Analysis
from apps.core import audit, files, jobs
from apps.core.models import Job
from apps.studies.access import hold, service
from apps.studies.models import Member, Study
from apps.studies.roles import Permission
from biomarker_science.formats import msp
from biomarker_science.refusal import Refusal


@service(Permission.UPLOAD_LIBRARY)
def upload_library(study: Study, data: NewLibrary, *, by: Member) -> Library:
    """It replaces the one in use once a worker has read it. Earlier matches keep theirs."""
    msp.require_size(data.file.size)
    file = files.store(data.file.chunks())
    hold(study)
    last = Library.objects.filter(study=study).aggregate(last=Max("number"))["last"]
    pk = uuid4()
    library = Library.objects.create(
        id=pk,
        study=study,
        number=(last or 0) + 1,
        name=PurePath(data.file.name or "library.msp").name,
        file=file,
        by=by,
        job=jobs.enqueue("analyses.read_library", queue="analyses", library=pk),
    )
    audit.record("library.uploaded", library, by=by, new={"hash": file.sha256})
    return library


def require_source(analysis: Analysis, by: Member) -> None:
    if analysis.name not in selectors.SOURCES or not analysis.report:
        raise Refusal("Compounds are found from a finished classifier or table of contrasts.")
    analyses.require_fresh(analysis)


@service(Permission.ANALYSE)
def identify(analysis: Analysis, data: Identifying, *, by: Member) -> Identification:
    """Asking twice for the same groups and library gives the first answer."""
    hold(by.study)
    require_source(analysis, by)
    if not selectors.has_spectra(analysis.round):
        raise Refusal("Only GC-MS runs have mass spectra to name compounds by.")
    if analysis.name == contrasts.NAME:
        settings = contrasts.row_of(analysis, data.row)["settings"]
    elif data.row == 1:
        settings = analysis.settings
    else:
        raise Refusal("A classifier has no rows. Leave this out.", field="row")
    asked = {side: settings[side] for side in ("case", "control")}
    asked |= {"analysis": analysis, "library": selectors.library_in_use(by)}
    usable = [*Job.PENDING, Job.State.DONE]
    if same := Identification.objects.filter(**asked, job__state__in=usable).first():
        return same
    pk = uuid4()
    job = jobs.enqueue("analyses.identify", queue="analyses", identification=pk)
    made = Identification.objects.create(id=pk, by=by, job=job, **asked)
    audit.record("compounds.started", made, by=by, new={"contrast": made.contrast})
    return made
