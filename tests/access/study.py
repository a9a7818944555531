"""One study with a round in each state, all on the same people, and those who ask about it."""

from types import SimpleNamespace

import numpy as np
from django.test import Client

from apps.core.accounts.services import first_administrator_path, password_path
from biomarker_science.simulate.msa import genemapper_export
from tests.access.matrix import STATES
from tests.core.drain import drain
from tests.world import PASSWORD, Person, World

LABS = {"Main": "lab", "Check": "other_lab"}


def _token(path):
    return path.split("/")[-2]


class FourRounds(World):
    def __init__(self):
        super().__init__("four")
        self.coordinator.post("fields", body={"name": "note", "table": "visit", "type": "text"})
        # Five markers keep the many pages of results short.
        markers = self.coordinator.get("assay", self.assay)["latest"]["settings"]["markers"]
        rules = {"markers": markers[:5], "min_called": 2, "min_informative": 1}
        self.coordinator.patch("assay", self.assay, body=rules)
        self.enrol()
        self.rounds = {}
        for number, state in enumerate(STATES):
            self.open_round(f"Round {number}", open=state == "open").randomize()
            self.rounds[state] = self.round
            self._run(state, seed=10 * number)
            if state in ("locked", "unblinded"):
                self.lock(accept_gaps=True)
        self._sign()
        self._outsiders()

    def _run(self, state, seed):
        """Each lab has a confirmed upload and one that waits. The QC lab swaps two samples."""
        for lab, name in LABS.items():
            by, seed = getattr(self, name), seed + 2
            cases_first = sorted(self.tubes(lab), key=lambda tube: tube[1])
            codes, barcodes = map(list, zip(*cases_first, strict=True))
            if lab == "Check":
                barcodes[0], barcodes[-1] = barcodes[-1], barcodes[0]
            samples = [(c, self.truth[b]) for c, b in zip(codes, barcodes, strict=True)]
            content = genemapper_export(samples, np.random.default_rng(seed), run_name="zzrun")
            upload = self.upload(content, f"zz-{state}-{lab}.txt", by)
            self.confirm(upload, by, leave_out_unmatched=True)  # the multiplexes off the panel
            self.upload(self.export(lab, slice(1), seed + 1), f"zz-{state}-{lab}-rerun.txt", by)

    def _sign(self):
        """The locked round waits for approval, of its unblinding and of an amendment."""
        locked, unblinded = self.rounds["locked"], self.rounds["unblinded"]
        signed = {"password": PASSWORD}
        self.statistician.post("request-unblinding", locked, body={"reason": "All run", **signed})
        self.round = unblinded
        self.unblind()
        self.data_manager.patch(
            "visits", body={"participant": "zzP001", "visit": "zzbaseline", "stage": "zzT1"}
        )
        self.data_manager.post("amendments", locked, body={"reason": "Staged late"})
        amendment = self.data_manager.post("amendments", unblinded, body={"reason": "Staged late"})
        self.coordinator.post("approve-amendment", amendment["id"], body=signed)
        self.statistician.post("report", self.rounds["open"])
        drain()

    def _outsiders(self):
        invited = self.coordinator.post(
            "invitations", body={"email": "new@four.example", "roles": ["monitor"]}
        )
        newcomer = Person("newcomer@four.example").user
        self.links = {
            "invitation": _token(invited["path"]),
            "setup": _token(first_administrator_path()),
            "user": newcomer.pk,
            "password": _token(password_path(newcomer)),
        }
        self.administrator = Person("administrator@four.example", is_administrator=True)
        self.elsewhere = World("elsewhere")
        self.stranger = self.elsewhere.coordinator
        self.removed = self.join("removed", roles=["coordinator", "data_manager", "monitor"])
        set_roles(self, self.removed, roles=[])
        self.nobody = SimpleNamespace(client=Client())


def set_roles(world, person, status=200, **post):
    [member] = world.coordinator.rows("members", email=person.user.email)
    return world.coordinator.patch("member", member["id"], body=post, status=status)
