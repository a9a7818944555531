"""A frozen model as JSON and back. It is data: reading it can run no code."""

import hashlib
import json
from typing import Any

import numpy as np

from biomarker_science.learning import plain_state
from biomarker_science.learning.frozen import Frozen
from biomarker_science.refusal import Refusal

FORMAT = 1
KIND = "Biomarker Portal frozen model"
# Boosted trees score in single precision, whose last digit can differ between processors.
TOLERANCE = 1e-6


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _checksum(body: Any) -> str:
    return sha256(json.dumps(body, sort_keys=True, allow_nan=False))


def dump(model: Frozen) -> str:
    body = plain_state.written(model.model_dump())
    whole = {"kind": KIND, "format": FORMAT, "checksum": _checksum(body), "model": body}
    return json.dumps(whole, allow_nan=False) + "\n"


def load(text: str) -> Frozen:
    """Only if it is whole, and scores its check rows as it did when it was frozen."""

    def refusal(cause: str) -> Refusal:
        return Refusal(cause, field="frozen")

    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        whole = None
    if not isinstance(whole, dict) or whole.get("kind") != KIND:
        raise refusal("This is not a frozen model's file, or only part of one. Get it again.")
    if whole.get("format") != FORMAT:
        raise refusal(f"This release reads models of format {FORMAT}, and this has another.")
    try:
        if whole["checksum"] != _checksum(whole["model"]):
            raise refusal("The file has been changed since it was frozen. Get it again.")
        model = Frozen.model_validate(plain_state.read(whole["model"]))
        scores = model.predict(model.check_rows)
        is_same = np.allclose(scores, model.check_scores, rtol=TOLERANCE, atol=TOLERANCE)
        is_same = is_same and all(step.holds(TOLERANCE) for step in model.steps)
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError):
        raise refusal("This release cannot read the model. Use the one that froze it.") from None
    if not is_same:
        raise refusal(
            "The model does not score its check rows as it did when it was frozen, so no score of "
            "it can be trusted here. Use the release that froze it."
        )
    return model
