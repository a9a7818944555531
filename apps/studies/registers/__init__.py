"""Tables that people keep: one declaration gives the list, forms, import, template and API."""

from apps.studies.registers.declaration import Reference, Register

__all__ = ["Reference", "Register"]
