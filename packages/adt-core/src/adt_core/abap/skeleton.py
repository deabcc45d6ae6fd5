"""Recognising the ABAP that SAP generates for a new object."""

from adt_core.abap.statements import split

_KEYWORDS = frozenset(
    {
        *("CLASS", "PUBLIC", "PROTECTED", "PRIVATE", "ENDCLASS", "INTERFACE", "ENDINTERFACE"),
        *("REPORT", "PROGRAM", "FUNCTION", "ENDFUNCTION", "FUNCTION-POOL", "INCLUDE"),
    }
)


def is_skeleton(text: str) -> bool:
    return all(statement.keyword in _KEYWORDS for statement in split(text))
