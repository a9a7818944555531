"""The demo's one round of real data: the Wisconsin diagnostic set that scikit-learn bundles."""

from django.core.files.base import ContentFile
from django.db import transaction

from apps.analyses.quick.examining import examine
from apps.analyses.quick.schemas import NewTable
from apps.analyses.quick.services import take_in
from apps.assays.models import Upload
from apps.studies.models import Study
from apps.studies.roles import Role
from biomarker_portal.demo import cast

NAME = "Wisconsin breast cancer (real data)"
SOURCE = (
    "Breast Cancer Wisconsin (Diagnostic), by W. H. Wolberg, W. N. Street and O. L. Mangasarian. "
    "UCI Machine Learning Repository, CC BY 4.0, as bundled with scikit-learn."
)
FILE = "wisconsin_diagnostic.csv"


def table() -> NewTable:
    from sklearn.datasets import load_breast_cancer

    bundled = load_breast_cancer(as_frame=True)
    rows = bundled.data.assign(diagnosis=bundled.target_names[bundled.target])
    return NewTable(
        file=ContentFile(rows.to_csv(index=False).encode(), FILE),
        name=NAME,
        source=SOURCE,
        participant="",
        case=["malignant"],
        # The set's first column, so not one picked for how well it does.
        marker="mean radius",
        direction="higher",
    )


def find() -> Study | None:
    """By its file, since a visitor may rename the study."""
    uploads = Upload.objects.filter(name=FILE, round__study__source=SOURCE).order_by("created_at")
    return uploads[0].round.study if uploads else None


@transaction.atomic
def load() -> None:
    coordinator = cast.user("coordinator")
    if find():
        return
    study = take_in(examine(table()), by=coordinator).study
    founder = cast.member(study, "coordinator")
    for part in cast.CAST:
        if part.role in (Role.STATISTICIAN, Role.DATA_MANAGER, Role.MONITOR):
            cast.join(founder, cast.user(part.key), roles=[part.role.value])
