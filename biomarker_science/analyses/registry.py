"""The analyses on offer. Light enough for a web process: a module loads only when it is run."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from threadpoolctl import threadpool_limits

from biomarker_science.analyses.settings import (
    AccuracySettings,
    AgreementSettings,
    BiasSettings,
    ClassifierSettings,
    ContrastsSettings,
    CutoffsSettings,
    ExploreSettings,
    ReferencesSettings,
    ScreeningSettings,
    Settings,
    SignatureSettings,
    ValidationSettings,
    VerdictSettings,
)
from biomarker_science.analyses.settings.haemolysis import HaemolysisSettings
from biomarker_science.analyses.settings.peak_diagnostics import (
    HeatMapsSettings,
    PeakErrorsSettings,
)
from biomarker_science.analyses.settings.platforms import PlatformsSettings
from biomarker_science.analyses.settings.update import UpdateSettings

if TYPE_CHECKING:
    from biomarker_science.analyses.dataset import Dataset
    from biomarker_science.executor import Executor
    from biomarker_science.report import Report


@dataclass(frozen=True)
class Analysis:
    """The module `biomarker_science.analyses.<name>`, and the table that it takes.

    shape "samples": a row per sample, with participant, site, visit, outcome, the study's fields
        and a column per analyte.
    shape "results": a row per result, with sample, lab, marker, result, and optionally
        participant and result_reason.
    by_plan_only: the portal runs it from a round's plan or a page of its own, never the usual form.
    module: where it is, if not under its name.
    raw: it takes a table as the assay gave it (Cq), before any normalization.
    """

    name: str
    title: str
    description: str
    settings: type[Settings]
    shape: Literal["samples", "results"]
    needs_outcomes: bool
    by_plan_only: bool = False
    module: str = ""
    raw: bool = False

    def run(self, data: Dataset, settings: Settings, executor: Executor) -> Report:
        """`executor` must have been seeded with `settings.seed`."""
        module = import_module(f"{__package__}.{self.module or self.name}")
        # What threads share out can differ in its last bit, and a bundle must give the same one.
        with threadpool_limits(1):
            return module.run(data, settings, executor)


ANALYSES: dict[str, Analysis] = {
    analysis.name: analysis
    for analysis in [
        Analysis(
            name="accuracy",
            title="Accuracy",
            description="How well a marker tells cases from controls: the 2×2 table, sensitivity, "
            "specificity, predictive values, AUC and the SS/PV-ROC plot.",
            settings=AccuracySettings,
            shape="samples",
            needs_outcomes=True,
        ),
        Analysis(
            name="verdict",
            title="Verdict",
            description="Whether a marker, at a threshold fixed beforehand, reaches the least "
            "acceptable sensitivity and specificity.",
            settings=VerdictSettings,
            shape="samples",
            needs_outcomes=True,
            by_plan_only=True,
        ),
        Analysis(
            name="validation",
            title="Validation of a frozen model",
            description="How a frozen model does on people whom it has never seen: its ROC curve "
            "at each lab, and its calibration. Nothing is refitted.",
            settings=ValidationSettings,
            shape="samples",
            needs_outcomes=True,
            by_plan_only=True,
        ),
        Analysis(
            name="update",
            title="Update of a frozen model",
            description="How a frozen model does on new people, overall and by site; whether it "
            "needs a new intercept, a recalibration or a refit; and what it adds to other tests.",
            settings=UpdateSettings,
            shape="samples",
            needs_outcomes=True,
            by_plan_only=True,
        ),
        Analysis(
            name="agreement",
            title="Agreement between labs",
            description="How often labs make the same call on the same sample and how much of "
            "that chance explains, or how close their numbers are.",
            settings=AgreementSettings,
            shape="results",
            needs_outcomes=False,
        ),
        Analysis(
            name="bias",
            title="Bias",
            description="Whether collection, storage, site, batch, age or sex could pass for the "
            "disease, and which samples to leave out to find out.",
            settings=BiasSettings,
            shape="samples",
            needs_outcomes=True,
        ),
        Analysis(
            name="classifier",
            title="Classifier",
            description="How well a model of many markers tells cases from controls whom it has "
            "not seen, and whether that beats chance.",
            settings=ClassifierSettings,
            shape="samples",
            needs_outcomes=True,
        ),
        Analysis(
            name="signature",
            title="Signature",
            description="A few features and their formula, chosen among many by penalized "
            "logistic regression, and how well that search does on people whom it has not seen.",
            settings=SignatureSettings,
            shape="samples",
            needs_outcomes=True,
        ),
        Analysis(
            name="contrasts",
            title="Group contrasts",
            description="Several models on several contrasts in one table: the cases against each "
            "control group, and against all together.",
            settings=ContrastsSettings,
            shape="samples",
            needs_outcomes=True,
        ),
        Analysis(
            name="explore",
            title="Components and clusters",
            description="Explore which samples are alike, by principal components and a heat map, "
            "and whether outcome, lab, batch or any other field goes with that.",
            settings=ExploreSettings,
            shape="samples",
            needs_outcomes=True,
        ),
        Analysis(
            name="heat_maps",
            title="Heat maps around peaks",
            description="The spectra near a model's peaks, in order of collection within each "
            "group, where a bias from storage shows. It needs the spectra, and so the portal.",
            settings=HeatMapsSettings,
            shape="samples",
            needs_outcomes=True,
            by_plan_only=True,
            module="peak_diagnostics.maps",
        ),
        Analysis(
            name="peak_errors",
            title="Peaks in training and validation",
            description="Each of the training round's best peaks as a classifier by itself: its "
            "error there, its error at each validating lab, and whether its direction held.",
            settings=PeakErrorsSettings,
            shape="samples",
            needs_outcomes=True,
            by_plan_only=True,
            module="peak_diagnostics.errors",
        ),
        Analysis(
            name="haemolysis",
            title="Haemolysis",
            description="From a red-cell dilution series: the miRNAs that haemolysis affects, and "
            "a curve that estimates it in new samples.",
            settings=HaemolysisSettings,
            shape="samples",
            needs_outcomes=False,
            by_plan_only=True,
            raw=True,
        ),
        Analysis(
            name="platforms",
            title="Agreement between platforms",
            description="The same samples on two platforms, marker by marker: concordance, bias, "
            "limits of agreement and agreement on detection.",
            settings=PlatformsSettings,
            shape="samples",  # which the portal turns into a row per result
            needs_outcomes=False,
            by_plan_only=True,
            module="agreement.platforms",
            raw=True,
        ),
        Analysis(
            name="references",
            title="Reference miRNAs",
            description="Which few miRNAs are steady enough to normalize to, by geNorm and "
            "NormFinder, and find what the global mean finds.",
            settings=ReferencesSettings,
            shape="samples",
            needs_outcomes=True,
            raw=True,
        ),
        Analysis(
            name="screening",
            title="Screening",
            description="Which features differ between groups, each taken alone, with false "
            "discoveries held in check: a volcano plot and a ranked table.",
            settings=ScreeningSettings,
            shape="samples",
            needs_outcomes=True,
        ),
        Analysis(
            name="cutoffs",
            title="Cut-offs",
            description="Each marker's LOH limits from the ratios of healthy matched pairs, and "
            "how often a healthy sample would then be positive somewhere in the panel.",
            settings=CutoffsSettings,
            shape="samples",
            needs_outcomes=True,
        ),
    ]
}
ON_REQUEST = {name: a for name, a in ANALYSES.items() if not a.by_plan_only}
