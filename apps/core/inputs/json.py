"""JSON bodies, of which Python's parser cannot take every depth."""

from typing import Any

from rest_framework.parsers import JSONParser

from apps.core.inputs.schema import TOO_DEEP
from biomarker_science.refusal import Refusal


class ShallowJSONParser(JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().parse(*args, **kwargs)
        except RecursionError:
            raise Refusal(TOO_DEEP) from None
