"""How often a model is fitted, and about how long that takes. Light enough for a web process."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from biomarker_science.learning.models import MODELS
from biomarker_science.refusal import Refusal

MOST_FITS = 1_000_000
# The engine's own work around a fit.
SECONDS_A_FIT = 3e-4


@dataclass(frozen=True)
class Design:
    """With `by_site`, each site in turn is the test part, and `splits` and `test_share` rest.

    With `folds`, each run of that many splits is one stratified cross-validation, and a
    permutation gets only one such run.
    """

    splits: int
    permutations: int
    test_share: float
    seed: int
    by_site: bool = False
    folds: int = 0

    def parts(self, sites: int) -> int:
        return sites if self.by_site else self.splits

    def shuffled_parts(self, sites: int) -> int:
        return self.folds or self.parts(sites)

    def fits(self, sites: int) -> int:
        """For one model."""
        return self.parts(sites) + self.permutations * self.shuffled_parts(sites)

    def require_feasible(self, sites: int) -> None:
        if self.by_site and sites < 2:
            raise Refusal("Everyone is from one site. Use random splits.", field="design")
        if (fits := self.fits(sites)) > MOST_FITS:
            raise Refusal(
                f"Splits times permutations make {fits:,} fits of a model, and the limit is "
                f"{MOST_FITS:,}. Ask for fewer.",
                field="permutations",
            )

    def seconds(
        self, model: str, people: int, features: int, sites: int, options: Mapping[str, Any]
    ) -> float:
        """On one core."""
        rows = round(people * (1 - (1 / sites if self.by_site else self.test_share)))
        return self.fits(sites) * (MODELS[model].seconds(rows, features, options) + SECONDS_A_FIT)
