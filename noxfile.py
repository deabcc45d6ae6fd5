"""Checks and chores. `uv run nox` runs what a change must pass."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nox
import nox.command

nox.options.default_venv_backend = "none"
nox.options.sessions = ["check"]

WITH_BYTECODE = {"PYTHONDONTWRITEBYTECODE": None}  # The tests start the server many times.
PYPROJECT = Path("pyproject.toml")
CONSTRAINTS = Path("constraints.txt")
INTEROP = Path("packages/adt-testkit/interop")
PIN = re.compile(r"[\w.-]+==[\w.!+]+( ; [^/]+)?")
PINS = re.compile(r"(?<=constraint-dependencies = \[\n).*?(?=^\])", re.DOTALL | re.MULTILINE)


@nox.session
def check(session: nox.Session) -> None:
    """Run `lint` and `tests`, and beside them `site` and `interop`, while mypy uses one core."""
    run = [sys.executable, "-m", "nox", "-s"]
    with tempfile.TemporaryFile() as output:
        beside = subprocess.Popen([*run, "site", "interop"], stdout=output, stderr=output)  # noqa: S603
        try:  # In this order, as a test needs mypy's cache.
            session.run(*run, "lint", "tests", "--", *session.posargs)
        finally:
            beside.wait()
            output.seek(0)
            shutil.copyfileobj(output, sys.stdout.buffer)
            sys.stdout.flush()
    if beside.returncode:
        session.error("`site` or `interop` failed.")


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, types, layers and pins."""
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports", "--no-cache")
    for path, text in _pinned_files(session).items():
        if text != path.read_text("utf-8"):
            session.error(f"The pins in {path} are out of date: run `uv run nox -s pins`.")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests of all packages."""
    workers = (os.cpu_count() or 1) + 1  # The extra one has a core while another test waits.
    options = ("-q", f"--numprocesses={workers}", "--dist=worksteal")
    session.run("pytest", *options, *session.posargs, env=WITH_BYTECODE)


@nox.session
@nox.parametrize("client", ["abap-adt-api", "arc-1"])
def interop(session: nox.Session, client: str) -> None:
    """Run other projects' npm packages against the simulator."""
    folder = INTEROP / client
    needed = int(json.loads((folder / "package.json").read_bytes())["engines"]["node"].lstrip(">="))
    has_node = shutil.which("node") and shutil.which("npm")
    version = str(session.run("node", "--version", silent=True)) if has_node else "v0."
    if int(version[1:].partition(".")[0]) < needed:
        stop = session.error if os.environ.get("CI") and needed <= 20 else session.skip
        stop(f"This client needs Node.js {needed} or newer, with npm")
    with session.chdir(folder):
        session.run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
    session.run("python", str(INTEROP / "run.py"), *map(str, sorted(folder.glob("*.test.js"))))


@nox.session
def site(session: nox.Session) -> None:
    """Build the manual and the SDK reference into dist/site. A warning fails it."""
    session.run("zensical", "build", "--strict", "--clean")


@nox.session
def install(session: nox.Session) -> None:
    """Follow docs/installation.md outside the checkout. It needs a package index and bash."""
    folder = "tests/install"  # The root's fixtures would take away the proxy to that index.
    session.run("pytest", "-q", f"--confcutdir={folder}", folder, *session.posargs)


@nox.session
def bundle(session: nox.Session) -> None:
    """Build and validate dist/adt-mcp.mcpb, the bundle for Claude Desktop. It needs Node.js."""
    session.run("python", "scripts/mcpb/build.py", "dist/adt-mcp.mcpb")


@nox.session
def bench(session: nox.Session) -> None:
    """Run the benchmarks, or with `-- scan abap` some of them. A missed target fails."""
    scripts = sorted(Path("benchmarks").glob("bench_*.py"))
    missed = []
    for script in scripts:
        if not session.posargs or script.stem.removeprefix("bench_") in session.posargs:
            try:
                session.run("python", str(script))
            except nox.command.CommandFailed:
                missed.append(script.stem)
    if missed:
        session.error(f"Missed: {', '.join(missed)}")


@nox.session
def soak(session: nox.Session) -> None:
    """Make 10,000 calls under faults. `-- --sabotage merge` shows that the oracle can fail."""
    session.run("python", "benchmarks/soak.py", *session.posargs)


@nox.session
def fuzz(session: nox.Session) -> None:
    """Fuzz the parsers, such as with `-- sql --corpus FOLDER --seconds 60`."""
    session.run("uv", "run", "--group", "fuzz", "python", "fuzz/run.py", *session.posargs)


@nox.session
def kerberos(session: nox.Session) -> None:
    """Log on with the tickets of a real KDC. It needs MIT Kerberos' server, tools and headers."""
    if missing := [tool for tool in ("krb5kdc", "kinit", "krb5-config") if not shutil.which(tool)]:
        session.error(f"Not on PATH: {', '.join(missing)}. CONTRIBUTING.md names the packages.")
    tests = "packages/adt-core/tests/session/test_logon_kerberos.py"
    session.run("uv", "run", "--group", "kerberos", "pytest", "-q", tests, *session.posargs)


@nox.session
def windows(session: nox.Session) -> None:
    """Run the tests, or those named after `--`, on Windows. Elsewhere that is under Wine."""
    # A test that hangs ends its worker and fails, and a new worker takes the rest.
    limit = ("-o", "faulthandler_timeout=300", "-o", "faulthandler_exit_on_timeout=true")
    options = ("-q", "--numprocesses=logical", "--dist=worksteal", *limit, *session.posargs)
    if sys.platform == "win32":
        session.run("pytest", *options, env=WITH_BYTECODE)
    else:
        session.run("mypy", "--platform", "win32", "--cache-dir", str(session.cache_dir / "mypy"))
        cache = str(session.cache_dir / "windows")
        session.run("python", "scripts/wine.py", cache, *options, env=WITH_BYTECODE)


@nox.session
def cassettes(session: nox.Session) -> None:
    """Record the cassettes that ship with adt-testkit anew, from the simulator."""
    session.run("python", "-m", "adt_testkit.cassettes.shipped")


@nox.session
def docs(session: nox.Session) -> None:
    """Write the references of tools and settings, the tool list's snapshots and the stub."""
    session.run("python", "scripts/tool_reference.py", "docs/tools.md")
    session.run("python", "scripts/config_reference.py", "docs/configuration.md")
    session.run("python", "scripts/snapshots.py", "docs/schemas")
    session.run("python", "scripts/blocking_stub.py")


@nox.session
def pins(session: nox.Session) -> None:
    """Write the locked versions to pyproject.toml and constraints.txt. `-- upgrade` renews them."""
    if "upgrade" in session.posargs:
        PYPROJECT.write_text(PINS.sub("", PYPROJECT.read_text("utf-8"), count=1), "utf-8")
        session.run("uv", "lock", "--upgrade")
    for path, text in _pinned_files(session).items():
        path.write_text(text, "utf-8")


def _pinned_files(session: nox.Session) -> dict[Path, str]:
    export = (
        "uv export -q --all-packages --all-extras --all-groups"
        " --no-emit-workspace --no-hashes --no-header --no-annotate"
    )
    lines = str(session.run(*export.split(), silent=True)).splitlines()
    if stray := [line for line in lines if not PIN.fullmatch(line)]:
        session.error(f"These are not plain pins, and could name a host or a path: {stray}")
    listed = "".join(f'    "{line}",\n' for line in lines)
    head = "# The tested versions, for installers' option -c. Written by `uv run nox -s pins`."
    return {
        PYPROJECT: PINS.sub(listed, PYPROJECT.read_text("utf-8"), count=1),
        CONSTRAINTS: "\n".join([head, *lines, ""]),
    }
