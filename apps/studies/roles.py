"""Who may do what. While a round is blinded, only the key's side stands between the other two."""

from enum import Enum, auto

from django.db import models


class Side(models.TextChoices):
    CLINIC = "clinic"
    KEY = "key"
    BENCH = "bench"


class Role(models.TextChoices):
    SITE = "site"
    COORDINATOR = "coordinator"
    DATA_MANAGER = "data_manager", "Data manager"
    STATISTICIAN = "statistician"
    MONITOR = "monitor"
    REPOSITORY = "repository"
    LAB = "lab"
    QC_REVIEWER = "qc_reviewer", "QC reviewer"


CENTER = frozenset({Role.COORDINATOR, Role.DATA_MANAGER, Role.STATISTICIAN, Role.MONITOR})
CENTER_STAFF = CENTER - {Role.MONITOR}
CLINIC = CENTER | {Role.SITE}
BENCH = frozenset({Role.LAB, Role.QC_REVIEWER})
ROLES_OF = {Side.CLINIC: CLINIC, Side.KEY: frozenset({Role.REPOSITORY}), Side.BENCH: BENCH}
SIDE_OF = {role.value: side for side, roles in ROLES_OF.items() for role in roles}


class Permission(Enum):
    """What a role may ever do. Selectors narrow it further, by site, lab and a round's state."""

    VIEW_STUDY = auto()
    VIEW_DESIGN = auto()
    SET_UP = auto()
    VIEW_MEMBERS = auto()
    VIEW_AUDIT = auto()
    VIEW_PARTICIPANTS = auto()
    RECORD = auto()
    VIEW_ROUNDS = auto()
    RANDOMIZE = auto()
    VIEW_LABELS = auto()
    VIEW_KEY = auto()
    VIEW_BENCH = auto()
    VIEW_TOTALS = auto()
    UPLOAD = auto()
    WITHDRAW_RUN = auto()
    RETRY_CALLS = auto()
    REGISTER_PLAN = auto()
    LOCK = auto()
    REQUEST_UNBLINDING = auto()
    APPROVE_UNBLINDING = auto()
    AMEND = auto()
    VIEW_ANALYSES = auto()
    ANALYSE = auto()
    UPLOAD_LIBRARY = auto()
    HANDLE_TUBES = auto()
    VIEW_SHIPMENTS = auto()
    RECEIVE = auto()
    SELECT = auto()
    VIEW_SELECTIONS = auto()
    REVIEW_CALLS = auto()
    RECALL = auto()
    EXPORT = auto()
    VIEW_QUERIES = auto()
    ASK_SITE = auto()
    ASK_LAB = auto()
    REPORT_SWAP = auto()
    ANSWER_QUERY = auto()


GRANTED_TO: dict[Permission, frozenset[Role] | set[Role]] = {
    Permission.VIEW_STUDY: set(Role),
    Permission.VIEW_DESIGN: CLINIC,
    Permission.SET_UP: {Role.COORDINATOR},
    Permission.VIEW_MEMBERS: CENTER,
    Permission.VIEW_AUDIT: {Role.MONITOR},
    Permission.VIEW_PARTICIPANTS: CLINIC,
    Permission.RECORD: {Role.SITE, Role.DATA_MANAGER},
    Permission.VIEW_ROUNDS: set(Role) - {Role.SITE},
    Permission.RANDOMIZE: {Role.COORDINATOR},
    Permission.VIEW_LABELS: CENTER | {Role.REPOSITORY},
    Permission.VIEW_KEY: CENTER,
    Permission.VIEW_BENCH: CENTER | BENCH,
    Permission.VIEW_TOTALS: CENTER | {Role.QC_REVIEWER},
    Permission.UPLOAD: CENTER_STAFF | {Role.LAB},
    Permission.WITHDRAW_RUN: CENTER_STAFF | BENCH,
    Permission.RETRY_CALLS: CENTER_STAFF | BENCH,
    Permission.REGISTER_PLAN: {Role.STATISTICIAN},
    Permission.LOCK: {Role.COORDINATOR},
    Permission.REQUEST_UNBLINDING: {Role.STATISTICIAN},
    Permission.APPROVE_UNBLINDING: {Role.COORDINATOR},
    Permission.AMEND: CENTER_STAFF,
    Permission.VIEW_ANALYSES: CENTER,
    Permission.ANALYSE: {Role.STATISTICIAN},
    Permission.UPLOAD_LIBRARY: CENTER_STAFF,
    Permission.HANDLE_TUBES: {Role.REPOSITORY},
    Permission.VIEW_SHIPMENTS: CENTER | BENCH | {Role.REPOSITORY},
    Permission.RECEIVE: CENTER_STAFF | {Role.LAB},
    Permission.SELECT: {Role.COORDINATOR, Role.STATISTICIAN},
    Permission.VIEW_SELECTIONS: CENTER,
    Permission.REVIEW_CALLS: CENTER_STAFF | BENCH,
    Permission.RECALL: {Role.COORDINATOR},
    Permission.EXPORT: CENTER_STAFF,
    Permission.VIEW_QUERIES: set(Role),
    Permission.ASK_SITE: {Role.COORDINATOR, Role.DATA_MANAGER},
    Permission.ASK_LAB: {Role.QC_REVIEWER},
    Permission.REPORT_SWAP: BENCH,
    Permission.ANSWER_QUERY: set(Role) - {Role.MONITOR, Role.STATISTICIAN},
}
