"""The text on SAP from which a local file was made."""

from collections.abc import Awaitable, Callable

from attrs import frozen


@frozen
class FileOrigin:
    """The baseline of a file that was downloaded or pulled."""

    part: str
    """The part of the object that the file holds."""
    hash: str
    text: str | None
    """None if only its hash is still known."""
    move: Callable[[str, str, str | None], Awaitable[None]]
    """Records a new baseline after a write.

    It takes SAP's text, the text of the file, and SAP's former text if the file has all of that.
    """
    taken_back: Callable[[str, str], str]
    """The diff from the baseline to a text, if that takes back lines that have come from SAP."""
