from django.db import models

from apps.randomization.models.rounds import Round
from apps.studies.models import Lab


class Qualification(models.Model):
    """How a lab did on a round of known samples."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="qualifications")
    lab = models.ForeignKey(Lab, models.PROTECT, related_name="+")
    samples = models.PositiveIntegerField()
    concordant = models.PositiveIntegerField()
    passed = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint("round", "lab", name="qualification_once")]

    def __str__(self) -> str:
        outcome = "passed" if self.passed else "did not pass"
        return f"{self.lab} {outcome}, with {self.concordant:,} of {self.samples:,} called rightly."
