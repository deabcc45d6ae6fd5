"""Seeded renames on abapGit in the simulator, judged by abaplint, and each undone.

A rename must bring no new syntax or unknown-name finding, and its undo must restore every byte.
"""

import asyncio
import json
import os
import random
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from adt_core import AdtError, Policy, Storage, SystemConfig, connect
from adt_core.services.lint import install_abaplint
from adt_testkit import Simulator

MEMBERS, OBJECTS = (int(n) for n in os.environ.get("ADT_RENAMES", "200,20").split(","))
SEED = int(os.environ.get("ADT_SEED", "1"))
RULES = ("parser_error", "structure", "check_syntax", "unknown_types", "implement_methods")
FILES = {
    "main": "",
    "definitions": ".locals_def",
    "implementations": ".locals_imp",
    "macros": ".macros",
    "testclasses": ".testclasses",
}
DECLARATIONS = {
    "method": r"^ +(?:CLASS-)?METHODS:? +(?!\w*constructor|\w*setup|\w*teardown)(\w+)\b(?!~)",
    "attribute": r"^ +(?:CLASS-)?DATA:? +([mg]\w_\w+)",
    "parameter": r"^ +(?:!|VALUE\()([iecr]\w_\w+)",
    "type": r"^ +(?:TYPES:? +(?:BEGIN OF )?|BEGIN OF )(ty_\w+)",
    "constant": r"^ +(?:CONSTANTS:? +(?:BEGIN OF )?|BEGIN OF )(c_\w+)",
    "variable": r"^ +(?:DATA|FIELD-SYMBOLS):? +(l\w_\w+|<\w+>)",
    "form": r"^FORM (\w+)",
}

# One registry for all renames. It judges the objects in which the old or the new name occurs, which
# it finds by their text: whatever else there is cannot have been broken. Findings are counted
# without their positions and with the new name put back, so that an old one stays old.
JUDGE = """
const { Registry, Config, MemoryFile } = require("@abaplint/core");
const fs = require("fs"), path = require("path");
const [root, rules] = process.argv.slice(1);
const { syntax } = JSON.parse(fs.readFileSync(path.join(root, "abaplint.json"), "utf8"));
const enabled = Object.fromEntries(rules.split(",").map((rule) => [rule, true]));
const config = new Config(JSON.stringify({ global: {}, syntax, rules: enabled }));
const registry = new Registry(config), texts = new Map();
const files = (folder) => fs.readdirSync(path.join(root, folder), { recursive: true })
  .filter((name) => /\\.(abap|xml)$/.test(name) && !name.endsWith("package.devc.xml"))
  .map((name) => [path.basename(name), fs.readFileSync(path.join(root, folder, name), "utf8")]);
const put = (name, text) => {
  const file = new MemoryFile(name, text ?? "");
  if (text === undefined) { if (texts.delete(name)) registry.removeFile(file); return; }
  texts.has(name) ? registry.updateFile(file) : registry.addFile(file);
  texts.set(name, text);
};
for (const [name, text] of files("src")) put(name, text);
registry.addDependencies(files("deps").map(([name, text]) => new MemoryFile(name, text)));
const findings = (objects, from, to, moved) => {
  // The type of a class that did not change can hold a reference to one that has moved.
  if (moved) for (const object of registry.getObjects()) object.setDefinition?.(undefined);
  registry.parse();
  // What abaplint has worked out about a user must not outlive the change.
  for (const object of registry.getObjects()) object.syntaxResult = undefined;
  const own = [...registry.getObjects()].filter((o) => objects.has(o.getName().toLowerCase()));
  return own.flatMap((object) => registry.findIssuesObject(object)).map((issue) =>
    `${issue.getFilename()}: ${issue.getMessage()}`.toLowerCase().replaceAll(from, to));
};
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { old, fresh, changed, moved } = JSON.parse(line);
  if (moved) changed[`${fresh}.${moved}.xml`] = texts.get(`${old}.${moved}.xml`)
    .replaceAll(`>${old.toUpperCase()}<`, `>${fresh.toUpperCase()}<`);
  for (const name of texts.keys())
    if (moved && name.startsWith(`${old}.`)) changed[name] = undefined;
  const word = new RegExp(`(?<!\\\\w)${old}(?!\\\\w)`, "i");
  const named = [...texts].filter(([, text]) => word.test(text)).map(([name]) => name);
  const all = [...named, ...Object.keys(changed)];
  const objects = new Set(all.map((name) => name.split(".")[0]));
  if (all.some((name) => name.includes(".prog."))) objects.add("zabapgit");
  const saved = Object.keys(changed).map((name) => [name, texts.get(name)]);
  for (const [name, text] of Object.entries(changed)) put(name, text);
  let found = findings(objects, fresh, old, moved);
  for (const [name, text] of saved) put(name, text);
  for (const known of found.length ? findings(objects, fresh, old, moved) : []) {
    const at = found.indexOf(known);
    if (at >= 0) found.splice(at, 1);
  }
  console.log(JSON.stringify([found, objects.size]));
});
"""


def candidates(root: Path) -> tuple[dict[str, list[tuple]], list[tuple[str, str]]]:
    """The declarations of each kind, and the global objects, found by plain patterns."""
    members, objects = {kind: [] for kind in DECLARATIONS}, []
    for path in sorted(root.glob("src/**/*.abap")):
        name, kind, *rest, _ = path.name.split(".")
        part = next((p for p, end in FILES.items() if end == "".join(f".{x}" for x in rest)), None)
        if kind not in {"clas", "intf", "prog"} or part is None:
            continue
        text = path.read_text("utf-8")
        kind = "incl" if kind == "prog" and not re.search(r"(?m)^REPORT ", text) else kind
        if part == "main" and kind != "incl":
            objects.append((kind.upper(), name.upper()))
        for what, pattern in DECLARATIONS.items():
            for found in re.finditer(pattern, text, re.MULTILINE):
                line = text.count("\n", 0, found.start()) + 1
                members[what].append((kind.upper(), name.upper(), part, line, found[1]))
    return members, objects


def snapshot(sim: Simulator) -> dict[str, object]:
    """Every text of the system under its file name, with what else an object consists of."""
    found = {}
    for item in sim._system.repository.objects.values():  # noqa: SLF001
        stem = f"{item.name.lower()}.{item.type.code[:4].lower()}"
        if item.group:
            stem = f"{item.group.name}.fugr.{item.name}".lower()
        found[stem] = (item.description, item.package, dict(item.text_pool), sorted(item.drafts))
        for name, part in item.parts.items():
            found[f"{stem}{FILES[name]}.abap"] = part.newest.text
    return found


class Bench:
    """Makes, judges and undoes renames, and keeps count."""

    def __init__(self, sim: Simulator, sap, judge: asyncio.subprocess.Process) -> None:
        self.sim, self.sap, self.judge, self.start = sim, sap, judge, snapshot(sim)
        self.counts, self.failures, self.refusals = Counter(), [], []

    async def findings(self, old: str, new: str, changed: dict, moved: str = "") -> list[str]:
        request = {"old": old.lower(), "fresh": new.lower(), "changed": changed, "moved": moved}
        self.judge.stdin.write(json.dumps(request).encode() + b"\n")
        found, judged = json.loads(await self.judge.stdout.readline())
        self.counts["objects judged"] += judged
        return found

    def changed(self) -> dict[str, str]:
        now = snapshot(self.sim).items()
        return {  # abapGit keeps the signature of a function module out of its source.
            name: re.sub(r"(?i)\A(FUNCTION \w+)[^.]*", r"\1", text)
            for name, text in now
            if name.endswith(".abap") and text != self.start.get(name)
        }

    async def attempt(self, kind: str, old: str, new: str, rename, moved: str = "") -> None:
        print(f"{kind} {old}", file=sys.stderr, flush=True)
        try:
            result = await rename
        except AdtError as error:
            self.refusals.append(f"{kind} {old}: {error.message}")
        else:
            changed = self.changed()
            self.counts.update({kind: 1, "places": result.places, "sources": len(changed)})
            found = await self.findings(old, new, changed, moved)
            if found or not result.ok or not changed:
                self.failures.append(f"{kind} {old} in {next(iter(changed), '')}: {found[:3]}")
                print(self.failures[-1], result.changes.problem or "", flush=True)
            await self.sap.changes.undo(id=result.changes.batch_id, activate=True)
        if (now := snapshot(self.sim)) != self.start:
            differing = sorted(
                n for n in now.keys() | self.start if now.get(n) != self.start.get(n)
            )
            raise SystemExit(f"After {kind} {old}, these are not as they were: {differing[:5]}")

    async def require_sharp_judge(self) -> None:
        """A method that is renamed in its class alone must show in its callers."""
        name = "zcl_abapgit_hash.clas.abap"
        changed = {name: re.sub(r"\bsha1_blob\b", "half_done", self.start[name])}
        if not await self.findings("sha1_blob", "half_done", changed):
            raise SystemExit("The judge does not notice a rename that misses the callers.")


async def measure(root: Path, storage: Storage) -> int:
    pipe, chance = asyncio.subprocess.PIPE, random.Random(SEED)
    judge = await asyncio.create_subprocess_exec(
        *("node", "-e", JUDGE, str(root), ",".join(RULES)),
        cwd=await install_abaplint(storage),
        stdin=pipe,
        stdout=pipe,
        limit=2**24,
    )
    members, objects = candidates(root)
    async with Simulator() as sim:
        sim.load_abapgit(root, "$ABAPGIT")
        system = SystemConfig(
            url=sim.url,
            user=sim.user,
            password=sim.password,
            proxy="",
            review="never",
            policy=Policy.permissive(),
        )
        async with connect(system, storage=storage) as sap:
            bench, options = Bench(sim, sap, judge), {"activate": True, "lint": False}
            await bench.require_sharp_judge()
            for own in members.values():
                chance.shuffle(own)
            for number in range(MEMBERS):
                kinds = [kind for kind, own in members.items() if own]
                kind = kinds[number % len(kinds)]
                code, name, part, line, old = members[kind].pop()
                new = f"renamed_{number}".join("<>" if old[0] == "<" else ("", ""))
                where = {"old_name": old, "line": line, "include": part}
                rename = sap.refactor.rename(code, name, new, **where, **options)
                await bench.attempt(kind, old, new, rename)
            for number, (code, name) in enumerate(chance.sample(objects, OBJECTS)):
                new = f"{name[:4]}RENAMED_{number}"
                rename = sap.refactor.rename_object(code, name, new, **options)
                await bench.attempt(f"object {code}", name, new, rename, code.lower())
    judge.stdin.close()
    await judge.wait()
    print(", ".join(f"{count} {what}" for what, count in bench.counts.items()))
    print(f"{len(bench.refusals)} refused", *bench.refusals, sep="\n  ")
    print(f"{len(bench.failures)} with new findings (target: 0). Every undo restored every byte.")
    return int(bool(bench.failures))


def main() -> int:
    if not (os.environ.get("ADT_ABAPGIT") and shutil.which("npm")):
        print("Skipped: this needs a checkout of abapGit in ADT_ABAPGIT, and Node.js with npm.")
        return 0
    with tempfile.TemporaryDirectory() as name:
        storage = Storage(state=Path(name), cache=Path(name))
        return asyncio.run(measure(Path(os.environ["ADT_ABAPGIT"]).resolve(), storage))


if __name__ == "__main__":
    sys.exit(main())
