from apps.coordination.queries import actions
from apps.studies.endpoints.routing import Routes

QUERY = "queries/<uuid:query>/"

routes = Routes()
routes.both("queries/", "queries", actions.QUERIES)
routes.both("queries/record/", "ask-about-record", actions.ASK_ABOUT_RECORD)
routes.both("queries/specimen/", "ask-about-specimen", actions.ASK_ABOUT_SPECIMEN)
routes.both("runs/<uuid:run>/query/", "ask-about-run", actions.ASK_ABOUT_RUN)
routes.both("codes/<uuid:aliquot>/swap/", "report-swap", actions.REPORT_SWAP)
routes.both(QUERY, "query", actions.QUERY)
routes.both(f"{QUERY}reply/", "reply-to-query", actions.REPLY)
routes.both(f"{QUERY}close/", "close-query", actions.CLOSE)
