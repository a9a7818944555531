from apps.coordination.dashboard import actions
from apps.coordination.dashboard.views import ControlsPage, HomePage
from apps.randomization.urls import ROUND
from apps.studies.endpoints.routing import Routes

routes = Routes()
routes.page("", "study", HomePage.as_view())
routes.endpoint("to-do/", "to-do", get=actions.TO_DO)
routes.endpoint("dashboard/", "dashboard", get=actions.DASHBOARD)
routes.endpoint("accrual/", "accrual", get=actions.ACCRUAL)
routes.both("accrual/participants/", "enrolled", actions.ENROLLED)
routes.both(f"{ROUND}performance/", "performance", actions.LABS)
routes.page(f"{ROUND}controls/", "control-charts", ControlsPage.as_view())
routes.endpoint(f"{ROUND}controls/", "control-charts", get=actions.CONTROLS)
