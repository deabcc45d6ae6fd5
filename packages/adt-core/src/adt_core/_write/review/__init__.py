"""Putting a prepared change, or a draft that would be activated, before a person."""

from adt_core._write.review.changes import ReviewResult, confirm, require_somebody, review
from adt_core._write.review.consequences import as_dry_run
from adt_core._write.review.drafts import review_activation, review_ahead, review_change

__all__ = [
    "ReviewResult",
    "as_dry_run",
    "confirm",
    "require_somebody",
    "review",
    "review_activation",
    "review_ahead",
    "review_change",
]
