from apps.randomization.custody import actions, tables
from apps.randomization.custody.labels import LabelsPage
from apps.studies.endpoints.routing import Routes

ROUND = "rounds/<uuid:round>/"
SHIPMENT = "shipments/<uuid:shipment>/"

routes = Routes()
routes.both(f"{ROUND}tubes/", "tubes", tables.TUBES)
routes.page(f"{ROUND}tubes/labels/", "print-labels", LabelsPage.as_view())
routes.both(f"{ROUND}tubes/aliquot/", "aliquoting", actions.ALIQUOT)
routes.both(f"{ROUND}tubes/lost/", "report-lost", actions.REPORT_LOST)
routes.both(f"{ROUND}stock/", "stock", tables.STOCK)
routes.both("custody/<uuid:custody>/", "custody", tables.CUSTODY)
routes.both(f"{ROUND}shipments/", "shipments", tables.SHIPMENTS, post=actions.SHIP)
routes.page(f"{ROUND}shipments/add/", "ship", actions.SHIP)
routes.both(SHIPMENT, "shipment", tables.SHIPMENT)
routes.both(f"{SHIPMENT}manifest/", "shipment-file", tables.PACKING_LIST)
routes.both(f"{SHIPMENT}receive/", "receive", actions.RECEIVE)
routes.both(f"{ROUND}replacements/", "replacements", tables.REPLACEMENTS)
routes.both(f"{ROUND}replacements/replace/", "replace", actions.REPLACE)
routes.both(f"{ROUND}replacements/decline/", "decline-replacement", actions.DECLINE)
routes.both("to-pull/", "to-pull", tables.TO_PULL)
routes.both("to-pull/done/", "mark-pulled", actions.MARK_PULLED)
