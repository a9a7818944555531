"""For each assay kind but MSA, a small study with a blinded and an unblinded round."""

import numpy as np
from django.urls import reverse

from biomarker_science.simulate import qpcr
from biomarker_science.simulate.haemolysis import series_csv
from tests.access.matrix import CENTER
from tests.access.operations import LABS, Operations, words
from tests.core.drain import drain
from tests.qpcr_world import QpcrWorld
from tests.trace_world import GcmsWorld, SeldiWorld, TraceWorld
from tests.world import Person, file

EACH = 5
TWO_STATES = ["blinded", "unblinded"]


class TwoRounds(TraceWorld):
    """Both rounds are of the same people, and both labs run them all."""

    # The routes that only this kind gives something to show.
    routes = frozenset()

    def bank(self):
        self.rounds = {}
        return self.enrol(EACH, EACH)

    withdraw = Operations.withdraw

    def begin(self, state="blinded"):
        self.open_round(f"Round {len(self.rounds)}")
        self.tag, self.rounds[state] = state, self.round
        return self.randomize(qc_percent=100).deliver()

    def named(self, lab, seed, **options):
        """Each name tells the round and the lab."""
        files = self.files(lab, seed=seed, **options)
        return {f"{words('file', self.tag, lab)}_{name}": data for name, data in files.items()}

    def run(self, lab, seed):
        self.confirm(self.send(self.named(lab, seed), self.labs[lab]), self.labs[lab])

    def look_over(self, lab, seed):
        """What else a lab does with this kind."""

    def build(self):
        self.bank()
        for number, state in enumerate(TWO_STATES):
            self.begin(state)
            for seed, lab in enumerate(LABS, 2 * number):
                self.run(lab, seed)
                self.look_over(lab, seed)
        self.lock().unblind()
        self.center = self.join("center", roles=sorted(CENTER))
        self.stranger = Person(f"stranger@{self.name}.example", can_create_studies=True)
        made = self.stranger.client.post(
            reverse("api:studies"), {"name": "Own"}, "application/json"
        )
        assert made.status_code == 200
        return self

    def first_code(self, lab):
        code = self.sheet(lab)[0]["code"]
        return self.labs[lab].rows("results", self.round, search=code)[0]


class Seldi(TwoRounds, SeldiWorld):
    routes = frozenset(
        [
            *("trace-file", "spectra", "spectrum", "replicate-spectra", "spectrum-quality"),
            *("spectrum-ratings", "rate-spectrum", "fit-quality-model", "remove-quality-model"),
            *("reference-spots", "new-heat-maps"),
        ]
    )

    def named(self, lab, seed, **options):
        return super().named(lab, seed, degraded=[self.sheet(lab)[-1]["code"]], **options)

    def look_over(self, lab, seed):
        aliquot = self.first_code(lab)["aliquot"]
        self.labs[lab].post("rate-spectrum", aliquot, body={"degraded": False})


class Gcms(TwoRounds, GcmsWorld):
    routes = frozenset(["trace-file", "injections"])


class Qpcr(TwoRounds, QpcrWorld):
    routes = frozenset(
        [
            *("add-targets", "run-wells", "run-map", "add-run-map", "absorbances"),
            *("add-absorbances", "absorbances-template", "new-references", "new-platforms"),
            *("dilution-series", "upload-series", "series", "export-series", "adopt-series"),
        ]
    )

    def __init__(self, name):
        super().__init__(name, size=4, references=qpcr.REFERENCES)
        series = series_csv(np.random.default_rng(1), ["miR-451a"], ["miR-23a-3p"])
        body = {"file": file("series.csv", series), "index": "mir_difference"}
        self.lab.post("dilution-series", self.assay, body=body)

    def look_over(self, lab, seed):
        """An absorbance, and an export with a plate map, which waits to be confirmed."""
        by, code = self.labs[lab], self.sheet(lab)[0]["code"]
        rows = [{"code": code, "a414": round(0.731953 + seed / 100, 6)}]
        by.post("absorbances", self.round, body={"rows": rows})
        drain()
        name = words("file", self.tag, lab)
        export = [
            "Experiment: run  Selected Filter: FAM (465-510)",
            "Include\tColor\tPos\tName\tCp\tConcentration\tStandard\tStatus",
            f"True\t255\tA1\tSample 1\t{25 + seed}\t\t0\t",
        ]
        plan = f"Well,Sample,Target\nA1,{code},{next(iter(self.panel))}\n"
        self.send({f"{name}.txt": "\n".join(export), f"{name} plate map.csv": plan}, by)


class General(TwoRounds):
    kind, specimen = "general", "urine"
    routes = frozenset(["results-template"])

    def __init__(self, name):
        super().__init__(name, analytes=[{"name": "reader", "unit": "ng/mL", "threshold": 100}])

    def draw(self, rng, effect):
        return rng.uniform(10, 50) + 30 * effect

    def files(self, lab="Main", seed=0):
        rng = np.random.default_rng(seed)
        rows = [f"{t['code']},{rng.normal(self.truth[t['barcode']])!r}" for t in self.sheet(lab)]
        return {"results.csv": "\n".join(["code,reader", *rows])}


KINDS = {world.kind: world for world in (Seldi, Gcms, Qpcr, General)}
OF_KINDS = {name for world in KINDS.values() for name in world.routes}
