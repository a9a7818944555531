from apps.assays.overrides.views import CallsPage
from apps.assays.recall import actions
from apps.randomization.urls import ROUND
from apps.studies.endpoints.routing import Routes

RECALL = "recalls/<uuid:recall>/"

routes = Routes()
routes.both(f"{ROUND}recalls/", "recalls", actions.RECALLS, post=actions.RECALL)
routes.page(f"{ROUND}recalls/add/", "add-recall", actions.RECALL)
routes.both(RECALL, "recall", actions.DETAIL)
routes.page(f"{RECALL}changes/", "recall-changes", CallsPage.as_view(listing=actions.CHANGED_CALLS))
routes.endpoint(f"{RECALL}changes/", "recall-changes", get=actions.CHANGED_CALLS)
