from apps.assays.overrides import actions, views
from apps.randomization.urls import ROUND
from apps.studies.endpoints.routing import Routes

QUEUE, DECISIONS, SETTLE = f"{ROUND}review/", f"{ROUND}decisions/", "codes/<uuid:aliquot>/settle/"

routes = Routes()
routes.page(QUEUE, "review-queue", views.CallsPage.as_view(listing=actions.QUEUE, to_review=True))
routes.endpoint(QUEUE, "review-queue", get=actions.QUEUE)
routes.page(f"{QUEUE}next/", "next-review", views.NextPage.as_view())
routes.page(DECISIONS, "decisions", views.CallsPage.as_view(listing=actions.DECISIONS))
routes.endpoint(DECISIONS, "decisions", get=actions.DECISIONS)
routes.page(SETTLE, "settle-call", views.SettlePage.as_view())
routes.endpoint(SETTLE, "settle-call", post=actions.SETTLE)
