from apps.studies.endpoints.routing import Routes

routes = Routes()
