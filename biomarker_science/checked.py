"""Settings that are checked. Light, since forms are made from them."""

from pydantic import BaseModel, ConfigDict


class Checked(BaseModel):
    """The base of a kind's settings."""

    # Defaults are validated too: 8 called loci cannot stand beside a panel of two.
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, str_strip_whitespace=True, validate_default=True
    )
