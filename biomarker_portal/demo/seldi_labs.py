"""The six simulated labs of the SELDI-TOF study: their files, and their ratings of them."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from django.db import transaction

from apps.assays.models import Upload
from apps.assays.spectra import services as quality
from apps.assays.spectra.models import QualityModel
from apps.assays.spectra.schemas import Fitting, Rated
from apps.randomization import key
from apps.randomization.models import Round
from biomarker_portal.demo import cast, steps
from biomarker_science.simulate import seldi

LABS = [f"Lab {letter}" for letter in "ABCDEF"]
# A third of a real spectrum's, so that the demo loads sooner.
POINTS = 4000
# In each lab's share of a round.
DEGRADED, RATED_GOOD = 8, 24
SEED = 2008


class Spotted(NamedTuple):
    chip: int
    place: str
    code: str
    barcode: str
    replicate: int
    degraded: bool


def _rng(*names: Any) -> np.random.Generator:
    return np.random.default_rng([SEED, zlib.crc32(repr(names).encode())])


def _spotted(round: Round, lab: str) -> list[Spotted]:
    """The simulation stands in for the instrument, so it has to read the labelling sheet.

    Everything is drawn by specimen, so that no number depends on the random run order.
    """
    sheet = key.labels(round, cast.member(round.study, "repository")).filter(lab=lab)
    tubes = sheet.order_by("barcode", "position").values_list("batch", "place", "code", "barcode")
    spoiled = _rng(round.name, lab).choice(len(tubes), DEGRADED, replace=False)
    seen: Counter[str] = Counter()
    spots = []
    for at, (chip, place, code, barcode) in enumerate(tubes):
        seen[barcode] += 1
        spots.append(Spotted(chip, place, code, barcode, seen[barcode], at in spoiled))
    return spots


def _files(round: Round, lab: str, sera: Mapping[str, np.ndarray]) -> Iterator[tuple[str, bytes]]:
    instrument = seldi.Instrument.of_a_lab(_rng(lab), POINTS)
    chips = defaultdict(list)
    for one in _spotted(round, lab):
        rng = _rng(lab, one.barcode, one.replicate)
        spot = instrument.run(sera[one.barcode], rng, degraded=one.degraded)
        chips[one.chip].append((one.place, one.code, spot))
    for batch in round.batches.filter(lab__name=lab).order_by("number"):
        chip = f"{round.name[0]}{lab[-1]}{batch.number:03}"
        pooled = [
            (place, f"pooled_ref_{chip}", instrument.run(seldi.POOLED, _rng(chip)))
            for place in batch.controls
        ]
        for place, name, spot in [*chips[batch.number], *pooled]:
            yield f"simulated_{chip}_{place}.xml", seldi.ciphergen_xml(spot, name, chip, place)


def _zip(round: Round, lab: str, sera: Mapping[str, np.ndarray]) -> tuple[str, str, bytes]:
    name = f"simulated {round.name} {lab}.zip".lower().replace(" ", "_")
    return lab, name, steps.zipped(_files(round, lab, sera))


@transaction.atomic
def _rate(round: Round, lab: str) -> None:
    """Nobody looks: a rating is what the simulator planted, given under an account that says so."""
    by, spots = cast.technician(round.study, lab), _spotted(round, lab)
    good = [one for one in spots if not one.degraded and one.replicate == 1][:RATED_GOOD]
    rated = {one.code: one.degraded for one in spots if one.degraded or one in good}
    for aliquot in round.aliquots.filter(code__in=rated):
        quality.rate(aliquot, Rated(degraded=rated[aliquot.code]), by=by)
    quality.fit_model(round, Fitting(), by=by)


def run(round: Round, labs: list[str], sera: Mapping[str, np.ndarray]) -> None:
    """Each lab uploads a zip, rates some of its spectra, and fits its model of degradation."""
    done = round.uploads.filter(state=Upload.State.CONFIRMED).values_list("lab__name", flat=True)
    steps.upload(round, (_zip(round, lab, sera) for lab in labs if lab not in done))
    for lab in labs:
        if not QualityModel.objects.filter(round=round, lab__name=lab).exists():
            _rate(round, lab)
    steps.wait_for_workers(queue="uploads")
