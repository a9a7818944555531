"""The analyses that have a model to freeze. Light enough for a web process."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from biomarker_science.refusal import Refusal
from biomarker_science.report.measures import listed

if TYPE_CHECKING:
    from biomarker_science.analyses.dataset import Dataset
    from biomarker_science.analyses.settings import Settings
    from biomarker_science.executor import Executor
    from biomarker_science.learning.frozen import Frozen
    from biomarker_science.report import Report

# The module that has each one's `freeze`.
FREEZABLE = {
    "classifier": "frozen.freezing",
    "signature": "signature.freezing",
    "update": "update.freezing",
}
NAMES = "classifier, signature or update"


@dataclass(frozen=True)
class Order:
    """What is decided at freezing.

    clinical: the table's columns that no assay gives.
    row: of a signature analysis's ranked table, in place of its own choice.
    """

    name: str
    learner: str
    source: str
    most_blank: int | None = None
    assay: str = ""
    parent: str | None = None
    needs: tuple[str, ...] = ()
    clinical: tuple[str, ...] = ()
    row: int | None = None


def learners(settings: Mapping[str, Any]) -> list[str]:
    """Of the analysis with these settings. Only a classifier judges several."""
    return settings["model"] if isinstance(settings.get("model"), list) else ["signature"]


def chosen_learner(settings: Mapping[str, Any], asked: str | None) -> str:
    judged = learners(settings)
    if asked and asked not in judged:
        raise Refusal(f"This analysis judged only {listed(judged)}.", field="model")
    return asked or judged[0]


def ranked(artifacts: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The rows of a signature analysis's ranked table; none for another analysis."""
    return artifacts.get("signatures", [])


def require_row(artifacts: Mapping[str, Any], row: int | None) -> None:
    if row is None:
        return
    if not (count := len(ranked(artifacts))):
        raise Refusal("Only a signature analysis has rows to choose from.", field="row")
    if not 1 <= row <= count:
        raise Refusal(f"The ranked table ends at row {count:,}.", field="row")


def freeze(
    name: str, data: Dataset, settings: Settings, report: Report, order: Order, executor: Executor
) -> tuple[Frozen, list[str]]:
    """The model, and its training IDs among `data`. `report` is the finished analysis."""
    require_row(report.artifacts, order.row)
    module = import_module(f"biomarker_science.analyses.{FREEZABLE[name]}")
    # As the analysis ran: threads change a last bit, which can tip a tie in tuning.
    with threadpool_limits(1):
        return module.freeze(data, settings, report, order, executor)
