from apps.assays.models.overrides import Decision, Settlement
from apps.assays.models.recall import ChangedCall, Recall
from apps.assays.models.runs import (
    Assignment,
    ControlValue,
    Entry,
    LabSetup,
    PendingCalls,
    Result,
    Run,
    Upload,
)
from apps.assays.models.traces import StoredTrace
from apps.assays.spectra.models import QualityModel, Rating, ReferenceSpot

__all__ = [
    "Assignment",
    "ChangedCall",
    "ControlValue",
    "Decision",
    "Entry",
    "LabSetup",
    "PendingCalls",
    "QualityModel",
    "Rating",
    "Recall",
    "ReferenceSpot",
    "Result",
    "Run",
    "Settlement",
    "StoredTrace",
    "Upload",
]
