"""The one write path: check, review, lock, merge, journal, write, read back, activate, undo."""
