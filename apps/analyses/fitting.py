"""A feature step, fitted and applied by a job, and kept for every later use."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from apps.analyses.dataset import Hashes
from apps.analyses.models import FeatureTable, FrozenModel
from apps.assays.traces import Traces
from apps.core import files
from apps.core.jobs import Attempt
from apps.core.jobs.packing import pack, unpack
from apps.core.models import StoredFile
from apps.randomization.models import Round
from biomarker_science.analyses.dataset import trace_step_of
from biomarker_science.learning import plain_state
from biomarker_science.refusal import Refusal
from biomarker_science.report import Figure
from biomarker_science.traces import State

# The step's settings, to fit it on the round; or a model, whose step is applied unchanged.
Source = BaseModel | FrozenModel
# Analyses of any seed share a fit.
SEED = 1
TRACES_A_UNIT = 16


@dataclass(frozen=True)
class Fitted:
    """`values` has a row per trace. `figures` and `tables` are the step's own, as JSON."""

    state: State
    values: np.ndarray
    figures: list[dict[str, Any]]
    tables: list[dict[str, Any]]


def fingerprint(source: Source) -> str:
    if isinstance(source, FrozenModel):
        return str(source.file_id)
    return _sha256(json.dumps(source.model_dump(mode="json"), sort_keys=True))


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _key(round: Round, hashes: Hashes, source: Source) -> dict[str, Any]:
    traces = _sha256("".join(hashes.values()))
    return {"round": round, "traces": traces, "source": fingerprint(source)}


def kept(round: Round, hashes: Hashes, source: Source) -> FeatureTable | None:
    return FeatureTable.objects.filter(**_key(round, hashes, source)).exclude(measured=None).first()


def _apply(shared: State, hashes: list[str], rng: np.random.Generator) -> np.ndarray:
    with threadpool_limits(1):
        return np.asarray(
            trace_step_of(shared["kind"]).apply(shared["state"], Traces(hashes)), float
        )


def frozen_state(model: FrozenModel) -> State:
    """Its step's. A web process may ask, so the learner is not loaded; scoring checks the file."""
    assert model.file
    [step] = json.loads(files.read(model.file))["model"]["steps"]
    return dict(plain_state.read(step["state"]))


def _read(file: StoredFile | None) -> Any:
    assert file
    return unpack(files.read(file))


def _work_out(round: Round, hashes: Hashes, source: Source, attempt: Attempt) -> FeatureTable:
    """Each stage is stored at once, since the job starts anew after a long map."""
    kind, executor, key = round.method.name, attempt.executor(SEED), _key(round, hashes, source)
    step, traces = trace_step_of(kind), Traces(hashes.values())
    model = source if isinstance(source, FrozenModel) else None
    if not (table := FeatureTable.objects.filter(**key).first()):
        state = frozen_state(model) if model else step.fit(traces, source, executor)
        found = {"state": files.store(pack(state)), "features": len(step.positions(state))}
        table, _ = FeatureTable.objects.get_or_create(found, **key)
    state = _read(table.state)
    # A job may apply a model to several rounds, and each of its maps needs a name of its own.
    name = "Measuring the features" + (f" of {model.title} in {round}" if model else "")
    starts = range(0, len(traces), TRACES_A_UNIT)
    units = [traces.hashes[start : start + TRACES_A_UNIT] for start in starts]
    values = np.vstack(executor.map(name, _apply, {"kind": kind, "state": state}, units))
    parts = [] if model else step.explain(state, traces)
    figures = [part.model_dump(mode="json") for part in parts if isinstance(part, Figure)]
    tables = [part.model_dump(mode="json") for part in parts if not isinstance(part, Figure)]
    table.measured = files.store(pack({"values": values, "figures": figures, "tables": tables}))
    table.save(update_fields=["measured"])
    return table


def fitted(round: Round, hashes: Hashes, source: Source, attempt: Attempt | None) -> Fitted:
    """Only a job works it out."""
    require_traces(round, hashes)
    if not (table := kept(round, hashes, source)):
        if attempt is None:
            raise Refusal("The round's data have changed since its features were measured.")
        with threadpool_limits(1):
            table = _work_out(round, hashes, source, attempt)
    return Fitted(_read(table.state), **_read(table.measured))


def require_traces(round: Round, hashes: Hashes) -> None:
    if not hashes:
        raise Refusal(f"No sample of {round} has a usable {round.method.score} yet.")
