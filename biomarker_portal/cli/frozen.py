"""Frozen models' files, as `biomarker-portal analyze` reads and writes them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from biomarker_science.analyses.dataset import Dataset, Traced
from biomarker_science.analyses.frozen import kinds
from biomarker_science.analyses.frozen.refusals import HOLDS_ROWS
from biomarker_science.analyses.registry import Analysis
from biomarker_science.analyses.settings import Settings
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
    # Its step, if that takes a table.
    step: Traced | None = None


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
    step = next((Traced(s.kind, s.state) for s in model.steps if s.takes == "table"), None)
    return Named(text, [*model.features, *model.needs], settings, step)


def existing(analysis: Analysis, given: dict[str, Any]) -> Named:
    """The model of `--set existing_model=FILE`, to which an update compares its own."""
    if not given.get("existing_model"):
        return Named()
    try:
        model = named(analysis, {"frozen": given["existing_model"]})
    except Refusal as refusal:
        raise Refusal(refusal.problems[0].message, field="existing_model") from None
    return replace(model, settings={"existing_model": model.settings["frozen"]})


@dataclass(frozen=True)
class Freezing:
    """The options of `analyze` that are about freezing."""

    path: Path | None
    most_blank: int | None
    row: int | None

    def require_possible(self, name: str, data: Dataset, settings: Settings) -> None:
        """Before the analysis, which can take minutes."""
        if not self.path:
            for option, value in (("--most-blank", self.most_blank), ("--row", self.row)):
                if value is not None:
                    message = "This goes with --freeze. Add that, or leave it out."
                    raise Refusal(message, field=option)
            return
        from biomarker_science.analyses.frozen.scoring import require_ids
        from biomarker_science.learning.frozen import KEEP_ROWS

        if name not in kinds.FREEZABLE:
            raise Refusal(f"Only a {kinds.NAMES} analysis has a model to freeze.", field="--freeze")
        if self.row and name != "signature":
            raise Refusal("Only a signature analysis has rows to choose from.", field="--row")
        if kinds.learners(settings.model_dump())[0] in KEEP_ROWS:
            raise Refusal(f"{HOLDS_ROWS} Freeze it in the portal.", field="--freeze")
        require_ids(data, settings.participant)

    def written(
        self,
        name: str,
        data: Dataset,
        settings: Settings,
        report: Report,
        table: Path,
        executor: Executor,
    ) -> str:
        from biomarker_science.learning import frozen_file

        assert self.path
        order = kinds.Order(
            name=f"Model “{self.path.stem}”",
            learner=kinds.learners(settings.model_dump())[0],
            source=f"The file {table.name}",
            most_blank=self.most_blank,
            parent=getattr(settings, "frozen", None) or None,
            row=self.row,
        )
        return frozen_file.dump(kinds.freeze(name, data, settings, report, order, executor)[0])
