"""The rules of docs/msa.md, one locus at a time, in exact fractions and with default settings."""

from dataclasses import dataclass
from fractions import Fraction

FLOOR, STRONG, CEILING = 200, 1000, 30_000


def exact(number):
    return Fraction(str(number))


HALF, NEXT_BASE = exact(0.5), exact(1.5)


@dataclass(eq=False)
class Peak:
    size: Fraction
    height: Fraction
    dye: str
    marker: str


def tallest(peaks):
    return max(peaks, key=lambda p: (p.height, -p.size), default=None)


def height(peak):
    return peak.height if peak else 0


def near(peaks, size):
    return tallest(p for p in peaks if abs(p.size - size) <= HALF)


def artefact(peak, injection, marker):
    for other in injection:
        if other.dye != peak.dye and abs(other.size - peak.size) <= exact(0.3):
            clipped = other.height >= CEILING and peak.height < other.height
            if clipped or peak.height <= exact(0.15) * other.height:
                return "pull-up"
    own = [p for p in injection if p.marker == marker.name]
    for other in own:
        gap = abs(other.size - peak.size)
        if gap < NEXT_BASE and (other.height, other.size) > (peak.height, peak.size):
            balanced = peak.height >= exact(0.6) * other.height
            if not (marker.name == "TH01" and gap > HALF and balanced):
                return "plus-A"
    back = exact(0.7 if marker.repeat_length == 2 else 0.2)
    longer = height(near(own, peak.size + marker.repeat_length))
    shorter = height(near(own, peak.size - marker.repeat_length))
    return "stutter" if peak.height <= back * longer + shorter / 10 else None


def ratio_call(blood, urine, marker):
    ratio = Fraction(max(urine[0], FLOOR), max(urine[1], FLOOR)) / Fraction(blood[0], blood[1])
    below, above = ratio < exact(marker.lower), ratio > exact(marker.upper)
    if min(urine) >= FLOOR:
        return ("loh" if below or above else "negative"), ratio
    if (urine[0] >= STRONG and above) or (urine[1] >= STRONG and below):
        return "loh", ratio
    return "non_evaluable", None


def call_locus(blood_injection, urine_injection, marker):
    """The status before any mismatch, the ratio, and whether the locus counts towards one."""
    kinds = {
        p: artefact(p, injection, marker)
        for injection in (blood_injection, urine_injection)
        for p in injection
        if p.marker == marker.name
    }
    blood = [p for p in blood_injection if p in kinds]
    urine = [p for p in urine_injection if p in kinds]
    ranked = sorted((p for p in blood if not kinds[p]), key=lambda p: (-p.height, p.size))
    if not ranked or not urine:
        return "non_evaluable", None, False
    top = ranked[0].height
    alleles = sorted((p for p in ranked[:2] if p.height >= exact(0.15) * top), key=lambda p: p.size)

    def nearest_to(allele, peak):
        others = [a for a in alleles if a is not allele]
        return all(abs(peak.size - allele.size) < abs(peak.size - a.size) for a in others)

    found = [near([p for p in urine if nearest_to(a, p)], a.size) for a in alleles]

    foreign, shared = [], []
    for peak in urine:
        share = peak.height / tallest(urine).height
        beside = any(abs(peak.size - a.size) < NEXT_BASE for a in alleles)
        if kinds[peak] or peak.height < FLOOR or share < exact(0.25) or beside:
            continue
        twin = near(blood, peak.size)
        if twin and kinds[twin] == "stutter":
            if share > 2 * twin.height / top:
                foreign.append(peak)
        elif twin and twin.height >= exact(0.02) * top:
            shared.append(peak)
        else:
            foreign.append(peak)
    discordant = bool(foreign) and any(
        a.height >= FLOOR and (height(p) < FLOOR or kinds[p] == "stutter")
        for a, p in zip(alleles, found, strict=True)
    )

    smaller = min(a.height for a in alleles)
    homozygous = len(alleles) == 1
    absent = all(height(p) < FLOOR for p in found)
    if (
        tallest(blood + urine).height >= CEILING
        or smaller < max(FLOOR, top / 4)
        or (not homozygous and any(p.height >= max(FLOOR, smaller / 4) for p in ranked[2:]))
        or (homozygous and (shared or (foreign and top < STRONG)))
        or (absent and height(tallest(foreign)) < STRONG)
    ):
        return "non_evaluable", None, discordant
    if homozygous:
        return ("new_allele" if foreign else "non_informative"), None, discordant

    status, ratio = ratio_call([a.height for a in alleles], [height(p) for p in found], marker)
    if foreign:
        return "new_allele", ratio, discordant
    if status == "loh" and kinds[found[0 if ratio > 1 else 1]] == "pull-up":
        return "non_evaluable", None, discordant
    split, summed = False, []
    for peaks, chosen in (blood, alleles), (urine, found):
        summed.append([])
        for allele, peak in zip(alleles, chosen, strict=True):
            others = [p for p in peaks if p not in chosen]
            shoulder = height(tallest(p for p in others if abs(p.size - allele.size) < NEXT_BASE))
            split |= shoulder >= FLOOR and shoulder > height(peak) / 4
            summed[-1].append(height(peak) + shoulder)
    if split and (status == "loh") != (ratio_call(*summed, marker)[0] == "loh"):
        return "non_evaluable", None, discordant
    return status, ratio, discordant
