"""A study of any size, filled by SQL, and the list pages whose speed must not depend on it."""

from base64 import b64encode
from urllib.parse import urlencode

from django.db import connection

from apps.assays.models import Result
from apps.core.models import AuditEntry
from apps.randomization.models import Aliquot, Inclusion, Round, Tube, Wave
from apps.randomization.models.key import KeyEntry
from apps.specimens.models import Participant, Specimen, Visit
from tests.world import CASE, World

SITES = ["zzEast", "zzMiddle", "zzNorth", "zzSouth"]
OF_STUDY = ("participants", "visits", "specimens", "audit", "study")


def _fill(model, source, values, /, **columns):
    """INSERT ... SELECT, with the model's default for each column that is not given."""
    for field in model._meta.concrete_fields:
        if field.attname not in columns and not field.db_returning and not field.null:
            values = {**values, field.name: field.get_db_prep_save(field.get_default(), connection)}
            columns[field.attname] = (
                "gen_random_uuid()" if field.primary_key else f"%({field.name})s"
            )
    names = ", ".join(map(connection.ops.quote_name, columns))
    table = model._meta.db_table
    with connection.cursor() as cursor:
        select = f"SELECT {', '.join(columns.values())} FROM {source}"
        cursor.execute(f"INSERT INTO {table} ({names}) {select}", values)
        cursor.execute(f"ANALYZE {table}")


def _clinic(known):
    """IDs begin with their site, so the last site's rows all stand at the end of each list."""
    record = {"study_id": "%(study)s", "updated_at": "clock_timestamp()"}
    _fill(
        Participant,
        "generate_series(0, %(people)s - 1) n JOIN studies_site s ON s.study_id = %(study)s "
        "AND s.name = (%(sites)s::text[])[1 + n * 4 / %(people)s]",
        known,
        code="s.name || '-' || lpad(n::text, 6, '0')",
        site_id="s.id",
        cohort_id="%(cohort)s",
        sex="(ARRAY['female', 'male'])[1 + mod(n, 2)]",
        age="40 + mod(n, 45)",
        # One in a hundred, and enough at the last site to fill a page at either size.
        withdrawn_on="CASE WHEN mod(n, 100) = 7 OR %(people)s - n <= 26 THEN current_date END",
        extra="jsonb_build_object('smoker', mod(n, 3) = 0)",
        **record,
    )
    _fill(
        Visit,
        "specimens_participant p CROSS JOIN unnest(ARRAY['baseline', 'month6']) v "
        "JOIN studies_outcomegroup g ON g.study_id = p.study_id "
        "AND (g.kind = 'case') = (p.age > 70) WHERE p.study_id = %(study)s",
        known,
        participant_id="p.id",
        name="v",
        outcome_id="CASE WHEN p.age < 75 OR v = 'baseline' THEN g.id END",
        cytology="CASE WHEN p.age > 77 THEN 'positive' ELSE 'negative' END",
        **record,
    )
    _fill(
        Specimen,
        "specimens_visit v JOIN specimens_participant p ON p.id = v.participant_id "
        "CROSS JOIN unnest(ARRAY['blood', 'urine']) t WHERE v.study_id = %(study)s",
        known,
        visit_id="v.id",
        barcode="p.code || '-' || left(v.name, 1) || left(t, 1)",
        type="t",
        in_round="true",
        **record,
    )
    for noun, label in [("participant", "code"), ("visit", "name"), ("specimen", "barcode")]:
        _fill(
            AuditEntry,
            f"specimens_{noun} r WHERE study_id = %(study)s",
            known,
            actor_id="%(user)s",
            study_id="study_id",
            action=f"'{noun}.added'",
            subject_id="id",
            subject=label,
            new=f"jsonb_build_object('{noun}', {label})",
        )


def _bench(known):
    """Every visit is in the round, a tenth of them at the QC lab too, and all have results.

    One sample in 25 has failed, and one in 8 has a call that waits for review.
    """
    wave = {"round_id": "%(round)s", "wave_id": "%(wave)s"}
    _fill(
        Inclusion,
        "specimens_specimen WHERE study_id = %(study)s AND type = 'urine'",
        known,
        visit_id="visit_id",
        specimen_id="id",
        **wave,
    )
    shares = (
        "(SELECT i.id AS inclusion, i.visit_id, l.id AS lab, md5(i.id::text || l.id)::uuid AS id, "
        "row_number() OVER (ORDER BY md5(i.id::text || l.id)) AS n "
        "FROM (SELECT *, row_number() OVER (ORDER BY id) FROM randomization_inclusion "
        "WHERE round_id = %(round)s) i JOIN studies_lab l ON l.study_id = %(study)s "
        "AND (l.kind = 'testing' OR mod(i.row_number, 10) = 0)) a"
    )
    _fill(
        Aliquot,
        shares,
        known,
        id="id",
        lab_id="lab",
        code="%(prefix)s || '-' || upper(lpad(to_hex(n), 6, '0'))",
        position="row_number() OVER (PARTITION BY lab ORDER BY inclusion)",
        **wave,
    )
    _fill(
        Tube,
        "randomization_aliquot a CROSS JOIN unnest(ARRAY['blood', 'urine']) t "
        "WHERE round_id = %(round)s",
        known,
        id="md5(a.id || t)::uuid",
        aliquot_id="a.id",
        suffix="upper(left(t, 1))",
        label="code || '-' || upper(left(t, 1))",
        type="t",
    )
    _fill(
        KeyEntry,
        f"{shares} JOIN specimens_specimen s USING (visit_id)",
        known,
        tube_id="md5(a.id || s.type)::uuid",
        specimen_id="s.id",
        inclusion_id="inclusion",
        replicate="1",
    )
    _fill(
        Result,
        "randomization_aliquot a CROSS JOIN unnest(%(analytes)s::text[]) WITH ORDINALITY m "
        "WHERE round_id = %(round)s ORDER BY a.id, m",
        known,
        aliquot_id="a.id",
        assay_version_id="%(version)s",
        analyte="m",
        value="1",
        status="CASE WHEN ordinality = 1 AND mod(position, 25) = 1 THEN 'failed' ELSE "
        "(%(statuses)s::text[])[1 + (mod(position + ordinality, 10) = 0)::int] END",
        positive="CASE WHEN ordinality > 1 OR mod(position, 25) <> 1 "
        "THEN mod(position + ordinality, 10) <> 0 END",
        flags="CASE WHEN ordinality = 2 AND mod(position, 8) = 0 THEN 'Borderline' ELSE '' END",
        numbers="%(details)s::float8[]",
    )


def build(specimens, prefix="AA"):
    """Two specimens a visit, two visits a participant, four sites and one blinded round."""
    world = World(prefix.lower()).open_round()
    world.coordinator.post("sites", body=[{"name": name} for name in SITES])
    smoker = {"name": "smoker", "table": "participant", "type": "yes_no"}
    world.coordinator.post("fields", body=smoker)
    round = Round.objects.get(pk=world.round)
    method = round.method
    world.known = known = {
        "study": round.study_id,
        "people": specimens // 4,
        "sites": SITES,
        "cohort": round.cohort_id,
        "user": world.data_manager.user.pk,
        "round": round.pk,
        "wave": Wave.objects.create(round=round, number=1, settings={}).pk,
        "prefix": prefix,
        "version": round.assay_version_id,
        "analytes": [method.score, *method.analytes(round.assay_version.rules)],
        "statuses": list(method.statuses)[:2],
        "details": [1.0] * len(method.details),
    }
    _clinic(known)
    _bench(known)
    return world


def _after(position):
    return {"cursor": b64encode(urlencode({"p": position}).encode()).decode()}


def _deep_person(known):
    return f"zzSouth-{known['people'] * 9 // 10 - 30:06d}"


def lists(world):
    """(who, route, what, query) for each page. A deep page starts nine tenths of the way down."""
    known = world.known
    number = known["people"] * 9 // 10
    person, position = _deep_person(known), 2 * number
    own_codes = Aliquot.objects.filter(round=known["round"], lab__kind="testing").order_by("code")
    barcode, code = f"{person}-bu", own_codes[position].code
    failed = sorted(own_codes.filter(results__status="failed").values_list("pk", flat=True))
    trail = AuditEntry.objects.filter(study_id=known["study"], action="participant.added")
    tubes = Specimen.objects.filter(study=known["study"]).order_by("updated_at")
    people = {"deep page": _after(person), "search": {"search": person[-6:]}}
    people |= {"participant": {"participant": person.upper()}, "withdrawn": {"withdrawn_on": "any"}}
    sync = {"changed_since": {"changed_since": "2000-01-01T00:00:00Z"}}
    labs = {"lab": {"lab": "Check"}, "wave": {"wave": 1}}
    clinic = {
        "participants": people
        | {"site": {"site": "zzSouth"}, "cohort": {"cohort": "zzValidation"}}
        | {"sex": {"sex": "male"}, "own field": {"smoker": "true"}},
        "visits": people
        | {"visit": {"visit": "month6"}, "cytology": {"cytology": "positive"}}
        | {"outcome": {"outcome": CASE}, "pending": {"outcome": "pending"}},
        "specimens": people
        | {"barcode": {"barcode": barcode}, "visit": {"visit": "month6"}, "type": {"type": "urine"}}
        | {"in_round": {"in_round": "true"}, "not in_round": {"in_round": "false"}}
        | {"late changes": {"changed_since": tubes[4 * number].updated_at.isoformat()}},
    }
    pages = [
        (who, r, q | sync) for who in ("data_manager", "other_site") for r, q in clinic.items()
    ]
    audit = {
        "deep page": _after(
            trail.earliest("at").at + (trail.latest("at").at - trail.earliest("at").at) / 2
        )
    }
    audit |= {"action": {"action": "visit.added"}, "subject": {"subject": barcode}}
    audit |= {"by": {"by": world.data_manager.user.email}, "search": {"search": barcode}}
    labels = {"deep page": _after(person), "barcode": {"barcode": barcode}}
    labels |= {"label": {"label": f"{code}-U"}, "search": {"search": barcode}}
    codes = {"code": {"code": code}, "search": {"search": code[3:]}}
    manifest = codes | {"deep page": _after(position)}
    results = codes | {"deep page": _after(code), "analyte": {"analyte": known["analytes"][0]}}
    results |= {"status": {"status": known["statuses"][1]}}
    pages += [
        ("monitor", "audit", audit),
        ("repository", "labels", labels | labs),
        ("lab", "manifest", manifest),
        ("qc_reviewer", "manifest", labs),
        ("lab", "results", results),
        ("qc_reviewer", "results", {"lab": labs["lab"]}),
        ("repository", "tubes", {"search": labels["search"], "lab": labs["lab"]}),
        ("repository", "stock", {name: labels[name] for name in ("deep page", "search")}),
        ("lab", "review-queue", {}),
        ("lab", "repeats", {"deep page": _after(failed[len(failed) * 8 // 10])}),
    ]
    return _each(pages)


def _each(pages):
    return [
        (who, route, what, query)
        for who, route, queries in pages
        for what, query in {"first page": {}, **queries}.items()
    ]


def overviews():
    """Pages that count or sum up a whole study or round."""
    pages = [("lab", "calls", {"flagged": {"status": "flagged"}})]
    for route in ("study", "round"):
        pages += [(who, route, {}) for who in ("coordinator", "lab", "repository")]
    return _each(pages)


def revealed_lists(world):
    """Opens the key, with no revision behind it, so these come last."""
    for state in (Round.State.LOCKED, Round.State.UNBLINDED):
        Round.objects.filter(pk=world.round).update(state=state)
    person = _deep_person(world.known)
    queries = {"deep page": _after(person), "search": {"search": person}, "lab": {"lab": "Check"}}
    return _each([("statistician", "key", queries)])


def fetch(world, who, route, query, *, api):
    """An API page is asked for with a web page's 50 rows, which the smaller study can fill too."""
    person = getattr(world, who)
    ids = [] if route in OF_STUDY else [world.round]
    url = person.url(f"api:{route}" if api else route, *ids)
    response = person.client.get(url, {"page_size": 50, **query} if api else query)
    assert response.status_code == 200, (url, query, response.content)
    return response
