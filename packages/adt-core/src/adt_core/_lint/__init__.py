"""Running abaplint, for the lint service and for the check before a write."""
