"""Two public SELDI-TOF data sets, taken by the API from their files to a classifier's report."""

import pandas as pd

from tests.core.drain import drain
from tests.trace_world import TraceWorld
from tests.world import file


class PublicStudy(TraceWorld):
    """An open round. Each patient is one participant, and their two spectra are replicates."""

    kind = "seldi"

    def take_in(self, spectra, files, cases):
        """`spectra` has a row for each, with its `name` in the files, `subject` and `class`."""
        classes = dict(spectra[["subject", "class"]].itertuples(index=False))
        groups = [
            {"name": name, "kind": "case" if name in cases else "control"}
            for name in set(classes.values())
        ]
        self.coordinator.post("groups", body=groups)
        visits = [{"participant": person, "visit": "only"} for person in classes]
        for route, rows in {
            "participants": [{"participant": person, "site": "zzNorth"} for person in classes],
            "visits": [{**visit, "outcome": classes[visit["participant"]]} for visit in visits],
            "specimens": [{**v, "barcode": v["participant"], "type": "serum"} for v in visits],
        }.items():
            self.data_manager.post(route, body=rows)
        self.open_round(open=True).randomize(replicates=2)
        spectra = spectra.sort_values(["subject", "name"])
        tubes = self.sheet()
        assert [tube["barcode"] for tube in tubes] == spectra["subject"].tolist()
        sheet = pd.DataFrame({"sample": spectra["name"], "code": [t["code"] for t in tubes]})
        by = self.data_manager
        self.confirm(self.send(files, by, sheet=file("sheet.csv", sheet.to_csv(index=False))), by)
        return self

    def classify(self, case, control, **settings):
        body = {"case": [case], "control": [control], "model": ["boosted_logistic"], **settings}
        started = self.statistician.post("new-classifier", self.round, body=body)
        drain()
        done = self.statistician.get("analysis", started["id"])["analysis"]
        assert done["report"], done["job"]
        return done["report"]


def evms(folder):
    path = folder / "data/seldi/peak_tables/evms_prostate2000_peaks.csv"
    spectra = pd.read_csv(path).rename(columns={"spectrum": "name"})
    return PublicStudy("evms").take_in(spectra, {path.name: path.read_bytes()}, ["pca"])


def imac(folder):
    folder = folder / "data/seldi/imac_cohort"
    spectra = pd.read_csv(folder / "labels.csv")
    files = {name: (folder / name).read_bytes() for name in spectra["file"]}
    spectra["name"] = spectra["file"].str.removesuffix(".csv")
    return PublicStudy("imac").take_in(spectra, files, ["cancer"])
