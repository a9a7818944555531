"""Plain data as bytes and back, exactly. Unlike a pickle, loading it can run no code.

One line of JSON gives the structure; the arrays' raw bytes follow it in order. Every JSON list
is `[tag, ...]`. Equal values give equal bytes.
"""

import io
import json
from typing import Any

import numpy as np


def pack(value: Any) -> bytes:
    buffers: list[bytes] = []

    def describe(item: Any) -> Any:
        # Exact types only: a subclass, such as a named tuple, would come back as something else.
        kind = type(item)
        if item is None or kind in (bool, int, float, str):
            return item
        if kind in (list, tuple):
            return [kind.__name__, *map(describe, item)]
        if kind is dict and all(type(key) is str for key in item):
            return ["dict", {key: describe(inner) for key, inner in item.items()}]
        if isinstance(item, np.generic):
            return ["scalar", describe(np.asarray(item))]
        if kind is np.ndarray and item.dtype.kind in "biufcmMSU":
            # The layout is kept because the order of a sum, and so its last digit, follows it.
            order = "F" if np.isfortran(item) else "C"
            buffers.append(item.tobytes(order))
            return ["array", item.dtype.str, item.shape, order]
        raise TypeError(
            "A map carries numbers, text, None, numeric arrays, and lists, tuples and "
            f"string-keyed dicts of those; this {kind.__name__} is none of them."
        )

    structure = json.dumps(describe(value), separators=(",", ":"))
    return b"".join([structure.encode(), b"\n", *buffers])


def unpack(packed: bytes) -> Any:
    source = io.BytesIO(packed)

    def build(node: Any) -> Any:
        if type(node) is not list:
            return node
        match node:
            case ["list", *items]:
                return list(map(build, items))
            case ["tuple", *items]:
                return tuple(map(build, items))
            case ["dict", items]:
                return {key: build(inner) for key, inner in items.items()}
            case ["scalar", array]:
                return build(array)[()]
            case ["array", dtype, shape, order]:
                array = np.empty(shape, dtype, order)
                # A view as bytes refuses a dtype that holds objects.
                source.readinto(array.ravel(order).view(np.uint8).data)
                return array
        raise ValueError("These bytes are not packed data.")

    return build(json.loads(source.readline()))
