from typing import Annotated

from pydantic import Field

Features = Annotated[
    list[str],
    Field(
        title="Features",
        description="The measured columns to use. By default, the other numeric columns.",
        json_schema_extra={"choose": "marker"},
    ),
]
