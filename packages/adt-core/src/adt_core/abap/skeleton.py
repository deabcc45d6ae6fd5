"""The ABAP that SAP generates for a new object."""

import re

from adt_core.abap.statements import split

_KEYWORDS = frozenset(
    {
        *("CLASS", "PUBLIC", "PROTECTED", "PRIVATE", "ENDCLASS", "INTERFACE", "ENDINTERFACE"),
        *("REPORT", "PROGRAM", "FUNCTION", "ENDFUNCTION", "FUNCTION-POOL", "INCLUDE"),
        *("ENHANCEMENT", "ENDENHANCEMENT"),
    }
)


def is_skeleton(text: str) -> bool:
    return all(statement.keyword in _KEYWORDS for statement in split(text))


def in_enhancement_block(text: str) -> str:
    """A plug-in's source as ADT takes it: in its block, whose head SAP GUI shows with a name."""
    if any(statement.keyword == "ENHANCEMENT" for statement in split(text)):
        return re.sub(r"(?im)^([ \t]*ENHANCEMENT[ \t]+\d+)[ \t]+[\w/]+[ \t]*\.", r"\1  .", text)
    return text and f"ENHANCEMENT 1  .\n{text}\nENDENHANCEMENT."
