"""The tables of docs/configuration.md, from the fields of the settings and their docstrings."""

import ast
import inspect
import itertools
import json
import re
import sys
from pathlib import Path

import attrs

from adt_core import Policy, Secret, SystemConfig

_NO_KEYS = {"name", "credentials", "principal", "policy"}
_KINDS: dict[object, str] = {
    bool: "switch",
    int: "number",
    float: "seconds",
    Secret: "secret",
    Path | None: "path",
    tuple[str, ...]: "list",
}
_GENERATED = re.compile(r"(<!-- (\w+): [^\n]* -->\n).*?(?=<!-- end -->)", re.DOTALL)


def refreshed(page: str) -> str:
    """The page, with each marked table written anew."""
    classes = {cls.__name__: cls for cls in (SystemConfig, Policy)}
    return _GENERATED.sub(lambda found: f"{found[1]}\n{_table(classes[found[2]])}\n\n", page)


def _table(cls: type) -> str:
    meanings = _docstrings(cls)
    rows = [
        f"| `{field.name}` | `SAP_{field.name.upper()}` | {_KINDS.get(field.type, 'text')}"
        f" | {_default(field.default)} | {meanings[field.name]} |"
        for field in attrs.fields(cls)
        if field.name not in _NO_KEYS
    ]
    head = ["| Key | Variable | Kind | Default | Meaning |", "|---|---|---|---|---|"]
    return "\n".join([*head, *rows])


def _default(value: object) -> str:
    if isinstance(value, bool | int | float):
        return f"`{json.dumps(value)}`"
    listed = value if isinstance(value, tuple) else [value]
    return ", ".join(f"`{item}`" for item in listed if item and isinstance(item, str))


def _docstrings(cls: type) -> dict[str, str]:
    """Python does not keep those of attributes."""
    [definition] = ast.parse(inspect.getsource(cls)).body
    found = {}
    for pair in itertools.pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.split())
    return found


if __name__ == "__main__":
    file = Path(sys.argv[1])
    file.write_text(refreshed(file.read_text("utf-8")), "utf-8")
