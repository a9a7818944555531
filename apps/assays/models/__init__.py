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
    "StoredTrace",
    "Upload",
]
