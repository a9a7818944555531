"""A small study, built through the API as its people would build it.

Every value that the blind protects is marked, so that a test can look for it where it must not be.
"""

import json
from copy import copy, deepcopy

import numpy as np
from allauth.mfa.models import Authenticator
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import reverse

from apps.core.models import User
from biomarker_science.simulate.msa import genemapper_export, simulate_pairs
from tests.authenticator import KEY
from tests.core.drain import drain
from tests.replay import replayed

PASSWORD = "correct horse battery"
CASE, CONTROL = "zzcancer", "zzhealthy"
POSTS = {
    "site": {"roles": ["site"], "site": "zzNorth"},
    "other_site": {"roles": ["site"], "site": "zzSouth"},
    "data_manager": {"roles": ["data_manager"]},
    "statistician": {"roles": ["statistician"]},
    "monitor": {"roles": ["monitor"]},
    "repository": {"roles": ["repository"]},
    "lab": {"roles": ["lab"], "lab": "Main"},
    "other_lab": {"roles": ["lab"], "lab": "Check"},
    "qc_reviewer": {"roles": ["qc_reviewer"]},
}


def file(name, content):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


class Person:
    """`get("round", round_id)` asks the API; `page(...)` asks for the page of the same name."""

    def __init__(self, email, study=None, **rights):
        self.user = User(email=email, name=email.partition("@")[0], **rights)
        self.user.set_password(PASSWORD)
        self.user.save()
        Authenticator.objects.create(user=self.user, type="totp", data={"secret": KEY})
        self.client = Client()
        self.client.force_login(self.user)
        self.study = study

    def __deepcopy__(self, memo):
        twin = copy(self)
        twin.user, twin.client = deepcopy(self.user, memo), Client()
        twin.client.cookies = deepcopy(self.client.cookies)
        return twin

    def url(self, route, *ids):
        return reverse(route, args=[self.study, *ids])

    def page(self, route, *ids, **query):
        return self.client.get(self.url(route, *ids), query)

    def submit(self, route, *ids, **form):
        return self.client.post(self.url(route, *ids), form)

    def call(self, method, route, *ids, body=None, status=200, **query):
        """The answer's JSON, which must come with `status`. A body with files goes as a form."""
        values = body.values() if isinstance(body, dict) else ()
        flat = [
            item for value in values for item in (value if isinstance(value, list) else [value])
        ]
        if any(isinstance(item, SimpleUploadedFile) for item in flat):
            sent = encode_multipart(BOUNDARY, body), MULTIPART_CONTENT
        else:
            sent = (
                "" if method == "get" else json.dumps({} if body is None else body),
                "application/json",
            )
        url = self.url(f"api:{route}", *ids)
        response = self.client.generic(method.upper(), url, *sent, query_params=query)
        content = response.getvalue()
        assert response.status_code == status, content
        return response.json() if response.get("Content-Type") == "application/json" else content

    def get(self, *route, **options):
        return self.call("get", *route, **options)

    def post(self, *route, **options):
        return self.call("post", *route, **options)

    def patch(self, *route, **options):
        return self.call("patch", *route, **options)

    def rows(self, *route, **query):
        return self.get(*route, page_size=5000, **query)["results"]

    def refusal(self, *route, method="post", **options):
        return self.call(method, *route, status=400, **options)["detail"]


class World:
    """Each step returns the world, so that a test goes only as far as it needs."""

    def __init__(self, name="one"):
        vars(self).update(replayed(name, lambda: vars(World.__new__(World)._set_up(name))))

    def _set_up(self, name):
        self.name = name
        self.coordinator = by = Person(f"coordinator@{name}.example", can_create_studies=True)
        made = by.client.post(reverse("api:studies"), {"name": name}, "application/json")
        self.study = by.study = made.json()["id"]
        by.post("sites", body=[{"name": "zzNorth"}, {"name": "zzSouth"}])
        by.post("labs", body=[{"name": "Main"}, {"name": "Check", "kind": "qc"}])
        by.post(
            "groups", body=[{"name": CASE, "kind": "case"}, {"name": CONTROL, "kind": "control"}]
        )
        by.post("cohorts", body={"name": "zzValidation"})
        self.assay = by.post("assays", body={"name": "MSA", "kind": "msa"})["id"]
        [founder] = by.rows("members")
        by.patch("member", founder["id"], body={"roles": ["coordinator"]})
        for key, post in POSTS.items():
            setattr(self, key, self.join(key, **post))
        return self

    def join(self, key, **post):
        person = Person(f"{key}@{self.name}.example", self.study)
        invited = self.coordinator.post("invitations", body={"email": person.user.email, **post})
        assert person.client.post(invited["path"]).status_code == 302
        return person

    def enrol(self, cases=6, controls=6, pending=0, first=1):
        """Cases have lost alleles and controls have not, and no sample is weak."""
        outcomes = [CASE] * cases + [CONTROL] * controls + ["pending"] * pending
        people = [f"zzP{number:03d}" for number in range(first, first + len(outcomes))]
        sites = [("zzNorth", "zzSouth")[number % 2] for number in range(len(people))]
        visits = [{"participant": person, "visit": "zzbaseline"} for person in people]
        tubes = [
            {**visit, "type": kind, "barcode": f"zzS{kind[0]}{visit['participant'][3:]}"}
            for visit in visits
            for kind in ("blood", "urine")
        ]
        by = self.data_manager
        by.post(
            "participants",
            body=[{"participant": p, "site": s} for p, s in zip(people, sites, strict=True)],
        )
        by.post("visits", body=[{**v, "outcome": o} for v, o in zip(visits, outcomes, strict=True)])
        by.post("specimens", body=tubes)
        certain = {"altered_cases": 1, "altered_controls": 0, "weak": 0}
        pairs = simulate_pairs(
            [o == CASE for o in outcomes], np.random.default_rng(first), **certain
        )
        urines = [tube["barcode"] for tube in tubes[1::2]]
        self.truth = getattr(self, "truth", {}) | dict(zip(urines, pairs, strict=True))
        return self

    def open_round(self, name="First", **more):
        body = {"name": name, "assay": "MSA", "cohort": "zzValidation", **more}
        self.round = self.coordinator.post("rounds", body=body)["id"]
        return self

    def randomize(self, qc_percent=50, **more):
        self.coordinator.post("randomize", self.round, body={"qc_percent": qc_percent, **more})
        return self

    def tubes(self, lab="Main"):
        """The code and urine barcode of each of a lab's aliquots, in run order."""
        sheet = sorted(
            self.repository.rows("labels", self.round, lab=lab), key=lambda r: r["position"]
        )
        return [(row["label"][:-2], row["barcode"]) for row in sheet if row["type"] == "urine"]

    def ship(self, lab="Main"):
        self.repository.post("aliquoting", self.round, body={"lab": lab, "volume_ml": 0.1})
        self.shipment = self.repository.post("shipments", self.round, body={"lab": lab})["id"]
        return self

    def receive(self, by=None, **receipt):
        (by or self.lab).post("receive", self.shipment, body={"rest": "received", **receipt})
        return self

    def export(self, lab="Main", only=slice(None), seed=0, **options):
        # By barcode, so that a sample's noise does not depend on the random run order.
        tubes = sorted(self.tubes(lab)[only], key=lambda tube: tube[1])
        samples = [(code, self.truth[barcode]) for code, barcode in tubes]
        return genemapper_export(samples, np.random.default_rng(seed), run_name="zzrun", **options)

    def upload(self, content, name="zzplate.txt", by=None, **more):
        """Send a file and have it read; gives the upload's ID."""
        body = {"files": [file(name, content)], **more}
        upload = (by or self.lab).post("uploads", self.round, body=body)["id"]
        drain()
        return upload

    def confirm(self, upload, by=None, **choices):
        (by or self.lab).post("confirm-upload", upload, body=choices)
        drain()

    def run_labs(self):
        self.uploads = {}
        for seed, (lab, by) in enumerate([("Main", self.lab), ("Check", self.other_lab)]):
            self.uploads[lab] = self.upload(self.export(lab, seed=seed), f"zz{lab}.txt", by)
            self.confirm(self.uploads[lab], by)
        return self

    def plan(self, **changes):
        groups = {"case": [CASE], "control": [CONTROL]}
        targets = {"min_sensitivity": 0.5, "min_specificity": 0.5}
        body = {"marker": "loh_count", "threshold": 1, **groups, **targets, **changes}
        self.statistician.post("plan", self.round, body=body)
        return self

    def lock(self, accept_gaps=True):
        """Simulated plates always leave some flagged calls unreviewed, which is a gap."""
        unplanned = not self.coordinator.get("plan", self.round)["versions"]
        body = {"accept_gaps": accept_gaps, "discovery": unplanned}
        self.revision = self.coordinator.post("lock", self.round, body=body)
        return self

    def unblind(self):
        asking = {"reason": "All run", "password": PASSWORD}
        self.statistician.post("request-unblinding", self.round, body=asking)
        self.coordinator.post("approve-unblinding", self.round, body={"password": PASSWORD})
        drain()
        return self
