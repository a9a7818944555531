from apps.randomization import actions, tables
from apps.studies.endpoints.routing import Routes

ROUND = "rounds/<uuid:round>/"

routes = Routes()
routes.both("rounds/", "rounds", tables.ROUNDS, post=actions.OPEN_ROUND)
routes.page("rounds/add/", "add-round", actions.OPEN_ROUND)
routes.both(f"{ROUND}randomize/", "randomize", actions.RANDOMIZE)
routes.both(f"{ROUND}kits/", "issue-kits", actions.ISSUE_KITS)
routes.both(f"{ROUND}kits/claim/", "claim-kits", actions.CLAIM_KITS)
routes.both(f"{ROUND}labels/", "labels", tables.LABELS)
routes.both(f"{ROUND}manifest/", "manifest", tables.MANIFEST)
routes.both(f"{ROUND}key/", "key", tables.KEY)
