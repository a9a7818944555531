"""The bench's records of a wave, made in run order."""

from collections.abc import Iterator, Sequence
from itertools import count

from django.db.models import Max

from apps.core.bulk import insert
from apps.randomization.codes import unused_codes
from apps.randomization.models import Aliquot, Batch, Tube, Wave
from apps.studies.models import Lab
from biomarker_science.design.codes import tube_label


def _after(last: int | None) -> Iterator[int]:
    return count((last or 0) + 1)


class Issue:
    """`codes` new codes for a lab. Its batches and run order go on from its earlier waves."""

    def __init__(self, wave: Wave, lab: Lab, codes: int) -> None:
        round = wave.round
        self.where = {"round_id": round.pk, "wave_id": wave.pk, "lab_id": lab.pk}
        self.tube_types, self.codes = round.tube_types, unused_codes(codes)
        self.positions = _after(round.aliquots.filter(lab=lab).aggregate(n=Max("position"))["n"])
        self.numbers = _after(round.batches.filter(lab=lab).aggregate(n=Max("number"))["n"])
        self.batches: list[Batch] = []
        self.aliquots: list[Aliquot] = []
        self.tubes: list[Tube] = []

    def batch(self, layout: str, controls: dict[str, str]) -> Batch:
        batch = Batch(**self.where, number=next(self.numbers), layout=layout, controls=controls)
        self.batches.append(batch)
        return batch

    def code(
        self,
        batch: Batch | None = None,
        places: Sequence[str] = ("",),
        volume_ml: float | None = None,
    ) -> list[Tube]:
        """The next code's tubes. Given one place, they all share it."""
        code, position = next(self.codes), next(self.positions)
        aliquot = Aliquot(**self.where, code=code, position=position, batch=batch)
        tubes = [
            Tube(
                aliquot=aliquot,
                suffix=suffix,
                label=tube_label(code, suffix),
                type=kind,
                place=places[n % len(places)],
                volume_ml=volume_ml,
            )
            for n, (suffix, kind) in enumerate(self.tube_types.items())
        ]
        self.aliquots.append(aliquot)
        self.tubes += tubes
        return tubes

    def save(self) -> None:
        for records in (self.batches, self.aliquots, self.tubes):
            insert(records)
