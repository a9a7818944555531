from apps.assays.models import recall  # noqa: F401
from apps.assays.models.runs import (
    Assignment,
    ControlValue,
    LabSetup,
    PendingCalls,
    Result,
    Run,
    Upload,
)

__all__ = ["Assignment", "ControlValue", "LabSetup", "PendingCalls", "Result", "Run", "Upload"]
