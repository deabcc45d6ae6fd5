"""The text on SAP that a local file was made from."""

from collections.abc import Awaitable, Callable

from attrs import frozen


@frozen
class Origin:
    """What a download's sidecar or a sync folder has recorded about one file."""

    part: str
    hash: str
    text: str | None
    """None if only its hash is still known."""
    move: Callable[[str, str], Awaitable[None]]
    """Records a new base, given with the text of the file that was written."""
