from apps.randomization.urls import ROUND
from apps.studies.endpoints.routing import Routes
from apps.validation import actions
from apps.validation.plan import actions as plan
from apps.validation.study_report.actions import STUDY_REPORT

routes = Routes()
routes.both(f"{ROUND}study-report/", "study-report", STUDY_REPORT)
routes.both(f"{ROUND}plan/", "plan", plan.PLAN, post=plan.REGISTER)
routes.page(f"{ROUND}plan/register/", "register-plan", plan.REGISTER_MARKER)
routes.page(f"{ROUND}plan/register-model/", "register-model-plan", plan.REGISTER_MODEL)
routes.both(f"{ROUND}plan/discovery/", "declare-discovery", plan.DISCOVERY)
routes.both(f"{ROUND}plan/sample-size/", "sample-size", plan.SAMPLE_SIZE)
routes.both(f"{ROUND}lock/", "lock", actions.LOCK)
routes.both(f"{ROUND}unblinding/request/", "request-unblinding", actions.REQUEST_UNBLINDING)
routes.both(f"{ROUND}unblinding/approve/", "approve-unblinding", actions.APPROVE_UNBLINDING)
routes.both(f"{ROUND}amendments/", "amendments", actions.HISTORY, post=actions.PROPOSE)
routes.page(f"{ROUND}amendments/add/", "propose-amendment", actions.PROPOSE)
routes.both("amendments/<uuid:amendment>/approve/", "approve-amendment", actions.APPROVE)
routes.both("amendments/<uuid:amendment>/reject/", "reject-amendment", actions.REJECT)
