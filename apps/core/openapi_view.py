from functools import cache
from typing import Any

from django.http import HttpResponse
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework.request import Request


@cache
def _description() -> dict[str, Any]:
    return SchemaGenerator().get_schema(public=True)


@cache
def _document(media_type: str) -> str | bytes:
    [renderer] = [r for r in SpectacularAPIView().get_renderers() if r.media_type == media_type]
    return renderer.render(_description(), renderer_context={})


class SchemaView(SpectacularAPIView):
    """Describing every route takes seconds, and gives everyone the same, so it is done once."""

    @extend_schema(exclude=True)
    def get(self, request: Request, *args: Any, **kwargs: Any) -> HttpResponse:
        media_type = request.accepted_renderer.media_type
        return HttpResponse(_document(media_type), content_type=media_type)
