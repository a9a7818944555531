"""How the API authenticates, and the one shape of its errors."""

from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from pydantic import BaseModel
from rest_framework.response import Response
from rest_framework.views import exception_handler

from biomarker_science.refusal import Refusal


class ErrorItem(BaseModel):
    row: int | None
    field: str | None
    value: str | None
    message: str


class Errors(BaseModel):
    """`detail` is for a person; `errors` has each problem with its row and field."""

    detail: str
    errors: list[ErrorItem] = []


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RequestDataTooBig):
        error = Refusal(
            f"A request may hold {settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20} MB, without its "
            "files. Send fewer rows at a time, or import a file."
        )
    if isinstance(error, TooManyFieldsSent):
        most = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
        error = Refusal(
            f"A request may have {most:,} form fields. Send the rows as JSON or a file."
        )
    if isinstance(error, TooManyFilesSent):
        error = Refusal("The upload has too many files (MAX_UPLOAD_FILES).")
    if isinstance(error, Refusal):
        items = [ErrorItem.model_validate(p, from_attributes=True) for p in error.problems]
        return Response(Errors(detail=str(error), errors=items).model_dump(), status=400)
    return exception_handler(error, context)
