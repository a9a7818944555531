from collections import Counter

import numpy as np
import pytest

from biomarker_science.msa.kind import MSA
from tests.science.msa import oracle
from tests.science.msa.tables import LAB, arrays_of, assay, uses_of

DYES = {"FGA": "G", "TH01": "Y", "D9S162": "R"}


def injection(rng, genotypes, settings):
    """Crowded peaks of round heights and sizes, so that ties and exact thresholds are common."""
    found = {}
    for marker, genotype in zip(settings.markers, genotypes, strict=True):
        scale = rng.choice([0, 1, 5, 10, 20, 200], p=[0.02, 0.08, 0.2, 0.3, 0.37, 0.03])
        for allele in [*genotype, *rng.integers(200, 220, rng.poisson(0.25))]:
            parent = scale * rng.choice([20, 100, 140, 200], p=[0.1, 0.2, 0.3, 0.4])
            for shift in 0, -1, 1, -marker.repeat_length, marker.repeat_length:
                share = 1 if shift == 0 else rng.choice([0] * 14 + [0.05, 0.1, 0.2, 0.25, 0.7])
                size = round(allele + shift + rng.choice([0] * 9 + [-0.1, 0.2, 0.5, -0.6]), 1)
                if height := round(parent * share):
                    found[marker.name, size] = height
    return [
        oracle.Peak(oracle.exact(size), oracle.exact(height), DYES[name], name)
        for (name, size), height in found.items()
    ]


@pytest.mark.parametrize("seed", range(3))
def test_calls_on_random_peaks_equal_the_slow_version(seed):
    rng = np.random.default_rng(seed)
    settings = assay(*DYES, mismatch_markers=2)
    injections = []
    for _ in range(300):
        own, other = rng.integers(200, 220, (2, 3, 2))
        own[:, 1] = np.where(rng.random(3) < 0.25, own[:, 0], own[:, 1])
        urine = other if rng.random() < 0.15 else own
        injections += [injection(rng, own, settings), injection(rng, urine, settings)]
    arrays = arrays_of(
        [
            vars(p) | {"reading": i, "size": float(p.size), "height": float(p.height)}
            for i, peaks in enumerate(injections)
            for p in peaks
        ]
    ).sample(frac=1, random_state=seed)
    uses = uses_of({i: (2 * i, 2 * i + 1) for i in range(300)}, DYES)
    calls = MSA.call(arrays, uses.sample(frac=1, random_state=seed), settings, LAB)
    calls = {(row.sample, row.analyte): row for row in calls.itertuples()}

    seen = Counter()
    for i in range(300):
        loci = [oracle.call_locus(*injections[2 * i : 2 * i + 2], m) for m in settings.markers]
        swapped = sum(discordant for *_, discordant in loci) >= 2
        assert (calls[i, "loh_count"].status == "mismatch") == swapped
        for name, (status, ratio, discordant) in zip(DYES, loci, strict=True):
            if swapped and (discordant or status != "non_evaluable"):
                status, ratio = "mismatch", None
            assert calls[i, name].status == status, (i, name)
            assert calls[i, name].value == pytest.approx(float(ratio or "nan"), nan_ok=True)
            seen[status] += 1
    assert len(seen) == 6
    assert min(seen.values()) >= 20
