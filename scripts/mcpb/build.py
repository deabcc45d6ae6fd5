"""Build the MCP bundle for Claude Desktop, and validate it: `build.py FILE`. It needs uv and npx.

The bundle holds our wheels, which are on no index. At its first start, uv fetches the others.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import tomlkit

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
MCPB = ("npx", "--yes", "--ignore-scripts", "@anthropic-ai/mcpb@2.1.2")
PACKAGES = ("adt-core", "adt-mcp")
NEEDED = [
    "adt-core",  # uv heeds a source only for a direct dependency.
    "adt-mcp[browser]",
    "adt-mcp[kerberos]; sys_platform == 'win32'",  # Elsewhere it may need a compiler.
]


def main(target: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for package in PACKAGES:
            _run("uv", "build", "-q", "--wheel", "--package", package, "-o", folder / "wheels")
        shutil.copy(HERE / "server.py", folder)
        manifest = json.loads((HERE / "manifest.json").read_bytes())
        manifest["version"] = version("adt-mcp")
        (folder / "manifest.json").write_text(json.dumps(manifest, indent=2), "utf-8")
        (folder / "pyproject.toml").write_text(_project(folder), "utf-8")
        target.parent.mkdir(parents=True, exist_ok=True)
        _run(*MCPB, "validate", folder / "manifest.json")
        _run(*MCPB, "pack", folder, target)


def _project(folder: Path) -> str:
    pins = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    wheels = {x.name.partition("-")[0].replace("_", "-"): x for x in folder.glob("wheels/*.whl")}
    project = {
        "name": "adt-mcp-bundle",
        "version": version("adt-mcp"),
        "requires-python": ">=3.11",
        "dependencies": NEEDED,
    }
    settings = {
        "package": False,
        "compile-bytecode": True,
        "constraint-dependencies": [pin for pin in pins if not pin.startswith("#")],
        "sources": {name: {"path": f"wheels/{wheels[name].name}"} for name in PACKAGES},
    }
    return tomlkit.dumps({"project": project, "tool": {"uv": settings}})


def _run(program: str, *arguments: str | Path) -> None:
    if not (path := shutil.which(program)):
        sys.exit(f"{program} is not on PATH. The bundle is built with uv and Node.js.")
    subprocess.run([path, *arguments], check=True, cwd=ROOT)  # noqa: S603


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
