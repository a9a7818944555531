"""How much DNA a urine gave. Too little makes ratios unreliable, so it is flagged."""

import numpy as np
import pandas as pd

from biomarker_science.msa.settings import MsaSettings
from biomarker_science.msa.words import Flag


def grade_yields(entered: pd.DataFrame, settings: MsaSettings) -> pd.DataFrame:
    low = entered["value"].to_numpy() < settings.min_dna_ng
    return entered.assign(
        status=np.where(low, "low_dna", "enough_dna"),
        reason=np.where(low, f"Under {settings.min_dna_ng:g} ng", ""),
        sample_flag=np.where(low, str(Flag.LOW_DNA), ""),
    )
