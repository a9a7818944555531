import csv
import io
import json
import struct
import zipfile

import h5py
import netCDF4
import numpy as np
import pytest
from click.testing import CliRunner

from biomarker_portal.cli import main
from biomarker_science.formats.andi import read
from biomarker_science.gcms.traces import single_ion, total_ions
from biomarker_science.refusal import Refusal

CLASSIC, HDF5 = "NETCDF3_CLASSIC", "NETCDF4_CLASSIC"
# Simulated: four scans, of which the second and the last are empty.
RUN = {
    "scan_acquisition_time": [60.0, 61.0, 62.5, 63.0],
    "scan_index": [0, 2, 2, 5],
    "point_count": [2, 0, 3, 0],
    "total_intensity": [30.0, 0.0, 120.0, 0.0],
    "mass_values": [43.0, 99.0, 43.0, 98.5, 99.5],
    "intensity_values": [10.0, 20.0, 30.0, 40.0, 50.0],
}
NO_SPECTRA = dict.fromkeys(["scan_index", "point_count", "mass_values", "intensity_values"])


@pytest.fixture
def written(tmp_path):
    def write(container=CLASSIC, attributes=None, base=RUN, **changes):
        """A change is a variable's values, a pair of them and its attributes, or None."""
        with netCDF4.Dataset(tmp_path / "run.cdf", "w", format=container) as file:
            file.setncatts({"units": "Seconds"} if attributes is None else attributes)
            for name, given in (base | changes).items():
                if given is None:
                    continue
                values, own = given if isinstance(given, tuple) else (given, {})
                values = np.array(values)
                axes = [f"{name}_{axis}" for axis in range(values.ndim)]
                for axis, length in zip(axes, values.shape, strict=True):
                    file.createDimension(axis, None if name == "mass_values" else length)
                kind = "i4" if values.dtype.kind == "i" else "f8"
                variable = file.createVariable(name, kind, axes)
                variable[...] = values
                variable.setncatts(own)
        return (tmp_path / "run.cdf").read_bytes()

    return write


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def refusal(data):
    with pytest.raises(Refusal, match=r"^run\.cdf: ") as raised:
        read(data, "run.cdf")
    return str(raised.value)


SCALED = {
    "mass_values": ([86, 198, 86, 197, 199], {"scale_factor": 0.5}),
    "intensity_values": ([0, 1, 2, 3, 4], {"scale_factor": 10.0, "add_offset": 10.0}),
}


@pytest.mark.parametrize(
    "quirk",
    [
        {},
        {"container": "NETCDF3_64BIT_OFFSET"},
        SCALED,
        SCALED | {"container": HDF5},
        {"point_count": None},
        {"point_count": [900, 900, 900, 900]},
        {"scan_index": [0, 2, 2, 5, 5]},
        {"total_intensity": [-9999.0] * 4},
        {"scan_acquisition_time": ([1, 61 / 60, 62.5 / 60, 1.05], {"units": "Minutes"})},
        {
            "scan_index": [1, 4, 4, 7],
            "mass_values": [99.0, 43, 99, 9.97e36, 43, 98.5, 99.5, 99],
            "intensity_values": [7.0, 10, 20, 9.97e36, 30, 40, 50, 7],
        },
    ],
)
def test_each_way_to_write_a_run_reads_the_same(written, quirk):
    run = read(written(**quirk), "K7M2.cdf")
    times, totals, _ = total_ions(run.arrays)
    assert times == pytest.approx([60, 61, 62.5, 63])
    assert totals.tolist() == [30, 0, 120, 0]
    assert single_ion(run.arrays, 99).y.tolist() == [20, 0, 40, 0]
    counts = [run.summary[k] for k in ("scans", "points", "empty_scans", "intensity_sum")]
    assert counts == [4, 5, 2, 150]
    assert run.summary["remarks"] == []
    assert run.readings["name"].tolist() == ["K7M2"]


def test_doubts_are_told_and_a_junk_point_stays_out_of_the_chromatogram(written):
    junk = {
        "mass_values": [6e-275, 99, 43, 98.5, 99.5],
        "intensity_values": [1e8, 20, 30, 40, -5.0],
    }
    run = read(written(attributes={}, **junk), "run.cdf")
    unit, totals, stray = run.summary["remarks"]
    assert "Taken as seconds" in unit
    assert "In 2 of 4 scans" in totals
    assert "This run has 1." in stray
    assert run.summary["intensity_sum"] == 1e8 + 85
    assert total_ions(run.arrays).y.tolist() == [20, 0, 65, 0]


@pytest.mark.parametrize(
    "layout",
    [
        {"ordinate_values": [1.0, 5, 2], "actual_delay_time": 1.0, "actual_sampling_interval": 0.5},
        {"ordinate_values": [1.0, 5, 2], "raw_data_retention": [1, 1.5, 2]},
        {
            "container": HDF5,
            "scan_acquisition_time": [[60.0, 90, 120]],
            "total_intensity": [[1.0, 5, 2]],
        },
    ],
)
def test_a_chromatogram_without_masses(written, layout):
    run = read(written(attributes={"retention_unit": "Minutes"}, base={}, **layout), "run.cdf")
    assert np.array(total_ions(run.arrays)[:2]).tolist() == [[60, 90, 120], [1, 5, 2]]
    assert "no masses" in run.summary["remarks"][-1]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"scan_acquisition_time": None}, "spectral library, not a run"),
        ({"scan_acquisition_time": [-9999.0] * 4}, "spectral library, not a run"),
        ({"attributes": {"experiment_type": "Library Mass Spectrum"}}, "spectral library"),
        ({"scan_acquisition_time": [1.0, 3, 2, 4]}, "Scan 3 is timed before"),
        ({"scan_acquisition_time": [0.0] * 4}, "all the same"),
        ({"scan_index": [0, 2, 2, 2**30]}, "At scan 4, scan_index"),
        ({"scan_index": [0, 3, 2, 5]}, "At scan 2, scan_index"),
        ({"scan_index": [0, 2]}, "has 2 values where 4"),
        ({"point_count": [2, -1, 3, 0]}, "At scan 2, point_count is negative"),
        ({"point_count": [0] * 4}, "Every scan is empty"),
        ({"mass_values": None}, "lacks mass_values"),
        ({"mass_values": [1.0]}, "differ in length"),
        ({"intensity_values": [1, 2, 3, np.nan, 9.97e36]}, "lacks 2 of its 5 values"),
        ({"intensity_values": [1, 2, 3, 4, -2147483647]}, "lacks 1 of its 5 values"),
        ({"intensity_values": ([1] * 5, {"scale_factor": "x"})}, "scale_factor is not a number"),
        (NO_SPECTRA | {"total_intensity": [[1.0, 2], [3, 4]]}, "not one row of numbers"),
        (NO_SPECTRA | {"total_intensity": [-9999.0] * 4}, "neither spectra nor total"),
        ({"base": {"rainfall": [1.0]}}, "neither mass spectra nor a chromatogram"),
    ],
)
def test_a_fault_is_refused_with_its_cause(written, fault, cause):
    assert cause in refusal(written(**fault))


def test_a_file_cut_anywhere_is_refused(written):
    for data in written(), written(HDF5), zipped({"a.cdf": written()}):
        for length in [*range(8, len(data), len(data) // 40), len(data) - 1]:
            assert "cut short" in refusal(data[:length])
    assert "not a NetCDF file" in refusal(b"")


@pytest.mark.parametrize("number", [2**31 - 1, -2])
def test_an_absurd_number_anywhere_in_the_header_is_refused_or_harmless(written, number):
    data = written()
    refused = 0
    for at in range(4, data.index(struct.pack(">d", 60)), 4):
        try:
            run = read(data[:at] + struct.pack(">i", number) + data[at + 4 :], "run.cdf")
        except Refusal:
            refused += 1
        else:
            assert run.summary["intensity_sum"] == 150
    assert refused > 50


@pytest.mark.parametrize(("size", "cause"), [(2**40, "MAX_RUN_POINTS"), (10**7, "100 times")])
def test_a_small_file_that_declares_a_huge_variable(tmp_path, size, cause):
    with netCDF4.Dataset(tmp_path / "run.cdf", "w") as file:
        file.createDimension("points", size)
        file.createVariable("mass_values", "f8", ["points"], chunksizes=[1024])
    assert cause in refusal((tmp_path / "run.cdf").read_bytes())


def test_a_zip_is_read_if_it_holds_one_run_within_limits(written, monkeypatch):
    run = written()
    one = zipped({"README.TXT": b"Hello", "a.CDF": run})
    assert read(one, "run.cdf").summary["intensity_sum"] == 150
    assert "2 NetCDF files" in refusal(zipped({"a": run, "b": run}))
    assert "no NetCDF files" in refusal(zipped({"inner.zip": one}))
    assert "over 100 files" in refusal(zipped({str(n): b"" for n in range(101)}))
    assert "unusual compression" in refusal(zipped({"a": run}, zipfile.ZIP_BZIP2))
    bomb = zipped({"a": run + bytes(2**23)})
    assert "100 times" in refusal(bomb)
    size_at = bomb.rindex(b"PK\x01\x02") + 24
    assert "damaged" in refusal(bomb[:size_at] + struct.pack("<I", 9000) + bomb[size_at + 4 :])
    monkeypatch.setenv("MAX_FILE_BYTES", "100")
    assert "MAX_FILE_BYTES" in refusal(one)


def inspected(path):
    return CliRunner().invoke(main, ["inspect", "gcms", str(path), "--json"])


def test_inspect(written, tmp_path):
    written()
    printed = json.loads(inspected(tmp_path / "run.cdf").stdout)
    assert (printed["scans"], printed["intensity_sum"]) == (4, 150)
    written(scan_acquisition_time=None)
    refused = inspected(tmp_path / "run.cdf")
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "not a run" in refused.stderr


@pytest.mark.public_data
def test_real_files_give_their_known_counts(public_data):
    with (public_data / "data/FACTS.tsv").open() as table:
        rows = list(csv.reader(table, delimiter="\t"))
    keys = {
        "n_spectra_or_scans": "scans",
        "n_points": "points",
        "time_min": "first_second",
        "time_max": "last_second",
        **{same: same for same in ("intensity_sum", "mz_min", "mz_max", "empty_scans")},
    }
    files = sorted((public_data / "data/gcms/andi").iterdir())
    assert files
    for path in files:
        facts = {row[1]: row[2] for row in rows if row[0] == f"gcms/andi/{path.name}"}
        result = inspected(path)
        if facts["kind"] == "andi-ms-library":
            assert "not a run" in result.stderr
            continue
        printed = json.loads(result.stdout)
        if facts["kind"] == "not-netcdf":
            with zipfile.ZipFile(path) as archive:
                inner = netCDF4.Dataset("inner", memory=archive.read("CONTINUM.CDF"))
            with inner:
                facts["intensity_sum"] = inner["intensity_values"][:].sum()
        if facts["kind"] == "netcdf4-tic-only":
            facts["intensity_sum"] = facts["stored_total_intensity_sum"]
        for fact in facts.keys() & keys:
            scale = 60 if "time" in fact and "unit=Minutes" in facts["notes"] else 1
            expected = pytest.approx(float(facts[fact]) * scale, rel=1e-9)
            assert printed[keys[fact]] == expected, (path.name, fact)
        if facts["kind"] == "andi-ms":
            ion = single_ion(read(path.read_bytes(), path.name).arrays, 99)
            assert f"<99.5={ion.y.sum():.0f};" in facts["notes"]


@pytest.mark.parametrize("way", ["link", "unused link", "soft link", "storage", "virtual"])
def test_a_netcdf4_file_that_points_to_another_file_is_refused(written, tmp_path, way):
    values, other = np.array(RUN["intensity_values"]), str(tmp_path / "other.h5")
    with h5py.File(other, "w") as file:
        file["values"] = values
    values.tofile(raw := tmp_path / "other.bin")
    written(HDF5, **({} if way == "unused link" else {"intensity_values": None}))
    with h5py.File(tmp_path / "run.cdf", "a") as file:
        if way == "link":
            file["intensity_values"] = h5py.ExternalLink(other, "values")
        elif way == "unused link":
            file["notes/more"] = h5py.ExternalLink(other, "/")
        elif way == "soft link":
            file["there"] = h5py.ExternalLink(other, "/")
            file["intensity_values"] = h5py.SoftLink("/there/values")
        elif way == "storage":
            file.create_dataset("intensity_values", (5,), "f8", external=[(str(raw), 0, 40)])
        else:
            layout = h5py.VirtualLayout((5,), "f8")
            layout[:] = h5py.VirtualSource(other, "values", (5,))
            file.create_virtual_dataset("intensity_values", layout)
    with h5py.File(tmp_path / "run.cdf") as file:
        assert file["intensity_values"][:].tolist() == RUN["intensity_values"]
    data = (tmp_path / "run.cdf").read_bytes()
    assert "links to data elsewhere" in refusal(data)
    assert "links to data elsewhere" in refusal(zipped({"run.cdf": data}))


@pytest.mark.parametrize(
    ("name", "attributes", "role"),
    [
        ("Blank_03.cdf", {}, "blank"),
        ("day2-FibreBlank7.CDF", {}, "blank"),
        ("blk3.cdf", {}, "blank"),
        ("017.cdf", {"sample_type": "Blank"}, "blank"),
        ("017.cdf", {"experiment_title": "water blank"}, "blank"),
        ("Reference_12.cdf", {}, "reference"),
        ("Blankenburg_017.cdf", {"experiment_title": "urine"}, "sample"),
    ],
)
def test_a_blank_is_known_by_its_name_or_its_metadata(written, name, attributes, role):
    assert read(written(attributes=attributes), name).readings["role"].tolist() == [role]


@pytest.mark.parametrize("container", [CLASSIC, HDF5])
@pytest.mark.parametrize(
    ("stamp", "utc"),
    [
        ("20250303093000+0130", "2025-03-03T08:00:00+00:00"),
        ("20250303093000", "2025-03-03T09:30:00+00:00"),
        ("00000000000000+0000", None),
        ("", None),
    ],
)
def test_the_time_of_injection(written, container, stamp, utc):
    data = written(container, {"experiment_date_time_stamp": stamp})
    assert read(data, "run.cdf").summary["injected_at"] == utc
