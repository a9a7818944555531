from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from apps.analyses import urls as analyses
from apps.assays import urls as assays
from apps.coordination import urls as coordination
from apps.core import urls as core
from apps.randomization import urls as randomization
from apps.specimens import urls as specimens
from apps.studies import urls as studies
from apps.studies import views
from apps.studies.api import Studies
from apps.validation import urls as validation
from biomarker_portal.health import healthz

STUDY = "studies/<uuid:study>/"
APPS = [studies, specimens, randomization, assays, analyses, validation, coordination]

api: list[URLPattern | URLResolver] = [
    path("studies/", Studies.as_view(), name="studies"),
    path(STUDY, include([route for app in APPS for route in app.routes.api])),
]
urlpatterns: list[URLPattern | URLResolver] = [
    *core.pages,
    path("", views.studies, name="studies"),
    path("studies/add/", views.NewStudyPage.as_view(), name="add-study"),
    path("invitations/<str:token>/", views.InvitationPage.as_view(), name="accept-invitation"),
    path(STUDY, include([route for app in APPS for route in app.routes.pages])),
    path("api/v1/", include((api, "api"))),
    path("api/schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("api/docs/", SpectacularSwaggerSplitView.as_view(url_name="api-schema"), name="api-docs"),
    path("healthz", healthz, name="healthz"),
]
