"""The simulated miRNA study's people, and what its instruments would write of their plasma."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from apps.assays.models import Upload
from apps.assays.qpcr.schemas import Absorbances
from apps.assays.qpcr.services import enter_absorbances
from apps.randomization import key
from apps.randomization.models import Round
from biomarker_portal.demo import cast, steps
from biomarker_science.simulate import qpcr
from biomarker_science.simulate.prostate import Cohort

SEED = 2017
PANEL = qpcr.panel(64)
CANCER, CLEAR = "cancer", "no lesion"
DISCOVERY, INTERNAL, EXTERNAL = "Discovery", "Internal validation", "External validation"
HOSPITALS = [cast.FIRST_SITE, "Site B", "Site C", "Site D", "Site E"]
# Each cohort's hospitals, the cases and controls at each, and how far the disease moves a miRNA.
COHORTS = {
    DISCOVERY: (HOSPITALS[:1], 24, 24, 1.4),
    INTERNAL: (HOSPITALS[:1], 45, 45, 1.1),
    EXTERNAL: (HOSPITALS[1:], 10, 25, 0.9),
}
HAEMOLYSED = 0.06
OPENING = datetime(2022, 1, 10, 9)


def _people(rng: np.random.Generator) -> Iterator[tuple[str, str, bool, float]]:
    for cohort, (sites, cases, controls, disease) in COHORTS.items():
        own = list(product(sites, [True] * cases + [False] * controls))
        for at in rng.permutation(len(own)):
            site, ill = own[at]
            yield cohort, site, ill, disease


@cache
def people() -> tuple[Cohort, dict[str, qpcr.Plasma]]:
    """The rows to import, and the plasma that each barcode really holds."""
    rng, rows, truth = np.random.default_rng(SEED), Cohort(), {}
    handling = {s: qpcr.shifts(PANEL, SEED + n, spread=0.2) for n, s in enumerate(HOSPITALS)}
    for at, (cohort, site, ill, disease) in enumerate(_people(rng), 1):
        person, barcode = {"participant": f"MIR-{at:03d}"}, f"M{at:05d}"
        seen, visit = OPENING + timedelta(days=2 * at), {**person, "visit": "colonoscopy"}
        about = {"sex": rng.choice(["male", "female"]).item(), "age": int(rng.integers(50, 75))}
        about["fit_ng_ml"] = round(100 + rng.lognormal(5 + 0.7 * ill, 1))
        rows.participants.append({**person, "site": site, "cohort": cohort, **about})
        rows.visits.append({**visit, "date": seen.date(), "outcome": CANCER if ill else CLEAR})
        tube = {"barcode": barcode, "type": "plasma", "volume_ml": 2, "collected_at": seen}
        rows.specimens.append(visit | tube)
        red_cells = rng.uniform(0.05, 0.2) if rng.random() < HAEMOLYSED else rng.uniform(0, 0.004)
        truth[barcode] = qpcr.plasma(
            PANEL, rng, disease=disease * ill, red_cells=red_cells, hospital=handling[site]
        )
    return rows, truth


def dilution_series() -> bytes:
    """One healthy plasma with known shares of red cells, in triplicate."""
    rng = np.random.default_rng([SEED, 0])
    tubes = qpcr.dilution_series(qpcr.Plasma({name: m.cq for name, m in PANEL.items()}))
    rows = [
        {"percent": tube.red_cells}
        | qpcr.absorbances(tube, rng)
        | {w.target: w.cq or "Undetermined" for w in qpcr.wells("", tube, PANEL, rng, replicates=1)}
        for tube in tubes * 3
    ]
    return pd.DataFrame(rows).drop(columns=list(qpcr.SPIKE_INS)).to_csv(index=False).encode()


def run(round: Round, *, large: bool) -> None:
    """The simulation stands in for the instrument, so it has to read the labelling sheet."""
    sheet = key.labels(round, cast.member(round.study, "repository"))
    tubes = sheet.order_by("barcode").values_list("code", "barcode")
    samples = [(code, people()[1][barcode]) for code, barcode in tubes]
    rng = np.random.default_rng([SEED, len(samples), large])
    if not round.uploads.filter(state=Upload.State.CONFIRMED).exists():
        panel = {name: PANEL[name] for name in round.assay_version.rules.targets}
        platform = None if large else qpcr.shifts(PANEL, SEED, mean=-0.5)
        files = qpcr.exports(samples, panel, rng, cards=large, platform=platform)
        steps.upload(round, [(cast.TESTING_LAB, "simulated.zip", steps.zipped(files.items()))])
    steps.wait_for_workers(queue="uploads")
    rng = np.random.default_rng([SEED, len(samples)])
    read = [{"code": code, **qpcr.absorbances(plasma, rng)} for code, plasma in samples]
    by = cast.technician(round.study, cast.TESTING_LAB)
    enter_absorbances(round, Absorbances.model_validate({"rows": read}), by=by)
    steps.wait_for_workers(queue="uploads")
