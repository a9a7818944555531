"""The statuses, reasons and flags of MSA calls: fixed phrases, so that they can be counted."""

from enum import StrEnum

STATUSES = {
    "negative": "Negative",
    "loh": "LOH",
    "new_allele": "New allele",
    "non_informative": "Non-informative",
    "non_evaluable": "Non-evaluable",
    "mismatch": "Mismatch",
    "low": "LOH-low",
    "medium": "LOH-medium",
    "high": "LOH-high",
    "failed": "Failed",
    "qns": "QNS",
    "indeterminate": "Indeterminate",
    "incomplete": "Incomplete",
    "enough_dna": "Enough DNA",
    "low_dna": "Little DNA",
}


class Reason(StrEnum):
    NO_READING = "No {tube} reading"
    NO_SIGNAL = "No signal in {tube}"
    TRUNCATED = "The export left out {tube} peaks (ADO)"
    OFF_SCALE = "Flagged off-scale in {tube}"
    SATURATED = "Saturated in {tube}"
    UNSIZED = "A {tube} peak has no size or allele to match by"
    WEAK = "Under the floor in {tube}"

    UNBALANCED = "Blood's second peak is too small to trust"
    THREE_ALLELES = "More than two alleles in blood"
    HIDDEN_ALLELE = "Urine's extra peak may be a weak allele in blood"
    STRAY_PEAK = "Urine has only a weak peak that blood lacks"
    ABSENT = "Blood's alleles are under the floor in urine"
    SPLIT = "A split or shifted peak changes the call"
    INFLATED = "Pull-up may have raised the retained urine allele"
    LOSS_UNPROVEN = "One urine allele under the floor; loss not shown"
    NEW_ALLELE = "Urine has an allele that blood lacks"
    HOMOZYGOUS = "Homozygous blood"
    ALLELE_LOST = "One urine allele under the floor, the other strong"
    OUTSIDE = "Ratio outside the limits"
    WITHIN = "Ratio within the limits"
    FOREIGN = "Urine lacks a blood allele and has a foreign one"

    TWO_PEOPLE = "Blood and urine appear to be from two people"
    FEW_CALLED = "Too few called markers"
    FEW_INFORMATIVE = "Too few informative markers for a negative"

    def of(self, tube: int) -> str:
        return self.format(tube=("blood", "urine")[tube])


class Flag(StrEnum):
    NEW_ALLELE = "New allele: review"
    ADJACENT = "Alleles one repeat apart: stutter overlaps"
    ONE_BASE = "Alleles 1 bp apart: check for plus-A"
    PULL_UP = "A urine allele may include pull-up"
    BORDERLINE = "Ratio near a limit"
    EDITED = "Edited by hand: off-scale flag unknown"

    MIXTURE = "New alleles at several markers: check for contamination"
    LOW_DNA = "Little urine DNA"
    UNREAD = "Some markers have no reading"
