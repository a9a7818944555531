from apps.assays import actions, lab_work, tables
from apps.assays.views.calls import CodePage, GridPage
from apps.assays.views.upload import UploadPage
from apps.randomization.urls import ROUND
from apps.studies.endpoints.routing import Routes

UPLOAD = "uploads/<uuid:upload>/"

routes = Routes()
routes.both(f"{ROUND}uploads/", "uploads", tables.UPLOADS, post=actions.UPLOAD_FILES)
routes.page(f"{ROUND}uploads/add/", "add-upload", actions.UPLOAD_FILES)
routes.both(f"{ROUND}uploads/template/", "results-template", lab_work.RESULTS_TEMPLATE)
routes.both(f"{ROUND}instrument/", "instrument", actions.STATE_INSTRUMENT)
routes.both(f"{ROUND}results/", "results", tables.RESULTS)
routes.page(f"{ROUND}calls/", "calls", GridPage.as_view())
routes.both(f"{ROUND}calls/retry/", "retry-calls", actions.RETRY_CALLS)
routes.both(f"{ROUND}runs/", "runs", lab_work.RUNS)
routes.both(f"{ROUND}repeats/", "repeats", lab_work.REPEATS)
routes.both(f"{ROUND}dna/", "dna", lab_work.YIELDS, post=lab_work.ENTER_YIELDS)
routes.page(f"{ROUND}dna/add/", "add-dna", lab_work.ENTER_YIELDS)
routes.both(f"{ROUND}dna/template/", "dna-template", lab_work.YIELD_TEMPLATE)

routes.page(UPLOAD, "upload", UploadPage.as_view())
routes.endpoint(UPLOAD, "upload", get=actions.UPLOAD)
routes.both(f"{UPLOAD}sheet/", "sheet", actions.SHEET, post=actions.CHANGE_SHEET)
routes.endpoint(f"{UPLOAD}confirm/", "confirm-upload", post=actions.CONFIRM)
routes.endpoint(f"{UPLOAD}discard/", "discard-upload", post=actions.DISCARD)

routes.both("runs/<uuid:run>/file/", "run-file", actions.ORIGINAL)
routes.both("runs/<uuid:run>/withdraw/", "withdraw-run", actions.WITHDRAW_RUN)
routes.page("codes/<uuid:aliquot>/", "aliquot", CodePage.as_view())
routes.endpoint("codes/<uuid:aliquot>/", "aliquot", get=actions.CODE)
routes.both("codes/<uuid:aliquot>/trace/", "trace-file", actions.TRACE)
routes.both("codes/<uuid:aliquot>/ask/", "ask-for-aliquot", lab_work.ASK_FOR_ALIQUOT)
routes.both("codes/<uuid:aliquot>/ask/cancel/", "cancel-aliquot-request", lab_work.CANCEL_REQUEST)
