"""Linting and formatting."""

from adt_core.services.base import Service


class Lint(Service):
    """`client.lint`."""
