"""What holding a trace against its own lab's others adds to its call."""

import pandas as pd

from apps.assays.injections import screening as chromatograms
from apps.assays.spectra import screening as spectra
from apps.randomization.models import Round
from apps.studies.models import Lab


def apply(round: Round, lab: Lab, called: pd.DataFrame) -> pd.DataFrame:
    return chromatograms.apply(round, lab, spectra.apply(round, lab, called))


def refresh(round: Round, lab: Lab) -> set[str]:
    """After a lab's calls, the other codes that those may have put out of date."""
    return spectra.refresh(round, lab) | chromatograms.refresh(round, lab)
