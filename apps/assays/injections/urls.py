from apps.assays.injections.views import INJECTIONS, InjectionsPage
from apps.randomization.urls import ROUND
from apps.studies.endpoints.routing import Routes

routes = Routes()
routes.page(f"{ROUND}injections/", "injections", InjectionsPage.as_view())
routes.endpoint(f"{ROUND}injections/", "injections", get=INJECTIONS)
