"""Each analysis's settings. Forms, the API schema and the command line are made from these.

Settings are flat: scalars, Literals and lists of text. `choose` says where a form finds a field's
choices: among the columns, the numeric columns (`marker`) or the outcome groups.
"""

from biomarker_science.analyses.settings.accuracy import AccuracySettings
from biomarker_science.analyses.settings.agreement import AgreementSettings
from biomarker_science.analyses.settings.bias import BiasSettings
from biomarker_science.analyses.settings.classifier import ClassifierSettings
from biomarker_science.analyses.settings.common import OutcomeSettings, Settings
from biomarker_science.analyses.settings.contrasts import ContrastsSettings
from biomarker_science.analyses.settings.cutoffs import CutoffsSettings
from biomarker_science.analyses.settings.explore import ExploreSettings
from biomarker_science.analyses.settings.references import ReferencesSettings
from biomarker_science.analyses.settings.screening import ScreeningSettings
from biomarker_science.analyses.settings.signature import SignatureSettings
from biomarker_science.analyses.settings.validation import ValidationSettings
from biomarker_science.analyses.settings.verdict import VerdictSettings

__all__ = [
    "AccuracySettings",
    "AgreementSettings",
    "BiasSettings",
    "ClassifierSettings",
    "ContrastsSettings",
    "CutoffsSettings",
    "ExploreSettings",
    "OutcomeSettings",
    "ReferencesSettings",
    "ScreeningSettings",
    "Settings",
    "SignatureSettings",
    "ValidationSettings",
    "VerdictSettings",
]
