"""Declarations as API operations, each with its OpenAPI description."""

from collections.abc import Callable
from typing import Any

from django.http import QueryDict
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.core.api import Errors
from apps.core.inputs.forms import from_multipart
from apps.core.inputs.schema import describe, validate
from apps.core.listing import Column, filter_set, select
from apps.core.pages import signed_in
from apps.studies.access import enter
from apps.studies.endpoints.declarations import Action, Detail, Download, Listing
from biomarker_science.refusal import Refusal

PAGE_ROWS = 500
ERRORS: dict[Any, Any] = {400: Errors, 401: Errors, 403: Errors, 404: Errors}
DRY_RUN = OpenApiParameter("dry_run", bool, description="Check and report, but store nothing.")
Operation = Callable[..., Any]


def reply(schema: type[BaseModel], result: Any, status: int = 200) -> Response:
    body = schema.model_validate(result, from_attributes=True)
    return Response(body.model_dump(mode="json"), status=status)


def is_dry_run(request: Request, *, offered: bool = True) -> bool:
    """Anything unclear is refused: a trial taken for the real thing could not be undone."""
    query = request.query_params
    if unknown := set(query) - ({"dry_run"} if offered else set()):
        raise Refusal("This operation has no such parameter.", field=min(unknown))
    answer = query.get("dry_run", "false").lower()
    if answer not in ("true", "1", "false", "0"):
        raise Refusal("This should be true or false.", field="dry_run")
    return answer in ("true", "1")


def _json_type(column: Column) -> dict[str, Any]:
    if column.type in ("date", "date-time", "uuid"):
        shape: dict[str, Any] = {"type": "string", "format": column.type}
    else:
        shape = {"type": column.type}
    if column.type == "array":
        shape["items"] = {"type": "string"}
    words = {"title": column.heading, "description": column.description}
    return {**shape, **words, "type": [shape["type"], "null"]}


def _list(listing: Listing) -> Operation:
    row = {
        "type": "object",
        "properties": {c.name: _json_type(c) for c in listing.columns if c.name},
    }
    link = {"type": ["string", "null"], "format": "uri"}
    filters = filter_set(listing.columns).base_filters

    @extend_schema(
        summary=listing.title,
        description=listing.intro,
        parameters=[
            *(OpenApiParameter(name, description=f.label) for name, f in filters.items()),
            OpenApiParameter("cursor", description="From `next` or `previous`."),
            OpenApiParameter(
                "page_size", int, description=f"{PAGE_ROWS} unless set; 5000 at most."
            ),
            OpenApiParameter("export", enum=["csv", "xlsx"], description="Every row, as a file."),
        ],
        responses={
            200: {
                "type": "object",
                "properties": {
                    "next": link,
                    "previous": link,
                    "results": {"type": "array", "items": row},
                },
            },
            **ERRORS,
        },
    )
    def operation(self: APIView, request: Request, **arguments: Any) -> Any:
        member, target = enter(signed_in(request), listing.permission, arguments)
        if "export" in request.query_params:
            return listing.export(target, member, request.query_params).response()
        columns, rows = listing.query(target, member, request.query_params)
        columns = [column for column in columns if column.name]
        pages = listing.pages(request.query_params, PAGE_ROWS)
        page: Any = pages.paginate_queryset(select(rows, columns, pages.ordering), request) or ()
        return pages.get_paginated_response([{c.name: c.value(r) for c in columns} for r in page])

    return operation


def _act(action: Action) -> Operation:
    has_files = any(spec.type == "binary" for spec in describe(action.schema))

    @extend_schema(
        summary=action.title,
        description=action.intro,
        parameters=[DRY_RUN] if action.preview else [],
        request={"multipart/form-data" if has_files else "application/json": action.schema},
        responses={200: action.reply, **ERRORS},
    )
    def operation(self: APIView, request: Request, **arguments: Any) -> Response:
        member, target = enter(signed_in(request), action.permission, arguments)
        options = {"dry_run": True} if is_dry_run(request, offered=bool(action.preview)) else {}
        action.ready(target, member)
        schema, given = action.schema_of(target, member), request.data
        if isinstance(given, QueryDict):
            given = from_multipart(schema, given)
        if isinstance(given, dict):
            given = {**action.current(target, member), **given}
        result = action.run(target, validate(schema, given), by=member, **options)
        return reply(action.reply, target if result is None else result)

    return operation


def _read(detail: Detail) -> Operation:
    @extend_schema(summary=detail.title, responses={200: detail.reply, **ERRORS})
    def operation(self: APIView, request: Request, **arguments: Any) -> Response:
        member, target = enter(signed_in(request), detail.permission, arguments)
        return reply(detail.reply, detail.read(target, member))

    return operation


def _download(download: Download) -> Operation:
    @extend_schema(
        summary=download.title,
        parameters=[OpenApiParameter(name) for name in download.options],
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY, **ERRORS},
    )
    def operation(self: APIView, request: Request, **arguments: Any) -> Any:
        member, target = enter(signed_in(request), download.permission, arguments)
        return download.attachment(target, member, request.query_params).response()

    return operation


_OPERATIONS: dict[type, Callable[[Any], Operation]] = {
    Listing: _list,
    Action: _act,
    Detail: _read,
    Download: _download,
}


def endpoint(**methods: Listing | Action | Detail | Download | Operation) -> Any:
    """A view with an operation for each of `get=`, `post=`, `patch=` and `delete=`."""
    operations = {
        method: declared if callable(declared) else _OPERATIONS[type(declared)](declared)
        for method, declared in methods.items()
    }
    return type("Endpoint", (APIView,), operations).as_view()  # type: ignore[attr-defined]
