"""Where-used, definitions, completion and hierarchies, computed from the stored sources."""

from adt_testkit.simulator.routes.navigation import cds_graph, code, where_used

__all__ = ["cds_graph", "code", "where_used"]
