"""Outlines and dependencies against abaplint, on the sources in the folder ADT_ABAPGIT."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from adt_core.abap.dependencies import dependencies
from adt_core.abap.outline import Kind, outline

ABAPLINT = "@abaplint/core@2.120.19"
ROUNDS = 2
MIN_RECALL, MAX_FALSE, MIN_SPEEDUP = 0.98, 0.02, 6
# abaplint has no block of the same extent for these.
NOT_COMPARED = {Kind.SECTION, Kind.EVENT, Kind.MACRO}


def ask_abaplint(npm: str, node: str, files: list[Path], script: str = "abaplint_view.cjs") -> Any:
    with tempfile.TemporaryDirectory() as folder:
        install = [npm, "install", "--prefix", folder, "--ignore-scripts", "--silent", ABAPLINT]
        subprocess.run(install, check=True)
        reply = subprocess.run(
            [node, str(Path(__file__).with_name(script)), str(ROUNDS)],
            input=json.dumps([str(file) for file in files]).encode(),
            env=os.environ | {"NODE_PATH": str(Path(folder, "node_modules"))},
            stdout=subprocess.PIPE,
            check=True,
        )
    return json.loads(reply.stdout)


def blocks(source: str) -> list[list[object]]:
    return [
        [block.kind.value, block.name.upper(), block.start_line, block.end_line]
        for top in outline(source)
        for block in (top, *top.children)
        if block.kind not in NOT_COMPARED
    ]


def compare_outlines(sources: dict[str, str], view: Any) -> bool:
    seconds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        ours = {name: blocks(source) for name, source in sources.items()}
        seconds.append(time.perf_counter() - start)
    differing = [n for n in ours if sorted(ours[n]) != sorted(view["outlines"].get(n, [["none"]]))]
    lines = sum(source.count("\n") for source in sources.values())
    speedup = view["seconds"] / min(seconds)
    print(
        f"Outlines agree in {len(ours) - len(differing)} of {len(ours)} files"
        f" ({sum(map(len, ours.values())):,} blocks, {lines:,} lines)",
        *differing,
    )
    print(
        f"Lines a second: {lines / min(seconds):,.0f}, abaplint {lines / view['seconds']:,.0f}:"
        f" {speedup:.1f} times (target {MIN_SPEEDUP})"
    )
    return not differing and speedup >= MIN_SPEEDUP


def compare_dependencies(sources: dict[str, str], view: Any) -> bool:
    start = time.perf_counter()
    ours = {
        (item["name"], each.name)
        for item in view["objects"]
        for each in dependencies(*(sources[name] for name in item["files"]))
        if each.types[0] in {"CLAS", "INTF"}
    }
    seconds = time.perf_counter() - start
    theirs = {(item["name"], name) for item in view["objects"] for name in item["uses"]}
    recall, false = len(ours & theirs) / len(theirs), len(ours - theirs) / len(ours)
    print(
        f"Dependencies of {len(view['objects'])} objects in {seconds:.1f} s:"
        f" {len(ours & theirs):,} of abaplint's {len(theirs):,} found, {recall:.2%}"
        f" (target {MIN_RECALL:.0%}); {len(ours - theirs)} others, {false:.2%}"
        f" (at most {MAX_FALSE:.0%})"
    )
    if "-v" in sys.argv:
        for label, pairs in (("missed", theirs - ours), ("other", ours - theirs)):
            for owner, name in sorted(pairs):
                print(f"  {label}: {name} in {owner}")
    return recall >= MIN_RECALL and false <= MAX_FALSE


def main() -> int:
    folder, npm, node = os.environ.get("ADT_ABAPGIT"), shutil.which("npm"), shutil.which("node")
    if not (folder and npm and node):
        print("Skipped: needs Node with npm, and a checkout of abapGit in ADT_ABAPGIT.")
        return 0
    root = Path(folder, "src")
    sources = {file.name: file.read_text("utf-8") for file in sorted(root.rglob("*.abap"))}
    if not sources:
        print(f"{root} holds no ABAP files.")
        return 1
    view = ask_abaplint(npm, node, sorted([*root.rglob("*.abap"), *root.rglob("*.xml")]))
    return int(not all([compare_outlines(sources, view), compare_dependencies(sources, view)]))


if __name__ == "__main__":
    sys.exit(main())
