from apps.assays.spectra import actions, views
from apps.randomization.urls import ROUND
from apps.studies.endpoints.routing import Routes

SPECTRA, CODE = f"{ROUND}spectra/", "codes/<uuid:aliquot>/"

routes = Routes()
routes.both(SPECTRA, "spectra", actions.SPECTRA)
routes.both(f"{SPECTRA}quality/", "spectrum-quality", actions.QUALITY)
routes.both(f"{SPECTRA}quality/fit/", "fit-quality-model", actions.FIT)
routes.both(f"{SPECTRA}quality/remove/", "remove-quality-model", actions.REMOVE)
routes.both(f"{SPECTRA}ratings/", "spectrum-ratings", actions.RATINGS)
routes.page(f"{ROUND}references/", "reference-spots", views.ReferencesPage.as_view())
routes.endpoint(f"{ROUND}references/", "reference-spots", get=actions.REFERENCES)
routes.page(f"{CODE}rate/", "rate-spectrum", views.RatePage.as_view())
routes.endpoint(f"{CODE}rate/", "rate-spectrum", post=actions.RATE)
for path, name, detail in [
    (f"{CODE}spectrum/", "spectrum", actions.SPECTRUM),
    (f"{CODE}replicates/", "replicate-spectra", actions.REPLICATES),
]:
    routes.page(path, name, views.SpectraPage.as_view(detail=detail))
    routes.endpoint(path, name, get=detail)
