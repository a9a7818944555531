from django.urls import path

from biomarker_portal import urls
from biomarker_portal.demo import views

urlpatterns = [
    path("demo/", views.choose_role, name="demo"),
    path("demo/files/<str:name>", views.simulated_export, name="demo-file"),
    *urls.urlpatterns,
]
