from django.core.files import File

from apps.analyses.frozen.services import refuse_fixed
from apps.analyses.haemolysis import selectors
from apps.analyses.haemolysis.models import DilutionSeries
from apps.analyses.haemolysis.schemas import FIXED, MOST_MB, OF_THE_ASSAY, NewSeries
from apps.core import audit, files
from apps.core.inputs.schema import validate
from apps.studies.access import hold, service
from apps.studies.models import Assay, Member
from apps.studies.roles import Permission
from apps.studies.schemas import Nothing
from apps.studies.services.setup import revise_assay
from biomarker_science.analyses.registry import ANALYSES
from biomarker_science.analyses.settings.haemolysis import HaemolysisSettings
from biomarker_science.local_executor import LocalExecutor
from biomarker_science.qpcr.names import by_key, key
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report
from biomarker_science.report.measures import listed


def require_qpcr(assay: Assay, by: Member) -> None:
    if assay.kind != selectors.KIND:
        raise Refusal("A dilution series is for a qPCR assay.")


def _content(file: File, field: str) -> tuple[bytes, str]:
    if file.size > MOST_MB * 2**20:
        raise Refusal(f"The limit for a dilution series is {MOST_MB} MB.", field=field)
    return b"".join(file.chunks()), file.name or field


def _in_context(report: Report, assay: Assay) -> Report:
    panel = by_key(assay.latest.rules.targets)
    strangers = [name for name in report.artifacts["affected"] if key(name) not in panel]
    notes = {
        "These data are simulated.": assay.study.simulated,
        f"Affected, but not in the assay's panel under that name: {listed(strangers)}.": strangers,
    }
    said = [note for note, holds in notes.items() if holds]
    return report.model_copy(update={"notes": [*said, *report.notes]})


@service(Permission.UPLOAD)
def upload_series(assay: Assay, data: NewSeries, *, by: Member) -> DilutionSeries:
    """A series is small, so it is analysed at once and a fault comes back on the form."""
    from biomarker_science.analyses.haemolysis import uploaded  # loads SciPy

    require_qpcr(assay, by)
    refuse_fixed(data, FIXED)
    given = data.model_dump(exclude={"file", "tubes"})
    given |= assay.latest.rules.model_dump(include=OF_THE_ASSAY)
    settings = validate(HaemolysisSettings, given)
    file, tubes = _content(data.file, "file"), data.tubes and _content(data.tubes, "tubes")
    table = uploaded.read(file, tubes or None, settings.percent)
    report = ANALYSES["haemolysis"].run(table, settings, LocalExecutor(settings.seed, workers=1))
    hold(assay.study)
    made = DilutionSeries.objects.create(
        assay=assay,
        number=DilutionSeries.objects.filter(assay=assay).count() + 1,
        file=files.store(file[0]),
        tubes=files.store(tubes[0]) if tubes else None,
        settings=settings.model_dump(mode="json"),
        report=_in_context(report, assay).model_dump(mode="json"),
        by=by,
    )
    audit.record("series.uploaded", made, by=by, new={"hash": made.file_id})
    return made


def require_news(series: DilutionSeries, by: Member) -> None:
    if not selectors.proposal(series)[1]:
        raise Refusal(f"This series changes nothing in {series.assay.latest}.")


@service(Permission.SET_UP)
def adopt_series(series: DilutionSeries, data: Nothing, *, by: Member) -> Assay:
    """A new assay version: the newest one, with this series' findings. No round moves to it."""
    assay = series.assay
    hold(assay.study)
    require_news(series, by)
    revise_assay(assay, validate(assay.method.settings, selectors.proposal(series)[0]), by=by)
    audit.record("series.adopted", series, by=by, new={"assay": str(assay.latest)})
    return assay
