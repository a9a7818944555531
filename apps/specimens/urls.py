from apps.specimens import tables
from apps.studies.endpoints.routing import Routes
from apps.studies.registers.routes import add_register

routes = Routes()
for register in (tables.PARTICIPANTS, tables.VISITS, tables.SPECIMENS):
    add_register(routes, register)
