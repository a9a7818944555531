from apps.coordination.export.files import whole_study
from apps.core.inputs.schema import Reply
from apps.studies.endpoints import Detail, Download
from apps.studies.endpoints.declarations import nothing
from apps.studies.endpoints.routing import Routes
from apps.studies.roles import Permission

CHOICE = Detail(
    "Export the study",
    Permission.EXPORT,
    nothing,
    Reply,
    "registers/export.html",
)
FILE = Download(
    "The whole study, as a zip of CSV files or a workbook",
    Permission.EXPORT,
    whole_study,
    ["export"],
)

routes = Routes()
routes.page("export/choose/", "choose-export", CHOICE)
routes.both("export/", "export", FILE)
