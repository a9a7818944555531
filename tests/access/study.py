"""One study with a round in each state, all on the same people, and those who ask about it."""

from types import SimpleNamespace
from uuid import uuid4

from django.test import Client

from apps.analyses.compounds.models import Identification, Library
from apps.analyses.haemolysis.models import DilutionSeries
from apps.analyses.models import Analysis, FrozenModel
from apps.core import files
from apps.core.accounts.services import first_administrator_path, password_path
from biomarker_science.report import Report
from tests.access.matrix import STATES
from tests.access.operations import LABS, WITHDRAWN, Operations, words
from tests.core.drain import drain
from tests.world import CONTROL, PASSWORD, Person, World

SITES = {"zzNorth": "site", "zzSouth": "other_site"}


def _token(path):
    return path.split("/")[-2]


class FourRounds(Operations):
    def __init__(self):
        super().__init__("four")
        self.coordinator.post("fields", body={"name": "note", "table": "visit", "type": "text"})
        # Five markers keep the many pages of results short.
        markers = self.coordinator.get("assay", self.assay)["latest"]["settings"]["markers"]
        rules = {"markers": markers[:5], "min_called": 2, "min_informative": 1}
        self.coordinator.patch("assay", self.assay, body=rules)
        self.bank()
        self.statistician.post(
            "selections", body={"name": words("selection"), "specimen_type": "urine"}
        )
        self.rounds = {}
        for number, state in enumerate(STATES):
            pass_mark = 50 if state == "unblinded" else None
            self.open_round(f"Round {number}", open=state == "open", pass_mark=pass_mark)
            self.rounds[state] = self.randomize().round
        newer = self.revise(0.8, 1.25)
        for number, state in enumerate(STATES):
            self.round, self.tag = self.rounds[state], state
            for at, lab in enumerate(LABS, 2 * number):
                self.deliver(lab, volume_ml=round(0.107319 + at / 100, 6))
            self._run(state, seed=10 * number)
            self.use_a_kit()
            self.recall(newer)
            for at, lab in enumerate(LABS, 2 * number):
                self.look_over(lab, dna_ng=7310.25 + at)
        self.revise(0.7, 1.4)  # so that there is a version to recall under
        self._ask_the_sites()
        self.withdraw(WITHDRAWN)
        self.repository.post("mark-pulled", body={"barcodes": ["zzSu011"]})
        for state in ("locked", "unblinded"):
            self.round = self.rounds[state]
            self.plan(reason=words("plan")).lock(accept_gaps=True)
        self._sign()
        self._freeze()
        self._identify()
        self._outsiders()

    def _ask_the_sites(self):
        for number, name in enumerate(SITES.values(), 1):
            for kind, by, about in [
                ("record", self.coordinator, {"participant": f"zzP00{number}"}),
                ("specimen", self.repository, {"barcode": f"zzSu00{number}"}),
            ]:
                asked = by.post(f"ask-about-{kind}", body={**about, "text": words(kind, name)})
                answer = {"text": words(kind, "answer", name)}
                getattr(self, name).post("reply-to-query", asked["id"], body=answer)

    def _run(self, state, seed):
        """Each lab has a confirmed upload and one that waits. The QC lab swaps two samples."""
        for lab, name in LABS.items():
            by, seed = getattr(self, name), seed + 2
            cases_first = sorted(self.tubes(lab), key=lambda tube: tube[1])
            codes, barcodes = map(list, zip(*cases_first, strict=True))
            if lab == "Check":
                barcodes[0], barcodes[-1] = barcodes[-1], barcodes[0]
            samples = [(c, self.truth[b]) for c, b in zip(codes, barcodes, strict=True)]
            # The QC lab runs no controls, and says why.
            content = self.plate(samples, seed, control_fault="absent" if lab == "Check" else "")
            why = {"controls_reason": words("controls", state, lab)} if lab == "Check" else {}
            upload = self.upload(content, f"zz-{state}-{lab}.txt", by)
            self.confirm(upload, by, leave_out_unmatched=True, **why)  # multiplexes off the panel
            self.upload(self.export(lab, slice(1), seed + 1), f"zz-{state}-{lab}-rerun.txt", by)

    def _sign(self):
        """The locked round waits for approval, of its unblinding and of an amendment."""
        locked, unblinded = self.rounds["locked"], self.rounds["unblinded"]
        signed = {"password": PASSWORD}
        self.statistician.post("request-unblinding", locked, body={"reason": "All run", **signed})
        self.round = unblinded
        self.unblind()
        self.data_manager.patch(
            "visits", body={"participant": "zzP001", "visit": "zzbaseline", "stage": "zzStageT1"}
        )
        self.data_manager.post("amendments", locked, body={"reason": words("amended")})
        amendment = self.data_manager.post("amendments", unblinded, body={"reason": "Staged late"})
        self.coordinator.post("approve-amendment", amendment["id"], body=signed)
        self.statistician.post("report", self.rounds["open"])
        self.statistician.post("new-cutoffs", unblinded, body={"control": [CONTROL]})
        drain()
        # Six controls are too few for limits, and the page that adopts them needs some.
        limits = {"limits": {"FGA": {"lower": 0.5, "upper": 2}}}
        report = Report(title="Cut-offs", answer="Planted.", artifacts=limits).model_dump()
        Analysis.objects.filter(name="cutoffs").update(report=report)
        # Nor do these few show any bias, and the page that repeats an analysis needs an offer.
        offers = [{"label": "Planted", "where": ["site!=zzSouth"]}]
        report = Report(title="Bias audit", answer="Planted.", repeats=offers).model_dump()
        Analysis.objects.filter(name="bias").update(report=report)

    def _freeze(self):
        """Planted, as these few people are not enough to train on."""
        analysis = Analysis.objects.get(name="cutoffs")
        analysis.pk, analysis._state.adding = uuid4(), True
        analysis.name, analysis.settings = "classifier", {"model": ["pls_da"]}
        analysis.report = Report(title="Classifier", answer="Planted.").model_dump()
        analysis.save()
        shared = {"analysis": analysis, "by": analysis.by, "job": analysis.job}
        shared["assay_version"] = analysis.round.assay_version
        made = {"file": files.store(b"{}"), "card": analysis.report, "threshold": 0.5}
        FrozenModel.objects.create(
            study_id=self.study, number=1, learner="pls_da", **shared, **made
        )

    def _identify(self):
        """Planted, as these rounds have no mass spectra."""
        analysis, groups = Analysis.objects.get(name="cutoffs"), {"case": ["a"], "control": ["b"]}
        row = {"label": "a vs b, PLS-DA", "contrast": "a vs b", "settings": groups}
        peak = {"peak": 1, "second": 60, "change": "Increase", "match": "", "spectrum": [[43, 9]]}
        artifacts = {"rows": [row], "peaks": [peak]}
        analysis.pk, analysis._state.adding, analysis.name = uuid4(), True, "contrasts"
        analysis.report = Report(title="Both", answer="Planted.", artifacts=artifacts).model_dump()
        analysis.save()
        shared = {"by": analysis.by, "job": analysis.job}
        library = Library.objects.create(
            study_id=self.study, number=1, name="own.msp", file=files.store(b"Name:"), **shared
        )
        planted = {"file": library.file, "settings": {}, "report": analysis.report}
        assay = analysis.round.assay_version.assay
        DilutionSeries.objects.create(assay=assay, number=1, by=analysis.by, **planted)
        Identification.objects.create(
            analysis=analysis, library=library, report=analysis.report, **groups, **shared
        )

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
