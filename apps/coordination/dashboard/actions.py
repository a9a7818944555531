from typing import Any

from pydantic import Field

from apps.analyses.selectors import agreement_so_far
from apps.coordination import todo
from apps.coordination.dashboard import accrual, controls, labs
from apps.core.inputs.schema import Reply
from apps.core.listing import ID, Column
from apps.core.totals import remembered
from apps.randomization.models import Round
from apps.randomization.schemas import RoundReply
from apps.randomization.selectors import rounds, sees_bench
from apps.studies import selectors as design
from apps.studies.endpoints import Detail, Listing
from apps.studies.models import Member, Study
from apps.studies.roles import Permission
from apps.studies.tables import PENDING
from biomarker_science.refusal import Refusal


class TaskReply(Reply):
    text: str
    link: str = Field(description="Its page; empty when it is somebody else's turn.")


class RoundTasks(Reply):
    round: RoundReply
    tasks: list[TaskReply]


class ToDo(Reply):
    tasks: list[TaskReply]
    rounds: list[RoundTasks]


class LabPerformance(Reply):
    labs: list[labs.LabFunnel]


class RoundFigures(LabPerformance):
    round: RoundReply
    agreement: str | None = Field(description="The labs' agreement so far, in a sentence.")


class Dashboard(Reply):
    attention: list[TaskReply]
    accrual: accrual.Accrual
    rounds: list[RoundFigures] = Field(description="Those that are not unblinded yet.")


def _to_do(study: Study, by: Member) -> dict[str, Any]:
    newest_first = rounds(by).order_by("-created_at")
    return {
        "tasks": list(todo.for_study(by)),
        "rounds": [{"round": r, "tasks": list(todo.for_round(r, by))} for r in newest_first],
    }


@remembered
def _agreement(round: Round, by: Member) -> str | None:
    if round.method.step:
        # Labs agree or not on a classifier's calls. A trace's score is no call.
        return None
    try:
        report = agreement_so_far(round, by)
    except Refusal as refusal:
        return str(refusal)
    return report.answer if report else None


def _dashboard(study: Study, by: Member) -> dict[str, Any]:
    listed = _to_do(study, by)
    of_rounds = [
        todo.Task(f"{item['round']}: {task.text}", task.button, task.link)
        for item in listed["rounds"]
        for task in item["tasks"]
    ]
    under_way = rounds(by).exclude(state=Round.State.UNBLINDED).order_by("-created_at")
    return {
        "attention": [*listed["tasks"], *of_rounds],
        "accrual": (found := accrual.accrual(by)),
        "figures": accrual.figures(found),
        "rounds": [
            {
                "round": round,
                "labs": labs.funnels(round, by),
                "agreement": _agreement(round, by),
                "sees_bench": sees_bench(round, by),
            }
            for round in under_way
        ],
    }


TO_DO = Detail("What waits for you", Permission.VIEW_STUDY, _to_do, ToDo, "coordination/home.html")
DASHBOARD = Detail(
    "Dashboard", Permission.VIEW_MEMBERS, _dashboard, Dashboard, "coordination/dashboard.html"
)
ACCRUAL = Detail(
    "Accrual",
    Permission.VIEW_PARTICIPANTS,
    lambda study, by: accrual.accrual(by),
    accrual.Accrual,
)
LABS = Detail(
    "Lab performance",
    Permission.VIEW_BENCH,
    lambda round, by: {"labs": labs.funnels(round, by)},
    LabPerformance,
    "coordination/labs.html",
    context=lambda round, by: {"sees_bench": sees_bench(round, by)},
)
CONTROLS = Detail(
    "Control charts",
    Permission.VIEW_BENCH,
    lambda round, by: {"series": controls.series(round, by)},
    controls.ControlCharts,
    "coordination/controls.html",
)
ENROLLED = Listing(
    "Enrolled",
    Permission.VIEW_PARTICIPANTS,
    rows=lambda study, by: accrual.enrolled(by),
    columns=[
        Column("participant", path="code", search=True, link="participant"),
        Column("site", path="site__name", filter=True),
        Column("outcome", blank=PENDING, filter=True),
        Column("day", "Enrolled or first seen", type="date"),
        ID,
    ],
    ordering=["code"],
    options=lambda study, by: {
        "site": design.names(design.sites(by)),
        "outcome": {**design.names(design.groups(by)), PENDING: PENDING},
    },
    intro="Those who count toward accrual, each under their first known outcome.",
    empty="Nobody is enrolled yet.",
)
