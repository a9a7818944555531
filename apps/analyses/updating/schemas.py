from pydantic import Field

from apps.analyses.frozen.schemas import BY_HASH, Chosen
from apps.core.inputs.schema import Text
from biomarker_science.analyses.settings.update import UpdateSettings


class NewUpdate(UpdateSettings):
    frozen: Chosen
    existing_model: Text | None = Field(
        None,
        title="Existing model",
        description=f"Another frozen model, to which this one should add. {BY_HASH}",
    )
    lab: Text = Field("", title="Lab", description="Whose results. By default, the testing lab's.")
