from django.core.exceptions import PermissionDenied

from apps.assays.services import calls
from apps.assays.services.uploads import own_labs, works_on
from apps.assays.spectra import screening, selectors
from apps.assays.spectra.models import QualityModel, Rating
from apps.assays.spectra.schemas import Fitting, Rated, Removing
from apps.core import audit
from apps.randomization.models import Aliquot, Round
from apps.randomization.services.rounds import changing, require_unlocked
from apps.studies import selectors as design
from apps.studies.access import service
from apps.studies.models import Lab, Member
from apps.studies.roles import Permission
from biomarker_science.refusal import Refusal
from biomarker_science.seldi.stored import is_peak_list, processed


def require_rater(round: Round, by: Member) -> None:
    if not works_on(round, by):
        raise PermissionDenied("In a blinded round only the labs and the QC reviewer rate spectra.")
    require_unlocked(round)


def _require_spectra(round: Round, by: Member) -> None:
    require_rater(round, by)
    if not screening.applies(round):
        raise Refusal("This round's assay gives no SELDI-TOF spectra.")


@service(Permission.REVIEW_CALLS)
def rate(aliquot: Aliquot, data: Rated, *, by: Member) -> Rating:
    """Say whether a code's spectrum is degraded. No call changes until the model is fitted."""
    round = aliquot.round
    with changing(round):
        _require_spectra(round, by)
        if not (use := selectors.in_use([aliquot.pk]).get(str(aliquot.pk))):
            raise Refusal("This code has no spectrum yet. Upload it first.")
        if data.seen not in ("", selectors.reading_id(use)):
            raise Refusal("A rerun has replaced the spectrum that you saw. Look at it again.")
        if is_peak_list(points := selectors.points_of(use)):
            raise Refusal("This is a list of peaks. Only a whole spectrum can be rated.")
        spectrum = {"run_id": use.run, "position": use.position}
        old = Rating.objects.filter(**spectrum).order_by("created_at").last()
        rating = Rating.objects.create(
            aliquot=aliquot,
            **spectrum,
            degraded=data.degraded,
            measures=list(processed(points, round.method.rules).quality),
            processing=screening.processing(round),
            by=by,
        )
        audit.record(
            "spectrum.rated",
            rating,
            by=by,
            old={"degraded": old.degraded} if old else None,
            new={"degraded": data.degraded},
            sealed_by=round.pk,
        )
    return rating


def _own_lab(round: Round, data: Fitting, by: Member) -> Lab:
    _require_spectra(round, by)
    return design.by_name(own_labs(round, by), data.lab or (by.lab.name if by.lab else ""), "lab")


def _call_again(round: Round, lab: Lab) -> None:
    calls.request(round, lab, round.aliquots.filter(lab=lab).values_list("pk", flat=True))


@service(Permission.REVIEW_CALLS)
def fit_model(round: Round, data: Fitting, *, by: Member) -> QualityModel:
    """Fit a lab's model to the ratings of its own spectra, and call its codes again."""
    with changing(round):
        lab = _own_lab(round, data, by)
        model = screening.keep(round, lab, screening.fit(round, lab), by)
        _call_again(round, lab)
    return model


@service(Permission.REVIEW_CALLS)
def remove_model(round: Round, data: Removing, *, by: Member) -> QualityModel:
    """Go back to flagging a lab's outliers. Its ratings stay, and its codes are called again."""
    with changing(round):
        lab = _own_lab(round, data, by)
        if not (old := screening.latest_model(round, lab)) or old.is_removal:
            raise Refusal(f"{lab.name} has no quality model to remove.")
        model = screening.keep(round, lab, None, by, data.reason)
        _call_again(round, lab)
    return model
