"""How steady candidate references are. Input is samples × genes on a log2 scale, with no blank.

The sign does not matter, so Cq values serve as they are. Lower is steadier throughout.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist, squareform

FEWEST_GENES = 3


@dataclass(frozen=True)
class GeNorm:
    """m: each gene's M among all the genes.
    order: the genes' places, steadiest first. The first two tie.
    mean_m: the mean M of the best 2, the best 3, and so on.
    v: V(2/3), V(3/4), and so on.
    """

    m: np.ndarray
    order: np.ndarray
    mean_m: np.ndarray
    v: np.ndarray

    @property
    def rank(self) -> np.ndarray:
        """By gene: 1, 1, 3, 4 and so on."""
        place = np.argsort(self.order) + 1
        return np.where(place == 2, 1, place)


def genorm(x: np.ndarray) -> GeNorm:
    """Vandesompele et al. (2002). A gene's M is the mean SD of its differences from the others.

    The gene of largest M is dropped until two remain. V(n/n+1) is the SD of what gene n + 1
    changes in the mean of the best n.
    """
    samples, genes = x.shape
    spread = squareform(pdist((x - x.mean(axis=0)).T)) / np.sqrt(samples - 1)
    sums, left = spread.sum(axis=0), list(range(genes))
    m, dropped, mean_m = sums / (genes - 1), [], []
    while True:
        mean_m.append(sums[left].mean() / (len(left) - 1))
        if len(left) == 2:
            break
        dropped.append(left.pop(int(sums[left].argmax())))
        sums = sums - spread[dropped[-1]]
    order = np.array([*left, *reversed(dropped)])
    v = np.diff(nested_means(x[:, order]), axis=1).std(axis=0, ddof=1)
    return GeNorm(m, order, np.array(mean_m[::-1]).clip(min=0), v)


def nested_means(x: np.ndarray) -> np.ndarray:
    """Each sample's mean of the first 2 columns, the first 3, and so on."""
    return (x.cumsum(axis=1) / np.arange(1, x.shape[1] + 1))[:, 1:]


def _variances(x: np.ndarray) -> np.ndarray:
    """Each gene's own, freed of what the others add through the sample's mean."""
    genes = x.shape[1]
    seen = (x - x.mean(axis=1, keepdims=True)).var(axis=0, ddof=1)
    return ((seen - seen.sum() / (genes * (genes - 1))) * genes / (genes - 2)).clip(min=0)


def normfinder(x: np.ndarray, group: np.ndarray | None = None) -> np.ndarray:
    """Andersen et al. (2004). Without groups, each gene's estimated SD.

    With two or more groups, each of two or more samples: the mean over groups of the gene's
    shrunken distance from its usual level, plus the standard error of that distance.
    """
    if group is None:
        return np.sqrt(_variances(x))
    parts = [x[group == name] for name in np.unique(group)]
    error = np.array([_variances(part) / len(part) for part in parts])
    level = np.array([part.mean(axis=0) - part.mean() for part in parts])
    distance = level - level.mean(axis=0)
    between = max((distance**2).sum() / ((len(parts) - 1) * (x.shape[1] - 1)) - error.mean(), 0)
    kept = between / (between + error) if between else np.zeros_like(error)
    return (np.abs(distance * kept) + np.sqrt(error + kept * error)).mean(axis=0)
