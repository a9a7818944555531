from apps.assays import actions, tables
from apps.assays.views.calls import CodePage, GridPage
from apps.assays.views.upload import UploadPage
from apps.randomization.urls import ROUND
from apps.studies.endpoints.routing import Routes

UPLOAD = "uploads/<uuid:upload>/"

routes = Routes()
routes.both(f"{ROUND}uploads/", "uploads", tables.UPLOADS, post=actions.UPLOAD_FILES)
routes.page(f"{ROUND}uploads/add/", "add-upload", actions.UPLOAD_FILES)
routes.both(f"{ROUND}instrument/", "instrument", actions.STATE_INSTRUMENT)
routes.both(f"{ROUND}results/", "results", tables.RESULTS)
routes.page(f"{ROUND}calls/", "calls", GridPage.as_view())
routes.both(f"{ROUND}calls/retry/", "retry-calls", actions.RETRY_CALLS)

routes.page(UPLOAD, "upload", UploadPage.as_view())
routes.endpoint(UPLOAD, "upload", get=actions.UPLOAD)
routes.both(f"{UPLOAD}sheet/", "sheet", actions.SHEET, post=actions.CHANGE_SHEET)
routes.endpoint(f"{UPLOAD}confirm/", "confirm-upload", post=actions.CONFIRM)
routes.endpoint(f"{UPLOAD}discard/", "discard-upload", post=actions.DISCARD)

routes.both("runs/<uuid:run>/file/", "run-file", actions.ORIGINAL)
routes.both("runs/<uuid:run>/withdraw/", "withdraw-run", actions.WITHDRAW_RUN)
routes.page("codes/<uuid:aliquot>/", "aliquot", CodePage.as_view())
routes.endpoint("codes/<uuid:aliquot>/", "aliquot", get=actions.CODE)
