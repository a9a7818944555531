from functools import cache
from typing import Any

from django.http import HttpResponse
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request


@cache
def _description() -> dict[str, Any]:
    return SchemaGenerator().get_schema(public=True)


@cache
def _document(renderer: type[BaseRenderer]) -> bytes:
    return renderer().render(_description(), renderer_context={})


class SchemaView(SpectacularAPIView):
    """Describing every route takes seconds, and gives everyone the same, so it is done once."""

    @extend_schema(exclude=True)
    def get(self, request: Request, *args: Any, **kwargs: Any) -> HttpResponse:
        renderer = request.accepted_renderer
        return HttpResponse(_document(type(renderer)), content_type=renderer.media_type)
