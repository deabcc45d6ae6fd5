"""The one write path: prepare without a lock, then lock, merge, journal, write and verify."""
