import pytest

from biomarker_science.matching import Matcher, SheetLine

ONE, TWO = "K7M2-9TXD", "NTC2-4HWP"
TUBES = {"B": "blood", "U": "urine"}


def match(name, source="", role="sample", sheet=()):
    return Matcher({ONE, TWO}, TUBES, sheet).match(name, source, role)


@pytest.mark.parametrize(
    ("name", "source", "tube"),
    [
        ("K7M2-9TXD-B", "", "B"),
        ("k7m2-9txd_u_MP1", "", "U"),
        ("K7M29TXDU", "", "U"),
        ("urine K7M2-9TXD", "", "U"),
        ("K7M2-9TXD Blood rerun", "", "B"),
        ("sample 4", "B01_K7M2-9TXD-U.fsa", "U"),
        ("K7M2-9TXD-U", "K7M2-9TXD-U_B01.fsa", "U"),
    ],
)
def test_a_name_gives_its_code_and_tube(name, source, tube):
    assert match(name, source).targets == ((ONE, tube),)


@pytest.mark.parametrize(
    ("name", "source", "cause"),
    [
        ("K7M2-9TXD_B01", "", "which tube"),
        ("K7M2-9TXD-B urine", "", "which tube"),
        ("K7M2-9TXD-B", "K7M2-9TXD-U.fsa", "which tube"),
        ("K7M2-9TXD-B", "NTC2-4HWP-B.fsa", "several codes"),
        ("K7M2-9TXC-B", "", "Did you mean K7M2-9TXD?"),
        ("patient 12", "", "no code"),
    ],
)
def test_doubt_is_never_a_match(name, source, cause):
    found = match(name, source)
    assert (found.role, found.targets) == ("sample", ())
    assert cause in found.cause


def test_a_control_is_set_aside_but_a_code_that_spells_one_is_not():
    assert match("NTC", role="negative_control")[:2] == ("negative_control", ())
    assert match("NTC2-4HWP-U", role="negative_control")[:2] == ("sample", ((TWO, "U"),))


def test_a_sheet_lets_one_blood_serve_two_codes_and_tells_reruns_apart_by_run_file():
    sheet = [SheetLine("S1", ONE, "B"), SheetLine("s1", TWO, "B"), SheetLine("redo", role="ignore")]
    assert match("S1", "first.fsa", sheet=sheet).targets == ((ONE, "B"), (TWO, "B"))
    assert match("S1", "redo.fsa", sheet=sheet)[:2] == ("ignore", ())
