import csv
import json
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner

from biomarker_portal.cli import main
from biomarker_science.formats.export import write_xlsx
from biomarker_science.formats.fragments import read_fragments
from biomarker_science.refusal import Refusal

SAMPLES = Path(__file__).parent / "samples"
# Layout, samples, markers, peaks and the sum of heights, counted in the files.
COUNTS = {
    "genotypes.txt": ("GeneMapper genotypes table", 4, 2, 9, 41_950),
    "genotypes_interleaved.csv": ("GeneMapper genotypes table", 2, 2, 7, 16_012),
    "sizing.txt": ("GeneMapper sizing table", 2, 2, 5, 4_920),
    "peak_scanner.txt": ("Peak Scanner table", 2, 0, 3, 33_300),
    "allele_report.txt": ("Allele report", 2, 2, 7, 34_280),
}
WIDE = "Sample Name,Marker,Allele 1,Size 1,Height 1\n"
LONG = "Dye/Sample Peak;Sample File Name;Size;Height\n"


def sample(name):
    return read_fragments((SAMPLES / name).read_bytes(), name)


def read(text):
    return read_fragments(text.encode(), "run.txt")


def rows(frame):
    return frame.to_csv(index=False, header=False, float_format="%.10g").splitlines()


@pytest.mark.parametrize("name", COUNTS)
def test_counts_through_the_command(name):
    result = CliRunner().invoke(main, ["inspect", "msa", str(SAMPLES / name), "--json"])
    summary = json.loads(result.stdout)
    keys = ("layout", "samples", "markers", "peaks", "height_sum")
    assert tuple(summary[key] for key in keys) == COUNTS[name]


def test_the_command_reads_any_table_and_refuses_with_exit_2():
    file = str(SAMPLES / "participants.csv")
    assert "rows        4\n" in CliRunner().invoke(main, ["inspect", "table", file]).stdout
    refused = CliRunner().invoke(main, ["inspect", "msa", file])
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert refused.stderr.startswith("participants.csv: This is not a table of peaks")
    assert "msa" in CliRunner().invoke(main, ["inspect", "nmr", file]).stderr


def test_a_genotypes_table():
    run = sample("genotypes.txt")
    assert rows(run.readings.drop(columns="plate")) == [
        "S01-B,A01.fsa,MP1,sample,2",
        "S01-U,B01.fsa,MP1,sample,4",
        "NTC,C01.fsa,MP1,negative_control,6",
        "Ladder,D01.fsa,MP1,ladder,7",
    ]
    assert rows(run.arrays) == [
        "0,FGA,B,20,255.61,150,4100,False,False,False",
        "0,FGA,B,21,259.66,2100,4150,False,False,False",
        "0,FGA,B,24,271.7,1900,4290,False,False,False",
        "0,TH01,Y,9.3,198.25,4000,3400,False,True,False",
        "1,FGA,B,21,259.7,31000,4151,True,False,True",
        "1,FGA,B,OL,271.74,700,4291,True,False,True",
        "1,FGA,B,?,280.02,90,4400,True,False,True",
        "1,TH01,Y,,,,,False,False,False",
        "2,FGA,B,,,,,False,False,False",
        "3,FGA,B,20,255.6,1000,4100,False,False,False",
        "3,FGA,B,21,259.65,1010,4150,False,False,False",
    ]


def test_a_sizing_table():
    run = sample("sizing.txt")
    assert run.readings["name"].tolist() == ["S01-B_A01.fsa", "S01-U_B01.fsa"]
    assert rows(run.arrays.iloc[:, :7]) == [
        "0,FGA,B,21,259.66,2100,4150",
        "0,,B,,300.5,80,4700",
        "0,,O,,,900,1500",
        "1,FGA,B,21,259.7,1200,4151",
        "1,TH01,Y,9.3,198.25,640,3400",
    ]


def test_a_peak_scanner_table():
    run = sample("peak_scanner.txt")
    assert run.readings["role"].tolist() == ["sample", "positive_control"]
    assert rows(run.arrays[["dye", "size", "off_scale"]]) == [
        "B,259.6612,True",
        "G,120.0431,True",
        "B,259.7003,False",
    ]


@pytest.mark.parametrize("name", COUNTS)
def test_arrays_keep_their_types_through_arrow(name):
    arrays = sample(name).arrays
    types = ["int32", *["category"] * 3, *["float64"] * 3, *["bool"] * 3]
    assert [str(dtype) for dtype in arrays.dtypes] == types
    stored = pa.ipc.serialize_pandas(arrays)
    pd.testing.assert_frame_equal(pa.ipc.deserialize_pandas(stored), arrays)


@pytest.mark.parametrize("name", [name for name in COUNTS if name.endswith(".txt")])
def test_a_trip_through_a_spreadsheet_changes_nothing(name):
    header, *body = csv.reader((SAMPLES / name).read_text().splitlines(), delimiter="\t")
    body = [[float(c) if re.fullmatch(r"-?[\d.]+", c) else c for c in row] for row in body]
    german = "\n".join(
        ";".join(str(c).replace(".", ",") if isinstance(c, float) else c for c in row[::-1])
        for row in [header, *body]
    )
    for data in (write_xlsx({"Peaks": (header, body)}), german.encode()):
        assert rows(read_fragments(data, name).arrays) == rows(sample(name).arrays)


@pytest.mark.parametrize("height", ["5.018", '"5,018"', "5 018"])
def test_a_mark_in_a_whole_height_separates_thousands(height):
    run = read(f"Sample Name,Marker,Allele 1,Height 1\nA,TH01,9.3,{height}\nB,TH01,7,638\n")
    assert run.arrays["height"].tolist() == [5018, 638]


@pytest.mark.parametrize(
    ("markers", "readings"),
    [
        ("ABAB", [0, 0, 1, 1]),
        ("AABB", [0, 1, 0, 1]),
        ("ABABC", [0, 0, 1, 1, 1]),
        ("ABBB", [0, 0, 1, 2]),
    ],
)
def test_a_repeated_marker_is_another_injection(markers, readings):
    run = read(WIDE + "".join(f"S,{marker},7,100,500\n" for marker in markers))
    assert run.arrays["reading"].tolist() == readings
    assert (run.summary["samples"], run.summary["injections"]) == (1, max(readings) + 1)


def test_one_file_name_in_two_runs_is_two_injections():
    run = read("Sample File,Run Name,Marker,Size 1,Height 1\na,R1,M,1,5\na,R2,N,1,5\na,R1,N,1,5\n")
    assert run.arrays["reading"].tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("peaks", "readings"),
    [
        (["B,2;a;100", "B,3;a;110", "G,1;a;90", "B,1;a;80", "B,2;a;100"], [0, 0, 0, 1, 1]),
        (["B;a;100", "B;a;110", "B;b;100", "B;a;100.1", "B;a;110.1"], [0, 0, 1, 2, 2]),
        (["B,3;a;120", "B,1;a;100", "B,2;a;110"], [0, 0, 0]),
    ],
)
def test_a_repeated_peak_is_another_injection(peaks, readings):
    run = read(LONG + "".join(f"{peak};500\n" for peak in peaks))
    assert run.arrays["reading"].tolist() == readings


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("ladder", ["16-Ladder__", "Allelic Ladder", "LADDER2_A01.fsa"]),
        ("positive_control", ["K562", "HL-60_B02.fsa", "01-Pos.ktr.__", "PosCtrl", "positive"]),
        ("negative_control", ["NTC", "A01_negative.fsa", "Blank 2", "water", "ddH2O", "Neg-1"]),
        ("sample", ["Bladder 12", "P12 negative", "Control 14", "Waters", "4NTC-9QXE-U", "NA"]),
    ],
)
def test_roles_come_from_clear_names(role, names):
    run = read(WIDE + "".join(f"{name},M,7,100,500\n" for name in names))
    assert run.readings.set_index("name")["role"].to_dict() == dict.fromkeys(names, role)


def test_dye_names_become_letters():
    dyes = ["Blue", "6-FAM", "VIC", "ned", "ROX", "purple", "LIZ"]
    run = read(LONG + "".join(f"{dye};{dye}.fsa;100;500\n" for dye in dyes))
    assert "".join(run.arrays["dye"]) == "BBGYRPO"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Sample Name,Marker,Allele 1,Size 1\nS,M,7,100\n", "no peak heights"),
        ("T_1\tT_2\tN_1\n331\t349\t334\n1150\t1165\t1085\n", "a column for each sample"),
        ("Marker,Size 1,Height 1\nM,100,5\n", "names no samples"),
        ("Sample Name,Marker,Height 1\nS,M,5\n", "no sizes or alleles"),
        ("ABIF\0\0", "raw trace"),
        (WIDE, "no rows"),
        (WIDE + "S,M,7,100,-5\n", 'Height 1, row 2 ("-5"): A peak\'s height cannot be negative'),
        (WIDE + "S,M,7,100,inf\n", 'Height 1, row 2 ("inf"): This is not a number'),
        (WIDE + "S,M,7,100\n", 'Size 1, row 2 ("100"): This peak has no height'),
        (WIDE + ",M,7,100,5\n", "row 2: This row names no sample"),
        (WIDE + "S,M,7,100,5\nT,,7,100,5\n", "row 3: These peaks have neither"),
        (WIDE.strip() + ",OS\nS,M,7,100,5,maybe\n", "not a quality flag"),
        (LONG + "Cy5;a;100;5\n", "This dye is not known"),
        (LONG + "B,1;a;100;5\nB,1;a;100;6\nB,2;a;110;5\nB,2;a;110;6\n", "peaks are mixed"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(Refusal, match=f"(?s)^run.txt: .*{re.escape(cause)}"):
        read(text)


@pytest.mark.public_data
def test_real_exports_give_their_known_counts(public_data):
    facts = pd.read_csv(public_data / "data/FACTS.tsv", sep="\t", dtype=str)
    facts = facts[facts["file"].str.startswith("msa/")]
    assert facts["file"].nunique() == 8
    for file, known in facts.groupby("file"):
        data = (public_data / "data" / file).read_bytes()
        if "matrix" in file:
            with pytest.raises(Refusal, match="a column for each sample"):
                read_fragments(data, file)
            continue
        run = read_fragments(data, file)
        peaks = run.arrays.dropna(subset="height")
        found = {key: run.summary[key] for key in ("samples", "markers", "peaks")} | {
            "sum_heights": run.summary["height_sum"],
            "max_height": peaks["height"].max(),
            "peaks_without_size": peaks["size"].isna().sum(),
            "peaks_labelled_OL_OB_or_question_mark": peaks["label"].isin(["OL", "OB", "?"]).sum(),
            "rows_without_peaks": len(run.arrays) - len(peaks),
        }
        known = known.set_index("fact")["value"]
        assert found == {key: int(known[key]) for key in found}, file
        # That file's two control names were each run twice.
        assert run.summary["injections"] == found["samples"] + 2 * ("set3" in file)
