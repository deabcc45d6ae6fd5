"""Where-used, definitions, completion and hierarchies, computed from the stored sources."""

from adt_testkit.simulator.routes.navigation import where_used

__all__ = ["where_used"]
