from apps.studies import actions, tables
from apps.studies.endpoints.routing import Routes
from apps.studies.registers.routes import add_register

routes = Routes()
routes.endpoint("", "study", get=actions.STUDY, patch=actions.CHANGE_STUDY)
routes.page("settings/", "study-settings", actions.CHANGE_STUDY)
for register in (tables.SITES, tables.LABS, tables.GROUPS, tables.COHORTS, tables.FIELDS):
    add_register(routes, register)

routes.both("assays/", "assays", tables.ASSAYS, post=actions.ADD_ASSAY)
routes.page("assays/add/", "add-assay", actions.ADD_ASSAY)
routes.both("assays/<uuid:assay>/", "assay", actions.ASSAY, patch=actions.REVISE_ASSAY)
routes.page("assays/<uuid:assay>/change/", "revise-assay", actions.REVISE_ASSAY)
routes.both("assays/<uuid:assay>/panel/", "panel", actions.PANEL)

routes.both("members/", "members", tables.MEMBERS)
routes.page("members/<uuid:member>/", "member", actions.CHANGE_ROLES)
routes.endpoint("members/<uuid:member>/", "member", patch=actions.CHANGE_ROLES)
routes.both("invitations/", "invitations", tables.INVITATIONS, post=actions.INVITE)
routes.page("invitations/add/", "invite", actions.INVITE)
routes.both("invitations/<uuid:invitation>/revoke/", "revoke-invitation", actions.REVOKE_INVITATION)
