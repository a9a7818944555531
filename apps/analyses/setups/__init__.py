"""What the portal does for one analysis in particular. Most need nothing."""

from collections.abc import Callable, Set
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from apps.analyses.models import Analysis
from apps.core.inputs.forms import Choices
from apps.core.jobs import Attempt
from apps.randomization.models import Round
from apps.studies.endpoints import Action
from apps.studies.models import AssayVersion, Member
from biomarker_science.analyses.dataset import Dataset

Values = dict[str, Any]

PATHS = {
    "accuracy": "apps.analyses.setups.accuracy:SETUP",
    "agreement": "apps.analyses.setups.agreement:SETUP",
    "bias": "apps.analyses.setups.bias:SETUP",
    "classifier": "apps.analyses.classifier:SETUP",
    "contrasts": "apps.analyses.contrasts:SETUP",
    "cutoffs": "apps.analyses.cutoffs:SETUP",
    "explore": "apps.analyses.explore:SETUP",
    "heat_maps": "apps.analyses.diagnostics.training:HEAT_MAPS",
    "peak_errors": "apps.analyses.diagnostics.training:PEAK_ERRORS",
    "signature": "apps.analyses.signature:SETUP",
    "update": "apps.analyses.updating.setup:SETUP",
    "platforms": "apps.analyses.platforms:SETUP",
    "references": "apps.analyses.references:SETUP",
    "screening": "apps.analyses.setups.screening:SETUP",
    "validation": "apps.analyses.setups:OF_A_MODEL",
    "verdict": "apps.analyses.setups:OF_A_MODEL",
}


@dataclass(frozen=True)
class Adoption:
    """changes(version, found): the assay settings that change, given the report's `artifact`."""

    artifact: str
    changes: Callable[[AssayVersion, Any], Values]


@dataclass(frozen=True, kw_only=True)
class Setup:
    """Each part has a default that changes nothing.

    usual(round, visits, usual): more settings to start from, given the common ones.
    dictated(round): settings that follow from the round, and that no request may state.
    settle(round, settings, stated): a request's valid settings, completed or refused. `stated`
        names those that it gave.
    choices(round, member, offered): the form's choices, given the common ones.
    form(action): the form, given the common one.
    attach(data, analysis, attempt): the dataset, given the common one. `attempt` is None outside
        a job. It may complete `analysis.settings`.
    is_stale(analysis): whether what `attach` took from another round has changed since.
    adoption: what a coordinator can take over into a new assay version.
    for_attach: stored settings that only `attach` reads, and the method never sees.
    pools_labs: it can take every lab's results at once.
    follows_plan: it starts from the row filters and the visit of the round's plan.
    keeps_failed: codes with no usable trace keep their rows, as indeterminate results.
    """

    usual: Callable[[Round, pd.DataFrame, Values], Values] = lambda *_: {}
    dictated: Callable[[Round], Values] = lambda round: {}
    settle: Callable[[Round, Values, Set[str]], Values] = lambda round, settings, stated: settings
    choices: Callable[[Round, Member, Choices], Choices] = lambda round, by, offered: offered
    form: Callable[[Action], Action] = lambda action: action
    attach: Callable[[Dataset, Analysis, Attempt | None], Dataset] = lambda data, *_: data
    is_stale: Callable[[Analysis], bool] = lambda analysis: False
    adoption: Adoption | None = None
    for_attach: tuple[str, ...] = ()
    pools_labs: bool = False
    follows_plan: bool = False
    keeps_failed: bool = False


OF_A_MODEL = Setup(keeps_failed=True)


def of(name: str) -> Setup:
    """Loaded on demand, since a setup may use the services that ask for it."""
    return resolve_name(PATHS[name]) if name in PATHS else Setup()
