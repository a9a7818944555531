from apps.assays.models import recall  # noqa: F401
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
    "ControlValue",
    "Entry",
    "LabSetup",
    "PendingCalls",
    "Result",
    "Run",
    "Upload",
]
