"""A fitted state as JSON values and back, to the last bit."""

import base64
import json
from typing import Any

import numpy as np


def written(item: Any) -> Any:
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
        return {name: written(inner) for name, inner in item.items()}
    return list(map(written, item)) if isinstance(item, list | tuple) else item


def _numeric(kind: np.dtype[Any]) -> np.dtype[Any]:
    if kind.kind not in "biuf":
        raise TypeError("a model's arrays hold numbers only")
    return kind


def read(item: Any) -> Any:
    if isinstance(item, dict) and "$array" in item:
        flat = np.frombuffer(base64.b64decode(item["base64"]), _numeric(np.dtype(item["$array"])))
        return flat.reshape(item["shape"]).copy()[()]
    if isinstance(item, dict):
        return {name: read(inner) for name, inner in item.items()}
    return list(map(read, item)) if isinstance(item, list) else item


def are_same(one: Any, other: Any) -> bool:
    first, second = (json.dumps(written(state), sort_keys=True) for state in (one, other))
    return first == second
