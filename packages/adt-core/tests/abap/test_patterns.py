"""Patterns must match alike on every Python that we support."""

import importlib
import pkgutil
import re
import sys
from re import _constants, _parser

import adt_core


def possessive_bodies(node):
    if isinstance(node, tuple) and node and node[0] is _constants.POSSESSIVE_REPEAT:
        yield node[1][2]
    if isinstance(node, tuple | list | _parser.SubPattern):
        for child in node:
            yield from possessive_bodies(child)


def test_a_possessive_group_is_atomic():
    """Before 3.11.5, `(?:a(?!b))*+` keeps what a failed round read. `(?>a(?!b))*+` does not."""
    modules = [each.name for each in pkgutil.walk_packages(adt_core.__path__, "adt_core.")]
    if sys.platform != "win32":
        modules.remove("adt_core._util.windows_files")  # Its imports exist only there.
    bodies = [
        (f"{module}.{name}", body)
        for module in modules
        for name, value in vars(importlib.import_module(module)).items()
        if isinstance(value, re.Pattern)
        for body in possessive_bodies(_parser.parse(value.pattern, value.flags))
    ]
    safe = {"ATOMIC_GROUP", "IN", "LITERAL", "NOT_LITERAL", "ANY", "CATEGORY"}
    assert bodies
    assert {name for name, body in bodies if len(body) != 1 or str(body[0][0]) not in safe} == set()
