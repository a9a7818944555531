import re

import pytest

from biomarker_science.design.codes import ALPHABET, find_codes, mistyped, new_code

CODES = [new_code() for _ in range(200)]


def passes_check(text):
    """ISO 7064's pure system, written out: the weights are powers of two."""
    digits = [ALPHABET.index(character) for character in reversed(text)]
    return sum(digit * 2**place for place, digit in enumerate(digits)) % len(ALPHABET) == 1


def test_codes_differ_and_cannot_be_read_as_a_number_date_or_formula():
    assert len(set(CODES)) == len(CODES)
    assert all(re.fullmatch(r"[A-Z][A-Z0-9]{3}-[A-Z0-9]{4}", code) for code in CODES)
    assert not set("".join(CODES)) & set("AEIOU015")


def test_the_check_catches_every_wrong_character_and_every_swap():
    for text in (code.replace("-", "") for code in CODES[:20]):
        assert passes_check(text)
        slips = {text[:at] + c + text[at + 1 :] for at in range(8) for c in ALPHABET}
        for first in range(8):
            for second in range(first):
                swapped = list(text)
                swapped[first], swapped[second] = text[second], text[first]
                slips.add("".join(swapped))
        assert not any(passes_check(slip) for slip in slips - {text})


@pytest.mark.parametrize(
    "name",
    ["K7M2-9TXD", "A01_K7M2-9TXD-U.FSA", "K7M29TXD", "K7M2_9TXD", "XXK7M2 9TXD", "MP23-K7M2-9TXD"],
)
def test_a_code_is_found_anywhere_in_a_name(name):
    assert [code for code, _ in find_codes(name, {"K7M2-9TXD"})] == ["K7M2-9TXD"]


@pytest.mark.parametrize("typed", ["K7M2-9TXC", "K7N2-9TXD", "7KM2-9TXD", "K7MZ-9TXD"])
def test_one_slip_leads_back_to_the_code(typed):
    assert mistyped(f"a01_{typed}_u", {"K7M2-9TXD", "CCCC-2222"}) == (typed, "K7M2-9TXD")
