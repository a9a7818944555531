# The key's tables are registered here but not exported: only apps.randomization.key reads them.
from apps.randomization.models import key, key_custody  # noqa: F401
from apps.randomization.models.qualification import Qualification
from apps.randomization.models.rounds import Aliquot, Batch, Inclusion, Round, Shipment, Tube, Wave
from apps.randomization.models.selection import Selection

__all__ = [
    "Aliquot",
    "Batch",
    "Inclusion",
    "Qualification",
    "Round",
    "Selection",
    "Shipment",
    "Tube",
    "Wave",
]
