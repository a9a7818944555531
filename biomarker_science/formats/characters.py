"""One spelling for characters that keyboards and systems write in several ways."""

import re
import unicodedata

# East Asian keyboards type ASCII at full width. NFKC would mend that, but makes 103 of 10³.
_NARROW = {point: point - 0xFEE0 for point in range(0xFF01, 0xFF5F)}
_NUMBER_OR_DATE = re.compile(r"[-+−\d.,:/<>=eE\s]+")
# How most full-width characters, and all the digits, begin in UTF-8.
WIDE_BYTES = b"\xef\xbc"


def narrow(text: str) -> str:
    return text.translate(_NARROW)


def composed(text: str) -> str:
    """macOS may keep an accent apart from its letter, which makes two names of one."""
    return unicodedata.normalize("NFC", text)


def plain_cell(text: str) -> str:
    """A number or date loses its full width. A name keeps it, since there it may be meant."""
    if text.isascii():
        return text
    return narrowed if _NUMBER_OR_DATE.fullmatch(narrowed := narrow(text)) else composed(text)
