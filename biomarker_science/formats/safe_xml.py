"""XML from strangers: no document type, so no entities. Every element knows its line."""

import math
import re
from collections.abc import Collection
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from biomarker_science.refusal import Problem, Refusal

MAX_ELEMENTS, MAX_DEPTH = 500_000, 50
# No attribute in a file can have this name.
_LINE = "#line"
_OPENING = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*<")


def is_xml(data: bytes) -> bool:
    return bool(_OPENING.match(data[:1000]))


def read_xml(data: bytes, *, skip: Collection[str] = ()) -> Element:
    """The root. Tags come without their namespace. Those in `skip` go, with all they hold."""
    builder = TreeBuilder()
    parser = expat.ParserCreate(namespace_separator="}")
    elements = depth = skipping = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal elements, depth, skipping
        tag = tag.rpartition("}")[2]
        skipping += bool(skipping or tag in skip)
        elements, depth = elements + (not skipping), depth + 1
        if elements > MAX_ELEMENTS or depth > MAX_DEPTH:
            message = (
                f"The XML has more than {MAX_ELEMENTS:,} elements, or nests them more than "
                f"{MAX_DEPTH} deep. Export less to a file."
            )
            raise Refusal([Problem(message, parser.CurrentLineNumber)])
        if not skipping:
            builder.start(tag, attributes | {_LINE: str(parser.CurrentLineNumber)})

    def end(tag: str) -> None:
        nonlocal depth, skipping
        depth -= 1
        if skipping:
            skipping -= 1
        else:
            builder.end(tag.rpartition("}")[2])

    def text(content: str) -> None:
        if not skipping:
            builder.data(content)

    def doctype(*_: object) -> None:
        message = (
            "The XML has a DOCTYPE, which can declare entities and is never read. "
            "Export it again from the instrument's software."
        )
        raise Refusal([Problem(message, parser.CurrentLineNumber)])

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text, doctype
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError, ValueError):  # the last two: an unknown encoding
        cause = expat.ErrorString(parser.ErrorCode)
        message = f"The XML is cut short or damaged ({cause}). Copy or export it again."
        raise Refusal([Problem(message, parser.ErrorLineNumber)]) from None
    return builder.close()


def line_of(element: Element) -> int:
    return int(element.attrib[_LINE])


def refusal_at(element: Element, message: str, value: str | None = None) -> Refusal:
    return Refusal([Problem(message, line_of(element), element.tag, value and value[:80])])


def child(parent: Element, tag: str) -> Element:
    if (found := parent.find(tag)) is None:
        raise refusal_at(parent, f"It has no <{tag}>. Export the file again.")
    return found


def number(element: Element) -> float:
    text = (element.text or "").strip()
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise refusal_at(element, "This is not a number. Export the file again.", text)
    return value


def count(element: Element, attribute: str) -> int:
    text = element.get(attribute, "").strip()
    if not re.fullmatch(r"[0-9]{1,18}", text) or not int(text):
        raise refusal_at(element, f"Its {attribute} must be 1 or more. Export it again.", text)
    return int(text)
