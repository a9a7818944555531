from apps.studies.endpoints import Download
from apps.studies.roles import Permission
from apps.validation.study_report import document

STUDY_REPORT = Download(
    "The study report, as one HTML file that needs no network",
    Permission.VIEW_ANALYSES,
    document.download,
)
