"""The named variables of a NetCDF file, whichever container holds them."""

import io
import math
import os
import zipfile
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from biomarker_science.formats.packed import MAX_RATIO, SMALL_BYTES
from biomarker_science.refusal import Refusal

CLASSIC, HDF5, ZIP = (b"CDF\x01", b"CDF\x02"), b"\x89HDF", b"PK\x03\x04"
MAX_ZIP_MEMBERS = 100
MAX_HEADER_READS = 50_000
# What NetCDF leaves where nothing was written, by type. The two floats' is just above this.
_UNWRITTEN = {"i2": -32767, "i4": -2147483647}
_UNWRITTEN_FLOAT = 9.9e36
_DAMAGED = (
    "The file is cut short or damaged: it does not hold what its header declares. "
    "Copy or export it again."
)


@dataclass(frozen=True)
class Variable:
    stored: np.ndarray
    attributes: Mapping[str, Any]

    def values(self, at: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Scaled values, with NaN for those that were never written."""
        stored = self.stored[at]
        with np.errstate(invalid="ignore", over="ignore"):
            values = stored.astype(float)
            unwritten = self._number("_FillValue", _UNWRITTEN.get(stored.dtype.str[1:], np.nan))
            values[(values == unwritten) | (np.abs(values) > _UNWRITTEN_FLOAT)] = np.nan
            values *= self._number("scale_factor", 1)
            values += self._number("add_offset", 0)
            values[np.abs(values) > _UNWRITTEN_FLOAT] = np.nan
        return values

    def _number(self, name: str, default: float) -> float:
        try:
            return float(np.asarray(self.attributes.get(name, default)).item())
        except ValueError:
            raise Refusal(f"A variable's {name} is not a number. Export the run again.") from None


@dataclass(frozen=True)
class Contents:
    """`member` is the file's name inside a zip, or ""."""

    variables: dict[str, Variable]
    attributes: Mapping[str, Any]
    member: str = ""


def text(attributes: Mapping[str, Any], name: str) -> str:
    value = attributes.get(name, "")
    decoded = value.decode("latin-1") if isinstance(value, bytes) else str(value)
    return decoded.partition("\0")[0].strip()


def read_netcdf(data: bytes, wanted: Collection[str]) -> Contents:
    """Those of the `wanted` variables that the file has, each as one row of numbers."""
    member = ""
    if data.startswith(ZIP):
        member, data = _unzip(data)
    if not data.startswith((*CLASSIC, HDF5)):
        raise Refusal(
            "This is not a NetCDF file of a kind that instruments write. "
            "Export the run as ANDI (AIA) NetCDF, which ends in .cdf."
        )
    try:
        variables, attributes = (_hdf5 if data.startswith(HDF5) else _classic)(data, wanted)
    # Neither library has an error of its own for a bad header.
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        OSError,
        RuntimeError,
        SyntaxError,
        TypeError,
        ValueError,
    ):
        raise Refusal(_DAMAGED) from None
    return Contents(variables, attributes, member)


class _ReadOnce(io.BytesIO):
    """Stops a header that is endless, or that has the same bytes copied many times over."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.bytes_left, self.reads_left = 2 * len(data), MAX_HEADER_READS

    def read(self, size: int | None = -1, /) -> bytes:
        piece = super().read(size)
        self.bytes_left -= len(piece)
        self.reads_left -= 1
        if self.bytes_left < 0 or self.reads_left < 0 or (size or 0) < 0:
            raise Refusal(_DAMAGED)
        return piece


def _classic(data: bytes, wanted: Collection[str]) -> tuple[dict[str, Variable], dict[str, Any]]:
    # SciPy's reader notices a short file, and keeps a bad header away from C code.
    from scipy.io import netcdf_file

    with np.errstate(over="raise"), netcdf_file(_ReadOnce(data), mmap=False) as file:
        variables = {}
        for name in file.variables.keys() & wanted:
            found = file.variables[name]
            _check_shape(name, found.data.shape, found.data.dtype)
            variables[name] = Variable(found.data.reshape(-1), found._attributes)
        return variables, file._attributes


def _hdf5(data: bytes, wanted: Collection[str]) -> tuple[dict[str, Variable], dict[str, Any]]:
    # The NetCDF library follows a link to another file as it opens one. h5py does so only if asked.
    import h5py

    with h5py.File(io.BytesIO(data), "r") as file:
        _check_self_contained(file)
        variables = {}
        for name in set(file).intersection(wanted):
            found = file[name]
            _check_shape(name, found.shape, found.dtype)
            # A compressed chunk is unpacked whole, however little of it is in use.
            most = max(math.prod(found.shape), math.prod(found.chunks or ()))
            _check_expansion(name, most * found.dtype.itemsize, len(data))
            variables[name] = Variable(np.reshape(found[()], -1), _attributes(found))
        return variables, _attributes(file)


def _check_self_contained(file: Any) -> None:
    """Asks nothing that makes HDF5 open another file, as a virtual variable's shape would."""
    import h5py

    def leads_out(name: bytes, kind: int) -> bool:
        # NetCDF writes no soft link, and one could lead through an external link.
        if kind != h5py.h5l.TYPE_HARD:
            return True
        found = h5py.h5o.open(file.id, name)
        if not isinstance(found, h5py.h5d.DatasetID):
            return False
        storage = found.get_create_plist()
        return storage.get_layout() == h5py.h5d.VIRTUAL or storage.get_external_count() > 0

    # Opened afterwards, as h5py turns an error during a visit into a SystemError.
    links: list[tuple[bytes, int]] = []
    file.id.links.visit(lambda name, link: links.append((name, link.type)), info=True)
    if any(leads_out(*link) for link in links):
        raise Refusal(
            "This NetCDF-4 file links to data elsewhere, and a run must hold all of its own. "
            "Export the run as ANDI (AIA) NetCDF."
        )


def _attributes(holder: Any) -> dict[str, Any]:
    """NetCDF-4 keeps a single value as an array of one, and an empty text as no array."""
    values = {name: holder.attrs[name] for name in holder.attrs}
    return {
        name: value.item() if isinstance(value, np.ndarray) and value.size == 1 else value
        for name, value in values.items()
        if getattr(value, "shape", ()) is not None
    }


def _check_shape(name: str, shape: tuple[int, ...], dtype: object) -> None:
    limit = int(os.environ.get("MAX_RUN_POINTS") or 20_000_000)
    if (size := math.prod(shape)) > limit:
        raise Refusal(
            f"{name} declares {size:,} values, more than {limit:,} (the limit MAX_RUN_POINTS). "
            "Export the run centroided, or with a threshold."
        )
    numeric = isinstance(dtype, np.dtype) and dtype.kind in "iuf"
    if not numeric or sum(length > 1 for length in shape) > 1:
        raise Refusal(f"{name} is not one row of numbers. Export the run as ANDI (AIA) NetCDF.")


def _check_expansion(name: str, unpacked: int, packed: int) -> None:
    limit = int(os.environ.get("MAX_FILE_BYTES") or 512 * 2**20)
    if unpacked > limit:
        cause = f"more than {limit:,} (the limit MAX_FILE_BYTES)"
    elif unpacked > max(MAX_RATIO * packed, SMALL_BYTES):
        cause = (
            f"over {MAX_RATIO} times the file's size. If it is a real run, export it uncompressed"
        )
    else:
        return
    raise Refusal(f"{name} would unpack to {unpacked:,} bytes, {cause}.")


def _unzip(data: bytes) -> tuple[str, bytes]:
    # Counted in the bytes, because opening a zip of a million entries is itself slow.
    if data.count(b"PK\x01\x02") > MAX_ZIP_MEMBERS:
        raise Refusal(f"This is a zip of over {MAX_ZIP_MEMBERS} files, not one run. Unpack it.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            runs = [member for member in archive.infolist() if _is_netcdf(archive, member)]
            if len(runs) != 1:
                raise Refusal(
                    f"This is a zip with {len(runs) or 'no'} NetCDF files in it, not one run. "
                    "Unpack it, and give each run by itself."
                )
            _check_expansion("The zip", runs[0].file_size, len(data))
            with archive.open(runs[0]) as run:
                return runs[0].filename, run.read(runs[0].file_size)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise Refusal("This is a zip that is cut short or damaged. Copy it again.") from None


def _is_netcdf(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bool:
    # zipfile bounds what one read unpacks for deflate alone.
    if member.flag_bits & 1 or member.compress_type > zipfile.ZIP_DEFLATED:
        raise Refusal("This is a zip with a password or an unusual compression. Unpack it first.")
    with archive.open(member) as file:
        return file.read(4) in (*CLASSIC, HDF5)
