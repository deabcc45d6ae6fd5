"""What the XML files say of programs, classes, function groups and modules."""

from typing import Any
from xml.etree import ElementTree as ET

from adt_testkit.simulator.abapgit.values import choice, code, flag, number, text

TITLE = "TPOOL/item[ID='R']/ENTRY"
_PROGRAM_TYPES = {"M": "modulePool", "S": "subroutinePool"}
_UPDATES = {
    "1": "startImmediate",
    "2": "startDelayed",
    "3": "immediateStartNoRestart",
    "5": "collectiveRun",
}


def traits(values: ET.Element, header: str) -> dict[str, Any]:
    """Read the text pool, and the fixed-point flag if the file has the element `header`."""
    fixed_point = values.find(header) is None or flag(values, f"{header}/FIXPT")
    return {
        "fixed_point": fixed_point,
        "text_pool": text_pool(values.findall("TPOOL/item")),
        "program_type": _PROGRAM_TYPES.get(code(values, "PROGDIR/SUBC"), "executableProgram"),
    }


def text_pool(items: list[ET.Element]) -> dict[str, str]:
    """Give the texts by category, in the form that ADT serves."""
    found: dict[str, list[str]] = {"symbols": [], "selections": [], "headings": []}
    for item in items:
        kind, key, entry = code(item, "ID"), code(item, "KEY"), text(item, "ENTRY")
        if kind == "I":
            longest = max(number(item, "LENGTH"), len(entry))
            found["symbols"].append(f"@MaxLength:{longest}\n{key}={entry}")
        elif kind == "S":
            from_dictionary = code(item, "SPLIT").startswith("D")
            found["selections"].append("@DDICReference\n" * from_dictionary + f"{key}={entry}")
        elif kind == "T":
            found["headings"].append(f"listHeader={entry}")
        elif kind == "H":
            found["headings"].append(f"columnHeader_{number(item, 'KEY')}={entry}")
    return {
        category: ("\n" if category == "headings" else "\n\n").join(entries)
        for category, entries in found.items()
        if entries
    }


def module_attributes(module: ET.Element) -> dict[str, str]:
    """Tell whether a module is a remote or an update module."""
    if code(module, "UPDATE_TASK"):
        kind = choice(module, "UPDATE_TASK", _UPDATES)
        return {"processingType": "update", "updateTaskKind": kind}
    return {"processingType": "rfc"} if code(module, "REMOTE_CALL") == "R" else {}
