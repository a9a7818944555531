"""ANDI (AIA) NetCDF: one run of mass spectra, or a chromatogram with no masses.

The run's `arrays` have a row per stored point: reading, scan, time (seconds), mz and intensity.
A scan without masses (an empty one, or any of a bare chromatogram) has one row, whose mz is NaN.
"""

import re
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from biomarker_science.assay_kind import RunFile
from biomarker_science.design.layouts import BLANK
from biomarker_science.formats.netcdf import Contents, read_netcdf, text
from biomarker_science.formats.roles import roles
from biomarker_science.refusal import Refusal

TIME, INDEX, COUNT, TOTAL = "scan_acquisition_time", "scan_index", "point_count", "total_intensity"
MASSES, INTENSITIES = "mass_values", "intensity_values"
ORDINATE, RETENTION = "ordinate_values", "raw_data_retention"
DELAY, INTERVAL = "actual_delay_time", "actual_sampling_interval"
WANTED = (TIME, INDEX, COUNT, TOTAL, MASSES, INTENSITIES, ORDINATE, RETENTION, DELAY, INTERVAL)
# The standard's word for a value that is not given.
NOT_GIVEN = -9999
# No ion is lighter than a proton: such a point is junk that an exporter left in its scan.
LIGHTEST_MZ = 0.5
SECONDS_IN = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], 60.0),
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds"], 0.001),
}

# "Blank", "blk03" and "FibreBlank", but not a code that happens to hold those letters.
_NAMES_A_BLANK = re.compile(
    r"(?<![a-z])(fib(re|er)|sample|water|solvent)?(blanks?|blk)(?![a-z])", re.I
)
_AGAIN = "Export the run again."


def read(data: bytes, name: str, settings: Any = None) -> RunFile:
    try:
        return _read(read_netcdf(data, WANTED), name)
    except Refusal as refusal:
        raise Refusal(refusal.problems, source=name) from None


def _read(file: Contents, name: str) -> RunFile:
    layout = _layout(file)
    times, remarks = _seconds(file)
    if layout == "ANDI mass spectra":
        scan, mz, intensity = _points(file, len(times))
        remarks += _doubts(file, np.bincount(scan, intensity, len(times)), mz)
        points = len(scan)
        empty = np.setdiff1d(np.arange(len(times)), scan[np.diff(scan, prepend=-1) > 0])
        if len(empty):
            at = np.searchsorted(scan, empty)
            scan, mz = np.insert(scan, at, empty), np.insert(mz, at, np.nan)
            intensity = np.insert(intensity, at, 0)
        more = {
            "empty_scans": len(empty),
            "mz_min": float(np.nanmin(mz)),
            "mz_max": float(np.nanmax(mz)),
        }
    else:
        signal = ORDINATE if ORDINATE in file.variables else TOTAL
        intensity = _per_scan(file, signal, len(times))
        if (intensity == NOT_GIVEN).all():
            raise Refusal(f"The file has neither spectra nor total intensities. {_AGAIN}")
        points, more = len(times), {}
        scan, mz = np.arange(points, dtype=np.int32), np.full(points, np.nan)
        remarks.append("The file has no masses, so no internal standard can be measured in it.")
    if file.member:
        remarks.append("The file is a zip. The one run in it was read.")
    role, said = _role(file, PurePath(name).stem)
    summary = {
        "layout": layout,
        "scans": len(times),
        "points": points,
        "intensity_sum": float(intensity.sum()),
        "first_second": float(times[0]),
        "last_second": float(times[-1]),
        "minutes": round(float(times[-1]) / 60, 2),
        **more,
        "role": role,
        "injected_at": _injected_at(file),
        "remarks": remarks + said,
    }
    # A title is often the method's or the batch's, so the file's name stands for the sample.
    reading = {"name": PurePath(name).stem, "source": name, "group": "", "plate": ""}
    arrays = {"scan": scan, "time": times[scan], "mz": mz, "intensity": intensity}
    return RunFile(
        layout,
        pd.DataFrame([reading | {"role": role, "line": 1}]),
        pd.DataFrame({"reading": np.zeros(len(scan), np.int32), **arrays}, copy=False),
        summary,
    )


def _role(file: Contents, stem: str) -> tuple[str, list[str]]:
    if _NAMES_A_BLANK.search(stem):
        return BLANK, []
    for key in ("sample_type", "sample_name", "experiment_title"):
        if _NAMES_A_BLANK.search(text(file.attributes, key)):
            return BLANK, [f"The file's {key} calls it a blank."]
    return roles(pa.array([stem.encode(errors="replace").decode()]), pa.array([""]))[0], []


def _injected_at(file: Contents) -> str | None:
    """In UTC. A stamp without a readable offset is taken as UTC, which keeps one lab's order."""
    for key in ("injection_date_time_stamp", "experiment_date_time_stamp"):
        stamp = text(file.attributes, key)
        for candidate in (stamp, f"{stamp[:14]}+0000") if re.match(r"\d{14}", stamp) else ():
            try:
                return datetime.strptime(candidate, "%Y%m%d%H%M%S%z").astimezone(UTC).isoformat()
            except (ValueError, OverflowError):
                continue
    return None


def _layout(file: Contents) -> str:
    has = file.variables
    if ORDINATE in has:
        return "ANDI chromatogram"
    if not has.keys() & {MASSES, INTENSITIES, TOTAL}:
        raise Refusal(
            "This NetCDF file holds neither mass spectra nor a chromatogram. "
            "Export the run as ANDI (AIA) NetCDF."
        )
    timeless = TIME not in has or (has[TIME].stored.size and (has[TIME].stored == NOT_GIVEN).all())
    if timeless or "library" in text(file.attributes, "experiment_type").lower():
        raise Refusal(
            "This is a spectral library, not a run: its spectra have no retention times. "
            "Choose the file of an injection."
        )
    return "ANDI mass spectra" if has.keys() & {MASSES, INTENSITIES} else "Total ion chromatogram"


def _values(file: Contents, name: str, at: np.ndarray | slice = slice(None)) -> np.ndarray:
    if name not in file.variables:
        raise Refusal(f"The file lacks {name}. {_AGAIN}")
    values = file.variables[name].values(at)
    if missing := int(np.isnan(values).sum()):
        raise Refusal(
            f"{name} lacks {missing:,} of its {len(values):,} values, as when an export is "
            f"interrupted. {_AGAIN}"
        )
    return values


def _per_scan(file: Contents, name: str, scans: int, spare: int = 0) -> np.ndarray:
    if name in file.variables and not 0 <= file.variables[name].stored.size - scans <= spare:
        size = file.variables[name].stored.size
        raise Refusal(f"{name} has {size:,} values where {scans:,} are needed. {_AGAIN}")
    return _values(file, name, slice(scans))


def _seconds(file: Contents) -> tuple[np.ndarray, list[str]]:
    if ORDINATE not in file.variables:
        times = _values(file, TIME)
        unit = text(file.variables[TIME].attributes, "units") or text(file.attributes, "units")
    else:
        unit = text(file.attributes, "retention_unit")
        if RETENTION in file.variables and not np.isnan(file.variables[RETENTION].values()).all():
            times = _values(file, RETENTION)
        else:
            steps = np.arange(file.variables[ORDINATE].stored.size)
            delay = _per_scan(file, DELAY, 1) if DELAY in file.variables else 0
            times = delay + steps * _per_scan(file, INTERVAL, 1)
    if not len(times):
        raise Refusal(f"The run has no scans. {_AGAIN}")
    if len(back := np.flatnonzero(np.diff(times) < 0)):
        raise Refusal(f"Scan {back[0] + 2:,} is timed before the scan ahead of it. {_AGAIN}")
    if times[0] == NOT_GIVEN or (len(times) > 1 and times[0] == times[-1]):
        raise Refusal(f"The scans' times are missing or all the same. {_AGAIN}")
    if factor := SECONDS_IN.get(unit.lower().removeprefix("time in ")):
        return times * factor, []
    return times, [
        "The file names no known unit of time. Taken as seconds, the run ends at "
        f"{times[-1] / 60:,.1f} minutes."
    ]


def _points(file: Contents, scans: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's scan, mass and intensity.

    A scan ends where the next begins or where its count runs out, whichever is first: counts are
    left stale by cropping, and some instruments leave junk between scans.
    """
    sizes = {file.variables[n].stored.size for n in (MASSES, INTENSITIES) if n in file.variables}
    if len(sizes) > 1:
        raise Refusal(f"{MASSES} and {INTENSITIES} differ in length. {_AGAIN}")
    stored = sizes.pop()
    starts = _per_scan(file, INDEX, scans, spare=1)
    counts = np.diff(starts, append=stored)
    if len(bad := np.flatnonzero((starts < 0) | (starts > stored) | (counts < 0))):
        raise Refusal(
            f"At scan {bad[0] + 1:,}, {INDEX} runs backwards or outside the file's "
            f"{stored:,} points. {_AGAIN}"
        )
    if COUNT in file.variables:
        declared = _per_scan(file, COUNT, scans)
        if len(bad := np.flatnonzero(declared < 0)):
            raise Refusal(f"At scan {bad[0] + 1:,}, {COUNT} is negative. {_AGAIN}")
        counts = np.minimum(counts, declared)
    starts, counts = starts.astype(np.int64), counts.astype(np.int64)
    scan = np.repeat(np.arange(scans, dtype=np.int32), counts)
    if not len(scan):
        raise Refusal("Every scan is empty. Check that the detector was on.")
    at: np.ndarray | slice = slice(None)
    if len(scan) < stored:
        at = np.arange(len(scan)) + (starts - (np.cumsum(counts) - counts))[scan]
    return scan, _values(file, MASSES, at), _values(file, INTENSITIES, at)


def _doubts(file: Contents, totals: np.ndarray, mz: np.ndarray) -> list[str]:
    remarks = []
    if TOTAL in file.variables and len(stored := file.variables[TOTAL].values()) == len(totals):
        given = (stored != NOT_GIVEN) & ~np.isnan(stored)
        if differ := int((given & ~np.isclose(stored, totals, rtol=1e-3, atol=0)).sum()):
            remarks.append(
                f"In {differ:,} of {len(totals):,} scans the stored total differs from the sum "
                "of the points. The sum is used."
            )
    if stray := int((mz < LIGHTEST_MZ).sum()):
        remarks.append(
            f"Points below m/z {LIGHTEST_MZ} are not ions, and are left out of the chromatogram. "
            f"This run has {stray:,}."
        )
    return remarks
