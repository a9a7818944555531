"""Frozen models' files, as `biomarker-portal analyze` reads and writes them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from biomarker_science.analyses.dataset import Dataset
from biomarker_science.analyses.frozen.refusals import HOLDS_ROWS
from biomarker_science.analyses.registry import Analysis
from biomarker_science.analyses.settings import ClassifierSettings, Settings
from biomarker_science.analyses.settings.verdict import dictated
from biomarker_science.executor import Executor
from biomarker_science.refusal import Refusal
from biomarker_science.report import Report

MOST_BYTES = 512 * 2**20


@dataclass(frozen=True)
class Named:
    """The model of `--set frozen=FILE`: its text, what it reads, and the settings that follow."""

    text: str = ""
    columns: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)


def named(analysis: Analysis, given: dict[str, Any]) -> Named:
    if "frozen" not in given:
        return Named()
    from biomarker_science.learning import frozen_file  # loads SciPy

    path = Path(given["frozen"]).expanduser()
    try:
        if path.stat().st_size > MOST_BYTES:
            raise Refusal(f"A model's file has {MOST_BYTES >> 20} MB at most.", field="frozen")
        text = path.read_bytes().decode(errors="replace").removeprefix("\ufeff")
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.", field="frozen") from None
    model = frozen_file.load(text)
    follow = dictated(frozen_file.sha256(text), model.threshold).items()
    settings = {name: value for name, value in follow if name in analysis.settings.model_fields}
    if stated := set(given) & set(settings) - {"frozen"}:
        raise Refusal("This comes from the frozen model. Leave it out.", field=min(stated))
    return Named(text, [*model.features, *model.needs], settings)


def require_freezable(data: Dataset, settings: Settings, path: Path | None) -> None:
    """Before the analysis, which can take minutes."""
    from biomarker_science.analyses.frozen.scoring import require_ids
    from biomarker_science.learning.frozen import KEEP_ROWS

    if not path:
        raise Refusal("This goes with --freeze. Add that, or leave it out.", field="--most-blank")
    if not isinstance(settings, ClassifierSettings):
        raise Refusal("Only the classifier analysis has a model to freeze.", field="--freeze")
    if settings.model[0] in KEEP_ROWS:
        raise Refusal(f"{HOLDS_ROWS} Freeze it in the portal.", field="--freeze")
    require_ids(data, settings.participant)


def written(
    data: Dataset,
    settings: Settings,
    report: Report,
    path: Path,
    table: Path,
    most_blank: int | None,
    executor: Executor,
) -> str:
    from biomarker_science.analyses.frozen.freezing import Order, freeze
    from biomarker_science.learning import frozen_file

    assert isinstance(settings, ClassifierSettings)
    order = Order(f"Model “{path.stem}”", settings.model[0], f"The file {table.name}", most_blank)
    model, _ = freeze(data, settings, report, order, executor)
    return frozen_file.dump(model)
