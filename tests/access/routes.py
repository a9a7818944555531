"""Every route in the URLconf, and an object for each kind of URL argument."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from django.urls import URLResolver, get_resolver, reverse

from apps.analyses.compounds.models import Identification, Library
from apps.analyses.haemolysis.models import DilutionSeries
from apps.analyses.models import Analysis, FrozenModel
from apps.assays.models import Recall, Run, StoredTrace, Upload
from apps.coordination.models import Query
from apps.randomization.models import Aliquot, Batch, Round, Selection, Shipment
from apps.specimens.models import Participant, Specimen, Visit
from apps.studies import models as design
from apps.validation.models import Amendment
from tests.access.matrix import BENCH

METHODS = ["get", "post", "put", "patch", "delete"]


@dataclass(frozen=True)
class Argument:
    """`find(world, round)` gives its value or None. `owner` is the role that has it to itself.

    `hidden_from` are roles that use the same routes, but only for objects of another kind.
    """

    find: Callable
    by_round: bool = False
    owner: str = ""
    hidden_from: frozenset[str] = frozenset()


def _first(model, **where):
    return model.objects.filter(**where).values_list("pk", flat=True).first()


def of_study(model, owner="", **where):
    return Argument(lambda world, _: _first(model, study=world.study, **where), owner=owner)


def of_site(model, path, **where):
    return of_study(model, "site", **{path: "zzNorth"}, **where)


def of_round(model, path="round", owner="", **where):
    return Argument(lambda _, round: _first(model, **{path: round}, **where), True, owner)


def of_lab(model, **where):
    return of_round(model, owner="lab", lab__name="Main", **where)


def _mapped(_, round):
    runs = Run.objects.filter(round=round, lab__name="Main")
    return runs.order_by("plate_map", "number").values_list("pk", flat=True).first()


def _looked_at(_, round):
    """A code with most to show: one with a settled call, or else with a trace."""
    codes = {"round": round, "lab__name": "Main", "is_retired": False}
    return (
        _first(Aliquot, **codes, settlements__isnull=False)
        or _first(Aliquot, **codes, pk__in=StoredTrace.objects.values("aliquot"))
        or _first(Aliquot, **codes)
    )


def link(name):
    return Argument(lambda world, _: world.links.get(name))


# A key is an argument's name or, where one name has several meanings, `route.name`.
ARGUMENTS = {
    "study": Argument(lambda world, _: world.study),
    "lab": of_study(design.Lab),
    "group": of_study(design.OutcomeGroup),
    "cohort": of_study(design.Cohort),
    "field": of_study(design.StudyField),
    "assay": Argument(lambda world, _: world.assay),
    "member": of_study(design.Member, roles=["repository"]),
    "invitation": of_study(design.Invitation),
    "site": of_site(design.Site, "name"),
    "participant": of_site(Participant, "site__name"),
    "visit": of_site(Visit, "participant__site__name"),
    "specimen": of_site(Specimen, "visit__participant__site__name"),
    "round": of_round(Round, "pk"),
    "analysis": of_round(Analysis),
    "adopt-findings.analysis": of_round(Analysis, name="cutoffs"),
    "repeat-analysis.analysis": of_round(Analysis, name="bias"),
    "freeze.analysis": of_round(Analysis, name="classifier"),
    "contrast-classifier.analysis": of_round(Analysis, name="contrasts"),
    "identify-compounds.analysis": of_round(Analysis, name="contrasts"),
    "identification": of_round(Identification, "analysis__round"),
    "library": of_study(Library),
    "dilutionseries": Argument(lambda w, _: _first(DilutionSeries, assay__study=w.study)),
    "frozenmodel": of_study(FrozenModel),
    "amendment": of_round(Amendment),
    "upload": of_lab(Upload),
    "run": of_lab(Run),
    "run-map.run": Argument(_mapped, by_round=True, owner="lab"),
    "add-run-map.run": Argument(_mapped, by_round=True, owner="lab"),
    "aliquot": Argument(_looked_at, by_round=True, owner="lab"),
    "custody": of_lab(Aliquot, is_retired=True),
    "batch": of_lab(Batch),
    "shipment": of_lab(Shipment, number=1),
    "recall": of_round(Recall),
    "selection": of_study(Selection),
    "query": replace(
        of_site(Query, "participant__site__name", kind="record"),
        hidden_from=frozenset({*BENCH, "repository"}),
    ),
    "user": link("user"),
    "choose-password.token": link("password"),
    "accept-invitation.token": link("invitation"),
    "first-administrator.token": link("setup"),
    "uidb36": Argument(lambda world, _: "0"),
    "key": Argument(lambda world, _: "expired"),
}


@dataclass(frozen=True)
class Route:
    name: str
    methods: tuple[str, ...]
    arguments: tuple[str, ...]

    @property
    def in_study(self):
        return "study" in self.arguments

    @property
    def plain_name(self):
        return self.name.removeprefix("api:")

    @property
    def kinds(self):
        name = self.plain_name
        return {n: ARGUMENTS.get(f"{name}.{n}") or ARGUMENTS[n] for n in self.arguments}

    @property
    def owners(self):
        return {kind.owner for kind in self.kinds.values()}

    @property
    def hidden_from(self):
        return {role for kind in self.kinds.values() for role in kind.hidden_from}

    def addresses(self, world, **instead):
        """By the state of each round that has such an object; under None if it is of no round."""
        by_round = any(kind.by_round for kind in self.kinds.values())
        found = {}
        for state, round in world.rounds.items() if by_round else [(None, None)]:
            values = {name: kind.find(world, round) for name, kind in self.kinds.items()}
            if None not in values.values():
                found[state] = reverse(self.name, kwargs=values | instead)
        return found


def _walk(patterns, namespace="", outer=()):
    for pattern in patterns:
        arguments = (*outer, *pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            inner = f"{namespace}{pattern.namespace}:" if pattern.namespace else namespace
            yield from _walk(pattern.url_patterns, inner, arguments)
        else:
            view = getattr(pattern.callback, "view_class", None)
            methods = [m for m in METHODS if hasattr(view, m)] if view else ["get", "post"]
            yield Route(f"{namespace}{pattern.name}", tuple(methods), arguments)


ROUTES = list(_walk(get_resolver().url_patterns))
