from apps.coordination import actions
from apps.randomization.urls import ROUND
from apps.studies.endpoints.routing import Routes

routes = Routes()
routes.both(ROUND, "round", actions.ROUND)
routes.both("audit/", "audit", actions.AUDIT)
