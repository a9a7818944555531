import base64
import csv
import gzip
import json
import struct
import zlib
from collections import defaultdict
from pathlib import Path

import pytest
from click.testing import CliRunner

from biomarker_portal.cli import main
from biomarker_science.refusal import Refusal
from biomarker_science.seldi.kind import SELDI
from biomarker_science.seldi.reader import read, read_spectra

SAMPLES = Path(__file__).parent / "samples"
CIPHERGEN = (SAMPLES / "ciphergen.xml").read_bytes()
MZ, HEIGHTS = [1500.5, 2000.25, 3000.0], [1, 20, 3]


def encoded(layout, values, packed):
    data = struct.pack(f"{layout[0]}{len(values)}{layout[1]}", *values)
    return base64.b64encode(zlib.compress(data) if packed else data).decode()


def mzxml(bits=32, packed=False, heights=HEIGHTS, text=None):
    pairs = [value for pair in zip(MZ, heights, strict=True) for value in pair]
    text = text or encoded(">f" if bits == 32 else ">d", pairs, packed)
    return f"""<mzXML xmlns="urn:simulated"><msRun>
    <scan num="7" msLevel="1" peaksCount="3">
    <peaks precision="{bits}" compressionType="{"zlib" if packed else "none"}">{text}</peaks>
    </scan></msRun></mzXML>""".encode()


def mzml(layout="<d", term="MS:1000523", packed=True, spectra=1):
    spectrum = f"""<spectrum id="s" spotID="B2" defaultArrayLength="3"><binaryDataArrayList>
    <binaryDataArray><referenceableParamGroupRef ref="g"/><cvParam accession="MS:1000515"/>
    <cvParam accession="{term}"/><binary>{encoded(layout, HEIGHTS, packed)}</binary>
    </binaryDataArray>
    <binaryDataArray><referenceableParamGroupRef ref="g"/><cvParam accession="MS:1000514"/>
    <cvParam accession="MS:1000523"/><binary>{encoded("<d", MZ, packed)}</binary>
    </binaryDataArray></binaryDataArrayList></spectrum>"""
    return f"""<indexedmzML><mzML><referenceableParamGroupList><referenceableParamGroup id="g">
    <cvParam accession="{"MS:1000574" if packed else "MS:1000576"}"/>
    </referenceableParamGroup></referenceableParamGroupList>
    <run><spectrumList count="{spectra}">{spectrum * spectra}</spectrumList></run>
    </mzML></indexedmzML>""".encode()


@pytest.mark.parametrize(
    ("name", "spectra", "points", "total"),
    [
        ("two_columns.csv", 1, 4, 116),
        ("column_per_spectrum.txt", 2, 3, 210),
        ("long_peaks.csv", 3, 4, 16),
        ("wide_peaks.csv", 2, 3, 16.5),
        ("ciphergen.xml", 1, 4, 460),
    ],
)
def test_inspect_counts_each_layout(name, spectra, points, total):
    printed = CliRunner().invoke(main, ["inspect", "seldi", str(SAMPLES / name), "--json"])
    found = json.loads(printed.stdout)
    assert (found["spectra"], found["points"]) == (spectra, points)
    assert found["intensity_sum"] == pytest.approx(total)
    assert read(gzip.compress((SAMPLES / name).read_bytes()), "x.gz").summary == found


def test_flight_times_become_masses_and_keep_their_sign():
    run = read(CIPHERGEN, "a.xml")
    assert run.arrays.mz.tolist() == pytest.approx([-480, 20, 520, 2020])
    kept = run.readings.loc[0, ["name", "plate", "spot", "scale"]]
    assert kept.tolist() == ["K7M2", "0042", "C", 0.25]


def test_a_spectrum_without_a_name_takes_its_files():
    run = read(b"M.Z,Intensity (a.u.)\n1.5,2\n2.5,3", "K7M2.1.CSV")
    assert run.readings.name.tolist() == ["K7M2.1"]


def test_a_long_table_keeps_replicates_apart_and_leaves_outcomes_out():
    run = read((SAMPLES / "long_peaks.csv").read_bytes(), "a.csv")
    assert run.readings.name.tolist() == ["007", "007", "012"]
    assert run.arrays.query("reading == 0").values.tolist() == [
        [0, 5909.5, 4.25, 1],
        [0, 7772.5, -0.5, 2],
    ]
    assert run.summary["ignored_columns"] == ["Group"]


@pytest.mark.parametrize(
    "data",
    [
        b"Sample,X5910.25,X7773.5,X9297.75\na,0,,2.5\n",
        b"Sample,5.91025E+03,7773.5 Da,9 297.75\na,0,,2.5\n",
        b"id;5910,25;7773,5;9297,75\na;0;NA;2,5\n",
    ],
)
def test_a_wide_table_tells_zero_from_unmeasured(data):
    (one,) = read_spectra(data, "a.csv").spectra
    assert (one.mz.tolist(), one.intensity.tolist()) == ([5910.25, 9297.75], [0, 2.5])


@pytest.mark.parametrize(
    "data",
    [
        mzxml(),
        mzxml(64, packed=True),
        mzml(),
        mzml("<f", "MS:1000521", packed=False),
        mzml("<i", "MS:1000519", spectra=2),
    ],
    ids=range(5),
)
def test_each_file_is_decoded_as_it_declares(data):
    spectra = read_spectra(data, "a").spectra
    assert len(spectra) == max(1, data.count(b"<spectrum "))
    assert (spectra[-1].mz.tolist(), spectra[-1].intensity.tolist()) == (MZ, HEIGHTS)


ZEROS = bytes(9 * 2**20)
REFUSED = {
    "row 2: The XML has a DOCTYPE": CIPHERGEN.replace(
        b"<spectrum>", b'<!DOCTYPE s [<!ENTITY a "b">]><spectrum>&a;'
    ),
    "row 19: The XML is cut short": CIPHERGEN[:-45],
    "unknown encoding": b'<?xml version="1.0" encoding="x"?><a/>',
    "more than 50 deep": b"<a>" * 100,
    "not Ciphergen XML": b"<html/>",
    "row 19: The file declares 4 points and holds 3": CIPHERGEN.replace(b" 30<", b"<"),
    "whole counts": CIPHERGEN.replace(b" 30<", b" x<"),
    "Spot correction": CIPHERGEN.replace(b"false", b"true"),
    "Only Quadratic": CIPHERGEN.replace(b"Quadratic", b"Cubic"),
    "massCalibrationA, row 7": CIPHERGEN.replace(b"2.5e8", b"0"),
    "row 3: It unpacks to more than the 6 values": mzxml(
        packed=True, text=base64.b64encode(zlib.compress(ZEROS, 1)).decode()
    ),
    "cut short of the 8 values": mzxml().replace(b'Count="3"', b'Count="4"'),
    "values are damaged": mzxml(text="!!"),
    "not numbers": mzxml(heights=[1, float("nan"), 2]),
    "MS/MS": mzxml().replace(b'Level="1"', b'Level="2"'),
    "MAX_SPECTRUM_POINTS": mzml().replace(b'Length="3"', b'Length="9000000000"'),
    "encoding is not read": mzml().replace(b"MS:1000574", b"MS:1002312"),
    "declares 2 spectra and holds 1": mzml().replace(b'count="1"', b'count="2"'),
    "decompression bomb": gzip.compress(ZEROS, 1),
    "gzip file is cut short": gzip.compress(CIPHERGEN)[:-5],
    "row 3: The file seems cut short": b"M/Z,Intensity\n1.5,2.125\n2.5,3.",
    "Intensity, row 3: This has no value": b"M/Z,Intensity\n1.5,2.25\n2.5\n",
    "row 3: The m/z falls": b"M/Z,Intensity\n2.5,2\n1.5,3\n",
    "row 3: This row sums up": b"Sample,5910.25,7773.5\na,1,2\nTotal,1,2\n",
    "row 3: This name recurs": b"Group,5910.25,7773.5\ncase,1,2\ncase,3,4\n",
    "row 1: This stands among the masses": b"Sample,5910.25,77x3,9297.5\na,1,2,3\n",
    "row 2: This row sums up": b"Sample,Spectrum,Mass,Intensity\nTotal,9,5910.25,2\n",
    "no rows below": b"M/Z,Intensity\n",
    "not the headers": b"1500.5,2.5\n1501.5,3.5\n",
    "row 3: Its spectrum already has this peak": (
        b"Sample,Peak,Mass,Intensity\na,1,5910.5,2\na,1,5911.5,3\n"
    ),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_place_and_cause(cause):
    with pytest.raises(Refusal, match=f"^bad: .*{cause}"):
        read(REFUSED[cause], "bad")


@pytest.mark.public_data
def test_real_files_give_their_known_counts(public_data):
    facts = defaultdict(dict)
    with (public_data / "data/FACTS.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if row["file"].startswith("seldi/"):
                facts[row["file"]][row["fact"]] = row["value"]
    assert facts
    renamed = {"spectra": "n_spectra_or_scans", "points": "n_points"}
    for name, known in facts.items():
        data = (public_data / "data" / name).read_bytes()
        if known["kind"] == "labels":
            with pytest.raises(Refusal, match="not the headers"):
                read(data, name)
            continue
        found = read(data, name).summary
        for key in (*renamed, "intensity_sum", "intensity_max", "mz_min", "mz_max"):
            assert found[key] == pytest.approx(float(known[renamed.get(key, key)]), rel=1e-9), name


@pytest.mark.public_data
def test_calibration_matches_the_text_export_of_the_same_spot(public_data):
    xml, text = (
        read_spectra(path.read_bytes(), path.name).spectra[0]
        for end in ("xml", "txt")
        for path in [public_data / f"data/seldi/ciphergen_xml/W924B.{end}"]
    )
    assert abs(xml.mz - text.mz).max() < 1e-5
    assert (xml.chip, xml.spot) == ("W924", "B")


def test_a_table_of_spectra_is_held_to_the_limit_of_points(monkeypatch):
    monkeypatch.setenv("MAX_SPECTRUM_POINTS", "6")
    table = b"M/Z,a,b\n1,5,6\n2,5,6\n3,5,6\n"
    assert len(read_spectra(table, "full.csv").spectra) == 2
    with pytest.raises(Refusal, match="more than 6 points"):
        read_spectra(table + b"4,5,6\n", "over.csv")
    with pytest.raises(Refusal, match="larger than 72 bytes"):
        read_spectra(table.replace(b"5", b"5." + b"0" * 20), "long.csv")


def test_a_mistyped_last_mass_is_named_on_the_upload():
    run = SELDI.read(b"Sample,5910.25,7773.5,#REF!\na,1,2,3\n", "peaks.csv")
    assert SELDI.remarks(run.summary) == ["Columns that are not read: #REF!."]
