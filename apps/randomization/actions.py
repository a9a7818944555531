from apps.core.inputs.forms import Choices, named
from apps.core.inputs.schema import Input
from apps.randomization import eligibility, schemas
from apps.randomization.models import Round
from apps.randomization.services import kits, planning, rounds, waves
from apps.studies import selectors as design
from apps.studies.endpoints import Action
from apps.studies.models import Lab, Member
from apps.studies.tables import PENDING


def _wave_choices(round: Round, by: Member) -> Choices:
    return {
        "labs": design.names(design.labs(by).filter(kind=Lab.Kind.TESTING)),
        "qc_lab": design.names(design.labs(by).filter(kind=Lab.Kind.QC)),
        "groups": {**design.names(design.groups(by)), PENDING: PENDING},
        "sites": design.names(design.sites(by)),
        "visits": named(eligibility.waiting_visit_names(round)),
        "selection": design.names(eligibility.selections(round)),
        "covariates": {name: f.label for name, f in planning.covariates(round.study).items()},
    }


def _no_choice(round: Round, by: Member) -> list[str]:
    choices = _wave_choices(round, by)
    return [name for name in choices if len(choices[name]) < (1 if name == "selection" else 2)]


def _usual_wave(round: Round, by: Member) -> dict[str, object]:
    no_qc = {} if design.labs(by).filter(kind=Lab.Kind.QC).exists() else {"qc_percent": 0}
    return {"layout": round.method.layout, **no_qc}


OPEN_ROUND = Action(
    "Open a round",
    rounds.open_round,
    schemas.NewRound,
    then="round",
    to_result=True,
    intro="The round keeps the assay's panel and rules as they are now.",
    button="Open the round",
    reply=schemas.RoundReply,
    choices=lambda study, by: {
        "assay": design.names(design.assays(by)),
        "cohort": design.names(design.cohorts(by)),
    },
)
RANDOMIZE = Action(
    "Randomize a wave",
    waves.randomize,
    schemas.NewWave,
    then="round",
    intro="Each waiting visit gets a blind code at each lab, in a random place of a balanced "
    "batch. The repository gets the labelling sheet, and each lab its manifest and plate maps. "
    "You see no code.",
    button="Preview the wave",
    done=lambda wave: f"Wave {wave.number} is randomized, with {wave.visits:,} visits.",
    reply=schemas.WaveReply,
    choices=_wave_choices,
    hide=_no_choice,
    initial=_usual_wave,
    ready=lambda round, by: rounds.require_unlocked(round),
    template="randomization/wave_form.html",
    preview="randomization/wave_preview.html",
)
ISSUE_KITS = Action(
    "Issue kits",
    kits.issue_kits,
    schemas.NewKits,
    then="round",
    intro="For a test that is done at the site itself. The repository labels each kit's tubes and "
    "adds a specimen barcode for each. The site records only those barcodes, as specimens.",
    button="Issue the kits",
    done=lambda made: f"Kits issued for {made.lab}: {made.kits:,}.",
    reply=schemas.KitsReply,
    choices=lambda round, by: {"lab": design.names(design.labs(by).filter(kind=Lab.Kind.TESTING))},
    ready=lambda round, by: rounds.require_unlocked(round),
)
CLAIM_KITS = Action(
    "Take in the used kits",
    kits.take_in,
    Input,
    then="round",
    intro="Each kit whose barcodes a site has recorded brings its visit into the round. Locking "
    "does this too.",
    button="Check the kits",
    done=lambda claim: f"Kits taken in: {claim.claimed:,}.",
    reply=schemas.ClaimReply,
    ready=lambda round, by: rounds.require_unlocked(round),
    preview="randomization/kits_preview.html",
)
