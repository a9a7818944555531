"""Public data sets, taken by the API from their files to a report."""

import pandas as pd

from tests.core.drain import drain
from tests.trace_world import TraceWorld
from tests.world import file


class PublicStudy(TraceWorld):
    """An open round. Each patient is one participant, and their samples are replicates."""

    kind, specimen, replicates = "seldi", "serum", 2

    def take_in(self, samples, files, cases):
        """`samples` has a row for each, with its `name` in the files, `subject` and `class`."""
        classes = dict(samples[["subject", "class"]].itertuples(index=False))
        groups = [
            {"name": name, "kind": "case" if name in cases else "control"}
            for name in set(classes.values())
        ]
        self.coordinator.post("groups", body=groups)
        visits = [{"participant": person, "visit": "only"} for person in classes]
        for route, rows in {
            "participants": [{"participant": person, "site": "zzNorth"} for person in classes],
            "visits": [{**visit, "outcome": classes[visit["participant"]]} for visit in visits],
            "specimens": [v | {"barcode": v["participant"], "type": self.specimen} for v in visits],
        }.items():
            self.data_manager.post(route, body=rows)
        self.open_round(open=True).randomize(replicates=self.replicates)
        samples = samples.sort_values(["subject", "name"])
        tubes = self.sheet()
        assert [tube["barcode"] for tube in tubes] == samples["subject"].tolist()
        sheet = pd.DataFrame({"sample": samples["name"], "code": [t["code"] for t in tubes]})
        by = self.data_manager
        self.confirm(self.send(files, by, sheet=file("sheet.csv", sheet.to_csv(index=False))), by)
        return self

    def analyse(self, name, case, control, **settings):
        body = {"case": [case], "control": [control], **settings}
        started = self.statistician.post(f"new-{name}", self.round, body=body)
        drain()
        done = self.statistician.get("analysis", started["id"])["analysis"]
        assert done["report"], done["job"]
        return done["report"]

    def classify(self, case, control, **settings):
        return self.analyse("classifier", case, control, model=["boosted_logistic"], **settings)


class PublicPanel(PublicStudy):
    kind, specimen, replicates = "qpcr", "tumour", 1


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


def mestdagh(folder):
    path = folder / "data/qpcr/mestdagh2009_mirna_cq_wide.csv"
    labels = pd.read_csv(path.with_name("mestdagh2009_labels.csv"))
    samples = labels.set_axis(["name", "class"], axis=1).assign(subject=labels["sample"])
    study = PublicPanel("mestdagh", specimen=PublicPanel.specimen)
    export = file(path.name, path.read_bytes())
    study.coordinator.post("add-targets", study.assay, body={"files": [export]})
    return study.take_in(samples, {path.name: path.read_bytes()}, ["MNA"])
