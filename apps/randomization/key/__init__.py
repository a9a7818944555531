"""The only package that reads or writes the key: which code is which specimen and visit."""

from apps.randomization.key.entries import (
    anonymous_groups,
    digest,
    generator,
    keep_seed,
    labels,
    links,
    record,
    revealed,
    without_withdrawn,
)

__all__ = [
    "anonymous_groups",
    "digest",
    "generator",
    "keep_seed",
    "labels",
    "links",
    "record",
    "revealed",
    "without_withdrawn",
]
