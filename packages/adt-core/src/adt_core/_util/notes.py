"""Telling the reader of an error where it arose, or what state it leaves."""

from collections.abc import Iterator
from contextlib import contextmanager

from adt_core.errors import AdtError


@contextmanager
def noting(note: str, *, if_in_doubt: bool = False) -> Iterator[None]:
    """Add a note to an error in this block. `if_in_doubt`: only where SAP may have run it."""
    try:
        yield
    except AdtError as error:
        if error.leaves_doubt or not if_in_doubt:
            error.add_note(note)
        raise
