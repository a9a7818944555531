from typing import NamedTuple


class Stop(NamedTuple):
    """A step of a study's story. Its button signs in as `role` and opens `path`."""

    title: str
    text: str
    button: str
    path: str
    role: str = "statistician"
