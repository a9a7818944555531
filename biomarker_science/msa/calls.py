"""Call each marker of each blood and urine pair, then grade the pair."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomarker_science.msa.alleles import Alleles, find_alleles
from biomarker_science.msa.peaks import BASE, SHOULDER, SLACK, Artefact, Traces, gather
from biomarker_science.msa.settings import SCORE, MsaLabSettings, MsaSettings
from biomarker_science.msa.words import Flag, Reason

# Where it holds, the status that it gives, and why. The first rule that holds decides.
Rule = tuple[np.ndarray, str, str]

POSITIVE = ["loh", "new_allele", "low", "medium", "high"]


@dataclass(frozen=True)
class Verdicts:
    rules: Sequence[Rule]
    chosen: np.ndarray

    @classmethod
    def of(cls, rules: Sequence[Rule]) -> "Verdicts":
        return cls(rules, np.argmax([holds for holds, _, _ in rules], axis=0))

    def are(self, *statuses: str) -> np.ndarray:
        return np.array([status in statuses for _, status, _ in self.rules])[self.chosen]

    def columns(self) -> dict[str, np.ndarray]:
        words = np.array([(status, str(why)) for _, status, why in self.rules], dtype=object)
        return {"status": words[self.chosen, 0], "reason": words[self.chosen, 1]}


def call(
    arrays: pd.DataFrame, uses: pd.DataFrame, settings: MsaSettings, lab_settings: MsaLabSettings
) -> pd.DataFrame:
    """A row per sample and marker, each sample's `loh_count` last. See `AssayKind.call`."""
    traces = gather(arrays, uses, settings, lab_settings.ceiling)
    alleles = find_alleles(traces, settings)
    peaks = traces.peaks
    shape = len(traces.samples), len(settings.markers)

    def count(holds: np.ndarray) -> np.ndarray:
        return holds.reshape(shape).sum(axis=1)

    ratio, measured, ratio_rules = _ratio_rules(traces, alleles, settings)
    rules = [
        *_signal_rules(traces, settings, lab_settings),
        *_genotype_rules(traces, alleles, settings),
        *ratio_rules,
    ]
    discordant = _discordant(traces, alleles, settings)
    two_people = count(discordant) >= settings.mismatch_markers
    swapped = np.repeat(two_people, shape[1])
    evaluable = ~Verdicts.of(rules).are("non_evaluable")
    markers = Verdicts.of(
        [
            (swapped & discordant, "mismatch", Reason.FOREIGN),
            (swapped & evaluable, "mismatch", Reason.TWO_PEOPLE),
            *rules,
        ]
    )

    unfit: list[Rule] = [
        *((count(traces.read[:, t]) == 0, "incomplete", Reason.NO_READING.of(t)) for t in (0, 1)),
        (two_people, "mismatch", Reason.TWO_PEOPLE),
    ]
    graded, sample_flags = grade(lambda *statuses: count(markers.are(*statuses)), settings, unfit)
    sample_flags[Flag.UNREAD] = (count(~(traces.read[:, 0] & traces.read[:, 1])) > 0) & (
        graded["status"] != "incomplete"
    )

    has_ratio = measured & markers.are("negative", *POSITIVE)
    weak = peaks.height[alleles.urine] < settings.min_height
    marker_flags = _marker_flags(traces, alleles, markers, settings)
    # A bound says little about where the ratio lies, so it is never near a limit.
    by_ratio = has_ratio & markers.are("negative", "loh") & ~weak.any(axis=0)
    marker_flags[Flag.BORDERLINE] = by_ratio & _near_a_limit(ratio, settings)
    per_marker = {
        "value": np.where(has_ratio, ratio, np.nan),
        "qualifier": np.array(["", "<", ">"], dtype=object)[has_ratio * (weak[0] + 2 * weak[1])],
        **markers.columns(),
        "positive": markers.are(*POSITIVE),
        "has_call": markers.are("negative", *POSITIVE),
        "flags": _joined(marker_flags),
        **_details(traces, alleles),
    }
    per_sample = {
        "value": graded["value"],
        "qualifier": np.full(shape[0], "", dtype=object),
        **graded,
        "flags": _joined(sample_flags),
    }
    return _table(traces.samples, [m.name for m in settings.markers], per_marker, per_sample)


def grade(
    count: Callable[..., np.ndarray], settings: MsaSettings, unfit: Sequence[Rule] = ()
) -> tuple[dict[str, np.ndarray], dict[Flag, np.ndarray]]:
    """Each sample's call and flags. `count(*statuses)` is how many of its markers have those.

    `unfit` holds the rules that deny a sample a call whatever its markers say.
    """
    positives = count(*POSITIVE)
    informative = positives + count("negative")
    called = informative + count("non_informative")
    samples = Verdicts.of(
        [
            *unfit,
            (called < settings.min_called, "failed", Reason.FEW_CALLED),
            (positives >= settings.high_from, "high", ""),
            (positives >= settings.medium_from, "medium", ""),
            (positives > 0, "low", ""),
            (informative < settings.min_informative, "indeterminate", Reason.FEW_INFORMATIVE),
            (positives == 0, "negative", ""),
        ]
    )
    new_alleles = count("new_allele")
    columns = {
        "value": np.where(samples.are("negative", *POSITIVE), positives, np.nan),
        **samples.columns(),
        "positive": samples.are(*POSITIVE),
        "has_call": samples.are("negative", *POSITIVE),
        "called": called,
        "informative": informative,
    }
    return columns, {
        Flag.NEW_ALLELE: new_alleles > 0,
        Flag.MIXTURE: new_alleles >= max(2, settings.mismatch_markers),
    }


def _signal_rules(traces: Traces, settings: MsaSettings, lab: MsaLabSettings) -> list[Rule]:
    """Faults of one tube, whatever the other shows."""
    unplaced = traces.tallest_unplaced
    faults = {
        Reason.NO_READING: ~traces.read,
        Reason.NO_SIGNAL: traces.tallest == 0,
        Reason.OFF_SCALE: traces.off_scale,
        Reason.SATURATED: traces.tallest >= lab.ceiling,
        Reason.TRUNCATED: traces.truncated,
        Reason.WEAK: traces.tallest < settings.min_height,
        Reason.UNSIZED: (unplaced >= settings.min_height)
        & (unplaced * SLACK >= settings.noise_fraction * traces.tallest),
    }
    return [
        (holds[:, tube], "non_evaluable", reason.of(tube))
        for reason, holds in faults.items()
        for tube in (0, 1)
    ]


def _genotype_rules(traces: Traces, alleles: Alleles, settings: MsaSettings) -> list[Rule]:
    """Whether blood's genotype can be trusted, and whether urine adds to it."""
    height, floor = traces.peaks.height, settings.min_height
    homozygous = alleles.blood[1] < 0
    taller = height[alleles.blood].max(axis=0)
    smaller = np.where(homozygous, taller, height[alleles.blood].min(axis=0))
    third = height[alleles.third]
    three = ~homozygous & (third >= floor) & (third * SLACK >= settings.min_balance * smaller)
    foreign = alleles.foreign >= 0
    # A weak blood may have dropped the very allele that urine shows.
    hidden = homozygous & ((alleles.shared >= 0) | (foreign & (taller < settings.strong_height)))
    absent = height[alleles.urine].max(axis=0) < floor
    stray = foreign & absent & (height[alleles.foreign] < settings.strong_height)
    return [
        (smaller < floor, "non_evaluable", Reason.WEAK.of(0)),
        (smaller * SLACK < settings.min_balance * taller, "non_evaluable", Reason.UNBALANCED),
        (three, "non_evaluable", Reason.THREE_ALLELES),
        (hidden, "non_evaluable", Reason.HIDDEN_ALLELE),
        (stray, "non_evaluable", Reason.STRAY_PEAK),
        (foreign, "new_allele", Reason.NEW_ALLELE),
        (absent, "non_evaluable", Reason.ABSENT),
        (homozygous, "non_informative", Reason.HOMOZYGOUS),
    ]


def _ratio_rules(
    traces: Traces, alleles: Alleles, settings: MsaSettings
) -> tuple[np.ndarray, np.ndarray, list[Rule]]:
    """Each ratio (a bound where one urine allele is weak), where it stands, and its rules."""
    height, floor = traces.peaks.height, settings.min_height
    lower, upper = np.tile(
        [(m.lower, m.upper) for m in settings.markers], (len(traces.samples), 1)
    ).T

    def judge(blood: np.ndarray, urine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weak = urine < floor
        # Blood under the floor is never called; raising it only keeps the division defined.
        (blood_1, blood_2), (urine_1, urine_2) = np.maximum((blood, urine), floor)
        ratio = (urine_1 / urine_2) / (blood_1 / blood_2)
        past = np.array([ratio * SLACK < lower, ratio > upper * SLACK])
        lost = (past & weak & (urine[::-1] >= settings.strong_height)).any(axis=0)
        return ratio, np.where(weak.any(axis=0), lost, past.any(axis=0))

    pairs = height[np.array([alleles.blood, alleles.urine])]
    shoulders = height[np.array([alleles.blood_shoulder, alleles.urine_shoulder])]
    ratio, loh = judge(*pairs)
    split = (shoulders > settings.split_fraction * pairs * SLACK) & (shoulders >= floor)
    in_doubt = split.any(axis=(0, 1)) & (loh != judge(*(pairs + shoulders))[1])
    bounded = (pairs[1] < floor).any(axis=0)
    retained = np.where(ratio > 1, *alleles.urine)
    inflated = traces.peaks.artefact[retained] == Artefact.PULL_UP
    rules: list[Rule] = [
        (in_doubt, "non_evaluable", Reason.SPLIT),
        (inflated & loh, "non_evaluable", Reason.INFLATED),
        (bounded & loh, "loh", Reason.ALLELE_LOST),
        (bounded, "non_evaluable", Reason.LOSS_UNPROVEN),
        (loh, "loh", Reason.OUTSIDE),
        (~loh, "negative", Reason.WITHIN),
    ]
    return ratio, (alleles.blood[1] >= 0) & (loh | ~bounded), rules


def _near_a_limit(ratio: np.ndarray, settings: MsaSettings) -> np.ndarray:
    limits = np.array([(m.lower, m.upper) for m in settings.markers])
    off = np.abs(ratio.reshape(-1, len(limits), 1) / limits - 1).min(axis=2).ravel()
    return off < settings.borderline * SLACK


def _discordant(traces: Traces, alleles: Alleles, settings: MsaSettings) -> np.ndarray:
    """Where urine lacks a blood allele and has a foreign one.

    Saturation spoils a ratio but not a genotype, so it does not hide a swap.
    """
    peaks = traces.peaks
    # A stranger's stutter often falls on one of blood's sizes.
    missing = (peaks.height[alleles.urine] < settings.min_height) | (
        peaks.artefact[alleles.urine] == Artefact.STUTTER
    )
    lacks = (missing & (peaks.height[alleles.blood] >= settings.min_height)).any(axis=0)
    return lacks & (alleles.foreign >= 0) & ~traces.truncated.any(axis=1)


def _marker_flags(
    traces: Traces, alleles: Alleles, markers: Verdicts, settings: MsaSettings
) -> dict[Flag, np.ndarray]:
    peaks = traces.peaks
    dinucleotide = np.tile([m.repeat_length == 2 for m in settings.markers], len(traces.samples))
    compared = markers.are("negative", *POSITIVE) & (alleles.blood[1] >= 0)
    gap = peaks.position[alleles.blood[1]] - peaks.position[alleles.blood[0]]
    pulled = (peaks.artefact[alleles.urine] == Artefact.PULL_UP) & (
        peaks.height[alleles.urine] >= settings.min_height
    )
    return {
        Flag.NEW_ALLELE: markers.are("new_allele"),
        Flag.ADJACENT: compared & dinucleotide & (np.abs(gap - 2 * BASE) <= BASE // 2),
        Flag.ONE_BASE: compared & (gap < SHOULDER),
        Flag.PULL_UP: compared & pulled.any(axis=0),
        Flag.EDITED: traces.edited.any(axis=1),
    }


def _joined(flags: Mapping[Flag, np.ndarray]) -> np.ndarray:
    texts = [
        "; ".join(flag for bit, flag in enumerate(flags) if bits >> bit & 1)
        for bits in range(1 << len(flags))
    ]
    bits = sum(holds.astype(int) << bit for bit, holds in enumerate(flags.values()))
    return np.array(texts, dtype=object)[bits]


def _details(traces: Traces, alleles: Alleles) -> dict[str, np.ndarray]:
    """An allele that was sought in urine and not found has height 0; one not sought has none."""
    peaks = traces.peaks
    chosen = alleles.blood >= 0
    pairs = {
        "size": peaks.size[alleles.blood],
        "reference_height": np.where(chosen, peaks.height[alleles.blood], np.nan),
        "test_height": np.where(chosen & traces.read[:, 1], peaks.height[alleles.urine], np.nan),
    }
    details = {f"{name}_{i + 1}": pair[i] for name, pair in pairs.items() for i in (0, 1)}
    return details | {"new_allele_size": peaks.size[alleles.foreign]}


def _table(
    samples: pd.Index,
    markers: list[str],
    per_marker: Mapping[str, np.ndarray],
    per_sample: Mapping[str, np.ndarray],
) -> pd.DataFrame:
    shape = len(samples), len(markers)
    columns = {
        name: np.column_stack(
            [
                per_marker[name].reshape(shape) if name in per_marker else np.full(shape, np.nan),
                per_sample.get(name, np.full(len(samples), np.nan)),
            ]
        ).ravel()
        for name in {**per_marker, **per_sample}
    }
    positive = pd.arrays.BooleanArray(columns["positive"], ~columns.pop("has_call"))
    return pd.DataFrame(
        {
            "sample": samples.repeat(len(markers) + 1),
            "analyte": np.tile(np.array([*markers, SCORE], dtype=object), len(samples)),
            **columns,
            "positive": positive,
        }
    )
