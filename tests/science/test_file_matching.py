import pytest

from biomarker_science.design.chips import Seat, Spotted, misplaced
from biomarker_science.matching import Matcher, SheetLine

ONE, TWO, FOREIGN = "H9GX-897H", "P2CC-7R3Y", "N4JH-79CM"


def match(file, name="", role="sample", sheet=()):
    return Matcher({ONE, TWO}, {"": "serum"}, sheet).match(name, "", role, file)


@pytest.mark.parametrize(
    ("file", "name"),
    [
        (f"{ONE}.xml", "spectrum 4"),
        (f"chip3_spotA_{ONE.replace('-', '').lower()}.csv", ""),
        ("0017.xml", ONE),
        (f"from {TWO} on/{ONE}.D/data.cdf", "data"),
        (f"from {TWO} on/{ONE}.cdf", ""),
    ],
)
def test_a_file_is_matched_by_its_code_wherever_that_stands(file, name):
    assert match(file, name).targets == ((ONE, ""),)


@pytest.mark.parametrize(
    ("file", "name", "role", "cause"),
    [
        (f"{ONE}.xml", TWO, "sample", "several codes"),
        (f"{ONE}.xml", FOREIGN, "sample", "several codes"),
        (f"blank after {ONE}.cdf", "", "blank", "and a blank"),
        (f"blank_{ONE}.csv", "", "negative_control", "and a blank"),
        (f"{TWO}/{ONE[:-1]}0.cdf", "", "sample", f"Did you mean {ONE}"),
    ],
)
def test_names_that_disagree_are_left_to_a_person(file, name, role, cause):
    found = match(file, name, role)
    assert not found.targets
    assert cause in found.cause


@pytest.mark.parametrize("listed", ["day 1/A7.csv", "a7.CSV", "A7"])
def test_a_sheet_may_name_the_file(listed):
    assert match("day 1/A7.csv", "Intensity", sheet=[SheetLine(listed, TWO)]).targets == (
        (TWO, ""),
    )


SEATS = {"a": Seat(1, "A"), "b": Seat(1, "B"), "c": Seat(1, "C"), "d": Seat(2, "A")}


def wrong(new, earlier=()):
    spots = ([Spotted(*spot) for spot in some] for some in (new, earlier))
    return dict(misplaced(*spots, SEATS, {1: ["H"], 2: ["B"]}))


def test_spectra_in_their_places_pass():
    new = [
        ("a", "71", "A"),
        ("b", "71", "2"),
        ("c", "", "Spot c"),
        ("d", "72", ""),
        ("", "71", "H"),
    ]
    assert wrong([*new, ("replacement", "71", "A")]) == {}


def test_only_the_odd_one_out_is_named():
    assert wrong([("a", "79", "A"), ("b", "71", "B"), ("c", "71", "C")]) == {
        0: "a is on chip 79, and other codes of its batch 1 are on chip 71."
    }
    assert list(wrong([("a", "71", "B"), ("c", "71", "C"), ("", "71", "A")])) == [0, 2]


def test_earlier_uploads_count():
    found = wrong([("b", "79", "B"), ("d", "71", "A")], earlier=[("a", "71", "")])
    assert "are on chip 71" in found[0]
    assert "also holds batch 1" in found[1]
