from apps.randomization.batches import tables
from apps.studies.endpoints.routing import Routes

BATCH = "batches/<uuid:batch>/"

routes = Routes()
routes.both("rounds/<uuid:round>/batches/", "batches", tables.BATCHES)
routes.both(BATCH, "batch", tables.BATCH)
routes.both(f"{BATCH}map/", "plate-map", tables.PLATE_MAP)
routes.both(f"{BATCH}sample-list/", "sample-list", tables.SAMPLE_LIST)
