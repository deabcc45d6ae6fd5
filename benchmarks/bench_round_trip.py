"""Sync real repositories into an empty simulated system, pull them again, and compare the files.

Each variable names a checkout: ADT_FLIGHT, ADT_ABAPGIT and ADT_ABAP2XLSX. With ADT_ABAPLINT, the
path of abaplint's command, both folders are also checked with its rule `xml_consistency`.
`--keep FOLDER` keeps the pulled folders there, and `--files` lists each file that differs.
"""

import argparse
import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree as ET

import adt_core
from adt_core.config import Storage
from adt_testkit import Simulator

PROJECTS = {"ADT_FLIGHT": "$FLIGHT", "ADT_ABAPGIT": "$G", "ADT_ABAP2XLSX": "$XLSX"}
TARGET = 0.95
NOT_SYNCED = {"auth", "enhs", "suso", "tran", "w3mi"}
"""The types that a sync leaves out."""
# Each cause with the elements or sections that it explains. The first that fits counts.
CAUSES = {
    "descriptions of components": "DESCRIPTIONS DESCRIPTIONS_SUB STEXT",
    "long texts and OTR texts": "LINES LONGTEXTS SOTR SOTR_USE SOTS_USE IMPL_SHORTTEXT_ID",
    "translations": "I18N_LANGS DD02_TEXTS DD04_TEXTS",
    "GUI statuses": "CUA",
    "a table's translation setting": "UEBERSETZ",
    "short text of a number range": "TXTSHORT",
    "secondary keys": "DD43V KEYFDCOUNT",
    "language version where newer abapGit has it": "DD01L_EXTRA",
    "package attributes": "PERMISSION COMP_POSID COMPONENT RESTRICTED MAINPACK",
    "links and state of the exporting system": (
        "LINKS UNAME UDATE UTIME RESPONSIBLE PUBLISHED BINDING_CREATED RELEASE_SUPPORTED"
    ),
    "flags that ADT does not show": (
        "LANGDEP ACTFLAG RESERVEDOM APPLCLASS AUTHCLASS DBAPL LDBNAME RSTAT"
    ),
    "original language unset or another": "MASTERLANG DOMMASTER DTELMASTER RLOAD DDLANGUAGE",
    "copied from SAP's own types, which the empty system lacks": "VALEXI SHLPORIGIN DD03P/DDTEXT",
    "position of a key in its row type": "ROWTYPEPOS",
    "padding of a text pool's lengths": "item/LENGTH",
}
ABSENT = {
    ".baseinfo": "SAP's cache of a CDS view's sources",
    ".sktd.xml": "documentation, which waits for its object's activation",
}


def text_of(path: Path) -> str:
    """Line ends aside, the last one too."""
    return path.read_bytes().decode().replace("\r\n", "\n").removesuffix("\n")


def leaves(element: ET.Element, above: tuple[str, ...] = ()) -> list[tuple[tuple[str, ...], str]]:
    path = (*above, element.tag)
    inner = [leaf for child in element for leaf in leaves(child, path)]
    return inner or [(path, element.text or "")]


def causes(original: Path, pulled: Path) -> set[str]:
    """Why a file differs. A cause that starts with `?` is not a stated one."""
    if not pulled.exists():
        return {
            next((why for end, why in ABSENT.items() if original.name.endswith(end)), "? absent")
        }
    if original.suffix != ".xml" or original.name.endswith(".source.xml"):
        one, other = (
            [line.rstrip() for line in text_of(p).rstrip().split("\n")] for p in (original, pulled)
        )
        words = [text_of(path).replace('*"', "").split() for path in (original, pulled)]
        if one != other and words[0] == words[1] and ".fugr." in original.name:
            return {"line breaks in the comment with a module's signature"}
        return {"blanks and empty lines at an end" if one == other else "? source"}
    roots, found = [ET.parse(path).getroot() for path in (original, pulled)], set()
    for table in (each for root in roots for each in root.iter()):
        for row in list(table):
            if row.findtext("SECKEYNAME") or row.findtext("FIELDNAME") == ".INCLU--AP":
                found.add("secondary keys" if row.findtext("SECKEYNAME") else "rows of appends")
                table.remove(row)
    one, other = (Counter(leaves(root)) for root in roots)
    for path, _ in (one - other) + (other - one):
        names = {*path, "/".join(path[-2:])}
        fitting = (cause for cause, tags in CAUSES.items() if names & set(tags.split()))
        found.add(next(fitting, "? " + "/".join(path[3:])))
    return found or {"? order"}


def findings(command: str, folder: Path) -> set[tuple[str, str]]:
    """What abaplint's xml_consistency says, by file name."""
    config = {"global": {"files": "/**/*.*"}, "syntax": {"version": "v758"}}
    settings = folder / "abaplint.json"
    settings.write_text(json.dumps(config | {"rules": {"xml_consistency": True}}))
    run = subprocess.run(
        [command, "--format", "json"], cwd=folder, capture_output=True, text=True, check=False
    )
    settings.unlink()
    return {(Path(each["file"]).name, each["description"]) for each in json.loads(run.stdout)}


def contents(folder: Path) -> dict[Path, bytes]:
    files = (path for path in folder.rglob("*.*") if ".push" not in str(path.relative_to(folder)))
    return {path: path.read_bytes() for path in files if path.is_file()}


async def round_trip(checkout: Path, top: str, scratch: Path) -> list[str]:
    """Fill `scratch/old` and `scratch/new`. The result is what went wrong."""
    old, new, missed = scratch / "old", scratch / "new", []
    shutil.copytree(checkout / "src", old / "src")
    shutil.copy(checkout / ".abapgit.xml", old)
    storage = Storage(state=scratch / "state", cache=scratch / "cache", file_roots=(scratch,))
    async with Simulator(sample=False) as sim:
        config = adt_core.SystemConfig(
            url=sim.url, user=sim.user, password=sim.password, policy=adt_core.Policy.permissive()
        )
        steps = [("sync", old), ("pull", new), ("pull", new), ("pull", old), ("sync", new)]
        for number, (action, folder) in enumerate(steps):
            sim.requests.clear()
            before = contents(folder)
            async with adt_core.connect(config, storage=storage) as sap:
                report = await getattr(sap.sync, action)(folder, top)
            print(f"  {action} {folder.name}: {len(sim.requests)} requests, {report.counts}")
            bad = (each for each in report.objects if not each.ok and each.result != "errors")
            missed += (f"{action}: {each.ref} {each.messages}" for each in bad if each.messages)
            if number > 1:
                changed = {path.name for path, _ in contents(folder).items() ^ before.items()}
                missed += [f"{action} {folder.name} changed {sorted(changed)[:9]}"] * bool(changed)
                missed += [f"{action} {folder.name} wrote to SAP"] * bool(report.batch_id)
    return missed


def compare(
    old: Path, new: Path, *, lists_files: bool
) -> tuple[Counter[str], Counter[str], Counter[str]]:
    """The files and the equal files by type, and the differing files by cause."""
    every, equal, why = Counter[str](), Counter[str](), Counter[str]()
    for path in sorted(each for each in old.rglob("*.*") if each.is_file()):
        kind, pulled = path.name.split(".")[1], new / path.relative_to(old)
        if kind in NOT_SYNCED:
            continue
        every[kind] += 1
        if pulled.exists() and text_of(pulled) == text_of(path):
            equal[kind] += 1
            continue
        why.update(own := causes(path, pulled))
        if lists_files:
            print(f"    {path.name}: {'; '.join(sorted(own))}")
    return every, equal, why


def share(equal: int, every: int) -> str:
    return f"{equal} of {every} files equal ({equal / every:.1%})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--files", action="store_true")
    arguments, missed, totals = parser.parse_args(), [], [0, 0]
    for variable, top in PROJECTS.items():
        if not (checkout := os.environ.get(variable)):
            print(f"Skipped: {variable} names no checkout.")
            continue
        print(variable)
        with tempfile.TemporaryDirectory() as temporary:
            scratch = (arguments.keep or Path(temporary)) / variable
            missed += asyncio.run(round_trip(Path(checkout), top, scratch))
            old, new = scratch / "old" / "src", scratch / "new"
            every, equal, why = compare(old, new, lists_files=arguments.files)
            if command := os.environ.get("ADT_ABAPLINT"):
                before, after = findings(command, old), findings(command, new)
                print(f"  xml_consistency: {len(before)} before, {len(after - before)} new")
                missed += (f"xml_consistency: {each}" for each in after - before)
        print("  " + ", ".join(f"{kind} {equal[kind]}/{every[kind]}" for kind in sorted(every)))
        print(*(f"  {count:4} {cause}" for cause, count in why.most_common()), sep="\n")
        print(f"  {share(equal.total(), every.total())}")
        missed += (f"no stated cause {cause}" for cause in why if cause[0] == "?")
        totals = [totals[0] + equal.total(), totals[1] + every.total()]
    if totals[1]:
        below = f", which is below the target of {TARGET:.0%}" * (totals[0] < TARGET * totals[1])
        print(f"Together: {share(*totals)}{below}")
    for line in missed[:40]:
        print(f"MISSED {line}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
