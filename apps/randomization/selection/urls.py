from apps.randomization.selection import endpoints
from apps.studies.endpoints.routing import Routes

SELECTION = "selections/<uuid:selection>/"

routes = Routes()
routes.both("selections/", "selections", endpoints.SELECTIONS, post=endpoints.DRAW)
routes.page("selections/add/", "add-selection", endpoints.DRAW)
routes.both(SELECTION, "selection", endpoints.SELECTION)
routes.both(f"{SELECTION}visits/", "selected", endpoints.SELECTED)
routes.both("rounds/<uuid:round>/design-check/", "design-check", endpoints.DESIGN_CHECK)
