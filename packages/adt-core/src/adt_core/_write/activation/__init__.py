"""Activating objects: what goes along, whose drafts those are, and the requests."""

from adt_core._write.activation.run import MAX_OBJECTS, activate, check_batch_size

__all__ = ["MAX_OBJECTS", "activate", "check_batch_size"]
