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

__all__ = [
    "Assignment",
    "ChangedCall",
    "ControlValue",
    "Decision",
    "Entry",
    "LabSetup",
    "PendingCalls",
    "Recall",
    "Result",
    "Run",
    "Settlement",
    "Upload",
]
