"""The refactoring resource: renaming and extracting, computed from the stored sources."""

from adt_testkit.simulator.routes.refactoring import steps

__all__ = ["steps"]
