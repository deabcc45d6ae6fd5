"""Locks on SAP: those of one change, and those that a caller holds across calls."""
