"""A round's day-to-day work. Each free text and amount is one that stands nowhere else."""

import numpy as np

from biomarker_science.simulate.msa import genemapper_export
from tests.core.drain import drain
from tests.world import World

LABS = {"Main": "lab", "Check": "other_lab"}
WITHDRAWN = "zzP011"


def words(kind, *place):
    return "-".join(["zz", kind, *place, "end"])


class Operations(World):
    """Steps work on `self.round`; `tag` goes into what is written, to tell the rounds apart."""

    tag = ""

    def bank(self):
        self.enrol()
        tubes = self.data_manager.rows("specimens")
        facts = {"volume_ml": 9, "freeze_thaws": 1}
        self.data_manager.patch("specimens", body=[{**tube, **facts} for tube in tubes])
        return self

    def staying(self, lab):
        """Codes in run order, less those of the one who will withdraw."""
        return [code for code, barcode in self.tubes(lab) if barcode[-3:] != WITHDRAWN[-3:]]

    def aliquots(self, lab):
        """IDs by code."""
        rows = self.repository.rows("tubes", self.round, lab=lab)
        return {row["label"][:-2]: row["aliquot"] for row in rows}

    def send(self, lab, volume_ml=0.1):
        """A sitting for each lab, so that those drawn for the QC lab are thawed once more."""
        by = self.repository
        by.post("aliquoting", self.round, body={"lab": lab, "volume_ml": volume_ml})
        parcel = {"lab": lab, "carrier": words("carrier", self.tag, lab)}
        self.shipment = by.post("shipments", self.round, body=parcel)["id"]
        return self

    def deliver(self, lab, volume_ml=0.1):
        """One code is lost and replaced. Another arrives thawed, and has to do."""
        by, lost, thawed = self.repository, *self.staying(lab)[:2]
        self.send(lab, volume_ml)
        loss = {"labels": [f"{lost}-U"], "note": words("loss", self.tag, lab)}
        by.post("report-lost", self.round, body=loss)
        self.receive(getattr(self, LABS[lab]), thawed=[f"{thawed}-U"])
        by.post("replace", self.round, body={"codes": [lost]})
        declined = {"codes": [thawed], "reason": words("declined", self.tag, lab)}
        by.post("decline-replacement", self.round, body=declined)
        return self.send(lab, volume_ml)

    def plate(self, samples, seed, **options):
        return genemapper_export(samples, np.random.default_rng(seed), run_name="zzrun", **options)

    def use_a_kit(self):
        """Of two kits one is used. Its run is rejected, and the lab asks for it again."""
        self.coordinator.post("issue-kits", self.round, body={"count": 2})
        code, urine = self.tubes()[-1]
        visit = {"participant": "zzP003", "visit": "zzbaseline"}
        tubes = {"blood": f"{urine[:-2]}-B", "urine": urine}
        self.site.post(
            "specimens", body=[{**visit, "type": t, "barcode": b} for t, b in tubes.items()]
        )
        self.coordinator.post("claim-kits", self.round)
        content = self.plate([(code, self.truth["zzSu003"])], 99, control_fault="weak")
        upload = self.upload(content, f"zz-{self.tag}-Main-rejected.txt")
        self.confirm(upload, leave_out_unmatched=True)
        self.lab.post("ask-for-aliquot", self.aliquots("Main")[code])

    def look_over(self, lab, dna_ng):
        """A yield, an override, a query about the run, and a swap suspected by each bench role."""
        by, reviewer = getattr(self, LABS[lab]), self.qc_reviewer
        staying = self.staying(lab)
        calls = [row for row in by.rows("results", self.round) if row["code"] in staying]
        call = next(row for row in calls if row["status"] == "negative" and row["value"])
        override = {"status": "loh", "reason": words("override", self.tag, lab)}
        by.post("settle-call", call["aliquot"], body={"analyte": call["analyte"], **override})
        by.post("dna", self.round, body={"rows": [{"code": call["code"], "urine_dna_ng": dna_ng}]})
        drain()

        def text(kind):
            return {"text": words(kind, self.tag, lab)}

        asked = reviewer.post(
            "ask-about-run", by.rows("runs", self.round)[0]["id"], body=text("run")
        )
        by.post("reply-to-query", asked["id"], body=text("answer"))
        asked = by.post("report-swap", call["aliquot"], body=text("swap"))
        self.repository.post("reply-to-query", asked["id"], body=text("checked"))
        reviewer.post("report-swap", call["aliquot"], body=text("discordant"))

    def revise(self, lower, upper):
        """Gives the number of a new assay version, with these limits for every marker."""
        markers = self.coordinator.get("assay", self.assay)["latest"]["settings"]["markers"]
        markers = [marker | {"lower": lower, "upper": upper} for marker in markers]
        self.coordinator.patch("assay", self.assay, body={"markers": markers})
        return self.coordinator.get("assay", self.assay)["latest"]["number"]

    def recall(self, version):
        body = {"version": version, "reason": words("recall", self.tag)}
        self.coordinator.post("recalls", self.round, body=body)
        drain()

    def withdraw(self, participant):
        [person] = self.data_manager.rows("participants", participant=participant)
        body = {"withdrawn_on": "2020-05-04", "reason": words("withdrawal")}
        self.data_manager.post("withdraw-consent", person["id"], body=body)
