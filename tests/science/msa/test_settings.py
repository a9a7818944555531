import pytest
from pydantic import ValidationError

from biomarker_science.msa.settings import Marker, MsaLabSettings, MsaSettings, name_key

FGA = {"name": "FGA", "lower": 0.6, "upper": 1.43, "repeat_length": 4}
PLACED = FGA | {"dye": "G", "size_min": 100, "size_max": 200}


def refused_fields(model, **values):
    with pytest.raises(ValidationError) as refusal:
        model(**values)
    return [error["loc"][-1] for error in refusal.value.errors()]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"lower": 1}, "lower"),
        ({"upper": 0.9}, "upper"),
        ({"upper": float("nan")}, "upper"),
        ({"name": "--"}, "name"),
        ({"name": "LOH count"}, "name"),
        ({"size_min": 100}, "size_max"),
        ({"size_min": 200, "size_max": 100}, "size_max"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_a_bad_marker_is_refused_by_field(change, field):
    assert refused_fields(Marker, **FGA | change) == [field]


@pytest.mark.parametrize(
    ("values", "fields"),
    [
        ({"markers": [FGA]}, ["mismatch_markers", "min_called", "min_informative"]),
        ({"markers": [FGA | {"name": "TH01"}, FGA | {"name": "tho-1"}]}, ["markers"]),
        ({"markers": [FGA, FGA | {"name": "X", "aliases": "y, fga"}]}, ["markers"]),
        ({"markers": [PLACED, PLACED | {"name": "X"}]}, ["markers"]),
        ({"markers": [PLACED, PLACED | {"name": "X", "multiplex": "MP1"}]}, ["markers"]),
        ({"min_height": 2000}, ["strong_height"]),
        ({"medium_from": 6}, ["high_from"]),
        ({"noise_fraction": 0.5}, ["min_balance"]),
        ({"test_specimen": "Blood"}, ["test_specimen"]),
    ],
)
def test_contradictions_are_refused_by_field(values, fields):
    assert refused_fields(MsaSettings, **values) == fields


def test_every_field_is_explained_in_forms_and_in_the_manual(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/msa.md").read_text(encoding="utf-8")
    for model in Marker, MsaSettings, MsaLabSettings:
        for name, field in model.model_fields.items():
            assert field.title
            assert field.description
            assert f"`{name}`" in manual


@pytest.mark.public_data
def test_the_default_limits_are_table_7(public_data):
    paper = next((public_data / "papers").glob("000_*")).read_text(encoding="utf-8")
    table = paper.split("Limit\tUpper Limit\n")[1].splitlines()[:15]
    mend = str.maketrans("lI", "11")
    printed = {
        name_key(name if name == "IFN-A" else name.translate(mend)): (float(lower), float(upper))
        for name, lower, upper in (line.split("\t") for line in table)
    }
    assert {name_key(m.name): (m.lower, m.upper) for m in MsaSettings().markers} == printed
