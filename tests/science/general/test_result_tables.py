import json

import pytest
from click.testing import CliRunner

from biomarker_portal.cli import main
from biomarker_science.formats.export import write_xlsx
from biomarker_science.general.kind import GENERAL
from biomarker_science.general.units import power_between
from biomarker_science.refusal import Refusal

UBC = {"name": "UBC", "unit": "µg/L", "threshold": 10, "lower_limit": 5}
ASSAY = GENERAL.settings(analytes=[UBC, {"name": "IL-6 strip", "type": "qualitative"}])
LONG = """code,analyte,value,unit
a,UBC,12.5,µg/L
a,UBC,13.5,ng/mL
a,il6 strip,pos,
b,UBC,<5,ug/L
b,IL-6 strip,Neg.,
c,UBC,>0.3,mg/L
c,IL-6 strip,invalid,
"""
WELLS = [
    ("a", "IL-6 strip", "positive"),
    ("a", "UBC", "12.5"),
    ("a", "UBC", "13.5"),
    ("b", "IL-6 strip", "negative"),
    ("b", "UBC", "<5"),
    ("c", "IL-6 strip", "invalid"),
    ("c", "UBC", ">300"),
]


def read(table, assay=ASSAY):
    return GENERAL.read(table.encode() if isinstance(table, str) else table, "t.csv", assay)


def wells(run):
    return sorted(
        (
            run.readings.name[w.reading],
            w.analyte,
            f"{w.sign}{w.value:g}" if w.word == "number" else w.word,
        )
        for w in run.arrays.itertuples()
    )


@pytest.mark.parametrize(
    "table",
    [
        LONG,
        "code,UBC\uff08ng/mL\uff09,IL-6 strip\na,12.5,pos\na,13.5,\nb,\uff1c5,neg\nc,>300,inv\n",
        "code,UBC (ng/mL),IL-6 strip\na,12.5,+\na,13.5,\nb,<LOD,-\nc,> 300,INVALID\nd,-,NA\n",
        "Plate 4\n\nSample ID;UBC 1;UBC 2;IL-6 strip\na;12,5;13,5;1\nb;<5;;0\nc;>300;;error\n",
        "code,UBC rep1 [ng/L],UBC rep2,IL6_strip\n"
        "a,12500,13.5 ug/l,pos\nb,<5000,,neg\nc,,>300,inv\n",
        "code,test,qualifier,result\na,UBC,,12.5\na,UBC,=,13.5\nb,UBC,<,5\nc,UBC,>,300\n"
        "a,IL-6 strip,,reactive\nb,IL-6 strip,,not detected\nc,IL-6 strip,,failed\n",
        write_xlsx(
            {
                "Results": (
                    ["code", "UBC (µg/L)", "IL-6 strip"],
                    [
                        ["a", 12.5, "pos"],
                        ["a", 13.5, None],
                        ["b", "<5", "neg"],
                        ["c", ">300", "invalid"],
                    ],
                )
            }
        ),
    ],
    ids=["long", "full width", "wide", "numbered", "units", "qualifiers", "workbook"],
)
def test_every_shape_gives_the_same_wells(table):
    run = read(table)
    assert wells(run) == WELLS
    assert len(run.readings) == 6


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("code,UBC (nmol/L)\na,4", 'row 2 ("4"): "nmol/L" cannot be converted to µg/L'),
        ("code,UBC (mg/L)\na,4 ng/mL", "two units: mg/L and ng/mL"),
        ("code,UBC\na,1\nb,ND", 'UBC, row 3 ("ND"): This is not understood'),
        ("code,UBC\na,5-10", "not understood"),
        ("code,UBC\na,10³", "cannot be converted"),
        ("code,UBC\na,pos", "UBC is quantitative"),
        ("code,UBC\na,above range", "no upper limit for UBC"),
        ("code,UBC\na,1e200", "too large"),
        ('code,UBC\na,">1,250"', "thousands or decimals"),
        ("code,IL-6 strip\na,0.7", "is qualitative"),
        ("code,IL-6 strip\na,pos\nb,-", "negative or not run"),
        ("code,UBC\na,1\n,2", "row 3: This row has a value but no code"),
        ("code,UBC\na,\n", "no values yet"),
        ("code,UBC 9\na,1\n", "No column holds results"),
        ("tube,UBC\na,1\n", 'No column is called "code"'),
        ("code,analyte,value\na,PSA,1\n", "names PSA, but the assay's analytes are UBC"),
        ("code,UBC,qualifier\na,<1,>\n", "agree with the value"),
    ],
)
def test_what_is_unclear_is_refused_by_place_and_cause(table, said):
    with pytest.raises(Refusal) as refusal:
        read(table)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("unit", "wanted", "power"),
    [
        ("ng/mL", "µg/L", 0),
        ("pg/ml", "NG/ML", -3),
        ("mg/dL", "g/L", -2),
        ("mcg per 100 mL", "μg/L", 1),
        ("nM", "pmol/L", 3),
        ("mIU/mL", "IU/L", 0),
        ("pg/mg creatinine", "ng/g creatinine", 0),
        ("OD", "od", 0),
        ("U/mL", "IU/mL", None),
        ("ng/mL", "nmol/L", None),
        ("ng/mg", "ng/mg creatinine", None),
        ("MIU/L", "IU/L", None),
        ("MIU/L", "mIU/L", None),
    ],
)
def test_units_convert_only_by_powers_of_ten(unit, wanted, power):
    assert power_between(unit, wanted) == power


def test_a_converted_value_meets_its_threshold_exactly():
    assert read("code,UBC (mg/L)\na,0.0041").arrays.value[0] == 4.1


def test_wells_on_one_plate_are_one_reading_and_another_plate_is_another():
    run = read("code,plate,UBC\nC222-222X,1,1\nStd 1,1,5\nBlank,1,0\nC222-222X,2,3\nC222-222X,1,2")
    assert run.arrays.reading.tolist() == [0, 1, 2, 3, 0]
    assert run.readings.role.tolist() == ["sample", "standard", "negative_control", "sample"]


def test_another_analyte_and_other_columns_are_not_dropped_unseen():
    run = read("code,analyte,value,dilution\na,UBC,1,2\nb,UCB,?,2")
    assert GENERAL.covers(run, ["", ""], ASSAY) == [("UBC",), ()]
    assert "Columns that are not read: dilution." in GENERAL.remarks(run.summary)


def test_the_command_counts_a_tables_results(tmp_path):
    (tmp_path / "t.csv").write_text(LONG, encoding="utf-8")
    printed = CliRunner().invoke(main, ["inspect", "table", str(tmp_path / "t.csv"), "--json"])
    counts = {"rows": 7, "samples": 3, "below": 1, "above": 1, "invalid": 1, "value_sum": 26}
    assert counts.items() <= json.loads(printed.stdout).items()
