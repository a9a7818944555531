from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.core.inputs.schema import validate
from apps.core.pages import signed_in
from apps.studies import schemas
from apps.studies.access import memberships
from apps.studies.endpoints.api import ERRORS, is_dry_run, reply
from apps.studies.services import setup


class Studies(APIView):
    @extend_schema(summary="Your studies and roles", responses={200: schemas.Memberships, **ERRORS})
    def get(self, request: Request) -> Response:
        mine = memberships(signed_in(request)).order_by("study__name")
        return reply(schemas.Memberships, {"results": list(mine)})

    @extend_schema(
        summary="Create a study",
        request={"application/json": schemas.StudyInput},
        responses={200: schemas.StudyReply, **ERRORS},
    )
    def post(self, request: Request) -> Response:
        user = signed_in(request)
        setup.require_founder(user)
        is_dry_run(request, offered=False)
        member = setup.create_study(validate(schemas.StudyInput, request.data), by=user)
        return reply(schemas.StudyReply, member.study)
