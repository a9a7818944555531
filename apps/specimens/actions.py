from apps.specimens import schemas, services
from apps.studies.endpoints import Action

WITHDRAW = Action(
    "Record a withdrawal of consent",
    services.withdraw_consent,
    schemas.Withdrawal,
    then="participant",
    intro="The participant stays listed and counted, takes no new visits or specimens, and is "
    "left out of later analyses and exports. The repository hears of it at once.",
    button="Record the withdrawal",
    done="The withdrawal is recorded.",
    reply=schemas.Consent,
    context=lambda participant, by: {"subject": participant},
)
UNDO_WITHDRAWAL = Action(
    "Undo a mistaken withdrawal",
    services.undo_withdrawal,
    schemas.Correction,
    then="participant",
    intro="Only for a withdrawal that was recorded in error. The audit trail keeps both steps.",
    button="Undo the withdrawal",
    done="The withdrawal is undone.",
    reply=schemas.Consent,
    context=lambda participant, by: {"subject": participant},
)
