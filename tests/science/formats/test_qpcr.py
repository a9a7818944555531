"""qPCR exports. Every sample holds the same four simulated results."""

import io
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from biomarker_portal.cli.inspect import inspect
from biomarker_science.formats import archive, qpcr
from biomarker_science.formats.export import write_xlsx
from biomarker_science.refusal import Refusal

SAMPLES = {p.name: p.read_text("utf-8") for p in (Path(__file__).parent / "qpcr_samples").iterdir()}
NONE = "no Cq"
TRUTH = [
    ("S1", "miR-16", 21.125),
    ("S1", "miR-451a", 18.5),
    ("S2", "miR-16", 22.75),
    ("S2", "miR-451a", NONE),
]
WELLS = ["A1", "A2", "B1", "B2"]
LAYOUTS = {
    "long.csv": ("long table", WELLS, 2),
    "sds21.txt": ("SDS", WELLS, 6),
    "sds23.txt": ("SDS", WELLS, 5),
    "quantstudio.txt": ("QuantStudio", WELLS, 13),
    "design_and_analysis.csv": ("QuantStudio", WELLS, 4),
    "cfx.csv": ("Bio-Rad CFX", WELLS, 2),
    "openarray.csv": ("OpenArray", [""] * 4, 2),
    "wide_targets_down.csv": ("wide table, samples in columns", [""] * 4, 2),
    "wide_samples_down.csv": ("wide table, samples in rows", [""] * 4, 2),
    "rdml.xml": ("RDML 1.2", WELLS, 7),
}
LONG, RDML = SAMPLES["long.csv"], SAMPLES["rdml.xml"]


def read(content, **known):
    return qpcr.read(content.encode() if isinstance(content, str) else content, "run", **known)


def results(wells):
    rows = wells.frame[["sample", "target", "cq"]].itertuples(index=False)
    return sorted(((s, t, NONE if pd.isna(cq) else cq) for s, t, cq in rows), key=lambda r: r[:2])


def zipped(xml, member="run.xml"):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as made:
        made.writestr(member, xml)
    return file.getvalue()


def mapped(plan, export=SAMPLES["lightcycler.txt"]):
    data = plan.encode() if isinstance(plan, str) else plan
    return qpcr.lay_over(read(export), qpcr.read_plate_map(data, "map"))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_planted_results(name, end):
    wells = read(SAMPLES[name].replace("\n", end))
    assert results(wells) == TRUTH
    assert (wells.layout, list(wells.frame["well"]), wells.frame["line"][0]) == LAYOUTS[name]
    assert not wells.frame["omitted"].any()
    assert not qpcr.is_plate_map(SAMPLES[name].encode())


@pytest.mark.parametrize("name", ["long.csv", "cfx.csv", "wide_targets_down.csv"])
def test_a_table_saved_elsewhere_reads_the_same(name):
    header, *rows = SAMPLES[name].replace(",", ";").replace(".", ",").splitlines()
    text = "\n\n".join(["Plate of Zoë", header.upper(), *rows, ""])
    assert results(read(text.encode("utf-16"))) == TRUTH
    assert results(read(text.encode("cp1252"))) == TRUTH


def test_a_workbook_is_read_from_its_results_sheet():
    header = ["Well Position", "Omit", "Sample Name", "Target Name", "Crt Mean", "CRT"]
    rows = [
        [well, well == "A2", s, t, 30.5, "Undetermined" if cq == NONE else cq]
        for well, (s, t, cq) in zip(WELLS, TRUTH, strict=True)
    ]
    book = {"Setup": (header, rows[:1]), "Results": (header, [*rows, ["Analysis Type", "Single"]])}
    wells = read(write_xlsx(book))
    assert results(wells) == TRUTH
    assert list(wells.frame["omitted"]) == [False, True, False, False]


def test_numbers_that_stand_for_non_detects_are_left_to_the_detection_limit():
    cells = ["40", "35.000", "Undet.", ">40", "No Ct", "n.d.", "999"]
    wells = read("Sample,Target,Ct\n" + "".join(f"S,miR-1,{cell}\n" for cell in cells))
    assert list(wells.frame["raw"]) == cells
    assert (wells.summary["undetermined"], wells.summary["cq_sum"]) == (5, 75)


def test_an_empty_cell_is_a_non_detect_only_where_there_is_no_word_for_one():
    spelled, silent = read(LONG.replace("18.5", "")), read(LONG.replace("Undetermined", ""))
    assert list(spelled.frame["omitted"]) == [False, True, False, False]
    assert not silent.frame["omitted"].any()
    assert "omitted" in spelled.notes[0]
    assert "not detected" in silent.notes[0]


def test_controls_are_known_by_task_or_by_their_whole_name():
    rows = [",Neg Ctrl", ",Std-02", "P,Pos Ctrl", "NTC 2,Unkn", "NTC4-9QXE,Endogenous Control"]
    wells = read("Sample,Task,Target,Cq\n" + "".join(f"{row},miR-1,30\n" for row in rows))
    assert list(wells.frame["task"]) == ["ntc", "standard", "positive_control", "ntc", "sample"]


def test_replicates_side_by_side_become_rows():
    wells = read("Sample,Target,Cq 1,Cq 2,Cq Mean\nS1,miR-1,20,22,21\nS2,miR-1,30,31,30.5\n")
    assert list(wells.frame["cq"]) == [20, 22, 30, 31]


@pytest.mark.parametrize("name", ["long.csv", "quantstudio.txt", "design_and_analysis.csv"])
def test_joined_exports_are_plates_of_their_own(name):
    assert list(read(SAMPLES[name] * 2).frame["plate"]) == ["1"] * 4 + ["2"] * 4


def test_two_assays_of_one_mirna_are_not_replicates():
    text = SAMPLES["openarray.csv"].replace("000001_miR-16", "000002_miR-16", 1)
    targets = ["miR-16 (assay 000002)", "miR-451a", "miR-16 (assay 000001)", "miR-451a"]
    assert list(read(text).frame["target"]) == targets


def test_which_way_round_a_matrix_lies():
    def samples(text, **known):
        return set(read(text, **known).frame["sample"])

    unclear = ",X,Y\nP,20,21\nQ,22,23\n"
    assert samples("Sample" + unclear) == samples(unclear, is_sample="P".__eq__) == {"P", "Q"}
    assert samples("Gene" + unclear) == samples(unclear, is_target="P".__eq__) == {"X", "Y"}
    assert samples("Sample,CT1,CT2\nhsa-let-7a,20,21\n") == {"CT1", "CT2"}
    with pytest.raises(Refusal, match="rows or the columns"):
        read(unclear)


def test_totals_and_remarks_are_no_results():
    matrix = read(SAMPLES["wide_targets_down.csv"] + "Mean,19.8,22.75\n")
    assert results(matrix) == results(read(SAMPLES["cfx.csv"] + "Checked\n")) == TRUTH
    assert matrix.notes == ("Rows not read as Cq values: Mean.",)


def test_a_matrix_keeps_repeated_and_starred_names_and_names_what_it_leaves_out():
    wells = read("Sample,Group,Age,miR-126,miR-126#,miR-126\nS1,case,61,20,25,21\n")
    assert list(wells.frame["target"]) == ["miR-126", "miR-126#", "miR-126"]
    assert wells.notes == ("Columns not read as Cq values: Group, Age.",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LONG.replace("18.5", "18.5x"), r'Cq, row 3 \("18.5x"\): This is neither'),
        (LONG.replace("18.5", "#DIV/0!"), "row 3 .* neither"),
        (LONG.replace("18.5", "<15"), "row 3 .* neither"),
        (LONG.replace("18.5", "0"), "row 3 .* above 0"),
        (LONG.replace("21.125", "21125"), "row 2 .* at most at 100"),
        (LONG.replace("18.5", "18,5"), "row 3 .* more cells"),
        (LONG.replace("A2", "Z2"), "row 3 .* not a well"),
        (LONG + "A1,S1,miR-16,20\n", "row 6 .* earlier row"),
        (LONG.replace("B1", "# Note: again\nB1"), "row 5: A note above"),
        (LONG + "Well,Cq,Sample,Target\nC1,20,7,8\n", "row 6: A second table"),
        (LONG[:-16], "row 5: .* cut short"),
        (SAMPLES["wide_samples_down.csv"][:-5], "row 3: .* cut short"),
        (SAMPLES["wide_samples_down.csv"].replace("ND", "?"), r"miR-451a, row 3 .* neither"),
        (SAMPLES["quantstudio.txt"].split("[Results]")[0], r"no \[Results\]"),
        (SAMPLES["sds23.txt"].replace("FALSE", "maybe", 1), "row 5 .* omit"),
        (SAMPLES["sds23.txt"].split("Omit\n")[1], "no header row"),
        ("Well,Sample Name,SNP Assay Name,Allele1 Ct\n1,S,rs1,25\n", "genotyping"),
        ("Well,Cycle,Target Name,Rn\n1,1,miR-1,0.5\n", "amplification curves"),
        ("Sample,Target,Ct,Cq\nS,miR-1,20,21\n", "More than one column"),
        ("Sample,Target,Cq\nS,,20\n", "row 2: .* lacks"),
        ("Sample,Target,Cq\n", "no results"),
        ("Sample,miR-1,miR-2\nS,0.4,1.2\n", "differences or quantities"),
        (RDML.replace("18.5", "high"), "cq, row 8 .* neither"),
        (RDML.replace('"1.2"', '"2.0"'), "1.0 to 1.3"),
        (RDML[:-20], "cut short"),
        (zipped(RDML)[:-30], "cut short"),
        (zipped('<!DOCTYPE rdml [<!ENTITY a "b">]>' + RDML), "DOCTYPE"),
        (zipped(RDML + " " * 30_000_000), "zip bomb"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "zip",
)
def test_refusals_name_the_place_and_the_cause(content, message):
    with pytest.raises(Refusal, match=message):
        read(content)


@pytest.mark.parametrize("name", ["Ct Mean", "Ct Avg", "Cq Conf", "delta Ct", "ΔΔCт", "Mean Cp"])
def test_a_look_alike_is_never_the_cq(name):
    for text in (LONG.replace("Cq", name), f"Sample,{name}\nS1,20\n"):
        with pytest.raises(Refusal, match="cannot stand in"):
            read(text)


def test_rdml_is_one_file_whatever_its_name():
    data = zipped(RDML)
    assert archive.members(io.BytesIO(data), "run.zip", 10) is None
    assert results(read(data)) == results(read(b"PK\x07\x08" + data)) == TRUTH
    assert set(read(data).frame["plate"]) == {"Plate 1"}


def test_rdml_marks_controls_exclusions_and_no_call():
    xml = RDML.replace("<cq>18.5</cq>", "<cq>-1</cq><excl>bubble</excl>").replace(
        '"S2"><type>unkn</type>', '"S2"><type>unkn</type><type targetId="miR-16">ntc</type>'
    )
    frame = read(xml.replace('"1.2"', '"1.3"')).frame
    assert list(frame["cq"].isna()) == [False, True, False, True]
    assert list(frame["omitted"]) == [False, True, False, False]
    assert list(frame["task"]) == ["sample", "sample", "ntc", "sample"]


@pytest.mark.parametrize("name", ["map_list.csv", "map_grids.csv"])
def test_a_plate_map_names_a_lightcyclers_wells(name):
    assert read(SAMPLES["lightcycler.txt"]).needs_plate_map
    assert qpcr.is_plate_map(SAMPLES[name].encode())
    wells = mapped(SAMPLES[name])
    assert (results(wells), wells.needs_plate_map, wells.notes) == (TRUTH, False, ())


def test_grids_can_be_sheets():
    header = ["", *map(str, range(1, 13))]
    samples = [["A", "S1", "S1"], ["B", "S2", "S2"]]
    targets = [[letter, "miR-16", "miR-451a"] for letter in "AB"]
    book = write_xlsx({"Samples": (header, samples), "Targets": (header, targets)})
    assert results(mapped(book)) == TRUTH


def test_a_cq_outside_the_map_is_pointed_out():
    wells = mapped(SAMPLES["map_list.csv"].replace("A02,S1,miR-451a\n", ""))
    assert wells.notes[0].endswith("(1) are unused: A2.")


@pytest.mark.parametrize(
    ("plan", "export", "message"),
    [
        (SAMPLES["map_list.csv"] + "a1,S3,miR-16\n", "lightcycler.txt", "row 6 .* twice"),
        (SAMPLES["map_list.csv"].replace("S2,miR-16", "S2,"), "lightcycler.txt", "B1.* lacks"),
        (SAMPLES["map_list.csv"].replace("S2", "S3"), "long.csv", "another sample"),
        (SAMPLES["map_grids.csv"].replace("Target", ""), "lightcycler.txt", "row 5: Say what"),
        ("Well,Sample,Target\nH1,S1,miR-16\n", "lightcycler.txt", "No well of the export"),
    ],
    ids=range(5),
)
def test_a_map_that_does_not_fit_is_refused(plan, export, message):
    with pytest.raises(Refusal, match=message):
        mapped(plan, SAMPLES[export])


@pytest.mark.public_data
def test_real_exports_give_their_known_counts(public_data):
    facts = pd.read_csv(public_data / "data/FACTS.tsv", sep="\t", dtype=str)
    known = facts.set_index(list(facts.columns[:2])).iloc[:, 0].sort_index()
    files = [f for f, fact in known.index if f.startswith("qpcr/") and fact == "sum_cq"]
    files.remove("qpcr/sds_tlda_headerless_sample1.txt")
    assert len(files) == 16
    for file in files:
        ran = CliRunner().invoke(inspect, ["qpcr", str(public_data / "data" / file), "--json"])
        found, fact = json.loads(ran.output), known[file]
        assert found["rows"] == int(fact["result_rows"]), file
        assert found["cq_sum"] == pytest.approx(float(fact["sum_cq"]), abs=1e-4), file
        for count in ("undetermined", "samples", "targets"):
            assert found[count] == int(fact[count]), (file, count)


@pytest.mark.public_data
@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("quantstudio7_genotyping_not_expression.txt", "genotyping"),
        ("sds_tlda_headerless_sample1.txt", "no header row"),
    ],
)
def test_real_exports_that_cannot_be_used_are_refused(public_data, file, cause):
    with pytest.raises(Refusal, match=cause):
        read((public_data / "data/qpcr" / file).read_bytes())


@pytest.mark.parametrize(
    ("rows", "omitted"),
    [
        ("S1,20.5,,25.5\nS2,21.5,30.5,40", [1]),
        ("S1,20.5,,25.5\nS2,21.5,30.5,39.5", []),
        ("S1,20.5,,\nS2,21.5,30.5,", [2, 5]),
        ("S1,,,\nS2,21.5,30.5,31.5", [0, 1, 2]),
    ],
)
def test_an_empty_cell_is_no_non_detect_where_the_table_says_otherwise(rows, omitted):
    frame = qpcr.read(f"Sample,miR-1,miR-2,miR-3\n{rows}\n".encode(), "t.csv").frame
    assert frame.index[frame["omitted"]].tolist() == omitted


def test_replicate_columns_that_were_never_filled_are_no_non_detects():
    wells = qpcr.read(b"Sample,Target,Cq 1,Cq 2,Cq 3\nS1,miR-1,20.5,,\nS2,miR-1,22,,\n", "t.csv")
    assert wells.frame["cq"].tolist() == [20.5, 22]


def test_the_instruments_verdicts_are_told_and_kept_beside_the_cq_as_written():
    rows = ["Well,Sample,Target,Cq,Omit,Amp Status", "A1,S,a,20,,Amp", "A2,S,b,12,,No Amp"]
    rows += ["A3,S,c,Undetermined,,No Amp", "A4,S,d,30,true,Inconclusive", ""]
    wells = qpcr.read("\n".join(rows).encode(), "t.csv")
    assert '"Amp Status" (1), count as not detected: A2.' in wells.notes[0]
    assert wells.frame["verdict"].tolist() == ["", "no_amplification", "", ""]
    assert wells.summary["cq_sum"] == 62
