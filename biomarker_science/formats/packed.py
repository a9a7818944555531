"""Compressed bytes and base64 arrays, unpacked no further than they may be long."""

import base64
import gzip
import io
import os
import zlib
from xml.etree.ElementTree import Element

import numpy as np

from biomarker_science.formats.safe_xml import refusal_at
from biomarker_science.refusal import Refusal

# Spectra pack to between a half and a twentieth. A small file may pack as well as it likes.
MAX_RATIO, SMALL_BYTES = 100, 8 * 2**20


def gunzipped(data: bytes) -> bytes:
    """The content of a gzip file; any other file as it is."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    limit = int(os.environ.get("MAX_FILE_BYTES") or 512 * 2**20)
    most = min(limit, max(SMALL_BYTES, MAX_RATIO * len(data)))
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(data)).read(most + 1)
    except (EOFError, OSError, zlib.error):
        raise Refusal("The gzip file is cut short or damaged. Copy it again.") from None
    if len(content) > limit:
        raise Refusal(f"It unpacks to more than {limit:,} bytes (the limit MAX_FILE_BYTES).")
    if len(content) > most:
        raise Refusal(
            f"It unpacks to more than {MAX_RATIO} times its size, as a decompression bomb does. "
            "If it holds spectra, unpack it first."
        )
    return content


def binary_array(element: Element, dtype: str, length: int, *, compressed: bool) -> np.ndarray:
    """An element's base64 text as exactly `length` finite float64 values."""
    size = length * np.dtype(dtype).itemsize
    whole = True
    try:
        data = base64.b64decode("".join((element.text or "").split()), validate=True)
        if compressed:
            stream = zlib.decompressobj()
            data = stream.decompress(data, size + 1)
            whole = stream.eof
    except (ValueError, zlib.error):
        raise refusal_at(element, "The encoded values are damaged. Export it again.") from None
    if len(data) > size:
        message = f"It unpacks to more than the {length:,} values declared. Export it again."
        raise refusal_at(element, message)
    if len(data) < size or not whole:
        message = f"It is cut short of the {length:,} values declared. Export it again."
        raise refusal_at(element, message)
    values = np.frombuffer(data, dtype)
    if not np.isfinite(values).all():
        raise refusal_at(element, "It holds values that are not numbers. Export it again.")
    return values.astype(np.float64)
