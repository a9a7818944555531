"""Small simulated SELDI-TOF and GC-MS studies, for tests of the portal.

    world = SeldiWorld().enrol().open_round().randomize().deliver().run_labs().lock().unblind()

Cases have higher peaks than controls, at the simulator's disease peaks. A second round on new
people is `world.enrol(first=101, cohort="zzLater").open_round("Second", cohort="zzLater")`, and so
on; `world.round` is always the newest.
"""

import io
import zipfile

import numpy as np

from biomarker_science.simulate import gcms, seldi
from tests.core.drain import drain
from tests.world import CASE, CONTROL, World, file


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


class TraceWorld(World):
    """A kind's world supplies `draw` (a person's truth) and `files` (a lab's, by name)."""

    kind = specimen = ""

    def __init__(self, name="one", **settings):
        super().__init__(name)
        by, self.truth, self.outcomes = self.coordinator, {}, {}
        self.assay = by.post("assays", body={"name": "Traces", "kind": self.kind})["id"]
        if settings:
            by.patch("assay", self.assay, body=settings)
        self.labs = {"Main": self.lab, "Check": self.other_lab}

    def enrol(self, cases=6, controls=6, first=1, cohort="zzValidation", effect=6):
        """`effect` is the cases' shift, in SDs between people. A day passes between people."""
        if cohort not in [row["name"] for row in self.coordinator.rows("cohorts")]:
            self.coordinator.post("cohorts", body={"name": cohort})
        rng, people, visits, tubes = np.random.default_rng(first), [], [], []
        for number, outcome in enumerate([CASE] * cases + [CONTROL] * controls, first):
            person, barcode = {"participant": f"zzP{number:03d}"}, f"zzS{number:03d}"
            visit, day = {**person, "visit": "zzbaseline"}, np.datetime64("2020-01-01") + number
            people.append({**person, "site": ("zzNorth", "zzSouth")[number % 2], "cohort": cohort})
            visits.append({**visit, "outcome": outcome, "date": str(day)})
            tube = {"barcode": barcode, "type": self.specimen, "collected_at": f"{day}T09:00"}
            tubes.append({**visit, **tube})
            self.truth[barcode] = self.draw(rng, effect * (outcome == CASE))
            self.outcomes[barcode] = outcome
        for route, rows in [("participants", people), ("visits", visits), ("specimens", tubes)]:
            self.data_manager.post(route, body=rows)
        return self

    def open_round(self, name="First", **more):
        return super().open_round(name, **{"assay": "Traces", **more})

    def randomize(self, qc_percent=0, **more):
        """Only the lab Main gets samples, unless there is a `qc_percent` for Check."""
        return super().randomize(qc_percent, **more)

    def sheet(self, lab="Main"):
        """A lab's rows of the labelling sheet, by barcode, so that noise is not down to chance."""
        rows = [
            r | {"code": r["label"]} for r in self.repository.rows("labels", self.round, lab=lab)
        ]
        return sorted(rows, key=lambda row: (row["barcode"], row["position"]))

    def tubes(self, lab="Main"):
        rows = sorted(self.sheet(lab), key=lambda row: row["position"])
        return [(row["code"], row["barcode"]) for row in rows]

    def deliver(self):
        for lab, by in self.labs.items():
            if self.sheet(lab):
                self.ship(lab).receive(by)
        return self

    def send(self, files, by=None, **more):
        """Send files, by name, and have them read; gives the upload's ID."""
        body = {"files": [file(name, content) for name, content in files.items()], **more}
        upload = (by or self.lab).post("uploads", self.round, body=body)["id"]
        drain()
        return upload

    def run_labs(self, **options):
        self.uploads = {}
        for seed, (lab, by) in enumerate(self.labs.items()):
            if self.sheet(lab):
                self.uploads[lab] = self.send(self.files(lab, seed=seed, **options), by)
                self.confirm(self.uploads[lab], by)
        return self


class SeldiWorld(TraceWorld):
    kind, specimen, points = "seldi", "serum", 2500

    def draw(self, rng, effect):
        return seldi.serum(rng, disease=effect)

    def files(self, lab="Main", seed=0, *, xml=True, references=True, degraded=()):
        """A file a spot. `degraded` holds the codes whose spectra are spoiled."""
        rng = np.random.default_rng([seed, len(self.truth)])
        instrument = seldi.Instrument.of_a_lab(np.random.default_rng(seed), self.points)
        sheet = self.sheet(lab)
        spots = [(t["batch"], t["place"], t["code"], self.truth[t["barcode"]]) for t in sheet]
        for listed in self.labs[lab].rows("batches", self.round) if references else []:
            batch = self.labs[lab].get("batch", listed["id"])
            spots += [
                (batch["number"], at["place"], f"pooled_ref_{batch['number']}", seldi.POOLED)
                for at in batch["places"]
                if at["role"] == "reference"
            ]
        files = {}
        for batch, place, name, heights in spots:
            spot = instrument.run(heights, rng, degraded=name in degraded)
            if xml:
                chip = f"{seed + 1}{len(self.truth):03}{batch:03}"
                files[f"zz{chip}_{place}.xml"] = seldi.ciphergen_xml(spot, name, chip, place)
            else:
                files[f"{name}_chip{batch}.csv"] = seldi.two_columns(spot)
        return files


class GcmsWorld(TraceWorld):
    kind, specimen = "gcms", "urine"

    def __init__(self, name="one", **settings):
        super().__init__(name, **gcms.SETTINGS | settings)

    def draw(self, rng, effect):
        """Any `effect` but 0 gives the simulated cancer, at about six SDs."""
        return gcms.levels(gcms.CANCER if effect else "healthy", rng, spread=0.12)

    def files(self, lab="Main", seed=0, **options):
        """A file an injection, with blanks. `options` are those of the simulator's `batch`."""
        samples = [(tube["code"], self.truth[tube["barcode"]]) for tube in self.sheet(lab)]
        return dict(gcms.batch(samples, np.random.default_rng([seed, len(self.truth)]), **options))
