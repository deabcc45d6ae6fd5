"""Which runs a new trace request is for."""

import re

from adt_core.choices import Process
from adt_core.errors import InvalidInput
from adt_core.objects.naming import TypeName
from adt_core.objects.refs import ADT, object_name
from adt_core.objects.types import find_type

# The first of each is the default.
_PAIRS: dict[Process, tuple[str, ...]] = {
    "http": ("url",),
    "dialog": ("transaction", "report"),
    "batch": ("report",),
    "rfc": ("functionmodule",),
    "any": ("any",),
}
_KINDS = {
    "URL": "url",
    "CLAS": "url",
    "TRAN": "transaction",
    "PROG": "report",
    "FUNC": "functionmodule",
}
_WITHOUT_VALUES = re.compile(
    rf"/[A-Z0-9_]+/[A-Z0-9_=]+$|{ADT}/[^?]*|/sap/opu/odata4?(/\w+){{2}}|/\w*"
)
"""A name in a namespace, a path of ADT, an OData service, or the start of any other path."""


def scope(
    process: Process | None, type: TypeName | None, name: str | None
) -> tuple[Process, str, str]:
    """The process type, SAP's kind of object, and its name. What is left out is inferred."""
    row = find_type(type) if isinstance(type, str) else type
    given = row.name if row else str(type or "")
    code, name = given.strip().upper().partition("/")[0], (name or "").strip()
    if process is not None and process not in _PAIRS:
        raise InvalidInput(f"The process type is one of {', '.join(_PAIRS)}, not {process!r}.")
    if code and code not in _KINDS:
        raise InvalidInput(f"What is traced is of type {', '.join(_KINDS)}, not {given!r}.")
    kind = _KINDS[code] if code else _PAIRS[process or "http"][0]
    fitting = [each for each, kinds in _PAIRS.items() if kind in kinds]
    if process and process not in fitting:
        raise InvalidInput(f"{code} is traced in {' or '.join(fitting)}, not in {process}.")
    return process or fitting[0], kind, name and _name(code, kind, name)


def _name(code: str, kind: str, name: str) -> str:
    if code == "CLAS":
        return f"{ADT}/oo/classrun/{object_name(name).replace('/', '%2F')}"
    if kind == "any" or (kind == "url" and not name.startswith("/")):
        raise InvalidInput(
            f"{name[:200]!r} needs a type: CLAS, PROG, TRAN or FUNC.",
            hint="Or give the path of a URL, starting with /, for the process type http.",
        )
    return name if kind == "url" else object_name(name)


def without_values(traced: str) -> str:
    """What was traced, with a URL cut where the keys and values of business data can begin."""
    kept = _WITHOUT_VALUES.match(traced)
    return traced if not kept or kept[0] == traced else f"{kept[0]}…"
