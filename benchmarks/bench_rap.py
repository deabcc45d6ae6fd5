"""Derived handlers against those that real pools declare, on the folder ADT_FLIGHT."""

import os
import sys
from collections import Counter
from pathlib import Path

from adt_core.abap import cds
from adt_core.abap.rap import behavior as bdl
from adt_core.abap.rap import handlers, pool
from adt_core.abap.rap.behavior import Behavior
from adt_core.abap.rap.handlers import Handler
from adt_core.abap.text import to_lf

INCLUDES = {"definitions": "clas.locals_def.abap", "implementations": "clas.locals_imp.abap"}


def read(file: Path) -> str:
    return to_lf(file.read_text("utf-8"))


def compare(
    behavior: Behavior, wanted: list[Handler], includes: dict[str, str], counts: Counter[str]
) -> list[str]:
    """Count what agrees, and list what does not."""
    declared = {each.purpose for each in pool.declared(behavior, includes)}
    needed = {each.purpose for each in wanted if not each.optional}
    optional = {each.purpose for each in wanted if each.optional}
    counts.update(
        pools=1,
        declared=len(declared),
        needed=len(needed & declared),
        optional=len(optional & declared),
        unused=len(optional - declared),
    )
    faults = [f"derived, but not declared: {each}" for each in sorted(needed - declared)]
    faults += [f"declared, but not derived: {x}" for x in sorted(declared - needed - optional)]
    if pool.complete(behavior, wanted, includes).texts:
        faults.append("the complete pool would be changed")
    generated = pool.complete(behavior, wanted, {}).texts
    if {each.purpose for each in pool.declared(behavior, generated)} != needed | optional:
        faults.append("a generated pool does not declare what was derived")
    if pool.complete(behavior, wanted, generated).texts:
        faults.append("a second run changes a generated pool")
    return faults


def main() -> int:
    folder = os.environ.get("ADT_FLIGHT")
    if not folder:
        print("Skipped: ADT_FLIGHT does not name a checkout of SAP's flight reference scenario.")
        return 0
    files = {file.name.replace("#", "/").lower(): file for file in Path(folder).rglob("*.*")}
    views = [cds.parse(read(file)) for name, file in files.items() if name.endswith(".asddls")]
    targets = {
        (view.name.upper(), child.name.upper()): child.target.upper()
        for view in views
        for child in view.compositions
    }
    counts: Counter[str] = Counter()
    faults = []
    for name in sorted(name for name in files if name.endswith(".asbdef")):
        behavior = bdl.parse(read(files[name]))
        counts.update(definitions=1)
        derived = handlers.required(behavior, targets)
        faults += [f"{name}: no pool for {x.purpose}" for x in derived if not x.pool]
        for owner in behavior.pools:
            paths = {part: f"{owner.lower()}.{ending}" for part, ending in INCLUDES.items()}
            includes = {part: read(files[path]) for part, path in paths.items() if path in files}
            wanted = [each for each in derived if each.pool == owner]
            faults += [f"{owner}: {x}" for x in compare(behavior, wanted, includes, counts)]
    print(f"{counts['definitions']} definitions, {counts['pools']} pools")
    print(f"{counts['declared']} handlers declared, of which derived as")
    print(f"  needed: {counts['needed']}\n  optional: {counts['optional']}")
    print(f"{counts['unused']} optional saver methods are not declared")
    print(f"{len(faults)} differences (target: 0)", *faults, sep="\n")
    return int(bool(faults) or not counts["declared"])


if __name__ == "__main__":
    sys.exit(main())
