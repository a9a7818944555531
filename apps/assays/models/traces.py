from django.db import models

from apps.core.models import StoredFile
from apps.randomization.models import Aliquot
from apps.randomization.models.locked import final_once_locked
from apps.studies.models import AssayVersion


class StoredTrace(models.Model):
    """The processed spectrum or chromatogram of a code whose result is usable."""

    aliquot = models.ForeignKey(Aliquot, models.PROTECT, related_name="traces", db_index=False)
    assay_version = models.ForeignKey(AssayVersion, models.PROTECT, related_name="+")
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("aliquot", "assay_version", name="trace_once")]
        triggers = final_once_locked("aliquot_id")
