"""Principal components, and the density of a group of samples over two of them."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from biomarker_science.analyses.settings.explore import COMPONENTS

SMALL = 500
GRID = 41
FEWEST_FOR_DENSITY = 5


@dataclass(frozen=True)
class Components:
    """A column for each component. Its largest loading is positive."""

    scores: np.ndarray
    loadings: np.ndarray
    share: np.ndarray

    def title(self, place: int) -> str:
        return f"Component {place + 1} ({self.share[place]:.1%} of the variance)"


def principal(x: np.ndarray) -> Components:
    """Both solvers are exact; ARPACK finds only the first few, which a large table needs."""
    solver = "full" if min(x.shape) <= SMALL else "arpack"
    pca = PCA(min(COMPONENTS, *x.shape), svd_solver=solver, random_state=0)
    scores = pca.fit_transform(x)
    real = pca.explained_variance_ratio_ > 1e-20
    return Components(scores[:, real], pca.components_[real].T, pca.explained_variance_ratio_[real])


def grid_over(points: np.ndarray) -> np.ndarray:
    """Two rows of evenly spaced positions, across and up, with a margin."""
    margin = 0.12 * np.ptp(points, axis=0)
    return np.linspace(points.min(axis=0) - margin, points.max(axis=0) + margin, GRID).T


def density(points: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Up by across: normal kernels of width SD x n^(-1/6) (Scott's rule), at least a grid step."""
    widths = points.std(axis=0, ddof=1) * len(points) ** (-1 / 6)
    across, up = (
        np.exp(-0.5 * ((axis - values[:, None]) / width) ** 2) / width
        for axis, values, width in zip(
            grid, points.T, np.maximum(widths, grid[:, 1] - grid[:, 0]), strict=True
        )
    )
    return up.T @ across / (2 * np.pi * len(points))


def level_holding(surface: np.ndarray, share: float) -> float:
    """The height whose contour encloses that share of the volume."""
    heights = np.sort(surface, axis=None)[::-1]
    return float(heights[np.searchsorted(heights.cumsum(), share * heights.sum())])
