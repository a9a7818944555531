from apps.analyses import actions, contrasts, platforms, repeats
from apps.analyses.compounds import actions as compounds
from apps.analyses.diagnostics import actions as diagnostics
from apps.analyses.discordance import actions as discordance
from apps.analyses.frozen import actions as frozen
from apps.analyses.haemolysis import actions as haemolysis
from apps.analyses.updating import actions as updating
from apps.randomization.urls import ROUND
from apps.studies.endpoints.routing import Routes
from biomarker_science.analyses.registry import ON_REQUEST

ANALYSIS = "analyses/<uuid:analysis>/"

routes = Routes()
routes.both(f"{ROUND}agreement/", "agreement", actions.AGREEMENT)
routes.both(f"{ROUND}discordant-pairs/", "discordant-pairs", discordance.PAIRS)
routes.both("aliquots/<uuid:aliquot>/discordant-pairs/", "discordant-pair", discordance.PAIR)
routes.both(f"{ROUND}report/", "report", actions.REPORT, post=actions.REMAKE_REPORT)
routes.page(f"{ROUND}report/make/", "remake-report", actions.REMAKE_REPORT)
routes.both(f"{ROUND}dataset/", "dataset", actions.DATASET)
routes.both(f"{ROUND}analyses/", "analyses", actions.ANALYSIS_LIST)
for name in ON_REQUEST:
    routes.both(f"{ROUND}analyses/{name}/", f"new-{name}", actions.starting(name))
routes.both(ANALYSIS, "analysis", actions.ANALYSIS)
routes.both(f"{ANALYSIS}export/", "export-analysis", actions.EXPORT)
routes.both(f"{ANALYSIS}adopt/", "adopt-findings", actions.ADOPT)
routes.both(f"{ANALYSIS}repeat/", "repeat-analysis", repeats.REPEAT)
routes.both(f"{ANALYSIS}cancel/", "cancel-analysis", actions.CANCEL)
routes.both(f"{ANALYSIS}freeze/", "freeze", frozen.FREEZE)
routes.both("models/", "models", frozen.MODEL_LIST)
routes.both("models/<uuid:frozenmodel>/", "model", frozen.MODEL)
routes.both("models/<uuid:frozenmodel>/export/", "export-model", frozen.FILE)
routes.both(f"{ROUND}model-agreement/", "model-agreement", frozen.AGREEMENT, post=frozen.SCORE)
routes.page(f"{ROUND}model-agreement/score/", "score-round", frozen.SCORE)
routes.both(f"{ROUND}analyses/validation/", "new-validation", frozen.VALIDATE)
routes.both(f"{ROUND}analyses/update/", "new-update", updating.UPDATE)
routes.both("models/<uuid:frozenmodel>/diagnostics/", "model-diagnostics", diagnostics.OF_MODEL)
routes.both(f"{ROUND}model-agreement/matrix/", "model-matrix", diagnostics.MATRICES)
routes.both(f"{ROUND}analyses/heat-maps/", "new-heat-maps", diagnostics.HEAT_MAPS)
routes.both(f"{ROUND}analyses/peak-errors/", "new-peak-errors", diagnostics.PEAK_ERRORS)
routes.both(f"{ANALYSIS}classifier/", "contrast-classifier", contrasts.GO_ON)
routes.both(f"{ANALYSIS}identify/", "identify-compounds", compounds.IDENTIFY)
routes.both(f"{ANALYSIS}compounds/", "compounds-found", compounds.OF_ANALYSIS)
routes.both("compounds/<uuid:identification>/", "compounds", compounds.COMPOUNDS)
routes.both("compounds/<uuid:identification>/export/", "export-compounds", compounds.EXPORT)
routes.both("libraries/", "libraries", compounds.LIBRARY_LIST, post=compounds.UPLOAD_LIBRARY)
routes.page("libraries/upload/", "upload-library", compounds.UPLOAD_LIBRARY)
routes.both("libraries/<uuid:library>/", "library", compounds.LIBRARY)
routes.both(f"{ROUND}analyses/platforms/", "new-platforms", platforms.COMPARE)
SERIES = "assays/<uuid:assay>/dilution-series/"
routes.both(SERIES, "dilution-series", haemolysis.LIST, post=haemolysis.UPLOAD)
routes.page(f"{SERIES}upload/", "upload-series", haemolysis.UPLOAD)
ONE_SERIES = "dilution-series/<uuid:dilutionseries>/"
routes.both(ONE_SERIES, "series", haemolysis.SERIES)
routes.both(f"{ONE_SERIES}export/", "export-series", haemolysis.EXPORT)
routes.both(f"{ONE_SERIES}adopt/", "adopt-series", haemolysis.ADOPT)
