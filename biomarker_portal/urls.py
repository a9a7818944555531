from importlib import import_module

from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularSwaggerSplitView

from apps.analyses.quick.views import TablePage, Tables
from apps.core import urls as core
from apps.core.openapi_view import SchemaView
from apps.studies import views
from apps.studies.api import Studies
from biomarker_portal.health import healthz

STUDY = "studies/<uuid:study>/"
PACKAGES = [
    *("studies", "specimens", "randomization", "randomization.batches", "randomization.selection"),
    *("randomization.custody", "assays", "assays.recall", "assays.overrides", "assays.injections"),
    *("assays.spectra", "assays.qpcr", "analyses", "validation", "coordination"),
    *("coordination.queries", "coordination.export", "coordination.dashboard"),
]
ROUTES = [import_module(f"apps.{package}.urls").routes for package in PACKAGES]

api: list[URLPattern | URLResolver] = [
    path("studies/", Studies.as_view(), name="studies"),
    path("studies/table/", Tables.as_view(), name="table"),
    path(STUDY, include([route for routes in ROUTES for route in routes.api])),
]
urlpatterns: list[URLPattern | URLResolver] = [
    *core.pages,
    path("", views.studies, name="studies"),
    path("studies/add/", views.NewStudyPage.as_view(), name="add-study"),
    path("studies/table/", TablePage.as_view(), name="table"),
    path("invitations/<str:token>/", views.InvitationPage.as_view(), name="accept-invitation"),
    path(STUDY, include([route for routes in ROUTES for route in routes.pages])),
    path("api/v1/", include((api, "api"))),
    path("api/schema/", SchemaView.as_view(), name="api-schema"),
    path("api/docs/", SpectacularSwaggerSplitView.as_view(url_name="api-schema"), name="api-docs"),
    path("healthz", healthz, name="healthz"),
]
handler500 = "biomarker_portal.errors.server_error"
