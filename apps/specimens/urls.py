from apps.specimens import actions, tables
from apps.studies.endpoints.routing import Routes
from apps.studies.registers.routes import add_register

routes = Routes()
for register in (tables.PARTICIPANTS, tables.VISITS, tables.SPECIMENS):
    add_register(routes, register)

WITHDRAWAL = "participants/<uuid:participant>/withdrawal/"
routes.both(WITHDRAWAL, "withdraw-consent", actions.WITHDRAW)
routes.both(f"{WITHDRAWAL}undo/", "undo-withdrawal", actions.UNDO_WITHDRAWAL)
