"""Plumbing that knows nothing of SAP: logging, progress, tasks, locks between processes."""
