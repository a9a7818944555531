from typing import Any

from apps.coordination.models import Query
from apps.coordination.queries import schemas, selectors, services
from apps.core.listing import ID, Column
from apps.studies.endpoints import Action, Button, Detail, Listing
from apps.studies.models import Member
from apps.studies.roles import Permission
from apps.studies.schemas import Nothing


def _asking(title: str, run: Any, schema: Any, intro: str) -> Action:
    return Action(
        title,
        run,
        schema,
        then="query",
        to_result=True,
        intro=intro,
        button="Send",
        reply=schemas.QueryReply,
        context=lambda target, by: {} if target == by.study else {"subject": target},
    )


def _thread(query: Query, by: Member) -> dict[str, Any]:
    return {"query": query, "messages": list(query.messages.select_related("by__user"))}


QUERIES = Listing(
    "Queries",
    Permission.VIEW_QUERIES,
    rows=lambda study, by: selectors.queries(by),
    columns=[
        Column("subject", "About", link="query", search=True),
        Column("kind", labels=dict(Query.Kind.choices)),
        Column("state", labels=dict(Query.State.choices), filter=True),
        Column("asked_by", path="asked_by__user__name"),
        Column("created_at", "Asked", type="date-time"),
        ID,
    ],
    ordering=["-created_at"],
    intro="A query about a run or a suspected swap starts on that run's or that code's page.",
    empty="Questions to you, and from you, are listed here.",
    buttons=[
        Button("Ask a site", "ask-about-record", Permission.ASK_SITE),
        Button("Ask about a specimen", "ask-about-specimen", Permission.HANDLE_TUBES),
    ],
)
QUERY = Detail(
    "Query",
    Permission.VIEW_QUERIES,
    _thread,
    schemas.Thread,
    "coordination/query.html",
    context=lambda query, by: {
        "answers": selectors.to_answer(by).filter(pk=query.pk).exists(),
        "closes": selectors.to_close(by).filter(pk=query.pk).exists(),
    },
)
ASK_ABOUT_RECORD = _asking(
    "Ask a site",
    services.ask_about_record,
    schemas.RecordQuestion,
    "It goes to the participant's site, and to the data managers.",
)
ASK_ABOUT_SPECIMEN = _asking(
    "Ask about a specimen",
    services.ask_about_specimen,
    schemas.SpecimenQuestion,
    "It goes to the site that collected it. Name no code, lab or result.",
)
ASK_ABOUT_RUN = _asking(
    "Ask the lab",
    services.ask_about_run,
    schemas.Question,
    "It goes to the lab that made this run.",
)
REPORT_SWAP = _asking(
    "Report a suspected swap",
    services.report_swap,
    schemas.Suspicion,
    "It goes to the repository, which can check the tubes against their specimens.",
)
REPLY = Action(
    "Reply", services.reply, schemas.Answer, "query", button="Send", reply=schemas.QueryReply
)
CLOSE = Action(
    "Close the query",
    services.close,
    Nothing,
    "query",
    button="Close",
    reply=schemas.QueryReply,
    ready=services.require_asker,
)
