# The key's tables are registered here but not exported: only apps.randomization.key reads them.
from apps.randomization.models import key  # noqa: F401
from apps.randomization.models.rounds import Aliquot, Inclusion, Round, Tube, Wave

__all__ = ["Aliquot", "Inclusion", "Round", "Tube", "Wave"]
