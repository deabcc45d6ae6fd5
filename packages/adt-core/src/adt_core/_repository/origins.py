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
    move: Callable[[str, str], Awaitable[None]]
    """Records a new baseline after a write. It takes SAP's text, then the text of the file."""
    taken_back: Callable[[str], str] = lambda _: ""
    """For the file's text, its diff if that takes back lines which a pull had brought."""
