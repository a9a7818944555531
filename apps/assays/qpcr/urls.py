from apps.assays.qpcr import actions
from apps.assays.qpcr.plates import PlatePage
from apps.randomization.urls import ROUND
from apps.studies.endpoints.routing import Routes

RUN, ABSORBANCES = "runs/<uuid:run>/", f"{ROUND}absorbances/"

routes = Routes()
routes.both("assays/<uuid:assay>/targets/", "add-targets", actions.ADD_TARGETS)
routes.page(f"{RUN}wells/", "run-wells", PlatePage.as_view())
routes.endpoint(f"{RUN}wells/", "run-wells", get=actions.WELLS)
routes.both(f"{RUN}map/", "run-map", actions.PLATE_MAP)
routes.both(f"{RUN}map/add/", "add-run-map", actions.ADD_PLATE_MAP)
routes.both(ABSORBANCES, "absorbances", actions.ABSORBANCES, post=actions.ENTER_ABSORBANCES)
routes.page(f"{ABSORBANCES}add/", "add-absorbances", actions.ENTER_ABSORBANCES)
routes.both(f"{ABSORBANCES}template/", "absorbances-template", actions.TEMPLATE)
