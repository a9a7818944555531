from django.db import models

from apps.core.models.base import Record


class Stamp(Record):
    """A table's stamps change with every write to it, and never recur. Only triggers write them."""

    source = models.TextField()
