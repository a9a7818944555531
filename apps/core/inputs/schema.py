"""Input schemas, what their fields look like to a person, and validation into refusals."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Any, TypeVar

from django.core.exceptions import ValidationError as DjangoValidationError
from django.core.files.base import File as DjangoFile
from django.core.validators import validate_email
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    InstanceOf,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import ErrorDetails

from biomarker_science.refusal import Problem, Refusal

S = TypeVar("S", bound=BaseModel)
MOST_DEPTH = 50
TOO_DEEP = f"Lists and objects may lie {MOST_DEPTH} deep in one another at most."


class Input(BaseModel):
    model_config = ConfigDict(
        extra="forbid", str_strip_whitespace=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


class Lined(list[Any]):
    """A field's rows from a file, so that a message names the line and not the place in a list."""

    def __init__(self, by_line: Mapping[int, Any]) -> None:
        super().__init__(by_line.values())
        self.lines = list(by_line)


class Reply(BaseModel):
    """What the API answers with, read from a record's attributes."""

    model_config = ConfigDict(from_attributes=True)


def _email(value: str) -> str:
    try:
        validate_email(value)
    except DjangoValidationError:
        raise ValueError("This is not an e-mail address.") from None
    return value.lower()


def _plain_spaces(name: str) -> str:
    """Text copied from a page has no-break spaces, which would make two names that look alike."""
    return name.replace("\xa0", " ").replace("\u202f", " ")


def _in_utc(value: datetime) -> datetime:
    if not 1900 <= value.year <= 2200:
        raise ValueError("The year should lie between 1900 and 2200.")
    return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


Name = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_plain_spaces)]
Text = Annotated[str, Field(max_length=100)]
Notes = Annotated[str, Field(max_length=2000, json_schema_extra={"widget": "long"})]
Reason = Annotated[Notes, Field(min_length=1, title="Reason")]
Email = Annotated[str, Field(max_length=254, title="E-mail"), AfterValidator(_email)]
Moment = Annotated[datetime, AfterValidator(_in_utc)]
File = Annotated[InstanceOf[DjangoFile], WithJsonSchema({"type": "string", "format": "binary"})]


@dataclass(frozen=True)
class FieldSpec:
    """A schema's field. `type` is a JSON type, or date, date-time, binary, password or rows."""

    name: str
    title: str
    description: str
    type: str
    many: bool
    required: bool
    default: Any
    choices: Mapping[Any, str]
    hints: Mapping[str, Any]
    row: tuple["FieldSpec", ...] = ()


def _describe(schema: Mapping[str, Any], models: Mapping[str, Any]) -> tuple[FieldSpec, ...]:
    specs = []
    for name, outer in schema.get("properties", {}).items():
        inner = outer.get("anyOf", [outer])[0]
        many = inner.get("type") == "array"
        inner = inner["items"] if many else inner
        inner = models[inner["$ref"].rpartition("/")[2]] if "$ref" in inner else inner
        is_row = "properties" in inner
        hints = {**({} if is_row else inner), **outer}
        labels = hints.get("labels", {})
        values = inner.get("enum", [inner["const"]] if "const" in inner else [])
        specs.append(
            FieldSpec(
                name=name,
                title=outer.get("title") or name.replace("_", " ").capitalize(),
                description=outer.get("description", ""),
                type="rows" if is_row else inner.get("format", inner.get("type", "string")),
                many=many,
                required=name in schema.get("required", ()),
                default=outer.get("default"),
                choices={v: labels.get(v, str(v).replace("_", " ")) for v in values if v != ""},
                hints=hints,
                row=_describe(inner, models) if is_row else (),
            )
        )
    return tuple(specs)


@lru_cache(maxsize=512)
def describe(schema: type[BaseModel]) -> tuple[FieldSpec, ...]:
    whole = schema.model_json_schema()
    return _describe(whole, whole.get("$defs", {}))


def _problem(error: ErrorDetails, row: int | None, data: Any) -> Problem:
    names = [part for part in error["loc"] if isinstance(part, str)]
    places = [part + 1 for part in error["loc"] if isinstance(part, int)]
    if (
        places
        and names
        and isinstance(data, dict)
        and isinstance(rows := data.get(names[0]), Lined)
    ):
        places = [rows.lines[places[0] - 1]]
    message = {
        "missing": "This is required.",
        "string_too_short": "This is required.",
        "float_parsing": "This should be a number, with a point for decimals.",
        "int_parsing": "This should be a whole number.",
        "extra_forbidden": "There is no such field.",
        "model_type": "This should be an object with named fields.",
        "is_instance_of": "This should be a file, sent as multipart form data.",
    }.get(error["type"], error["msg"].removeprefix("Value error, "))
    for prefix in ("Input", "String", "List"):
        message = message.replace(f"{prefix} should", "This should")
    message = message.replace("be '', ", "be ").replace(" after validation", "")
    given = error["input"]
    shown = isinstance(given, str | int | float) and given != "" and "password" not in names
    return Problem(
        message if message.endswith((".", "?")) else f"{message}.",
        row=places[0] if places and row is None else row,
        field=".".join(names) or None,
        value=str(given)[:60] if shown else None,
    )


def _storable(value: Any, depth: int = 0) -> bool:
    """Postgres holds neither a NUL nor half a surrogate pair, though JSON can carry both."""
    if isinstance(value, str):
        return value.isprintable() or not any(c == "\0" or "\ud800" <= c <= "\udfff" for c in value)
    if not isinstance(value, Mapping | list):
        return True
    if depth == MOST_DEPTH:
        raise Refusal(TOO_DEEP)
    inner = [*value, *value.values()] if isinstance(value, Mapping) else value
    return all(_storable(item, depth + 1) for item in inner)


def validate(schema: type[S], data: Any, *, row: int | None = None) -> S:
    if not _storable(data):
        raise Refusal([Problem("The text holds a character that cannot be stored.", row)])
    try:
        return schema.model_validate(data)
    except ValidationError as invalid:
        raise Refusal(_problem(error, row, data) for error in invalid.errors()) from None
