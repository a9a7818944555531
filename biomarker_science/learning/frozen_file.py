"""A frozen model as JSON and back. It is data: reading it can run no code."""

import base64
import hashlib
import json
from typing import Any

import numpy as np

from biomarker_science.learning.frozen import Frozen
from biomarker_science.refusal import Refusal

FORMAT = 1
KIND = "Biomarker Portal frozen model"
# Boosted trees score in single precision, whose last digit can differ between processors.
TOLERANCE = 1e-6


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _written(item: Any) -> Any:
    """JSON has no arrays and no infinity, so these become little-endian bytes, to the last bit."""
    if isinstance(item, np.generic):
        item = item.item()
    if isinstance(item, float) and not np.isfinite(item):
        item = np.array(item)
    if isinstance(item, np.ndarray):
        array = item.astype(_numeric(item.dtype).newbyteorder("<"))
        content = base64.b64encode(array.tobytes()).decode()
        return {"$array": array.dtype.str, "shape": array.shape, "base64": content}
    if isinstance(item, dict):
        return {name: _written(inner) for name, inner in item.items()}
    return list(map(_written, item)) if isinstance(item, list | tuple) else item


def _numeric(kind: np.dtype[Any]) -> np.dtype[Any]:
    if kind.kind not in "biuf":
        raise TypeError("a model's arrays hold numbers only")
    return kind


def _read(item: Any) -> Any:
    if isinstance(item, dict) and "$array" in item:
        flat = np.frombuffer(base64.b64decode(item["base64"]), _numeric(np.dtype(item["$array"])))
        return flat.reshape(item["shape"]).copy()[()]
    if isinstance(item, dict):
        return {name: _read(inner) for name, inner in item.items()}
    return list(map(_read, item)) if isinstance(item, list) else item


def _checksum(body: Any) -> str:
    return sha256(json.dumps(body, sort_keys=True, allow_nan=False))


def dump(model: Frozen) -> str:
    body = _written(model.model_dump())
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
        model = Frozen.model_validate(_read(whole["model"]))
        scores = model.predict(model.check_rows)
        is_same = np.allclose(scores, model.check_scores, rtol=TOLERANCE, atol=TOLERANCE)
    except (KeyError, IndexError, TypeError, ValueError, RecursionError):
        raise refusal("This release cannot read the model. Use the one that froze it.") from None
    if not is_same:
        raise refusal(
            "The model does not score its check rows as it did when it was frozen, so no score of "
            "it can be trusted here. Use the release that froze it."
        )
    return model
