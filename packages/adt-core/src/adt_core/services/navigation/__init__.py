"""Definitions, references, completion and hierarchy."""

from adt_core.ops.where_used import Usage, UsageLine
from adt_core.services.base import Service
from adt_core.services.navigation.where_used import References, references

__all__ = ["Navigation", "References", "Usage", "UsageLine", "references"]


class Navigation(Service):
    """`client.navigation`."""
