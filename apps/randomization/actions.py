from apps.core.inputs.forms import Choices, named
from apps.randomization import eligibility, schemas
from apps.randomization.models import Round
from apps.randomization.services import rounds, waves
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
    }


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
    intro="Each waiting visit gets a blind code at each lab, in a random run order. The "
    "repository gets the labelling sheet, and each lab its manifest. You see no code.",
    button="Preview the wave",
    done=lambda wave: f"Wave {wave.number} is randomized, with {wave.visits:,} visits.",
    reply=schemas.WaveReply,
    choices=_wave_choices,
    hide=lambda round, by: [n for n, found in _wave_choices(round, by).items() if len(found) < 2],
    initial=lambda round, by: {} if _wave_choices(round, by)["qc_lab"] else {"qc_percent": 0},
    ready=lambda round, by: rounds.require_unlocked(round),
    preview="randomization/wave_preview.html",
)
