from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from mimetypes import guess_type
from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header

from biomarker_science.formats.export import write_csv, write_xlsx
from biomarker_science.refusal import Refusal


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes | Iterable[bytes]

    def response(self) -> HttpResponseBase:
        respond = HttpResponse if isinstance(self.content, bytes) else StreamingHttpResponse
        name = "".join(c if c.isprintable() and c not in "/\\" else "_" for c in self.name)
        kind = guess_type(name)[0] or "application/octet-stream"
        disposition = content_disposition_header(True, name)
        return respond(
            self.content, content_type=kind, headers={"Content-Disposition": disposition}
        )


def spreadsheet(
    name: str, extension: str, headers: Sequence[str], rows: Iterable[Sequence[Any]]
) -> Attachment:
    if extension == "csv":
        return Attachment(f"{name}.csv", write_csv(headers, rows))
    if extension == "xlsx":
        return Attachment(f"{name}.xlsx", write_xlsx({"Data": (headers, rows)}))
    raise Refusal("This should be csv or xlsx.", field="export")
