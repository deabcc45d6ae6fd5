"""The ABAP language version in an object's metadata."""

from adt_core.wire import xml

LETTERS = {"standard": "X", "keyUser": "2", "cloudDevelopment": "5"}


def letter_in(root: xml.Node) -> str | None:
    """None if SAP does not tell it. Older releases give the letter in place of the name."""
    own = root["adtcore:abapLanguageVersion"] or root.text("syntaxConfiguration/language/version")
    return own if own in LETTERS.values() else LETTERS.get(own)


def restricted(letter: str | None) -> str | None:
    """The name of a version other than Standard ABAP, as a create takes it."""
    return next((name for name, own in LETTERS.items() if own == letter != "X"), None)


def for_copy(metadata: bytes) -> str | None:
    """What to create an object with, for it to have the version of this one."""
    return restricted(letter_in(xml.parse(metadata))) if metadata else None
