"""Change sets: edits, creations and deletions that are made all or not at all.

`planning` turns the `items` into one plan for each object. `run` has these reviewed and carries
them out, while `unfinished` keeps them on disk. After a failure, `rollback` undoes what was made.
"""

from adt_core._write.sets.items import ObjectEdit, ObjectRemoval, SetItem
from adt_core._write.sets.run import apply, finish, require_written, ways_on

__all__ = [
    "ObjectEdit",
    "ObjectRemoval",
    "SetItem",
    "apply",
    "finish",
    "require_written",
    "ways_on",
]
