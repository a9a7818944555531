"""The panel and the calling rules of an MSA assay. docs/msa.md explains each."""

import re
from itertools import pairwise
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from biomarker_science.checked import Checked

SCORE, DNA = "loh_count", "urine_dna_ng"
NO_PRODUCT = "none"
BLOOD, URINE = "B", "U"


def name_key(name: str) -> str:
    """What two spellings of one name share: THO1 and TH01, IFN-A and ifna."""
    return "".join(filter(str.isalnum, name.casefold())).replace("o", "0")


def name_keys(names: str) -> set[str]:
    return {name_key(name) for name in names.split(",")} - {""}


class Marker(Checked):
    name: str = Field(
        min_length=1,
        max_length=40,
        title="Marker",
        description="The marker's name; letter case and punctuation need not match the export.",
    )
    lower: float = Field(
        gt=0, lt=1, title="Lower limit", description="A ratio below this is LOH; it is under 1."
    )
    upper: float = Field(
        gt=1, le=100, title="Upper limit", description="A ratio above this is LOH; it is over 1."
    )
    repeat_length: int = Field(
        ge=2,
        le=6,
        title="Repeat length (bp)",
        description="Bases in one repeat, such as 2 for (CA)n, which tells where stutter falls.",
    )
    dye: Literal["", "B", "G", "Y", "R", "P", "O"] = Field(
        "",
        title="Dye",
        description="The dye's letter (B, G, Y, R, P or O), for exports that name no markers.",
    )
    size_min: float | None = Field(
        None,
        ge=20,
        le=1200,
        title="Smallest size (bp)",
        description="The shortest allele expected, for exports that name no markers.",
    )
    size_max: float | None = Field(
        None,
        ge=20,
        le=1200,
        title="Largest size (bp)",
        description="The longest allele expected, for exports that name no markers.",
    )
    multiplex: str = Field(
        "",
        max_length=40,
        title="Multiplex",
        description="The PCR tube that holds this marker, such as MP1, if there are several.",
    )
    control_sizes: str = Field(
        "",
        max_length=60,
        coerce_numbers_to_str=True,
        title="Control sizes (bp)",
        description='The positive control\'s alleles, such as 185/200; "none" if it gives no '
        "product. Left empty, any peak will do.",
    )
    aliases: str = Field(
        "",
        max_length=200,
        title="Other names",
        description="Other names that exports give this marker, with commas between them.",
    )

    @field_validator("name")
    @classmethod
    def _usable_name(cls, name: str) -> str:
        if not name_key(name):
            raise ValueError("A marker's name needs a letter or a digit.")
        if name_key(name) == name_key(SCORE):
            raise ValueError("This name is kept for the count of positive markers. Choose another.")
        if name_key(name) == name_key(DNA):
            raise ValueError("This name is kept for the urine's DNA yield. Choose another.")
        return name

    @field_validator("control_sizes")
    @classmethod
    def _plain_sizes(cls, written: str) -> str:
        if written.casefold() in ("", NO_PRODUCT, "no product"):
            return written and NO_PRODUCT
        parts = re.split(r"\s*(?:[/,;]|and|\s)\s*", written)
        if not all(re.fullmatch(r"\d+(\.\d+)?", p) and 20 <= float(p) <= 1200 for p in parts):
            raise ValueError('Write sizes from 20 to 1200, such as 185/200 or 169.5, or "none".')
        return "/".join(f"{size:g}" for size in sorted(set(map(float, parts))))

    @field_validator("multiplex")
    @classmethod
    def _usable_multiplex(cls, name: str) -> str:
        if name and not name_key(name):
            raise ValueError("A multiplex's name needs a letter or a digit. Or leave it empty.")
        return name

    @field_validator("size_max")
    @classmethod
    def _whole_range(cls, largest: float | None, info: ValidationInfo) -> float | None:
        if "size_min" not in info.data:
            return largest
        smallest = info.data["size_min"]
        if (smallest is None) != (largest is None):
            raise ValueError("Give both the smallest and the largest size, or neither.")
        if largest is not None and largest <= smallest:
            raise ValueError("The largest size must be above the smallest.")
        return largest

    @property
    def spellings(self) -> set[str]:
        return {name_key(self.name)} | name_keys(self.aliases)

    @property
    def expected_sizes(self) -> tuple[float, ...] | None:
        """The positive control's alleles, shortest first; None where they are not stated."""
        if self.control_sizes == NO_PRODUCT:
            return ()
        return tuple(map(float, self.control_sizes.split("/"))) if self.control_sizes else None

    @property
    def size_range(self) -> tuple[float, float] | None:
        """Where unnamed peaks of its dye belong to it; None if it can take no unnamed peaks."""
        if not self.dye or self.size_min is None or self.size_max is None:
            return None
        return self.size_min, self.size_max


def default_panel() -> list[Marker]:
    """Tables 5 to 7 of the pivotal validation trial of MSA for bladder cancer; K562's sizes."""
    columns = [name for name in Marker.model_fields if name != "aliases"]
    rows = [
        ("D4S243", 0.68, 1.33, 4, "B", 165, 192, "MP1", "169"),
        ("FGA", 0.60, 1.43, 4, "G", 299, 361, "MP1", "328"),
        ("D9S747", 0.63, 1.42, 4, "G", 179, 201, "MP1", "185"),
        ("D17S654", 0.71, 1.36, 2, "Y", 194, 218, "MP1", "216"),
        ("D17S695", 0.49, 1.61, 4, "R", 170, 220, "MP1", "185/200"),
        ("MBP", 0.63, 1.45, 4, "B", 200, 242, "MP2", "207/215"),
        ("MBPA", 0.71, 1.37, 4, "B", 119, 151, "MP2", "119"),
        ("D16S310", 0.60, 1.34, 4, "G", 127, 170, "MP2", "155/160"),
        ("D9S162", 0.51, 1.53, 2, "Y", 117, 148, "MP2", "143"),
        ("TH01", 0.46, 1.53, 4, "Y", 174, 209, "MP2", "198"),
        ("IFN-A", 0.68, 1.43, 2, "R", 132, 152, "MP2", NO_PRODUCT),
        ("D21S1245", 0.58, 1.42, 4, "G", 209, 293, "MP3", "236/255"),
        ("D20S48", 0.62, 1.46, 2, "Y", 251, 269, "MP3", "261"),
        ("D9S171", 0.72, 1.36, 2, "Y", 109, 129, "MP3", "126"),
        # Table 6 says red, but its primer in Table 5 carries 6FAM, which is blue.
        ("D16S476", 0.54, 1.65, 4, "B", 176, 230, "MP3", "187/209"),
    ]
    return [Marker.model_validate(dict(zip(columns, row, strict=True))) for row in rows]


class MsaSettings(Checked):
    markers: list[Marker] = Field(
        default_factory=default_panel,
        min_length=1,
        max_length=200,
        title="Panel",
        description="The markers that are called, each with its own ratio limits.",
    )
    reference_specimen: str = Field(
        "blood",
        min_length=1,
        max_length=40,
        title="Specimen in tube B",
        description="The specimen type that shows a person's own alleles.",
    )
    test_specimen: str = Field(
        "urine",
        min_length=1,
        max_length=40,
        title="Specimen in tube U",
        description="The specimen type that is tested for loss of an allele.",
    )
    min_height: float = Field(
        200,
        ge=1,
        le=10_000,
        title="Floor (RFU)",
        description="A peak under this height is too weak to measure.",
    )
    strong_height: float = Field(
        1000,
        ge=1,
        le=100_000,
        title="Strong peak (RFU)",
        description="An allele's absence is believed only beside a peak at least this tall.",
    )
    size_tolerance: float = Field(
        0.5,
        ge=0.05,
        lt=1,
        title="Size tolerance (bp)",
        description="A urine peak this close to a blood allele is the same allele.",
    )
    stutter_fraction: float = Field(
        0.2,
        ge=0,
        lt=1,
        title="Stutter, repeats of 3 bp or more",
        description="A peak up to this fraction of the peak one repeat longer is stutter.",
    )
    dinucleotide_stutter_fraction: float = Field(
        0.7,
        ge=0,
        lt=1,
        title="Stutter, repeats of 2 bp",
        description="A peak up to this fraction of the peak 2 bp longer is stutter.",
    )
    forward_stutter_fraction: float = Field(
        0.1,
        ge=0,
        le=0.3,
        title="Forward stutter",
        description="A peak up to this fraction of the peak one repeat shorter is stutter.",
    )
    split_fraction: float = Field(
        0.25,
        ge=0,
        le=1,
        title="Split peak (plus-A)",
        description="A peak 1 bp from an allele and over this fraction of it is checked for "
        "whether it changes the call.",
    )
    one_base_markers: str = Field(
        "TH01",
        max_length=1000,
        title="Markers with alleles 1 bp apart",
        description="Markers, with commas between them, where peaks 1 bp apart can be two "
        "alleles (TH01 9.3 and 10) and not plus-A.",
    )
    one_base_balance: float = Field(
        0.6,
        gt=0,
        le=1,
        title="Balance of alleles 1 bp apart",
        description="At those markers the smaller peak is an allele from this fraction of the "
        "taller.",
    )
    pull_up_fraction: float = Field(
        0.15,
        ge=0,
        lt=1,
        title="Pull-up",
        description="A peak up to this fraction of a peak of the same size in another dye is "
        "pull-up.",
    )
    pull_up_tolerance: float = Field(
        0.3,
        ge=0,
        le=1,
        title="Pull-up distance (bp)",
        description="Peaks in two dyes count as the same size when they are this close.",
    )
    noise_fraction: float = Field(
        0.15,
        ge=0,
        lt=1,
        title="Noise in blood",
        description="Blood is homozygous when its second peak is under this fraction of its first.",
    )
    min_balance: float = Field(
        0.25,
        gt=0,
        lt=1,
        title="Least balance in blood",
        description="Blood's smaller allele must reach this fraction of its taller one.",
    )
    new_allele_fraction: float = Field(
        0.25,
        gt=0,
        le=1,
        title="New allele",
        description="A peak that blood lacks must reach this fraction of urine's tallest to count.",
    )
    trace_fraction: float = Field(
        0.02,
        ge=0,
        lt=1,
        title="Trace in blood",
        description="A urine peak is not new if blood has it at this fraction of its top allele.",
    )
    stutter_excess: float = Field(
        2,
        ge=1,
        le=100,
        title="New allele on a stutter",
        description="Where blood has stutter, urine's peak must be over this many times as "
        "prominent to be new.",
    )
    borderline: float = Field(
        0.05,
        ge=0,
        le=0.25,
        title="Borderline",
        description="A ratio within this fraction of a limit, on either side, is flagged for "
        "review.",
    )
    mismatch_markers: int = Field(
        3,
        ge=1,
        le=200,
        title="Markers for a mismatch",
        description="Blood and urine are from two people when this many markers lack a blood "
        "allele and have a foreign one.",
    )
    min_called: int = Field(
        8,
        ge=1,
        le=200,
        title="Called markers needed",
        description="A sample with fewer called markers, non-informative ones included, fails.",
    )
    min_informative: int = Field(
        4,
        ge=1,
        le=200,
        title="Informative markers needed",
        description="A negative sample with fewer informative markers is indeterminate.",
    )
    medium_from: int = Field(
        3,
        ge=2,
        le=200,
        title="Medium grade from",
        description="The number of positive markers at which low becomes medium.",
    )
    high_from: int = Field(
        5,
        ge=3,
        le=200,
        title="High grade from",
        description="The number of positive markers at which medium becomes high.",
    )

    control_tolerance: float = Field(
        1.5,
        ge=0.1,
        le=10,
        title="Control size tolerance (bp)",
        description="How far the positive control's alleles may lie from their expected sizes, "
        "which shift between instruments.",
    )
    min_dna_ng: float = Field(
        30,
        ge=0,
        le=100_000,
        title="Least urine DNA (ng)",
        description="A sample with less is flagged, and keeps its call.",
    )

    @field_validator("markers")
    @classmethod
    def _distinct_names(cls, markers: list[Marker]) -> list[Marker]:
        owners: dict[str, Marker] = {}
        multiplexes: dict[str, str] = {}
        for marker in markers:
            for spelling in marker.spellings:
                if spelling in owners:
                    raise ValueError(
                        f"{owners[spelling].name} and {marker.name} share a name or an alias. "
                        "List each marker once."
                    )
                owners[spelling] = marker
            first = multiplexes.setdefault(name_key(marker.multiplex), marker.multiplex)
            if first != marker.multiplex:
                raise ValueError(f"Spell multiplex {first} one way; {marker.name} differs.")
        return markers

    @field_validator("markers")
    @classmethod
    def _distinct_places(cls, markers: list[Marker]) -> list[Marker]:
        places = sorted(
            ((m.multiplex, m.dye), m.size_range, m.name) for m in markers if m.size_range
        )
        if places and not places[0][0][0] and any(m.multiplex for m in markers):
            raise ValueError(f"{places[0][2]} has a dye and sizes, so name its multiplex too.")
        for (channel, sizes, name), (next_channel, next_sizes, next_name) in pairwise(places):
            if channel == next_channel and next_sizes[0] <= sizes[1]:
                raise ValueError(
                    f"{name} and {next_name} overlap in size, in one dye and multiplex. "
                    "Correct their sizes, dyes or multiplexes."
                )
        return markers

    @field_validator("mismatch_markers", "min_called", "min_informative")
    @classmethod
    def _within_panel(cls, count: int, info: ValidationInfo) -> int:
        if "markers" in info.data and count > (size := len(info.data["markers"])):
            raise ValueError(f"This is more markers than the panel has. Enter {size} or less.")
        return count

    @field_validator("strong_height", "min_balance", "high_from")
    @classmethod
    def _in_order(cls, value: float, info: ValidationInfo) -> float:
        lesser = {
            "strong_height": "min_height",
            "min_balance": "noise_fraction",
            "high_from": "medium_from",
        }[str(info.field_name)]
        if value < info.data.get(lesser, value):
            title = cls.model_fields[lesser].title
            raise ValueError(f'This cannot be under "{title}", which is {info.data[lesser]:g}.')
        return value

    @field_validator("test_specimen")
    @classmethod
    def _two_specimens(cls, specimen: str, info: ValidationInfo) -> str:
        if specimen.casefold() == info.data.get("reference_specimen", "").casefold():
            raise ValueError("The two tubes need different specimen types.")
        return specimen

    @property
    def multiplexes(self) -> list[str]:
        return list(dict.fromkeys(m.multiplex for m in self.markers if m.multiplex))


class MsaLabSettings(Checked):
    ceiling: float = Field(
        30_000,
        ge=1000,
        le=1_000_000,
        title="Ceiling (RFU)",
        description="The height at which your instrument saturates; a marker with a peak this "
        "tall is not called.",
    )
